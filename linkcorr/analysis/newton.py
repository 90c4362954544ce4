"""Newton's method for a model's coefficients, and why there may be none."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.linalg import qr, solve_triangular

from linkcorr.analysis.estimation import NoEstimate
from linkcorr.common import checks
from linkcorr.common.checks import Array

_MOST_STEPS = 60
"""Those that are halved count too."""

_STILL = 1e-6
"""The change in a row's linear predictor at which the steps end. The next would be its square."""

_COLLINEAR = 1e-7
"""The share of a term's length that the terms before it must leave, as in R's ``lm``."""

_ROUNDING = 1e-12
"""A share of a sum over the rows that cannot be told from 0."""


class Terms(NamedTuple):
    """A model's matrix X, as Z = X ``back`` with Z' W Z = I.

    A fit on Z is accurate whatever the units of the terms, as with a year and its square. ``back``
    turns its coefficients into those of X, whose columns have the ``lengths`` and the ``names``.
    """

    z: Array
    back: Array
    lengths: Array
    names: pd.Index

    @classmethod
    def of(cls, x: Array, w: Array, names: pd.Index) -> Self:
        """By the QR decomposition. The first term that those before it determine is refused."""
        _, r = qr(np.sqrt(w)[:, None] * x, mode="raw", overwrite_a=True, check_finite=False)
        lengths, own = np.linalg.norm(r, axis=0), np.zeros(len(names))
        own[: len(r)] = np.abs(r.diagonal())
        if len(collinear := names[own <= _COLLINEAR * lengths]):
            raise NoEstimate(
                f"the term {collinear[0]!r} is collinear: in the rows that are used it is "
                "constant, or follows from the terms before it or from the strata. Leave it out"
            )
        back = solve_triangular(r, np.eye(len(names)))
        return cls((back.T @ x.T).T, back, lengths, names)


class Likelihood(NamedTuple):
    """Its logarithm at some coefficients, with the first derivative and minus the second."""

    log: float
    score: Array
    information: Array


def maximum(at: Callable[[Array], Likelihood], terms: Terms, start: Array) -> tuple[Array, Array]:
    """The coefficients of Z with the highest likelihood, and the inverse of the information.

    A step that lowers the likelihood is halved. Where a coefficient runs off to infinity, the
    information about it vanishes.
    """
    beta, here, length = start, at(start), 1.0
    vanished = _ROUNDING * np.trace(here.information)
    for _ in range(_MOST_STEPS):
        if np.linalg.eigvalsh(here.information)[0] <= vanished:
            break
        step = np.linalg.solve(here.information, here.score)
        if np.abs(terms.z @ step).max() < _STILL:
            return beta + step, np.linalg.inv(here.information)
        with np.errstate(all="ignore"):
            there = at(beta + length * step)
        finite = np.isfinite(there.information).all()
        if finite and there.log >= here.log - _ROUNDING * abs(here.log):
            beta, here, length = beta + length * step, there, 1.0
        else:
            length /= 2
    least_known = terms.back @ np.linalg.eigh(here.information)[1][:, 0]
    part = np.abs(least_known) * terms.lengths
    raise NoEstimate(
        f"the coefficient of {checks.examples(terms.names[part >= part.max() / 4], 5)} has no "
        "finite value. The terms separate the outcomes perfectly, as when a category has no event, "
        "or nothing else; merge it with another, or leave the term out"
    )
