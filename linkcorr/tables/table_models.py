"""The models that `adaptive` averages over, with their prior probabilities.

A model says that the true table is a smooth table P plus noise. The noise is that of sampling, and
of an association without structure whose effect size is Cohen's w.
"""

from collections.abc import Iterator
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

EFFECTS = np.append(0, 2.0 ** np.arange(-12, 5.5, 0.5))[:, None]
"""The values of w that are tried, as a column."""

STRENGTHS = np.array([k for k in range(-20, 21) if k != 0])
"""The trends that are tried, in steps of Fisher's z. The strongest have a correlation of 0.96."""


@dataclass(frozen=True, eq=False)
class Models:
    """Smooth tables P, and the prior probability of each together with each of `EFFECTS`.

    ``smooth`` is indexed [model, group, 1, row, column], and ``prior`` [model, group, effect, 1].
    """

    smooth: Array
    prior: Array
    proportional: bool = False

    def in_sets_of(self, size: int) -> Iterator["Models"]:
        """The same models, a few at a time."""
        for start in range(0, len(self.smooth), size):
            some = slice(start, start + size)
            yield Models(self.smooth[some], self.prior[some], self.proportional)


def without_trend(smooth: Array, tau: Array, probability: float) -> list[Models]:
    """The two kinds of noise around one smooth table, which share this prior ``probability``.

    ``tau`` is the variance that each of `EFFECTS` adds, in units of the sampling variance.
    """
    real = _exponential_prior(MEAN_EFFECT)
    # The share of a cell's variance that a faint association explains, tau / (1 + tau), is uniform
    # (Strawderman 1971). This is the density of log w that follows.
    faint = _prior_on_effects(tau / (1 + tau) ** 2)
    proportional = PROPORTIONAL * real
    plain = (1 - PROPORTIONAL) * (FAINT * faint + (1 - FAINT) * real)
    return [
        Models(smooth[None], probability * proportional[None, None], proportional=True),
        Models(smooth[None], probability * plain[None]),
    ]


def trends(r: Array, s: Array, ranks: tuple[Array, Array], strengths: Array) -> Models:
    """A latent normal table for each of these `STRENGTHS`."""
    probabilities = TREND * _trend_density(strengths) / _trend_density(STRENGTHS).sum()
    prior = probabilities.reshape(-1, 1, 1, 1) * _exponential_prior(MEAN_RESIDUAL_EFFECT)
    return Models(latent_normal_tables(r, s, ranks, strengths), prior)


def _trend_density(strengths: Array) -> Array:
    """A trend with Fisher's z has w = sinh |z|, which has the prior of any real association."""
    z = np.abs(strengths) * STEP
    return np.exp(-np.sinh(z) / MEAN_EFFECT) * np.cosh(z)


def _exponential_prior(mean: float) -> Array:
    return _prior_on_effects(EFFECTS * np.exp(-EFFECTS / mean))


def _prior_on_effects(density: Array) -> Array:
    """Probabilities for `EFFECTS`, from a density of log w."""
    shares = density / density.sum(axis=-2, keepdims=True)
    return np.where(EFFECTS == 0, NO_EFFECT, (1 - NO_EFFECT) * shares)
