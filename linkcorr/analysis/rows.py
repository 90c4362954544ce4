"""`Rows`: a weight for each plausible pair, and what is not known of the true matches.

There are three parts. Given the weights, each record chooses among its pairs, as a multinomial
does: call that covariance V. The marks have errors, which move the weights. And the
calibration has its doubts, under each of which the weights are fitted again.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.analysis.columns import Column, Columns, Source
from linkcorr.analysis.prior import Calibrated, Prior
from linkcorr.analysis.scope import Expansion, Sample, Scope, raked
from linkcorr.analysis.weights import Error, Fit, Model, towards_a_total
from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Ends, Side
from linkcorr.results.covariance import Covariance, Matrix, adder, independent, scale_rows
from linkcorr.results.survey import sampling_covariance

_REPLICATES = 100
"""Of the marks' errors. They give that part of a standard error to about 7%."""

_STEPS_TO_A_TOTAL = 3

_CLEARLY_MORE = 0.05
"""In probability. Short of it, a pair is counted with its rivals in the file named by ``side``."""


@dataclass(frozen=True, eq=False)
class Choice:
    """Each record of an ``end`` picks at most one of its pairs, with the chances w."""

    end: End
    w: Array

    @classmethod
    def among(cls, pairs: Ends, w: Array) -> Self:
        """Each pair is with its stronger rivals. That is exact unless it has some at both ends."""
        own, other = pairs.own, pairs.other
        at_other = other.rivals(w) > own.rivals(w) + _CLEARLY_MORE
        record = np.where(at_other, own.size + other.record, own.record)
        return cls(End(record, own.size + other.size), w)

    def covariance(self, values: Matrix) -> Covariance:
        """U' V U: of the true matches' totals of the columns of U [pair, value]."""
        variances, means = self._factors
        return independent(values, variances) - independent(means @ values)

    def times(self, values: Matrix) -> Matrix:
        """V U, for a matrix or a vector."""
        variances, means = self._factors
        return scale_rows(values, variances) - means.T @ (means @ values)

    def between(self, first: sparse.csr_array, second: Matrix) -> Matrix:
        """A' V B, without V A or V B, in which a pair has an entry for each of its rivals."""
        variances, means = self._factors
        return first.T @ scale_rows(second, variances) - (means @ first).T @ (means @ second)

    @cached_property
    def _factors(self) -> tuple[Array, sparse.csr_array]:
        """V is diag(w) - M'M, where M has a row w for each record. A lone pair has w (1 - w)."""
        w, alone = self.w, (self.end.counts() == 1)[self.end.record]
        pairs = np.flatnonzero(~alone)
        several = End(self.end.record[pairs], self.end.size).compact()
        means = sparse.csr_array((w[pairs], (several.record, pairs)), (several.size, len(w)))
        return np.where(alone, w * np.maximum(1 - w, 0), w), means


@dataclass(frozen=True, eq=False)
class MarkErrors:
    """How the errors e of the marks move the weights.

    They reach a pair's rivals at one end and then theirs at the other, as the marks do. With W and
    V the covariances of the choices at those ends, the move is V diag(w (1 - w))^-1 W e.
    """

    model: Model
    fit: Fit

    def moves(self, values: Matrix) -> Array:
        """Independent sources of error [source, value] in the totals of values [pair, value]."""
        own, other, one_over = self._choices
        patterns = adder(self.model.pattern, self.model.size)
        by_pattern = other.between(patterns, scale_rows(own.times(values), one_over))
        moves = np.zeros((_REPLICATES, values.shape[1]))
        for error, replicates in zip(self._errors, self._replicates, strict=True):
            by_level = adder(error.term.codes, error.term.levels).T @ by_pattern
            moves += ((error.term.functions.T @ by_level).T @ replicates).T
        return np.asarray(moves / np.sqrt(_REPLICATES))

    def random_move(self, rng: np.random.Generator) -> Array:
        """Of the weights."""
        own, other, one_over = self._choices
        e = np.zeros(self.model.size)
        for error in self._errors:
            e += error.term.values(_drawn(error, 1, rng)[0])
        return np.asarray(own.times(one_over * other.times(e[self.model.pattern])))

    @cached_property
    def _replicates(self) -> list[Array]:
        """Of each term's errors, [coefficient, replicate]."""
        rng = np.random.default_rng(0)
        return [np.ascontiguousarray(_drawn(x, _REPLICATES, rng).T) for x in self._errors]

    @cached_property
    def _errors(self) -> list[Error]:
        return self.model.errors(self.fit)

    @cached_property
    def _choices(self) -> tuple[Choice, Choice, Array]:
        pairs, w = self.model.prior.plausible, self.fit.w
        other = pairs.other if pairs.other.single else End(np.arange(len(w)), len(w))
        return Choice(pairs.own, w), Choice(other, w), 1 / (w * (1 - w) + 1e-12)


