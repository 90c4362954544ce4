"""What a table can be of: the matches among the candidates, or more than those.

Each target turns the probabilities w of the live pairs into a table of the model's cells, and knows
that table's noise.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.linkage.table.errors import MarkErrors
from linkcorr.linkage.table.noise import Noise, choice_noise, matching_noise
from linkcorr.linkage.table.strata import Strata

_RAKING_SWEEPS = 20
_PRIOR_RECORDS = 0.5
"""Keeps the weights finite in a group with hardly a match."""


class Target(ABC):
    """``weight`` has each live pair's survey weight."""

    def __init__(self, strata: Strata, weight: Array) -> None:
        self.strata, self.weight = strata, weight

    @abstractmethod
    def stands_for(self, w: Array) -> Array:
        """How many of the table's records each pair stands for if it is a match."""

    def table(self, w: Array) -> Array:
        """The flat table."""
        return self.strata.table(self.weight * self.stands_for(w) * w)

    @abstractmethod
    def noise(self, w: Array) -> Noise:
        """The table's noise, given the calibration."""


class Found(Target):
    """The true matches, of which a share ``recall`` is among the candidates.

    ``recall`` has an entry for each live pair. Within a group of equal recall, the matches that
    were missed are taken to be like those that were found.
    """

    def __init__(self, strata: Strata, weight: Array, recall: Array) -> None:
        super().__init__(strata, weight)
        self.recall = recall

    def stands_for(self, w: Array) -> Array:
        """One over the recall."""
        return np.asarray(self._share_of_record(w) / self.recall)

    def noise(self, w: Array) -> Noise:
        """That of the matching, of the marks, and of which matches were missed."""
        strata, value = self.strata, self.weight * self.stands_for(w)
        return (
            matching_noise(strata.graph, w, strata.cell, strata.layout.size, value)
            + MarkErrors(strata, w, value).of_all()
            + Noise.independent(strata.table(value**2 * w * (1 - self.recall)))
        )

    def _share_of_record(self, w: Array) -> Array | float:
        """1, unless records are counted as matched or not, and may have several matches."""
        counted = self.strata.layout.counted
        if counted is None or self.strata.graph.ends[counted].single:
            return 1.0
        end = self.strata.graph.ends[counted]
        return np.asarray((end.matched(w) / (end.totals(w) + 1e-300))[end.record])


class Whole(Target):
    """Each record of one file with its true match, among the candidates or not.

    Record i counts ``times[i]`` times, and has the survey weight ``record_weight[i]``. Those with a
    match among the candidates are raked to all of them, by the table's own categories and by the
    ``groups``, each of which has a code for every record. A line is a row or a column of the
    table: the cells of one of that file's categories.
    """

    def __init__(
        self,
        strata: Strata,
        file: Side,
        record_weight: Array,
        times: Array,
        groups: Sequence[Array] = (),
    ) -> None:
        self.file, self.times = file, times
        self.other_file: Side = "b" if file == "a" else "a"
        self.size = record_weight * times
        self.end, self.axis = strata.graph.ends[file], strata.layout.axes[file]
        self.groups = [*groups, self.axis.codes]
        self.line = strata.layout.category(file)
        self.mean_weight = self.size.sum() / times.sum()
        self.prior = _PRIOR_RECORDS * self.mean_weight
        super().__init__(strata, record_weight[self.end.record])

    def stands_for(self, w: Array) -> Array:
        """The record's own number of times, raked."""
        return np.asarray((self.times * self._raking_factors(w))[self.end.record])

    def table(self, w: Array) -> Array:
        """The raked matches. What a line then lacks of its total is shared out as they are."""
        raked = super().table(w)
        return np.maximum(raked + self._lacking(raked)[self.line] * self._profile(raked), 0)

    def noise(self, w: Array) -> Noise:
        """That of the matching and the marks, at fixed totals, and of the matches not found."""
        strata, value = self.strata, self.weight * self.stands_for(w)
        marks, raked = MarkErrors(strata, w, value), super().table(w)
        profile = self._profile(raked)
        of_the_found = (
            choice_noise(self.end, w, strata.cell, strata.layout.size, value)
            + marks.of_cells(self.file)
            + marks.of_margin(self.other_file)
        )
        # The usual variance of weighting for non-response, and a multinomial's for what is lacking.
        g = self._raking_factors(w)
        not_found = self.axis.totals(self.size**2 * self.end.matched(w) * g * np.maximum(g - 1, 0))
        lacking = np.maximum(self._lacking(raked), 0)
        not_found += lacking * self.mean_weight
        of_the_rest = Noise.within(not_found[self.line] * profile, self.line)
        return of_the_found.at_fixed_totals(self.line, profile) + of_the_rest

    def _lacking(self, table: Array) -> Array:
        """By how much each line of a table falls short of the file's total."""
        return np.asarray(self.axis.totals(self.size) - np.bincount(self.line, table))

    def _raking_factors(self, w: Array) -> Array:
        """For each record."""
        found, factors = self.size * self.end.totals(w), np.ones(self.end.size)
        for _ in range(_RAKING_SWEEPS if len(self.groups) > 1 else 1):
            for codes in self.groups:
                wanted, got = np.bincount(codes, self.size), np.bincount(codes, found * factors)
                factors = factors * ((wanted + self.prior) / (got + self.prior))[codes]
        return factors

    def _profile(self, table: Array) -> Array:
        """Each cell's share of its line. A line with no match takes the shares of all the lines."""
        across = self.strata.layout.category(self.other_file)
        overall = np.bincount(across, table + 1e-300)
        smoothed = table + self.prior * (overall / overall.sum())[across]
        return np.asarray(smoothed / np.bincount(self.line, smoothed)[self.line])
