"""The variance of a fitted quantity, when the counts are correlated.

Records that share a key share their neighbours, so their counts rise and fall together. Let phi be
a record's influence on the estimate, F its number of false neighbours, and rho the size of its
file over that of the other. About rho F further records move with it, and taking the variance key
by key, with the sizes of the files fixed, gives N times the variance as

    E phi^2 + rho (E[F phi^2] - sum alpha_g lambda_g (E_g phi)^2 - (sum alpha_g Cov_g(F, phi))^2).

For the mean count with rho = 1 this is 2 mean(lambda) + 4 Var(lambda), the variance of the
U-statistic that it is: twice the independent value when there is one class.
"""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.mixture import Quantity

_RELATIVE_STEP = 1e-4
_TINY = 1e-300


def variance(fit: Point, rho: float, quantity: Quantity) -> Array:
    """The variance of each entry of ``quantity`` at the fit."""
    data, phi = fit.data, _influence(fit, quantity)
    k, share = data.k[:, None], data.records[:, None] / data.size

    # Per record of the file, and indexed [k, class]: the records, and their false neighbours.
    absent, present = fit.mixture.memberships(data.k)
    records = share * (absent + present)
    false = share * (absent * k + present * (k - 1))
    false_by_count, false_by_class = false.sum(axis=1), false.sum(axis=0)

    class_mean = records.T @ phi / np.maximum(records.sum(axis=0), _TINY)[:, None]
    covariance = false_by_count @ phi - false_by_class @ class_mean
    shared = false_by_count @ phi**2 - false_by_class @ class_mean**2 - covariance**2
    return (data.mean(phi**2) + rho * np.maximum(shared, 0)) / data.size


def _influence(fit: Point, quantity: Quantity) -> Array:
    """phi by the delta method, indexed [k, entry]. A parameter on its bound stays there."""
    room = np.minimum(fit.theta, fit.upper - fit.theta)
    free = np.flatnonzero(room > 0)
    gradient = []
    for step in np.diag(_RELATIVE_STEP * room)[free]:
        above = quantity(fit.moved_to(fit.theta + step).mixture)
        below = quantity(fit.moved_to(fit.theta - step).mixture)
        gradient.append((above - below) / (2 * step.sum()))
    inverse = _inverse(fit.information[np.ix_(free, free)])
    return fit.data.size * fit.scores[:, free] @ inverse @ np.array(gradient)


def _inverse(information: Array) -> Array:
    """The pseudo-inverse, taken at a unit diagonal because the parameters differ widely in size."""
    root = np.sqrt(np.abs(information.diagonal())) + 1e-12
    scale = np.outer(root, root)
    return np.linalg.pinv(information / scale, rcond=1e-13, hermitian=True) / scale
