"""Smooth tables for ordered categories: two correlated normal variables, cut to fit the margins."""

import numpy as np
from scipy.special import ndtri, roots_sh_legendre

from linkcorr.common.checks import Array
from linkcorr.tables.model import ratio
from linkcorr.tables.raking import rake

STEP = 0.1
"""A trend of strength k has the correlation tanh(k STEP). So k STEP is Fisher's z."""

_QUADRATURE = np.transpose(roots_sh_legendre(8))
"""Gauss's nodes on the unit interval, each with its weight."""

_FAR = 12
"""A normal quantile that stands in for infinity."""


def latent_normal_tables(r: Array, s: Array, ranks: tuple[Array, Array], strengths: Array) -> Array:
    """The table with margins r and s for each strength, stacked along a new first axis.

    A strength is a whole number of `STEP`, of either sign. A category with no rank (NaN) stays
    independent of the other variable.
    """
    row_totals, column_totals = r * ~np.isnan(ranks[0][:, None]), s * ~np.isnan(ranks[1])
    row_order, column_order = np.argsort(ranks[0]), np.argsort(ranks[1])
    u = _thresholds(row_totals.mT[..., row_order]).mT
    v = _thresholds(column_totals[..., column_order])
    row_places, column_places = np.argsort(row_order)[:, None], np.argsort(column_order)

    n = r.sum(axis=-2, keepdims=True)
    ranked = row_totals.sum(axis=-2, keepdims=True) * column_totals.sum(axis=-1, keepdims=True) / n
    z = STEP * strengths.reshape(-1, *[1] * r.ndim)
    in_cells = np.diff(np.diff(_departure_from_independence(u, v, z), axis=-2), axis=-1)
    return rake(r * s / n + ranked * in_cells[..., row_places, column_places], r, s)


def nearest_strengths(table: Array, ranks: tuple[Array, Array], strengths: Array) -> Array:
    """The places of the strengths, from the nearest to the correlation of one table.

    Each category is scored by the mean of its normal variable. To first order, the covariance of
    the scores is the correlation times both of their variances.
    """
    ranked = table[np.ix_(*(np.argsort(x)[: np.isfinite(x).sum()] for x in ranks))]
    n, r, s = ranked.sum(), ranked.sum(axis=1), ranked.sum(axis=0)
    u, v = (ratio(-n * np.diff(_density(_thresholds(x))), x) for x in (r, s))
    correlation = ratio(n * u @ ranked @ v, (r @ u**2) * (s @ v**2))
    return np.argsort(np.abs(np.tanh(strengths * STEP) - correlation))


def _thresholds(totals: Array) -> Array:
    """The normal quantiles before the first category, and after each one."""
    up_to = np.insert(totals, 0, 0, axis=-1).cumsum(axis=-1)
    return ndtri(ratio(up_to, up_to[..., -1:])).clip(-_FAR, _FAR)


def _departure_from_independence(u: Array, v: Array, z: Array) -> Array:
    """Pr(U < u, V < v) at Fisher's z, less its value at 0.

    Its derivative in the correlation is the density (Plackett 1954), so it is an integral over z.
    """
    integral = np.zeros(())
    for node, weight in _QUADRATURE:
        correlation, sd = np.tanh(node * z), 1 / np.cosh(node * z)  # sd is that of V given U
        residual = (v / sd - correlation * u / sd).clip(-_FAR, _FAR)  # exp is slow near underflow
        integral = integral + weight * z * sd * _density(u) * _density(residual)
    return integral


def _density(x: Array) -> Array:
    return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)
