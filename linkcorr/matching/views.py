"""The pairs as each file's records see them, and the odds r that follow from those views.

Seen from file a, a pair's odds hold the chance that its record of b is free. Dividing by b's
unmatched share takes that out, and leaves the odds r that the propagation needs. Where both files
give r, their geometric mean is used.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Side
from linkcorr.matching.graph import Graph
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.neighbours.marked import MarkedMixture, Patterns

_CLASSES = 10
_CRUDE_CLASSES = 4
_MOST_PATTERNS = 5000

_STEPS_FOR_THE_DIRECTION = 30
"""Enough to see whether the high scores or the low ones are the better."""

_MUCH_LARGER = 2
"""Most records of a file this much larger than the other have no match, and tell little."""


@dataclass(frozen=True, eq=False)
class View:
    """One file's ``counts`` [pattern, bin], and each record's ``pattern``.

    The ``model`` was fitted to a ``sample`` of the patterns.
    """

    end: End
    counts: Array
    pattern: Array
    sample: Patterns
    model: MarkedMixture

    @property
    def matches(self) -> Array:
        """The number of true pairs in each bin, by the model."""
        return self.end.size * self.model.matched_by_bin

    def gain_by_reversing(self) -> float:
        """How much more likely the counts are, in log units, if the lower scores are the better."""

        def log_likelihood(patterns: Patterns) -> float:
            start = MarkedMixture.start(patterns, _CRUDE_CLASSES)
            return start.fit(patterns, _STEPS_FOR_THE_DIRECTION).log_likelihood(patterns)

        gain = log_likelihood(self.sample.reversed()) - log_likelihood(self.sample)
        return gain / self.sample.design_effect


@dataclass(frozen=True, eq=False)
class Views:
    """The views of a graph's `telling_ends`. Only the ``counted`` pairs are in their counts."""

    graph: Graph
    bins: ScoreBins
    counted: Array | slice
    by_file: dict[Side, View]

    @classmethod
    def crude(cls, graph: Graph, bins: ScoreBins, redundant: Array) -> Self:
        """The fit to the counts alone, without the ``redundant`` pairs, which are copies of others.

        It has few classes, which are all equally likely to find their match.
        """
        counted, views = ~redundant if redundant.any() else slice(None), {}
        for name, end in telling_ends(graph).items():
            patterns, pattern = Patterns.of(end.record[counted], end.size, bins.index[counted])
            sample = patterns.thinned(_MOST_PATTERNS)
            model = _fit(sample, _CRUDE_CLASSES, common_p=True)
            views[name] = View(end, patterns.counts, pattern, sample, model)
        return cls(graph, bins, counted, views)

    def refitted(self, availability: dict[Side, Array]) -> Self:
        """The full fit. A file with no ``availability`` of its candidates has its counts alone."""
        views = {}
        for name, view in self.by_file.items():
            sample = view.sample
            if name in availability:
                of_pairs = view.end.record, self.bins.index, availability[name]
                record, bin_, free = (x[self.counted] for x in of_pairs)
                sample = Patterns.of(record, view.end.size, bin_, free)[0].thinned(_MOST_PATTERNS)
            views[name] = replace(view, sample=sample, model=_fit(sample, _CLASSES))
        return replace(self, by_file=views)

    def pushed(self, z: float) -> Self:
        """The fit with z standard errors more matches."""
        steps = 30 if self.bins.scored else 250  # see `_fit`
        views = {
            name: replace(view, model=view.model.pushed(view.sample, z, steps))
            for name, view in self.by_file.items()
        }
        return replace(self, by_file=views)

    @property
    def lacks_the_larger_file(self) -> bool:
        """Whether a file has no view, although its records have at most one match."""
        return len(self.by_file) == 1 and self.graph.other.single

    def log_odds(self) -> Array:
        """log r for each pair."""
        log_odds = np.zeros(len(self.graph), dtype=np.float32)
        for view in self.by_file.values():
            odds, unmatched = view.model.odds(view.counts)
            if len(self.by_file) == 2:  # in a geometric mean, either view may take the divisor
                odds = odds / unmatched[:, None]
            log_odds += np.log(odds).take(
                view.end.each(view.pattern) * len(self.bins) + self.bins.index
            )
        log_odds /= len(self.by_file)

        matches = np.mean([view.matches for view in self.by_file.values()], axis=0)
        if self.lacks_the_larger_file:  # its unmatched share comes from the number of matches
            larger = max(self.graph.a.size, self.graph.b.size)
            log_odds -= np.log1p(-matches.sum() / larger)
        if self.bins.scored:
            log_odds += self._slope_within_bins(matches)
        return log_odds

    def disagreement(self) -> Array:
        """For each bin, the change in log r from the two files' mean number of matches to a's."""
        by_a, by_b = (self._log_odds_of_bins(view.matches) for view in self.by_file.values())
        return np.asarray((by_a - by_b) / 2)

    def _log_odds_of_bins(self, matches: Array) -> Array:
        """The log of true over false pairs in each bin."""
        false = np.maximum(self.bins.pairs - matches, 0)
        return np.asarray(np.log((matches + 0.5) / (false + 0.5)))

    def _slope_within_bins(self, matches: Array) -> Array:
        """The trend from bin to bin, carried on within each, with a mean of 0 there."""
        falling = np.minimum.accumulate(self._log_odds_of_bins(matches))
        trend = np.interp(self.bins.depth, self.bins.mean_depth, falling)
        return np.asarray(trend - self.bins.means(trend)[self.bins.index])


def _fit(sample: Patterns, classes: int, *, common_p: bool = False) -> MarkedMixture:
    """With one bin EM creeps, and a step costs next to nothing. So it then takes many."""
    steps, tolerance = (200, 1e-4) if sample.counts.shape[1] > 1 else (500, 0)
    start = MarkedMixture.start(sample, classes)
    return start.fit(sample, steps, common_p=common_p, tolerance=tolerance)


def telling_ends(graph: Graph) -> dict[Side, End]:
    """The files whose records' numbers of candidates tell the true pairs from the false."""
    single = {name: end for name, end in graph.ends.items() if end.single}
    smallest = min(end.size for end in single.values())
    return {name: end for name, end in single.items() if end.size <= _MUCH_LARGER * smallest}
