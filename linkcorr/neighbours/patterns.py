"""Records pooled by their pattern: the number of candidates that they have in each bin."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array


@dataclass(frozen=True, eq=False)
class Patterns:
    """The ``counts`` [pattern, bin], and the number of ``records`` that each pattern stands for.

    ``available`` are the same counts with each candidate weighted by its availability: the chance
    that no other record has taken it, over the mean of that chance among the bin's false pairs.
    ``design_effect`` says how much `thinned` has raised the variance of a fit.
    """

    counts: Array
    available: Array
    records: Array
    design_effect: float = 1.0

    @classmethod
    def of(
        cls, record: Array, size: int, bin_: Array, availability: Array | None = None
    ) -> tuple[Self, Array]:
        """From each pair's record and bin. It also returns the pattern of each of the records.

        With ``availability``, the candidates above 1 and those below are counted apart in pooling.
        """
        bins = int(bin_.max()) + 1
        kind = bin_ if availability is None else 2 * bin_ + (availability > 1)
        pattern = _pooled(record, size, kind)
        records = np.bincount(pattern).astype(float)
        place = pattern[record] * bins + bin_

        def mean(values: Array | None) -> Array:
            sums = np.bincount(place, values, len(records) * bins)
            return np.asarray(sums.reshape(-1, bins) / records[:, None])

        counts = mean(None)
        available = counts if availability is None else mean(availability)
        return cls(counts, available, records), pattern.astype(np.int32)

    def reversed(self) -> Self:
        """With the bins in the opposite order."""
        return replace(self, counts=self.counts[:, ::-1], available=self.available[:, ::-1])

    def thinned(self, most: int) -> Self:
        """About ``most`` patterns: all the frequent ones, and a weighted sample of the rare ones.

        The sample is systematic, in order of the best bin and then of the number of candidates.
        """
        if len(self.records) <= most:
            return self
        # One record in ``step`` is drawn, and brings its pattern with it.
        step = 1.0
        while np.minimum(self.records / step, 1).sum() > most:
            step *= 1.1
        best_bin = (self.counts > 0).argmax(axis=1)
        order = np.lexsort((self.counts.sum(axis=1), best_bin))
        chance = np.minimum(self.records[order] / step, 1)
        drawn_so_far = np.floor(np.cumsum(chance) + 0.5)
        drawn = np.diff(drawn_so_far, prepend=0) > 0

        kept, stands_for = order[drawn], 1 / chance[drawn]
        records = self.records[kept] * stands_for
        design_effect = float(np.average(stands_for, weights=records))
        return type(self)(self.counts[kept], self.available[kept], records, design_effect)


def _pooled(record: Array, size: int, kind: Array) -> Array:
    """A number for each record, which it shares with those that have as many pairs of each kind."""
    # A sum of random 64-bit words names a pattern without a matrix of all records by all kinds.
    words = np.random.default_rng(0).integers(2**64, size=int(kind.max()) + 1, dtype=np.uint64)
    name = np.zeros(size, dtype=np.uint64)
    np.add.at(name, record, words[kind])
    return np.asarray(pd.factorize(name, sort=True)[0])
