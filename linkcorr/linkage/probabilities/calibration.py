"""`Calibration`: a probability for each pair, and how else those might have come out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.linkage.candidates import Side
from linkcorr.linkage.probabilities.graph import Beliefs, Graph
from linkcorr.linkage.probabilities.score_bins import ScoreBins

_NEWTON_STEPS = 30
_CLOSE_ENOUGH = 1e-5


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
    ``source`` completes the sentence "The probabilities come from ...".
    """

    graph: Graph
    bins: ScoreBins
    classes: dict[Side, Classes]
    beliefs: Beliefs
    alternatives: tuple[Alternative, ...]
    source: str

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
        """The nearest beliefs by which a known share q of some links is correct.

        Nearest in the sense of Kullback and Leibler: one number is added to the log odds of all the
        links in a group, and q has an entry for each group. Where the links exclude each other,
        q may be out of reach, and the beliefs stop short of it.
        """
        group = np.zeros(len(links), dtype=np.intp) if group is None else group
        wanted = q * np.bincount(group, minlength=len(q))
        beliefs = self.beliefs
        for _ in range(_NEWTON_STEPS):
            w = beliefs.probability[links]
            gap = wanted - np.bincount(group, w, len(q))
            if np.abs(gap).sum() <= _CLOSE_ENOUGH * len(links):
                break
            slope = np.bincount(group, w * (1 - w), len(q)) + 1e-9
            log_odds = beliefs.log_odds.copy()
            log_odds[links] += np.clip(gap / slope, -1.5, 1.5)[group]
            beliefs = self.graph.beliefs(log_odds, near=beliefs.nu)
        return replace(self, beliefs=beliefs, alternatives=())
