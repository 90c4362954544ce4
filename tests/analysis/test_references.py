"""With no linkage error the figures are R's; and an influence is a derivative.

data/models.R records R's figures.
"""

from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from linkcorr.analysis.estimation import Estimation

DATA = Path(__file__).with_name("data")
PEOPLE = pd.read_csv(DATA / "models_people.csv")
R = pd.read_csv(DATA / "models_figures.csv", comment="#", index_col=[0, 1])["values"]

# Newton's steps end within 1e-6 of each linear predictor, where the information is taken.
TOLERANCE = 1e-5
# R's survey has the factor n / (n - 1), which linkcorr has only with a design.
FACTOR = np.sqrt(len(PEOPLE) / (len(PEOPLE) - 1))

DESIGNS = {
    "none": {},
    "weights": {"weights": "w"},
    "clusters": {"weights": "w", "strata": "stratum", "clusters": "cluster"},
}
TIMES = {"time": "time", "event": "event"}
CURVES = {**TIMES, "by": "sex", "times": [1, 2.5, 6, 10]}
ANALYSES = {
    "linear": lambda x: x.regress("cost ~ school + age * sex"),
    "logistic": lambda x: x.regress("ill ~ school + age", family="binomial"),
    "poisson": lambda x: x.regress("visits ~ sex + log(age)", family="poisson", exposure="time"),
    "cox": lambda x: x.cox("sex + age", **TIMES),
    "cox_late": lambda x: x.cox("sex + age", **TIMES, entry="entry", strata="school"),
    "mean": lambda x: x.mean("cost"),
    "total": lambda x: x.total("cost"),
    "mean_by": lambda x: x.mean("cost", by="school"),
    "total_by": lambda x: x.total("cost", by="school"),
}
SURVIVAL = {
    "curve": lambda x: x.survival(**CURVES),
    "curve_late": lambda x: x.survival(**CURVES, entry="entry"),
}


@pytest.fixture(scope="module")
def linked(certain):
    a, b = ["sex", "school", "age", "entry"], ["cost", "ill", "time", "event", "visits"]
    matches = certain(PEOPLE.drop(columns=b), PEOPLE[b])
    return {name: matches.link(a, b, **design) for name, design in DESIGNS.items()}


def of_r(design, figure, parts):
    return np.array(R[design, figure].split(), dtype=float).reshape(parts, -1)


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("figure", ANALYSES)
def test_the_figures_are_those_of_r_s_survey(linked, design, figure):
    result, (values, se) = ANALYSES[figure](linked[design]), of_r(design, figure, 2)
    np.testing.assert_allclose(result.table, values, rtol=TOLERANCE)
    np.testing.assert_allclose(result.observed, values, rtol=TOLERANCE)
    np.testing.assert_allclose(result.se * (FACTOR if design == "none" else 1), se, rtol=TOLERANCE)


@pytest.fixture(scope="module")
def areas(certain):
    """Of 1, 2, 5 and 16 clusters."""
    people = PEOPLE.assign(area=pd.cut(PEOPLE.cluster, [0, 1, 3, 8, 24], labels=[*"pqrs"]))
    b = ["cost", "ill", "time", "event"]
    matches = certain(people.drop(columns=b), people[b])
    return matches.link(["area", "age"], b, **DESIGNS["clusters"])


@pytest.mark.parametrize("figure", ["mean", "total"])
def test_the_limits_of_a_domain_are_r_s_on_its_own_degrees_of_freedom(areas, figure):
    result = getattr(areas, figure)("cost", by="area")
    np.testing.assert_allclose(np.transpose(result.conf_int()), of_r("areas", figure, 4))
    assert "one cluster" in result.summary()


def test_within_one_cluster_a_total_has_a_standard_error_and_a_mean_has_none(areas):
    np.testing.assert_allclose([areas.total("cost", by="area").se], of_r("areas", "total_se", 1))
    assert list(areas.mean("cost", by="area").se.isna()) == [True, False, False, False]


