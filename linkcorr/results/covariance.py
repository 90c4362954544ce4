"""The covariance of the cells of a table, without the matrix.

A table of 100,000 cells has a covariance matrix of 80 GB. `Covariance` holds a signed sum of
small terms instead, and answers the few questions that sums, shares and ratios ask of it. Cells
are numbered row by row, as `numpy.ravel` does.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.results.grouping import Grouping

Matrix: TypeAlias = Array | sparse.sparray | sparse.spmatrix

_NUMBERS_AT_ONCE = 2_000_000
"""The size of a dense block of gradients, which keeps the memory small."""

_FUNCTIONS_AT_ONCE = 200
"""Fewer would spend the time on merging the table, and more on their dense gradients."""


class Covariance(ABC):
    """A covariance matrix V. Build one from `of` and `diagonal`, with ``+`` and ``-``.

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

    @staticmethod
    def of(factor: Matrix) -> "Covariance":
        """L'L, for a dense or sparse L [k, cells]. Each row is an independent source of error."""
        if isinstance(factor, sparse.sparray | sparse.spmatrix):
            rows = sparse.csr_array(factor, dtype=float)
            rows.sum_duplicates()
            return _Sparse(rows)
        return _Dense(np.atleast_2d(np.asarray(factor, dtype=float)))

    @staticmethod
    def diagonal(variances: Array) -> "Covariance":
        """Independent cells with the given variances."""
        return _Diagonal(np.asarray(variances, dtype=float).ravel())

    @staticmethod
    def between(first: Array, second: Array) -> "Covariance":
        """A'B + B'A, for dense A and B [k, cells]: the cross term of two errors that are added."""
        return _Between(first, second)

    @staticmethod
    def on_request(build: Callable[[], "Covariance"]) -> "Covariance":
        """A covariance that is built when it is first used, and then kept."""
        return _OnRequest(build)

    def __add__(self, other: "Covariance") -> "Covariance":
        return _Sum(self, other, sign=1)

    def __sub__(self, other: "Covariance") -> "Covariance":
        return _Sum(self, other, sign=-1)

    def through(self, jacobian: Matrix) -> "Covariance":
        """J V J': the covariance of m functions with the derivatives J [m, cells]."""
        return _Through(self, sparse.csr_array(jacobian, dtype=float))

    def through_few_lines(self, jacobian: Matrix, shape: tuple[int, int]) -> "Covariance":
        """As `through`, but quicker for many functions of a few rows and columns each."""
        return _ThroughFewLines(self, sparse.csr_array(jacobian, dtype=float), shape)

    def variances(self) -> Array:
        """The variance of each cell. Rounding cannot make one negative."""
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

    @abstractmethod
    def main_diagonal(self) -> Array:
        """The diagonal of V."""

    @abstractmethod
    def times(self, vectors: Array) -> Array:
        """X V, for a dense X [m, cells]."""

    def summed(self, grouping: Grouping) -> "Covariance":
        """The covariance of the merged table."""
        raise NotImplementedError("only the covariance of a table of totals can be summed")

    def with_totals(self, grouping: Grouping) -> Array:
        """The covariance of each cell with the total of its own group."""
        raise NotImplementedError("only the covariance of a table of totals can be summed")


@dataclass(frozen=True, eq=False)
class _Diagonal(Covariance):
    entries: Array

    def main_diagonal(self) -> Array:
        return self.entries

    def times(self, vectors: Array) -> Array:
        return vectors * self.entries

    def summed(self, grouping: Grouping) -> Covariance:
        return _Diagonal(self.entries @ grouping.matrix)

    def with_totals(self, grouping: Grouping) -> Array:
        return self.entries


@dataclass(frozen=True, eq=False)
class _Dense(Covariance):
    factor: Array

    def main_diagonal(self) -> Array:
        return np.einsum("kc,kc->c", self.factor, self.factor)

    def times(self, vectors: Array) -> Array:
        return (vectors @ self.factor.T) @ self.factor

    def summed(self, grouping: Grouping) -> Covariance:
        return _Dense(self.factor @ grouping.matrix)

    def with_totals(self, grouping: Grouping) -> Array:
        return _with_totals(self.factor, self.factor, grouping)


