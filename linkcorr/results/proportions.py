"""Row, column and total percentages of a corrected table."""

from dataclasses import dataclass, field
from functools import partial
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance, Grouping
from linkcorr.results.estimate import quotient
from linkcorr.results.population import PopulationEstimate
from linkcorr.results.table import CorrectedTable

Base = Literal["row", "col", "all"]

_TITLES = {"row": "Row percentages", "col": "Column percentages", "all": "Percentages of the total"}
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Proportions(PopulationEstimate):
    """The result of `Correction.proportions`: shares from 0 to 1, and NaN in an empty line."""

    cols: pd.Index = field()
    by: Base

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
        grouping = Grouping.lines(self.by, self.values.shape)
        totals = grouping.totals(self.source.unshrunk)
        records = np.where(totals > 0, totals, np.nan) / self.source.mean_weight
        binomial = share * (1 - share) / records
        design_effect = np.fmax(quotient(np.nansum(sampling), np.nansum(binomial)), 1)
        informative = (binomial > 0) & (sampling > _ROUNDING * binomial)
        return records / np.where(informative, quotient(sampling, binomial), design_effect)

    def _under_independence(self) -> Array:
        grouping = Grouping.lines(self.by, self.values.shape)
        return _shares(self.source._under_independence(), grouping)

    def _number_format(self) -> str:
        return "{:.2%}"

    def _preamble(self) -> list[str]:
        empty = "A line with no records has no percentages, and shows NaN."
        return [*self.remarks, empty] if np.isnan(self.values).any() else self.remarks


def proportions(source: CorrectedTable, by: Base = "row") -> Proportions:
    """The shares within each row, each column or the whole table, for the population.

    The variances of sampling and linkage come from the delta method, as in R's ``svyby`` with
    ``svymean``. The limits are Wilson's, at the effective sample size and widened for linkage.

    Parameters
    ----------
    by
        "row", "col" or "all": what adds up to 1.

    Returns
    -------
    Proportions
        With ``table``, ``se``, ``conf_int()`` and the ``linkage_share`` of the variance.

    Examples
    --------
    >>> import linkcorr as lc
    >>> lc.correct([[300, 100], [150, 450]], q=0.9).proportions("row").conf_int().low.round(3)
           0      1
    0  0.735  0.174
    1  0.193  0.734
    """
    checks.choice("by", by, get_args(Base))
    grouping = Grouping.lines(by, source.values.shape)
    totals = grouping.totals(source.unshrunk)
    unshrunk = quotient(source.unshrunk, totals)
    p, per_total = np.nan_to_num([unshrunk, quotient(np.ones(1), totals)]).reshape(2, -1)
    linkage, sampling = (
        Covariance.on_request(partial(_of_shares, of_cells, p, per_total, grouping))
        for of_cells in (source.linkage, source.sampling_covariance)
    )
    return Proportions(
        rows=source.rows,
        cols=source.cols,
        values=_shares(source.values, grouping),
        unshrunk=unshrunk,
        observed_values=_shares(source.observed_values, grouping),
        linkage=linkage,
        sampling=sampling,
        sampling_df=grouping.spread(source.degrees_of_freedom_of(grouping)),
        title=_TITLES[by],
        sampling_sentence=source.sampling_sentence,
        source=source,
        recipe=partial(proportions, by=by),
        by=by,
    )


def wilson_limits(share: Array, binomial: Array, constant: Array) -> tuple[Array, Array]:
    """The two p at which (p - share)^2 = binomial p (1 - p) + constant, kept within 0 and 1.

    With ``binomial`` = z^2 / n and no constant, this is Wilson's (1927) interval.
    """
    centre = (share + binomial / 2) / (1 + binomial)
    spread = binomial * share * (1 - share) + binomial**2 / 4 + constant * (1 + binomial)
    half = np.sqrt(spread) / (1 + binomial)
    return np.maximum(centre - half, 0), np.minimum(centre + half, 1)


def _shares(table: Array, grouping: Grouping) -> Array:
    return quotient(table, grouping.totals(table))


def _of_shares(of_cells: Covariance, p: Array, per_total: Array, grouping: Grouping) -> Covariance:
    """The covariance of the shares p = t / T, by the delta method: dp = (dt - p dT) / T."""
    of_cell, with_total = of_cells.main_diagonal(), of_cells.with_totals(grouping)
    of_total = (with_total @ grouping.matrix)[grouping.cells]
    variances = (of_cell - 2 * p * with_total + p**2 * of_total) * per_total**2

    # A share depends on every cell of its group, so the derivatives are left as a product.
    by_cell, by_total, add_up = map(
        aslinearoperator,
        (sparse.diags_array(per_total), sparse.diags_array(p * per_total), grouping.matrix.T),
    )
    return of_cells.through(by_cell - by_total @ add_up.T @ add_up, variances)
