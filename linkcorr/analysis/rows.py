"""`Rows`: the plausible pairs with their columns, and how much each of them counts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from linkcorr.analysis.columns import Column, Columns, Source, records_of
from linkcorr.analysis.mark_errors import MarkErrors
from linkcorr.analysis.prior import Calibrated, Prior
from linkcorr.analysis.scope import Expansion, Sample, Scope, raking_factors
from linkcorr.analysis.weights import Fit, Model
from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Ends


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
            rows = len(prior.pairs) + prior.pairs.ends[scope.keep].size
            matched = Column("pair", pd.Series(np.arange(rows) < len(prior.pairs), name="matched"))
            columns = replace(columns, by_name=columns.by_name | {"matched": matched})
        survey = {} if sample is None else {sample.file: sample.design.weights}
        model = Model.of(prior, columns.terms, survey, scope.keep)
        return cls(model, prior, columns, scope, sample, notes, evaluation)

    def with_columns(self, columns: Columns) -> Self:
        """The weights are fitted again only if the columns have new terms."""
        if columns.terms == self.columns.terms:
            return replace(self, columns=columns)
        model = Model.of(self.model.prior, columns.terms, self.model.survey, self.scope.keep)
        return replace(self, model=model, columns=columns)

    def assuming(self, error_rate: float, used: Array) -> Self:
        """Had the evidence pointed to that error rate among the links of the rows that are used."""
        wrong, among = self.prior.wrong, self.prior.of_links(used)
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
        return self.model.prior.plausible

    @cached_property
    def records(self) -> dict[Source, Array]:
        """Each row's record in each source, or -1 where it has none."""
        return records_of(self.pairs, self.prior.rows, self.scope.keep, len(self.prior.pairs))

    @property
    def remarks(self) -> list[str]:
        """The first of every result."""
        return [*self.notes, self.scope.remark(self.prior)]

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
            return np.broadcast_to(1.0, len(self.records["pair"]))
        return np.asarray(self.sample.design.weights[self.records[self.sample.file]])

    @cached_property
    def observed(self) -> Array:
        """Whether each row is a link, or a kept record that has none."""
        if self.kept is None:
            return self.model.prior.is_link
        return np.concatenate(
            [self.model.prior.is_link, self.kept.totals(self.model.prior.is_link) == 0]
        )

    def counts_if(self, w: Array, expansion: Expansion | None = None) -> Array:
        """`counts`, if the pairs had other probabilities."""
        factor, times, anyway = expansion or self.scope.expansion(self.model, w)
        of_pairs = w * factor * times + anyway if self.scope.reweights else w
        if (end := self.kept) is None:
            return np.asarray(of_pairs)
        # The unmatched records are raked to what the matches leave of their file.
        assert self.scope.keep is not None
        d, unmatched = self.model.survey.get(self.scope.keep, 1.0), 1 - end.matched(w)
        left = 1 - end.totals(of_pairs * end.shares(w))
        factors = raking_factors(self.model.with_a_total(self.scope.keep), d * unmatched, d * left)
        return np.concatenate([of_pairs, unmatched * factors])

    @cached_property
    def mark_errors(self) -> MarkErrors:
        """Those of the fit."""
        return MarkErrors(self.model, self.fit)

    @cached_property
    def moves(self) -> list[Array]:
        """The change in `counts` with one standard error of each doubt about the calibration."""
        if self.counts is self.model.fit.w:
            return self.model.moves
        others = (self.model.rivals.cap(np.clip(self.fit.w + x, 0, 1)) for x in self.model.moves)
        return [(self.counts_if(w) - self.counts).astype(np.float32) for w in others]

    @property
    def kept(self) -> End | None:
        """The end of the file whose unmatched records have rows."""
        return None if self.scope.keep is None else self.pairs.ends[self.scope.keep]
