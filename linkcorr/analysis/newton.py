"""Newton's method for a model's coefficients, and why there may be none."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from linkcorr.analysis.estimation import NoEstimate
from linkcorr.common import checks
from linkcorr.common.checks import Array

_MOST_STEPS = 30
_STILL = 1e-6
"""The change in a row's linear predictor at which the steps end. The next would be its square."""

_COLLINEAR = 1e-11
"""The share of a term's sum of squares that the terms before it must leave unexplained."""


def solved(
    derivatives: Callable[[Array], tuple[Array, Array]], x: Array, names: pd.Index, start: Array
) -> tuple[Array, Array]:
    """The coefficients at which the score is 0, and the inverse of the information there.

    ``derivatives`` gives the score and the information at some coefficients. A long step is cut
    short, since it can overshoot.
    """
    beta, size = start, np.abs(x).max(axis=0)
    score, information = derivatives(beta)
    refuse_collinear(information, names)
    for _ in range(_MOST_STEPS):
        step = inverse(information) @ score
        change = np.abs(x @ step).max()
        beta = beta + step * (1 + np.log1p(change)) / max(change, 1 + np.log1p(change))
        score, information = derivatives(beta)
        if change < _STILL:
            return beta, inverse(information)
        if not np.isfinite(information).all():
            break
    runaway = np.abs(step * size)
    raise NoEstimate(
        f"the coefficient of {checks.examples(names[runaway >= runaway.max() / 2], 5)} has no "
        "finite value. The terms separate the outcomes perfectly, as when a category has no event, "
        "or nothing else; merge it with another, or leave the term out"
    )


def refuse_collinear(information: Array, names: pd.Index) -> None:
    """Name the first term that those before it determine."""
    left = information.copy()
    for k, name in enumerate(names):
        if left[k, k] <= _COLLINEAR * information[k, k]:
            raise NoEstimate(
                f"the term {name!r} is collinear: it is constant, or follows from the terms before "
                "it, in the rows that are used. Leave one of them out"
            )
        left -= np.outer(left[k], left[k]) / left[k, k]


def inverse(information: Array) -> Array:
    """Whatever the units of the terms."""
    scale = 1 / np.sqrt(np.maximum(information.diagonal(), 1e-300))
    scales = np.outer(scale, scale)
    return np.asarray(np.linalg.pinv(information * scales, 1e-14, hermitian=True) * scales)
