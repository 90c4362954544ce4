"""The model, its simulation and its chain describe the same thing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linkcorr as lc
from linkcorr.tables import model, swaps
from linkcorr.tables.chain import Chains
from linkcorr.tables.raking import rake
from r_compat import referee


@st.composite
def cells(draw, largest):
    n = draw(st.integers(3, largest))
    r, s = draw(st.integers(0, n)), draw(st.integers(0, n))
    t = draw(st.integers(max(r + s - n, 0), min(r, s)))
    return float(n), draw(st.floats(0.34, 0.999999)), float(t), float(r), float(s)


@given(cells(10**10))
def test_variance_is_equation_14_at_any_size(cell):
    assert model.variance(*cell) == pytest.approx(referee.var_fun(*cell), rel=1e-5, abs=1e-5)


@given(cells(300))
def test_the_chain_has_the_models_mean_and_variance(cell):
    n, q, t, r, s = cell
    chain = Chains.of(n, model.swap_rate(n, q), r, s, t)
    x, p = chain.states[:, 0], chain.distribution()[:, 0]
    assert p.sum() == pytest.approx(1)
    assert p @ x == pytest.approx(model.rescale(t, r * s / n, model.attenuation(n, q)))
    assert p @ (x - p @ x) ** 2 == pytest.approx(model.variance(*cell), abs=1e-9)


def test_simulated_tables_follow_the_chain():
    table = np.array([[20.0, 5], [10, 25]])
    rate = model.swap_rate(60, 0.6)
    simulated = swaps.replicates_of(table, rate, 20_000, lc.RStream(1))[:, 0, 0]
    frequencies = np.bincount(simulated.astype(int), minlength=26) / 20_000
    np.testing.assert_allclose(
        frequencies, Chains.of(60, rate, 25, 30, 20).distribution()[:, 0], atol=0.01
    )


@given(st.integers(2, 300), st.integers(1, 14), st.integers(1, 5), st.integers(0, 99))
def test_tabulating_is_y_c_z(n, rows, cols, seed):
    rng = np.random.default_rng(seed)
    y, z = rng.integers(rows, size=n), rng.integers(cols, size=n)
    found = next(swaps.replicates(y[None], z[None, None], (rows, cols), 12, 1, lc.RStream(seed)))
    expected = np.eye(rows)[y].T @ lc.drawC(12, n, rng=seed) @ np.eye(cols)[z]
    np.testing.assert_array_equal(found[0, 0, 0], expected)


@given(st.integers(1, 8), st.integers(1, 8), st.integers(0, 9), st.integers(0, 999))
def test_raking_reaches_any_margins(rows, cols, digits, seed):
    start, target = np.random.default_rng(seed).random((2, rows, cols)) ** 8
    _, r, s = model.margins(np.floor(target * 10**digits))
    fit = rake(np.where(start < 0.01, 0, start), r, s)
    assert (fit >= 0).all()
    np.testing.assert_allclose(fit.sum(1, keepdims=True), r, rtol=1e-9)
    np.testing.assert_allclose(fit.sum(0, keepdims=True), s, rtol=1e-9)


def test_raking_keeps_the_odds_ratio():
    (a, b), (c, d) = rake(
        np.array([[8.0, 2], [1, 3]]), np.array([[50.0], [70]]), np.array([[20.0, 100]])
    )
    assert a * d / (b * c) == pytest.approx(12)


def test_one_cell_can_hold_every_record():
    zeros = np.zeros((1, 1, 8), dtype=int)
    found = swaps.tabulate(np.arange(8)[None], zeros[0], zeros, (3, 2))
    np.testing.assert_array_equal(found[0, 0, 0], [[8, 0], [0, 0], [0, 0]])
