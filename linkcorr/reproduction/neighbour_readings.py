"""Other readings of the paper's Fellegi-Sunter estimator, which it does not spell out."""

import numpy as np
from scipy.optimize import minimize

from linkcorr.common.checks import Array
from linkcorr.neighbours.estimators import agreements, pattern_law
from linkcorr.neighbours.mixture import Rates
from linkcorr.studies.neighbour_study import ESTIMATORS, NeighbourStudy
from linkcorr.studies.registers import K, N

DIRECT_REPETITIONS = 100
_AGREE = agreements(K)


def squared_errors(study: NeighbourStudy) -> dict[str, Array]:
    """The mean squared errors [measure, scenario] under each reading."""
    rates, truth = (
        study.estimates[ESTIMATORS.index("fellegi_sunter")],
        study.design.truth[..., None],
    )
    all_m, false_links = 1 - rates[0], (N - 1) * rates[1]
    links = 1 - study.realised[0] + (N - 1) * study.realised[1]
    patterns = study.design.draw().patterns.reshape(rates.shape[1], -1, 2**K)[
        :, :DIRECT_REPETITIONS
    ]

    def split(true_links: Array, false: Array) -> Array:
        return np.array(Rates.of(true_links, false, N)) - truth

    def direct(free_share: bool) -> Array:
        fits = np.apply_along_axis(_maximise, -1, patterns, free_share)
        return np.moveaxis(fits, -1, 0) - truth

    errors = {
        "1 - FNR = prod m and FPR = prod u, as above": rates - truth,
        "the same, against each repetition's realised rates": rates - study.realised,
        "the links, split by their posterior match probability": split(
            links * rates[2], links * (1 - rates[2])
        ),
        "true links are those that prod u leaves over": split(
            np.clip(links - false_links, 0, 1), false_links
        ),
        "false links are those that prod m leaves over": split(all_m, links - all_m),
        "a bounded direct optimiser in place of EM": direct(free_share=False),
        "the same, with the share of matches free": direct(free_share=True),
    }
    return {name: (error**2).mean(axis=-1) for name, error in errors.items()}


def _maximise(counts: Array, free_share: bool) -> Array:
    """The rates at the maximum that L-BFGS-B finds over m, u and the matches per record."""

    def objective(x: Array) -> tuple[float, Array]:
        agree, shares = x[:-1].reshape(2, K).T, np.array([x[-1] / N, 1 - x[-1] / N])
        laws = pattern_law(agree, shares)
        law = laws.sum(axis=1)
        expected = (counts / law)[:, None] * laws
        totals = expected.sum(axis=0)
        by_agree = (_AGREE @ expected - agree * totals) / (agree * (1 - agree))
        by_share = (totals / shares) @ [1, -1] / N
        return -counts @ np.log(law), -np.append(by_agree.T, by_share)

    start = np.append(np.repeat([0.9, 0.5], K), 1)
    bounds = [(1e-6, 1 - 1e-6)] * (2 * K) + [(0.01, N - 1) if free_share else (1, 1)]
    x = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-11).x
    return np.array(Rates.of(x[:K].prod(), (N - 1) * x[K:-1].prod(), N))
