"""What is timed, at which sizes, and against which floor."""

from typing import NamedTuple

from benchmarks.inputs import COVARIATES
from benchmarks.stopwatch import Call, Command, Job, RCall


class Feature(NamedTuple):
    """A row of a table. ``sizes`` are small, usual and ten times that, or the usual one alone."""

    title: str
    job: Job
    sizes: tuple[int, int, int] | tuple[int]
    floor: Call | None = None

    @property
    def usual(self) -> int:
        """The size at which it is compared with its floor."""
        return self.sizes[len(self.sizes) // 2]


def _pairs() -> list[Feature]:
    sizes = (10**4, 10**6, 10**7)
    crosstab, sort = Call("floors.crosstab_of_scored"), Call("floors.sort")
    scored = Feature("scores, no labels, by pairs", Call("workloads.scored_pairs"), sizes, crosstab)
    reviewed = Feature(
        "scores and a review, by pairs", Call("workloads.reviewed_pairs"), sizes, crosstab
    )
    next_round = Feature(
        "the next round of a review, by pairs", Call("workloads.next_round"), sizes
    )
    exact = Feature(
        "exact keys, by records",
        Call("workloads.exact_pairs"),
        (5000, 10**5, 10**6),
        Call("floors.crosstab_of_exact"),
    )
    logistic = Feature(
        "logistic model of ten terms, by pairs",
        Call("workloads.logistic_model"),
        (10**4, 10**5, 10**6),
    )
    cox = Feature(
        "Cox model of ten terms, by pairs", Call("workloads.cox_model"), (10**4, 10**5, 10**6)
    )
    draws = Feature("five draws, by pairs", Call("workloads.draws"), (10**4, 10**5, 10**6))
    block = Feature("one_to_one, dense block, by pairs", Call("workloads.dense_block"), sizes, sort)
    chain = Feature("one_to_one, long chain, by pairs", Call("workloads.long_chain"), sizes, sort)
    errors = Feature("estimate_errors, by records", Call("workloads.error_rates"), sizes)
    return [scored, reviewed, next_round, exact, logistic, cox, draws, block, chain, errors]


def _analyses() -> list[Feature]:
    workloads = {
        "save": "saving",
        "load": "loading",
        "to_frame": "weighted_rows",
        "means and totals of eight groups": "means_and_totals",
        "linear model of ten terms": "linear_model",
        "Poisson model of ten terms": "poisson_model",
        "survival curves of eight groups": "survival_curves",
    }
    return [
        Feature(f"{title}, by pairs", Call(f"workloads.{function}"), (10**4, 10**5, 10**6))
        for title, function in workloads.items()
    ]


def _tables() -> list[Feature]:
    cells, test = (25, 10**5, 10**6), Call("floors.chi_squared")
    ordered = Feature("ordered, by cells", Call("workloads.ordered_table"), cells, test)
    features = [
        Feature("5 x 5, by links", Call("workloads.small_table"), (300, 10**4, 10**5)),
        Feature("50 x 50, by links", Call("workloads.large_table"), (10**5, 10**8, 10**9)),
        Feature("50 x 50, E1, by links", Call("workloads.posterior_means"), (10**5, 10**8, 10**9)),
        Feature("square, by cells", Call("workloads.square_table"), cells, test),
        ordered,
        Feature("5 x 5, by blocks", Call("workloads.blocks"), (10, 1000, 10_000)),
    ]
    return features


def _results() -> list[Feature]:
    cells = (200, 10**4, 10**5)
    shares = Feature("percentages, by cells", Call("workloads.percentages"), cells)
    survey = Feature(
        "percentages of a clustered survey, by cells",
        Call("workloads.survey_percentages"),
        cells,
        Call("floors.weighted_shares"),
    )
    features = [
        shares,
        survey,
        Feature("risk ratios, by ratios", Call("workloads.risk_ratios"), (2, 1000, 10_000)),
        Feature("workbook, by cells", Call("workloads.workbook"), cells, Call("floors.to_excel")),
    ]
    return features


_CORRECT_PARQUET = Command("correct pairs --a a.parquet --b b.parquet --rows y --cols z", "parquet")


def _commands() -> list[Feature]:
    records, pairs = (5000, 10**5, 10**6), "pairs.csv --a a.csv --b b.csv"
    reading = Feature(
        "the reading of pairs alone, by records",
        Call("workloads.read_pairs", "pairs"),
        records,
        Call("floors.read_csv_of_pairs", "pairs"),
    )
    crosstab = Call("floors.crosstab_of_saved_pairs", "pairs", from_start=True)
    correct = Feature(
        "correct pairs, by records",
        Command(f"correct {pairs} --rows y --cols z", "pairs"),
        records,
        crosstab,
    )
    features = [
        reading,
        correct,
        Feature(
            "correct pairs in a folder of CSV parts, by records",
            Command("correct pairs --a a.csv --b b.csv --rows y --cols z", "csv_parts"),
            records,
        ),
        Feature("correct pairs in Parquet, by records", _CORRECT_PARQUET, records),
        Feature("errors, by records", Command(f"errors {pairs}", "pairs"), records, crosstab),
        Feature(
            "review, by records",
            Command(f"review {pairs} --out sheet.xlsx", "pairs"),
            records,
            crosstab,
        ),
        Feature(
            "review, the next round, by records",
            Command(f"review {pairs} --size 100 --done first.csv --out second.xlsx", "reviewed"),
            records,
        ),
        Feature(
            "calibrate, by records",
            Command(f"calibrate {pairs} --out saved.linkcorr", "pairs"),
            records,
            crosstab,
        ),
        Feature(
            "export five draws, by records",
            Command(
                f"export {pairs} --a-columns y --b-columns z --draws 5 --out x.parquet", "pairs"
            ),
            records,
            crosstab,
        ),
        Feature(
            "regress, logistic of ten terms, by records",
            Command(
                f"regress {pairs} --family binomial --formula ill~{'+'.join(COVARIATES)}",
                "covariates",
            ),
            records,
        ),
        Feature(
            "regress, Cox of ten terms, by records",
            Command(
                f"regress {pairs} --time time --event event --formula {'+'.join(COVARIATES)}",
                "covariates",
            ),
            records,
        ),
        Feature(
            "correct links, by links",
            Command("correct links.csv --rows y --cols z --q 0.9", "links"),
            (5000, 10**6, 10**7),
            Call("floors.crosstab_of_saved_links", "links", from_start=True),
        ),
        Feature(
            "correct a 50 x 50 table, by links",
            Command("correct table.csv --q 0.9", "table"),
            (10**5, 10**8, 10**9),
        ),
        Feature("--help", Command("--help"), (1,)),
    ]
    return features


def _r() -> list[Feature]:
    records = (5000, 50_000, 500_000)
    table = Feature(
        "a table, by records", RCall("table", "pairs"), records, Call("workloads.table_as_in_r")
    )
    logistic = Feature(
        "logistic model of ten terms, by records",
        RCall("logistic_model", "covariates"),
        records,
        Call("workloads.logistic_model_as_in_r"),
    )
    return [table, logistic]


THESIS = Feature(
    "the thesis's, by replicates",
    Call("studies.thesis"),
    (1000, 10_000, 100_000),
    Call("floors.random_words"),
)


def _studies() -> list[Feature]:
    features = [
        THESIS,
        Feature("the thesis's, by n", Call("studies.larger_files"), (30, 100, 1000)),
        Feature("the thesis's, exact, by n", Call("studies.exact"), (300,)),
        Feature("own function, by replicates", Call("studies.own_function"), (100, 1000, 10_000)),
        Feature("own table, by links", Call("studies.own_table"), (200, 10_000, 100_000)),
        Feature("neighbour model, by repetitions", Call("studies.neighbours"), (100, 1000, 10_000)),
        Feature("adaptive comparison, by draws", Call("studies.adaptive"), (40, 400, 4000)),
    ]
    return features


def _notebook(name: str, parameter: str, sizes: tuple[int, int, int] | tuple[int]) -> Feature:
    command = Command(f"reproduce {name} -p {parameter} {{size}}")
    return Feature(f"{name}, by {parameter}", command, sizes)


def _notebooks() -> list[Feature]:
    everything = Feature("all of reproduce", Command("reproduce"), (1,))
    sweep = Feature(
        "a sweep at 1,000 replicates, by designs",
        Command("reproduce -p n_sim 1000 --sweep seed {seeds}"),
        (2, 10, 100),
    )
    features = [
        _notebook("thesis_examples", "n", (30, 300, 3000)),
        _notebook("thesis_study", "n_sim", (1000, 10_000, 100_000)),
        _notebook("neighbour_model", "repetitions", (1000,)),
        _notebook("adaptive", "n_sim", (400,)),
        Feature("tutorial", Command("reproduce tutorial"), (1,)),
        everything,
        sweep,
    ]
    return features


PARTS = {
    "pairs": _pairs(),
    "analyses": _analyses(),
    "tables": _tables(),
    "results": _results(),
    "commands": _commands(),
    "r": _r(),
    "studies": _studies(),
    "notebooks": _notebooks(),
    "nation": [Feature("correct 100 million pairs, by records", _CORRECT_PARQUET, (5 * 10**7,))],
}
