"""The distribution of each cell's observed count at one q, simulated or exact.

An estimator that looks at one cell at a time needs only how often each cell took each value, and
one evaluation for each such value. Neither time nor memory then grows with the replicates.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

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


class Outcomes(NamedTuple):
    """Values of t*, each with the true count of its cell.

    ``weights`` has a column for each value, and a row for each batch and cell. It says how often
    the cell took that value in that batch of replicates.
    """

    cells: Cells
    truth: Array
    weights: csr_array
    shape: tuple[int, ...]  # [batch, kind, table, row, column]

    def summed_losses(self, estimator: Estimator) -> Array:
        """The sums of the `LOSSES`, indexed [batch, loss, kind, table, row, column]."""
        estimates = estimator(self.cells, self.truth).values
        sums = self.weights @ np.column_stack(losses(estimates, self.cells.observed, self.truth))
        return np.moveaxis(sums.reshape(*self.shape, len(LOSSES)), -1, 1)


class Histograms:
    """For each batch, the weight of each value that each cell can take, laid end to end."""

    def __init__(self, tables: Array, n: int, q: float, batches: int) -> None:
        _, r, s = margins(tables)
        r, s, t = (x.ravel() for x in np.broadcast_arrays(r, s, tables))
        mean = rescale(t, r * s / n, attenuation(n, q))
        reach = _REACH_SD * np.sqrt(variance(n, q, t, r, s)) + _REACH_COUNTS
        chains = Chains.of(n, swap_rate(n, q), r, s, t)

        self.n, self.shape = n, (batches, *tables.shape)
        self.chains = chains.within(np.minimum(mean, t) - reach, np.maximum(mean, t) + reach)
        self.widths = self.chains.width.astype(np.intp)
        starts = self.widths.cumsum() - self.widths
        self.zero = starts - self.chains.low.astype(np.intp)  # the place of each cell's value 0
        self.weights = np.zeros((batches, self.widths.sum()), dtype=np.int32)

    def count(self, observed: Array, batch: Array) -> None:
        """Add some observed tables, whose first axis is the replicate, each to its batch."""
        places = observed.T + self.zero.reshape(observed.shape[1:]).T[..., None]
        places += batch * self.weights.shape[1]
        np.add.at(self.weights.ravel(), places.ravel("K"), np.int32(1))

    def fill_exactly(self, advance: Advance) -> None:
        """Take the weights of a single batch from each cell's chain (22), with no simulation."""
        chances = np.zeros(self.weights.shape)
        for members, group in self.chains.groups():
            places = self.zero[members] + group.states.astype(np.intp)
            chances[0, places[group.inside]] = group.distribution()[group.inside]
            advance(len(members) / len(self.zero))
        self.weights = chances

    def outcomes(self, q_assumed: float) -> Outcomes:
        """The values that occur."""
        places = np.flatnonzero(self.weights.sum(axis=0) > _NEGLIGIBLE)
        cell = np.repeat(np.arange(len(self.zero)), self.widths)[places]
        observed = (places - self.zero[cell]).astype(float)
        cells = Cells(self.n, q_assumed, observed, self.chains.r[cell], self.chains.s[cell])

        occurring = self.weights[:, places]
        batch, value = np.nonzero(occurring)
        row = batch * len(self.zero) + cell[value]
        weights = csr_array((occurring[batch, value], (row, value)), dtype=float)
        return Outcomes(cells, self.chains.count[cell], weights, self.shape)
