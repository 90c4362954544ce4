"""The composite likelihood of the neighbour model, with its first and second derivatives.

They are simple. Write D f(k) = f(k - 1) - f(k), and f for Poisson(k; lambda). The derivative of f
in lambda is D f, and the law of a class's whole count, with its true match, is f + p D f.

The weights alpha are left free, and N sum(alpha) is subtracted from the log-likelihood. They then
sum to 1 at the maximum, and every constraint is a bound on one parameter.
"""

from functools import cached_property

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.mixture import Mixture, shifted_poissons

_IMPOSSIBLE = 1e-100
"""A scaled probability below this counts as 0. Its inverse square must stay finite."""


class Point:
    """The likelihood at theta: G weights, G lambdas, and then one p or G of them.

    ``log_likelihood`` is -inf where a count that occurs is impossible, as no neighbour is at p = 1.
    """

    def __init__(self, data: Histogram, alpha: Array, lam: Array, p: Array) -> None:
        self.data, self.alpha, self.lam, self.p, self.G = data, alpha, lam, p, len(alpha)
        self.theta = np.concatenate([alpha, lam, p])
        self._upper = np.append(np.full(2 * self.G, np.inf), np.ones_like(p))
        self._uses_p = np.eye(self.G) if len(p) > 1 else np.ones((self.G, 1))  # [class, p]

        # Both are [shift, k, class], and divided by exp(log_scale) against underflow.
        self._poissons, log_scale = shifted_poissons(data.k, lam, shifts=4)
        self._laws = (1 - p) * self._poissons[:-1] + p * self._poissons[1:]
        self._pmf = np.maximum(self._laws[0] @ alpha, _IMPOSSIBLE)
        self.log_pmf = np.log(self._pmf) + log_scale
        objective = float(data.records @ self.log_pmf - data.size * (alpha.sum() - 1))
        self.log_likelihood = objective if self._pmf.min() > _IMPOSSIBLE else -np.inf

    def moved_by(self, step: Array) -> "Point":
        """The same likelihood at theta + step, or at the bounds that stop it."""
        theta = np.clip(self.theta + step, 0, self._upper)
        return Point(self.data, theta[: self.G], theta[self.G : 2 * self.G], theta[2 * self.G :])

    @property
    def mixture(self) -> Mixture:
        """The model, with its classes in rising order of lambda."""
        order = np.argsort(self.lam, kind="stable")
        p = self._uses_p @ self.p
        return Mixture(self.alpha[order] / self.alpha.sum(), p[order], self.lam[order])

    @property
    def bic(self) -> float:
        """Schwarz's criterion."""
        free_parameters = len(self.theta) - 1
        return free_parameters * float(np.log(self.data.size)) - 2 * self.log_likelihood

    @cached_property
    def scores(self) -> Array:
        """The gradient of one record's share of the objective, indexed [k, parameter]."""
        pmf = self._pmf[:, None]
        by_lam = self.alpha * (self._laws[1] - self._laws[0])
        by_p = self.alpha * (self._poissons[1] - self._poissons[0]) @ self._uses_p
        return np.hstack([self._laws[0] - pmf, by_lam, by_p]) / pmf

    @cached_property
    def gradient(self) -> Array:
        """Of the objective."""
        return self.data.records @ self.scores

    def information(self) -> Array:
        """The observed information: minus the second derivatives of the objective."""
        G, weight = self.G, self.data.records / self._pmf
        f, law = weight @ self._poissons, weight @ self._laws  # [shift, class]
        bends = np.zeros((len(self.theta), len(self.theta)))  # those of the pmf, above the diagonal
        bends[:G, G : 2 * G] = np.diag(law[1] - law[0])
        bends[:G, 2 * G :] = np.diag(f[1] - f[0]) @ self._uses_p
        bends[G : 2 * G, G : 2 * G] = np.diag(self.alpha * np.diff(law, 2, axis=0)[0] / 2)
        bends[G : 2 * G, 2 * G :] = np.diag(self.alpha * np.diff(f, 2, axis=0)[0]) @ self._uses_p
        slopes = self.scores + (np.arange(len(self.theta)) < G)  # of the pmf, over the pmf
        return (slopes.T * self.data.records) @ slopes - bends - bends.T

    def solve(self, vector: Array, damping: float) -> Array:
        """The inverse information times a vector. A parameter that a bound holds back gets 0."""
        axes, curvature = self._principal_axes
        return axes @ (vector @ axes / (np.abs(curvature) + damping))

    @cached_property
    def _principal_axes(self) -> tuple[Array, Array]:
        """Those of the information, on a scale at which each free score has variance 1."""
        free = np.where(self.gradient > 0, self.theta < self._upper, self.theta > 0)
        scaling = np.diag(1 / (np.sqrt(self.data.records @ self.scores**2) + 1e-9))[:, free]
        curvature, axes = np.linalg.eigh(scaling.T @ self.information() @ scaling)
        return scaling @ axes, curvature

    def influence_on_p(self) -> Array:
        """How a record with each k moves the fitted mean of p, times N."""
        by_alpha = self._uses_p @ self.p - self.mixture.mean_p
        slope = np.concatenate([by_alpha, np.zeros(self.G), self.alpha @ self._uses_p])
        return self.data.size * self.scores @ self.solve(slope, 1e-12)
