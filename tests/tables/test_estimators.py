"""Each estimator of the thesis has the property that defines it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linkcorr as lc
from linkcorr.tables import estimators, model
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import ESTIMATORS, Estimator, thesis_estimators

TABLE = np.array([[30.0, 10, 0], [15, 45, 20]])
WEIGHTS = np.linspace(0, 1, 2001)


def mse(k, n, q, t, r, s):
    """Of E + k (t* - E), from the mean and the variance of t*."""
    bias = (k * model.attenuation(n, q) - 1) * (t - r * s / n)
    return bias**2 + k**2 * model.variance(n, q, t, r, s)


@given(st.integers(0, 40), st.floats(0.2, 0.95))
def test_the_optimal_nu_and_mu_have_the_least_mean_squared_error(t, q):
    cell, a = (120, q, t, 40, 55), model.attenuation(120, q)
    for factor, optimal in (
        (estimators.regularised_factor, estimators.nu_optimal(*cell)),
        (estimators.regularised_2_factor, estimators.mu_optimal(*cell, published=False)),
    ):
        assert mse(factor(a, optimal), *cell) <= mse(factor(a, WEIGHTS), *cell).min() + 1e-9


@given(st.floats(0.01, 1))
def test_the_pragmatic_weights_have_the_odds_a_squared_and_a(a):
    nu, mu = estimators.nu_pragmatic(a), estimators.mu_pragmatic(a)
    assert (nu / (1 - nu), mu / (1 - mu)) == pytest.approx((a**2, a))


def test_equation_29_weighs_three_estimates_by_their_inverse_errors():
    cells, truth = Cells.of_tables(TABLE, 0.7), np.array([[33.0, 6, 1], [12, 49, 19]])
    factors = (1, cells.a, 1 / cells.a)
    weights = [1 / mse(k, cells.n, cells.q, truth, cells.r, cells.s) for k in factors]
    estimates = [ESTIMATORS[name](cells).values for name in ("naive", "Q", "Qinv")]
    np.testing.assert_allclose(
        estimators.weighted(cells, truth, published=False),
        np.average(estimates, axis=0, weights=weights),
    )


@pytest.mark.parametrize("prefix", ["Reg_opt", "Reg2_opt"])
@pytest.mark.parametrize("guess", ["obs", "E1", "E2", "E3"])
def test_a_plug_in_is_the_oracle_told_its_guess(prefix, guess):
    cells = Cells.of_tables(TABLE, 0.7)
    told = ESTIMATORS["naive" if guess == "obs" else guess](cells).values
    np.testing.assert_array_equal(
        ESTIMATORS[f"{prefix}_{guess}"](cells).values,
        ESTIMATORS[f"{prefix}_true"](cells, told).values,
    )


def test_a_window_leaves_no_trace_in_the_cells():
    cells = Cells.of_tables(TABLE, 0.5)
    narrow = thesis_estimators(window=2)["E1"](cells).values
    free = ESTIMATORS["E1"](cells).values
    assert np.abs(narrow - TABLE).max() < 2 < np.abs(free - TABLE).max()


def test_one_entry_is_enough_for_a_study(monkeypatch):
    entry = Estimator("new", "half way to Qinv", lambda c: (c.observed + c.unbiased) / 2, "cells")
    monkeypatch.setitem(ESTIMATORS, "half", entry)
    study = lc.run_study(tables={"t": TABLE * 2 + 20}, q=0.8, methods=["half"], exact=True)
    np.testing.assert_allclose(study.bias[0, 1], study.bias[0, 0] / 2, atol=1e-9)
