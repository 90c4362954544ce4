"""Probabilities with no labels: the neighbour model with marks, and the doubts about it.

It is fitted twice. A crude fit to the counts alone shows which candidates other records have taken,
and the full fit uses that.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.common.loops import steps_of
from linkcorr.matching.calibration import Alternative, Calibration, Classes
from linkcorr.matching.duplicates import Duplicates
from linkcorr.matching.graph import Graph
from linkcorr.matching.nearby import NUDGE, Nearby, with_odds_times
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.matching.views import Views

_SCALINGS = 4
"""The rounds in which a bin's odds are scaled until it holds its hidden matches."""

_GREATEST_SHIFT = 0.3
"""In log odds; see `LabelFree._shift`."""

_WITHOUT_THE_CEILING = 3
"""How many standard errors away the fit would lie without the linker's ceiling."""

_ODDS_ERROR = 0.15
"""The standard error, in log odds, that is allowed for scores that do not follow the model."""

_HEADROOM = 1.5
"""The ceiling, as a multiple of the linker's odds."""

_LINKER_S_DISTANCE = 3
"""In standard errors, from the fit to the matches that the linker's odds would give."""

_MOST_IN_DOUBT = 0.8
"""As a share of the matches that could be coincidences."""

_GREATEST_LOG_FACTOR = 20
_STEPS = 3
_LONGEST_STEP = 3
_TINY = 1e-3

_LEAST_TAKEN = 20
"""Of the pairs between two taken records, by which the estimate is divided."""

_OVERSHOOT = 1.5
"""An estimate this far above the number of free records only shows that those cluster."""


class LabelFree:
    """The fit of the neighbour model with marks to a graph, and the fits that test it.

    ``linker`` has the linker's own probabilities, if it gave any.
    """

    def __init__(
        self, graph: Graph, bins: ScoreBins, linker: Array | None, duplicates: Duplicates
    ) -> None:
        self.bins, self.linker, self.duplicates = bins, linker, duplicates
        self.odds_error = _ODDS_ERROR if len(bins) > 1 else 0.0
        self.counts_alone = Views.of(graph, bins, duplicates.redundant)
        self.crudely_correct, self.views = _crude_fit(self.counts_alone, duplicates)

        log_odds = self.views.log_odds(lambda view: view.model)
        self.graph = duplicates.allowed_in(graph, log_odds).minding_cycles(log_odds)
        self.shift = self._shift(log_odds)
        log_odds += self.shift
        beliefs = self.graph.beliefs(log_odds)
        self.lowered = np.zeros(len(bins))
        if linker is not None:
            self.lowered = self._low_scores(beliefs.probability).under_the_ceiling(linker)
            log_odds += self.lowered[bins.index]
            beliefs = self.graph.beliefs(log_odds, start=beliefs.nu)
        self.log_odds, self.probability = log_odds, beliefs.probability
        self.nearby = Nearby(self.graph, beliefs)

    @cached_property
    def hidden(self) -> Array:
        """For each bin, by how much its log odds may be too low; see `hidden_matches`."""
        w, shift = self.probability, np.zeros(len(self.bins))
        more = hidden_matches(self.graph, self.bins, w)
        if not more.any():
            return shift
        wanted = self.bins.totals(w) + more
        for _ in range(_SCALINGS):
            shift += np.where(more > 0, np.log(wanted / self.bins.totals(w)), 0)
            w = self._moved(shift)
        return shift

    @cached_property
    def classes(self) -> dict[Side, Classes]:
        """The classes of each file's records."""
        classes = {name: Classes.single(end.size) for name, end in self.graph.ends.items()}
        for name, view in self.views.by_file.items():
            classes[name] = Classes(view.model.classes(view.patterns.counts), view.pattern)
        return classes

    @cached_property
    def calibration(self) -> Calibration:
        """The fit, with its doubts: those of chance, and those of the model."""
        # The upper and the lower limit lie 2 standard errors away, and share one variance.
        limits = [Alternative(self._pushed(z), 2 * np.sqrt(2)) for z in (-2, 2)]
        copies = self.duplicates.doubts(self.graph, self.log_odds)
        return Calibration(
            graph=self.graph,
            classes=self.classes,
            log_odds=self.log_odds,
            probability=self.probability,
            alternatives=(*limits, *copies, *self.doubts_of_the_model),
            source="the pairs alone, by the neighbour model with marks",
            scored=len(self.bins) > 1,
            remarks=self.duplicates.remarks,
        )

    @cached_property
    def doubts_of_the_model(self) -> list[Alternative]:
        """Each is a change in the log odds of every bin, and its distance in standard errors."""
        doubts = [(self.hidden, 1), (-self.lowered, _WITHOUT_THE_CEILING)]
        if len(self.views.by_file) == 2:
            doubts.append((self.views.disagreement(), 1))
        doubts.append((np.hypot(self.duplicates.error, self.odds_error), 1))
        if len(self.bins) > 1:
            if self.linker is None:
                doubts.append((self._low_scores(self.probability).with_more_coincidences(), 1))
            else:
                doubts.append(
                    (self._low_scores(self.probability).towards_the_linker(self.linker), 1)
                )
        return [
            Alternative(self._moved(change), distance)
            for change, distance in steps_of(doubts, "Calibrating")
            if change.any()
        ]

    def _low_scores(self, w: Array) -> "LowScores":
        return LowScores(self.bins, w, self.graph.both_unmatched(w))

    def _pushed(self, z: float) -> Array:
        """The probabilities by the fit with z standard errors more matches."""
        log_odds = self.views.log_odds(lambda view: view.pushed_model(z))
        return self.nearby.at(log_odds + (self.shift + self.lowered)[self.bins.index])

    def _moved(self, by_bin: Array) -> Array:
        """The probabilities after a change in the log odds of each bin."""
        return self.nearby.moved(by_bin.astype(np.float32)[self.bins.index])

    def _shift(self, log_odds: Array) -> float:
        """With one view, what makes the propagation find as many matches as that view did.

        The larger file's unmatched share is only near that of its records that are candidates.
        """
        if not self.views.lacks_the_larger_file:
            return 0.0
        (view,) = self.views.by_file.values()
        found, with_a_nudge = (
            self.graph.beliefs(log_odds + x).probability.sum() for x in (0, NUDGE)
        )
        gap = view.end.size * view.model.matched_by_bin.sum() - found
        shift = NUDGE * gap / max(with_a_nudge - found, 1e-9)
        return float(np.clip(shift, -_GREATEST_SHIFT, _GREATEST_SHIFT))


