"""What is believed of the pairs before any column is looked at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, End, Ends, Side

NEGLIGIBLE = 1e-4
"""A pair under this probability is counted among the false ones, and has no row."""

_STAND_INS = 10


class Calibrated(Protocol):
    """What an analysis needs of a calibration."""

    @property
    def graph(self) -> Ends:
        """The candidate pairs."""

    @property
    def probability(self) -> Array:
        """For each pair, that it is a true match."""

    @property
    def log_odds(self) -> Array:
        """For each pair, before its rivals are allowed for."""

    @property
    def alternatives(self) -> Sequence[tuple[Array, float]]:
        """Other probabilities, each with its distance in standard errors."""

    @property
    def classes(self) -> Mapping[Side, tuple[Array, Array]]:
        """For each file: the membership [pattern, class], and each record's pattern."""

    @property
    def scored(self) -> bool:
        """Whether the probabilities rest on a model of scores, which holds only roughly."""

    def given(self, links: Array, q: Array, group: Array | None = None) -> Self:
        """The calibration by which a share q of some links is correct, in each group."""


@dataclass(frozen=True, eq=False)
class Prior:
    """The ``pairs``, of which the first are ``plausible``, and the ``probability`` of each.

    ``places`` has their places among the calibration's pairs, or -1 for a stand-in. ``links`` are
    the places, among the plausible pairs, of the links that an analysis is compared with, and
    ``wrong`` is the chance that each of those is wrong.
    """

    calibration: Calibrated
    pairs: Ends
    places: Array
    probability: Array
    plausible: Ends
    links: Array
    wrong: Array

    @classmethod
    def of(cls, calibration: Calibrated, links: Array) -> Self:
        """A pair is plausible if it is one of the links, or could be a match by any alternative."""
        w = calibration.probability
        is_plausible = w > NEGLIGIBLE
        for other, _ in calibration.alternatives:
            is_plausible |= other > NEGLIGIBLE
        is_plausible[links] = True
        first = np.flatnonzero(is_plausible)
        places = np.concatenate([first, np.flatnonzero(~is_plausible)])
        pairs = calibration.graph.take(places)
        plausible, among_them = pairs.take(slice(len(first))), np.searchsorted(first, links)
        return cls(calibration, pairs, places, w[places], plausible, among_them, 1 - w[links])

    def in_order(self, probability: Array) -> Array:
        """From other probabilities of the calibration's pairs. The stand-ins keep theirs."""
        return np.where(self.places < 0, self.probability, probability[self.places])

    @cached_property
    def is_link(self) -> Array:
        """1 or 0, for each plausible pair."""
        return np.bincount(self.links, minlength=len(self.plausible)).astype(float)

    def likeness(self) -> Array:
        """How far each pair, if false, is like the false ones among the pairs that are in doubt.

        That is its odds over theirs, up to 1. A crowd, such as all the residents of one home, has
        far more false pairs than those, and they are of another kind.
        """
        if not self.calibration.scored:
            return np.where(self.places < 0, 0.0, 1.0)
        log_odds, w = self.calibration.log_odds, self.calibration.probability
        usual = np.average(log_odds, weights=w * (1 - w) + 1e-12)
        return np.where(self.places < 0, 0.0, np.exp(np.minimum(log_odds - usual, 0))[self.places])

    def stating(self, wrong: Array, q: Array, group: Array | None = None) -> Self:
        """By which the links have these chances of being ``wrong``; see `Calibrated.given`."""
        given = self.calibration.given(self.places[self.links], q, group)
        return replace(self, probability=self.in_order(given.probability), wrong=wrong)

    def with_stand_ins(self, file: Side, records: Array) -> Self:
        """With pairs for some records of a file, whose matches are not among the candidates.

        Their partners are drawn from the other file's unmatched records. Between them they take
        half of what a record lacks of a match, and the weights then choose among them.
        """
        other = OTHER[file]
        free = {
            name: 1 - end.matched(self.probability) if end.single else np.ones(end.size)
            for name, end in self.pairs.ends.items()
        }
        own, chances = np.repeat(records, _STAND_INS), free[other] + 1e-12
        partner = np.random.default_rng(0).choice(len(chances), len(own), p=chances / chances.sum())
        room = free[other][partner] / np.bincount(partner)[partner]
        probability = np.minimum(free[file][own] / _STAND_INS, room) / 2

        def longer(end: End, new: Array) -> End:
            return replace(end, record=np.concatenate([new, end.record]))

        new = {file: own, other: partner}
        pairs = Ends(
            longer(self.pairs.a, new["a"]), longer(self.pairs.b, new["b"]), self.pairs.side
        )
        return replace(
            self,
            pairs=pairs,
            places=np.concatenate([np.full(len(own), -1), self.places]),
            probability=np.concatenate([probability, self.probability]),
            plausible=pairs.take(slice(len(own) + len(self.plausible))),
            links=self.links + len(own),
        )
