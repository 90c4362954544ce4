"""The search for the best fit: over starting values, and over the number of classes G."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from linkcorr.common import limits
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.likelihood import Point, maximise
from linkcorr.neighbours.mixture import log_poisson

_CHI2_90 = 2.706
"""The 5% point of a likelihood ratio test of a value on its bound."""


def best_fit(data: Histogram, G: int | None, common_p: bool) -> tuple[Point, dict[int, float]]:
    """The maximum for a given G, or for the G that BIC chooses; and the BIC of each G tried.

    The search goes on for as long as BIC improves. It looks further while the best fit is
    degenerate, since too few classes pass off the spread of the counts as p = 0.
    """
    fits: list[Point] = []
    shared: Point | None = None
    for classes in range(1, (G or limits.CLASSES) + 1):
        shared = _grow(data, classes, shared)
        fits.append(shared if common_p else _free_p(shared))
        best = min(fits, key=lambda fit: fit.bic)
        if G is None and classes - best.G >= (3 if best.parts[2].max() < 0.01 else 1):
            break
    return (fits[-1] if G else best), {fit.G: fit.bic for fit in fits}


def is_degenerate(fit: Point) -> bool:
    """Whether the counts are explained about as well with no true links at all (p = 0)."""
    alpha, lam, p = fit.parts
    null = maximise(Point.at(fit.data, alpha, lam + p, np.zeros(1)), hold_p=True)
    return 2 * (fit.log_likelihood - null.log_likelihood) < _CHI2_90


def _grow(data: Histogram, G: int, previous: Point | None) -> Point:
    """The best maximum from the starts. With many classes, the first to improve BIC will do."""
    found = []
    for start in _starts(data, G, previous):
        found.append(maximise(start))
        if previous and G > 5 and previous.parts[2][0] > 0.01 and found[-1].bic < previous.bic:
            break
    return min(found, key=lambda fit: fit.bic)


def _free_p(shared: Point) -> Point:
    alpha, lam, p = shared.parts
    return maximise(Point.at(shared.data, alpha, lam, p.repeat(shared.G)))


def _starts(data: Histogram, G: int, previous: Point | None) -> Iterator[Point]:
    """Starting values for G classes, which depend on the histogram alone."""
    linked = float(data.mean(data.k > 0))
    p = np.array([min(linked, 0.99)])
    false_links = max(float(data.mean(data.k)) - p[0], 1e-3)
    if previous is None:
        for share in (1, 0.5):
            yield Point.at(data, np.ones(1), false_links + (1 - share) * p, share * p)
        return

    # The previous classes, and a new one where they fit worst (the gradient of Lindsay 1983).
    alpha, lam, fitted_p = previous.parts
    top = max(data.k[-1] - 1, 1)
    grid = np.append(np.geomspace(false_links / 20, top, 40), np.maximum(data.k[-20:] - 1, 0.1))
    k, q = data.k[:, None], np.clip(fitted_p, 1e-9, 1 - 1e-9)
    laws = np.logaddexp(np.log1p(-q) + log_poisson(k, grid), np.log(q) + log_poisson(k - 1, grid))
    shares = 0.5 ** np.arange(1, np.log2(data.size) + 2, 2)[:, None, None]
    mixed = np.logaddexp(np.log1p(-shares) + previous.log_pmf[:, None], np.log(shares) + laws)
    i, j = np.unravel_index(np.argmax(data.records @ mixed), (len(shares), len(grid)))
    share = shares.ravel()[i]
    yield Point.at(data, np.append(alpha * (1 - share), share), np.append(lam, grid[j]), fitted_p)

    # Afresh: lambdas spread evenly on the root scale, each with the records nearest to it.
    lam = np.linspace(np.sqrt(min(false_links, 1) / 4), np.sqrt(top), G) ** 2
    logs = log_poisson(np.maximum(k - 1, 0), lam)
    nearest = np.exp(logs - logsumexp(logs, axis=1, keepdims=True))
    yield Point.at(data, data.mean(nearest) + 0.1 / data.size, lam, p)
