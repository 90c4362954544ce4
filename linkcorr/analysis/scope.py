"""Whom the matches stand for: a survey's population, and the matches that were not found."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.analysis.basis import Basis, Regression
from linkcorr.analysis.columns import Files, Source, file_with
from linkcorr.analysis.prior import Prior
from linkcorr.analysis.weights import Model
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, End, Ends, Side
from linkcorr.common.text import printable
from linkcorr.results.survey import Design
from linkcorr.tables.crosstab import Names, Variable

Recall: TypeAlias = float | Mapping | pd.Series

MOST_WRONG = 0.99
"""The greatest error rate that is fitted, since 1 would need odds of 0."""

_MOST_SWEEPS = 200
_TOLERANCE = 1e-8


class Sample(NamedTuple):
    """The ``file`` that is a sample, and its ``design``."""

    file: Side
    design: Design


def sample_of(
    files: Files,
    weights: Hashable | None,
    strata: Hashable | None,
    clusters: Hashable | None,
    sampled: Side | None,
) -> Sample | None:
    """From the names of columns, if any is given. ``sampled`` says which file has them."""
    names = [name for name in (weights, strata, clusters) if name is not None]
    if not names:
        if sampled is not None:
            raise ValueError("sampled= goes with weights=, strata= or clusters=")
        return None
    having = [side for side, file in files.items() if all(x in file.columns for x in names)]
    if sampled is None and len(having) == 2:
        raise ValueError(
            f"both files have {checks.examples(names)}; say which of them is the sample, with "
            'sampled="a" or sampled="b"'
        )
    if sampled is None and not having:
        raise ValueError(
            f"one file must have {checks.examples(names)}. File a has "
            f"{checks.examples(files['a'].columns, 20)}, and file b has "
            f"{checks.examples(files['b'].columns, 20)}"
        )
    side = checks.choice("sampled", sampled or having[0], ("a", "b"))
    columns = [
        None if name is None else checks.column(files[side], name, f"file {side}")
        for name in (weights, strata, clusters)
    ]
    return Sample(side, Design.of(*columns))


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
            factor = factor * _within_the_records(model, side, w, factor)
        return Expansion(factor)

    def check(self, model: Model, w: Array, expansion: Expansion) -> None:
        """Refuse where a category lacks room for a quarter of its missed matches, beyond chance."""
        missed = 1 / self.recall[model.prior.plausible.ends[self.file].record] - 1
        for side in self._bounded(model):
            end = model.prior.plausible.ends[side]
            found = w * end.shares(w)
            for term in model.with_a_total(side):
                free, due = (
                    term.totals(1 - end.totals(found)),
                    term.totals(end.totals(found * missed)),
                )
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
        end, size = model.prior.plausible.ends[self.whole], self._size(model)
        other = OTHER[self.whole]
        raking, limited = Regression(self._terms(model), end.size), np.ones(len(w))
        factor = limited
        for _ in range(_MOST_SWEEPS):
            raked = raking.poisson(size, size * end.totals(w * limited))[end.record]
            if self.bounded:
                counted = limited * raked * self.times[end.record]
                limited = limited * _within_the_records(model, other, w, counted)
            before, factor = factor, limited * raked
            if w @ np.abs(factor - before) < _TOLERANCE * w.sum():
                break
        return Expansion(factor, self.times[end.record])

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


def scope_of(
    files: Files,
    pairs: Ends,
    sample: Sample | None,
    *,
    keep: Side | None,
    recall: Recall | None,
    recall_by: Names | None,
    complete: Side | None,
    reweight_by: Names | None,
) -> Scope:
    """From what the user says of the unmatched records and of the matches that were missed."""
    checks.choice("keep", keep, (None, "a", "b"))
    if sample is not None and keep not in (None, sample.file):
        raise ValueError(
            f"the records of file {keep} are counted whether matched or not, so the survey design "
            f"must be of that file, and not of file {sample.file}"
        )
    if complete is not None:
        if recall is not None or recall_by is not None:
            raise ValueError("give recall= or complete=, and not both")
        if keep is not None:
            raise ValueError(
                "complete= says that every record has a match, so keep= or lc.MATCHED is moot"
            )
        return _complete(files, pairs, sample, complete, reweight_by)
    if reweight_by is not None:
        raise ValueError('reweight_by= needs complete="a" or complete="b"')
    if isinstance(recall, Mapping | pd.Series) != (recall_by is not None):
        raise ValueError(
            "a recall by group needs both a mapping, recall={category: share}, and the "
            "column with those categories, recall_by="
        )
    if recall is not None:
        return _recalled(files, keep, recall, recall_by)
    if keep is None:
        return Scope()
    return Scope(
        keep=keep, describes="the records with and without a true match among their candidates"
    )


def _recalled(files: Files, keep: Side | None, recall: Recall, by: Names | None) -> Recalled:
    caveat = "The matches that were missed are taken to be like those that were found"
    if not isinstance(recall, Mapping | pd.Series):
        describes = f"all true matches, at a stated recall of {_share(recall):g}"
        shares = np.full(len(files["a"]), _share(recall))
        return Recalled(
            keep=keep, file="a", recall=shares, describes=describes, caveat=f"{caveat}."
        )

    side = keep or file_with(files, by)
    groups = Variable.of_columns(files[side], by, f"file {side}").in_use()
    stated = dict(recall.items())
    if absent := [label for label in groups.labels if label not in stated]:
        raise ValueError(f"recall has no value for {checks.examples(absent)} of {by!r}")
    return Recalled(
        keep=keep,
        file=side,
        recall=np.array([_share(stated[label]) for label in groups.labels])[groups.codes],
        describes=f"all true matches, at a stated recall by {printable(by)}",
        caveat=f"{caveat} in their group.",
    )


def _complete(
    files: Files, pairs: Ends, sample: Sample | None, side: Side, by: Names | None
) -> Whole:
    own = pairs.ends[checks.choice("complete", side, ("a", "b"))]
    other = pairs.b if side == "a" else pairs.a
    if not own.single:
        raise ValueError(f"complete= and many= both name file {side}; one record, one match")
    if sample is not None and sample.file != side:
        raise ValueError(f"complete= must name the file with the survey design, {sample.file}")
    if other.single and other.size < own.size:
        raise ValueError(
            f"the {own.size:,} records of file {side} cannot all have a match among the "
            f"{other.size:,} of the other; does complete= name the right file?"
        )
    names = () if by is None else checks.several("reweight_by", by)
    columns = (checks.column(files[side], name, f"file {side}") for name in names)
    alike = " and ".join(["the columns in use", *map(printable, names)])
    return Whole(
        whole=side,
        times=np.ones(own.size),
        bounded=other.single,
        groups=tuple(map(Basis.of_category, columns)),
        describes=f"every record of file {side} with its true match",
        caveat="Records whose match is not among the candidates are taken to be like the others, "
        f"given {alike}.",
    )


def against_the_links(added: float, wrong: Array) -> str:
    """From the matches that are not links, and the chance that each link is wrong."""
    return (
        f"Against the {len(wrong):,} usual links, about {added:,.0f} matches are added and "
        f"{wrong.sum():,.0f} wrong links are dropped."
    )


def raked(terms: list[Basis], values: Array, wanted: Array) -> Array:
    """Factors by which the records' values add up to those wanted, in every term."""
    raking, factor = Regression(terms, len(values)), np.ones(len(values))
    for _ in range(_MOST_SWEEPS):
        before, factor = factor, raking.poisson(wanted, values)
        if values @ np.abs(factor - before) <= _TOLERANCE * values.sum():
            break
    return factor


def _share(recall: object) -> float:
    share = checks.number("recall", recall, 0, 1)
    if share == 0:
        raise ValueError("recall must be above 0")
    return share


def _within_the_records(model: Model, side: Side, w: Array, factor: Array) -> Array:
    """What to multiply each pair's factor by, so that no category has more matches than records."""
    end: End = model.prior.plausible.ends[side]
    d = model.survey.get(side, np.ones(end.size))
    matches, scale = d * end.totals(w * factor * end.shares(w)), np.ones(end.size)
    for term in reversed(model.with_a_total(side)):
        scale *= term.values(
            np.minimum(term.totals(d) / (term.totals(matches * scale) + 1e-300), 1)
        )
    return np.asarray(scale[end.record])
