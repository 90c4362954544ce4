"""Sums over the cells of a table, and their covariance without the matrix.

A table of 100,000 cells has a covariance matrix of 80 GB. A `Covariance` holds it in some short
form instead, and answers the few questions that sums, shares and ratios ask of it. The forms are a
product L'L, a sum of other forms, and J V J' for functions of other values. A model whose L would
be too large writes a form of its own. Cells are numbered row by row, as `numpy.ravel` does.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from linkcorr.common.checks import Array

Matrix: TypeAlias = Array | sparse.sparray | sparse.spmatrix

_NUMBERS_AT_ONCE = 2_000_000
"""The size of a dense block of gradients, which keeps the memory small."""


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
    def lines(cls, by: str, shape: tuple[int, ...]) -> Self:
        """A group for each "row", for each "col", or one for "all"."""
        rows = np.arange(shape[0]) if by == "row" else np.zeros(shape[0], dtype=np.intp)
        cols = np.arange(shape[1]) if by == "col" else np.zeros(shape[1], dtype=np.intp)
        return cls(rows, cols)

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


def adder(places: Array, size: int | None = None, times: Array | None = None) -> sparse.csr_array:
    """The matrix [cell, place] that adds each cell some ``times`` at its place, unless -1."""
    kept = places >= 0
    entries = np.ones(np.count_nonzero(kept)) if times is None else times[kept]
    shape = len(places), size or int(places.max()) + 1
    index = np.int32 if max(shape) < 2**31 else np.int64
    starts = np.cumsum(np.append(False, kept), dtype=index)
    return sparse.csr_array((entries, places[kept].astype(index), starts), shape=shape)


def scale_rows(matrix: Any, factors: Array) -> Any:
    """Each row of a dense or a sparse matrix, or each entry of a vector, times its factor."""
    if isinstance(matrix, np.ndarray):
        return (matrix.T * factors).T
    rows = sparse.csr_array(matrix)
    entries = rows.data * np.repeat(factors, np.diff(rows.indptr))
    return sparse.csr_array((entries, rows.indices.copy(), rows.indptr.copy()), shape=rows.shape)


def shortened(factor: Matrix) -> sparse.csr_array:
    """A shorter L with the same L'L: the rows with one entry become one row for each column."""
    factor = sparse.csr_array(factor)
    entries = np.diff(factor.indptr)
    lone = factor.indptr[:-1][entries == 1]
    squares = np.bincount(factor.indices[lone], factor.data[lone] ** 2, factor.shape[1])
    columns = np.flatnonzero(squares)
    of_lone = adder(columns, factor.shape[1], np.sqrt(squares[columns]))
    return sparse.vstack([factor[entries > 1], of_lone], format="csr")


