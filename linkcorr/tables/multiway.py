"""The adaptive estimator for a table with several variables on a side.

Such a table is often too sparse for its cells to speak for themselves, while its two-way margins,
each of one row variable by one column variable, are well filled. So those are corrected first. They
define a smooth table P, the log-linear one with these margins, and each cell is shrunk to P and not
to independence. With v the prior variance of a cell, its posterior mean is, as in `adaptive`,

    P + a v / (a^2 v + Var(t*)) (T* - E - a (P - E)).
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from linkcorr.common.checks import Array
from linkcorr.results.grouping import Grouping
from linkcorr.results.levels import merge
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import ESTIMATORS
from linkcorr.tables.labelled import Stack
from linkcorr.tables.model import ratio, rescale, variance
from linkcorr.tables.raking import rake, without_negatives

_EXCESS = np.append(0, 2.0 ** np.arange(-3, 24))
"""What P leaves unexplained, in units of sampling variance. All these are equally likely."""

_LEASH = 3
"""Standard errors by which a cell may stray from its unbiased estimate."""

_SWEEPS = 12
_FLOOR = 1e-6


def is_multiway(table: Stack) -> bool:
    """Whether a side has more than one variable."""
    return table.rows.nlevels > 1 or table.cols.nlevels > 1


def multiway(blocks: Cells, labels: Stack, ordered: bool | None) -> tuple[Array, bool]:
    """The estimates [block, row, column], and whether an order of categories was used."""
    adaptive = ESTIMATORS["adaptive"]
    margins, used_order = [], False
    for (row_codes, rows), (col_codes, cols) in product(_each(labels.rows), _each(labels.cols)):
        grouping = Grouping(row_codes, col_codes)
        observed = grouping.add_up(blocks.observed)
        ranks = Stack(observed, rows, cols).ranks(ordered)
        used_order |= ranks is not None
        corrected = adaptive.of_blocks(Cells.of_tables(observed, blocks.q, ranks=ranks))
        margins.append((grouping, corrected.values))

    smooth = _with_margins(blocks.expected, margins, blocks)
    fit = _with_margins(_shrunk(blocks, smooth), margins, blocks)
    if adaptive.pool is not None:
        fit = adaptive.pool(blocks, fit)
    return fit, used_order


def _each(labels: pd.Index) -> list[tuple[Array, pd.Index]]:
    """The codes and the categories of each variable of a side."""
    return [merge(labels, [place]) for place in range(labels.nlevels)]


def _with_margins(tables: Array, margins: list[tuple[Grouping, Array]], blocks: Cells) -> Array:
    """Proportional fitting to the two-way margins, ending on the observed totals."""
    fit = np.maximum(tables, _FLOOR * blocks.expected)
    for _ in range(_SWEEPS):
        for grouping, wanted in margins:
            fit = fit * grouping.spread(ratio(wanted, grouping.add_up(fit)))
        fit = fit * ratio(blocks.r, fit.sum(axis=-1, keepdims=True))
        fit = fit * ratio(blocks.s, fit.sum(axis=-2, keepdims=True))
    return rake(fit, blocks.r, blocks.s)


def _shrunk(blocks: Cells, smooth: Array) -> Array:
    """The posterior mean, averaged over how much the smooth table leaves unexplained."""
    n, a, r, s = blocks.n, blocks.a, blocks.r, blocks.s
    share = (1 - r / n) * (1 - s / n) * (r * s > 0)  # of the degrees of freedom
    sampling = share * smooth
    noise = np.maximum(variance(n, blocks.q, smooth, r, s), _FLOOR)
    residual = blocks.observed - rescale(smooth, blocks.expected, a)

    def variance_of_observed(excess: float) -> Array:
        return a**2 * sampling * (1 + excess) + noise

    def log_likelihood(excess: float) -> Array:
        total = variance_of_observed(excess)
        return -(share * (residual**2 / total + np.log(total))).sum(axis=(1, 2), keepdims=True) / 2

    weights = softmax([log_likelihood(excess) for excess in _EXCESS], axis=0)
    gain = sum(
        weight * a * sampling * (1 + excess) / variance_of_observed(excess)
        for weight, excess in zip(weights, _EXCESS, strict=True)
    )
    leash = (_LEASH * np.sqrt(noise) + 1) / a
    mean = np.clip(smooth + gain * residual, blocks.unbiased - leash, blocks.unbiased + leash)
    return without_negatives(mean, noise)
