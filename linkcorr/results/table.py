"""`CorrectedTable`: what is known of a corrected table. Everything else is a function of it."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Protocol, Self

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array, Numbers
from linkcorr.results.blocks import Blocks
from linkcorr.results.covariance import Covariance, Grouping
from linkcorr.results.domains import Domains
from linkcorr.results.intervals import CountIntervals, count_limits
from linkcorr.results.pearson import Pearson
from linkcorr.results.statement import FromLinks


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
    bounds
        The least and the most that each cell of the sample can hold. By default 0, and no upper
        bound. They do not bound the totals of a population.
    intervals
        The engine's own standard errors and limits, for counts. By default the standard errors are
        those of ``linkage``, and the limits are `count_limits` around ``unshrunk``, widened to
        hold ``values``.
    method
        Its name.
    title
        The summary's first line. By default it gives the shape, ``n`` and the method.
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
    weights: str | None = None
    domains: Domains | None = None
    bounds: tuple[Array, Array] | None = None
    intervals: CountIntervals | None = None
    files: tuple[str | None, str | None] = (None, None)
    blocks: Blocks[Self] = field(default_factory=Blocks)
    diagnostics: Diagnostics | None = None
    clipped_cells: Array | None = None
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
        if self.clipped_cells is None:
            return self._labelled(np.zeros(self.values.shape, dtype=bool))
        return self._labelled(self.clipped_cells)

    def assuming(self, error_rate: float) -> Self:
        """The same correction had the evidence pointed to that share of wrong links."""
        other = super().assuming(error_rate)
        return replace(other, blocks=replace(other.blocks, labels=self.blocks.labels))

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
        """``sampling``, or for a table of counts that of a simple random sample."""
        return Covariance.multinomial(self.unshrunk) if self.sampling is None else self.sampling

    def degrees_of_freedom_of(self, grouping: Grouping) -> Array:
        """Of each cell of the merged table, taken as a domain."""
        if self.domains is None:
            return np.full(grouping.shape, np.inf)
        return self.domains.summed(grouping).degrees_of_freedom().reshape(grouping.shape)

    def _under_independence(self) -> Array:
        return Pearson(self.unshrunk).expected

    def _subject(self) -> str:
        return "Corrected count" if self.weights is None else "Corrected weighted total"

    def _joint(self) -> Covariance:
        if self.sampling is not None or self.intervals is None:
            return super()._joint()
        return self.intervals.covariance_of(self.values)

    def _standard_errors(self) -> Array:
        if self.sampling is not None or self.intervals is None:
            return super()._standard_errors()
        return self.intervals.standard_error(self.values)

    def _limits(self, level: float) -> tuple[Array, Array]:
        if self.sampling is not None:
            low, high = self._limits_in_the_population(level)
        elif self.intervals is None:
            low, high = self._limits_in_the_sample(level)
        else:
            return self.intervals.limits(self.values, level)
        return np.minimum(low, self.values), np.maximum(high, self.values)

    def _limits_in_the_population(self, level: float) -> tuple[Array, Array]:
        """Wald's limits, as R's ``confint`` gives them for ``svytotal``, but never below 0."""
        centre, reach = np.clip(self.unshrunk, *self._bounds), self._wald_reach(level)
        return np.maximum(centre - reach, 0), centre + reach

    def _limits_in_the_sample(self, level: float) -> tuple[Array, Array]:
        centre, (_, linkage) = np.clip(self.unshrunk, *self._bounds), self._variances
        low, high = count_limits(centre, linkage, level)
        half = np.minimum(high - low, 0.5)  # a continuity correction: the true count is whole
        return np.clip(low - half, *self._bounds), np.clip(high + half, *self._bounds)

    @property
    def _bounds(self) -> tuple[Numbers, Numbers]:
        return self.bounds or (0, np.inf)

    def _heading(self) -> str:
        if self.title:
            return self.title
        method = self.method
        if self.ordered:
            method += ", ordered categories"
        if self.raked:
            method += ", raked to the margins"
        shape = f"{len(self.rows)} x {len(self.cols)}"
        return f"Corrected {shape} table of {self.n:,} links (method {method})"

    def _preamble(self) -> list[str]:
        selection = [] if self.diagnostics is None else self.diagnostics.notes
        moved = np.abs(self.values - self.observed_values).sum() / 2
        amount = f"{moved:,.1f} links" if self.weights is None else f"a weight of {moved:,.1f}"
        share = moved / (self.observed_values.sum() or 1)
        movement = f"The correction moves {amount} ({share:.1%}) between cells."
        return [*self.remarks, *selection, self.contents, movement]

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