class Covariance(ABC):
    """A covariance matrix V. Build one from `of`, with ``+`` and ``-``.

    Examples
    --------
    Ten records that fall in two cells with probabilities 0.2 and 0.8:

    >>> mean = np.array([2.0, 8.0])
    >>> multinomial = Covariance.of(np.diag(np.sqrt(mean))) - Covariance.of(mean / np.sqrt(10))
    >>> multinomial.variances().round(2)
    array([1.6, 1.6])
    >>> multinomial.through(np.array([[1, -1], [1, 1]])).variances().round(2)
    array([6.4, 0. ])
    """

    @abstractmethod
    def main_diagonal(self) -> Array:
        """The diagonal of V. Where forms are subtracted, an entry can be below 0."""

    @abstractmethod
    def times(self, vectors: Array) -> Array:
        """X V, for a dense X [m, cells]."""

    def summed(self, grouping: Grouping) -> "Covariance":
        """The covariance of the merged table."""
        raise NotImplementedError("only the covariance of a table of totals can be summed")

    def with_totals(self, grouping: Grouping) -> Array:
        """The covariance of each cell with the total of its own group."""
        raise NotImplementedError("only the covariance of a table of totals can be summed")

    @staticmethod
    def of(factor: Matrix) -> "Covariance":
        """L'L, for a dense or sparse L [k, cells]. Each row is an independent source of error."""
        if not sparse.issparse(factor):
            return _Product(np.atleast_2d(np.asarray(factor, dtype=float)))
        rows = sparse.csr_array(factor, dtype=float)
        rows.sum_duplicates()
        return _Product(rows)

    @staticmethod
    def on_request(build: Callable[[], "Covariance"]) -> "Covariance":
        """A covariance that is built when it is first used, and then kept.

        To let a result be pickled, ``build`` is a bound method or a `functools.partial`.
        """
        return _Sum([(1, build)])

    def __add__(self, other: "Covariance") -> "Covariance":
        return _Sum([(1, self), (1, other)])

    def __sub__(self, other: "Covariance") -> "Covariance":
        return _Sum([(1, self), (-1, other)])

    def variances(self) -> Array:
        """The variance of each cell, which is never negative."""
        return np.maximum(self.main_diagonal(), 0)

    def through(
        self, jacobian: Matrix | LinearOperator, variances: Array | None = None
    ) -> "Covariance":
        """The delta method: J V J', for m functions with the derivatives J [m, cells].

        ``variances`` is its diagonal, where there is a quicker way to that than through `times`.
        An operator needs them.
        """
        if variances is None:
            rows = sparse.csr_array(jacobian, dtype=float)
            step = max(_NUMBERS_AT_ONCE // rows.shape[1], 1)
            batches = (rows[i : i + step].toarray() for i in range(0, rows.shape[0], step))
            variances = np.concatenate([(x * self.times(x)).sum(axis=1) for x in batches])
        return _OfFunctions(self, jacobian, variances)


def independent(values: Matrix, variances: Array | None = None) -> Covariance:
    """Of the totals of values [row, value], if the rows vary independently, by default by 1."""
    factor = values if variances is None else scale_rows(values, np.sqrt(variances))
    if not isinstance(factor, np.ndarray):
        return Covariance.of(shortened(factor))
    # A square factor with the same L'L, found on a scale at which every variance is 1.
    gram = factor.T @ factor
    size = np.sqrt(gram.diagonal()) + 1e-100
    squares, directions = np.linalg.eigh(gram / np.outer(size, size))
    return Covariance.of((directions * np.sqrt(np.maximum(squares, 0))).T * size)


@dataclass(frozen=True, eq=False)
class _Sum(Covariance):
    """Some covariances with their signs. A function stands for the covariance that it builds."""

    parts: list[tuple[int, Covariance | Callable[[], Covariance]]]

    @cached_property
    def _terms(self) -> list[tuple[int, Covariance]]:
        terms = []
        for sign, part in self.parts:
            built = part() if callable(part) else part
            within = built._terms if isinstance(built, _Sum) else [(1, built)]
            terms += [(sign * own_sign, term) for own_sign, term in within]
        return terms

    def main_diagonal(self) -> Array:
        return np.asarray(sum(sign * term.main_diagonal() for sign, term in self._terms))

    def times(self, vectors: Array) -> Array:
        return np.asarray(sum(sign * term.times(vectors) for sign, term in self._terms))

    def summed(self, grouping: Grouping) -> Covariance:
        return _Sum([(sign, term.summed(grouping)) for sign, term in self._terms])

    def with_totals(self, grouping: Grouping) -> Array:
        return np.asarray(sum(sign * term.with_totals(grouping) for sign, term in self._terms))


@dataclass(frozen=True, eq=False)
class _Product(Covariance):
    """L'L, where ``factor`` is L [source, cell]."""

    factor: Array | sparse.csr_array

    def main_diagonal(self) -> Array:
        if isinstance(self.factor, np.ndarray):
            return np.einsum("kc,kc->c", self.factor, self.factor)
        return np.bincount(self.factor.indices, self.factor.data**2, self.factor.shape[1])

    def times(self, vectors: Array) -> Array:
        sources = self.factor.shape[0]
        if len(vectors) * sources <= _NUMBERS_AT_ONCE:
            return (vectors @ self.factor.T) @ self.factor
        if self.factor.size < len(vectors) * sources:  # the rows are short, so L'L costs less
            return np.asarray(vectors @ (self.factor.T @ self.factor))
        return np.stack([self.factor.T @ (self.factor @ vector) for vector in vectors])

    def summed(self, grouping: Grouping) -> Covariance:
        merged = self.factor @ grouping.matrix
        return Covariance.of(merged if isinstance(merged, np.ndarray) else shortened(merged))

    def with_totals(self, grouping: Grouping) -> Array:
        return with_group_totals(self.factor, self.factor @ grouping.matrix, grouping)


@dataclass(frozen=True, eq=False)
class Between(Covariance):
    """A'B + B'A of two errors that are added, with a sparse A and a dense B [k, cell]."""

    first: sparse.csr_array
    second: Array

    def main_diagonal(self) -> Array:
        return np.asarray(2 * (self.first * self.second).sum(axis=0))

    def times(self, vectors: Array) -> Array:
        return (vectors @ self.first.T) @ self.second + (vectors @ self.second.T) @ self.first

    def summed(self, grouping: Grouping) -> "Between":
        return Between(self.first @ grouping.matrix, self.second @ grouping.matrix)

    def with_totals(self, grouping: Grouping) -> Array:
        merged = self.summed(grouping)
        of_first = with_group_totals(self.first, merged.second, grouping)
        return of_first + with_group_totals(self.second, merged.first.toarray(), grouping)


def with_group_totals(cells: Matrix, totals: Matrix, grouping: Grouping) -> Array:
    """Over the rows k: the sum of each entry of ``cells`` times its group's entry in ``totals``."""
    if isinstance(cells, np.ndarray):
        return np.einsum("kc,kc->c", cells, totals[:, grouping.cells])
    entries, totals = cells.tocoo(), sparse.csr_array(totals)
    if entries.nnz == 0:
        return np.zeros(cells.shape[1])
    totals.sum_duplicates()  # sorted, so that looking up an entry is a binary search
    own_total = np.ravel(totals[entries.row, grouping.cells[entries.col]])
    return np.bincount(entries.col, entries.data * own_total, minlength=cells.shape[1])


@dataclass(frozen=True, eq=False)
class _OfFunctions(Covariance):
    """J V J'. Its values are such as shares and ratios, which are not added up."""

    of_cells: Covariance
    jacobian: Matrix | LinearOperator
    diagonal: Array

    def main_diagonal(self) -> Array:
        return self.diagonal

    def times(self, vectors: Array) -> Array:
        return self.of_cells.times(vectors @ self.jacobian) @ self.jacobian.T
