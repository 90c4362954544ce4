"""The models that `adaptive` averages over, with their prior probabilities.

A model says that the true table is a smooth table P plus noise. The noise is that of sampling, and
of an association without structure whose effect size is Cohen's w.
"""

from dataclasses import dataclass

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.latent_normal import STEP, latent_normal_tables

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

EFFECTS = np.append(0, 2.0 ** np.arange(-12, 5.5, 0.5))
"""The values of w that are tried."""

STRENGTHS = np.array([k for k in range(-20, 21) if k != 0])
"""The trends that are tried, in steps of Fisher's z. The strongest have a correlation of 0.96."""


@dataclass(frozen=True, eq=False)
class Model:
    """A smooth table P, and the prior probability of P together with each of `EFFECTS`."""

    smooth: Array
    prior: Array
    proportional: bool = False


def without_trend(smooth: Array, tau: Array, probability: float) -> list[Model]:
    """The two kinds of noise around one smooth table, which share this prior ``probability``.

    ``tau`` is the variance that each of `EFFECTS` adds, in units of the sampling variance.
    """
    real = _exponential_prior(MEAN_EFFECT)
    # The share of a cell's variance that a faint association explains, tau / (1 + tau), is uniform
    # (Strawderman 1971). This is the density of log w that follows.
    faint = _prior_on_effects(tau / (1 + tau) ** 2)
    return [
        Model(smooth, probability * PROPORTIONAL * real, proportional=True),
        Model(smooth, probability * (1 - PROPORTIONAL) * (FAINT * faint + (1 - FAINT) * real)),
    ]


def trends(r: Array, s: Array, ranks: tuple[Array, Array], strengths: Array) -> list[Model]:
    """A latent normal table for each of these `STRENGTHS`."""
    tables = latent_normal_tables(r, s, ranks, strengths)
    probabilities = TREND * _trend_density(strengths) / _trend_density(STRENGTHS).sum()
    residual = _exponential_prior(MEAN_RESIDUAL_EFFECT)
    return [
        Model(table, probability * residual)
        for table, probability in zip(tables, probabilities, strict=True)
    ]


def _trend_density(strengths: Array) -> Array:
    """A trend with Fisher's z has w = sinh |z|, which has the prior of any real association."""
    z = np.abs(strengths) * STEP
    return np.exp(-np.sinh(z) / MEAN_EFFECT) * np.cosh(z)


def _exponential_prior(mean: float) -> Array:
    return _prior_on_effects(EFFECTS * np.exp(-EFFECTS / mean))


def _prior_on_effects(density: Array) -> Array:
    """Probabilities for `EFFECTS`, from a density of log w."""
    shares = density / density.sum(axis=-1, keepdims=True)
    return np.where(EFFECTS == 0, NO_EFFECT, (1 - NO_EFFECT) * shares)