def _crude_fit(views: Views, duplicates: Duplicates) -> tuple[float, Views]:
    """How many of the usual links it takes to be correct, and the views for the full fit."""
    log_odds = views.log_odds(lambda view: view.crude_model)
    graph = duplicates.allowed_in(views.graph, log_odds)
    beliefs = graph.beliefs(log_odds)
    has_scores = len(views.bins) > 1
    if has_scores and graph.other.single and not _doubt_lies_in_blocks(graph, beliefs.probability):
        views = replace(views, graph=graph).knowing(beliefs)
    return float(beliefs.probability[duplicates.counted].sum()), views


def _doubt_lies_in_blocks(graph: Graph, w: Array) -> bool:
    """Whether the doubt is mostly of how to pair off records that all have the same candidates.

    That is so with one blocking key and weak scores. A candidate is then taken by another record
    only because its own record took a different one, and its availability is no fresh evidence.
    """
    of_the_candidate = graph.b.each(graph.b.counts().astype(np.float32))
    in_a_block = graph.a.least(of_the_candidate) == -graph.a.least(-of_the_candidate)
    torn_at_both_ends = np.minimum(w, np.minimum(graph.a.rivals(w), graph.b.rivals(w)))
    return bool(torn_at_both_ends[graph.a.each(in_a_block)].sum() > w @ (1 - w) / 2)


