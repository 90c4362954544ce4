"""From any analysis of weighted rows to its figures, with their sampling and linkage variances.

An analysis returns its values, and the influence of each row on them: their derivative in that
row's weight. To first order the values then vary as the weighted totals of the influences do.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from linkcorr.analysis import variance
from linkcorr.analysis.account import account_of
from linkcorr.analysis.rows import Rows
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance, Matrix, adder
from linkcorr.results.figures import Figures

Result = TypeVar("Result", bound=Figures)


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
class Estimation(Generic[Result]):
    """An ``analysis`` of the rows of ``data`` that are ``used``, and the ``kind`` of its result."""

    data: Rows
    used: Array
    analysis: Analysis
    labels: pd.Index
    title: str
    kind: Callable[..., Result]
    remarks: Sequence[str] = ()

    def result(self) -> Result:
        """With the same analysis of the usual links beside it."""
        data, used = self.data, self.used
        solution = self.analysis(data.counts[used], data.survey_weights[used])
        observed = np.full(len(self.labels), np.nan)
        with suppress(NoEstimate):
            observed = self.analysis(1.0 * data.observed[used], data.survey_weights[used]).values

        links = data.prior.of_links(np.bincount(used, minlength=len(data.counts)) > 0)
        left_out = int(data.observed.sum() - data.observed[used].sum())
        missing = (
            f"Left out for a missing value: {left_out:,} of the {data.observed.sum():,.0f} rows of "
            "the usual analysis."
        )
        return self.kind(
            rows=self.labels,
            values=solution.values,
            unshrunk=solution.values,
            observed_values=observed,
            null=np.broadcast_to(solution.null, len(self.labels)),
            linkage=Covariance.on_request(partial(self._covariance, variance.of_linkage, solution)),
            sampling=Covariance.on_request(
                partial(self._covariance, variance.of_sampling, solution)
            ),
            sampling_sentence=variance.sampling_sentence(data),
            title=self.title,
            remarks=[
                *data.notes,
                *data.scope.remarks(data.prior),
                *self.remarks,
                *[missing] * (left_out > 0),
            ],
            n=int(links.sum()),
            q=data.precision(links),
            left_out=left_out,
            describes=data.scope.describes,
            caveat=data.scope.caveat,
            account=partial(account_of, data, used),
            at_error_rate=partial(self._assuming, links),
        )

    def _assuming(self, links: Array, error_rate: float) -> Result:
        return replace(self, data=self.data.assuming(error_rate, links)).result()

    def _covariance(
        self, of_totals: Callable[[Rows, Matrix], Covariance], solution: Solution
    ) -> Covariance:
        covariance = of_totals(
            self.data, adder(self.used, len(self.data.counts)).T.tocsr() @ solution.influence
        )
        return covariance if solution.jacobian is None else covariance.through(solution.jacobian)
