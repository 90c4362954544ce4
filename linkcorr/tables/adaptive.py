"""The adaptive estimator: an average over models of the whole table.

`table_models` lists the models and `averaging` weighs them. docs/methods/tables.md derives both.
"""

from collections.abc import Iterator

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables import table_models
from linkcorr.tables.averaging import CELLS_AT_ONCE, average, excess_variance, posterior
from linkcorr.tables.cells import Cells
from linkcorr.tables.merging import Margin, fit_to, into_bands, onto_variables
from linkcorr.tables.model import margins, variance
from linkcorr.tables.raking import rake, without_negatives
from linkcorr.tables.table_models import STRENGTHS, TREND, Model

MOST_SHRINKAGE = 3
"""Standard errors by which a cell may stray from its unbiased estimate."""

_LARGE_TABLE = 10_000
"""A table with more cells than this is tried with its likeliest trends alone."""

_BANDS, _LIKELIEST_TRENDS = 40, 3
"""Those trends are found with each variable merged into this many bands; and this many are kept."""


def adaptive(cells: Cells) -> Array:
    """The estimate of each table of a stack, non-negative and with the observed margins.

    A multi-way table is estimated from the outside in: first its two-way margins, then its
    three-way margins given those, and then the cells given all of them. A margin rests on many more
    links than a sparse cell does, and would otherwise be shrunk as hard as the cells are.
    """
    known: list[Margin] = []
    for merge in onto_variables(cells.levels) if cells.levels else ():
        merged = Cells.of_tables(merge.of(cells.observed), cells.q)
        inside = [margin.within(merge) for margin in known if margin.merge.is_coarser_than(merge)]
        known.append(Margin(merge, _estimate(merged, inside)))
    return np.where(cells.q == 1, cells.observed, _estimate(cells, known))


def _estimate(cells: Cells, known: list[Margin]) -> Array:
    """The average over the models, made into a table that has these margins as well as r and s."""
    smooth = fit_to(cells.expected, known, cells.r, cells.s) if known else cells.expected
    means = [average(batch, _models(batch, centre)) for batch, centre in _batches(cells, smooth)]
    mean = np.concatenate(means).reshape(cells.observed.shape)

    # Limited translation (Efron and Morris 1972) protects a cell that is unlike the others.
    noise = variance(cells.n, cells.q, cells.feasible(mean), cells.r, cells.s)
    allowance = (MOST_SHRINKAGE * np.sqrt(noise) + 1) / cells.a
    limited = np.clip(mean, cells.unbiased - allowance, cells.unbiased + allowance)

    table = rake(without_negatives(limited, noise), cells.r, cells.s)
    return fit_to(table, known, cells.r, cells.s) if known else table


def _batches(cells: Cells, smooth: Array) -> Iterator[tuple[Cells, Array]]:
    """The stack in the batches that `average` takes, each with its smooth tables."""
    shape = cells.observed.shape[-2:]
    tables, smooth = cells.observed.reshape(-1, *shape), smooth.reshape(-1, *shape)
    q = np.broadcast_to(cells.q, np.shape(cells.n)).reshape(-1, 1, 1)
    n, r, s = margins(tables)

    are_replicates = all((x == x[0]).all() for x in (q, r, s, smooth))
    if are_replicates and tables[0].size <= _LARGE_TABLE:
        first = np.s_[None, :1]
        yield (
            Cells(n[first], q[first], tables[None], r[first], s[first], cells.ranks),
            smooth[first],
        )
        return
    size = max(2 * CELLS_AT_ONCE // tables[0].size, 1)
    for start in range(0, len(tables), size):
        apart = np.s_[start : start + size, None]  # each table is a group of its own
        yield Cells.of_tables(tables[apart], q[apart], cells.ranks), smooth[apart]


def _models(batch: Cells, smooth: Array) -> list[Model]:
    tau = excess_variance(batch)
    if batch.ranks is None:
        return table_models.without_trend(smooth, tau, probability=1)
    strengths = STRENGTHS if smooth[0].size <= _LARGE_TABLE else _likeliest(batch, batch.ranks)
    trends = table_models.trends(batch.r, batch.s, batch.ranks, strengths)
    return table_models.without_trend(smooth, tau, probability=1 - TREND) + trends


def _likeliest(table: Cells, ranks: tuple[Array, Array]) -> Array:
    """The strengths that fit one large table best. Merging neighbours loses little of a trend."""
    merge, band_ranks = into_bands(table.r.ravel(), table.s.ravel(), ranks, _BANDS)
    bands = Cells.of_tables(merge.of(table.observed), table.q)
    trends = table_models.trends(bands.r, bands.s, band_ranks, STRENGTHS)
    evidence = [posterior(bands, model).log_evidence.item() for model in trends]
    return STRENGTHS[np.argsort(evidence)[-_LIKELIEST_TRENDS:]]
