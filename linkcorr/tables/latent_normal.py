"""Smooth tables for ordered categories: two correlated normal variables, cut to fit the margins."""

import numpy as np
from scipy.special import ndtri

from linkcorr.common.checks import Array
from linkcorr.tables.model import ratio
from linkcorr.tables.raking import rake


def latent_normal_tables(r: Array, s: Array, ranks: tuple[Array, Array], z: Array) -> Array:
    """The tables with correlations tanh(z), then -tanh(z), along the third axis from the end.

    The derivative of the bivariate normal distribution function in its correlation is its density
    (Plackett 1954). So each table is E plus an integral, taken by Gauss's two-point rule over the
    steps of z, which must rise from near 0. A category with no rank (NaN) stays independent.
    """
    u, v = _thresholds(r.mT, ranks[0]).mT, _thresholds(s, ranks[1])
    n, steps = r.sum(axis=-2, keepdims=True), np.diff(z, prepend=0)[:, None, None]
    halves = []
    for sign in (1, -1):
        gain = 0.0
        for node in (0.5 - 12**-0.5, 0.5 + 12**-0.5):
            at = z[:, None, None] - node * steps
            for i, j in np.ndindex(2, 2):
                corner = _density(u[i], v[j], sign * np.tanh(at)) / np.cosh(at) ** 2
                gain = gain + (-1) ** (i + j) * sign * steps / 2 * corner
        halves.append(r * s / n + n * np.cumsum(gain, axis=-3))
    return rake(np.concatenate(halves, axis=-3), r, s)


def _density(u: Array, v: Array, rho: Array) -> Array:
    spread = 1 - rho**2
    exponent = (u * u - 2 * rho * u * v + v * v) / (2 * spread)
    return np.exp(-np.minimum(exponent, 200)) / (2 * np.pi * np.sqrt(spread))


def _thresholds(totals: Array, ranks: Array) -> Array:
    """The lower and upper normal quantile of each category; both are alike where it has no rank."""
    ranked, order = totals * ~np.isnan(ranks), np.argsort(ranks)
    up_to = ranked[..., order].cumsum(axis=-1)[..., np.argsort(order)]
    shares = ratio(np.stack([up_to - ranked, up_to]), ranked.sum(axis=-1, keepdims=True))
    return ndtri(shares).clip(-12, 12)
