"""The true count of a cell given the observed one (thesis, sections 3.3.1 and 3.3.3)."""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from scipy.special import gammaln

from linkcorr.common.checks import Array, Numbers
from linkcorr.tables import saddlepoint
from linkcorr.tables.chain import Chains

Prior = Literal["uniform", "hypergeometric", "binomial"]
PRIORS: tuple[Prior, ...] = get_args(Prior)

NARROW = 64
"""States up to which the likelihood stays within floating point wherever a prior has its mass."""

MOST_MOVES = 600
"""Moves up to which every Poisson weight of the series stays within floating point."""

_LOG_FACTORIALS = gammaln(np.arange(10_000) + 1)


def log_factorial(k: Numbers) -> Numbers:
    """log k!. A study asks for the same small integers millions of times: those are looked up."""
    k = np.asarray(k)
    if k.dtype.kind == "i" and k.max() < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS.take(k)
    return gammaln(k + 1)


def log_hypergeometric(n: Numbers, r: Numbers, s: Numbers, t: Numbers) -> Numbers:
    """The second prior (19), up to a constant: the count when links are made at random."""
    four_cells = t, r - t, s - t, n - r - s + t
    return -sum(log_factorial(count) for count in four_cells)


def log_binomial(upper: Numbers, observed: Numbers, t: Numbers) -> Numbers:
    """The third prior (21), up to a constant: binomial, with the observed count as its mean."""
    p = observed / np.maximum(upper, 1)
    with np.errstate(divide="ignore", invalid="ignore"):  # 0 log 0 is 0
        successes = np.where(t == 0, 0, t * np.log(p))
        failures = np.where(t == upper, 0, (upper - t) * np.log1p(-p))
    return successes + failures - log_factorial(t) - log_factorial(upper - t)


def log_prior(
    prior: Prior, n: Numbers, r: Numbers, s: Numbers, observed: Numbers, upper: Numbers, t: Array
) -> Array:
    """The logarithm of (18), (19) or (21), up to a constant. ``upper`` is U' in (21)."""
    if prior == "hypergeometric":
        return log_hypergeometric(n, r, s, t)
    if prior == "binomial":
        return log_binomial(upper, observed, t)
    return np.zeros_like(t)


def normalise(log_weights: Array) -> Array:
    """Probabilities along the first axis."""
    weights = np.exp(log_weights - log_weights.max(axis=0))
    return weights / weights.sum(axis=0)


def bayes(chains: Chains, prior: Prior, log_likelihood: Array, t: Array) -> Array:
    """Bayes' rule (27) at the values t, which are quicker as integers."""
    fields = chains.n, chains.r, chains.s, chains.count, chains.upper
    n, r, s, observed, upper = (x.astype(np.int64) for x in fields)
    return normalise(log_likelihood + log_prior(prior, n, r, s, observed, upper, t))


def exact_posteriors(chains: Chains, priors: Sequence[Prior]) -> Array:
    """Pr(t | t*) from the series, indexed [prior, state, cell]."""
    likelihood = chains.likelihood()
    if not likelihood.any(axis=0).all():
        raise ValueError("range is far too narrow for counts this large; lift it with range=None")
    with np.errstate(divide="ignore"):
        log_likelihood = np.log(likelihood)
    laws = [
        chains.stationary_posterior()
        if prior == "hypergeometric" and len(likelihood) > NARROW
        else bayes(chains, prior, log_likelihood, chains.states.astype(np.int64))
        for prior in priors
    ]
    return np.stack([law / law.sum(axis=0) for law in laws])


def posteriors(chains: Chains) -> Array:
    """Pr(t | t*) under the three priors, indexed [prior, state, cell] like ``chains.states``."""
    result = np.zeros((len(PRIORS), *chains.states.shape))
    large = (chains.moves > MOST_MOVES) & chains.uncut & (chains.width > NARROW)
    small = np.flatnonzero(~large)
    for cells, group in chains[small].groups():
        result[:, : len(group.states), small[cells]] = exact_posteriors(group, PRIORS)
    for cell in np.flatnonzero(large):
        chain = chains[np.array([cell])]
        t = chain.states
        log_likelihood = saddlepoint.Paths(chain).log_likelihood(t)
        for i, prior in enumerate(PRIORS):
            result[i, : len(t), cell] = bayes(chain, prior, log_likelihood, t)[:, 0]
    return result
