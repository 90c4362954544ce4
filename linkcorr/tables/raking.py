"""Fitting tables to given row and column totals (Deming and Stephan 1940)."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.model import ratio

_FLOOR = 1e-9
"""No cell starts below this share of E, so that a solution always exists."""

_TOLERANCE = 1e-12
_NEWTON_STEPS = 200

_LONGEST_STEP = 2
"""One Newton step multiplies a column by at most e to this power."""

_SWEEPS, _SETTLED = 60, 1e-3
"""Proportional fitting ends after so many sweeps, or once one moves no cell by so many links."""

_SWEEPS_AGAINST_NEGATIVES = 12


class KnownMargin(NamedTuple):
    """Further totals of some tables: how to ``add_up`` the cells, and ``spread`` a total back."""

    totals: Array
    add_up: Callable[[Array], Array]
    spread: Callable[[Array], Array]


def rake(tables: Array, r: Array, s: Array, margins: Sequence[KnownMargin] = ()) -> Array:
    """The tables with row totals r and column totals s that keep the odds ratios of ``tables``.

    Proportional fitting crawls on nearly diagonal tables, so this solves the same equations by
    Newton's method. It raises a ValueError if the totals cannot be reached.

    Further ``margins`` are fitted first. They may have been estimated apart, and disagree a little.
    The coarsest, which are best known, then prevail, and r and s are always met exactly.
    """
    expected = ratio(r * s, r.sum(axis=-2, keepdims=True))
    fit = np.where(expected > 0, np.maximum(tables, _FLOOR * expected), 0)
    if margins:
        return rake(_proportional_fit(fit, r, s, margins), r, s)
    if tables.shape[-1] > tables.shape[-2]:  # a step solves one equation for each column
        return rake(tables.mT, s.mT, r.mT).mT
    for _ in range(_NEWTON_STEPS):
        row_shares = fit * ratio(1, fit.sum(axis=-1, keepdims=True))
        fit = row_shares * r
        gap = s - fit.sum(axis=-2, keepdims=True)
        if (np.abs(gap) <= _TOLERANCE * s).all():
            return fit
        fit = fit * np.exp(_newton_step(fit, row_shares, s))
    raise ValueError(
        f"the table could not be raked to its margins: after {_NEWTON_STEPS} steps a total is "
        f"still off by {np.abs(gap).max():.3g}. Merge its rarest categories, or use a method of "
        'the thesis, such as "Qinv", without raking'
    )


def _proportional_fit(fit: Array, r: Array, s: Array, margins: Sequence[KnownMargin]) -> Array:
    """Scale the tables to each of the margins in turn, and then to their rows and columns."""
    finest_first = sorted(margins, key=lambda margin: -margin.totals.size)
    for _ in range(_SWEEPS):
        before = fit
        for totals, add_up, spread in finest_first:
            fit = fit * spread(ratio(totals, add_up(fit)))
        fit = fit * ratio(r, fit.sum(axis=-1, keepdims=True))
        fit = fit * ratio(s, fit.sum(axis=-2, keepdims=True))
        if np.abs(fit - before).max() < _SETTLED:
            break
    return fit


def _newton_step(fit: Array, row_shares: Array, s: Array) -> Array:
    """The logs of the column factors that would give totals s, once the rows are scaled back."""
    totals = fit.sum(axis=-2, keepdims=True)
    # Scaling all columns alike changes nothing, and nor does scaling an empty one. A ridge keeps
    # the equations solvable all the same.
    ridge = np.where(s > 0, s * _TOLERANCE / 10, 1)
    slopes = np.eye(s.shape[-1]) * (totals + ridge) - fit.mT @ row_shares
    step = np.linalg.solve(slopes, (s - totals).mT).mT
    step -= ratio((step * s).sum(axis=-1, keepdims=True), s.sum(axis=-1, keepdims=True))
    longest = np.abs(step).max(axis=-1, keepdims=True)
    return step / np.maximum(longest / _LONGEST_STEP, 1)


def without_negatives(tables: Array, variances: Array) -> Array:
    """Raise the negative cells to 0, at the cost of the least certain cells in their lines.

    Raking would take that cost from the largest cells instead, which in a sparse table are the
    best known. These are steps towards the least-squares solution, by rows and columns at once.
    """
    if (tables >= 0).all():
        return tables
    r, s = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    for _ in range(_SWEEPS_AGAINST_NEGATIVES):
        tables = np.maximum(tables, 0)
        weights = np.where(tables > 0, variances, 0)
        by_row = ratio(tables.sum(-1, keepdims=True) - r, weights.sum(-1, keepdims=True))
        by_column = ratio(tables.sum(-2, keepdims=True) - s, weights.sum(-2, keepdims=True))
        tables = tables - weights * (by_row + by_column) / 2
    return np.maximum(tables, 0)
