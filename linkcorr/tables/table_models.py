"""The models that `adaptive` averages over, with their prior probabilities.

A model says that the true table is a smooth table P plus noise. The noise is that of sampling, and
of an association without structure whose effect size is Cohen's w.
"""

from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.cells import Cells
from linkcorr.tables.latent_normal import STEP, latent_normal_tables, nearest_strengths

MEAN_EFFECT = 0.3
"""Cohen's w of a real association has an exponential prior with this mean: his "medium" effect."""

MEAN_RESIDUAL_EFFECT = 0.1
"""The same for what is left beside a trend: his "small" effect."""

NO_EFFECT = 0.1
"""The prior probability that w = 0."""

PROPORTIONAL = 0.25
"""The prior probability that the noise is proportional to P, and not to its root."""

FAINT = 0.5
"""If it is not, the prior probability that the association is no stronger than sampling noise."""

TREND = 0.75
"""The prior probability of a trend, where the categories are ordered."""

EFFECTS = np.append(0, 2.0 ** np.arange(-12, 5.5, 0.5))[:, None]
"""The values of w that are tried, as a column."""

STRENGTHS = np.array([k for k in range(-20, 21) if k != 0])
"""The trends that are tried, in steps of Fisher's z. The strongest have a correlation of 0.96."""

LARGE_TABLE = 10_000
"""A table with more cells than this is tried with the three nearest trends alone."""


class Models(NamedTuple):
    """Smooth tables P, and the prior probability of each together with each of `EFFECTS`.

    The first model has proportional noise. ``tau`` is the variance that an effect adds, in units of
    the sampling variance: n w^2 / df.
    """

    smooth: Array  # [model, group, 1, row, column]
    prior: Array  # [model, group, effect, 1]
    tau: Array  # [group, effect, 1]


def models_of(batch: Cells, smooth: Array) -> Models:
    """The two kinds of noise around a ``smooth`` table, and the trends if there is an order."""
    rows, columns = np.count_nonzero(batch.r, axis=-2), np.count_nonzero(batch.s, axis=-1)
    tau = batch.n[..., 0] / np.maximum((rows - 1) * (columns - 1), 1) * EFFECTS**2
    real = np.broadcast_to(_exponential_prior(MEAN_EFFECT), tau.shape)
    # The share of a cell's variance that a faint association explains, tau / (1 + tau), is uniform
    # (Strawderman 1971). This is the density of log w that follows.
    faint = _prior_on_effects(tau / (1 + tau) ** 2)
    plain = FAINT * faint + (1 - FAINT) * real
    prior = np.stack([PROPORTIONAL * real, (1 - PROPORTIONAL) * plain])
    if batch.ranks is None:
        return Models(np.stack([smooth, smooth]), prior, tau)

    # A trend with Fisher's z has w = sinh |z|, which has the prior of any real association.
    z = np.abs(STRENGTHS) * STEP
    density = np.exp(-np.sinh(z) / MEAN_EFFECT) * np.cosh(z)
    tried = np.arange(len(STRENGTHS))
    if smooth[0].size > LARGE_TABLE:
        tried = nearest_strengths(batch.unbiased[0, 0], batch.ranks, STRENGTHS)[:3]
    trends = latent_normal_tables(batch.r, batch.s, batch.ranks, STRENGTHS[tried])
    beside_trend = np.broadcast_to(_exponential_prior(MEAN_RESIDUAL_EFFECT), tau.shape)
    of_trends = np.multiply.outer(TREND * density[tried] / density.sum(), beside_trend)
    prior = np.vstack([(1 - TREND) * prior, of_trends])
    return Models(np.vstack([[smooth, smooth], trends]), prior, tau)


def _exponential_prior(mean: float) -> Array:
    return _prior_on_effects(EFFECTS * np.exp(-EFFECTS / mean))


def _prior_on_effects(density: Array) -> Array:
    """Probabilities for `EFFECTS`, from a density of log w."""
    shares = density / density.sum(axis=-2, keepdims=True)
    return np.where(EFFECTS == 0, NO_EFFECT, (1 - NO_EFFECT) * shares)
