"""The neighbour model (11).

A record's neighbours are the records of the other file that it is linked to. In class g, which has
weight alpha_g, their number is Bernoulli(p_g) for the true match plus Poisson(lambda_g) for others.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from linkcorr.common.checks import Array, Numbers

_TINY = np.finfo(float).tiny

_LOG_NEGLIGIBLE = -300
"""Scaled probabilities below this become 0, since arithmetic near underflow is slow."""


class Rates(NamedTuple):
    """The false negative rate, false positive rate and positive predictive value."""

    fnr: Numbers
    fpr: Numbers
    ppv: Numbers

    @classmethod
    def of(cls, p: Numbers, false_links: Numbers, other_size: Numbers) -> Self:
        """From the true and the false links per record (12, 13, 14)."""
        return cls(1 - p, false_links / (other_size - 1), p / (p + false_links))


def log_poisson(k: Array, lam: Array) -> Array:
    """log Pr(Poisson(lam) = k), which is -inf for whole k < 0."""
    return k * np.log(np.maximum(lam, _TINY)) - lam - gammaln(k + 1)


def shifted_poissons(k: Array, lam: Array, shifts: int) -> tuple[Array, Array]:
    """Pr(Poisson(lam) = k - j) as [j, k, class], scaled against underflow; and the log-scales."""
    logs = log_poisson(k[:, None] - np.arange(shifts)[:, None, None], lam)
    scale = logs.max(axis=0).max(axis=1)
    logs -= scale[:, None]
    return np.exp(logs, out=np.zeros_like(logs), where=logs > _LOG_NEGLIGIBLE), scale


@dataclass(frozen=True, eq=False)
class Mixture:
    """The parameters, one entry a class."""

    alpha: Array
    p: Array
    lam: Array

    @property
    def mean_p(self) -> Numbers:
        """True links per record."""
        return np.minimum((self.alpha * self.p).sum(axis=0), 1)

    def rates(self, other_size: Numbers) -> Rates:
        """(12), (13) and (14)."""
        return Rates.of(self.mean_p, (self.alpha * self.lam).sum(axis=0), other_size)

    def pmf(self, k: Array) -> Array:
        """The probability of k neighbours (11)."""
        joint, scale = self._joint(k)
        return joint.sum(axis=(0, 2)) * np.exp(scale)

    def memberships(self, k: Array) -> Array:
        """Pr(match absent or present, class | k neighbours), indexed [0 or 1, k, class]."""
        joint = self._joint(k)[0]
        return joint / np.maximum(joint.sum(axis=(0, 2), keepdims=True), _TINY)

    def match_probability(self, k: Array) -> Array:
        """t_k: the probability that the true match is among k neighbours. (16) is 1 - t_1."""
        return self.memberships(k)[1].sum(axis=1)

    def _joint(self, k: Array) -> tuple[Array, Array]:
        """Pr(match absent or present, k, class), scaled against underflow; and the log-scales."""
        poissons, scale = shifted_poissons(k, self.lam, shifts=2)
        return self.alpha * np.stack([1 - self.p, self.p])[:, None] * poissons, scale
