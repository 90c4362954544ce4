"""The posterior means E1, E2 and E3 (thesis, section 3.3.4), for cells of any size."""

from collections.abc import Sequence

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables import saddlepoint
from linkcorr.tables.chain import Chains
from linkcorr.tables.model import attenuation, rescale, swap_rate, variance
from linkcorr.tables.posterior import MOST_MOVES, NARROW, PRIORS, Prior, bayes, exact_posteriors

# A series leaves out the states further from the likely ones than this many standard deviations
# of t*. A count near 0 has a longer tail than that allows for, so some counts are added: in
# proportion to the share of wrong links, and in any case.
_REACH_SD, _REACH_WRONG_LINKS, _REACH_COUNTS = 6, 16, 6

# A series costs about moves x states. This much is spent on each cell; more within a few counts of
# a bound, where the saddlepoint is at its weakest; and more in a table with few cells.
_BUDGET, _BUDGET_AT_BOUND, _BUDGET_OF_ONE_CELL = 2e4, 1e5, 3e6
_NEAR_BOUND = 3

_FADED = 22
"""Slope times distance at which a posterior is taken to end: 4.7 sd, if it is normal."""

_NODES = 96
"""Points at which an approximate posterior is evaluated."""

_CELLS_AT_ONCE = 200
_STEEP = 1e99

_FORGOTTEN = 1e-6
"""An attenuation at which the observed table says nothing more of the true one."""


def posterior_means(prior: Prior, n: Array, q: Array, observed: Array, r: Array, s: Array) -> Array:
    """The posterior means (28) with no window, exact wherever the series is short.

    The arguments are vectors with one entry a cell.
    """
    if prior == "hypergeometric":  # by reversibility, the mean of a chain that starts at t*
        return rescale(observed, r * s / n, attenuation(n, q))
    chains = Chains.of(n, swap_rate(n, q), r, s, observed)
    certain = (chains.low == chains.high) | (q == 1)
    if prior == "binomial":  # there it has all its mass at t*
        certain |= (observed == 0) | (observed == chains.high)
    trimmed = _on_likely_states(chains, prior, q)
    affordable = _is_affordable(chains, trimmed)

    means = observed.astype(float)
    exact = ~certain & affordable
    means[exact] = exact_means(trimmed[exact], [prior])[0]
    large = np.flatnonzero(~certain & ~affordable)
    for start in range(0, len(large), _CELLS_AT_ONCE):
        cells = large[start : start + _CELLS_AT_ONCE]
        means[cells] = approximate_means(chains[cells], prior)
    return means


def _on_likely_states(chains: Chains, prior: Prior, q: Array) -> Chains:
    """The chains without the states that they are all but sure not to have visited.

    Those that matter lie between the unbiased estimate and the midpoint of a drift from t* towards
    E, give or take the noise. The binomial prior holds the posterior closer to t*.
    """
    n, r, s = chains.n, chains.r, chains.s
    a = attenuation(n, q)
    k = 1 / a if prior == "uniform" else np.minimum(1 / a, 2)
    ends = rescale(chains.count, r * s / n, np.stack([k, np.sqrt(a)]))
    ends = np.clip(ends, chains.low, chains.high)
    sd = np.sqrt(variance(n, q, ends, r, s).max(axis=0))
    reach = k * (_REACH_SD * sd + _REACH_WRONG_LINKS * (1 - a)) + _REACH_COUNTS
    return chains.within(ends.min(axis=0) - reach, ends.max(axis=0) + reach)


def _is_affordable(chains: Chains, trimmed: Chains) -> Array:
    """Whether the series of each trimmed chain is short enough to sum."""
    to_bound = np.minimum(chains.count - chains.low, chains.high - chains.count)
    budget = np.where(to_bound < _NEAR_BOUND, _BUDGET_AT_BOUND, _BUDGET)
    budget = np.maximum(budget, _BUDGET_OF_ONE_CELL / len(budget) ** 2)
    short = (trimmed.moves * trimmed.width <= budget) & (trimmed.moves <= MOST_MOVES)
    return short | (trimmed.width <= NARROW)


def exact_means(chains: Chains, priors: Sequence[Prior]) -> Array:
    """The posterior means (28) from the series, indexed [prior, cell]."""
    means = np.empty((len(priors), len(chains.count)))
    for cells, group in chains.groups():
        means[:, cells] = _mean(group, exact_posteriors(group, priors))
    return means


def _mean(chains: Chains, laws: Array) -> Array:
    """(28) of laws indexed [prior, state, cell]. Measuring from t* keeps the digits."""
    return chains.count + (laws * (chains.states - chains.count)).sum(axis=1)


def approximate_means(chains: Chains, prior: Prior) -> Array:
    """The posterior means (28) from the saddlepoint likelihood, summed around the mode."""
    paths = saddlepoint.Paths(chains)
    first, last = _span_of_posterior(paths, prior)

    # Each node stands for a run of whole numbers; a short interval is summed term by term.
    run = np.maximum((last - first + 1) / _NODES, 1)
    nodes = first + (run - 1) / 2 + run * np.arange(_NODES)[:, None]
    t = np.minimum(nodes, last)
    log_likelihood = np.where(nodes <= last, paths.log_likelihood(t), -np.inf)
    weights = bayes(chains, prior, log_likelihood, t)
    lean = (weights[-1] - weights[0]) * (run - 1 / run) / 12  # Euler-Maclaurin, for a cut-off end
    return first + (weights * (t - first)).sum(axis=0) + lean


def _span_of_posterior(paths: saddlepoint.Paths, prior: Prior) -> tuple[Array, Array]:
    """The least and the greatest t at which the posterior has not yet faded."""
    count, low, high = paths.chains.count, paths.chains.low, paths.chains.high

    def start_and_slope(tilt: Array) -> tuple[Array, Array]:
        """t, and the slope of the log-posterior there; beyond the bounds it is steeply inward."""
        shift, slope = paths.score(tilt)
        t = np.clip(count + shift, low, high)
        if prior == "binomial":
            slope = slope + np.log(count / (high - count)) + np.log((high - t + 0.5) / (t + 0.5))
        inward = np.where(t == low, _STEEP, -_STEEP)
        return t, np.where(t == count + shift, slope, inward)

    def above_mode(tilt: Array) -> Array:
        _, slope = start_and_slope(tilt)
        return slope < 0

    mode, _ = start_and_slope(paths.solve(above_mode, low.shape))
    side = np.array([[-1], [1]])  # both ends are found at once

    def above_end(tilt: Array) -> Array:
        t, slope = start_and_slope(tilt)
        return -slope * np.maximum(side * (t - mode), 1) > side * _FADED

    (first, last), _ = start_and_slope(paths.solve(above_end, (2, len(low))))
    return np.maximum(np.floor(first) - 2, low), np.minimum(np.ceil(last) + 2, high)


def shift_by_window(chains: Chains, laws: Array) -> float:
    """The most by which the window of ``chains`` moves a mean of their posteriors ``laws``."""
    cut = ~chains.uncut
    if not cut.any():
        return 0.0
    windowed = _mean(chains, laws)[:, cut]
    chains = chains[cut]
    a = np.maximum(np.exp(-2 * chains.rate / (chains.n - 1)), _FORGOTTEN)  # (B.35), reversed
    q = (1 + a * (chains.n - 1)) / chains.n
    free = [posterior_means(x, chains.n, q, chains.count, chains.r, chains.s) for x in PRIORS]
    return float(np.abs(windowed - free).max())
