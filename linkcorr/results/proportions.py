"""Row, column and total percentages of a corrected table."""

from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance, Grouping
from linkcorr.results.estimate import Estimate, quotient, reciprocal
from linkcorr.results.table import CorrectedTable

Base = Literal["row", "col", "all"]

_TITLES = {"row": "Row percentages", "col": "Column percentages", "all": "Percentages of the total"}
_EMPTY = "A line with no records has no percentages, and shows NaN."
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Proportions(Estimate):
    """The result of `Correction.proportions`: shares from 0 to 1, and NaN in an empty line."""

    by: Base
    source: CorrectedTable

    def _limits(self, level: float) -> tuple[Array, Array]:
        """A share of 0 or 1 shows no variance, and takes the design effect of the whole table."""
        (t, z), (sampling, linkage) = self._quantiles(level), self._variances
        totals = Grouping.lines(self.by, self.values.shape).totals(self.source.unshrunk)
        records = totals / self.source.mean_weight
        share = np.clip(self.unshrunk, 0, 1)
        binomial = quotient(share * (1 - share), records)
        overall = np.fmax(quotient(np.nansum(sampling), np.nansum(binomial)), 1)
        informative = (binomial > 0) & (sampling > _ROUNDING * binomial)
        design_effect = np.where(informative, quotient(sampling, binomial), overall)
        return wilson_limits(share, t**2 * quotient(design_effect, records), z**2 * linkage)

    def _under_independence(self) -> Array:
        grouping = Grouping.lines(self.by, self.values.shape)
        return _shares(grouping, self.source._under_independence())

    def _number_format(self) -> str:
        return "{:.2%}"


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
    result = source.derive(
        Proportions,
        partial(_shares, grouping),
        partial(_of_shares, grouping, source.unshrunk),
        partial(proportions, by=by),
        rows=source.rows,
        cols=source.cols,
        sampling_df=grouping.spread(source.degrees_of_freedom_of(grouping)),
        title=_TITLES[by],
        by=by,
        source=source,
    )
    return result.noting([_EMPTY]) if np.isnan(result.values).any() else result


def wilson_limits(share: Array, binomial: Array, constant: Array) -> tuple[Array, Array]:
    """The two p at which (p - share)^2 = binomial p (1 - p) + constant, kept within 0 and 1.

    With ``binomial`` = z^2 / n and no constant, this is Wilson's (1927) interval.
    """
    centre = (share + binomial / 2) / (1 + binomial)
    spread = binomial * share * (1 - share) + binomial**2 / 4 + constant * (1 + binomial)
    half = np.sqrt(spread) / (1 + binomial)
    return np.maximum(centre - half, 0), np.minimum(centre + half, 1)


def _shares(grouping: Grouping, table: Array) -> Array:
    return quotient(table, grouping.totals(table))


def _of_shares(grouping: Grouping, table: Array, of_cells: Covariance) -> Covariance:
    """The covariance of the shares p = t / T, by the delta method: dp = (dt - p dT) / T."""
    per_total = reciprocal(grouping.totals(table)).ravel()
    p = table.ravel() * per_total
    of_cell, with_total = of_cells.main_diagonal(), of_cells.with_totals(grouping)
    of_total = (with_total @ grouping.matrix)[grouping.cells]
    variances = (of_cell - 2 * p * with_total + p**2 * of_total) * per_total**2

    # A share depends on every cell of its group, so the derivatives are left as a product.
    by_cell, by_total, add_up = map(
        aslinearoperator,
        (sparse.diags_array(per_total), sparse.diags_array(p * per_total), grouping.matrix.T),
    )
    return of_cells.through(by_cell - by_total @ add_up.T @ add_up, variances)
