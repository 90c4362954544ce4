"""`CorrectedTable`: what is known of a corrected table. Everything else is a function of it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol, Self, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.common import checks
from linkcorr.common.checks import Array, Numbers
from linkcorr.results.blocks import Blocks
from linkcorr.results.covariance import Covariance, Grouping
from linkcorr.results.display import Table
from linkcorr.results.domains import Domains
from linkcorr.results.estimate import Estimate
from linkcorr.results.intervals import CountIntervals, count_limits
from linkcorr.results.pearson import Pearson
from linkcorr.results.statement import FromLinks

Result = TypeVar("Result", bound=Estimate)


class Diagnostics(Protocol):
    """What a linkage did to a table. Each part is worked out on request."""

    @property
    def kappa(self) -> float:
        """See `CorrectedTable.kappa`."""

    @property
    def linked_share(self) -> pd.DataFrame:
        """See `CorrectedTable.linked_share`."""

    @property
    def notes(self) -> list[str]:
        """The linked shares in words."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CorrectedTable(FromLinks):
    """An estimate of the table that perfect linkage would give. With blocks, it is their total.

    `Estimate` and `FromLinks` describe the other fields.

    Parameters
    ----------
    sampling
        As for `Estimate`. None says that the records are a simple random sample, with no weights.
        Otherwise the cells are a population's totals, and their uncertainty includes sampling.
    weights
        How the records are weighted, such as `Design.description`. None for a table of counts.
    domains
        Under a design, the records of each cluster in each cell.
    most
        The most that each cell of the sample can hold. It does not bound a population's totals.
    intervals
        The engine's own standard errors and limits, for counts. By default the standard errors are
        those of ``linkage``, and the limits are `count_limits` around ``unshrunk``.
    method
        Its name.
    files
        The names of the files that the row and the column variables come from, where known.
    blocks
        Each block's own correction.
    diagnostics
        What the candidate pairs show of the linkage, if the table comes from them.
    clipped_cells, uncorrected
        Where a negative estimate was set to 0; the blocks that were too small to correct.
    ordered, raked
        Whether the categories were taken as ordered, and the estimate was raked to the margins.
    """

    cols: pd.Index = field()
    method: str
    title: str = "Corrected cell"
    weights: str | None = None
    domains: Domains | None = None
    most: Numbers = np.inf
    intervals: CountIntervals | None = None
    files: tuple[str | None, str | None] = (None, None)
    blocks: Blocks[Self] = field(default_factory=Blocks)
    diagnostics: Diagnostics | None = None
    clipped_cells: Numbers = False
    uncorrected: list[Hashable] = field(default_factory=list)
    ordered: bool = False
    raked: bool = False

    @property
    def kappa(self) -> float:
        """The share of the wrong links that does the table no harm."""
        return 0.0 if self.diagnostics is None else self.diagnostics.kappa

    @property
    def linked_share(self) -> pd.DataFrame | None:
        """By file and category: its ``records``, those ``linked``, and their ``share``."""
        return None if self.diagnostics is None else self.diagnostics.linked_share

    @property
    def adjusted_q(self) -> float:
        """The share of the links that does the table no harm: 1 - (1 - q)(1 - kappa)."""
        return self.q + self.kappa * (1 - self.q)

    @property
    def clipped(self) -> pd.DataFrame:
        """True where a negative estimate was set to 0, in any block."""
        return self._labelled(np.broadcast_to(self.clipped_cells, self.values.shape))

    def assuming(self, error_rate: float) -> Self:
        """The same correction had the evidence pointed to that share of wrong links."""
        other = super().assuming(error_rate)
        blocks = replace(other.blocks, labels=self.blocks.labels)
        return replace(other, blocks=blocks, left_out=self.left_out)

    @property
    def mean_weight(self) -> float:
        """What one link adds to the table: 1 for counts."""
        if self.weights is None or self.n == 0 or not self.observed_values.any():
            return 1.0
        return float(self.observed_values.sum() / self.n)

    @property
    def contents(self) -> str:
        """A sentence that says whether the cells are counts or weighted totals."""
        if self.weights is None:
            return "The cells are counts of records, with no survey weights."
        return f"The cells are weighted totals, not counts: {self.weights}."

    @cached_property
    def sampling_covariance(self) -> Covariance:
        """``sampling``, or for counts the multinomial one, in which a negative estimate is 0."""
        if self.sampling is not None:
            return self.sampling
        counts = np.maximum(self.unshrunk, 0).ravel()
        of_poisson = Covariance.of(sparse.diags_array(np.sqrt(counts)))
        return of_poisson - Covariance.of(counts / np.sqrt(counts.sum() or 1))

    def degrees_of_freedom_of(self, grouping: Grouping) -> Array:
        """Of each cell of the merged table, taken as a domain."""
        if self.domains is None:
            return np.full(grouping.shape, np.inf)
        return self.domains.summed(grouping).degrees_of_freedom().reshape(grouping.shape)

    def derive(
        self,
        kind: type[Result],
        function: Callable[[Array], Array],
        delta: Callable[[Covariance], Covariance],
        recipe: Callable[[Self], Result],
        **fields: Any,
    ) -> Result:
        """A ``function`` of the table, for the population, as a ``kind`` with further ``fields``.

        ``delta`` takes a covariance of the cells to that of the function, and ``recipe`` makes the
        same estimate from another table.
        """
        return kind(
            values=function(self.values),
            unshrunk=function(self.unshrunk),
            observed_values=function(self.observed_values),
            linkage=Covariance.on_request(partial(delta, self.linkage)),
            sampling=Covariance.on_request(partial(delta, self.sampling_covariance)),
            sampling_sentence=self.sampling_sentence,
            q=self.q,
            at_error_rate=partial(self.again, recipe),
            **fields,
        )

    def again(self, recipe: Callable[[Self], Result], error_rate: float) -> Result:
        """What a ``recipe`` makes of this table at another error rate."""
        return recipe(self.assuming(error_rate))

    def _under_independence(self) -> Array:
        return Pearson(self.unshrunk).expected

    def _joint(self) -> Covariance:
        if self.intervals is None:
            return super()._joint()
        return self.intervals.covariance_of(self.values)

    def _standard_errors(self) -> Array:
        if self.intervals is None:
            return super()._standard_errors()
        return self.intervals.standard_error(self.values)

    def _interval(self, level: float) -> tuple[Array, Array]:
        if self.intervals is None:
            return super()._interval(level)
        return self.intervals.limits(self.values, checks.confidence(level))

    def _limits(self, level: float) -> tuple[Array, Array]:
        centre = np.clip(self.unshrunk, 0, self.most)
        if self.sampling is not None:  # as R's confint gives them for svytotal, but never below 0
            reach = self._wald_reach(level)
            return np.maximum(centre - reach, 0), centre + reach
        _, linkage = self._variances
        low, high = count_limits(centre, linkage, level)
        half = np.minimum(high - low, 0.5)  # a continuity correction: the true count is whole
        return np.maximum(low - half, 0), np.minimum(high + half, self.most)

    def _heading(self) -> str:
        method = self.method
        if self.ordered:
            method += ", ordered categories"
        if self.raked:
            method += ", raked to the margins"
        shape = f"{len(self.rows)} x {len(self.cols)}"
        return f"Corrected {shape} table of {self.n:,} links (method {method})"

    def _listing(self, level: float) -> list[str | Table]:
        selection = [] if self.diagnostics is None else self.diagnostics.notes
        moved = np.abs(self.values - self.observed_values).sum() / 2
        amount = f"{moved:,.1f} links" if self.weights is None else f"a weight of {moved:,.1f}"
        share = moved / (self.observed_values.sum() or 1)
        movement = f"The correction moves {amount} ({share:.1%}) between cells."
        return [*selection, self.contents, movement, *super()._listing(level)]

    def _number_format(self) -> str:
        return "{:.1f}" if self.mean_weight >= 0.1 else "{:.4g}"

    def _meaning(self, level: float) -> list[str]:
        limits = f"low and high are {100 * level:g}% limits for {self.describes}"
        if self.sampling is None:
            lines = [
                f"{limits}.",
                "They cover linkage error alone; those of percentages and ratios add sampling "
                "error.",
            ]
        else:
            lines = [
                f"{limits}, in the population: sampling and linkage error together.",
                self.sampling_sentence,
                self._linkage_sentence(),
            ]
        return [*lines, self.caveat] if self.caveat else lines
