import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from linkcorr.tables import raking
from linkcorr.tables.model import margins
from linkcorr.tables.raking import KnownMargin, rake, without_negatives

SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=12)
COUNTS = st.sampled_from([0.0, 0, 1, 2, 50, 1e4, 1e9])


@given(st.data(), SHAPES)
def test_any_start_reaches_the_margins_of_any_table(data, shape):
    start, other = (data.draw(arrays(float, shape, elements=COUNTS)) for _ in range(2))
    _, r, s = margins(other)
    fit = rake(start, r, s)
    assert fit.min() >= 0
    np.testing.assert_allclose(fit.sum(axis=1, keepdims=True), r, rtol=1e-10)
    np.testing.assert_allclose(fit.sum(axis=0, keepdims=True), s, rtol=1e-10)


@pytest.mark.parametrize("shape", [(2, 3), (3, 2), (30, 20)])
def test_odds_ratios_are_kept(shape):
    start, other = np.random.default_rng(0).lognormal(0, 2, (2, *shape))
    factors = np.log(rake(start, *margins(other)[1:]) / start)
    np.testing.assert_allclose(np.diff(np.diff(factors, axis=0), axis=1), 0, atol=1e-10)


@pytest.mark.parametrize(("corner", "total"), [(1, 2.0), (np.nan, 1.0)])
def test_totals_that_cannot_be_met_are_refused(corner, total):
    with pytest.raises(ValueError, match="could not be raked"):
        rake(np.array([[1, corner], [1, 1]]), np.ones((2, 1)), np.full((1, 2), total))


def test_further_margins_are_met_with_the_rows_and_columns():
    start, other = np.random.default_rng(0).lognormal(3, 1, (2, 5, 3, 4))
    over_tables = KnownMargin(other.sum(axis=0), lambda x: x.sum(axis=0), lambda x: x)
    fit = rake(start, *margins(other)[1:], [over_tables])
    for axis in range(3):
        np.testing.assert_allclose(fit.sum(axis), other.sum(axis), atol=0.01)


def test_raking_that_runs_out_of_steps_says_how_far_it_got(monkeypatch):
    monkeypatch.setattr(raking, "_NEWTON_STEPS", 1)
    with pytest.raises(ValueError, match=r"could not be raked.*still off by 4\. Merge"):
        rake(np.ones((2, 2)), np.array([[5.0], [5]]), np.array([[9.0, 1]]))


def test_a_negative_cell_is_paid_for_by_the_least_certain_cells():
    table = np.array([[-1.0, 10, 10], [10, 10, 10], [10, 10, 10]])
    variances = np.array([[1.0, 1, 0.01], [1, 1, 1], [0.01, 1, 1]])
    change = without_negatives(table, variances) - table
    assert change[0, 0] == 1
    assert change[0, 1] < -0.9 and abs(change[0, 2]) < 0.05
    np.testing.assert_allclose([change.sum(axis=0), change.sum(axis=1)], 0, atol=0.05)
