"""The adaptive estimator: an average over models of the whole table.

`table_models` lists the models and `averaging` weighs them. docs/methods/tables.md derives both.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.averaging import average
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import margins, variance
from linkcorr.tables.raking import KnownMargin, rake, without_negatives
from linkcorr.tables.table_models import LARGE_TABLE, STRENGTHS, Models, models_of

MOST_SHRINKAGE = 3
"""Standard errors by which a cell may stray from its unbiased estimate."""

_CELLS_AT_ONCE, _WEIGHTS_AT_ONCE = 7000, 2**16
"""The size of a batch, counted over all of its models."""


def adaptive(cells: Cells, known: Sequence[KnownMargin] = ()) -> Array:
    """The estimate of each table of a stack, non-negative and with the observed totals.

    Given ``known`` margins, the cells are shrunk to the log-linear table that has them, and not to
    independence. The estimate then has them too.
    """
    smooth = rake(cells.expected, cells.r, cells.s, known) if known else cells.expected
    means = [average(batch, models).ravel() for batch, models in _batches(cells, smooth)]
    mean = np.concatenate(means).reshape(cells.observed.shape)

    # Limited translation (Efron and Morris 1972) protects a cell that is unlike the others.
    noise = variance(cells.n, cells.q, cells.feasible(mean), cells.r, cells.s)
    allowance = (MOST_SHRINKAGE * np.sqrt(noise) + 1) / cells.a
    limited = np.clip(mean, cells.unbiased - allowance, cells.unbiased + allowance)

    table = rake(without_negatives(limited, noise), cells.r, cells.s, known)
    return np.where(cells.q == 1, cells.observed, table)


def _batches(cells: Cells, smooth: Array) -> Iterator[tuple[Cells, Models]]:
    """The stack in the batches that `average` takes, each with its models."""
    shape = cells.observed.shape[-2:]
    tables, smooth = cells.observed.reshape(-1, *shape), smooth.reshape(-1, *shape)
    q = np.broadcast_to(cells.q, np.shape(cells.n)).reshape(-1, 1, 1)
    _, r, s = margins(tables)

    are_replicates = all((x == x[0]).all() for x in (q, r, s, smooth))
    if are_replicates and tables[0].size <= LARGE_TABLE:  # one group, like its first table
        first = Cells.of_tables(tables[None, :1], q[None, :1], cells.ranks)
        models = models_of(first, smooth[None, :1])
        size = _WEIGHTS_AT_ONCE // models.prior.size
        for start in range(0, len(tables), size):
            yield replace(first, observed=tables[None, start : start + size]), models
        return
    models_each = 2 if cells.ranks is None else 2 + len(STRENGTHS)
    size = max(_CELLS_AT_ONCE // (models_each * tables[0].size), 1)
    for start in range(0, len(tables), size):
        apart = np.s_[start : start + size, None]  # each table is a group of its own
        batch = Cells.of_tables(tables[apart], q[apart], cells.ranks)
        yield batch, models_of(batch, smooth[apart])
