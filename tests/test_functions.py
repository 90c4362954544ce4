import inspect
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import linkcorr as lc
from linkcorr.tables.swaps import records_of

CASES = pd.read_csv(Path(__file__).with_name("data") / "posterior_means.csv")
PRIORS = {"E1": "alternative1", "E2": "proposed", "E3": "alternative2"}
TABLE = np.array([[30.0, 10, 5], [15, 45, 20]])


def totals(table):
    return np.broadcast_arrays(table.sum(1, keepdims=True), table.sum(0, keepdims=True))


def means(table, q, window=19):
    n = table.sum()
    laws = lc.rev_probabilities_fun(n, lc.lambdaExact(n, q), table, *totals(table), range=window)
    return {name: lc.expected_values_fun(*table.shape, laws[x]) for name, x in PRIORS.items()}


def dummies(table):
    y, z = records_of(table)
    return np.eye(len(table))[y], np.eye(table.shape[1])[z]


@pytest.mark.parametrize("case", list(CASES.itertuples()), ids=lambda x: f"{x.table}|{x.range}")
def test_posterior_means(case):
    found = means(
        np.loadtxt(case.table.split(";")), case.q, None if pd.isna(case.range) else case.range
    )
    for name, table in found.items():
        assert table[0, 0] == pytest.approx(getattr(case, name), abs=2e-4)


@given(
    arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=3), elements=st.integers(0, 60)),
    st.floats(0.55, 1),
)
def test_without_a_window_e2_is_q(table, q):
    table[0, 0] += 2
    n, (R, S) = table.sum(), totals(table)
    a = (n * q - 1) / (n - 1)
    np.testing.assert_allclose(
        means(table, q, None)["E2"], a * table + (1 - a) * R * S / n, atol=1e-9
    )


@pytest.mark.parametrize("scale", [50, 1000])
def test_far_tails_do_not_underflow(scale):
    table = np.array([[100.0, 0], [0, 100]]) * scale
    assert means(table, 0.8, None)["E2"][0, 0] == pytest.approx(90 * scale, abs=0.15)


def test_a_window_at_census_size_ends_and_stays_within_it():
    table = TABLE * 10**4
    assert np.abs(means(table, 0.9)["E1"] - table).max() <= 19


def by_default(table, q):
    n = table.sum()
    laws = lc.rev_probabilities_fun(n, lc.lambdaExact(n, q), table, *totals(table))
    return {name: lc.expected_values_fun(*table.shape, laws[x]) for name, x in PRIORS.items()}


def test_the_default_range_is_rs():
    default = inspect.signature(lc.rev_probabilities_fun).parameters["range"].default
    assert (default, repr(default)) == (19, "19")


def test_the_default_range_is_the_thesiss_up_to_its_n_and_refused_above():
    table = np.array([[90.0, 30], [45, 135]])
    assert by_default(table, 0.5)["E1"][0, 0] == pytest.approx(106.8199, abs=2e-4)
    table[1, 1] += 1
    with pytest.raises(ValueError, match=r"n = 301 .*range=None"):
        by_default(table, 0.5)
    assert means(table, 0.5, 19)["E1"][0, 0] < means(table, 0.5, None)["E1"][0, 0] - 5


@given(arrays(float, (2, 2), elements=st.integers(0, 200)), st.floats(0.6, 1))
def test_the_default_range_is_refused_just_where_it_moves_a_mean(table, q):
    table[0, 0] += 301
    windowed, free = means(table, q, 19), means(table, q, None)
    if max(np.abs(windowed[name] - free[name]).max() for name in PRIORS) > 0.5:
        with pytest.raises(ValueError, match="range=None"):
            by_default(table, q)
    else:
        np.testing.assert_equal(by_default(table, q), windowed)


@pytest.mark.parametrize(("scale", "rate"), [(10**4, 6e4), (10**4, 6e6), (8, 1e9)])
def test_the_default_range_is_refused_at_any_size_and_rate(scale, rate):
    table = TABLE * scale
    with pytest.raises(ValueError, match="range=None"):
        lc.rev_probabilities_fun(table.sum(), rate, table, *totals(table))


def test_layout_of_the_probabilities():
    laws = lc.rev_probabilities_fun(125, 10, TABLE, *totals(TABLE))
    assert list(laws) == ["proposed", "alternative1", "alternative2"]
    for law in laws.values():
        assert law.shape == (55 + 1, 2, 2, 3)  # 55 is the second-largest margin
        np.testing.assert_array_equal(law[:35, 0, 0, 0], np.arange(11, 46))
        assert np.isnan(law[35:, :, 0, 0]).all()
        np.testing.assert_allclose(np.nansum(law[:, 1], axis=0), 1)


@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_regularised_estimates_are_the_matrix_formulas(weight):
    (Y, Z), n, q = dummies(TABLE), 125, 0.7
    Q, eye = np.full((n, n), (1 - q) / (n - 1)), np.eye(n)
    np.fill_diagonal(Q, q)
    first = Y.T @ np.linalg.solve(weight * Q.T @ Q + (1 - weight) * eye, Q.T @ Z)
    second = Y.T @ np.linalg.solve(weight * Q + (1 - weight) * eye, Z)
    each = np.full((2, 3), weight)
    np.testing.assert_allclose(lc.reg_est1(n, q, Y, weight, Z), first)
    np.testing.assert_allclose(lc.reg_est_opt1(n, q, 2, 3, Y, each, Z), first)
    np.testing.assert_allclose(lc.reg_est2(n, q, Y, weight, Z), second)
    np.testing.assert_allclose(lc.reg_est_opt2(n, q, 2, 3, Y, each, Z), second)


