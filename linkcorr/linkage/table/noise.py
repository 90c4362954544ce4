"""`Noise`: a covariance as sparse factors, and that of a sum over the true matches."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.common.end import End
from linkcorr.matching.graph import Graph
from linkcorr.results.covariance import Covariance
from linkcorr.results.grouping import adder

_CLEARLY_MORE = 0.05
"""In probability. Short of it, a pair is counted with the rivals at the graph's own end."""


@dataclass(frozen=True, eq=False)
class Noise:
    """The covariance A'A - R'R of some cells, with A ``added`` and R ``removed`` [source, cell].

    In this form a linear function of the cells is one product, whatever their number.
    """

    added: sparse.csr_array
    removed: sparse.csr_array

    @classmethod
    def of(cls, sources: Array | sparse.sparray) -> Self:
        """From independent sources of error, each a row of moves of one standard error."""
        return cls(sparse.csr_array(sources), sparse.csr_array((0, sources.shape[1])))

    @classmethod
    def independent(cls, variances: Array) -> Self:
        """Of independent cells."""
        return cls.of(sparse.diags_array(np.sqrt(np.maximum(variances, 0))))

    @classmethod
    def by_group(cls, moves: Array, group: Array) -> Self:
        """One source for each group of cells, which moves those cells together."""
        return cls.of(sparse.csr_array((moves, (group, np.arange(len(moves))))))

    @classmethod
    def within(cls, variances: Array, group: Array) -> Self:
        """Of independent cells, given the total of each group: a multinomial's covariance."""
        totals = np.bincount(group, variances)[group]
        with_the_total = cls.by_group(variances / np.sqrt(totals + 1e-300), group)
        return cls.independent(variances) - with_the_total

    def __add__(self, other: Self) -> Self:
        added = sparse.vstack([self.added, other.added], format="csr")
        return type(self)(added, sparse.vstack([self.removed, other.removed], format="csr"))

    def __sub__(self, other: Self) -> Self:
        return self + type(self)(other.removed, other.added)

    def condensed(self) -> Self:
        """The same noise with no more sources than cells, of which there must be few."""
        matrix = (self.added.T @ self.added - self.removed.T @ self.removed).toarray()
        variances, directions = np.linalg.eigh(matrix)
        return self.of((directions * np.sqrt(np.maximum(variances, 0))).T)

    def through(self, matrix: Array | sparse.sparray) -> Self:
        """The noise of the cells times a matrix [cell, new cell]."""
        matrix = sparse.csr_array(matrix)
        return type(self)(self.added @ matrix, self.removed @ matrix)

    def scaled(self, factors: Array) -> Self:
        """The noise of the cells, each times its factor."""
        return self.through(sparse.diags_array(factors))

    def at_fixed_totals(self, group: Array, shares: Array) -> Self:
        """The noise of x - shares x (the total of x's group), which sums to 0 in each group.

        With c the covariances of the cells with their total, and s its variance, that adds
        s shares shares' - c shares' - shares c'. Covariances between groups stay as they are.
        """
        to_totals = adder(group)
        c = _with_totals(self.added, to_totals) - _with_totals(self.removed, to_totals)
        root_s = np.sqrt(np.maximum(np.bincount(group, c), 1e-12))[group]
        # The three terms are a difference of two squares.
        added = self.by_group(root_s * shares - c / root_s, group)
        removed = self.by_group(c / root_s, group)
        return self + added - removed

    def covariance(self) -> Covariance:
        """As results take it."""
        return Covariance.of(self.added) - Covariance.of(self.removed)


def _with_totals(sources: sparse.csr_array, to_totals: sparse.csr_array) -> Array:
    """The covariance that some sources give each cell with the total of its own group."""
    return np.ravel((sources.T @ (sources @ to_totals)).multiply(to_totals).sum(axis=1))


def matching_noise(graph: Graph, w: Array, cell: Array, cells: int, value: Array) -> Noise:
    """The noise of the sums, by cell, of the true matches' values, if w are their probabilities.

    A record's pairs exclude each other, as a multinomial's outcomes do. Each pair is counted with
    its rivals at the end where they are stronger. That is exact unless it has rivals at both.
    """
    at_other = graph.other.rivals(w) > graph.own.rivals(w) + _CLEARLY_MORE
    record = np.where(at_other, graph.own.size + graph.other.record, graph.own.record)
    return choice_noise(End(record, graph.own.size + graph.other.size), w, cell, cells, value)


def choice_noise(end: End, w: Array, cell: Array, cells: int, value: Array) -> Noise:
    """The same where each record of one end picks at most one of its pairs, independently."""
    w = w / np.maximum(end.totals(w), 1)[end.record]
    # A multinomial's covariance is diag(w) - w w'. For a pair with no rival that is one variance.
    alone = (end.counts() == 1)[end.record]
    variances = np.bincount(cell, value**2 * np.where(alone, w * (1 - w), w), cells)
    several = End(end.record[~alone], end.size).compact()
    means = ((value * w)[~alone], (several.record, cell[~alone]))
    return Noise.independent(variances) - Noise.of(sparse.csr_array(means, (several.size, cells)))
