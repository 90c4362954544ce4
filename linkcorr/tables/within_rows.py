"""The covariance of errors that each spread over a row of the table, as a weighted link's does."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance, Grouping, with_group_totals


@dataclass(frozen=True, eq=False)
class WithinRows(Covariance):
    """The term L'L for L = D + T S. L is never built: it fills every row that a source touches.

    ``direct`` is D [source, cell]. ``totals`` is T [source, line], where a line is one row of one
    block, and ``spread`` is S [line, cell], which shares a line's total out over its row.
    """

    direct: sparse.csr_array
    totals: sparse.csr_array
    spread: sparse.csr_array
    rows: int

    def main_diagonal(self) -> Array:
        direct, totals = self._by_row.direct, self._by_row.totals
        cross = 2 * totals.T @ direct + (totals.T @ totals) @ self.spread
        return np.asarray(direct.power(2).sum(axis=0) + (self.spread * cross).sum(axis=0))

    def times(self, vectors: Array) -> Array:
        def of_one(vector: Array) -> Array:
            sources = self.direct @ vector + self.totals @ (self.spread @ vector)
            return np.asarray(sources @ self.direct + (sources @ self.totals) @ self.spread)

        return np.stack([of_one(vector) for vector in vectors])

    def summed(self, grouping: Grouping) -> Covariance:
        return Covariance.of(self._merged(grouping))

    def with_totals(self, grouping: Grouping) -> Array:
        term = self._by_row if grouping.shape[0] == self.rows else self
        merged = term._merged(grouping)
        of_direct = with_group_totals(term.direct, merged, grouping)
        return of_direct + with_group_totals(self.spread, term.totals.T @ merged, grouping)

    def _merged(self, grouping: Grouping) -> sparse.csr_array:
        """L for the merged table."""
        return self.direct @ grouping.matrix + self.totals @ (self.spread @ grouping.matrix)

    @cached_property
    def _by_row(self) -> "WithinRows":
        """With each source split into one for each row, which keeps the covariances within rows."""
        direct, totals = self.direct.tocoo(), self.totals.tocoo()
        cols = direct.shape[1] // self.rows
        of_direct = direct.row.astype(np.int64) * self.rows + direct.col // cols
        of_totals = totals.row.astype(np.int64) * self.rows + totals.col % self.rows
        part, parts = pd.factorize(np.concatenate([of_direct, of_totals]))

        def split(matrix: sparse.coo_array, source: Array) -> sparse.csr_array:
            shape = len(parts), matrix.shape[1]
            return sparse.csr_array((matrix.data, (source, matrix.col)), shape=shape)

        by_row = split(direct, part[: direct.nnz]), split(totals, part[direct.nnz :])
        return WithinRows(*by_row, self.spread, self.rows)
