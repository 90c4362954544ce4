"""Tables in which categories are merged, such as the margins of a multi-way table.

Merging keeps the exchangeable model and its q, so a merged table can be corrected like any other.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.tables.model import ratio
from linkcorr.tables.raking import rake

_VARIABLES_IN_A_MARGIN = (2, 3)
_MOST_SWEEPS = 30

_CLOSE_ENOUGH = 1e-2
"""Margins are met once no total is off by more than this many links."""


@dataclass(frozen=True, eq=False)
class Merge:
    """The group of each row and of each column. Groups are numbered from 0, with no gaps.

    ``variables`` numbers those of a multi-way table that the groups tell apart.
    """

    rows: Array
    cols: Array
    variables: frozenset[int] = frozenset()

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns after merging."""
        return int(self.rows.max()) + 1, int(self.cols.max()) + 1

    def of(self, tables: Array) -> Array:
        """The merged tables."""
        return _add_up(_add_up(tables, self.rows, axis=-2), self.cols, axis=-1)

    def is_coarser_than(self, other: Self) -> bool:
        """Whether this margin of a multi-way table is also one of the ``other`` margin."""
        return self.variables < other.variables

    def spread(self, merged: Array) -> Array:
        """Give each cell the value of its group."""
        return merged.take(self.rows, axis=-2).take(self.cols, axis=-1)


@dataclass(frozen=True, eq=False)
class Margin:
    """Some variables of the rows by some of the columns, with an estimate of their table."""

    merge: Merge
    estimate: Array

    def within(self, finer: Merge) -> "Margin":
        """The same margin, as one of the table that ``finer`` gives."""
        _, first_rows = np.unique(finer.rows, return_index=True)
        _, first_cols = np.unique(finer.cols, return_index=True)
        merge = Merge(self.merge.rows[first_rows], self.merge.cols[first_cols])
        return Margin(merge, self.estimate)


def levels_of(rows: pd.Index, cols: pd.Index) -> tuple[Array, Array] | None:
    """Each line's category in each variable, as [variable, line]; or None for a two-way table."""
    if rows.nlevels == cols.nlevels == 1:
        return None
    return _codes(rows), _codes(cols)


def _codes(labels: pd.Index) -> Array:
    if isinstance(labels, pd.MultiIndex):
        return np.array(labels.codes, dtype=np.intp)
    return np.arange(len(labels))[None]


def onto_variables(levels: tuple[Array, Array]) -> Iterator[Merge]:
    """The two-way and then the three-way margins that cross the rows with the columns."""
    row_levels, col_levels = levels
    whole = row_levels.shape[1], col_levels.shape[1]
    first_of_cols = len(row_levels)
    for size in _VARIABLES_IN_A_MARGIN:
        for variables in combinations(range(len(row_levels) + len(col_levels)), size):
            of_rows = [i for i in variables if i < first_of_cols]
            of_cols = [i - first_of_cols for i in variables if i >= first_of_cols]
            if not of_rows or not of_cols:
                continue
            rows, cols = _groups(row_levels[of_rows]), _groups(col_levels[of_cols])
            merge = Merge(rows, cols, frozenset(variables))
            if merge.shape != whole:
                yield merge


def _groups(codes: Array) -> Array:
    """Number the distinct combinations of codes [variable, line]."""
    return np.unique(codes, axis=1, return_inverse=True)[1].ravel()


def into_bands(
    r: Array, s: Array, ranks: tuple[Array, Array], bands: int
) -> tuple[Merge, tuple[Array, Array]]:
    """Merge neighbouring categories into bands of about equal size, and give the bands' ranks."""
    row_ranks, rows = np.unique(_bands(r, ranks[0], bands), return_inverse=True)
    col_ranks, cols = np.unique(_bands(s, ranks[1], bands), return_inverse=True)
    return Merge(rows, cols), (row_ranks, col_ranks)


def _bands(totals: Array, ranks: Array, bands: int) -> Array:
    """The band that holds the middle of each category, or NaN where it has no rank."""
    order = np.argsort(ranks)
    middles = np.empty(len(totals))
    middles[order] = totals[order].cumsum() - totals[order] / 2
    return np.where(np.isnan(ranks), np.nan, np.floor(bands * middles / totals.sum()))


def _add_up(tables: Array, groups: Array, axis: int) -> Array:
    order = np.argsort(groups, kind="stable")
    starts = np.searchsorted(groups[order], np.arange(groups.max() + 1))
    return np.add.reduceat(tables.take(order, axis), starts, axis)


def fit_to(tables: Array, margins: list[Margin], r: Array, s: Array) -> Array:
    """Scale the tables to these margins and to the totals r and s, by proportional fitting.

    Margins that were estimated apart can disagree a little. The coarsest, which are best known,
    then prevail. The totals are always met exactly.
    """
    finest_first = sorted(margins, key=lambda margin: -margin.estimate.size)
    for _ in range(_MOST_SWEEPS):
        largest_gap = 0.0
        for margin in finest_first:
            current = margin.merge.of(tables)
            largest_gap = max(largest_gap, np.abs(current - margin.estimate).max())
            tables = tables * margin.merge.spread(ratio(margin.estimate, current))
        tables = tables * ratio(r, tables.sum(axis=-1, keepdims=True))
        tables = tables * ratio(s, tables.sum(axis=-2, keepdims=True))
        if largest_gap < _CLOSE_ENOUGH:
            break
    return rake(tables, r, s)
