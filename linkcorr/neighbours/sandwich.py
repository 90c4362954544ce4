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
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.mixture import Mixture

_TINY = 1e-300


def variance(data: Histogram, model: Mixture, rho: float, phi: Array) -> Array:
    """The variance of each estimate, from the influences phi [k, estimate]."""
    k, share = data.k[:, None], data.records[:, None] / data.size

    # Per record of the file, and indexed [k, class]: the records, and their false neighbours.
    absent, present = model.memberships(data.k)
    records = share * (absent + present)
    false = share * (absent * k + present * (k - 1))
    false_by_count, false_by_class = false.sum(axis=1), false.sum(axis=0)

    class_mean = records.T @ phi / np.maximum(records.sum(axis=0), _TINY)[:, None]
    covariance = false_by_count @ phi - false_by_class @ class_mean
    shared = false_by_count @ phi**2 - false_by_class @ class_mean**2 - covariance**2
    return (data.mean(phi**2) + rho * np.maximum(shared, 0)) / data.size
