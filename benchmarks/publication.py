"""Bias, coverage and the size of the test, for what is published from a bare table.

    python -m benchmarks.accuracy --only publication

Every draw is a new sample from a known population, with new wrong links and a new audit.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import linkcorr as lc
from benchmarks.pages import write_table
from linkcorr.common.checks import Array

Q, AUDITED = 0.85, 300
REGIONS, TOWNS, TOWN_SIZE, TOWNS_SAMPLED = 8, 2_000, 100, 20
JOBS = 4
correct_survey = partial(lc.correct_links, weights="weight", strata="region", clusters="town")


def choose(scores: Array, rng: np.random.Generator) -> Array:
    """A category for each row of scores, with probabilities in proportion to exp(score)."""
    return np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)


def population(rng: np.random.Generator) -> pd.DataFrame:
    """People in towns within regions of unequal size.

    The job depends on education, sex, their interaction, the region and the town. The hobby
    depends on the town alone, so it is independent of education and sex.
    """
    sizes = np.linspace(1, 4, REGIONS)
    region_of_town = np.sort(rng.choice(REGIONS, TOWNS, p=sizes / sizes.sum()))
    town = np.repeat(np.arange(TOWNS), TOWN_SIZE)
    region = region_of_town[town]
    education = rng.choice(3, len(town), p=[0.3, 0.45, 0.25])
    sex = rng.integers(2, size=len(town))
    scores = np.outer(education - 1, np.linspace(-1.2, 1.2, JOBS))
    scores += np.outer(sex - 0.5, [0.8, -0.8, 0.4, -0.4])
    scores += rng.normal(0, 0.15, (3, 2, JOBS))[education, sex]
    scores += rng.normal(0, 0.3, (REGIONS, JOBS))[region] + rng.normal(0, 0.4, (TOWNS, JOBS))[town]
    columns = {"region": region, "town": town, "education": education, "sex": sex}
    hobby = choose(rng.normal(0, 0.5, (TOWNS, 3))[town], rng)
    return pd.DataFrame(columns | {"job": choose(scores, rng), "hobby": hobby})


def survey(people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Towns drawn with replacement in each region, and people in them by education and job."""
    towns = np.bincount(people["region"].to_numpy()[::TOWN_SIZE])
    region = np.repeat(np.arange(len(towns)), TOWNS_SAMPLED)
    drawn = (np.cumsum(towns) - towns)[region] + rng.integers(towns[region])
    records = (drawn[:, None] * TOWN_SIZE + np.arange(TOWN_SIZE)).ravel()
    sample = people.iloc[records].assign(town=np.repeat(np.arange(len(drawn)), TOWN_SIZE))
    chance = 0.12 * (1 + sample["education"] / 2) * (1 + sample["job"] / 4)
    sample["weight"] = towns[sample["region"]] / TOWNS_SAMPLED / chance
    return sample[rng.random(len(sample)) < chance]


def linked_to_register(
    sample: pd.DataFrame, people: pd.DataFrame, column: str, rng: np.random.Generator
) -> pd.DataFrame:
    """The sample, in which a wrong link takes ``column`` from a random person of the register."""
    strangers = people[column].to_numpy()[rng.integers(len(people), size=len(sample))]
    return sample.assign(
        **{column: np.where(rng.random(len(sample)) < Q, sample[column], strangers)}
    )


def shuffled(values: Array, rng: np.random.Generator, key: Array | None = None) -> Array:
    """The values after a share 1 - Q of the links has been shuffled, among those with one key."""
    wrong = np.flatnonzero(rng.random(len(values)) > Q)
    keys = np.zeros(len(wrong)) if key is None else key[wrong]
    linked = values.copy()
    in_order, at_random = np.argsort(keys), np.lexsort((rng.random(len(wrong)), keys))
    linked[wrong[in_order]] = values[wrong[at_random]]
    return linked


def audit(rng: np.random.Generator) -> lc.Audit:
    return lc.Audit(int(rng.binomial(AUDITED, Q)), AUDITED)


def score(results: list[lc.Estimate], truth: Array, unit: float = 1) -> dict[str, float]:
    """The bias is the greatest over the values. Its Monte Carlo error is that of one value."""
    naive, values = np.array([(x.observed_values, x.values) for x in results]).swapaxes(0, 1)
    low, high = np.array([x.conf_int() for x in results]).swapaxes(0, 1)
    covered = ((low <= truth) & (truth <= high)).mean(axis=0)
    return {
        "bias, uncorrected": unit * np.abs(naive.mean(axis=0) - truth).max(),
        "bias": unit * np.abs(values.mean(axis=0) - truth).max(),
        "Monte Carlo error": unit * values.std(axis=0).max() / np.sqrt(len(results)),
        "coverage": covered.mean(),
        "least coverage": covered.min(),
    }


def survey_figures(draws: int) -> pd.DataFrame:
    """A weighted table of education and sex by job, from a stratified sample of towns."""
    rng = np.random.default_rng(1)
    people = population(rng)
    exact = lc.correct_links(people, ["education", "sex"], "job", q=1)
    tables = []
    for _ in range(draws):
        links = linked_to_register(survey(people, rng), people, "job", rng)
        tables.append(correct_survey(links, ["education", "sex"], "job", audit(rng)))
    figures: dict[str, tuple[Callable[[lc.Correction], lc.Estimate], float]] = {
        "weighted totals, in thousands": (lambda x: x, 0.001),
        "row percentages": (lambda x: x.proportions("row"), 100),
        "row percentages, without shrinkage": (
            lambda x: replace(x, values=x.unshrunk).proportions("row"),
            100,
        ),
        "column percentages": (lambda x: x.proportions("col"), 100),
        "percentages of the total": (lambda x: x.proportions("all"), 100),
        "row percentages, summed over sex": (lambda x: x.sum_over("sex").proportions("row"), 100),
        "adjusted risk ratios": (
            lambda x: x.risk_ratio(reference={"education": 1}, event=3, adjust="sex"),
            1,
        ),
        "Cramer's V": (lambda x: x.cramers_v(), 1),
    }
    scores = {
        name: score([figure(table) for table in tables], figure(exact).values, unit)
        for name, (figure, unit) in figures.items()
    }
    return pd.DataFrame(scores).T