def at_fixed_totals(
    totals: sparse.csr_array, with_totals: sparse.csr_array, shares: sparse.csr_array
) -> Covariance:
    """What is added to the covariance of x if the change in some independent totals t is taken out.

    With s the variances of t, in ``totals``, and c their covariances with x, x - t shares gains
    s shares' shares - c' shares - shares' c. That is a difference of two squares.
    """
    root = np.sqrt(np.maximum(totals.diagonal(), 1e-12))
    part = scale_rows(with_totals, 1 / root)
    return Covariance.of(scale_rows(shares, root) - part) - Covariance.of(part)


def random_weights(model: Model, fit: Fit, rng: np.random.Generator) -> Iterator[Array]:
    """Weights that the plausible pairs might have had, one set after another.

    A doubt can take some weights past 0 or 1, as when many unlikely pairs may be likelier. The
    others then make up the number of matches, so that its mean stays.
    """
    pairs, marks = model.prior.plausible, MarkErrors(model, fit)
    while True:
        moved = fit.w + marks.random_move(rng) + sum(rng.normal() * move for move in model.moves)
        w = np.clip(moved, 0, 1)
        for _ in range(_STEPS_TO_A_TOTAL):
            w, _ = towards_a_total(pairs, w, np.ones(len(w)), moved.sum())
        yield w


def _drawn(error: Error, draws: int, rng: np.random.Generator) -> Array:
    """Errors [draw, coefficient] that leave the margins of their table as they are."""
    e, variance = error.sd * rng.standard_normal((draws, *error.sd.shape)), error.variance + 1e-12
    for axis in range(-variance.ndim, 0):
        e -= (e * variance).sum(axis, keepdims=True) / variance.sum(axis, keepdims=True)
    return np.asarray(e.reshape(draws, -1))


class Evaluation(NamedTuple):
    """The ``sentences`` of a statement on the pairs and the links, and the links' ``precision``."""

    sentences: list[str]
    precision: float


