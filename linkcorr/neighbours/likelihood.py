"""The composite likelihood of the neighbour model, with its first and second derivatives.

They are simple, because the derivative of Poisson(k; lambda) in lambda is
Poisson(k - 1; lambda) - Poisson(k; lambda).

The weights alpha are left free, and N sum(alpha) is subtracted from the log-likelihood. They then
sum to 1 at the maximum, and every constraint is a bound on one parameter.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.mixture import Mixture, shifted_poissons

_IMPOSSIBLE = 1e-100
"""A scaled probability below this counts as 0. Its inverse square must stay finite."""


class _Terms(NamedTuple):
    """Probabilities at each k that occurs, all divided by exp(log_scale) against underflow."""

    poissons: Array  # Poisson(k - j; lambda), indexed [j, k, class]
    laws: Array  # the same for a class's whole count, with its true match
    pmf: Array  # the mixture's, indexed [k]
    log_scale: Array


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
        return replace(self, theta=theta)

    @property
    def alpha(self) -> Array:
        """The weights of the classes."""
        return self.theta[: self.G]

    @property
    def lam(self) -> Array:
        """The mean number of false neighbours in each class."""
        return self.theta[self.G : 2 * self.G]

    @property
    def p(self) -> Array:
        """The probability that the true match is a neighbour: one value, or one for each class."""
        return self.theta[2 * self.G :]

    @property
    def upper(self) -> Array:
        """The upper bounds of theta; the lower ones are 0."""
        return np.append(np.full(2 * self.G, np.inf), np.ones_like(self.p))

    @property
    def mixture(self) -> Mixture:
        """The model, with its classes in rising order of lambda."""
        order = np.argsort(self.lam, kind="stable")
        p = np.broadcast_to(self.p, self.G)
        return Mixture(self.alpha[order] / self.alpha.sum(), p[order], self.lam[order])

    @cached_property
    def _terms(self) -> _Terms:
        poissons, log_scale = shifted_poissons(self.data.k, self.lam, shifts=4)
        laws = (1 - self.p) * poissons[:-1] + self.p * poissons[1:]
        return _Terms(poissons, laws, np.maximum(laws[0] @ self.alpha, _IMPOSSIBLE), log_scale)

    @cached_property
    def log_pmf(self) -> Array:
        """The log-probability of each k that occurs."""
        return np.log(self._terms.pmf) + self._terms.log_scale

    @cached_property
    def log_likelihood(self) -> float:
        """The objective, which is the log-likelihood where the weights sum to 1.

        It is -inf where a count that occurs is impossible, as no neighbour is at p = 1.
        """
        if self._terms.pmf.min() <= _IMPOSSIBLE:
            return -np.inf
        return float(self.data.records @ self.log_pmf - self.data.size * (self.alpha.sum() - 1))

    @property
    def bic(self) -> float:
        """Schwarz's criterion."""
        free_parameters = len(self.theta) - 1
        return free_parameters * float(np.log(self.data.size)) - 2 * self.log_likelihood

    @cached_property
    def scores(self) -> Array:
        """The gradient of one record's share of the objective, indexed [k, parameter]."""
        is_weight = np.arange(len(self.theta)) < self.G
        return self._slopes - is_weight

    @cached_property
    def information(self) -> Array:
        """The observed information: minus the second derivatives of the objective."""
        return (self._slopes.T * self.data.records) @ self._slopes - self._bends()

    @cached_property
    def _slopes(self) -> Array:
        """The first derivatives of the mixture's pmf, over that pmf, indexed [k, parameter]."""
        poissons, laws, pmf, _ = self._terms
        by_alpha = laws[0]
        by_lam = self.alpha * (laws[1] - laws[0])
        by_p = self.alpha * (poissons[1] - poissons[0]) @ self._uses_p
        return np.hstack([by_alpha, by_lam, by_p]) / pmf[:, None]

    def _bends(self) -> Array:
        """The second derivatives of the mixture's pmf, over that pmf, summed over the records."""
        poissons, laws, pmf, _ = self._terms
        weight = self.data.records / pmf
        alpha_lam = np.diag(weight @ (laws[1] - laws[0]))
        lam_lam = np.diag(self.alpha * (weight @ np.diff(laws, 2, axis=0)[0]))
        alpha_p = np.diag(weight @ (poissons[1] - poissons[0])) @ self._uses_p
        lam_p = np.diag(self.alpha * (weight @ np.diff(poissons, 2, axis=0)[0])) @ self._uses_p

        alpha, lam, p = slice(self.G), slice(self.G, 2 * self.G), slice(2 * self.G, None)
        bends = np.zeros((len(self.theta), len(self.theta)))
        bends[lam, lam] = lam_lam
        bends[alpha, lam] = bends[lam, alpha] = alpha_lam
        bends[alpha, p], bends[p, alpha] = alpha_p, alpha_p.T
        bends[lam, p], bends[p, lam] = lam_p, lam_p.T
        return bends

    @property
    def _uses_p(self) -> Array:
        """1 where a class uses a p, indexed [class, p]."""
        return np.eye(self.G) if len(self.p) > 1 else np.ones((self.G, 1))
