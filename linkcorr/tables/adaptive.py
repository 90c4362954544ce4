"""The adaptive estimator: an average over models of the whole table.

`table_models` lists the models and `averaging` weighs them. docs/methods/tables.md derives both.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.averaging import CELLS_AT_ONCE, average, excess_variance
from linkcorr.tables.cells import Cells
from linkcorr.tables.known_margins import KnownMargin, fit_to
from linkcorr.tables.model import margins, variance
from linkcorr.tables.raking import rake, without_negatives
from linkcorr.tables.table_models import STRENGTHS, TREND, Models, trends, without_trend
from linkcorr.tables.trend_search import likeliest_strengths

MOST_SHRINKAGE = 3
"""Standard errors by which a cell may stray from its unbiased estimate."""

_LARGE_TABLE = 10_000
"""A table with more cells than this is tried with its likeliest trends alone."""


def adaptive(cells: Cells, known: Sequence[KnownMargin] = ()) -> Array:
    """The estimate of each table of a stack, non-negative and with the observed totals.

    Given ``known`` margins, the cells are shrunk to the log-linear table that has them, and not to
    independence. The estimate then has them too.
    """
    smooth = fit_to(cells.expected, known, cells.r, cells.s) if known else cells.expected
    means = [average(batch, _models(batch, centre)) for batch, centre in _batches(cells, smooth)]
    mean = np.concatenate(means).reshape(cells.observed.shape)

    # Limited translation (Efron and Morris 1972) protects a cell that is unlike the others.
    noise = variance(cells.n, cells.q, cells.feasible(mean), cells.r, cells.s)
    allowance = (MOST_SHRINKAGE * np.sqrt(noise) + 1) / cells.a
    limited = np.clip(mean, cells.unbiased - allowance, cells.unbiased + allowance)

    table = rake(without_negatives(limited, noise), cells.r, cells.s)
    if known:
        table = fit_to(table, known, cells.r, cells.s)
    return np.where(cells.q == 1, cells.observed, table)


def _batches(cells: Cells, smooth: Array) -> Iterator[tuple[Cells, Array]]:
    """The stack in the batches that `average` takes, each with its smooth tables."""
    shape = cells.observed.shape[-2:]
    tables, smooth = cells.observed.reshape(-1, *shape), smooth.reshape(-1, *shape)
    q = np.broadcast_to(cells.q, np.shape(cells.n)).reshape(-1, 1, 1)
    n, r, s = margins(tables)

    are_replicates = all((x == x[0]).all() for x in (q, r, s, smooth))
    if are_replicates and tables[0].size <= _LARGE_TABLE:
        first = np.s_[None, :1]  # one group, with the margins of its first table
        batch = Cells(n[first], q[first], tables[None], r[first], s[first], cells.ranks)
        yield batch, smooth[first]
        return
    size = max(2 * CELLS_AT_ONCE // tables[0].size, 1)
    for start in range(0, len(tables), size):
        apart = np.s_[start : start + size, None]  # each table is a group of its own
        yield Cells.of_tables(tables[apart], q[apart], cells.ranks), smooth[apart]


def _models(batch: Cells, smooth: Array) -> list[Models]:
    tau = excess_variance(batch)
    if batch.ranks is None:
        return without_trend(smooth, tau, probability=1)
    is_large = smooth[0].size > _LARGE_TABLE
    strengths = likeliest_strengths(batch, batch.ranks) if is_large else STRENGTHS
    with_trend = trends(batch.r, batch.s, batch.ranks, strengths)
    return [*without_trend(smooth, tau, probability=1 - TREND), with_trend]
