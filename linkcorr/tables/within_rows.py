"""The covariance of errors that each spread over a row of the table, as a weighted link's does."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Grouping, Product, Term, with_group_totals


@dataclass(frozen=True, eq=False)
class WithinRows:
    """The term L'L for L = D + T S. L is never built: it fills every row that a source touches.

    ``direct`` is D [source, cell]. ``totals`` is T [source, line], where a line is one row of one
    block, and ``spread`` is S [line, cell], which shares a line's total out over its row.
    """

    direct: sparse.csr_array
    totals: sparse.csr_array
    spread: sparse.csr_array
    rows: int

    def main_diagonal(self) -> Array:
        direct, totals = self._by_row()
        cross = 2 * totals.T @ direct + (totals.T @ totals) @ self.spread
        return np.asarray(direct.power(2).sum(axis=0) + (self.spread * cross).sum(axis=0))

    def times(self, vectors: Array) -> Array:
        def of_one(vector: Array) -> Array:
            sources = self.direct @ vector + self.totals @ (self.spread @ vector)
            return np.asarray(sources @ self.direct + (sources @ self.totals) @ self.spread)

        return np.stack([of_one(vector) for vector in vectors])

    def summed(self, grouping: Grouping) -> Term:
        return Product.of(self._merged(grouping))

    def with_totals(self, grouping: Grouping) -> Array:
        merged = self._merged(grouping)
        of_direct = with_group_totals(self.direct, merged, grouping)
        return of_direct + with_group_totals(self.spread, self.totals.T @ merged, grouping)

    def _merged(self, grouping: Grouping) -> sparse.csr_array:
        """L for the merged table."""
        return self.direct @ grouping.matrix + self.totals @ (self.spread @ grouping.matrix)

    def _by_row(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """D and T with each source split into one for each row, which changes no variance."""
        direct, totals = self.direct.tocoo(), self.totals.tocoo()
        cols = direct.shape[1] // self.rows
        of_direct = direct.row.astype(np.int64) * self.rows + direct.col // cols
        of_totals = totals.row.astype(np.int64) * self.rows + totals.col % self.rows
        parts, part = np.unique(np.concatenate([of_direct, of_totals]), return_inverse=True)

        def split(matrix: sparse.coo_array, source: Array) -> sparse.csr_array:
            shape = len(parts), matrix.shape[1]
            return sparse.csr_array((matrix.data, (source, matrix.col)), shape=shape)

        return split(direct, part[: direct.nnz]), split(totals, part[direct.nnz :])
