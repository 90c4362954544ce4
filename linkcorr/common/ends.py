"""Pairs as the records of each file have them, under the rule that a record has one match."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from linkcorr.common.checks import Array

Side = Literal["a", "b"]
"""The name of one of the two files."""

OTHER: dict[Side, Side] = {"a": "b", "b": "a"}


@dataclass(frozen=True, eq=False)
class End:
    """One file's end of the pairs: each pair's ``record``, out of ``size``.

    ``single`` says that a record of this file matches one person at most. If the other file has
    copies of people, ``again`` multiplies the odds of each match after a record's first.
    """

    record: Array
    size: int
    single: bool = True
    again: float = 0.0

    def totals(self, values: Array) -> Array:
        """For each record, the sum over its pairs."""
        return np.bincount(self.record, values, self.size).astype(float, copy=False)

    def each(self, of_records: Array) -> Array:
        """For each pair, the value of its record."""
        return of_records.take(self.record)

    def rivals(self, values: Array) -> Array:
        """For each pair, the sum over the pairs that it excludes at this end."""
        if not self.single:
            return np.zeros(len(values))
        rivals = self.each(self.totals(values))
        rivals -= values
        return np.asarray(rivals)

    def touches(self, some: Array) -> Array:
        """For each pair, whether its record has one of ``some`` pairs: a mask, or places."""
        has_one = np.zeros(self.size, dtype=bool)
        has_one[self.record[some]] = True
        return self.each(has_one)

    def counts(self) -> Array:
        """The number of pairs of each record."""
        return np.bincount(self.record, minlength=self.size)

    def shared(self) -> Array:
        """For each pair, whether its record has another."""
        return self.each(self.counts() > 1)

    def least(self, values: Array) -> Array:
        """For each record, the least value of its pairs, or infinity."""
        least = np.full(self.size, np.inf, np.result_type(values, np.float32))
        np.minimum.at(least, self.record, values.astype(least.dtype, copy=False))
        return least

    def compact(self) -> Self:
        """The same end without the records that have no pair."""
        kept_so_far = np.cumsum(self.counts() > 0, dtype=self.record.dtype)
        return replace(self, record=self.each(kept_so_far) - 1, size=int(kept_so_far[-1]))

    def matched(self, probability: Array) -> Array:
        """For each record, the probability that it has a match."""
        if self.single:
            return np.minimum(self.totals(probability), 1)
        log_of_no_match = self.totals(np.log1p(-np.minimum(probability, 1 - 1e-12)))
        return np.asarray(-np.expm1(log_of_no_match))

    def shares(self, probability: Array) -> Array:
        """For each pair, how much it counts if its record is to be counted only once."""
        if self.single:
            return np.ones(len(probability))
        return self.each(self.matched(probability) / (self.totals(probability) + 1e-300))


@dataclass(frozen=True, eq=False)
class Ends:
    """Both ends of some pairs. ``side`` names a file whose records have at most one match."""

    a: End
    b: End
    side: Side

    def __len__(self) -> int:
        return len(self.a.record)

    @property
    def ends(self) -> dict[Side, End]:
        """Both ends, by the name of their file."""
        return {"a": self.a, "b": self.b}

    @property
    def own(self) -> End:
        """The end that ``side`` names."""
        return self.a if self.side == "a" else self.b

    @property
    def other(self) -> End:
        """The other end."""
        return self.b if self.side == "a" else self.a

    @property
    def single_ends(self) -> list[End]:
        """The ends at which a record has at most one match."""
        return [end for end in (self.a, self.b) if end.single]

    def take(self, pairs: Array | slice) -> Self:
        """Some of the pairs, between the same records."""
        a, b = (replace(end, record=end.record[pairs]) for end in (self.a, self.b))
        return replace(self, a=a, b=b)

    def capped(self, probability: Array) -> Array:
        """The probabilities, scaled down wherever a record's add up to more than its one match."""
        for end in self.single_ends:
            probability = probability / end.each(np.maximum(end.totals(probability), 1))
        return probability
