"""What is not known of the true matches, as a covariance of totals and as random weights.

There are three parts. Given the weights, each record chooses among its pairs, as a multinomial
does: call that covariance V. The marks have errors e, which move the weights by V e. And the
calibration has its doubts, under each of which the weights are fitted again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from linkcorr.analysis.weights import Error, Fit, Model
from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Ends
from linkcorr.results.covariance import Covariance, adder, scale_rows, shortened

_REPLICATES = 100
"""Of the marks' errors. They give that part of a standard error to about 7%."""

_CLEARLY_MORE = 0.05
"""In probability. Short of it, a pair is counted with its rivals in the file named by ``side``."""


@dataclass(frozen=True, eq=False)
class Choice:
    """Each record of an ``end`` picks at most one of its pairs, with the chances w."""

    end: End
    w: Array

    @classmethod
    def among(cls, pairs: Ends, w: Array) -> Self:
        """Each pair is with its stronger rivals. That is exact unless it has some at both ends."""
        own, other = pairs.own, pairs.other
        at_other = other.rivals(w) > own.rivals(w) + _CLEARLY_MORE
        record = np.where(at_other, own.size + other.record, own.record)
        return cls(End(record, own.size + other.size), w)

    def covariance(self, values: sparse.csr_array) -> Covariance:
        """U' V U: of the sums, over the true matches, of the columns of U [pair, value]."""
        variances, means = self._factors
        return independent(values, variances) - Covariance.of(shortened(means @ values))

    def times(self, values: sparse.csr_array) -> sparse.csr_array:
        """V U."""
        variances, means = self._factors
        return scale_rows(values, variances) - means.T.tocsr() @ (means @ values)

    @cached_property
    def _factors(self) -> tuple[Array, sparse.csr_array]:
        """V is diag(w) - M'M, where M has a row w for each record. A lone pair has w (1 - w)."""
        w, alone = self.w, (self.end.counts() == 1)[self.end.record]
        pairs = np.flatnonzero(~alone)
        several = End(self.end.record[pairs], self.end.size).compact()
        means = sparse.csr_array((w[pairs], (several.record, pairs)), (several.size, len(w)))
        return np.where(alone, w * np.maximum(1 - w, 0), w), means


def independent(values: sparse.csr_array, variances: Array) -> Covariance:
    """Of the sums of values [pair, value], if the pairs vary independently."""
    return Covariance.of(shortened(scale_rows(values, np.sqrt(variances))))


def moves_by_the_marks(model: Model, fit: Fit, response: sparse.csr_array) -> Array:
    """Independent sources of error [source, value] of some totals, whose ``response`` is V U."""
    by_pattern = adder(model.pattern, model.size).T.tocsr() @ response
    moves = np.zeros((_REPLICATES, response.shape[1]))
    rng = np.random.default_rng(0)
    for error in fit.errors:
        gradient = error.term.functions[error.term.codes].T.tocsr() @ by_pattern
        moves += _drawn(error, _REPLICATES, rng) @ gradient
    return np.asarray(moves / np.sqrt(_REPLICATES))


def at_fixed_totals(
    totals: sparse.csr_array, with_totals: sparse.csr_array, shares: sparse.csr_array
) -> Covariance:
    """What is added to the covariance of x if the change in some independent totals t is taken out.

    With s the variances of t, in ``totals``, and c their covariances with x, x - t shares gains
    s shares' shares - c' shares - shares' c. That is a difference of two squares.
    """
    root = np.sqrt(np.maximum(totals.diagonal(), 1e-12))
    part = scale_rows(with_totals, 1 / root)
    return Covariance.of(scale_rows(shares, root) - part) - Covariance.of(part)


def random_weights(model: Model, fit: Fit, rng: np.random.Generator) -> Iterator[Array]:
    """Weights that the plausible pairs might have had, one set after another."""
    pairs = model.prior.plausible
    choice = Choice.among(pairs, fit.w)
    while True:
        of_patterns = np.zeros(model.size)
        for error in fit.errors:
            of_patterns += error.term.values(_drawn(error, 1, rng)[0])
        e = of_patterns[model.pattern]
        change = fit.w * (e - choice.end.totals(fit.w * e)[choice.end.record])
        for move in model.moves:
            change += rng.normal() * move
        yield pairs.capped(np.clip(fit.w + change, 0, 1))


def _drawn(error: Error, draws: int, rng: np.random.Generator) -> Array:
    """Errors [draw, coefficient] that leave the margins of their table as they are."""
    e, variance = error.sd * rng.standard_normal((draws, *error.sd.shape)), error.variance + 1e-12
    for axis in range(-variance.ndim, 0):
        e -= (e * variance).sum(axis, keepdims=True) / variance.sum(axis, keepdims=True)
    return np.asarray(e.reshape(draws, -1))
