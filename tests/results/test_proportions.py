import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose
from scipy import stats

import linkcorr as lc
from linkcorr.results.intervals import count_limits
from linkcorr.results.proportions import wilson_limits

AXES = {"row": 1, "col": 0, "all": None}
cells = st.one_of(st.integers(0, 2), st.integers(0, 200), st.integers(0, 10**8))
tables = arrays(np.int64, array_shapes(min_dims=2, max_dims=2, max_side=4), elements=cells)


@pytest.mark.parametrize("by", AXES)
def test_percentages_are_those_of_the_table_with_both_variances(result, by, delta_method):
    def shares_of(table):
        return table / table.sum(axis=AXES[by], keepdims=True)

    shares = result.proportions(by)
    assert_allclose(shares.table, shares_of(result.values))
    assert_allclose(shares.observed, shares_of(result.observed_values))
    linkage = delta_method(shares_of, result, result.linkage)
    total = linkage + delta_method(shares_of, result, result.sampling_covariance)
    assert_allclose(shares.covariance(), total, atol=1e-10)
    assert_allclose(shares.se.to_numpy().ravel() ** 2, np.diag(total), rtol=1e-6)
    assert_allclose(np.ravel(shares.linkage_share), np.diag(linkage) / np.diag(total), rtol=1e-6)


@given(tables.filter(lambda x: x.sum() >= 4), st.integers(25, 50), st.sampled_from(list(AXES)))
def test_limits_are_nested_and_lie_between_0_and_1(table, correct, by):
    shares = lc.correct(table, lc.Audit(correct, 50)).proportions(by)
    (low, high), (lower, higher) = shares.conf_int(0.8), shares.conf_int(0.99)
    filled = np.broadcast_to(table.sum(axis=AXES[by], keepdims=True) > 0, table.shape)
    steps = np.diff([0 * low, lower, low, shares.table, high, higher, 0 * low + 1], axis=0)
    assert (steps[:, filled] >= -1e-9).all()
    assert np.isnan(shares.to_frame().iloc[~filled.ravel(), 2:]).all(axis=None)


def test_the_limits_solve_the_score_equation_with_the_linkage_in_it(counts):
    shares, z = lc.correct(counts, 0.8).proportions("row"), stats.norm.ppf(0.975)
    linkage, n = shares.se**2 * shares.linkage_share, counts.sum(axis=1).to_numpy()[:, None]
    for limit in shares.conf_int():
        inside = (limit > 0) & (limit < 1)
        gap = (limit - shares.unshrunk) ** 2 - z**2 * (limit * (1 - limit) / n + linkage)
        assert np.abs(gap[inside]).max(axis=None) < 1e-5


def test_an_empty_cell_of_a_survey_has_the_limit_of_its_rows_effective_size(people):
    result = lc.correct_links(people, "school", "rare", 1, weights="w")
    shares = result.proportions("row")
    assert shares.table.loc["a", "z"] == 0
    unweighted = wilson_limits(0, 1.96**2 / (people["school"] == "a").sum(), 0)[1]
    assert 1.1 * unweighted < shares.conf_int().high.loc["a", "z"] < 2 * unweighted


def test_the_summary_says_what_better_links_would_gain():
    # At independence the total variance is 1 / q^2 times that of perfect links.
    table = [[10**5, 10**5], [10**5, 10**5]]
    ratio = lc.correct(table, 0.8).odds_ratio(reference=0, event=0)
    assert "accounts for 36% of the variance, so perfect links would shorten" in ratio.summary()
    assert "by about 20%" in ratio.summary()
    assert "None of the variance" in lc.correct(table, 1).proportions().summary()
    assert "50.00%" in lc.correct(table, 1).proportions().summary()


def test_the_limits_of_a_count_lean_upwards_and_an_empty_cell_is_not_certain():
    count = np.array([0.0, 400.0])
    low, high = count_limits(count, count, 0.95)
    assert_allclose((np.array([low[1], high[1]]) - 400) ** 2 / [low[1], high[1]], 3.84, rtol=0.01)
    assert (low[0], high[0]) == (0, pytest.approx(3.84, rel=0.01))
    assert_allclose(count_limits(count, 0 * count, 0.95), [count, count])


def test_an_empty_cell_with_much_noise_has_about_the_normal_limit():
    _, high = count_limits(np.array([0.0, 10**4]), np.array([400.0, 400.0]), 0.95)
    assert 1.96 * 20 < high[0] < 2.1 * 20


def test_bad_options(result):
    with pytest.raises(ValueError, match="by must be one of 'row', 'col', 'all'"):
        result.proportions("column")
    with pytest.raises(ValueError, match="level must lie between 0 and 1"):
        result.proportions().conf_int(95)
    with pytest.raises(ValueError, match="past the limit of 5,000"):
        lc.correct(np.ones((100, 51)), 1, method="naive").covariance()
