"""The three estimators that Dasylva and Goussanou (2020, section 7) compare.

Each takes one data set, or a stack of them along the first axis, and returns `Rates`. For a linkage
of your own use `linkcorr.estimate_errors`, which chooses G, converges and gives intervals.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.neighbours.em import TINY, accelerated, iterate
from linkcorr.neighbours.mixture import Mixture, Rates

_MOST_NEIGHBOURS = 100
"""Beyond this the Poisson probabilities of the starting values are too near underflow."""


def blakely_salmond(histogram: ArrayLike) -> Rates:
    """Error rates by moments, from the numbers of records with 0, 1 and 2 neighbours.

    Both files have N records. A record finds its match with probability p = 1 - FNR, and its false
    neighbours are Binomial(N - 1, FPR). The method is that of Blakely and Salmond (2002), as
    Dasylva and Goussanou (2020) use it.

    Parameters
    ----------
    histogram
        The numbers of records with 0, 1, 2, ... neighbours, or a stack of such rows.

    Returns
    -------
    Rates
        ``fnr``, ``fpr`` and ``ppv``: numbers, or arrays for a stack.

    Examples
    --------
    >>> round(blakely_salmond([475, 3968, 532, 25]).fnr, 3)
    0.108
    """
    records = _by_data_set("histogram", histogram)
    n0, n1, n2 = np.pad(records, ((0, 2), (0, 0)))[:3]
    if not n1.all():
        raise ValueError("histogram must have records with exactly one neighbour")
    k = records.sum(axis=0) - 1

    # The odds x of a false link solve A x^2 - B x + n2 = 0. The smaller root is written so that it
    # holds at A = 0 too. Where there is no root, the vertex comes nearest.
    A, B = n0 * k * (k + 1) / 2, k * n1
    D = B**2 - 4 * A * n2
    x = 2 * n2 / (B + np.sqrt(np.maximum(D, 0)))
    rootless = D < 0
    x[rootless] = B[rootless] / (2 * A[rootless])

    found = n1 - k * x * n0
    return _like(histogram, Rates.of(found / (n0 + found), k * x / (1 + x), k + 1))


def neighbour_model(histogram: ArrayLike, G: int = 2) -> Rates:
    """Error rates from the neighbour model, fitted as in the simulation study of its paper.

    The model is equation 11 of Dasylva and Goussanou (2020), with a p for each class. EM starts
    from equal weights, p = 0.8 and lambdas from 0.5 to 1.5. Fits on the boundary are kept.

    Parameters
    ----------
    histogram
        The numbers of records with 0, 1, 2, ... neighbours, or a stack of such rows.
    G
        The number of classes.

    Returns
    -------
    Rates
        ``fnr``, ``fpr`` and ``ppv``: numbers, or arrays for a stack.

    Examples
    --------
    >>> round(neighbour_model([475, 3968, 532, 25], G=1).ppv, 2)
    0.87
    """
    records = _by_data_set("histogram", histogram)
    G = checks.whole("G", G, 1, limits.CLASSES)
    return _like(histogram, neighbour_rates(records, G))


def neighbour_rates(
    records: Array, G: int, advance: Callable[[float], object] | None = None
) -> Rates:
    """`neighbour_model` for histograms indexed [count, data set], with a report of progress."""
    largest = int(np.flatnonzero(records.any(axis=1))[-1])
    checks.whole("the largest neighbour count in histogram", largest, 1, _MOST_NEIGHBOURS)

    lam = np.linspace(0.5, 1.5, G) if G > 1 else np.ones(1)
    start = np.stack([np.full(G, 1 / G), np.full(G, 0.8), lam])
    mixture = Mixture(*iterate(_neighbour_step, start, records[: largest + 1], advance))
    return mixture.rates(records.sum(axis=0))


def _neighbour_step(theta: Array, records: Array) -> tuple[Array, Array]:
    """One step of EM. The axes are k for the count, g for the class and d for the data set."""
    alpha, p, lam = theta
    poisson = np.empty((len(records), *lam.shape))
    poisson[0] = np.exp(-lam)
    for k in range(1, len(records)):
        np.multiply(poisson[k - 1], lam / k, out=poisson[k])

    missed, found = alpha * (1 - p), alpha * p
    pmf = np.einsum("kgd,gd->kd", poisson, missed) + TINY  # (11)
    pmf[1:] += np.einsum("kgd,gd->kd", poisson[:-1], found)

    # s_j is the sum over k of records_k Poisson(k - j) / pmf_k.
    weight = records / pmf
    s0 = np.einsum("kgd,kd->gd", poisson, weight)
    s1 = np.einsum("kgd,kd->gd", poisson[:-1], weight[1:])
    s2 = np.einsum("kgd,kd->gd", poisson[:-2], weight[2:])
    true_links = found * s1
    false_links = lam * (missed * s1 + found * s2)
    members = missed * s0 + true_links + TINY

    update = members / records.sum(axis=0), true_links / members, false_links / members
    return np.array(update), np.einsum("kd,kd->d", records, np.log(pmf))


def fellegi_sunter(patterns: ArrayLike) -> Rates:
    """Error rates from the model of Fellegi and Sunter (1969), fitted by the usual EM.

    The linker requires agreement on all K variables. Agreements are independent given the match
    status, with probabilities m for matches and u for other pairs, and a share 1/N of the pairs
    match. EM starts from m = 0.9 and u = 0.5. Then FNR = 1 - prod m, and FPR = prod u.

    Parameters
    ----------
    patterns
        Entry i counts those of all N^2 pairs that agree on the variables whose bits are set in i.
        Or a stack of such rows.

    Returns
    -------
    Rates
        ``fnr``, ``fpr`` and ``ppv``: numbers, or arrays for a stack.

    Examples
    --------
    >>> round(fellegi_sunter([7217, 803, 803, 97, 803, 97, 97, 83]).fnr, 2)
    0.27
    """
    counts = _by_data_set("patterns", patterns)
    if len(counts) < 8 or len(counts).bit_count() != 1:
        raise ValueError(f"patterns must have 2^K entries for K >= 3 variables, not {len(counts)}")
    size = np.sqrt(counts.sum(axis=0))
    if (size != size.round()).any() or size.min() < 2:
        raise ValueError("patterns must count all N^2 pairs of two files of N >= 2 records")

    K = len(counts).bit_length() - 1
    start = np.stack([np.full(K, 0.9), np.full(K, 0.5)])
    m, u = iterate(partial(accelerated, _fellegi_sunter_step), start, counts)
    return _like(patterns, _rates_of_full_agreement(m, u, size))


def fellegi_sunter_by_moments(across: Array, within: Array, size: int) -> Rates:
    """The same model by moments, one variable at a time: the reading that fits the paper's table.

    Both arguments are rates of agreement, indexed [variable, data set]. ``across`` is among all
    pairs of the two files, of which one in ``size`` is a match, and ``within``, which estimates u,
    among pairs of different records of one file.
    """
    u = within
    m = np.clip(size * across - (size - 1) * u, 0, 1)
    return _rates_of_full_agreement(m, u, size)


def _rates_of_full_agreement(m: Array, u: Array, size: Array | int) -> Rates:
    return Rates.of(m.prod(axis=0), (size - 1) * u.prod(axis=0), size)


def pattern_law(agree: Array, weight: Array | float = 1.0) -> Array:
    """``weight`` times the probability of each pattern, from ``agree`` [variable, data set]."""
    law = np.empty((2 ** len(agree), *agree.shape[1:]))
    law[0] = weight
    for k, probability in enumerate(agree):
        without, with_k = law[: 2**k], law[2**k : 2 ** (k + 1)]
        np.multiply(without, probability, out=with_k)
        without -= with_k
    return law


def _fellegi_sunter_step(theta: Array, counts: Array) -> tuple[Array, Array]:
    """One step of EM. The axes are i for the pattern and d for the data set."""
    m, u = theta
    pairs = counts.sum(axis=0)
    match_share = 1 / np.sqrt(pairs)
    match_law = pattern_law(m, match_share)
    law = match_law + pattern_law(u, 1 - match_share) + TINY

    agrees = 1.0 * ((np.arange(len(counts)) >> np.arange(len(m))[:, None]) & 1)  # [variable, i]
    matches = counts * match_law / law
    total, agreeing = matches.sum(axis=0), agrees @ matches
    update = agreeing / total, (agrees @ counts - agreeing) / (pairs - total)
    return np.clip(update, 0, 1), np.einsum("id,id->d", counts, np.log(law))


def _by_data_set(name: str, values: ArrayLike) -> Array:
    """Checked counts, indexed [entry, data set]."""
    counts = checks.counts(name, values)
    if counts.ndim not in (1, 2) or counts.sum(axis=-1).min() < 2:
        raise ValueError(f"{name} must be a vector, or a stack of vectors, that counts at least 2")
    return np.atleast_2d(counts).T.copy()


def _like(given: ArrayLike, rates: Rates) -> Rates:
    """Arrays if a stack was given, and numbers otherwise."""
    if np.ndim(given) == 2:
        return rates
    return Rates(*(float(rate[0]) for rate in rates))
