"""Odds for each pair with no labels: the neighbour model with marks, seen from both files.

Seen from file a, a pair's odds hold the chance that its record of b is free. Dividing by b's
unmatched share takes that out, and leaves the odds r that the propagation needs. Where both files
give r, their geometric mean is used.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.progress import steps_of
from linkcorr.linkage.candidates import Side
from linkcorr.linkage.probabilities.calibration import Alternative, Calibration, Classes
from linkcorr.linkage.probabilities.end import End
from linkcorr.linkage.probabilities.graph import Beliefs, Graph
from linkcorr.linkage.probabilities.hidden import hidden_matches
from linkcorr.linkage.probabilities.score_bins import ScoreBins
from linkcorr.neighbours.marked import MarkedMixture
from linkcorr.neighbours.patterns import Patterns

_CLASSES = 10
_CRUDE_CLASSES = 4
_MOST_PATTERNS = 5000

_STEPS = 100
_STEPS_WITH_ONE_BIN = 500
"""With one bin EM needs more steps, and each costs next to nothing."""

_STEPS_FOR_THE_DIRECTION = 30
"""Enough to see whether the high scores or the low ones are the better."""

_SCALINGS = 4
"""The rounds in which a bin's odds are scaled until it holds its hidden matches."""

_MUCH_LARGER = 2
"""Most records of a file this much larger than the other have no match, and tell little."""

NUDGE = 0.1
"""A change in the log odds, by which to see how the probabilities respond."""

_GREATEST_SHIFT = 0.3
"""In log odds; see `LabelFree._shift`."""

ODDS_ERROR = 0.15
"""The standard error, in log odds, that is allowed for scores that do not follow the model."""


