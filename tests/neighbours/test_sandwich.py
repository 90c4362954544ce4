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
    (variance,) = sandwich.variance(fit, rho, lambda model: np.array([model.mean_lam]))
    assert N * variance == pytest.approx((1 + rho) * mean + (1 + 3 * rho) * spread, rel=1e-3)


def test_with_independent_counts_it_is_the_inverse_of_the_information():
    fit = fit_of(Mixture(np.ones(1), np.array([0.7]), np.array([0.5])))
    variance = sandwich.variance(fit, 0, lambda model: np.append(model.lam, model.p))
    np.testing.assert_allclose(variance, np.linalg.inv(fit.information).diagonal()[1:], rtol=1e-3)