def test_curves_and_tables_have_the_degrees_of_freedom_of_degf(areas):
    [df] = of_r("areas", "df", 1)
    curves = areas.survival(**TIMES, by="area", times=[1, 2])
    np.testing.assert_equal(curves.df.to_numpy(), df.repeat(2))
    assert list(curves.conf_int().low.isna()) == list(df.repeat(2) == 0)
    table = areas.correct("area", "ill")
    np.testing.assert_equal(table.df[1].to_numpy(), df)
    np.testing.assert_equal(table.proportions("row").df[1].to_numpy(), df)


@pytest.mark.parametrize("reference", "pqrs")
def test_a_coefficient_has_the_freedom_of_its_category_against_the_reference(areas, reference):
    df = pd.Series(of_r("areas", "df", 1)[0], [*"pqrs"])
    d, e = df.drop(reference), df[reference]
    of_the_areas = d * e * (d + e) ** 2 / (d**3 + e**3)  # Satterthwaite's, with variances 1 / df
    terms = f"age + C(area, contr.treatment({reference!r}))"
    linear, cox = areas.regress(f"cost ~ {terms}"), areas.cox(terms, **TIMES)
    assert list(linear.df) == pytest.approx([e, 24 - 3, *of_the_areas])
    assert list(cox.df) == pytest.approx([24 - 3, *of_the_areas])
    assert list(linear.pvalues.isna()) == list(linear.df == 0)


@pytest.mark.parametrize("reference", "qrs")
def test_a_slope_that_differs_by_area_has_the_freedom_of_its_area(areas, reference):
    df = pd.Series(of_r("areas", "df", 1)[0], [*"pqrs"])
    area = f"C(area, contr.treatment({reference!r}))"
    intercept, *levels = areas.regress(f"cost ~ {area}").df
    crossed, nested = (areas.regress(f"cost ~ {area} {x} age").df for x in "*/")
    assert list(crossed) == pytest.approx([intercept, *levels, df[reference], *levels])
    assert list(nested) == pytest.approx([intercept, *levels, *df])
    assert areas.cox(f"{area} * age", **TIMES).df["age"] == df[reference]


@pytest.mark.parametrize("figure", ["cox", "cox_late"])
def test_with_no_design_cox_is_r_s_robust_coxph(linked, figure):
    result = ANALYSES[figure](linked["none"])
    expected = of_r("survival", figure, 2)
    np.testing.assert_allclose([result.params, result.bse], expected, rtol=TOLERANCE)


@pytest.mark.parametrize("figure", SURVIVAL)
def test_curves_and_their_limits_are_those_of_survfit(linked, figure):
    """The variance is Greenwood's; and with late entry, R's robust one."""
    frame = SURVIVAL[figure](linked["none"]).to_frame()[["estimate", "se", "low", "high"]]
    np.testing.assert_allclose(frame.T, of_r("survival", figure, 4), rtol=TOLERANCE)


def test_weighted_curves_are_those_of_survfit(linked):
    result = SURVIVAL["curve"](linked["weights"])
    expected = of_r("survival", "curve_weights", 4)[:2]
    np.testing.assert_allclose([result.table, result.se / FACTOR], expected, rtol=TOLERANCE)


@pytest.mark.parametrize("figure", [*ANALYSES, *SURVIVAL])
@settings(max_examples=3)
@given(seed=st.integers(0, 1000))
def test_an_influence_is_the_derivative_in_a_row_s_weight(linked, figure, seed):
    with mock.patch.object(Estimation, "result", lambda _, analysis, *__, **___: analysis):
        analysis = (ANALYSES | SURVIVAL)[figure](linked["none"])
    rng, h = np.random.default_rng(seed), 1e-4
    counts, d, move = rng.uniform([0.01, 1, -1], [1, 5, 1], (len(PEOPLE), 3)).T
    solution = analysis(counts, d)
    change = (counts * move) @ solution.influence
    if solution.jacobian is not None:
        change = sparse.csr_array(solution.jacobian) @ change
    up, down = (analysis(counts, d + x * move).values for x in (h, -h))
    # A central difference is off by h^2, and by the values' own error over h.
    np.testing.assert_allclose(change, (up - down) / (2 * h), atol=1e-4 * np.abs(change).max())
