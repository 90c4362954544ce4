"""The posterior means E1, E2 and E3 (thesis, section 3.3.4), for cells of any size."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables import saddlepoint
from linkcorr.tables.chain import Chains
from linkcorr.tables.model import attenuation, rescale, swap_rate, variance
from linkcorr.tables.posterior import MOST_MOVES, NARROW, Prior, bayes, exact_posteriors

_FADED = 22
"""Slope times distance at which a posterior is taken to end: 4.7 sd, if it is normal."""

_NODES = 96
_CELLS_AT_ONCE = 200


def exact_means(chains: Chains, priors: Sequence[Prior], upper: Array) -> Array:
    """The posterior means (28) from the series, indexed [prior, cell]."""
    means = np.empty((len(priors), len(chains.count)))
    for cells, group in chains.groups():
        moved = exact_posteriors(group, priors, upper[cells]) * (group.states - group.count)
        means[:, cells] = group.count + moved.sum(axis=1)
    return means


def approximate_means(chains: Chains, prior: Prior) -> Array:
    """The posterior means (28) from the saddlepoint likelihood, summed around the mode."""
    paths, low, high = saddlepoint.Paths(chains), chains.low, chains.high
    log_odds = np.log(chains.count / (high - chains.count)) if prior == "binomial" else 0.0

    def slope(tilt: Array) -> tuple[Array, Array]:
        """t, and the slope of the log-posterior there; beyond the bounds it is steeply inward."""
        shift, score = paths.score(tilt)
        t = np.clip(chains.count + shift, low, high)
        if prior == "binomial":
            score = score + log_odds + np.log((high - t + 0.5) / (t + 0.5))
        return t, np.where(t == chains.count + shift, score, np.where(t == low, 1e99, -1e99))

    mode = slope(paths.solve(lambda tilt: slope(tilt)[1] < 0, low.shape))[0]
    side = np.array([[-1], [1]])

    def above_end(tilt: Array) -> Array:
        t, score = slope(tilt)
        return -score * np.maximum(side * (t - mode), 1) > side * _FADED

    first, last = slope(paths.solve(above_end, (2, len(low))))[0]
    first, last = np.maximum(np.floor(first) - 2, low), np.minimum(np.ceil(last) + 2, high)

    # Each node stands for a run of whole numbers; a short interval is summed term by term.
    run = np.maximum((last - first + 1) / _NODES, 1)
    t = first + (run - 1) / 2 + run * np.arange(_NODES)[:, None]
    inside, t = t <= last, np.minimum(t, last)
    log_likelihood = np.where(inside, paths.log_likelihood(t), -np.inf)
    weights = bayes(chains, prior, log_likelihood, t, high)
    lean = (weights[-1] - weights[0]) * (run - 1 / run) / 12  # Euler-Maclaurin, for a cut-off end
    return first + (weights * (t - first)).sum(axis=0) + lean


def posterior_means(prior: Prior, n: Array, q: Array, observed: Array, r: Array, s: Array) -> Array:
    """The posterior means (28) with no window, exact wherever the series is short.

    The arguments are vectors with one entry a cell.
    """
    a, expected = attenuation(n, q), r * s / n
    if prior == "hypergeometric":  # by reversibility, the mean of a chain that starts at t*
        return rescale(observed, expected, a)
    chains = Chains.of(n, swap_rate(n, q), r, s, observed)
    low, high = chains.low, chains.high

    # States that matter lie between the unbiased estimate and the midpoint of a drift from t*
    # towards E, give or take the noise. The binomial prior holds the posterior closer to t*.
    k = 1 / a if prior == "uniform" else np.minimum(1 / a, 2)
    ends = np.clip(rescale(observed, expected, np.stack([k, np.sqrt(a)])), low, high)
    noise = variance(n, q, ends, r, s).max(axis=0)
    reach = k * (6 * np.sqrt(noise) + 16 * (1 - a)) + 6
    trimmed = replace(
        chains,
        low=np.maximum(low, np.floor(ends.min(axis=0) - reach)),
        high=np.minimum(high, np.ceil(ends.max(axis=0) + reach)),
    )

    certain = (low == high) | (q == 1)
    if prior == "binomial":
        certain |= (observed == 0) | (observed == high)
    # A series costs about moves x width, so a small table can afford longer ones. So must a count
    # at one of its bounds, where the saddlepoint is at its weakest.
    at_bound = np.minimum(observed - low, high - observed) < 3
    budget = np.maximum(np.where(at_bound, 1e5, 2e4), 3e6 / len(n) ** 2)
    affordable = trimmed.moves * trimmed.width <= budget
    affordable = affordable & (trimmed.moves <= MOST_MOVES) | (trimmed.width <= NARROW)
    exact, large = ~certain & affordable, np.flatnonzero(~certain & ~affordable)
    means = observed.astype(float)
    means[exact] = exact_means(trimmed[exact], [prior], high[exact])[0]
    for start in range(0, len(large), _CELLS_AT_ONCE):
        cells = large[start : start + _CELLS_AT_ONCE]
        means[cells] = approximate_means(chains[cells], prior)
    return means
