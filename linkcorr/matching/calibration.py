"""`Calibration`: a probability for each pair, and how else those might have come out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.matching.graph import Beliefs, Graph
from linkcorr.matching.score_bins import ScoreBins

_MOST_STEPS = 16
"""Of the search for the shift in the log odds that gives a known q."""

_GREATEST_SHIFT = 30.0
_LONGEST_STEP = 3.0
_CLOSE_ENOUGH = 1e-5
"""In q."""


class Alternative(NamedTuple):
    """Other beliefs, ``distance`` standard errors away along one independent line of doubt."""

    beliefs: Beliefs
    distance: float

    @classmethod
    def of(cls, beliefs: Beliefs, distance: float = 1.0) -> Self:
        """Kept in single precision, since there are several and only their differences count."""
        return cls(Beliefs(*(x.astype(np.float32) for x in beliefs)), distance)


class Classes(NamedTuple):
    """The classes of a file's records: ``membership`` [pattern, class], and each one's pattern."""

    membership: Array
    pattern: Array

    @classmethod
    def single(cls, records: int) -> Self:
        """All the records in one class."""
        return cls(np.ones((1, 1)), np.zeros(records, dtype=np.int32))


@dataclass(frozen=True, eq=False)
class Calibration:
    """The beliefs about the pairs of a graph, before any table is looked at.

    ``classes`` says, for each file, which records have common keys and which have rare ones.
    ``source`` completes the sentence "The probabilities come from ...". ``resolved`` says that
    rivals have been removed from the pairs. ``unchecked`` says that they rest on a model of the
    scores, which holds only roughly, and on no label.
    """

    graph: Graph
    bins: ScoreBins
    classes: dict[Side, Classes]
    beliefs: Beliefs
    alternatives: tuple[Alternative, ...]
    source: str
    resolved: bool = False
    unchecked: bool = False

    @property
    def probability(self) -> Array:
        """For each pair, that it is a true match."""
        return self.beliefs.probability

    def deviations(self, figure: Callable[[Array], Array]) -> Array:
        """How far a function of the probabilities moves with one standard error of each doubt."""
        centre = figure(self.probability)
        moves = [(figure(x.probability) - centre) / distance for x, distance in self.alternatives]
        return np.reshape(moves, (len(moves), *centre.shape))

    def given(self, links: Array, q: Array, group: Array | None = None) -> Self:
        """The beliefs by which a known share q of some links is correct.

        If the links are worse than was thought, the log odds of all the pairs fall by one amount.
        If they are better, those of the links alone rise, since they must also beat their rivals.
        Where the links exclude each other q may be out of reach, and the beliefs stop short of it.

        With a ``group`` for every pair, q has an entry for each group.
        """
        if group is None:
            group = np.zeros(len(self.graph), dtype=np.int8)
        group_of_link = group[links]

        def by_group(of_links: Array | None) -> Array:
            return np.bincount(group_of_link, of_links, len(q))

        def shifted(shift: Array) -> Beliefs:
            log_odds = self.beliefs.log_odds + np.minimum(shift, 0)[group]
            log_odds[links] += np.maximum(shift, 0)[group_of_link]
            return self.graph.beliefs(log_odds)

        wanted = q * by_group(None)
        beliefs, w = self.beliefs, self.probability[links]
        gap = wanted - by_group(w)
        slope = by_group(w * (1 - w))

        # The secant method, which bisects instead where it would leave the known bounds.
        shift = np.zeros(len(q))
        low, high = shift - _GREATEST_SHIFT, shift + _GREATEST_SHIFT
        for _ in range(_MOST_STEPS):
            if np.abs(gap).sum() <= _CLOSE_ENOUGH * len(links):
                break
            low = np.where(gap > 0, shift, low)
            high = np.where(gap < 0, shift, high)
            guess = shift + np.clip(gap / np.maximum(slope, 1e-9), -_LONGEST_STEP, _LONGEST_STEP)
            step = np.where((low <= guess) & (guess <= high), guess, (low + high) / 2) - shift
            shift = shift + step
            beliefs = shifted(shift)
            new_gap = wanted - by_group(beliefs.probability[links])
            slope = np.divide(gap - new_gap, step, out=slope, where=step != 0)
            gap = new_gap
        source = f"{self.source}, given q"
        return replace(self, beliefs=beliefs, alternatives=(), source=source, unchecked=False)
