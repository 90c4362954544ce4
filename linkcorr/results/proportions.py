"""Row, column and total percentages of a corrected table."""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance
from linkcorr.results.grouping import Grouping
from linkcorr.results.intervals import wilson_limits
from linkcorr.results.population import PopulationEstimate, quotient

if TYPE_CHECKING:
    from linkcorr.results.correction import Correction

Base = Literal["row", "col", "all"]

_TITLES = {"row": "Row percentages", "col": "Column percentages", "all": "Percentages of the total"}
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Proportions(PopulationEstimate):
    """The result of `Correction.proportions`: shares from 0 to 1, and NaN in an empty line."""

    cols: pd.Index = field()
    by: Base

    def _standard_errors(self) -> Array:
        sampling, linkage = self._variances
        return np.where(np.isnan(self.values), np.nan, np.sqrt(sampling + linkage))

    def _limits(self, level: float) -> tuple[Array, Array]:
        t, z = self._quantiles(level)
        share = np.clip(self.unshrunk, 0, 1)
        _, linkage = self._variances
        low, high = wilson_limits(share, t**2 / self._effective_size(share), z**2 * linkage)
        return np.minimum(low, self.values), np.maximum(high, self.values)

    def _effective_size(self, share: Array) -> Array:
        """The size of a simple random sample that would know each share as well.

        A share of 0 or 1 shows no variance. It takes the size of its line, at the design effect of
        the table as a whole.
        """
        sampling, _ = self._variances
        grouping = _bases(self.by, self.values.shape)
        totals = grouping.totals(self.source.unshrunk)
        records = np.where(totals > 0, totals, np.nan) / self.source.mean_weight
        binomial = share * (1 - share) / records
        design_effect = np.fmax(quotient(np.nansum(sampling), np.nansum(binomial)), 1)
        informative = (binomial > 0) & (sampling > _ROUNDING * binomial)
        return records / np.where(informative, quotient(sampling, binomial), design_effect)

    def _under_independence(self) -> Array:
        return _shares(self.source._under_independence(), _bases(self.by, self.values.shape))

    def _number_format(self) -> str:
        return "{:.2%}"

    def _preamble(self) -> list[str]:
        if np.isnan(self.values).any():
            return [*self.remarks, "A line with no records has no percentages, and shows NaN."]
        return self.remarks


def proportions(source: "Correction", by: Base) -> Proportions:
    """See `Correction.proportions`."""
    checks.choice("by", by, get_args(Base))
    grouping = _bases(by, source.values.shape)
    unshrunk = _shares(source.unshrunk, grouping)
    share = np.nan_to_num(unshrunk).ravel()
    scale = np.nan_to_num(quotient(np.ones(1), grouping.totals(source.unshrunk))).ravel()
    return Proportions(
        rows=source.rows,
        cols=source.cols,
        values=_shares(source.values, grouping),
        unshrunk=unshrunk,
        naive=_shares(source.naive, grouping),
        linkage=_OfShares(source.linkage, grouping, share, scale),
        sampling=_OfShares(source.sampling_covariance, grouping, share, scale),
        title=_TITLES[by],
        source=source,
        recipe=partial(proportions, by=by),
        by=by,
    )


def _bases(by: Base, shape: tuple[int, ...]) -> Grouping:
    """The groups of cells whose shares add up to 1."""
    rows = np.arange(shape[0]) if by == "row" else np.zeros(shape[0], dtype=np.intp)
    cols = np.arange(shape[1]) if by == "col" else np.zeros(shape[1], dtype=np.intp)
    return Grouping(rows, cols)


def _shares(table: Array, grouping: Grouping) -> Array:
    return quotient(table, grouping.totals(table))


@dataclass(frozen=True, eq=False)
class _OfShares(Covariance):
    """The covariance of shares p = t / T, by the delta method: dp = (dt - p dT) / T.

    ``share`` holds p for each cell, and ``scale`` 1 / T.
    """

    of_cells: Covariance
    grouping: Grouping
    share: Array
    scale: Array

    def main_diagonal(self) -> Array:
        of_cell = self.of_cells.main_diagonal()
        with_total = self.of_cells.with_totals(self.grouping)
        of_total = self.of_cells.summed(self.grouping).main_diagonal()[self.grouping.cells]
        return (of_cell - 2 * self.share * with_total + self.share**2 * of_total) * self.scale**2

    def times(self, vectors: Array) -> Array:
        scaled = vectors * self.scale
        product = self.of_cells.times(scaled - self._totals(scaled * self.share))
        return (product - self.share * self._totals(product)) * self.scale

    def _totals(self, vectors: Array) -> Array:
        return (vectors @ self.grouping.matrix)[:, self.grouping.cells]
