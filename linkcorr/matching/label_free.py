"""Probabilities with no labels: the neighbour model with marks, and the doubts about it.

It is fitted twice. A crude fit to the counts alone shows which candidates other records have taken,
and the full fit uses that.
"""

from functools import cached_property

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.common.loops import steps_of
from linkcorr.matching.calibration import Alternative, Calibration, Classes
from linkcorr.matching.duplicates import Duplicates
from linkcorr.matching.graph import Beliefs, Graph
from linkcorr.matching.low_scores import LowScores, hidden_matches
from linkcorr.matching.perturbation import NUDGE, Perturbation
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.matching.views import Views

_SCALINGS = 4
"""The rounds in which a bin's odds are scaled until it holds its hidden matches."""

_GREATEST_SHIFT = 0.3
"""The most that `LabelFree._shift` may add to the log odds, or take from them."""

_WITHOUT_THE_CEILING = 3
"""How many standard errors away the fit would lie without the linker's ceiling."""

_ODDS_ERROR = 0.15
"""The standard error, in log odds, that is allowed for scores that do not follow the model."""

_BORROWED_PAIRS = 5
"""A bin's false pairs are taken to include this many like those of all the bins."""


class LabelFree:
    """The fit of the neighbour model with marks to a graph.

    ``linker`` has the linker's own probabilities, if it gave any. The ``log_odds`` are those of the
    ``views``, plus one ``shift``, plus what the linker's ceiling has ``lowered`` each bin by.
    """

    def __init__(
        self, graph: Graph, bins: ScoreBins, linker: Array | None, duplicates: Duplicates
    ) -> None:
        self.bins, self.linker, self.duplicates = bins, linker, duplicates
        self.odds_error = _ODDS_ERROR if bins.scored else 0.0
        self.crude_views = Views.crude(graph, bins, duplicates.redundant)
        self.views, self.crudely_correct = _full_fit(self.crude_views, duplicates)

        log_odds = self.views.log_odds()
        self.graph = duplicates.allowed_in(graph, log_odds).minding_cycles(log_odds)
        self.shift = self._shift(log_odds)
        log_odds += self.shift
        beliefs = self.graph.beliefs(log_odds)
        self.lowered = np.zeros(len(bins))
        if linker is not None:
            self.lowered = LowScores(graph, bins, beliefs.probability).under_the_ceiling(linker)
            log_odds += self.lowered[bins.index]
            beliefs = self.graph.beliefs(log_odds, start=beliefs.nu)
        self.log_odds, self.probability = log_odds, beliefs.probability
        self.perturbation = Perturbation(self.graph, beliefs)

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
            classes[name] = Classes(view.model.classes(view.counts), view.pattern)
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
            scored=self.bins.scored,
            remarks=self.duplicates.remarks,
        )

    @cached_property
    def doubts_of_the_model(self) -> list[Alternative]:
        """The probabilities if the model were wrong in each of several ways."""
        # Each is a change in the log odds of every bin, and its distance in standard errors.
        doubts = [(self.hidden, 1), (-self.lowered, _WITHOUT_THE_CEILING)]
        if len(self.views.by_file) == 2:
            doubts.append((self.views.disagreement(), 1))
        doubts.append((np.hypot(self.duplicates.error, self.odds_error), 1))
        if self.bins.scored:
            low = LowScores(self.graph, self.bins, self.probability)
            if self.linker is None:
                doubts.append((low.with_more_coincidences(), 1))
            else:
                doubts.append((low.towards_the_linker(self.linker), 1))
        return [
            Alternative(self._moved(change), distance)
            for change, distance in steps_of(doubts, "Calibrating")
            if change.any()
        ]

    def _pushed(self, z: float) -> Array:
        """The probabilities by the fit with z standard errors more matches."""
        log_odds = self.views.pushed(z).log_odds()
        return self.perturbation.at(log_odds + (self.shift + self.lowered)[self.bins.index])

    def _moved(self, by_bin: Array) -> Array:
        """The probabilities after a change in the log odds of each bin."""
        return self.perturbation.moved(by_bin.astype(np.float32)[self.bins.index])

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
        gap = view.matches.sum() - found
        shift = NUDGE * gap / max(with_a_nudge - found, 1e-9)
        return float(np.clip(shift, -_GREATEST_SHIFT, _GREATEST_SHIFT))


def _full_fit(crude: Views, duplicates: Duplicates) -> tuple[Views, float]:
    """The views of the full fit, and how many of the usual links are correct by the crude one."""
    log_odds = crude.log_odds()
    graph = duplicates.allowed_in(crude.graph, log_odds)
    beliefs = graph.beliefs(log_odds)
    correct = float(beliefs.probability[duplicates.usual_links].sum())
    return crude.refitted(_availability(graph, crude.bins, beliefs)), correct


def _availability(graph: Graph, bins: ScoreBins, beliefs: Beliefs) -> dict[Side, Array]:
    """As `Patterns` defines it, for each file's candidates. Empty if it is no fresh evidence."""
    w = beliefs.probability
    if not bins.scored or not graph.other.single or _doubt_lies_in_blocks(graph, w):
        return {}
    availability, false = graph.free_candidates(beliefs), 1 - w
    false_by_bin = bins.totals(false)
    for free in availability.values():
        free_by_bin = bins.totals(free * false)
        borrowed = _BORROWED_PAIRS * free_by_bin.sum() / false_by_bin.sum()
        free /= ((free_by_bin + borrowed) / (false_by_bin + _BORROWED_PAIRS))[bins.index]
    return availability


def _doubt_lies_in_blocks(graph: Graph, w: Array) -> bool:
    """Whether the doubt is mostly of how to pair off records that all have the same candidates.

    That is so with one blocking key and weak scores. A candidate is then taken by another record
    only because its own record took a different one, and its availability is no fresh evidence.
    """
    # A record of a is taken to be in a block if all its candidates have equally many pairs.
    pairs_of_b = graph.b.each(graph.b.counts().astype(np.float32))
    in_a_block = graph.a.least(pairs_of_b) == -graph.a.least(-pairs_of_b)
    torn_at_both_ends = np.minimum(w, np.minimum(graph.a.rivals(w), graph.b.rivals(w)))
    return bool(torn_at_both_ends[graph.a.each(in_a_block)].sum() > w @ (1 - w) / 2)
