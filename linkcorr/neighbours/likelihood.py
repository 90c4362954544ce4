"""The composite likelihood of the neighbour model, and its maximum by Newton's method.

EM can need tens of thousands of steps here. Newton's method needs tens, and its derivatives are
simple: that of Poisson(k; lambda) in lambda is Poisson(k - 1) - Poisson(k).

The weights alpha are left free, and N sum(alpha) is subtracted from the log-likelihood. They then
sum to 1 at the maximum, and every constraint is a bound on one parameter.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.mixture import Mixture, shifted_poissons

_STEPS = 2000
_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Point:
    """The likelihood at ``theta``: G weights, G lambdas, then one p or G of them."""

    data: Histogram
    theta: Array
    G: int

    @classmethod
    def at(cls, data: Histogram, alpha: Array, lam: Array, p: Array) -> Self:
        """From the three kinds of parameter."""
        return cls(data, np.concatenate([alpha, lam, p]), len(alpha))

    def moved_to(self, theta: Array) -> Self:
        """The same likelihood elsewhere."""
        return type(self)(self.data, theta, self.G)

    @property
    def parts(self) -> tuple[Array, Array, Array]:
        """alpha, lambda and p."""
        return self.theta[: self.G], self.theta[self.G : 2 * self.G], self.theta[2 * self.G :]

    @property
    def upper(self) -> Array:
        """The upper bounds; the lower ones are 0."""
        return np.where(np.arange(len(self.theta)) < 2 * self.G, np.inf, 1.0)

    @property
    def mixture(self) -> Mixture:
        """The model, with its classes in rising order of lambda."""
        alpha, lam, p = self.parts
        order = np.argsort(lam, kind="stable")
        return Mixture(alpha[order] / alpha.sum(), np.resize(p, self.G)[order], lam[order])

    @cached_property
    def _terms(self) -> tuple[Array, Array, Array, Array]:
        """Poisson terms and each class's law at k, k - 1, ...; the mixture's law; its log-scale."""
        alpha, lam, p = self.parts
        poissons, scale = shifted_poissons(self.data.k, lam, 4)
        laws = (1 - p) * poissons[:-1] + p * poissons[1:]
        return poissons, laws, np.maximum(laws[0] @ alpha, 1e-100), scale

    @cached_property
    def log_pmf(self) -> Array:
        """The log-probability of each k that occurs."""
        return np.log(self._terms[2]) + self._terms[3]

    @cached_property
    def log_likelihood(self) -> float:
        """The objective, which is the log-likelihood where the weights sum to 1."""
        return float(self.data.records @ self.log_pmf - self.data.size * (self.parts[0].sum() - 1))

    @property
    def bic(self) -> float:
        """Schwarz's criterion."""
        return (len(self.theta) - 1) * float(np.log(self.data.size)) - 2 * self.log_likelihood

    @cached_property
    def derivatives(self) -> tuple[Array, Array]:
        """Each record's score, indexed [k, parameter], and the observed information."""
        (alpha, _, p), (poissons, laws, pmf, _), G = self.parts, self._terms, self.G
        by_lam = laws[1:] - laws[:-1]
        by_p = poissons[1:3] - poissons[:2]
        tie = np.eye(G) if len(p) > 1 else np.ones((G, 1))  # which p each class uses
        slopes = np.hstack([laws[0], alpha * by_lam[0], (alpha * by_p[0]) @ tie]) / pmf[:, None]

        weight, g = self.data.records / pmf, np.arange(G)
        cross = np.zeros((len(self.theta), len(self.theta)))
        cross[g, G + g] = weight @ by_lam[0]
        cross[G + g, G + g] = alpha * (weight @ (by_lam[1] - by_lam[0])) / 2
        cross[:G, 2 * G :] = (weight @ by_p[0])[:, None] * tie
        cross[G : 2 * G, 2 * G :] = (alpha * (weight @ (by_p[1] - by_p[0])))[:, None] * tie
        information = (slopes.T * self.data.records) @ slopes - cross - cross.T
        return slopes - (np.arange(len(self.theta)) < G), information


def maximise(point: Point, *, hold_p: bool = False) -> Point:
    """Climb to a local maximum by damped Newton steps, projected on the bounds."""
    upper, damping = point.upper, 1e-3
    movable = np.isinf(upper) | (not hold_p)
    rounding = 1e-15 * abs(point.log_likelihood)
    for _ in range(_STEPS):
        scores, information = point.derivatives
        gradient, theta = point.data.records @ scores, point.theta
        free = movable & ((theta > 0) | (gradient > 0)) & ((theta < upper) | (gradient < 0))
        scale = np.sqrt(point.data.records @ scores[:, free] ** 2) + 1e-9
        curvature, axes = np.linalg.eigh(information[np.ix_(free, free)] / np.outer(scale, scale))
        pull = axes.T @ (gradient[free] / scale)
        if (pull**2 / (np.abs(curvature) + 1e-9)).sum() < _TOLERANCE + rounding:
            break
        while damping < 1e12:
            trial = theta.copy()
            trial[free] += axes @ (pull / (np.abs(curvature) + damping)) / scale
            candidate = point.moved_to(np.clip(trial, 0, upper))
            if candidate.log_likelihood > point.log_likelihood:
                point, damping = candidate, max(damping / 5, 1e-12)
                break
            damping *= 6
        else:  # no step, however short, gains anything
            break
    return point
