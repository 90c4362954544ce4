"""With no linkage error, every figure equals that of R's survey package, statsmodels or SciPy.

data/survey.R made the sample and R's figures, whose first line gives the versions.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2
from statsmodels.stats.proportion import proportion_confint

import linkcorr as lc

DATA = Path(__file__).with_name("data")
PEOPLE = pd.read_csv(DATA / "survey_people.csv")
FIGURES = pd.read_csv(DATA / "survey_figures.csv", comment="#", index_col=[0, 1])["values"]
DESIGNS = {
    "weights": {"weights": "w"},
    "strata": {"weights": "w", "strata": "stratum"},
    "clusters": {"weights": "w", "strata": "stratum", "clusters": "cluster"},
}
STRATA = np.array([[[30, 70], [12, 95]], [[9, 4], [3, 11]], [[1, 0], [2, 40]]])


@pytest.fixture(params=DESIGNS)
def design(request):
    return request.param


def survey(design, cols="job"):
    return lc.correct_links(PEOPLE, ["sex", "school"], cols, q=1, **DESIGNS[design])


def assert_as_in_r(found, design, figure):
    expected = np.array(FIGURES[design, figure].split(), dtype=float)
    assert_allclose(np.ravel(found), expected, rtol=1e-6)  # R's regressions stop at about this


def test_weighted_totals_are_those_of_svytotal(design):
    totals = survey(design).sum_over("sex")
    assert_as_in_r(totals.table, design, "total")
    assert_as_in_r(totals.se, design, "total_se")
    assert_as_in_r(totals.covariance(), design, "total_covariance")
    assert_as_in_r(totals.conf_int(0.9), design, "total_limits")


@pytest.mark.parametrize("by", ["row", "col", "all"])
def test_weighted_percentages_are_those_of_svymean(design, by):
    result = survey(design) if by == "row" else survey(design).sum_over("sex")
    shares = result.proportions(by)
    assert_as_in_r(shares.table, design, by)
    assert_as_in_r(shares.se, design, f"{by}_se")


@pytest.mark.parametrize("kind", ["risk_ratio", "odds_ratio"])
def test_weighted_ratios_are_those_of_svyglm(design, kind):
    ratios = getattr(survey(design), kind)(reference="a", event="z")
    assert_as_in_r(ratios.table, design, kind)
    assert_as_in_r(ratios.log_se, design, f"{kind}_log_se")


@pytest.mark.parametrize(("cols", "figure"), [("job", "test"), ("rare", "test_with_an_empty_cell")])
def test_the_weighted_test_is_that_of_svychisq(design, cols, figure):
    test = survey(design, cols).sum_over("sex").test()
    assert_as_in_r([test.statistic, test.df, test.denominator_df, test.pvalue], design, figure)


def test_a_domain_has_the_degrees_of_freedom_of_degf(design):
    table = survey(design)
    assert_as_in_r(table.proportions("row").df["x"], design, "row_df")
    assert_as_in_r(table.proportions("col").df.iloc[0], design, "col_df")
    assert_as_in_r(table.sum_over("sex").proportions("row").df["x"], design, "school_df")
    by_stratum = lc.correct_links(PEOPLE, "stratum", "job", q=1, **DESIGNS[design])
    assert_as_in_r(by_stratum.proportions("row").df["x"], design, "stratum_df")


@pytest.mark.parametrize("design", ["strata", "clusters"])
def test_a_ratio_of_two_equal_strata_has_the_degrees_of_freedom_of_both(design):
    by_stratum = lc.correct_links(PEOPLE, "stratum", "job", q=1, **DESIGNS[design])
    assert_as_in_r(by_stratum.risk_ratio(reference=1, event="z").df[2], design, "two_strata_df")


def test_the_test_of_a_block_is_that_of_svychisq_on_a_subset(design):
    table = lc.correct_links(PEOPLE, "school", "job", q=1, blocks="stratum", **DESIGNS[design])
    test = table.blocks[2].test()
    found = [test.statistic, test.df, test.denominator_df, test.pvalue]
    assert_as_in_r(found, design, "test_in_a_domain")


def test_limits_under_a_design_use_those_degrees_of_freedom():
    t = stats.t.ppf(0.95, 36 - 3)
    ratios = survey("clusters").odds_ratio(reference="a", event="z")
    assert_allclose(ratios.conf_int(0.9).high, ratios.table * np.exp(t * ratios.log_se))
    shares = survey("clusters").proportions("row")
    t = stats.t.ppf(0.95, shares.df)
    p, n = shares.table, shares.table * (1 - shares.table) / shares.se**2
    for limit in shares.conf_int(0.9):  # Wilson's defining equation
        assert_allclose((limit - p) ** 2, t**2 * limit * (1 - limit) / n)


def test_percentages_of_counts_have_wilsons_limits():
    table = np.array([[30, 0, 12], [0, 7, 0], [250, 90, 1]])
    shares, totals = lc.correct(table, 1).proportions("row"), table.sum(axis=1, keepdims=True)
    expected = proportion_confint(table, totals, alpha=0.1, method="wilson")
    assert_allclose(shares.conf_int(0.9), expected, atol=1e-12)
    assert_allclose(shares.se, np.sqrt(table * (totals - table) / totals**3), atol=1e-9)


def by_age(strata):
    rows = pd.MultiIndex.from_product([range(len(strata)), ["yes", "no"]], names=["age", "exposed"])
    return lc.correct(pd.DataFrame(np.concatenate(strata), rows, ["matched", "unmatched"]), 1)


def test_crude_ratios_are_those_of_statsmodels():
    result, expected = by_age(STRATA), Table2x2(STRATA.sum(axis=0))
    risk = result.risk_ratio(reference="no", event="matched").to_frame().loc["yes"]
    odds = result.odds_ratio(reference="no", event="matched").to_frame().loc["yes"]
    assert_allclose(risk.drop("se"), [expected.riskratio, *expected.riskratio_confint()])
    assert_allclose(odds.drop("se"), [expected.oddsratio, *expected.oddsratio_confint()])
    assert odds["se"] == pytest.approx(expected.oddsratio * expected.log_oddsratio_se)


def test_adjusted_ratios_are_those_of_statsmodels():
    result, expected = by_age(STRATA), StratifiedTable(list(STRATA))
    options = {"reference": "no", "event": "matched", "adjust": "age"}
    odds = result.odds_ratio(**options).to_frame().loc["yes"].drop("se")
    assert_allclose(odds, [expected.oddsratio_pooled, *expected.oddsratio_pooled_confint()])
    assert result.risk_ratio(**options).table["yes"] == pytest.approx(expected.riskratio_pooled)


def test_the_adjusted_risk_ratio_of_equal_strata_is_as_precise_as_the_crude_one():
    # statsmodels has no standard error for it, so this is the check of Greenland and Robins's.
    ratio = by_age([STRATA[0]] * 4).risk_ratio(reference="no", event="matched", adjust="age")
    assert ratio.log_se["yes"] == pytest.approx(Table2x2(4 * STRATA[0]).log_riskratio_se)


@pytest.mark.parametrize("shape", [(2, 2), (3, 5), (30, 40)])
def test_the_test_and_cramers_v_are_those_of_scipy(shape):
    table = np.random.default_rng(0).poisson(8, shape)
    table[0, 0] = 0
    result = lc.correct(np.pad(table, (0, 1)), 1)  # an empty row and column change nothing
    expected, test = stats.chi2_contingency(table, correction=False), result.test()
    assert_allclose(
        [test.statistic, test.df, test.pvalue], [expected.statistic, expected.dof, expected.pvalue]
    )
    assert float(result.cramers_v()) == pytest.approx(stats.contingency.association(table))
