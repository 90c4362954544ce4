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
    """The calibration's ``pairs`` and then any stand-ins, with the ``probability`` of each.

    ``rows`` are the places of the plausible pairs. ``links`` are those of the links that an
    analysis is compared with, and ``wrong`` is the chance that each of those is wrong.
    """

    calibration: Calibrated
    pairs: Ends
    probability: Array
    rows: Array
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
        rows = np.flatnonzero(is_plausible).astype(np.int32)
        return cls(calibration, calibration.graph, w, rows, links, 1 - w[links])

    @cached_property
    def plausible(self) -> Ends:
        """The pairs that have rows."""
        a, b = (
            replace(x, record=x.record[self.rows].astype(np.int32))
            for x in self.pairs.ends.values()
        )
        return Ends(a, b, self.pairs.side)

    @cached_property
    def is_link(self) -> Array:
        """For each plausible pair."""
        is_link = np.zeros(len(self.pairs), dtype=bool)
        is_link[self.links] = True
        return is_link[self.rows]

    @property
    def is_candidate(self) -> Array:
        """For each plausible pair, that it is no stand-in."""
        return self.rows < len(self.calibration.graph)

    def of_links(self, used: Array) -> Array:
        """Whether each link is among the rows that are marked as used."""
        is_used = np.zeros(len(self.pairs), dtype=bool)
        is_used[self.rows] = used[: len(self.rows)]
        return np.asarray(is_used[self.links])

    def precision(self, among: Array) -> float:
        """The share of some of the links that is correct."""
        return round(1 - float(self.wrong[among].mean()), 12) if among.any() else 1.0

    def extended(self, probability: Array) -> Array:
        """From other probabilities of the calibration's pairs. The stand-ins keep theirs."""
        of_stand_ins = self.probability[len(probability) :]
        return np.append(probability, of_stand_ins) if len(of_stand_ins) else probability

    def likeness(self) -> Array:
        """How far each pair, if false, is like the false ones among the pairs that are in doubt.

        That is its odds over theirs, up to 1. A crowd, such as all the residents of one home, has
        far more false pairs than those, and they are of another kind.
        """
        log_odds, w = self.calibration.log_odds, self.calibration.probability
        likeness = np.zeros(len(self.pairs), dtype=np.float32)
        likeness[: len(w)] = 1
        if self.calibration.scored:
            usual = np.average(log_odds, weights=w * (1 - w) + 1e-12)
            likeness[: len(w)] = np.exp(np.minimum(log_odds - usual, 0))
        return likeness

    def stating(self, wrong: Array, q: Array, group: Array | None = None) -> Self:
        """By which the links have these chances of being ``wrong``; see `Calibrated.given`."""
        given = self.calibration.given(self.links, q, group)
        return replace(self, probability=self.extended(given.probability), wrong=wrong)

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

        new = {file: own, other: partner}
        a, b = (
            End(np.append(end.record, new[side]), end.size, end.single)
            for side, end in self.pairs.ends.items()
        )
        return replace(
            self,
            pairs=Ends(a, b, self.pairs.side),
            probability=np.append(self.probability, probability),
            rows=np.append(self.rows, len(self.pairs) + np.arange(len(own))),
        )
