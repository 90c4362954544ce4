"""Smooth tables for ordered categories: two correlated normal variables, cut to fit the margins."""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtri

from linkcorr.common.checks import Array
from linkcorr.tables.model import ratio
from linkcorr.tables.raking import rake

STEP = 0.1
"""A trend of strength k has the correlation tanh(k STEP). So k STEP is Fisher's z."""

_GAUSS_NODES = (0.5 - 12**-0.5, 0.5 + 12**-0.5)
"""Where Gauss's two-point rule looks within a step."""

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
    tables = {}
    for strength, at_corners in _departures_from_independence(u, v, strengths):
        in_cells = np.diff(np.diff(at_corners, axis=-2), axis=-1)
        tables[strength] = r * s / n + ranked * in_cells[..., row_places, column_places]
    return rake(np.array([tables[strength] for strength in strengths]), r, s)


def nearest_strengths(table: Array, ranks: tuple[Array, Array], strengths: Array) -> Array:
    """The places of the strengths, from the nearest to the correlation of one table.

    Each category is scored by the mean of its normal variable. To first order, the covariance of
    the scores is the correlation times both of their variances.
    """
    ranked = table[np.ix_(*(np.argsort(x)[: np.isfinite(x).sum()] for x in ranks))]
    n, r, s = ranked.sum(), ranked.sum(axis=1), ranked.sum(axis=0)
    densities = (np.exp(-(_thresholds(x) ** 2) / 2) / np.sqrt(2 * np.pi) for x in (r, s))
    u, v = (ratio(-n * np.diff(at), x) for at, x in zip(densities, (r, s), strict=True))
    correlation = ratio(n * u @ ranked @ v, (r @ u**2) * (s @ v**2))
    return np.argsort(np.abs(np.tanh(strengths * STEP) - correlation))


def _thresholds(totals: Array) -> Array:
    """The normal quantiles before the first category, and after each one."""
    up_to = np.insert(totals, 0, 0, axis=-1).cumsum(axis=-1)
    return ndtri(ratio(up_to, up_to[..., -1:])).clip(-_FAR, _FAR)


def _departures_from_independence(
    u: Array, v: Array, strengths: Array
) -> Iterator[tuple[int, Array]]:
    """Each strength, with Pr(U < u, V < v) less its value at correlation 0.

    The derivative of that probability in the correlation is the density (Plackett 1954). So it is
    an integral, which is taken step by step from 0, upwards and then downwards.
    """
    for sign in (1, -1):
        integral = np.zeros(())
        for steps in range(1, (sign * strengths).max() + 1):
            for node in _GAUSS_NODES:
                z = sign * (steps - node) * STEP
                d_correlation = sign * STEP / 2 / np.cosh(z) ** 2
                integral = integral + _density(u, v, np.tanh(z)) * d_correlation
            if sign * steps in strengths:
                yield sign * steps, integral


def _density(u: Array, v: Array, correlation: float) -> Array:
    """The density of U, times that of V given U."""
    sd = np.sqrt(1 - correlation**2)
    residual = (v / sd - correlation * u / sd).clip(-_FAR, _FAR)  # exp is slow near underflow
    return np.exp(-(u**2) / 2) / (2 * np.pi * sd) * np.exp(-(residual**2) / 2)
