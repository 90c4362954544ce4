"""Accuracy from candidate pairs on simulated designs, where the truth of the population is known.

Each draw makes a new linkage, and all calibrations are without labels.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import linkcorr as lc
from benchmarks import populations
from benchmarks.labelled import Labelled, misallocated
from benchmarks.linkages import intervals
from benchmarks.pages import write_table

DRAWS = 200
REGISTER, SURVEY, COHORT = 300_000, 15_000, 30_000
SEX_AND_EDUCATION = ["sex", "education"]


def tables(linkage_of: Callable[[np.random.Generator], Labelled], draws: int) -> pd.Series:
    """The tables of a design against those of its true candidates."""
    rng, records, refused = np.random.default_rng(0), [], 0
    for _ in range(draws):
        linkage = linkage_of(rng)
        try:
            matches = linkage.pairs.calibrate()
        except ValueError:
            refused += 1
            continue
        for rows, cols in linkage.tables:
            result = matches.correct(rows, cols)
            truth = linkage.table(linkage.found_matches, rows, cols)
            errors = {
                "usual links misallocate": misallocated(result.observed.to_numpy(), truth),
                "linkcorr misallocates": misallocated(result.table.to_numpy(), truth),
            }
            records.append(errors | intervals(result, truth))
    means = pd.DataFrame(records).mean()
    return pd.Series({"refused": f"{refused} of {draws}", **means})


def percentages(people: pd.DataFrame, size: int, draws: int) -> pd.DataFrame:
    """Weighted row percentages of job by sex and education, against the population's."""
    truth = pd.crosstab([people.sex, people.education], people.job, normalize="index")
    rng, errors, naive, covered = np.random.default_rng(1), [], [], []
    for _ in range(draws):
        matches = populations.survey_and_register(people, size, rng).pairs.calibrate()
        result = matches.correct(SEX_AND_EDUCATION, "job", weights="w", complete="a")
        shares = result.proportions("row")
        low, high = shares.conf_int()
        errors.append((shares.table - truth).to_numpy())
        naive.append((shares.observed - truth).to_numpy())
        covered.append(((low <= truth) & (truth <= high)).to_numpy())
    rows = {
        name: {
            "greatest bias, in points": 100 * np.abs(np.mean(x, axis=0)).max(),
            "root mean squared error": 100 * np.sqrt(np.mean(np.square(x))),
        }
        for name, x in (("the usual links", naive), ("linkcorr", errors))
    }
    rows["linkcorr"]["coverage"] = np.mean(covered)
    return pd.DataFrame(rows).T


def risk_ratios(size: int, draws: int) -> pd.DataFrame:
    """The risk ratio of death, adjusted for age, against the one that the simulation used."""
    rng, estimates, naive, covered = np.random.default_rng(2), [], [], []
    for _ in range(draws):
        matches = populations.cohort_and_deaths(size, rng).pairs.calibrate()
        deaths = matches.correct(["age", "exposure"], lc.MATCHED)
        ratio = deaths.risk_ratio(reference="no", event="matched", adjust="age")
        row = ratio.to_frame().iloc[0]
        estimates.append(row.estimate)
        naive.append(ratio.observed.iloc[0])
        covered.append(row.low <= populations.RISK_RATIO <= row.high)
    rows = {
        name: {"mean": np.mean(x), "its standard error": np.std(x) / np.sqrt(draws)}
        for name, x in (("the usual links", naive), ("linkcorr", estimates))
    }
    rows["linkcorr"]["coverage"] = np.mean(covered)
    return pd.DataFrame(rows).T


def size_of_the_test(draws: int) -> pd.DataFrame:
    """How often the test rejects at the 5% level where the variables are independent.

    Sex is part of the key. A new population is drawn each time.
    """
    rng, rejected = np.random.default_rng(3), []
    for _ in range(draws):
        people = populations.population(REGISTER // 10, rng)
        people["job"] = rng.permutation(people.job.to_numpy())
        matches = populations.survey_and_register(people, SURVEY // 5, rng).pairs.calibrate()
        results = {
            "education by job": matches.correct("education", "job"),
            "sex, a key, by job": matches.correct("sex", "job"),
            "sex and education by job, weighted": matches.correct(
                SEX_AND_EDUCATION, "job", weights="w"
            ),
        }
        rejected.append({name: result.test().pvalue < 0.05 for name, result in results.items()})
    return pd.DataFrame(rejected).mean().to_frame("rejected")


def measure(page: Path) -> None:
    """Write the tables ``designs``, ``survey``, ``cohort`` and ``null``."""
    people = populations.population(REGISTER, np.random.default_rng(0))
    designs: dict[str, Callable[[np.random.Generator], Labelled]] = {
        "a survey and a register": lambda rng: populations.survey_and_register(people, SURVEY, rng),
        "households, with scores": lambda rng: populations.households(8000, rng),
        "episodes and persons": lambda rng: populations.episodes_and_persons(
            populations.population(REGISTER // 10, rng), rng
        ),
    }
    by_design = {name: tables(linkage_of, DRAWS // 10) for name, linkage_of in designs.items()}
    write_table(page, "designs", pd.DataFrame(by_design).T)
    write_table(page, "survey", percentages(people, SURVEY, DRAWS), "{:.3f}")
    write_table(page, "cohort", risk_ratios(COHORT, 2 * DRAWS), "{:.3f}")
    write_table(page, "null", size_of_the_test(2 * DRAWS), "{:.3f}")
