"""`End`: the pairs as the records of one file have them."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from linkcorr.common.checks import Array

Side = Literal["a", "b"]
"""The name of one of the two files."""


@dataclass(frozen=True, eq=False)
class End:
    """One file's end of the pairs: each pair's ``record``, out of ``size``.

    ``single`` says that a record of this file has at most one true match.
    """

    record: Array
    size: int
    single: bool = True

    def totals(self, values: Array) -> Array:
        """For each record, the sum over its pairs."""
        return np.bincount(self.record, values, self.size)

    def rivals(self, values: Array) -> Array:
        """For each pair, the sum over the pairs that it excludes at this end."""
        if not self.single:
            return np.zeros(len(values))
        rivals = self.totals(values)[self.record]
        rivals -= values
        return np.asarray(rivals)

    def touches(self, some: Array) -> Array:
        """For each pair, whether its record has one of the pairs that ``some`` marks."""
        return np.asarray((self.totals(some) > 0)[self.record])

    def counts(self) -> Array:
        """The number of pairs of each record."""
        return np.bincount(self.record, minlength=self.size)

    def least(self, values: Array) -> Array:
        """For each record, the least value of its pairs, or infinity."""
        least = np.full(self.size, np.inf)
        np.minimum.at(least, self.record, values.astype(float))
        return least

    def compact(self) -> Self:
        """The same end without the records that have no pair."""
        kept, record = np.unique(self.record, return_inverse=True)
        return replace(self, record=record, size=len(kept))

    def matched(self, probability: Array) -> Array:
        """For each record, the probability that it has a match."""
        if self.single:
            return np.minimum(self.totals(probability), 1)
        log_of_no_match = self.totals(np.log1p(-np.minimum(probability, 1 - 1e-12)))
        return np.asarray(-np.expm1(log_of_no_match))
