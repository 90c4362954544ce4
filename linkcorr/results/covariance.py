"""Sums over the cells of a table, and their covariance without the matrix.

A table of 100,000 cells has a covariance matrix of 80 GB. `Covariance` holds a signed sum of
small terms instead, and answers the few questions that sums, shares and ratios ask of it. A term
is a product L'L, or J V J' for functions of other values. A model whose L would be too large
writes a `Term` of its own. Cells are numbered row by row, as `numpy.ravel` does.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator

from linkcorr.common.checks import Array

Matrix: TypeAlias = Array | sparse.sparray | sparse.spmatrix

_NUMBERS_AT_ONCE = 2_000_000
"""The size of a dense block of gradients, which keeps the memory small."""

_FUNCTIONS_AT_ONCE = 200
"""Fewer would spend the time on merging the table, and more on their dense gradients."""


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


def adder(places: Array, size: int | None = None, times: Array | None = None) -> sparse.csr_array:
    """The matrix [cell, place] that adds each cell some ``times`` at its place, unless -1."""
    kept = places >= 0
    entries = np.ones(np.count_nonzero(kept)) if times is None else times[kept]
    shape = len(places), size or places.max() + 1
    return sparse.csr_array((entries, places[kept], np.append(0, np.cumsum(kept))), shape=shape)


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


class Term(Protocol):
    """A matrix V that is held in some short form."""

    def main_diagonal(self) -> Array:
        """The diagonal of V."""

    def times(self, vectors: Array) -> Array:
        """X V, for a dense X [m, cells]."""

    def summed(self, grouping: Grouping) -> "Term":
        """V for the merged table."""

    def with_totals(self, grouping: Grouping) -> Array:
        """The covariance of each cell with the total of its own group."""


@dataclass(frozen=True, eq=False)
class Covariance:
    """A covariance matrix V. Build one from `of` and `diagonal`, with ``+`` and ``-``.

    ``parts`` holds each term with its sign.

    Examples
    --------
    Ten records that fall in two cells with probabilities 0.2 and 0.8:

    >>> mean = np.array([2.0, 8.0])
    >>> multinomial = Covariance.diagonal(mean) - Covariance.of(mean / np.sqrt(10))
    >>> multinomial.variances().round(2)
    array([1.6, 1.6])
    >>> multinomial.variances_of(np.array([[1, -1], [1, 1]])).round(2)
    array([6.4, 0. ])
    """

    parts: tuple[tuple[int, "Term | _Request"], ...]

    @staticmethod
    def of_term(term: Term) -> "Covariance":
        """The covariance that has this one term."""
        return Covariance(((1, term),))

    @staticmethod
    def of(factor: Matrix) -> "Covariance":
        """L'L, for a dense or sparse L [k, cells]. Each row is an independent source of error."""
        return Covariance.of_term(Product.of(factor))

    @staticmethod
    def diagonal(variances: Array) -> "Covariance":
        """Independent cells with the given variances."""
        return Covariance.of(sparse.diags_array(np.sqrt(variances).ravel()))

    @staticmethod
    def multinomial(table: Array) -> "Covariance":
        """The sampling covariance of a table of counts. A negative estimate counts as 0."""
        counts = np.maximum(table, 0).ravel()
        return Covariance.diagonal(counts) - Covariance.of(counts / np.sqrt(counts.sum() or 1))

    @staticmethod
    def on_request(build: Callable[[], "Covariance"]) -> "Covariance":
        """A covariance that is built when it is first used, and then kept.

        To let a result be pickled, ``build`` is a bound method or a `functools.partial`.
        """
        return Covariance(((1, _Request(build)),))

    def __add__(self, other: "Covariance") -> "Covariance":
        return Covariance(self.parts + other.parts)

    def __sub__(self, other: "Covariance") -> "Covariance":
        return Covariance(self.parts + tuple((-sign, part) for sign, part in other.parts))

    def through(
        self, jacobian: Matrix | LinearOperator, variances: Array | None = None
    ) -> "Covariance":
        """J V J': the covariance of m functions with the derivatives J [m, cells].

        ``variances`` is its diagonal, where there is a quicker way to that than `variances_of`.
        An operator needs them.
        """
        if variances is None:
            variances = self.variances_of(jacobian)
        return Covariance.of_term(_OfFunctions(self, jacobian, variances))

    def summed(self, grouping: Grouping) -> "Covariance":
        """The covariance of the merged table."""
        return Covariance(tuple((sign, term.summed(grouping)) for sign, term in self._terms()))

    def times(self, vectors: Array) -> Array:
        """X V, for a dense X [m, cells]."""
        return self._add_up(lambda term: term.times(vectors))

    def with_totals(self, grouping: Grouping) -> Array:
        """The covariance of each cell with the total of its own group."""
        return self._add_up(lambda term: term.with_totals(grouping))

    def main_diagonal(self) -> Array:
        """The diagonal of V. Where terms are subtracted, an entry can be below 0."""
        return self._add_up(lambda term: term.main_diagonal())

    def variances(self) -> Array:
        """The variance of each cell, which is never negative."""
        return np.maximum(self.main_diagonal(), 0)

    def variances_of(self, gradients: Matrix) -> Array:
        """The variance of each of m linear functions, given as a matrix [m, cells]."""
        gradients = sparse.csr_array(gradients, dtype=float)
        functions, cells = gradients.shape
        step = max(_NUMBERS_AT_ONCE // cells, 1)
        variances = np.zeros(functions)
        for start in range(0, functions, step):
            some = gradients[start : start + step].toarray()
            variances[start : start + step] = (some * self.times(some)).sum(axis=1)
        return np.maximum(variances, 0)

    def variances_of_few_lines(self, gradients: Matrix, shape: tuple[int, int]) -> Array:
        """As `variances_of`, but quicker for many functions of a few rows and columns each.

        It takes some functions at a time, on a table in which the lines they ignore are merged.
        """
        gradients = sparse.csr_array(gradients, dtype=float)
        variances = []
        for start in range(0, gradients.shape[0], _FUNCTIONS_AT_ONCE):
            some = gradients[start : start + _FUNCTIONS_AT_ONCE]
            grouping = Grouping.apart(some.indices, shape)
            variances.append(self.summed(grouping).variances_of(some @ grouping.matrix))
        return np.concatenate(variances)

    def _terms(self) -> Iterator[tuple[int, Term]]:
        for sign, part in self.parts:
            if isinstance(part, _Request):
                yield from ((sign * inner, term) for inner, term in part.built._terms())
            else:
                yield sign, part

    def _add_up(self, of_term: Callable[[Term], Array]) -> Array:
        return np.asarray(sum(sign * of_term(term) for sign, term in self._terms()))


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
class _Request:
    build: Callable[[], Covariance]

    @cached_property
    def built(self) -> Covariance:
        return self.build()


@dataclass(frozen=True, eq=False)
class Product:
    """The term L'L, where ``factor`` is L [source, cell]."""

    factor: Array | sparse.csr_array

    @staticmethod
    def of(factor: Matrix) -> "Product":
        """From any dense or sparse L."""
        if isinstance(factor, sparse.sparray | sparse.spmatrix):
            rows = sparse.csr_array(factor, dtype=float)
            rows.sum_duplicates()
            return Product(rows)
        return Product(np.atleast_2d(np.asarray(factor, dtype=float)))

    def main_diagonal(self) -> Array:
        if isinstance(self.factor, np.ndarray):
            return np.einsum("kc,kc->c", self.factor, self.factor)
        return np.bincount(self.factor.indices, self.factor.data**2, self.factor.shape[1])

    def times(self, vectors: Array) -> Array:
        sources = self.factor.shape[0]
        if len(vectors) * sources <= _NUMBERS_AT_ONCE:
            return (vectors @ self.factor.T) @ self.factor
        return np.stack([self.factor.T @ (self.factor @ vector) for vector in vectors])

    def summed(self, grouping: Grouping) -> Term:
        merged = self.factor @ grouping.matrix
        return Product.of(merged if isinstance(merged, np.ndarray) else shortened(merged))

    def with_totals(self, grouping: Grouping) -> Array:
        return with_group_totals(self.factor, self.factor @ grouping.matrix, grouping)


@dataclass(frozen=True, eq=False)
class Between:
    """The term A'B + B'A of two errors that are added, with a sparse A and a dense B [k, cell]."""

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
class _OfFunctions:
    """The term J V J'. Its values are such as shares and ratios, which are not added up."""

    of_cells: Covariance
    jacobian: Matrix | LinearOperator
    variances: Array

    def main_diagonal(self) -> Array:
        return self.variances

    def times(self, vectors: Array) -> Array:
        return self.of_cells.times(vectors @ self.jacobian) @ self.jacobian.T

    def summed(self, grouping: Grouping) -> Term:
        raise NotImplementedError("only the covariance of a table of totals can be summed")

    def with_totals(self, grouping: Grouping) -> Array:
        raise NotImplementedError("only the covariance of a table of totals can be summed")
