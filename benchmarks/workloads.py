"""The library calls that are timed.

Each public function takes a size, makes the input, and returns the call to time.
"""

from collections.abc import Callable

import numpy as np

import linkcorr as lc
from benchmarks import inputs
from linkcorr.cli import parser, reading
from linkcorr.files.labels import Treatment
from linkcorr.files.linked_file import LinkedFile

Job = Callable[[], object]


def scored_pairs(pairs: int) -> Job:
    linkage = inputs.scored_linkage(pairs)
    return lambda: lc.Pairs(*linkage, score="score").calibrate().correct("y", "z").to_frame()


def reviewed_pairs(pairs: int) -> Job:
    """With the drawing of a sheet of 300 pairs, which is filled in from the truth."""
    linkage = inputs.scored_linkage(pairs)

    def review_and_correct() -> object:
        candidates = lc.Pairs(*linkage, score="score")
        sheet = candidates.review_sample(300)
        sheet["correct"] = sheet.a == sheet.b
        return candidates.calibrate(review=sheet).correct("y", "z").to_frame()

    return review_and_correct


def next_round(pairs: int) -> Job:
    """Of 100 pairs, once as many have been answered."""
    scored, a, b = inputs.scored_linkage(pairs)
    noise = np.random.default_rng(0).normal(scale=4, size=(5, len(scored)))
    levels = {f"gamma_{k}": np.digitize(scored.score + x, [0, 4, 8]) for k, x in enumerate(noise)}
    candidates = lc.Pairs(scored.assign(**levels), a, b, score="score")
    sheet = candidates.review_sample(100)
    return lambda: candidates.review_sample(100, done=sheet.assign(correct=sheet.a == sheet.b))


def exact_pairs(records: int) -> Job:
    linkage = inputs.exact_linkage(records)
    return lambda: lc.Pairs(*linkage).calibrate().correct("y", "z").to_frame()


def logistic_model(pairs: int) -> Job:
    linkage, terms = inputs.with_covariates(inputs.scored_linkage(pairs)), inputs.COVARIATES

    def calibrate_and_fit() -> object:
        linked = lc.Pairs(*linkage, score="score").calibrate().link(terms, ["ill"])
        return linked.regress(f"ill ~ {' + '.join(terms)}", family="binomial").to_frame()

    return calibrate_and_fit


def cox_model(pairs: int) -> Job:
    linkage, terms = inputs.with_covariates(inputs.scored_linkage(pairs)), inputs.COVARIATES

    def calibrate_and_fit() -> object:
        linked = lc.Pairs(*linkage, score="score").calibrate().link(terms, ["time", "event"])
        return linked.cox(" + ".join(terms), time="time", event="event").to_frame()

    return calibrate_and_fit


def draws(pairs: int) -> Job:
    linked = lc.Pairs(*inputs.scored_linkage(pairs), score="score").calibrate().link("y", "z")
    return lambda: linked.draws(5)


def saving(pairs: int) -> Job:
    matches = lc.Pairs(*inputs.scored_linkage(pairs), score="score").calibrate()
    return lambda: matches.save("matches.linkcorr")


def loading(pairs: int) -> Job:
    scored, a, b = inputs.scored_linkage(pairs)
    lc.Pairs(scored, a, b, score="score").calibrate().save("matches.linkcorr")
    return lambda: lc.load("matches.linkcorr", a, b)


def _matches_with_covariates(pairs: int) -> lc.Matches:
    linkage = inputs.with_covariates(inputs.scored_linkage(pairs))
    return lc.Pairs(*linkage, score="score").calibrate()


def means_and_totals(pairs: int) -> Job:
    matches = _matches_with_covariates(pairs)

    def link_and_sum() -> object:
        linked = matches.link("y", "time")
        return linked.mean("time", by="y").to_frame(), linked.total("time", by="y").to_frame()

    return link_and_sum


