"""The covariance of errors that keep the margins of a table, as swapped links do."""

from dataclasses import dataclass

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance, Grouping


@dataclass(frozen=True, eq=False)
class FixedMargins(Covariance):
    """A term of a covariance: independent noise in each cell, less the change of the margins.

    With noise e, row shares rho and column shares sigma, the error of a block is

        (I - rho 1') e (I - 1 sigma')

    and blocks err independently. ``noise`` [block, row, column] holds the variances of e. The
    shares have the shapes [block, row, 1] and [block, 1, column]. Shares of 0 leave a margin free.
    """

    noise: Array
    rho: Array
    sigma: Array

    def main_diagonal(self) -> Array:
        _, rows, cols = self.noise.shape
        return self.with_totals(Grouping(np.arange(rows), np.arange(cols)))

    def times(self, vectors: Array) -> Array:
        tables = vectors.reshape(len(vectors), *self.noise.shape[1:])
        product = np.zeros(tables.shape)
        for noise, rho, sigma in zip(self.noise, self.rho, self.sigma, strict=True):
            centred = tables - (tables * rho).sum(axis=1, keepdims=True)
            centred = centred - (centred * sigma).sum(axis=2, keepdims=True)
            error = noise * centred
            error = error - rho * error.sum(axis=1, keepdims=True)
            product += error - sigma * error.sum(axis=2, keepdims=True)
        return product.reshape(vectors.shape)

    def summed(self, grouping: Grouping) -> Covariance:
        by_row, by_col = _each_axis(grouping)
        return FixedMargins(
            grouping.add_up(self.noise), by_row.add_up(self.rho), by_col.add_up(self.sigma)
        )

    def with_totals(self, grouping: Grouping) -> Array:
        by_row, by_col = _each_axis(grouping)
        _, rows, cols = self.noise.shape
        rows_merged = Grouping(grouping.rows, np.arange(cols))
        cols_merged = Grouping(np.arange(rows), grouping.cols)
        down = _along(1, self.noise, self.rho, by_row.totals(self.rho), rows_merged)
        both = _along(2, down, self.sigma, by_col.totals(self.sigma), cols_merged)
        return both.sum(axis=0).ravel()


def _along(axis: int, noise: Array, share: Array, group_share: Array, groups: Grouping) -> Array:
    """Along one axis: the covariance of e_i - share_i sum(e) with its total over a group."""
    own_group, everything = groups.totals(noise), noise.sum(axis=axis, keepdims=True)
    return noise * (1 - group_share) - share * (own_group - group_share * everything)


def _each_axis(grouping: Grouping) -> tuple[Grouping, Grouping]:
    """The groupings of a column of row shares, and of a row of column shares."""
    single = np.zeros(1, dtype=np.intp)
    return Grouping(grouping.rows, single), Grouping(single, grouping.cols)
