"""The distribution of each cell's observed count at one q, simulated or exact.

An estimator that looks at one cell at a time needs only how often each cell took each value, and
one evaluation for each such value. Neither time nor memory then grows with the replicates.
"""

from dataclasses import dataclass

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.studies.tasks import Advance
from linkcorr.tables.cells import Cells
from linkcorr.tables.chain import Chains
from linkcorr.tables.estimators import Estimator
from linkcorr.tables.model import attenuation, margins, rescale, swap_rate, variance

TIE = 1e-9
"""Errors this close are equal: where t* = E the estimators differ from naive by rounding alone."""

LOSSES = ("error", "squared error", "naive is closer", "tied with naive")

# t* is a sum of independent Bernoulli variables. By Bernstein's inequality it strays from its mean
# by more than this many standard deviations plus this many counts with a chance below 1e-20.
_REACH_SD, _REACH_COUNTS = 10, 32

_NEGLIGIBLE = 1e-14


def losses(estimates: Array, observed: Array, truth: Array) -> list[Array]:
    """The four `LOSSES` of each estimate. A study's measures come from their means."""
    error = estimates - truth
    excess = np.abs(error) - np.abs(observed - truth)
    return [error, error**2, excess > TIE, np.abs(excess) <= TIE]


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Values of t*, each with the number of its cell, that cell's true count, and its chance."""

    cells: Cells
    cell: Array
    truth: Array
    probability: Array

    def mean_losses(self, estimator: Estimator) -> Array:
        """The means of the `LOSSES`, indexed [loss, cell]."""
        estimates = estimator(self.cells, self.truth).values
        each = losses(estimates, self.cells.observed, self.truth)
        return np.array([np.bincount(self.cell, self.probability * loss) for loss in each])


class Histograms:
    """The weight of each value that each cell of the true tables can take, laid end to end."""

    def __init__(self, tables: Array, n: int, q: float) -> None:
        _, r, s = margins(tables)
        r, s, t = (x.ravel() for x in np.broadcast_arrays(r, s, tables))
        mean = rescale(t, r * s / n, attenuation(n, q))
        reach = _REACH_SD * np.sqrt(variance(n, q, t, r, s)) + _REACH_COUNTS
        chains = Chains.of(n, swap_rate(n, q), r, s, t)

        self.n = n
        self.chains = chains.within(np.minimum(mean, t) - reach, np.maximum(mean, t) + reach)
        self.widths = self.chains.width.astype(np.intp)
        starts = self.widths.cumsum() - self.widths
        self.zero = starts - self.chains.low.astype(np.intp)  # the place of each cell's value 0
        self.weights = np.zeros(self.widths.sum())

    def count(self, observed: Array) -> None:
        """Add a batch of observed tables, whose first axis is the replicate."""
        places = observed + self.zero.reshape(observed.shape[1:])
        self.weights += np.bincount(places.ravel("K"), minlength=len(self.weights))

    def fill_exactly(self, advance: Advance) -> None:
        """Take the weights from each cell's chain (22), with no simulation."""
        for members, group in self.chains.groups():
            places = self.zero[members] + group.states.astype(np.intp)
            self.weights[places[group.inside]] = group.distribution()[group.inside]
            advance(len(members) / len(self.zero))

    def outcomes(self, total: int, q_assumed: float) -> Outcomes:
        """The values that occur, where each cell's weights add up to ``total``."""
        probability = self.weights / total
        places = np.flatnonzero(probability > _NEGLIGIBLE)
        cell = np.repeat(np.arange(len(self.zero)), self.widths)[places]
        observed = (places - self.zero[cell]).astype(float)
        cells = Cells(self.n, q_assumed, observed, self.chains.r[cell], self.chains.s[cell])
        return Outcomes(cells, cell, self.chains.count[cell], probability[places])
