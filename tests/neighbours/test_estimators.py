"""Given the expected counts of its own model, each estimator returns that model's rates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import binom, poisson

import linkcorr as lc
from linkcorr.neighbours import em
from linkcorr.neighbours.estimators import _fellegi_sunter_step, _neighbour_step, pattern_law
from linkcorr.neighbours.mixture import Mixture

N = 10**6


def test_blakely_salmond():
    law = np.convolve([0.2, 0.8], binom.pmf(range(15), N - 1, 5e-7))
    assert lc.blakely_salmond(np.round(N * law)) == pytest.approx((0.2, 5e-7, 0.8 / 1.3), rel=1e-3)


def test_neighbour_model():
    law = np.convolve([0.1, 0.9], poisson.pmf(range(15), 0.4))
    assert lc.neighbour_model(np.round(N * law), G=1) == pytest.approx(
        (0.1, 4e-7, 0.9 / 1.3), rel=1e-3
    )


def test_fellegi_sunter():
    m, u = np.array([0.95, 0.9, 0.85, 0.9]), np.array([0.02, 0.1, 0.05, 0.2])
    counts = np.round(pattern_law(m, 1000) * 10 + pattern_law(u, 10**8 - 10**4))
    counts[0] += 10**8 - counts.sum()
    fnr, fpr, _ = lc.fellegi_sunter(counts)
    assert (fnr, fpr) == pytest.approx((1 - m.prod(), u.prod()), rel=0.01)


@pytest.mark.parametrize("estimator", [lc.blakely_salmond, lc.neighbour_model])
def test_a_stack_gives_what_its_members_give(estimator):
    stack = [[5, 50, 40, 24, 10], [0, 45, 52, 20, 12]]
    np.testing.assert_allclose(
        np.transpose(estimator(stack)), [estimator(x) for x in stack], atol=1e-6
    )


@pytest.mark.parametrize(
    ("estimator", "counts"),
    [(lc.blakely_salmond, [5, 0, 3]), (lc.neighbour_model, [5, -1]), (lc.fellegi_sunter, [1] * 8)],
)
def test_impossible_counts(estimator, counts):
    with pytest.raises(ValueError, match=r"^(histogram|patterns) "):
        estimator(counts)


def test_blakely_salmond_takes_the_nearest_odds_where_no_odds_fit():
    # Here B^2 < 4 A n2. The vertex B / 2A is n1 / (n0 N), with N = 100.
    n0, n1, n2 = 40, 10, 50
    x = n1 / (n0 * 100)
    found = n1 - 99 * x * n0
    assert lc.blakely_salmond([n0, n1, n2])[:2] == pytest.approx((n0 / (n0 + found), x / (1 + x)))


@given(arrays(float, (3, 2, 1), elements=st.floats(0.1, 0.9)))
def test_a_step_of_the_neighbour_model_gains_and_keeps_the_mean_count(theta):
    records = np.array([[5.0], [50], [40], [24], [10], [3]])
    theta[0] /= theta[0].sum()
    update, before = _neighbour_step(theta, records)
    alpha, p, lam = update[..., 0]
    assert before == pytest.approx(records.T @ np.log(Mixture(*theta[..., 0]).pmf(np.arange(6))))
    assert _neighbour_step(update, records)[1] >= before
    assert alpha.sum() == pytest.approx(1)
    assert alpha @ (p + lam) == pytest.approx(np.average(range(6), weights=records[:, 0]))


@given(arrays(float, (2, 3, 1), elements=st.floats(0.05, 0.95)))
def test_an_accelerated_step_gains_no_less_than_a_plain_one(theta):
    counts = np.array([[7217.0, 803, 803, 97, 803, 97, 97, 83]]).T
    plain = _fellegi_sunter_step(theta, counts)[0]
    leapt = em.accelerated(_fellegi_sunter_step, theta, counts)[0]
    start, after_plain, after_leap = (
        _fellegi_sunter_step(x, counts)[1] for x in (theta, plain, leapt)
    )
    assert start - 1e-7 <= after_plain <= after_leap + 1e-7


def test_each_data_set_is_stepped_until_it_settles_and_no_further(monkeypatch):
    def halve(theta, data):
        return theta / 2, -theta[0] * data[0]

    scales = np.array([[1.0, 2**10, 0, 2**5, 2**20]])
    # After step k the log-likelihood has moved by scale / 2^(k - 1), and 2^-27 < 1e-8 < 2^-26.
    assert -np.log2(em.iterate(halve, np.ones(1), scales)[0]) == pytest.approx([28, 38, 2, 33, 48])
    monkeypatch.setattr(em, "ITERATIONS", 30)
    assert -np.log2(em.iterate(halve, np.ones(1), scales)[0]) == pytest.approx([28, 30, 2, 30, 30])
