"""The search for the best fit: over starting values, and over the number of classes G."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import softmax

from linkcorr.common import limits
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.mixture import log_poisson
from linkcorr.neighbours.newton import maximise

_COLLAPSED_P = 0.01
"""Too few classes pass off the spread of the counts as p = 0. Below this, that may be so."""

_FURTHER_IF_IN_DOUBT = 3
"""How many classes beyond a collapsed or rejected best fit are tried. Otherwise it is one."""

_MANY_CLASSES = 5
"""With more classes than this a fit is slow, so the first start that improves BIC will do."""


def best_fit(
    data: Histogram,
    G: int | None,
    common_p: bool,
    rejects: Callable[[float], bool] = lambda p: False,
) -> tuple[Point, dict[int, float]]:
    """The maximum for a given G, or for the G that BIC chooses; and the BIC of each G tried.

    A fit whose p the test ``rejects`` is chosen only if there is no other.
    """
    fits: list[Point] = []
    for fit in _growing_fits(data):
        fits.append(fit if common_p else _with_p_by_class(fit))
        if G:
            best = fits[-1]
            if best.G == G:
                break
        else:
            accepted = [tried for tried in fits if not rejects(tried.mixture.mean_p)]
            best = min(accepted or fits, key=lambda tried: tried.bic)
            in_doubt = _has_collapsed(best) or not accepted
            if best.G + (_FURTHER_IF_IN_DOUBT if in_doubt else 1) <= fit.G:
                break
    return best, {fit.G: fit.bic for fit in fits}


def _has_collapsed(fit: Point) -> bool:
    return bool(fit.p.max() < _COLLAPSED_P)


def _growing_fits(data: Histogram) -> Iterator[Point]:
    """The best fit with a common p for G = 1, 2, ... The starts depend on the histogram alone."""
    fit = min(map(maximise, _one_class_starts(data)), key=lambda found: found.bic)
    yield fit
    while fit.G < limits.CLASSES:
        grown = maximise(_with_a_new_class(fit))
        will_do = grown.G > _MANY_CLASSES and grown.bic < fit.bic and not _has_collapsed(fit)
        if not will_do:
            afresh = maximise(_evenly_spread(data, grown.G))
            grown = min(grown, afresh, key=lambda found: found.bic)
        fit = grown
        yield fit


def _with_p_by_class(fit: Point) -> Point:
    return maximise(Point.at(fit.data, fit.alpha, fit.lam, fit.p.repeat(fit.G)))


def _first_guess(data: Histogram) -> tuple[float, float]:
    """p and the mean lambda, just inside their bounds, if every linked record had its match."""
    p = min(float(data.mean(data.k > 0)), 0.99)
    return p, max(float(data.mean(data.k)) - p, 1e-3)


def _one_class_starts(data: Histogram) -> Iterator[Point]:
    """The first guess, and the same with half of its true links taken as false."""
    p, lam = _first_guess(data)
    yield Point(data, np.array([1, lam, p]), G=1)
    yield Point(data, np.array([1, lam + p / 2, p / 2]), G=1)


def _with_a_new_class(fit: Point) -> Point:
    """The classes of a fit, and the new one from a grid that adds most to the likelihood."""
    data, k = fit.data, fit.data.k[:, None]
    spread_out = np.geomspace(_first_guess(data)[1] / 20, max(data.k[-1] - 1, 1), 40)
    at_largest_counts = np.maximum(data.k[-20:] - 1, 0.1)
    lambdas = np.append(spread_out, at_largest_counts)
    shares = 0.5 ** np.arange(1, np.log2(data.size) + 2, 2)  # down to about one record

    p = np.clip(fit.p, 1e-9, 1 - 1e-9)
    new_class = np.logaddexp(
        np.log1p(-p) + log_poisson(k, lambdas), np.log(p) + log_poisson(k - 1, lambdas)
    )
    old_classes = fit.log_pmf[:, None]
    log_likelihoods = np.array(
        [
            data.records @ np.logaddexp(np.log1p(-share) + old_classes, np.log(share) + new_class)
            for share in shares
        ]
    )
    i, j = np.unravel_index(log_likelihoods.argmax(), log_likelihoods.shape)
    alpha = np.append(fit.alpha * (1 - shares[i]), shares[i])
    return Point.at(data, alpha, np.append(fit.lam, lambdas[j]), fit.p)


def _evenly_spread(data: Histogram, G: int) -> Point:
    """Lambdas spread evenly on the root scale, each with the records nearest to it."""
    p, mean_lam = _first_guess(data)
    lowest, highest = min(mean_lam, 1) / 4, max(data.k[-1] - 1, 1)
    lam = np.linspace(np.sqrt(lowest), np.sqrt(highest), G) ** 2
    false_neighbours = np.maximum(data.k[:, None] - 1, 0)
    nearest = softmax(log_poisson(false_neighbours, lam), axis=1)
    alpha = data.mean(nearest) + 0.1 / data.size  # no class starts empty
    return Point.at(data, alpha, lam, np.array([p]))
