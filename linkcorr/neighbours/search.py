"""The search for the best fit: over starting values, and over the number of classes G."""

from collections.abc import Callable, Iterator

import numpy as np

from linkcorr.common import limits
from linkcorr.common.checks import Array
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.mixture import log_poisson
from linkcorr.neighbours.newton import maximise

_COLLAPSED_P = 0.01
"""Too few classes pass off the spread of the counts as p = 0. Below this, that may be so."""

_FURTHER_IF_IN_DOUBT = 3
"""How many classes beyond a collapsed or rejected best fit are tried. Otherwise it is one."""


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
        by_class = Point(data, fit.alpha, fit.lam, fit.p.repeat(fit.G))
        fits.append(fit if common_p else maximise(by_class))
        if G:
            best = fits[-1]
            if best.G == G:
                break
        else:
            accepted = [tried for tried in fits if not rejects(tried.mixture.mean_p)]
            best = min(accepted or fits, key=lambda tried: tried.bic)
            in_doubt = best.p.max() < _COLLAPSED_P or not accepted
            if best.G + (_FURTHER_IF_IN_DOUBT if in_doubt else 1) <= fit.G:
                break
    return best, {fit.G: fit.bic for fit in fits}


def _growing_fits(data: Histogram) -> Iterator[Point]:
    """The best fit with a common p for G = 1, 2, ... The starts depend on the histogram alone.

    The first guess of p, just inside its bounds, is that every linked record has its match. Too few
    classes can lead it far astray, so with each new class it is tried again.
    """
    guess = np.minimum([data.mean(data.k > 0)], 0.99)
    mean_lam = np.maximum(data.mean(data.k) - guess, 1e-3)
    fit = maximise(Point(data, np.ones(1), mean_lam, guess))
    yield fit
    while fit.G < limits.CLASSES:
        alpha, lam = _with_a_new_class(fit, least=mean_lam[0] / 20)
        fits = (maximise(Point(data, alpha, lam, p)) for p in (fit.p, guess))
        fit = min(fits, key=lambda found: found.bic)
        yield fit


def _with_a_new_class(fit: Point, least: float) -> tuple[Array, Array]:
    """alpha and lambda of a fit, with the class from a grid that adds most to the likelihood."""
    data, k = fit.data, fit.data.k[:, None]
    spread_out = np.geomspace(least, max(data.k[-1] - 1, 1), 40)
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
    return np.append(fit.alpha * (1 - shares[i]), shares[i]), np.append(fit.lam, lambdas[j])
