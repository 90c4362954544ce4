"""Normal intervals for counts and other figures, whose variance changes with their value."""

from typing import Protocol

import numpy as np
from scipy.special import ndtri

from linkcorr.common.checks import Array, Numbers
from linkcorr.results.covariance import Covariance, Grouping

ONE_SIGMA = 0.6827
"""The level of an interval that reaches one standard error to each side."""


def score_reach(variance: Numbers, slope: Numbers, level: float) -> Array:
    """How far below and above an estimate its limits lie.

    A limit d away is accepted while d^2 <= z^2 (variance + slope d), as in Wilson's interval.
    With slope 0 this is the Wald interval.
    """
    z2 = ndtri((1 + level) / 2) ** 2
    lean = z2 * slope / 2
    half = np.sqrt(z2 * variance + lean**2)
    return np.stack([half - lean, half + lean])


class CountIntervals(Protocol):
    """An engine's own standard errors and limits for the cells of its table of counts."""

    def standard_error(self, estimate: Array) -> Array:
        """The standard error of each cell."""

    def covariance_of(self, estimate: Array) -> Covariance:
        """How the errors that `standard_error` covers go together."""

    def limits(self, estimate: Array, level: float) -> tuple[Array, Array]:
        """The lower and the upper limit of each cell."""

    def summed(self, grouping: Grouping) -> "CountIntervals":
        """The same for a table with merged rows and columns."""


def count_limits(count: Array, variance: Array, level: float) -> tuple[Array, Array]:
    """Score limits for counts.

    The variance is taken to grow in proportion to the count, as that of a Poisson count does. An
    empty cell has no variance to go by, and takes the rate of the table as a whole. So its upper
    limit is above 0 unless the whole table is certain.
    """
    count = np.maximum(count, 0)
    overall = variance.sum() / max(count.sum(), 1)
    own = (variance + overall) / (count + 1)
    # In a cell near 0, most of a large variance is there whatever the count.
    slope = np.minimum(own, max(overall, 1))
    down, up = score_reach(variance, slope, level)
    # The lean is for the upper limit. It must not cut the lower one short of a count's own noise.
    down = np.maximum(down, np.minimum(score_reach(variance, 0.0, level)[0], 1))
    return np.maximum(count - down, 0), count + up
