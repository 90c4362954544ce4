"""Neighbour counts, checked. The model depends on them only through their histogram."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array


@dataclass(frozen=True, eq=False)
class Histogram:
    """``records[i]`` records have ``k[i]`` neighbours. Only values that occur are kept, rising."""

    k: Array
    records: Array

    @classmethod
    def of_counts(cls, counts: ArrayLike | None) -> Self:
        """From the number of neighbours of each record."""
        values = _vector("counts", counts, limits.NEIGHBOURS)
        return cls.of(np.bincount(values.astype(np.intp)))

    @classmethod
    def of(cls, histogram: ArrayLike | Mapping[int, int]) -> Self:
        """From the numbers of records with 0, 1, 2, ... neighbours, or a mapping of these."""
        given = pd.Series(histogram) if isinstance(histogram, Mapping) else histogram
        records = _vector("histogram", given, limits.LINKS)
        k = given.index if isinstance(given, pd.Series) else np.arange(len(records))
        k = _vector("the neighbour counts of histogram", k, limits.NEIGHBOURS)
        if len(np.unique(k)) < len(k):
            raise ValueError("histogram lists a number of neighbours more than once")
        if not records.any():
            raise ValueError("histogram is empty: it counts no records")
        order = np.argsort(k)
        order = order[records[order] > 0]
        return cls(k[order], records[order])

    @property
    def size(self) -> int:
        """The number of records."""
        return int(self.records.sum())

    def records_with(self, k: Array) -> Array:
        """The number of records with each of these numbers of neighbours."""
        return pd.Series(self.records, self.k).reindex(k, fill_value=0).to_numpy()

    def mean(self, values: Array) -> Array:
        """The mean over records of values indexed [k, ...]."""
        return self.records @ values / self.size


def _vector(name: str, values: ArrayLike | None, high: float) -> Array:
    array = checks.counts(name, values, high)
    if array.ndim != 1:
        raise ValueError(f"{name} must be a vector, but has shape {array.shape}")
    return array
