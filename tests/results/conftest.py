from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc


@pytest.fixture
def people():
    """A made-up survey of 360 people: see data/survey.R."""
    return pd.read_csv(Path(__file__).with_name("data") / "survey_people.csv")


@pytest.fixture
def counts():
    """A cohort by age and exposure, against having a match."""
    rows = pd.MultiIndex.from_product(
        [["young", "old"], ["no", "some", "much"]], names=["age", "exposure"]
    )
    matched = np.array([60, 50, 40, 90, 160, 230])
    size = np.array([900, 500, 250, 450, 500, 600])
    return pd.DataFrame({"matched": matched, "unmatched": size - matched}, rows)


@pytest.fixture(params=["counts", "survey"])
def result(request, counts, people):
    """A three-way table by each route, with the same labels."""
    if request.param == "counts":
        return lc.correct(counts, lc.Audit(180, 200))
    links = people.assign(
        age=people["sex"].map({"f": "young", "m": "old"}),
        exposure=people["school"].map({"a": "no", "b": "some", "c": "much"}),
        outcome=np.where(people["job"] == "z", "matched", "unmatched"),
    )
    design = {"weights": "w", "strata": "stratum", "clusters": "cluster", "blocks": "stratum"}
    return lc.correct_links(links, ["age", "exposure"], "outcome", lc.Audit(180, 200), **design)


@pytest.fixture
def delta_method():
    """The covariance of a function of a result's cells, from numerical derivatives."""

    def covariance(function, result, of_cells):
        table, unit = result.unshrunk, np.eye(result.unshrunk.size)
        steps = 1e-3 * unit.reshape(-1, *table.shape)
        slopes = np.array([np.ravel(function(table + h) - function(table - h)) for h in steps])
        return slopes.T @ of_cells.times(unit) @ slopes / 2e-3**2

    return covariance
