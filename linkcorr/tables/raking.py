"""Fitting tables to given row and column totals (Deming and Stephan 1940)."""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.model import ratio

_FLOOR = 1e-9
_TOLERANCE = 1e-12
_STEPS = 200
_SWEEPS = 12


def rake(tables: Array, r: Array, s: Array) -> Array:
    """The tables with row totals r and column totals s that keep the odds ratios of ``tables``.

    Proportional fitting crawls on nearly diagonal tables, so this solves the same equations by
    Newton's method. Cells below a billionth of E start there, which guarantees a solution.
    """
    if tables.shape[-1] > tables.shape[-2]:
        return rake(tables.mT, s.mT, r.mT).mT
    n = r.sum(axis=-2, keepdims=True)
    fit = np.maximum(tables, _FLOOR * ratio(r * s, n)) * (r * s > 0)
    ridge = np.eye(s.shape[-1]) * (s * _TOLERANCE / 10 + (s == 0))
    for _ in range(_STEPS):
        shares = ratio(fit, fit.sum(axis=-1, keepdims=True))
        fit = shares * r
        totals = fit.sum(axis=-2, keepdims=True)
        if (np.abs(totals - s) <= _TOLERANCE * s).all():
            return fit
        curvature = np.eye(s.shape[-1]) * totals - fit.mT @ shares + ridge
        step = np.linalg.solve(curvature, (s - totals).mT).mT
        step -= ratio((step * s).sum(axis=-1, keepdims=True), n)
        fit = fit * np.exp(step / np.maximum(np.abs(step).max(axis=-1, keepdims=True) / 2, 1))
    raise ArithmeticError("raking did not converge")


def without_negatives(tables: Array, variances: Array) -> Array:
    """Raise the negative cells to 0, at the cost of the least certain cells in their lines.

    Raking would take that cost from the largest cells instead, which in a sparse table are the
    best known. These are steps towards the least-squares solution, by rows and columns at once.
    """
    if (tables >= 0).all():
        return tables
    totals = {axis: tables.sum(axis=axis, keepdims=True) for axis in (-2, -1)}
    for _ in range(_SWEEPS):
        tables = np.maximum(tables, 0)
        able = variances * (tables > 0)
        steps = (
            ratio(tables.sum(axis, keepdims=True) - total, able.sum(axis, keepdims=True))
            for axis, total in totals.items()
        )
        tables = tables - able * sum(steps) / 2
    return np.maximum(tables, 0)
