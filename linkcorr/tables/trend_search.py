"""Which trends are worth trying on a large ordered table.

Merging neighbouring categories loses little of a trend, so a small table of bands can tell.
"""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Grouping
from linkcorr.tables.averaging import posterior
from linkcorr.tables.cells import Cells
from linkcorr.tables.table_models import STRENGTHS, trends

_BANDS = 40
_TRENDS_KEPT = 3


def likeliest_strengths(table: Cells, ranks: tuple[Array, Array]) -> Array:
    """The few of `STRENGTHS` that fit best. ``table`` is a batch of one table."""
    row_ranks, rows = np.unique(_bands(table.r.ravel(), ranks[0]), return_inverse=True)
    col_ranks, cols = np.unique(_bands(table.s.ravel(), ranks[1]), return_inverse=True)
    merged = Cells.of_tables(Grouping(rows, cols).add_up(table.observed), table.q)
    models = trends(merged.r, merged.s, (row_ranks, col_ranks), STRENGTHS)
    log_evidence = posterior(merged, models).log_evidence.ravel()
    return STRENGTHS[np.argsort(log_evidence)[-_TRENDS_KEPT:]]


def _bands(totals: Array, ranks: Array) -> Array:
    """The band that holds the middle of each category, or NaN where it has no rank.

    The bands hold about equal numbers of links.
    """
    order = np.argsort(ranks)
    middles = np.empty(len(totals))
    middles[order] = totals[order].cumsum() - totals[order] / 2
    return np.where(np.isnan(ranks), np.nan, np.floor(_BANDS * middles / totals.sum()))
