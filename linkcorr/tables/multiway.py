"""The adaptive estimator for a labelled table, which may have several variables on a side.

Such a table is often too sparse for its cells to speak for themselves, while its margins are well
filled. Shrinking the cells to independence would shrink the margins as hard. So the table is
estimated from the outside in: first its two-way margins, then its three-way margins given those,
and then the cells given all of them. Merging categories keeps the exchangeable model and its q.
"""

from collections.abc import Iterator
from itertools import combinations, product

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Grouping
from linkcorr.results.levels import merge
from linkcorr.tables.adaptive import adaptive
from linkcorr.tables.cells import Cells
from linkcorr.tables.labelled import Stack
from linkcorr.tables.pooling import pool
from linkcorr.tables.raking import KnownMargin

Levels = tuple[int, ...]


def outside_in(table: Stack, q: Array, ordered: bool | None) -> tuple[Array, bool]:
    """The estimates [block, row, column], and whether an order of categories was used.

    An order belongs to a single variable, so it is used in the two-way margins.
    """
    known: dict[tuple[Levels, Levels], Array] = {}
    in_order = []

    def estimate(own: Stack, rows: Levels, cols: Levels) -> Array:
        """Of the table that has these of the levels."""
        margins = []
        for levels in _margins(rows, cols):
            row_groups, row_labels = merge(own.rows, [rows.index(x) for x in levels[0]])
            col_groups, col_labels = merge(own.cols, [cols.index(x) for x in levels[1]])
            grouping = Grouping(row_groups, col_groups)
            if levels not in known:
                merged = Stack(grouping.add_up(own.counts), row_labels, col_labels)
                known[levels] = estimate(merged, *levels)
            margins.append(KnownMargin(known[levels], grouping.add_up, grouping.spread))
        blocks = Cells.of_tables(own.counts, q, None if margins else own.ranks(ordered))
        in_order.append(blocks.ranks is not None)
        return pool(blocks, adaptive(blocks, margins))

    whole = estimate(table, tuple(range(table.rows.nlevels)), tuple(range(table.cols.nlevels)))
    return whole, any(in_order)


def _margins(rows: Levels, cols: Levels) -> Iterator[tuple[Levels, Levels]]:
    """The two-way and three-way margins that cross the two sides, short of the whole."""
    for i, j in ((1, 1), (2, 1), (1, 2)):
        if (i, j) != (len(rows), len(cols)):
            yield from product(combinations(rows, i), combinations(cols, j))
