"""The variance of a fitted quantity, when the counts are correlated.

Records that share a key share their neighbours, so their counts rise and fall together. Let phi be
a record's influence on the estimate, F its number of false neighbours, and rho the size of its
file over that of the other. About rho F further records move with it, and taking the variance key
by key, with the sizes of the files fixed, gives N times the variance as

    E phi^2 + rho (E[F phi^2] - sum alpha_g lambda_g (E_g phi)^2 - (sum alpha_g Cov_g(F, phi))^2).

For the mean count with rho = 1 this is 2 mean(lambda) + 4 Var(lambda), the variance of the
U-statistic that it is: twice the independent value when there is one class.
"""

from collections.abc import Callable

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.mixture import Mixture


def variance(fit: Point, rho: float, quantity: Callable[[Mixture], Array]) -> Array:
    """The variance of each entry of ``quantity`` at the fit."""
    data, phi = fit.data, _influence(fit, quantity)
    absent, present = fit.mixture.memberships(data.k)
    member = (absent + present) * data.records[:, None] / data.size
    false = (absent * data.k[:, None] + present * (data.k[:, None] - 1)) * data.records[:, None]
    false /= data.size
    class_mean = member.T @ phi / np.maximum(member.sum(axis=0), 1e-300)[:, None]
    covariance = false.sum(axis=1) @ phi - false.sum(axis=0) @ class_mean
    shared = false.sum(axis=1) @ phi**2 - false.sum(axis=0) @ class_mean**2 - covariance**2
    return (data.mean(phi**2) + rho * np.maximum(shared, 0)) / data.size


def _influence(fit: Point, quantity: Callable[[Mixture], Array]) -> Array:
    """phi by the delta method, indexed [k, entry]. A parameter on its bound stays there."""
    (scores, information), theta = fit.derivatives, fit.theta
    room = np.minimum(theta, fit.upper - theta)
    free = np.flatnonzero(room > 0)
    gradient = [
        (quantity(fit.moved_to(theta + h).mixture) - quantity(fit.moved_to(theta - h).mixture))
        / (2 * h.sum())
        for h in np.diag(1e-4 * room)[free]
    ]
    information = information[np.ix_(free, free)]
    scale = np.sqrt(np.abs(information.diagonal()))[:, None] + 1e-12
    inverse = np.linalg.pinv(information / scale / scale.T, 1e-13, hermitian=True) / scale / scale.T
    return fit.data.size * scores[:, free] @ inverse @ np.array(gradient)