@dataclass(frozen=True, eq=False)
class _Sparse(Covariance):
    factor: sparse.csr_array

    def main_diagonal(self) -> Array:
        return np.bincount(self.factor.indices, self.factor.data**2, self.factor.shape[1])

    def times(self, vectors: Array) -> Array:
        sources = self.factor.shape[0]
        if len(vectors) * sources <= _NUMBERS_AT_ONCE:
            return (vectors @ self.factor.T) @ self.factor
        return np.stack([self.factor.T @ (self.factor @ vector) for vector in vectors])

    def summed(self, grouping: Grouping) -> Covariance:
        return Covariance.of(self.factor @ grouping.matrix)

    def with_totals(self, grouping: Grouping) -> Array:
        return with_group_totals(self.factor, self.factor @ grouping.matrix, grouping)


def with_group_totals(cells: sparse.csr_array, totals: sparse.sparray, grouping: Grouping) -> Array:
    """Over the rows k: the sum of each entry of ``cells`` times its group's entry in ``totals``."""
    entries, totals = cells.tocoo(), sparse.csr_array(totals)
    if entries.nnz == 0:
        return np.zeros(cells.shape[1])
    totals.sum_duplicates()  # sorted, so that looking up an entry is a binary search
    own_total = np.ravel(totals[entries.row, grouping.cells[entries.col]])
    return np.bincount(entries.col, entries.data * own_total, minlength=cells.shape[1])


@dataclass(frozen=True, eq=False)
class _Between(Covariance):
    first: Array
    second: Array

    def main_diagonal(self) -> Array:
        return 2 * np.einsum("kc,kc->c", self.first, self.second)

    def times(self, vectors: Array) -> Array:
        return (vectors @ self.first.T) @ self.second + (vectors @ self.second.T) @ self.first

    def summed(self, grouping: Grouping) -> Covariance:
        return _Between(self.first @ grouping.matrix, self.second @ grouping.matrix)

    def with_totals(self, grouping: Grouping) -> Array:
        one_way = _with_totals(self.first, self.second, grouping)
        return one_way + _with_totals(self.second, self.first, grouping)


def _with_totals(cells: Array, others: Array, grouping: Grouping) -> Array:
    """Over the rows k: the sum of each entry of ``cells`` times its group's total in ``others``."""
    totals = others @ grouping.matrix
    return np.einsum("kc,kc->c", cells, totals[:, grouping.cells])


@dataclass(frozen=True, eq=False)
class _Through(Covariance):
    inner: Covariance
    jacobian: sparse.csr_array

    def main_diagonal(self) -> Array:
        return self.inner.variances_of(self.jacobian)

    def times(self, vectors: Array) -> Array:
        return self.inner.times(vectors @ self.jacobian) @ self.jacobian.T


@dataclass(frozen=True, eq=False)
class _ThroughFewLines(_Through):
    """Takes some functions at a time, on a table in which the lines they ignore are merged."""

    shape: tuple[int, int]

    def main_diagonal(self) -> Array:
        variances = []
        for start in range(0, self.jacobian.shape[0], _FUNCTIONS_AT_ONCE):
            some = self.jacobian[start : start + _FUNCTIONS_AT_ONCE]
            grouping = Grouping.apart(some.indices, self.shape)
            variances.append(self.inner.summed(grouping).variances_of(some @ grouping.matrix))
        return np.concatenate(variances)


@dataclass(frozen=True, eq=False)
class _Sum(Covariance):
    first: Covariance
    second: Covariance
    sign: int

    def main_diagonal(self) -> Array:
        return self.first.main_diagonal() + self.sign * self.second.main_diagonal()

    def times(self, vectors: Array) -> Array:
        return self.first.times(vectors) + self.sign * self.second.times(vectors)

    def summed(self, grouping: Grouping) -> Covariance:
        return _Sum(self.first.summed(grouping), self.second.summed(grouping), self.sign)

    def with_totals(self, grouping: Grouping) -> Array:
        return self.first.with_totals(grouping) + self.sign * self.second.with_totals(grouping)


@dataclass(frozen=True, eq=False)
class _OnRequest(Covariance):
    build: Callable[[], Covariance]

    @cached_property
    def built(self) -> Covariance:
        return self.build()

    def main_diagonal(self) -> Array:
        return self.built.main_diagonal()

    def times(self, vectors: Array) -> Array:
        return self.built.times(vectors)

    def summed(self, grouping: Grouping) -> Covariance:
        return self.built.summed(grouping)

    def with_totals(self, grouping: Grouping) -> Array:
        return self.built.with_totals(grouping)
