"""The pairs as each file's records see them, and the odds r that follow from those views.

Seen from file a, a pair's odds hold the chance that its record of b is free. Dividing by b's
unmatched share takes that out, and leaves the odds r that the propagation needs. Where both files
give r, their geometric mean is used.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Side
from linkcorr.matching.graph import Beliefs, Graph
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.neighbours.marked import MarkedMixture, Patterns

_CLASSES = 10
_CRUDE_CLASSES = 4
_MOST_PATTERNS = 5000


class _Effort(NamedTuple):
    """The most steps of EM, the change that ends them sooner, and the steps to a limit."""

    steps: int
    still: float
    steps_to_a_limit: int


_WITH_SCORES = _Effort(200, 1e-4, 30)
_WITH_ONE_BIN = _Effort(500, 0, 250)
"""EM then creeps, and a step costs next to nothing."""

_STEPS_FOR_THE_DIRECTION = 30
"""Enough to see whether the high scores or the low ones are the better."""

_MUCH_LARGER = 2
"""Most records of a file this much larger than the other have no match, and tell little."""

_BORROWED_PAIRS = 5
"""A bin's false pairs are taken to include this many like those of all the bins."""


@dataclass(frozen=True, eq=False)
class View:
    """One file's records: each one's ``pattern`` of counts, and the ``sample`` that is fitted.

    Only the ``counted`` pairs are in the counts.
    """

    end: End
    counted: Array | slice
    patterns: Patterns
    pattern: Array
    sample: Patterns

    @classmethod
    def of(cls, end: End, bins: ScoreBins, counted: Array | slice) -> Self:
        """From the counts alone."""
        patterns, pattern = Patterns.of(end.record[counted], end.size, bins.index[counted])
        return cls(end, counted, patterns, pattern, patterns.thinned(_MOST_PATTERNS))

    def knowing(self, availability: Array, bins: ScoreBins) -> Self:
        """The same, with each candidate's availability."""
        record, bin_, free = (x[self.counted] for x in (self.end.record, bins.index, availability))
        patterns, _ = Patterns.of(record, self.end.size, bin_, free)
        return replace(self, sample=patterns.thinned(_MOST_PATTERNS))

    @cached_property
    def model(self) -> MarkedMixture:
        """The fit."""
        return self._fit(_CLASSES, common_p=False)

    @cached_property
    def crude_model(self) -> MarkedMixture:
        """A fit with few classes, which are all equally likely to find their match."""
        return self._fit(_CRUDE_CLASSES, common_p=True)

    def pushed_model(self, z: float) -> MarkedMixture:
        """The fit with z standard errors more matches."""
        return self.model.pushed(self.sample, z, self._effort.steps_to_a_limit)

    @property
    def _effort(self) -> _Effort:
        return _WITH_SCORES if self.patterns.counts.shape[1] > 1 else _WITH_ONE_BIN

    def _fit(self, classes: int, *, common_p: bool) -> MarkedMixture:
        start, effort = MarkedMixture.start(self.sample, classes), self._effort
        return start.fit(self.sample, effort.steps, common_p=common_p, still=effort.still)

    def gain_by_reversing(self) -> float:
        """How much more likely the counts are, in log units, if the lower scores are the better."""

        def log_likelihood(patterns: Patterns) -> float:
            start = MarkedMixture.start(patterns, _CRUDE_CLASSES)
            return start.fit(patterns, _STEPS_FOR_THE_DIRECTION).log_likelihood(patterns)

        gain = log_likelihood(self.sample.reversed()) - log_likelihood(self.sample)
        return gain / self.sample.design_effect


@dataclass(frozen=True, eq=False)
class Views:
    """The views of a graph's `telling_ends`."""

    graph: Graph
    bins: ScoreBins
    by_file: dict[Side, View]

    @classmethod
    def of(cls, graph: Graph, bins: ScoreBins, redundant: Array) -> Self:
        """From the counts alone, without the ``redundant`` pairs, which are copies of others."""
        counted = ~redundant if redundant.any() else slice(None)
        views = {name: View.of(end, bins, counted) for name, end in telling_ends(graph).items()}
        return cls(graph, bins, views)

    def knowing(self, beliefs: Beliefs) -> Self:
        """The same, knowing which candidates some beliefs give to other records."""
        free, false = self.graph.free_candidates(beliefs), 1 - beliefs.probability
        false_by_bin, views = self.bins.totals(false), {}
        for name, view in self.by_file.items():
            free_by_bin = self.bins.totals(free[name] * false)
            borrowed = _BORROWED_PAIRS * free_by_bin.sum() / false_by_bin.sum()
            usual = (free_by_bin + borrowed) / (false_by_bin + _BORROWED_PAIRS)
            views[name] = view.knowing(free[name] / usual[self.bins.index], self.bins)
        return replace(self, by_file=views)

    @property
    def lacks_the_larger_file(self) -> bool:
        """Whether a file has no view, although its records have at most one match."""
        return len(self.by_file) == 1 and self.graph.other.single

    def log_odds(self, model_of: Callable[[View], MarkedMixture]) -> Array:
        """log r for each pair, by a model for each view."""
        log_odds = np.zeros(len(self.graph), dtype=np.float32)
        matches = np.zeros(len(self.bins))
        for view in self.by_file.values():
            model = model_of(view)
            odds, unmatched = model.odds(view.patterns.counts)
            if len(self.by_file) == 2:
                odds = odds / unmatched[:, None]  # which the other view's odds are divided by
            log_odds += np.log(odds).take(
                view.end.each(view.pattern) * len(self.bins) + self.bins.index
            )
            matches += view.end.size * model.matched_by_bin
        log_odds /= len(self.by_file)
        matches /= len(self.by_file)

        if self.lacks_the_larger_file:  # its unmatched share comes from the number of matches
            larger = max(self.graph.a.size, self.graph.b.size)
            log_odds -= np.log1p(-matches.sum() / larger)
        if self.bins.scored:
            log_odds += self._slope_within_bins(matches)
        return log_odds

    def disagreement(self) -> Array:
        """For each bin, the change in log r from the two files' mean number of matches to a's."""
        by_a, by_b = (
            self._level(view.end.size * view.model.matched_by_bin) for view in self.by_file.values()
        )
        return np.asarray((by_a - by_b) / 2)

    def _level(self, matches: Array) -> Array:
        """The log of true over false pairs in each bin."""
        false = np.maximum(self.bins.pairs - matches, 0)
        return np.asarray(np.log((matches + 0.5) / (false + 0.5)))

    def _slope_within_bins(self, matches: Array) -> Array:
        """The trend from bin to bin, carried on within each, with a mean of 0 there."""
        level = np.minimum.accumulate(self._level(matches))
        trend = np.interp(self.bins.depth, self.bins.mean_depth, level)
        return np.asarray(trend - self.bins.means(trend)[self.bins.index])


def telling_ends(graph: Graph) -> dict[Side, End]:
    """The files whose records' numbers of candidates tell the true pairs from the false."""
    single = {name: end for name, end in graph.ends.items() if end.single}
    smallest = min(end.size for end in single.values())
    return {name: end for name, end in single.items() if end.size <= _MUCH_LARGER * smallest}
