"""The sandwich variance, against what is known exactly of the mean count."""

import numpy as np
import pytest

from linkcorr.neighbours import sandwich
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.mixture import Mixture
from linkcorr.neighbours.search import best_fit

N = 10**8


def fit_of(model):
    histogram = np.round(N * model.pmf(np.arange(40.0)))
    return best_fit(Histogram.of(histogram), len(model.alpha), True)[0]


@pytest.mark.parametrize("rho", [0, 0.2, 1])
def test_the_variance_of_the_mean_count_is_that_of_a_u_statistic(rho):
    """With p = 1 the false links are the colliding pairs, whose variance is Hoeffding's."""
    alpha, lam = np.array([0.7, 0.3]), np.array([0.3, 3.0])
    fit = fit_of(Mixture(alpha, np.ones(2), lam))
    mean, spread = alpha @ lam, alpha @ lam**2 - (alpha @ lam) ** 2
    (variance,) = sandwich.variance(fit.data, fit.mixture, rho, fit.data.k[:, None] - 1 - mean)
    assert N * variance == pytest.approx((1 + rho) * mean + (1 + 3 * rho) * spread, rel=1e-3)


def test_with_independent_counts_it_is_the_inverse_of_the_information():
    fit = fit_of(Mixture(np.ones(1), np.array([0.7]), np.array([0.5])))
    (variance,) = sandwich.variance(fit.data, fit.mixture, 0, fit.influence_on_p()[:, None])
    assert variance == pytest.approx(np.linalg.inv(fit.information())[2, 2], rel=1e-3)


@pytest.mark.parametrize("common_p", [True, False])
def test_an_influence_is_what_further_records_do_to_the_fit(common_p):
    model = Mixture(np.array([0.7, 0.3]), np.array([0.9, 0.6]), np.array([0.1, 4.0]))
    histogram = np.round(N * model.pmf(np.arange(20.0)))
    fit, moved = (
        best_fit(Histogram.of(histogram + more * (np.arange(20) == 2)), 2, common_p)[0]
        for more in (0, 10_000)
    )
    change = (moved.mixture.mean_p - fit.mixture.mean_p) * N / 10_000
    assert fit.influence_on_p()[2] == pytest.approx(change, rel=0.02)