def linear_model(pairs: int) -> Job:
    matches, terms = _matches_with_covariates(pairs), inputs.COVARIATES
    return lambda: matches.link(terms, "time").regress(f"time ~ {' + '.join(terms)}").to_frame()


def poisson_model(pairs: int) -> Job:
    matches, terms = _matches_with_covariates(pairs), inputs.COVARIATES

    def link_and_fit() -> object:
        linked, formula = matches.link(terms, ["time", "event"]), f"event ~ {' + '.join(terms)}"
        return linked.regress(formula, family="poisson", exposure="time").to_frame()

    return link_and_fit


def survival_curves(pairs: int) -> Job:
    matches = _matches_with_covariates(pairs)

    def link_and_follow() -> object:
        linked = matches.link("y", ["time", "event"])
        return linked.survival(time="time", event="event", by="y").to_frame()

    return link_and_follow


def weighted_rows(pairs: int) -> Job:
    matches = lc.Pairs(*inputs.scored_linkage(pairs), score="score").calibrate()
    return lambda: matches.link("y", "z").to_frame()


def table_as_in_r(records: int) -> Job:
    return scored_pairs(2 * records)


def logistic_model_as_in_r(records: int) -> Job:
    return logistic_model(2 * records)


def dense_block(pairs: int) -> Job:
    candidates = lc.Pairs(*inputs.dense_block(pairs), score="score")
    return lambda: candidates.select("one_to_one")


def long_chain(pairs: int) -> Job:
    candidates = lc.Pairs(*inputs.long_chain(pairs), score="score")
    return lambda: candidates.select("one_to_one")


def error_rates(records: int) -> Job:
    observed = inputs.counts(records)
    return lambda: lc.estimate_errors(observed).conf_int()


def read_pairs(_: int) -> Job:
    """What ``linkcorr correct`` does with the saved pairs, up to the checked `Pairs`."""
    args = parser().parse_args(["correct", "pairs.csv", "--a", "a.csv", "--b", "b.csv"])

    def ask(a: LinkedFile, b: LinkedFile) -> None:
        a.wanted["y"] = b.wanted["z"] = Treatment().read

    return lambda: reading.source_of(args, ask).pairs


def small_table(links: int) -> Job:
    observed = inputs.table(5, links)
    return lambda: lc.correct(observed, 0.8).to_frame()


def large_table(links: int) -> Job:
    observed = inputs.table(50, links)
    return lambda: lc.correct(observed, 0.8).to_frame()


def posterior_means(links: int) -> Job:
    observed = inputs.table(50, links)
    return lambda: lc.correct(observed, 0.8, method="E1").to_frame()


def square_table(cells: int) -> Job:
    observed = inputs.table(round(cells**0.5), 10**8)
    return lambda: lc.correct(observed, 0.8).to_frame()


def ordered_table(cells: int) -> Job:
    observed = inputs.table(round(cells**0.5), 10**8)
    return lambda: lc.correct(observed, 0.8, ordered=True).to_frame()


def blocks(number: int) -> Job:
    observed = {block: inputs.table(5, 100 + block % 50) for block in range(number)}
    return lambda: lc.correct(observed, 0.8).to_frame()


def percentages(cells: int) -> Job:
    result = lc.correct(inputs.long_table(cells, 100), lc.Audit(180, 200))
    return lambda: result.proportions("row").to_frame()


def survey_percentages(cells: int) -> Job:
    links = inputs.survey(10**6, cells)
    result = lc.correct_links(
        links, "y", "z", 0.9, weights="weight", strata="stratum", clusters="cluster"
    )
    return lambda: result.proportions("row").to_frame()


def risk_ratios(ratios: int) -> Job:
    result = lc.correct(inputs.long_table(2 * (ratios + 1), 2), lc.Audit(180, 200))
    return lambda: result.risk_ratio(reference=0, event=1).to_frame()


def workbook(cells: int) -> Job:
    result = lc.correct(inputs.long_table(cells, 100), 0.9)
    return lambda: result.to_excel("table.xlsx")