@dataclass(frozen=True, eq=False)
class View:
    """The pairs as the records of one file see them. ``pattern`` has each record's pattern."""

    end: End
    patterns: Patterns
    pattern: Array

    @cached_property
    def sample(self) -> Patterns:
        """The patterns that are fitted."""
        return self.patterns.thinned(_MOST_PATTERNS)

    @property
    def steps(self) -> int:
        """The number of steps of EM."""
        return _STEPS if self.patterns.counts.shape[1] > 1 else _STEPS_WITH_ONE_BIN

    @cached_property
    def model(self) -> MarkedMixture:
        """The fit."""
        return MarkedMixture.start(self.sample, _CLASSES).fit(self.sample, self.steps)

    def crude_model(self) -> MarkedMixture:
        """A fit with few classes, which are all equally likely to find their match."""
        start = MarkedMixture.start(self.sample, _CRUDE_CLASSES)
        return start.fit(self.sample, self.steps, common_p=True)

    def gain_by_reversing(self) -> float:
        """How much more likely the counts are, in log units, if the lower scores are the better."""
        forwards = self.sample
        backwards = replace(forwards, counts=forwards.counts[:, ::-1])

        def log_likelihood(patterns: Patterns) -> float:
            start = MarkedMixture.start(patterns, _CRUDE_CLASSES)
            return start.fit(patterns, _STEPS_FOR_THE_DIRECTION).log_likelihood(patterns)

        return (log_likelihood(backwards) - log_likelihood(forwards)) / forwards.design_effect

    def pushed_model(self, z: float) -> MarkedMixture:
        """The fit with z standard errors more matches."""
        return self.model.pushed(self.sample, z, self.steps // 2)


class LabelFree:
    """The fit of the neighbour model with marks to a graph, and the fits that test it."""

    def __init__(self, graph: Graph, bins: ScoreBins) -> None:
        self.graph, self.bins = graph, bins
        self.views: dict[Side, View] = {
            name: View(end, *Patterns.of(end.record, end.size, bins.index))
            for name, end in telling_ends(graph).items()
        }
        self.graph = graph.minding_cycles(self._shifted(lambda view: view.model, 0))

    @cached_property
    def beliefs(self) -> Beliefs:
        """By the fit itself."""
        return self.graph.beliefs(self._log_odds(lambda view: view.model))

    @cached_property
    def hidden(self) -> Array:
        """For each bin, by how much its log odds may be too low; see `hidden_matches`."""
        w, shift = self.beliefs.probability, np.zeros(len(self.bins))
        more = hidden_matches(self.graph, self.bins, w)
        if not more.any():
            return shift
        wanted = self.bins.totals(w) + more
        for _ in range(_SCALINGS):
            shift += np.where(more > 0, np.log(wanted / self.bins.totals(w)), 0)
            w = self._near(self.beliefs.log_odds + shift[self.bins.index]).probability
        return shift

    def crude_probability(self) -> Array:
        """By the cruder fit."""
        return self._near(self._log_odds(View.crude_model)).probability

    @cached_property
    def classes(self) -> dict[Side, Classes]:
        """The classes of each file's records."""
        classes = {name: Classes.single(end.size) for name, end in self.graph.ends.items()}
        for name, view in self.views.items():
            classes[name] = Classes(view.model.classes(view.patterns.counts), view.pattern)
        return classes

    @cached_property
    def calibration(self) -> Calibration:
        """The fit, with its doubts: the noise, the two files' disagreement, and the model."""
        # The upper and the lower limit lie 2 standard errors away, and share one variance.
        doubts: list[tuple[Callable[[], Array], float]] = [
            (lambda: self._log_odds(lambda view: view.pushed_model(-2)), 2 * np.sqrt(2)),
            (lambda: self._log_odds(lambda view: view.pushed_model(2)), 2 * np.sqrt(2)),
        ]
        if len(self.views) == 2:
            doubts.append((self._as_one_file_counts, 1))
        if len(self.bins) > 1:
            doubts.append((lambda: self.beliefs.log_odds + ODDS_ERROR, 1))
        if self.hidden.any():
            doubts.append((lambda: self.beliefs.log_odds + self.hidden[self.bins.index], 1))
        alternatives = tuple(
            Alternative.of(self._near(log_odds()), distance)
            for log_odds, distance in steps_of(doubts, "Calibrating")
        )
        source = "the pairs alone, by the neighbour model with marks"
        return Calibration(self.graph, self.bins, self.classes, self.beliefs, alternatives, source)

    def _near(self, log_odds: Array) -> Beliefs:
        """The beliefs at other odds, with the propagation started from the fit's messages."""
        nu = self.beliefs.nu * np.exp(np.clip(log_odds - self.beliefs.log_odds, -5, 5) / 2)
        return self.graph.beliefs(log_odds, near=nu)

    def _log_odds(self, model_of: Callable[[View], MarkedMixture]) -> Array:
        """log r for each pair, by a model for each view."""
        return self._shifted(model_of, self._shift)

    def _shifted(self, model_of: Callable[[View], MarkedMixture], shift: float) -> Array:
        """The same with any value in place of `_shift`."""
        log_odds = np.zeros(len(self.graph))
        matches = np.zeros(len(self.bins))
        for view in self.views.values():
            model = model_of(view)
            odds, unmatched = model.odds(view.patterns.counts)
            if len(self.views) == 2:
                odds = odds / unmatched[:, None]  # which the other view's odds are divided by
            log_odds += np.log(odds)[view.pattern[view.end.record], self.bins.index]
            matches += view.end.size * model.matched_by_bin
        log_odds /= len(self.views)
        matches /= len(self.views)

        if len(self.views) == 1 and self.graph.other.single:
            # The larger file has no view, so its unmatched share comes from the number of matches.
            larger = max(self.graph.a.size, self.graph.b.size)
            log_odds += shift - np.log1p(-matches.sum() / larger)
        if len(self.bins) > 1:
            log_odds += self._slope_within_bins(matches)
        return log_odds

    @cached_property
    def _shift(self) -> float:
        """With one view, what makes the propagation find as many matches as that view did.

        The larger file's unmatched share is only near that of its records that are candidates.
        """
        if len(self.views) == 2 or not self.graph.other.single:
            return 0.0
        (view,) = self.views.values()
        found, with_a_nudge = (
            self.graph.beliefs(self._shifted(lambda view: view.model, x)).probability.sum()
            for x in (0, NUDGE)
        )
        gap = view.end.size * view.model.matched_by_bin.sum() - found
        shift = NUDGE * gap / max(with_a_nudge - found, 1e-9)
        return float(np.clip(shift, -_GREATEST_SHIFT, _GREATEST_SHIFT))

    def _as_one_file_counts(self) -> Array:
        """log r, moved in each bin from the two files' mean number of matches to that of one."""
        by_a, by_b = (
            self._level(view.end.size * view.model.matched_by_bin) for view in self.views.values()
        )
        return np.asarray(self.beliefs.log_odds + ((by_a - by_b) / 2)[self.bins.index])

    def _level(self, matches: Array) -> Array:
        """The log of true over false pairs in each bin."""
        false = np.maximum(np.bincount(self.bins.index) - matches, 0)
        return np.asarray(np.log((matches + 0.5) / (false + 0.5)))

    def _slope_within_bins(self, matches: Array) -> Array:
        """The trend from bin to bin, carried on within each, with a mean of 0 there."""
        level = np.minimum.accumulate(self._level(matches))
        trend = np.interp(self.bins.depth, self.bins.means(self.bins.depth), level)
        return np.asarray(trend - self.bins.means(trend)[self.bins.index])


def telling_ends(graph: Graph) -> dict[Side, End]:
    """The files whose records' numbers of candidates tell the true pairs from the false."""
    single = {name: end for name, end in graph.ends.items() if end.single}
    smallest = min(end.size for end in single.values())
    return {name: end for name, end in single.items() if end.size <= _MUCH_LARGER * smallest}
