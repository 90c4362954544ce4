"""Merging the rows and the columns of a table into groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array


@dataclass(frozen=True, eq=False)
class Grouping:
    """The group of each row and of each column, both numbered from 0.

    >>> Grouping(np.array([0, 1, 0]), np.array([0, 0])).add_up(np.ones((3, 2)))
    array([[4.],
           [2.]])
    """

    rows: Array
    cols: Array

    @classmethod
    def apart(cls, cells: Array, shape: tuple[int, int]) -> Self:
        """Keep the rows and the columns of some flattened cells apart, and merge all the others."""

        def groups(kept: Array, lines: int) -> Array:
            label = np.full(lines, -1)
            label[kept] = kept
            return np.unique(label, return_inverse=True)[1]

        row, col = np.unravel_index(cells, shape)
        return cls(groups(row, shape[0]), groups(col, shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the merged table."""
        return int(self.rows.max()) + 1, int(self.cols.max()) + 1

    @cached_property
    def cells(self) -> Array:
        """For each cell, the cell of the merged table that it falls in. Both are flattened."""
        return (self.rows[:, None] * self.shape[1] + self.cols).ravel()

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """The matrix [cell, merged cell] of zeros and ones that adds up a flattened table."""
        return adder(self.cells, self.shape[0] * self.shape[1])

    def add_up(self, tables: Array) -> Array:
        """Merge a table, or each of a stack of tables."""
        flat = tables.reshape(-1, len(self.cells))
        return (flat @ self.matrix).reshape(*tables.shape[:-2], *self.shape)

    def spread(self, merged: Array) -> Array:
        """Give each cell the value of its group, in a table or a stack of tables."""
        return merged[..., self.rows[:, None], self.cols]

    def totals(self, tables: Array) -> Array:
        """Give each cell the total of its group."""
        return self.spread(self.add_up(tables))


def adder(places: Array, size: int | None = None) -> sparse.csr_array:
    """The matrix [cell, place] that adds each cell up at its place, unless that is -1."""
    kept = np.flatnonzero(places >= 0)
    shape = len(places), size or places.max() + 1
    return sparse.csr_array((np.ones(len(kept)), (kept, places[kept])), shape=shape)
