"""Whom the matches stand for: a survey's population, and the matches that were not found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from linkcorr.analysis.basis import Basis, Regression, merged
from linkcorr.analysis.columns import Source
from linkcorr.analysis.prior import Prior
from linkcorr.analysis.weights import Model
from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, Side
from linkcorr.results.survey import Design

MOST_WRONG = 0.99
"""The greatest error rate that is fitted, since 1 would need odds of 0."""

_MOST_SWEEPS = 200
_TOLERANCE = 1e-8


class Sample(NamedTuple):
    """The ``file`` that is a sample, and its ``design``."""

    file: Side
    design: Design


class Expansion(NamedTuple):
    """If a pair is a match, it counts ``times`` times, and stands for ``factor`` matches each time.

    Whether it is one or not, it also counts ``anyway`` times.
    """

    factor: Array
    times: Array | float = 1.0
    anyway: Array | float = 0.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Scope:
    """The true matches among the candidates. ``keep`` names a file whose other records count too.

    ``whole`` names a file whose totals are fixed, as in `Whole`. The caveat says what is assumed.
    """

    keep: Side | None = None
    whole: Side | None = None
    describes: str = "the true matches among the candidates"
    caveat: str = "Matches that are not among the candidates are not repaired; see recall=."

    @property
    def reweights(self) -> bool:
        """Whether a match can stand for more than itself."""
        return type(self) is not Scope

    def prepared(self, prior: Prior, terms: Mapping[Source, list[Basis]]) -> Prior:
        """The prior, with any further pairs that the scope needs."""
        return prior

    def expansion(self, model: Model, w: Array) -> Expansion:
        """For the plausible pairs, if w are their probabilities."""
        return Expansion(np.broadcast_to(1.0, len(w)))

    def check(self, model: Model, w: Array, expansion: Expansion) -> None:
        """Refuse what the files contradict."""

    def assuming(self, prior: Prior, wrong: Array) -> tuple[Self, Prior]:
        """The scope and the prior if each link has that chance of being wrong."""
        return self, prior.stating(wrong, np.array([1 - min(wrong.mean(), MOST_WRONG)]))

    def moves(self, model: Model, w: Array) -> sparse.csr_array:
        """How each pair's count moves with one standard error of any doubt of the scope's own."""
        return sparse.csr_array((0, len(w)))

    def linked(self, prior: Prior, w: Array) -> Array:
        """How far each plausible pair counts in the share of a file that is linked."""
        return np.asarray(w * prior.is_candidate)

    def remark(self, prior: Prior) -> str:
        """How the result differs from the links."""
        added = (
            prior.probability[: len(prior.calibration.graph)].sum()
            - prior.probability[prior.links].sum()
        )
        return against_the_links(added, prior.wrong)


@dataclass(frozen=True, eq=False, kw_only=True)
class Recalled(Scope):
    """All the true matches. Each record of ``file`` has a stated ``recall``.

    Each pair counts 1 / recall, so far as its categories have the records for that.
    """

    file: Side
    recall: Array

    def expansion(self, model: Model, w: Array) -> Expansion:
        factor = 1 / self.recall[model.prior.plausible.ends[self.file].record]
        for side in self._bounded(model):
            end = model.prior.plausible.ends[side]
            d = model.survey.get(side, np.ones(end.size))
            matches = d * end.totals(w * factor * end.shares(w))
            factor = factor * _within(model.with_a_total(side), d, matches)[end.record]
        return Expansion(factor)

    def check(self, model: Model, w: Array, expansion: Expansion) -> None:
        """Refuse where a category lacks room for a quarter of its missed matches, beyond chance."""
        missed = 1 / self.recall[model.prior.plausible.ends[self.file].record] - 1
        for side in self._bounded(model):
            end = model.prior.plausible.ends[side]
            found = w * end.shares(w)
            for term in model.with_a_total(side):
                free = term.totals(1 - end.totals(found))
                due = term.totals(end.totals(found * missed))
                if (0.75 * due - 3 * np.sqrt(due) > free + 1e-6).any():
                    raise ValueError(
                        f"the recall is too low: some category of file {side} would have more "
                        "matches than records. Give a higher one, or one for each group with "
                        "recall_by=; or use complete= if every record has a match"
                    )

    def _bounded(self, model: Model) -> list[Side]:
        ends = model.prior.plausible.ends
        return [side for side, end in ends.items() if end.single or side == self.keep]


@dataclass(frozen=True, eq=False, kw_only=True)
class Whole(Scope):
    """Each record of the file ``whole`` with its true match, among the candidates or not.

    Record i counts ``times[i]`` times. Those with a match among the candidates are raked to all of
    them, by the file's terms and by the further ``groups``. If ``bounded``, no category of the
    other file gets more matches than it has records.
    """

    whole: Side = field()
    times: Array
    bounded: bool
    groups: tuple[Basis, ...] = ()

    def prepared(self, prior: Prior, terms: Mapping[Source, list[Basis]]) -> Prior:
        """A category that holds less than half a match has none to rake, so it gets stand-ins."""
        found = prior.pairs.ends[self.whole].totals(prior.probability) * (self.times > 0)
        lacks = np.zeros(len(found), dtype=bool)
        for term in [*self.groups, *terms[self.whole]]:
            lacks |= term.values(term.totals(found) < 0.5) > 0
        records = np.flatnonzero(lacks & (self.times > 0))
        return prior.with_stand_ins(self.whole, records) if len(records) else prior

    def expansion(self, model: Model, w: Array) -> Expansion:
        """The matches form a table of both files' patterns, whose rows and columns are scaled."""
        end, other = (model.prior.plausible.ends[x] for x in (self.whole, OTHER[self.whole]))
        own, terms = merged(self._terms(model))
        others, bounds = merged(model.with_a_total(OTHER[self.whole]))
        size, times = self._size(model), self.times[end.record]
        row, col = own[end.record], others[other.record]
        wanted, records = np.bincount(own, size), np.bincount(others)
        weighted, counted = (
            sparse.csr_array((w * x, (row, col)), (len(wanted), len(records)))
            for x in (size[end.record], times * other.shares(w))
        )
        raking, limited = Regression(terms, len(wanted)), np.ones(len(records))
        for _ in range(_MOST_SWEEPS):
            before, found = raking.factor, weighted @ limited
            raked = raking.poisson(wanted, found)
            if self.bounded:
                limited *= _within(bounds, records, limited * (raked @ counted))
            change = raked * (weighted @ limited) - before * found
            if np.abs(change).sum() < _TOLERANCE * found.sum():
                break
        return Expansion(raked[row] * limited[col], times)

    def check(self, model: Model, w: Array, expansion: Expansion) -> None:
        """Refuse where the raking has not reached the file's totals."""
        size = self._size(model)
        raked = size * model.prior.plausible.ends[self.whole].totals(w * expansion.factor)
        if any(
            np.abs(term.totals(raked - size)).sum() > 0.01 * size.sum()
            for term in self._terms(model)
        ):
            raise ValueError(
                f"the matches cannot be reweighted to all the records of file {self.whole}: some "
                "categories have too few of them, or the other file has too few such records. "
                "Merge the rarest categories, or name fewer columns"
            )

    def _size(self, model: Model) -> Array:
        return np.asarray(self.times * model.survey.get(self.whole, 1.0))

    def _terms(self, model: Model) -> list[Basis]:
        total, *own = model.with_a_total(self.whole)
        return [total, *self.groups, *own]


def against_the_links(added: float, wrong: Array) -> str:
    """From the matches that are not links, and the chance that each link is wrong."""
    return (
        f"Against the {len(wrong):,} usual links, about {added:,.0f} matches are added and "
        f"{wrong.sum():,.0f} wrong links are dropped."
    )


def raking_factors(terms: list[Basis], values: Array, wanted: Array) -> Array:
    """Factors by which the records' values add up to those wanted, in every term."""
    raking, factor = Regression(terms, len(values)), np.ones(len(values))
    for _ in range(_MOST_SWEEPS):
        before, factor = factor, raking.poisson(wanted, values)
        if values @ np.abs(factor - before) <= _TOLERANCE * values.sum():
            break
    return factor


def _within(terms: list[Basis], records: Array, matches: Array) -> Array:
    """What to multiply the matches by, so that no category has more of them than records."""
    scale = np.ones(len(records))
    for term in reversed(terms):
        room = term.totals(records) / (term.totals(matches * scale) + 1e-300)
        scale *= term.values(np.minimum(room, 1))
    return scale
