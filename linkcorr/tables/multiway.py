"""The adaptive estimator for a table with several variables on a side.

Such a table is often too sparse for its cells to speak for themselves, while its margins are well
filled. Shrinking the cells to independence would shrink the margins as hard. So the table is
estimated from the outside in: first its two-way margins, then its three-way margins given those,
and then the cells given all of them. Merging categories keeps the exchangeable model and its q.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Grouping
from linkcorr.results.levels import merge
from linkcorr.tables.adaptive import adaptive
from linkcorr.tables.cells import Cells
from linkcorr.tables.known_margins import KnownMargin
from linkcorr.tables.labelled import Stack
from linkcorr.tables.pooling import pool


class _Variables(NamedTuple):
    """The variables of a margin, by their places among the levels of the rows and the columns."""

    rows: tuple[int, ...]
    cols: tuple[int, ...]

    def are_among(self, other: "_Variables") -> bool:
        return set(self.rows) <= set(other.rows) and set(self.cols) <= set(other.cols)


def is_multiway(table: Stack) -> bool:
    """Whether a side has more than one variable."""
    return table.rows.nlevels > 1 or table.cols.nlevels > 1


def multiway(blocks: Cells, labels: Stack, ordered: bool | None) -> tuple[Array, bool]:
    """The estimates [block, row, column], and whether an order of categories was used.

    An order belongs to a single variable, so it is used in the two-way margins.
    """
    known: dict[_Variables, KnownMargin] = {}
    used_order = False
    for variables in _margins(labels.rows.nlevels, labels.cols.nlevels):
        row_groups, rows = merge(labels.rows, variables.rows)
        col_groups, cols = merge(labels.cols, variables.cols)
        grouping = Grouping(row_groups, col_groups)
        merged = Stack(grouping.add_up(blocks.observed), rows, cols)
        ranks = None if is_multiway(merged) else merged.ranks(ordered)
        used_order |= ranks is not None

        cells = Cells.of_tables(merged.counts, blocks.q, ranks)
        inner = [known[other].within(grouping) for other in known if other.are_among(variables)]
        known[variables] = KnownMargin(grouping, pool(cells, adaptive(cells, inner)))

    estimates = adaptive(replace(blocks, ranks=None), list(known.values()))
    return pool(blocks, estimates), used_order


def _margins(row_levels: int, col_levels: int) -> Iterator[_Variables]:
    """The two-way and then the three-way margins that cross the two sides, short of the whole."""
    for of_rows, of_cols in ((1, 1), (2, 1), (1, 2)):
        if (of_rows, of_cols) == (row_levels, col_levels):
            continue
        row_choices = combinations(range(row_levels), of_rows)
        col_choices = combinations(range(col_levels), of_cols)
        for rows, cols in product(row_choices, col_choices):
            yield _Variables(rows, cols)
