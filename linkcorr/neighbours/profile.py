"""What the counts say of p whatever the law of lambda is, and so whatever G is.

A true match makes the counts less variable than Poisson counts, and uneven lambdas make them more
so: their variance is mean + Var(lambda) - p^2. Where p is small the one hides the other. A fit
with the few classes that BIC can see is then wrong, and its standard error does not show it.

So each p is given the best of all laws of lambda. On a fine grid of lambdas the expected histogram
is linear in the weights, and that law is found by non-negative least squares, which has no local
optima. The limits are the least and the greatest p that a likelihood ratio test then accepts.

Records that share a key share their count. Each bar of the histogram is therefore taken to vary
like a Poisson count of whole groups, which makes the likelihood a quasi-likelihood.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.optimize import brentq, minimize_scalar, nnls
from scipy.special import kl_div, log_ndtr, ndtri

from linkcorr.common.checks import Array
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.mixture import Mixture, log_poisson

SIGNIFICANT = 1.96
"""The distance, in standard errors, at which a value of p counts as rejected."""

_K = np.arange(21.0)
"""The counts that are used. Among more neighbours, one true match leaves no trace."""

_LAMBDAS = np.linspace(0, 5.5, 111) ** 2
"""Even on the root scale, in steps of a tenth of a Poisson count's standard deviation."""

_REWEIGHTINGS = 3
_SCAN_POINTS = 9


class Profile:
    """The profile likelihood of p. ``rho`` is the size of the file over that of the other.

    The fitted ``model`` only gives the sizes of the groups, and a place to look.
    """

    def __init__(self, data: Histogram, model: Mixture, rho: float) -> None:
        self._observed = data.records_with(_K)
        self._group = group_sizes(model, rho, _K)
        lambdas = np.append(_LAMBDAS, model.lam[model.lam < _LAMBDAS[-1]])
        self._without_match = np.exp(log_poisson(_K[:, None], lambdas))
        self._with_match = np.exp(log_poisson(_K[:, None] - 1, lambdas))
        self._precision = 1e-3 / np.sqrt(data.size)
        self._deviances: dict[float, float] = {}
        linked = float(data.mean(data.k > 0))
        self._scan = sorted({*np.linspace(0, linked, _SCAN_POINTS), float(model.mean_p), 1.0})

    @cached_property
    def best(self) -> float:
        """The p that fits best. There can be two valleys, so a scan comes before the search."""
        lowest = int(np.argmin([self._deviance(p) for p in self._scan]))
        valley = self._scan[max(lowest - 1, 0)], self._scan[min(lowest + 1, len(self._scan) - 1)]
        found = minimize_scalar(self._deviance, bounds=valley, options={"xatol": self._precision})
        return float(min(found.x, self._scan[lowest], key=self._deviance))

    def distance(self, p: float) -> float:
        """How far p is from the best, in standard errors: the root of the deviance between them."""
        return float(np.sqrt(max(self._deviance(p) - self.least_deviance, 0)))

    @property
    def least_deviance(self) -> float:
        """How far the histogram is from the nearest one that the model can give."""
        return self._deviance(self.best)

    def rejects(self, p: float) -> bool:
        """Whether the counts speak against this p."""
        return self.distance(p) > SIGNIFICANT

    def limits(self, level: float) -> tuple[float, float]:
        """Limits for p that hold among the data sets which reject p = 0.

        Only those are answered, and where the evidence is weak they are the ones in which p came
        out too high. So the lower limit rests on a p-value that is conditional on being answered.
        The two agree once the evidence against p = 0 is strong.
        """
        tail = (1 - level) / 2
        to_spare = self.distance(0) - SIGNIFICANT

        def too_low(p: float) -> float:
            """Positive if, at this p, under ``tail`` of the answered data sets lie so far above."""
            z = self.distance(p)
            return np.log(tail) - (log_ndtr(-z) - log_ndtr(to_spare - z))

        def too_high(p: float) -> float:
            return self.distance(p) + ndtri(tail)

        from_below = [p for p in self._scan if p < self.best]
        from_above = [p for p in reversed(self._scan) if p > self.best]
        return self._first_accepted(too_low, from_below), self._first_accepted(too_high, from_above)

    def _first_accepted(self, excess: Callable[[float], float], path: list[float]) -> float:
        """Where ``excess`` first falls to 0, on a path that leads towards the best p."""
        rejected = None
        for p in [*path, self.best]:
            if excess(p) > 0:
                rejected = p
            elif rejected is None:
                return float(p)
            else:
                return float(brentq(excess, rejected, p, xtol=self._precision))
        return self.best

    def _deviance(self, p: float) -> float:
        """The least deviance of the histogram that any law of lambda gives at this p."""
        if p not in self._deviances:
            expected = np.maximum(self._best_histogram(p), 1e-9)
            self._deviances[p] = float(2 * np.sum(kl_div(self._observed, expected) / self._group))
        return self._deviances[p]

    def _best_histogram(self, p: float) -> Array:
        """The expected histogram that fits best, by iteratively reweighted least squares."""
        laws = (1 - p) * self._without_match + p * self._with_match
        observed, group = self._observed, self._group
        expected = observed
        for _ in range(_REWEIGHTINGS):
            sd = np.sqrt(group * np.maximum(expected, group / 2))  # at least half a group
            weights, _ = nnls(laws / sd[:, None], observed / sd, maxiter=100 * laws.shape[1])
            expected = laws @ weights
        return expected


def group_sizes(model: Mixture, rho: float, k: Array) -> Array:
    """How many records, itself included, share the key of a record with k neighbours.

    The others are the true matches of its false neighbours, and records whose match is not found.
    """
    absent, present = model.memberships(k)
    false_neighbours = k - present.sum(axis=1)
    lam = (absent + present) @ model.lam
    matched = min(rho * model.mean_p, 1)  # the share of the other file that has its match here
    return 1 + matched * false_neighbours + (rho - matched) * lam
