"""Records pooled by their pattern: the number of candidates that they have in each bin."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array


@dataclass(frozen=True, eq=False)
class Patterns:
    """The ``counts`` [pattern, bin], and the number of ``records`` that each pattern stands for.

    ``design_effect`` says how much `thinned` has raised the variance of a fit.
    """

    counts: Array
    records: Array
    design_effect: float = 1.0

    @classmethod
    def of(cls, record: Array, size: int, bin_: Array) -> tuple[Self, Array]:
        """From each pair's record and bin. It also returns the pattern of each of the records."""
        bins = int(bin_.max()) + 1
        # A sum of random 64-bit words names a pattern without a matrix of all records by all bins.
        words = np.random.default_rng(0).integers(2**64, size=bins, dtype=np.uint64)
        name = np.zeros(size, dtype=np.uint64)
        np.add.at(name, record, words[bin_])
        pattern, names = pd.factorize(name, sort=True)
        records = np.bincount(pattern)
        pairs = np.bincount(pattern[record] * bins + bin_, minlength=len(names) * bins)
        counts = pairs.reshape(-1, bins) / records[:, None]
        return cls(counts, records.astype(float)), pattern.astype(np.int32)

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
        return type(self)(self.counts[kept], records, design_effect)
