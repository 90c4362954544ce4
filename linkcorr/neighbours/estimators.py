"""The three estimators that the paper compares (section 7).

Each takes one data set, or a stack of them along the first axis, and returns `Rates`. For a linkage
of your own use `linkcorr.estimate_errors`, which chooses G, converges and gives intervals.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.neighbours.mixture import Mixture, Rates

TOLERANCE = 1e-8
ITERATIONS = 5000
_CACHE_ENTRIES = 2**16

Step = Callable[[Array, Array], tuple[Array, Array]]


def blakely_salmond(histogram: Any) -> Rates:
    """Blakely and Salmond (2002): moments from the records with 0, 1 and 2 neighbours.

    Both files have N records, and a record's false neighbours are Binomial(N - 1, FPR).

    >>> round(blakely_salmond([475, 3968, 532, 25]).fnr, 3)
    0.108
    """
    h = _stack("histogram", histogram)
    n0, n1, n2 = np.pad(h, ((0, 2), (0, 0)))[:3]
    if not n1.all():
        raise ValueError("histogram must have records with exactly one neighbour")
    k = h.sum(axis=0) - 1
    A, B = n0 * k * (k + 1) / 2, k * n1
    D = B**2 - 4 * A * n2
    odds = np.where(D < 0, B / np.maximum(2 * A, 1), 2 * n2 / np.maximum(B + np.sqrt(abs(D)), 1))
    p = (n1 - k * odds * n0) / (n0 + n1 - k * odds * n0)
    return _shaped(Rates.of(p, k * odds / (1 + odds), k + 1), histogram)


def neighbour_model(histogram: Any, G: int = 2) -> Rates:
    """The neighbour model (11) as the study fits it: by EM, with a p for each of G classes.

    It starts from equal weights, p = 0.8 and lambdas from 0.5 to 1.5, and keeps boundary fits.
    """
    h, G = _stack("histogram", histogram), checks.whole("G", G, 1, limits.CLASSES)
    h = h[: np.flatnonzero(h.any(axis=1))[-1] + 1]
    checks.whole("the largest neighbour count in histogram", len(h) - 1, 1, 100)
    lam = np.linspace(0.5, 1.5, G) if G > 1 else np.ones(1)
    start = np.stack([np.full(G, 1 / G), np.full(G, 0.8), lam])
    return _shaped(Mixture(*iterate(_neighbour_step, start, h)).rates(h.sum(axis=0)), histogram)


def _neighbour_step(theta: Array, h: Array) -> tuple[Array, Array]:
    alpha, p, lam = theta
    poisson = np.empty((len(h), *lam.shape))
    poisson[0] = np.exp(-lam)
    for k in range(1, len(h)):
        np.multiply(poisson[k - 1], lam / k, out=poisson[k])
    missed, found = alpha * (1 - p), alpha * p
    pmf = np.einsum("kgr,gr->kr", poisson, missed) + 1e-300
    pmf[1:] += np.einsum("kgr,gr->kr", poisson[:-1], found)
    weight = h / pmf
    # Expected numbers of records and of false neighbours, with and without the true match.
    a, b, c = (np.einsum("kgr,kr->gr", poisson[: len(h) - j], weight[j:]) for j in range(3))
    records = missed * a + found * b + 1e-300
    update = records / h.sum(axis=0), found * b / records, lam * (missed * b + found * c) / records
    return np.stack(update), np.einsum("kr,kr->r", h, np.log(pmf))


def fellegi_sunter(patterns: Any) -> Rates:
    """Fellegi and Sunter (1969), for a linker that requires agreement on all K variables.

    ``patterns[i]`` counts those of all N^2 pairs that agree on the variables whose bits are set in
    i. Agreements are independent given the match status, and a share 1/N of the pairs match.
    """
    counts = _stack("patterns", patterns)
    if len(counts) < 8 or len(counts).bit_count() != 1:
        raise ValueError(f"patterns must have 2^K entries for K >= 3 variables, not {len(counts)}")
    size = np.sqrt(counts.sum(axis=0))
    if (size != size.round()).any() or size.min() < 2:
        raise ValueError("patterns must count all N^2 pairs of two files of N >= 2 records")
    m, u = agreement_probabilities(counts)
    return _shaped(Rates.of(m.prod(axis=0), (size - 1) * u.prod(axis=0), size), patterns)


def agreement_probabilities(counts: Array) -> Array:
    """m and u [2, variable, data set] by EM from 0.9 and 0.5, given counts [pattern, data set]."""
    K = len(counts).bit_length() - 1
    return iterate(_accelerated_step, np.repeat([[0.9], [0.5]], K, axis=1), counts)


def agreements(K: int) -> Array:
    """Whether each pattern agrees on each variable, indexed [variable, pattern]."""
    return (np.arange(2**K) >> np.arange(K)[:, None] & 1).astype(float)


def pattern_law(agree: Array, weight: Any = 1.0) -> Array:
    """``weight`` times the probability of each pattern, from ``agree`` [variable, data set]."""
    law = np.empty((2 ** len(agree), *agree.shape[1:]))
    law[0] = weight
    for k, probability in enumerate(agree):
        np.multiply(law[: 2**k], probability, out=law[2**k : 2 ** (k + 1)])
        law[: 2**k] *= 1 - probability
    return law


def _fellegi_sunter_step(theta: Array, counts: Array) -> tuple[Array, Array]:
    bits = np.vstack([agreements(theta.shape[1]), np.ones(len(counts))])
    everyone = bits @ counts
    share = everyone[-1] ** -0.5
    match = pattern_law(theta[0], share)
    law = match + pattern_law(theta[1], 1 - share) + 1e-300
    matches = bits @ (counts * match / law)
    update = np.stack([x[:-1] / x[-1] for x in (matches, everyone - matches)])
    return np.minimum(update, 1), np.einsum("kr,kr->r", counts, np.log(law))


def _accelerated_step(theta: Array, counts: Array) -> tuple[Array, Array]:
    """Two steps of EM and a leap along them, kept if it gains (Varadhan and Roland 2008)."""
    first, log_likelihood = _fellegi_sunter_step(theta, counts)
    second, to_beat = _fellegi_sunter_step(first, counts)
    r, v = first - theta, second - 2 * first + theta
    length = np.sqrt((r * r).sum(axis=(0, 1)) / ((v * v).sum(axis=(0, 1)) + 1e-300)).clip(1, 1e3)
    leap = np.clip(theta + 2 * length * r + length**2 * v, second / 4, 1 - (1 - second) / 4)
    third, reached = _fellegi_sunter_step(leap, counts)
    return np.where(reached >= to_beat, third, second), log_likelihood


def iterate(step: Step, start: Array, data: Array) -> Array:
    """Run EM on data sets along the last axis, each until its log-likelihood settles."""
    result = np.repeat(start[..., None], data.shape[-1], axis=-1)
    for running in np.array_split(np.arange(data.shape[-1]), data.size // _CACHE_ENTRIES + 1):
        theta, part, previous = result.take(running, -1), data.take(running, -1), np.array(-np.inf)
        for _ in range(ITERATIONS):
            theta, log_likelihood = step(theta, part)
            going, previous = np.abs(log_likelihood - previous) >= TOLERANCE, log_likelihood
            if not going.all():
                result[..., running] = theta
                running, theta, part, previous = (
                    x.compress(going, -1) for x in (running, theta, part, log_likelihood)
                )
                if not len(running):
                    break
        result[..., running] = theta
    return result


def _stack(name: str, values: Any) -> Array:
    """Checked counts, indexed [entry, data set]."""
    counts = checks.counts(name, values)
    if counts.ndim not in (1, 2) or counts.sum(axis=-1).min() < 2:
        raise ValueError(f"{name} must be a vector, or a stack of vectors, that counts at least 2")
    return np.atleast_2d(counts).T.copy()


def _shaped(rates: Rates, given: Any) -> Rates:
    return rates if np.ndim(given) == 2 else Rates(*(float(x[0]) for x in rates))
