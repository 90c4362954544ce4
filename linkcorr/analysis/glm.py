"""Linear, logistic and Poisson regression.

The coefficients solve sum w x (y - mu) = 0. With I the information, a row's influence on them is
I^-1 x (y - mu), as in R's ``svyglm``.
"""

from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from linkcorr.analysis import formulas, freedom, newton, variables
from linkcorr.analysis.estimation import Estimation, NoEstimate, Solution
from linkcorr.analysis.newton import Likelihood, Terms
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.text import printable
from linkcorr.results.coefficients import Coefficients

_NAMES = {
    "gaussian": ("Linear", None),
    "binomial": ("Logistic", "odds ratio"),
    "poisson": ("Poisson", "rate ratio"),
}


def regress(data: Rows, formula: str, family: str, exposure: Hashable | None) -> Coefficients:
    """See `LinkedData.regress`."""
    name, ratio = _NAMES[checks.choice("family", family, _NAMES)]
    left, right = formulas.sides(formula, data)
    one_outcome = f"the formula needs one outcome, as in 'cost ~ smoker + age', unlike {formula!r}"
    if left is None or [len(term) for term in left.terms] != [1]:
        raise ValueError(one_outcome)
    [[outcome]] = left.terms
    variables.numbers(outcome.values, "the outcome")
    offset = _offset(data, family, exposure)

    known = left.known() & right.known() & ~np.isnan(offset)
    estimation = Estimation.of(data, known, right.terms, [outcome])
    used = estimation.used
    (y, *others), matrix = left.matrix(used).x.T, right.matrix(used)
    if others:
        raise ValueError(one_outcome)
    _check_outcome(family, y, outcome.values.name)

    title = f"{name} regression of {printable(outcome.values.name)}"
    if exposure is not None:
        title += f" per unit of {printable(exposure)}"
    analysis = partial(_fit, family, matrix.x, y, offset[used], matrix.names)
    df = freedom.of_coefficients(estimation, matrix)
    return estimation.result(
        analysis, Coefficients, rows=matrix.names, title=title, ratio=ratio, sampling_df=df
    )


def _fit(
    family: str, x: Array, y: Array, offset: Array, names: pd.Index, counts: Array, d: Array
) -> Solution:
    w = counts * d
    terms = Terms.of(x, w, names)
    z, back = terms.z, terms.back
    if family == "gaussian":
        beta = (w * y) @ z
        return Solution(back @ beta, (z @ back.T) * (y - z @ beta)[:, None])

    events, at_risk = w @ y, w @ (1 - y if family == "binomial" else np.exp(offset))
    if not events or not at_risk:
        raise NoEstimate("there are no events, or nothing else: the outcome is the same throughout")
    moments = _logistic if family == "binomial" else _poisson

    def likelihood(beta: Array) -> Likelihood:
        eta = z @ beta + offset
        cumulant, mean, variance = moments(eta)
        information = (z.T * (w * variance)) @ z
        return Likelihood(w @ (y * eta - cumulant), (w * (y - mean)) @ z, information)

    # The steps start where every row has the overall odds or rate, so far as the terms allow.
    beta, inverse = newton.maximum(likelihood, terms, start=np.log(events / at_risk) * (w @ z))
    _, mean, _ = moments(z @ beta + offset)
    return Solution(back @ beta, (z @ (inverse @ back.T)) * (y - mean)[:, None])


def _logistic(eta: Array) -> tuple[Array, Array, Array]:
    """The cumulant log(1 + exp eta), and its derivatives: the mean and the variance."""
    mean = expit(eta)
    return np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta))), mean, mean * (1 - mean)


def _poisson(eta: Array) -> tuple[Array, Array, Array]:
    """The cumulant, the mean and the variance are the same."""
    mean = np.exp(eta)
    return mean, mean, mean


def _check_outcome(family: str, y: Array, name: Hashable) -> None:
    if family == "binomial" and len(other := y[(y != 0) & (y != 1)]):
        raise ValueError(
            f"the outcome of a logistic regression must be 0 or 1, but {name!r} has {other[0]:g}"
        )
    if family == "poisson" and y.min() < 0:
        raise ValueError(
            f"the outcome of a Poisson regression cannot be negative, but {name!r} has {y.min():g}"
        )


def _offset(data: Rows, family: str, name: Hashable | None) -> Array:
    """For each row, the logarithm of its exposure."""
    if name is None:
        return np.zeros(len(data.records["pair"]))
    if family != "poisson":
        raise ValueError('exposure= is for rates, and needs family="poisson"')
    exposure = variables.number_of_rows(data, name, "the exposure")
    if (exposure <= 0).any():
        raise ValueError(
            f"the exposure {name!r} must be above 0, but is {np.nanmin(exposure):g} in some rows. "
            "If those pairs cannot be matches, remove them from the candidates; or else make it "
            "missing there"
        )
    return np.asarray(np.log(exposure))
