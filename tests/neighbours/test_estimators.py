"""Given the expected counts of its own model, each estimator returns that model's rates."""

import numpy as np
import pytest
from scipy.stats import binom, poisson

import linkcorr as lc
from linkcorr.neighbours.estimators import pattern_law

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
