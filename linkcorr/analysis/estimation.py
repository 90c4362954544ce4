"""From any analysis of weighted rows to its figures, with their sampling and linkage variances.

An analysis returns its values, and the influence of each row on them: their derivative in that
row's weight. To first order the values then vary as the weighted totals of the influences do.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from linkcorr.analysis import variables, variance
from linkcorr.analysis.account import account_of
from linkcorr.analysis.columns import Column
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance, Matrix, adder
from linkcorr.results.domains import Domains
from linkcorr.results.figures import Figures

Result = TypeVar("Result", bound=Figures)

ANYONE = 0.5
"""Rows that together count for less than this are more likely nobody than somebody."""

LEARNT = "The weights were fitted again, with the terms of this analysis that they had not seen."


class NoEstimate(ValueError):
    """These rows cannot give the values."""


class Solution(NamedTuple):
    """The ``values``, the ``influence`` [row, value], and the values under no association.

    Where that matrix would be large, it is ``influence`` times the transpose of a ``jacobian``.
    """

    values: Array
    influence: Matrix
    null: Array | float = 0.0
    jacobian: Matrix | None = None


Analysis = Callable[[Array, Array], Solution]
"""A function of the number of records that each row stands for, and of their survey weights."""


@dataclass(frozen=True, eq=False)
class Estimation:
    """Whether an analysis has ``used`` each row, and ``data`` whose weights have seen its terms."""

    data: Rows
    used: Array
    remarks: list[str]

    @classmethod
    def of(
        cls,
        data: Rows,
        known: Array,
        terms: Sequence[Sequence[Column]],
        outcome: Sequence[Column],
        *,
        every_category: bool = False,
    ) -> Self:
        """The rows whose values are ``known``, but for categories that only unlikely pairs have.

        Perfect links would probably lack such a category, and its figure would rest on nothing.
        """
        seen = data.with_columns(data.columns.learning(terms, outcome, len(data.prior.pairs)))
        used, remarks = variables.some(known).copy(), [] if seen.model is data.model else [LEARNT]
        columns = {id(x): x for term in terms for x in term if variables.is_category(x.values)}
        for column in () if every_category else columns.values():
            group = variables.groups_of(seen, [column], used)
            size, links = (np.bincount(group.codes, x[used]) for x in (seen.counts, seen.observed))
            if (unlikely := (size < ANYONE) & (links == 0)).any() and not unlikely.all():
                used[np.flatnonzero(used)] = ~unlikely[group.codes]
                remarks.append(
                    f"Left out, since only unlikely pairs have them: {unlikely.sum():,} of the "
                    f"categories of {checks.examples([column.values.name])}."
                )
        return cls(seen, used, remarks)

    def freedom(self, members: Matrix) -> Array:
        """Of each domain, given its ``members`` [used row, domain]. Without a design, infinite."""
        if (sample := self.data.sample) is None:
            return np.full(members.shape[1], np.inf)
        record, counts = self.data.records[sample.file][self.used], self.data.counts[self.used]
        return Domains.of(sample.design, record, members, counts).degrees_of_freedom()

    def result(self, analysis: Analysis, kind: type[Result], **fields: Any) -> Result:
        """With the same analysis of the usual links beside it. ``fields`` go to the ``kind``."""
        data, used = self.data, self.used
        solution = analysis(data.counts[used], data.survey_weights[used])
        observed = np.full(len(solution.values), np.nan)
        with suppress(NoEstimate):
            observed = analysis(1.0 * data.observed[used], data.survey_weights[used]).values

        links = data.prior.of_links(used)
        left_out = int(data.observed.sum() - data.observed[used].sum())
        missing = (
            f"Left out for a missing value: {left_out:,} of the {data.observed.sum():,.0f} rows of "
            "the usual analysis."
        )
        linkage, sampling = (
            Covariance.on_request(partial(self._covariance, of_totals, solution))
            for of_totals in (variance.of_linkage, variance.of_sampling)
        )
        return kind(
            values=solution.values,
            unshrunk=solution.values,
            observed_values=observed,
            null=solution.null,
            linkage=linkage,
            sampling=sampling,
            sampling_sentence=variance.sampling_sentence(data),
            remarks=[*data.remarks, *self.remarks, *[missing] * (left_out > 0)],
            n=int(links.sum()),
            q=data.prior.precision(links),
            left_out=left_out,
            describes=data.scope.describes,
            caveat=data.scope.caveat,
            account=partial(account_of, data, used),
            at_error_rate=partial(self._assuming, analysis, kind, **fields),
            **fields,
        )

    def _assuming(
        self, analysis: Analysis, kind: type[Result], error_rate: float, **fields: Any
    ) -> Result:
        data = self.data.assuming(error_rate, self.used)
        return replace(self, data=data).result(analysis, kind, **fields)

    def _covariance(
        self, of_totals: Callable[[Rows, Matrix], Covariance], solution: Solution
    ) -> Covariance:
        to_rows = adder(np.flatnonzero(self.used), len(self.used)).T.tocsr()
        covariance = of_totals(self.data, to_rows @ solution.influence)
        return covariance if solution.jacobian is None else covariance.through(solution.jacobian)
