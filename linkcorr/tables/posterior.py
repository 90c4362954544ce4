"""The true count of a cell given the observed one (thesis, sections 3.3.1, 3.3.3 and 3.3.4)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
from scipy.special import gammaln, xlog1py, xlogy

from linkcorr.checks import Array, Numbers
from linkcorr.tables import saddlepoint
from linkcorr.tables.chain import Chains
from linkcorr.tables.model import attenuation, rescale, swap_rate, variance

Prior = Literal["uniform", "hypergeometric", "binomial"]
PRIORS: tuple[Prior, ...] = get_args(Prior)

_NARROW = 64
"""States up to which the likelihood stays within floating point wherever a prior has its mass."""

_MOST_MOVES = 600
"""Moves up to which every Poisson weight of the series stays within floating point."""

_FADED = 22
"""Slope times distance at which a posterior is taken to end: 4.7 sd, if it is normal."""

_NODES = 96
_CELLS_AT_ONCE = 200


def log_hypergeometric(n: Numbers, r: Numbers, s: Numbers, t: Numbers) -> Numbers:
    """The second prior (19), up to a constant: the count when links are made at random."""
    return -(gammaln(t + 1) + gammaln(r - t + 1) + gammaln(s - t + 1) + gammaln(n - r - s + t + 1))


def log_binomial(upper: Numbers, observed: Numbers, t: Numbers) -> Numbers:
    """The third prior (21), up to a constant: binomial, with the observed count as its mean."""
    p = observed / np.maximum(upper, 1)
    return xlogy(t, p) + xlog1py(upper - t, -p) - gammaln(t + 1) - gammaln(upper - t + 1)


def log_prior(
    prior: Prior, n: Numbers, r: Numbers, s: Numbers, observed: Numbers, upper: Numbers, t: Array
) -> Array:
    """The logarithm of (18), (19) or (21), up to a constant. ``upper`` is U' in (21)."""
    if prior == "hypergeometric":
        return log_hypergeometric(n, r, s, t)
    return log_binomial(upper, observed, t) if prior == "binomial" else np.zeros_like(t)


def normalise(log_weights: Array) -> Array:
    """Probabilities along the first axis."""
    weights = np.exp(log_weights - log_weights.max(axis=0))
    return weights / weights.sum(axis=0)


def _bayes(chains: Chains, prior: Prior, log_likelihood: Array, t: Array, upper: Array) -> Array:
    """Bayes' rule (27) at the values t."""
    return normalise(
        log_likelihood + log_prior(prior, chains.n, chains.r, chains.s, chains.count, upper, t)
    )


def exact_posteriors(chains: Chains, priors: Sequence[Prior], upper: Array) -> Array:
    """Pr(t | t*) from the series, indexed [prior, state, cell]."""
    likelihood = chains.likelihood()
    if not likelihood.any(axis=0).all():
        raise ValueError("range is far too narrow for counts this large; lift it with None")
    with np.errstate(divide="ignore"):
        log_likelihood = np.log(likelihood)
        return np.stack(
            [
                normalise(np.log(chains.stationary_posterior()))
                if prior == "hypergeometric" and len(likelihood) > _NARROW
                else _bayes(chains, prior, log_likelihood, chains.states, upper)
                for prior in priors
            ]
        )


def posteriors(chains: Chains) -> Array:
    """Pr(t | t*) under the three priors, indexed [prior, state, cell] like ``chains.states``."""
    result = np.zeros((len(PRIORS), *chains.states.shape))
    large = (chains.moves > _MOST_MOVES) & chains.uncut & (chains.width > _NARROW)
    small = np.flatnonzero(~large)
    for cells, group in chains[small].groups():
        result[:, : len(group.states), small[cells]] = exact_posteriors(group, PRIORS, group.high)
    for cell in np.flatnonzero(large):
        chain = chains[np.array([cell])]
        t = chain.states
        log_likelihood = saddlepoint.Paths(chain).log_likelihood(t)
        for i, prior in enumerate(PRIORS):
            result[i, : len(t), cell] = _bayes(chain, prior, log_likelihood, t, chain.high)[:, 0]
    return result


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
    weights = _bayes(chains, prior, log_likelihood, t, high)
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
    affordable = affordable & (trimmed.moves <= _MOST_MOVES) | (trimmed.width <= _NARROW)
    exact, large = ~certain & affordable, np.flatnonzero(~certain & ~affordable)
    means = observed.astype(float)
    means[exact] = exact_means(trimmed[exact], [prior], high[exact])[0]
    for start in range(0, len(large), _CELLS_AT_ONCE):
        cells = large[start : start + _CELLS_AT_ONCE]
        means[cells] = approximate_means(chains[cells], prior)
    return means