class LowScores:
    """The matches among the low scores, where the counts of candidates say least.

    If the files overlap only in part, many a false pair joins two records that have no match. Such
    a coincidence looks just like a true pair. The neighbour model knows only how many there should
    be, and errs by chance. A score that rewards rare values misleads it further: a value is rarest
    when only these two records have it, so the coincidences gather at one score.

    The linker's own probabilities know what was compared. Among the high scores they are often far
    too sure, but among the low ones they are seldom far too small. So there they set a ceiling.

    The bins from the first in which most pairs are false, by the probabilities w.

    The high scores reach down to that bin too. Each method gives a change in the log odds of every
    bin, which is 0 above the low ones.
    """

    def __init__(self, bins: ScoreBins, w: Array, both_unmatched: float) -> None:
        self.bins, self.w, self.both_unmatched = bins, w, both_unmatched
        self.found, pairs = bins.totals(w), bins.pairs
        first_low = np.argmax(np.append(self.found < pairs / 2, True))
        self.is_low = np.arange(len(bins)) >= first_low
        self.is_high = np.arange(len(bins)) <= first_low
        self.coincidences = self.both_unmatched * pairs

    def under_the_ceiling(self, linker: Array) -> Array:
        """Take away what exceeds the linker's odds.

        If it finds fewer matches than we do among the high scores, its prior may be too low, or we
        may have taken coincidences for matches there too. So its odds are raised half-way.
        """
        factor = _HEADROOM * np.sqrt(max(self._factor_at_high_scores(linker), 1))
        return self._adding(np.minimum(self._gap(factor, linker), 0))

    def towards_the_linker(self, linker: Array) -> Array:
        """A doubt: the odds may fall as the linker's do, short of doubling these matches."""
        gap = self._gap(self._factor_at_high_scores(linker), linker)
        more, found = gap[self.is_low].sum(), self.found[self.is_low].sum()
        if more > found:
            gap *= found / more
        return self._adding(gap / _LINKER_S_DISTANCE)

    def with_more_coincidences(self) -> Array:
        """A doubt where there is no ceiling. It grows as the files overlap less."""
        share = min(2 * self.both_unmatched, _MOST_IN_DOUBT)
        return self._adding(-share * np.minimum(self.found, self.coincidences))

    def _gap(self, factor: float, linker: Array) -> Array:
        """The linker's matches less ours, as far as coincidences can explain it."""
        gap = self.bins.totals(with_odds_times(factor, linker)) - self.found
        return np.clip(gap, -self.coincidences, self.coincidences)

    def _factor_at_high_scores(self, linker: Array) -> float:
        """What the linker's odds must be multiplied by, to find as many matches there as we do."""
        p, matches = linker[self.is_high[self.bins.index]], self.found[self.is_high].sum()

        def excess(log_factor: float) -> float:
            return float(with_odds_times(np.exp(log_factor), p).sum() - matches)

        low, high = -_GREATEST_LOG_FACTOR, _GREATEST_LOG_FACTOR
        if excess(low) >= 0 or excess(high) <= 0:  # its probabilities were rounded to 0 or 1
            return 1.0
        return float(np.exp(brentq(excess, low, high, xtol=0.01)))

    def _adding(self, matches: Array) -> Array:
        """The change in the log odds that adds some matches to each low bin.

        It is found by Newton's method on the log of a bin's matches, which is all but linear in it.
        """
        wanted = self.found + np.where(self.is_low, matches, 0) + _TINY
        change = np.zeros(len(self.bins))
        for _ in range(_STEPS):
            w = with_odds_times(np.exp(change)[self.bins.index], self.w)
            got, doubt = self.bins.totals(w) + _TINY, self.bins.totals(w * (1 - w)) + _TINY
            change += np.clip(np.log(wanted / got) * got / doubt, -_LONGEST_STEP, _LONGEST_STEP)
        return np.where(self.is_low & (matches != 0), change, 0)


def hidden_matches(graph: Graph, bins: ScoreBins, w: Array) -> Array:
    """For each bin, how many more matches it may hold than w gives it.

    A linker that only asks whether fields agree has few scores, and a low one such as "the same
    surname" may hold many pairs for each record. A record's count there is mostly the frequency of
    its name, and one true match more cannot be seen in it. The neighbour model then finds too few.

    They show in another way. Let x and y be the chances that a pair's two records are taken by
    matches with better scores. For a false pair these are independent, and for a true pair both are
    0. So the share of true pairs in the level is cov(x, y) / E(x y). That is too high where free
    records cluster, and so it serves as a doubt, and not as the answer.
    """
    found, more = bins.totals(w), np.zeros(len(bins))
    if not graph.other.single:
        return more
    crowded = bins.is_one_score & (bins.pairs > graph.most_matches)
    for level in np.flatnonzero(crowded):
        better = np.where(bins.index < level, w, 0)
        here = bins.index == level
        x, y = (end.totals(better)[end.record[here]] for end in (graph.a, graph.b))
        if x @ y >= _LEAST_TAKEN:
            share = 1 - x.mean() * y.mean() / np.mean(x * y)
            more[level] = max(share * len(x) - found[level], 0)
    room = graph.most_matches - found.sum()
    if more.sum() <= _OVERSHOOT * room:
        return more
    return np.zeros(len(bins))