@dataclass(frozen=True, eq=False)
class Rows:
    """The plausible pairs; and then, if a file is kept, each of its records as unmatched.

    ``prior`` is the model's own, unless another error rate is assumed. ``notes`` say what was
    read, and ``evaluation`` how the links were judged, at some level of confidence.
    """

    model: Model
    prior: Prior
    columns: Columns
    scope: Scope
    sample: Sample | None
    notes: list[str]
    evaluation: Callable[[float], Evaluation]

    @classmethod
    def of(
        cls,
        calibration: Calibrated,
        links: Array,
        columns: Columns,
        scope: Scope,
        sample: Sample | None,
        notes: list[str],
        evaluation: Callable[[float], Evaluation],
    ) -> Self:
        """``links`` are the places of the pairs that results are compared with."""
        prior = scope.prepared(Prior.of(calibration, links), columns.terms)
        if scope.keep is not None:
            matched = np.repeat(
                [True, False], [len(prior.pairs), prior.pairs.ends[scope.keep].size]
            )
            columns = columns.adding(
                "matched", Column("pair", pd.Series(matched, name="matched")), len(prior.pairs)
            )
        survey = {} if sample is None else {sample.file: sample.design.weights}
        return cls(
            Model.of(prior, columns.terms, survey, scope.keep),
            prior,
            columns,
            scope,
            sample,
            notes,
            evaluation,
        )

    def with_columns(self, columns: Columns) -> Self:
        """The weights are fitted again only if the columns have new terms."""
        if columns.terms is self.columns.terms:
            return replace(self, columns=columns)
        model = Model.of(self.model.prior, columns.terms, self.model.survey, self.scope.keep)
        return replace(self, model=model, columns=columns)

    def assuming(self, error_rate: float, among: Array) -> Self:
        """Had the evidence pointed to that error rate ``among`` some of the links."""
        wrong = self.prior.wrong
        if wrong[among].any():
            wrong = wrong * error_rate / wrong[among].mean()
        else:
            wrong = np.full(len(wrong), error_rate)
        return self.stating(wrong)

    def stating(self, wrong: Array) -> Self:
        """If each link has that chance of being wrong."""
        scope, prior = self.scope.assuming(self.model.prior, wrong)
        return replace(self, scope=scope, prior=prior)

    @property
    def pairs(self) -> Ends:
        """Those of the first rows."""
        return self.prior.plausible

    @cached_property
    def records(self) -> dict[Source, Array]:
        """Each row's record in each source, or -1 where it has none."""
        kept = np.arange(0 if self._kept is None else self._kept.size)
        records: dict[Source, Array] = {
            side: np.concatenate(
                [end.record, kept if side == self.scope.keep else np.full(len(kept), -1)]
            )
            for side, end in self.pairs.ends.items()
        }
        records["pair"] = np.concatenate([np.arange(len(self.pairs)), len(self.prior.pairs) + kept])
        return records

    @cached_property
    def fit(self) -> Fit:
        """The probabilities of the pairs, given the columns."""
        return self.model.refit(self.prior.probability)

    @cached_property
    def expansion(self) -> Expansion:
        """What each pair stands for."""
        return self.scope.expansion(self.model, self.fit.w)

    @cached_property
    def counts(self) -> Array:
        """The number of records of the sample that each row stands for."""
        return self.counts_if(self.fit.w, self.expansion)

    @cached_property
    def survey_weights(self) -> Array:
        """Of each row. They are 1 if there is no survey."""
        if self.sample is None:
            return np.ones(len(self.records["pair"]))
        return np.asarray(self.sample.design.weights[self.records[self.sample.file]])

    @cached_property
    def observed(self) -> Array:
        """1 for the links and for the kept records that have none, and 0 for the other rows."""
        if self._kept is None:
            return self.prior.is_link
        return np.concatenate([self.prior.is_link, self._kept.totals(self.prior.is_link) == 0])

    def counts_if(self, w: Array, expansion: Expansion | None = None) -> Array:
        """`counts`, if the pairs had other probabilities."""
        factor, times, anyway = expansion or self.scope.expansion(self.model, w)
        of_pairs = w * factor * times + anyway
        if (end := self._kept) is None:
            return np.asarray(of_pairs)
        # The unmatched records are raked to what the matches leave of their file.
        assert self.scope.keep is not None
        d, unmatched = self.model.survey.get(self.scope.keep, 1.0), 1 - end.matched(w)
        left = 1 - end.totals(of_pairs * end.shares(w))
        factors = raked(self.model.with_a_total(self.scope.keep), d * unmatched, d * left)
        return np.concatenate([of_pairs, unmatched * factors])

    def precision(self, links: Array) -> float:
        """The share of some of the links that is correct."""
        return round(1 - float(self.prior.wrong[links].mean()), 12) if links.any() else 1.0

    @property
    def sampling_sentence(self) -> str:
        """How `sampling_covariance` is worked out."""
        if self.sample is not None:
            return self.sample.design.sentence
        sentence = f"The records of file {self._sampled} are taken as a simple random sample"
        if self.pairs.ends[self._sampled].single:
            return f"{sentence}, with no survey weights."
        return f"{sentence}, each with all its matches, and with no survey weights."

    def sampling_covariance(self, values: Matrix, shares: Array | None = None) -> Covariance:
        """Of the weighted totals of some ``values`` [row, value].

        With ``shares``, the rows of a record count so much each, and together once.
        """
        end = self.pairs.ends[self._sampled]
        rows = End(self.records[self._sampled], end.size, end.single or shares is not None)
        counts = self.counts if shares is None else self.counts * shares
        return sampling_covariance(self.sample and self.sample.design, values, rows, counts)

    @property
    def _sampled(self) -> Side:
        """The file whose records are the units. With no design, a person's episodes go together."""
        several = [side for side, end in self.pairs.ends.items() if not end.single]
        return (
            self.sample.file if self.sample else self.scope.keep or [*several, self.pairs.side][0]
        )

    def linkage_covariance(self, values: Matrix, lines: Array | None = None) -> Covariance:
        """Of the weighted totals of some ``values`` [row, value].

        If a whole file's totals are fixed, ``lines`` has each row's category in that file. By
        default only the total of all is taken as fixed, which errs on the safe side.
        """
        values, pairs = scale_rows(values, self.survey_weights), len(self.pairs)
        w, (factor, times, _) = self.fit.w, self.expansion
        of_pairs, choice = values[:pairs], Choice.among(self.pairs, w)
        if (end := self._kept) is not None:  # a match takes its record from among the unmatched
            of_pairs = of_pairs - scale_rows(values[pairs:][end.record], end.shares(w))
        if self.scope.whole is not None:
            choice = Choice(self.pairs.ends[self.scope.whole], w)

        # A match that stands for g was found with the chance 1 / g.
        missed = w * np.maximum(1 - 1 / factor, 0)
        u = scale_rows(of_pairs, factor * times)
        covariance = choice.covariance(u) + independent(u, missed)
        of_marks = self._marks.moves(u)
        if self.scope.whole is not None:
            lines = np.zeros(pairs, dtype=np.intp) if lines is None else lines
            t = adder(lines, times=self.survey_weights * factor * times)
            shares = scale_rows(adder(lines).T @ scale_rows(u, w), 1 / np.maximum(w @ t, 1e-300))
            with_lines = sparse.csr_array((choice.times(t) + scale_rows(t, missed)).T)
            covariance += at_fixed_totals(with_lines @ t, with_lines @ u, shares)
            of_marks -= self._marks.moves(t) @ shares
        of_the_calibration = np.reshape(
            [move @ values for move in self._moves], (-1, values.shape[1])
        )
        covariance += Covariance.of(self.scope.moves(self.model, w) @ values[:pairs])
        return covariance + Covariance.of(np.vstack([of_marks, of_the_calibration]))

    @cached_property
    def _marks(self) -> MarkErrors:
        return MarkErrors(self.model, self.fit)

    @cached_property
    def _moves(self) -> list[Array]:
        """The change in `counts` with one standard error of each doubt about the calibration."""
        others = (self.pairs.capped(np.clip(self.fit.w + move, 0, 1)) for move in self.model.moves)
        return [(self.counts_if(w) - self.counts).astype(np.float32) for w in others]

    @property
    def _kept(self) -> End | None:
        return None if self.scope.keep is None else self.pairs.ends[self.scope.keep]
