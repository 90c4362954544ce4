"""The rule that a record has one match: what it does to the probabilities, and to their variance.

Most plausible pairs have no plausible rival. Each of those is true or false by itself, so only the
others are summed by record.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Ends, Side
from linkcorr.results.covariance import Covariance, Matrix, adder, independent, scale_rows

_CLEARLY_MORE = 0.05
"""In probability. Short of it, a pair is counted with its rivals in the file named by ``side``."""


@dataclass(frozen=True, eq=False)
class Rivals:
    """The places of the pairs that are ``contested``, and those ``pairs`` by themselves.

    The methods take an entry for every pair, contested or not.
    """

    contested: Array
    pairs: Ends

    @classmethod
    def among(cls, pairs: Ends) -> Self:
        """A pair is contested if it shares a record that can have only one match.

        Any other pair may be counted with those. The first is, so that they are never none.
        """
        shared = [end.shared() for end in pairs.single_ends]
        shared[0][0] = True
        contested = np.flatnonzero(np.any(shared, axis=0))
        own = pairs.take(contested)
        return cls(contested, Ends(own.a.compact(), own.b.compact(), own.side))

    def tilted(self, w: Array, factor: Array) -> Array:
        """The probabilities once each pair's odds are multiplied by its factor, in place of that.

        The factors reach a pair's rivals at one end, and then theirs at the other. Round a cycle,
        more propagation would count them again and again.
        """
        own, other, at = self.pairs.own, self.pairs.other, self.contested
        tilted, below = np.multiply(w, factor, out=factor), np.subtract(1, w, dtype=float)
        before, some, false = w[at], tilted[at], below[at] + 1e-9
        some *= false / np.maximum(false + other.rivals(some - before), 1e-12)
        below += tilted
        tilted /= below
        tilted[at] = some / np.maximum(1 + own.totals(some - before), 1e-300)[own.record]
        return np.asarray(tilted)

    def cap(self, w: Array) -> Array:
        """Scale w down, in place, wherever a record has more than its one match."""
        w[self.contested] = self.pairs.capped(w[self.contested])
        return w

    def shift(self, w: Array, weight: Array, total: float) -> float:
        """Move all the log odds of w alike, in place, a step towards a weighted number of matches.

        The size of the step is returned. No record is left with more than its one match.
        """
        some, slope = self.cap(w)[self.contested], 1 - w
        free = [(1 - end.matched(some))[end.record] for end in self.pairs.single_ends]
        slope[self.contested] = np.minimum.reduce(free)
        slope *= w
        change = float(np.clip((total - weight @ w) / (weight @ slope + 1e-12), -1, 1))
        slope *= change
        w += slope
        return change

    def alone(self, w: Array) -> Array:
        """The variance of each pair that has no rival, and 0 for the others."""
        variances = w * (1 - w)
        variances[self.contested] = 0
        return np.asarray(variances)

    def choice(self, w: Array, side: Side | None = None) -> "Choice":
        """That among the contested pairs: by the records of one file, or else of either."""
        if side is None or not self.pairs.ends[side].single:
            return Choice.among(self.pairs, w[self.contested])
        return Choice(self.pairs.ends[side], w[self.contested])


@dataclass(frozen=True, eq=False)
class Choice:
    """Each record of an ``end`` picks at most one of its pairs, with the chances w.

    The covariance of a multinomial is V = diag(w) - M'M, where M has a row w for each record.
    """

    end: End
    w: Array

    @classmethod
    def among(cls, pairs: Ends, w: Array) -> Self:
        """Each pair is with its stronger rivals. That is exact unless it has some at both ends."""
        own, other = pairs.own, pairs.other
        at_other = other.rivals(w) > own.rivals(w) + _CLEARLY_MORE
        record = np.where(at_other, own.size + other.record, own.record)
        return cls(End(record, own.size + other.size), w)

    def covariance(self, values: Matrix) -> Covariance:
        """U' V U: of the true matches' totals of the columns of U [pair, value]."""
        return independent(values, self.w) - independent(self._means @ values)

    def times(self, values: Matrix) -> Matrix:
        """V U, for a matrix or a vector."""
        return scale_rows(values, self.w) - self._means.T @ (self._means @ values)

    def between(self, first: sparse.csr_array, second: Matrix) -> Matrix:
        """A' V B, without V A or V B, in which a pair has an entry for each of its rivals."""
        means = self._means
        return first.T @ scale_rows(second, self.w) - (means @ first).T @ (means @ second)

    @cached_property
    def _means(self) -> sparse.csr_array:
        return adder(self.end.record, self.end.size, self.w).T.tocsr()
