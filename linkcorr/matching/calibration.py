"""`Calibration`: a probability for each pair, and how else those might have come out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.matching.graph import Graph

_MOST_STEPS = 16
_GREATEST_SHIFT = 30.0
_LONGEST_STEP = 3.0
_CLOSE_ENOUGH = 1e-5
"""The gap in q that ends the search, in `Calibration.given`, for a shift in the log odds."""


class Alternative(NamedTuple):
    """Other probabilities, ``distance`` standard errors away along an independent doubt."""

    probability: Array
    distance: float = 1.0


def margin_of_the_matches(w: Array, alternatives: Iterable[Alternative]) -> float:
    """Two standard errors of the expected number of matches, as a share of that number."""
    matches = w.sum()
    moves = [(other.sum(dtype=float) - matches) / distance for other, distance in alternatives]
    return float(2 * np.linalg.norm(moves) / matches)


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
    """The odds and the probability of each pair of a graph, before any column is looked at.

    ``classes`` says, for each file, which records have common keys and which have rare ones.
    ``source`` completes the sentence "The probabilities come from ...". ``scored`` says that they
    rest on a model of the scores, which holds only roughly. ``remarks`` are further sentences for a
    summary.
    """

    graph: Graph
    classes: dict[Side, Classes]
    log_odds: Array
    probability: Array
    alternatives: tuple[Alternative, ...]
    source: str
    scored: bool
    remarks: tuple[str, ...] = ()

    @cached_property
    def as_copy(self) -> Array | None:
        """The chance that each pair is true but not counted, since it repeats a person; or None."""
        if self.graph.is_link is None:
            return None
        beliefs = self.graph.beliefs(self.log_odds)
        return np.asarray(beliefs.true - beliefs.probability)

    def deviations(self, figure: Callable[[Array], Array]) -> Array:
        """How far a function of the probabilities moves with one standard error of each doubt."""
        centre = figure(self.probability)
        moves = [(figure(x) - centre) / distance for x, distance in self.alternatives]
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
        by_group = partial(np.bincount, group_of_link, minlength=len(q))

        wanted = q * by_group()
        log_odds, probability, w = self.log_odds, self.probability, self.probability[links]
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
            log_odds = self.log_odds + np.minimum(shift, 0)[group]
            log_odds[links] += np.maximum(shift, 0)[group_of_link]
            probability = self.graph.beliefs(log_odds).probability
            new_gap = wanted - by_group(probability[links])
            slope = np.divide(gap - new_gap, step, out=slope, where=step != 0)
            gap = new_gap
        return replace(self, log_odds=log_odds, probability=probability, alternatives=())