def cohort_figures(draws: int, size: int = 10_000) -> pd.DataFrame:
    """A cohort in which the exposure doubles the risk, and age raises both."""
    rng = np.random.default_rng(2)
    exposed_by_age, risk_by_age = np.array([0.15, 0.3, 0.5]), np.array([0.03, 0.08, 0.2])
    tables = []
    for _ in range(draws):
        age = rng.integers(3, size=size)
        exposed = rng.random(size) < exposed_by_age[age]
        ill = rng.random(size) < risk_by_age[age] * (1 + exposed)
        links = pd.DataFrame({"age": age, "exposed": exposed, "ill": shuffled(ill, rng)})
        tables.append(lc.correct_links(links, ["age", "exposed"], "ill", audit(rng)))

    shares = np.stack([1 - exposed_by_age, exposed_by_age], axis=1) / 3
    cases = shares * np.outer(risk_by_age, [1, 2])
    counts = np.stack([shares - cases, cases], axis=2).reshape(6, 2)
    exact = lc.correct(pd.DataFrame(np.round(1e9 * counts), tables[0].rows, tables[0].cols), q=1)
    scores = {}
    for name, adjust in (("crude", None), ("adjusted", "age")):
        for kind, ratio in (("risk", lc.Correction.risk_ratio), ("odds", lc.Correction.odds_ratio)):
            truth, *found = (
                ratio(table, reference={"exposed": False}, event=True, adjust=adjust)
                for table in (exact, *tables)
            )
            scores[f"{name} {kind} ratio, of {truth.values[0]:.2f}"] = score([*found], truth.values)
    return pd.DataFrame(scores).T


def null_tables(
    rng: np.random.Generator, people: pd.DataFrame
) -> Iterator[tuple[str, lc.Correction]]:
    """One draw of each design in which the rows and the columns are independent."""
    for name, size, shape in (("2 x 2", 1_000, (2, 2)), ("10 x 8, sparse", 400, (10, 8))):
        y, z = (rng.integers(categories, size=size) for categories in shape)
        links = pd.DataFrame({"y": y, "z": shuffled(z, rng)})
        yield name, lc.correct_links(links, "y", "z", audit(rng), method="Qinv")

    y, z = rng.choice(4, 2_000, p=[0.1, 0.2, 0.3, 0.4]), rng.choice(3, 2_000, p=[0.1, 0.3, 0.6])
    for name, key, q in (
        ("4 x 3, one variable is a linking key", y, Q),
        ("4 x 3, q stated as 0.6", None, 0.6),
    ):
        links = pd.DataFrame({"y": y, "z": shuffled(z, rng, key)})
        yield name, lc.correct_links(links, "y", "z", q, method="Qinv")

    links = linked_to_register(survey(people, rng), people, "hobby", rng)
    links["district"] = links["town"] % 3  # whole towns, which the clustering makes look related
    for name, rows in (
        ("6 x 3", ["education", "sex"]),
        ("3 x 3, rows made of whole towns", "district"),
    ):
        table = correct_survey(links, rows, "hobby", audit(rng), method="Qinv")
        yield f"survey, {name}", table


def sizes_of_the_test(draws: int) -> pd.DataFrame:
    """How often a true null is rejected at 5%, by the test and by Pearson's on the same table."""
    rng = np.random.default_rng(3)
    people = population(rng)
    rejections = []
    for _ in range(draws):
        for name, table in null_tables(rng, people):
            as_counts = np.round(np.maximum(table.unshrunk, 0) / table.mean_weight)
            plain = lc.correct(as_counts, q=1, method="naive")
            rejections.append((name, table.test().pvalue < 0.05, plain.test().pvalue < 0.05))
    frame = pd.DataFrame(rejections, columns=["table", "test()", "plain Pearson"])
    return frame.groupby("table", sort=False).mean()


def draw_for_the_guide(path: Path) -> None:
    """The figure of docs/guides/only-a-table.md."""
    table = pd.DataFrame([[300, 100], [150, 450]], ["men", "women"], ["manual", "office"])
    result = lc.correct(table.rename_axis("sex"), lc.Audit(186, 200))
    ratio = result.risk_ratio(reference="women", event="manual")
    ratio.sensitivity(threshold=3, rates=[0, 0.07, 0.2, 0.25]).plot().savefig(path, dpi=110)


def measure(page: Path) -> None:
    """Write the tables into methods/results.md, in the folder of the accuracy page ``page``."""
    draw_for_the_guide(page.parent / "guides" / "sensitivity.png")
    page = page.parent / "methods" / "results.md"
    write_table(page, "survey", survey_figures(1_000), "{:.3f}")
    write_table(page, "cohort", cohort_figures(2_000).drop(columns="least coverage"), "{:.3f}")
    write_table(page, "size", sizes_of_the_test(2_000), "{:.3f}")