@pytest.mark.parametrize(("table", "q"), [(TABLE, 1), (np.array([[4.0, 3], [0, 0]]), 0.8)])
def test_where_r_divides_zero_by_zero_the_observed_table_is_returned(table, q):
    n, (Y, Z) = table.sum(), dummies(table)
    nu, mu = (f(n, q, table, *totals(table)) for f in (lc.v_opt_fun, lc.u_opt_fun))
    np.testing.assert_allclose(lc.reg_est_opt1(n, q, *table.shape, Y, nu, Z), table)
    np.testing.assert_allclose(lc.reg_est_opt2(n, q, *table.shape, Y, mu, Z), table)


def test_variance_of_two_links_and_of_large_integers():
    assert lc.var_fun(2, 0.8, 1, 1, 1) == pytest.approx(0.8 * 0.2)
    large = np.array([50_000], dtype=np.int32)
    assert lc.var_fun(200_000, 0.9, large // 2, large, large) == lc.var_fun(
        2e5, 0.9, 2.5e4, 5e4, 5e4
    )


def test_no_n_by_n_matrix_is_built():
    Y, Z = dummies(TABLE * 200)
    tracemalloc.start()
    lc.reg_est1(25_000, 0.9, Y, 0.5, Z), lc.reg_est2(25_000, 0.9, Y, 0.5, Z)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


@given(st.integers(0, 40), st.integers(2, 12), st.integers(0, 99))
def test_draws_are_permutations_with_the_parity_of_their_swaps(K, n, seed):
    C = lc.drawPerm(K, n, rng=seed)
    np.testing.assert_array_equal(C @ C.T, np.eye(n))
    assert np.linalg.det(C) == pytest.approx((-1) ** K)
    np.testing.assert_array_equal(C, lc.drawPerm(K, n, rng=lc.RStream(seed)))


def test_lambda_leaves_a_share_q_correct():
    rng = lc.RStream(1)
    shares = [np.trace(lc.drawC(lc.lambdaExact(50, 0.7), 50, rng=rng)) / 50 for _ in range(500)]
    assert np.mean(shares) == pytest.approx(0.7, abs=0.015)


def test_scalars_give_scalars_and_arrays_arrays():
    assert isinstance(lc.v_opt_fun(125, 0.8, 30, 45, 45), float)
    assert lc.lambdaExact(300, [0.9, 0.5]).shape == (2,)
    assert lc.plus_fun(125, 45, 45, np.arange(5)).shape == (5,)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lc.lambdaExact(300, 90), "q .*0.9"),
        (lambda: lc.v_prag_fun(300, [0.5, 1 / 300]), "q must be above 1/n"),
        (lambda: lc.u_prag_fun(1, 0.9), "n must be at least 2"),
        (lambda: lc.lambdaExact("many", 0.9), "n must hold numbers"),
        (lambda: lc.var_fun(125, 0.8, TABLE, [45, 55, 25], 80), "one shape.*R has shape"),
        (lambda: lc.var_fun(125, [0.8, 0.9, 0.7], TABLE, *totals(TABLE)), "one shape.*q has shape"),
        (lambda: lc.var_fun(125, 0.8, 50, 45, 45), "freq must lie between"),
        (lambda: lc.var_fun(125, 0.8, 5, 145, 45), "R is a marginal"),
        (lambda: lc.minus_fun(125, 45, 45, -1), "t_star must not be negative"),
        (lambda: lc.drawPerm(-1, 5), "K must"),
        (lambda: lc.drawC(1, 10**6), "n must be at most"),
        (lambda: lc.drawC(np.nan, 5), "lambda_ must"),
        (lambda: lc.drawC(1, 5, rng=np.random.default_rng(1)), "rng must"),
        (lambda: lc.reg_est1(124, 0.8, *dummies(TABLE)[:1], 0.5, dummies(TABLE)[1]), "Yg must"),
        (lambda: lc.reg_est2(125, 0.8, dummies(TABLE)[0], 1.5, dummies(TABLE)[1]), "mu must"),
        (
            lambda: lc.reg_est_opt1(125, 0.8, 3, 3, dummies(TABLE)[0], 1, dummies(TABLE)[1]),
            "n_cat1",
        ),
        (lambda: lc.rev_probabilities_fun(125, 1, TABLE, *totals(TABLE), range=0), "range must"),
        (lambda: means(TABLE * 10**6, 0.9), "past the limit"),
        (lambda: lc.multiply_P_prob(9, 1, 4, 4, np.eye(2), [0, 1], "flat"), "prior must"),
        (lambda: lc.multiply_P_prob(9, 1, 4, 4, np.eye(3), [0, 1]), "P must"),
        (lambda: lc.prior_fun(9, 4, 4, [5]), "t must lie"),
        (lambda: lc.alt_prior_fun(4, 5, [1]), "t_obs must"),
        (lambda: lc.expected_values_fun(2, 2, TABLE), "probabilities must"),
    ],
)
def test_impossible_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
