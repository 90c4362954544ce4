"""Standard errors and limits of the rates, which are functions of p and of the mean count m.

The sandwich variance takes the number of classes as known. That is enough where the counts show p
clearly. Where they do not, the profile limits of p reach further, and the difference is added as
an independent error: links that were taken as true are false, or the other way round.
"""

import numpy as np
from scipy.special import ndtri

from linkcorr.common.checks import Array
from linkcorr.neighbours import sandwich
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.profile import Profile
from linkcorr.results.intervals import score_reach

_LEVEL_OF_SE = 0.95
"""A standard error is taken to be what the profile limits at this level imply."""


def uncertainty(fit: Point, profile: Profile, other_size: int, level: float) -> dict[str, Array]:
    """The ``se`` and the ``low`` and ``high`` limits of FNR, FPR and PPV."""
    data, model = fit.data, fit.mixture
    p, m = model.mean_p, data.mean(data.k)
    _, fpr, ppv = rates = np.array(model.rates(other_size))
    by_p = np.array([-1, -1 / (other_size - 1), 1 / m])  # the derivatives of the rates
    by_m = np.array([0, 1 / (other_size - 1), -p / m**2])
    influence = np.outer(fit.influence_on_p(), by_p) + np.outer(data.k - m, by_m)
    variance = sandwich.variance(data, model, data.size / other_size, influence)

    def left_out(level: float, reach: Array) -> Array:
        """The rates' moves as p falls, and as it rises, by what a ``reach`` leaves out.

        That makes up the distance to the profile limit, as a root sum of squares.
        """
        low, high = profile.limits(level)
        needed = np.maximum([p - low, high - p], 0)
        return np.outer(np.sqrt(np.maximum(needed**2 - reach**2, 0)) * [-1, 1], by_p)

    z = ndtri((1 + _LEVEL_OF_SE) / 2)
    unseen = left_out(_LEVEL_OF_SE, z * np.sqrt(variance[0])) / z
    se = np.sqrt(variance + np.mean(unseen**2, axis=0))

    # Errors are counted, so the variance of a rate grows in proportion to its errors. A missed
    # match shows for certain only in a record with no false neighbour.
    clean_records = max(data.size * model.alpha @ np.exp(-model.lam), 1)
    slopes = np.array([1 / clean_records, variance[1] / fpr, -variance[2] / (1 - ppv)])
    down, up = score_reach(variance, slopes, level)
    moves = left_out(level, np.array([up[0], down[0]]))  # p is 1 - FNR
    low, high = rates - np.hypot(down, moves.min(axis=0)), rates + np.hypot(up, moves.max(axis=0))
    return {"se": se, "low": np.maximum(low, 0), "high": np.minimum(high, 1)}
