"""Margins of a multi-way table that are estimated already, and fitting a table to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Grouping
from linkcorr.tables.model import ratio
from linkcorr.tables.raking import proportional_fit, rake

_MOST_SWEEPS = 30

_CLOSE_ENOUGH = 1e-2
"""Margins are met once no total is off by more than this many links."""


@dataclass(frozen=True, eq=False)
class KnownMargin:
    """A way to merge the rows and the columns, with an estimate of the merged table."""

    grouping: Grouping
    estimate: Array

    def within(self, finer: Grouping) -> "KnownMargin":
        """The same margin, as one of the table that ``finer`` gives."""
        _, first_rows = np.unique(finer.rows, return_index=True)
        _, first_cols = np.unique(finer.cols, return_index=True)
        grouping = Grouping(self.grouping.rows[first_rows], self.grouping.cols[first_cols])
        return KnownMargin(grouping, self.estimate)


def fit_to(tables: Array, margins: Sequence[KnownMargin], r: Array, s: Array) -> Array:
    """Scale the tables to these margins and to the totals r and s, by proportional fitting.

    Margins that were estimated apart can disagree a little. The coarsest, which are best known,
    then prevail. The totals are always met exactly.
    """
    finest_first = sorted(margins, key=lambda margin: -margin.estimate.size)
    for _ in range(_MOST_SWEEPS):
        largest_gap = 0.0
        for margin in finest_first:
            current = margin.grouping.add_up(tables)
            largest_gap = max(largest_gap, np.abs(current - margin.estimate).max())
            tables = tables * margin.grouping.spread(ratio(margin.estimate, current))
        tables = proportional_fit(tables, r, s, sweeps=1)
        if largest_gap < _CLOSE_ENOUGH:
            break
    return rake(tables, r, s)
