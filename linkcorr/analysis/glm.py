"""Linear, logistic and Poisson regression.

The coefficients solve sum w x (y - mu) = 0. With I the information, a row's influence on them is
I^-1 x (y - mu), as in R's ``svyglm``.
"""

from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

from linkcorr.analysis import newton, variables
from linkcorr.analysis.estimation import Estimation, NoEstimate, Solution
from linkcorr.analysis.formulas import Part, parsed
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
    left, right = parsed(formula)
    if left is None or len(left) != 1 or len(left[0].factors) != 1:
        raise ValueError(
            f"the formula needs one outcome, as in 'cost ~ smoker + age', unlike {formula!r}"
        )
    outcome, terms = Part.of(left, data), Part.of(right, data)
    [[(_, values)]] = outcome.terms
    variables.numbers(values, "the outcome")

    offset = np.zeros(len(data.counts))
    if exposure is not None:
        if family != "poisson":
            raise ValueError('exposure= is for rates, and needs family="poisson"')
        offset = _log_exposure(data, exposure)
    used = variables.complete(outcome.missing(), terms.missing(), offset)
    y, (x, names) = outcome.matrix(used)[0][:, 0], terms.matrix(used)
    if family == "binomial" and not np.isin(y, (0, 1)).all():
        raise ValueError(
            f"the outcome of a logistic regression must be 0 or 1, but {values.name!r} has {y[~np.isin(y, (0, 1))][0]:g}"
        )
    if family == "poisson" and y.min() < 0:
        raise ValueError(
            f"the outcome of a Poisson regression cannot be negative, but {values.name!r} has {y.min():g}"
        )

    seen = variables.having_seen(data, terms.terms, outcome.terms[0])
    title = f"{name} regression of {printable(values.name)}"
    if exposure is not None:
        title += f" per unit of {printable(exposure)}"
    analysis = partial(_fit, family, x, y, offset[used], names)
    kind = partial(Coefficients, ratio=ratio)
    return Estimation(
        seen, used, analysis, names, title, kind, variables.remarks_on(seen, data)
    ).result()


def _fit(
    family: str, x: Array, y: Array, offset: Array, names: pd.Index, counts: Array, d: Array
) -> Solution:
    w = counts * d
    if family != "gaussian" and (not w @ y or (family == "binomial" and not w @ (1 - y))):
        raise NoEstimate("there are no events: the outcome is the same in every row that is used")
    gram = (x.T * w) @ x
    newton.refuse_collinear(gram, names)
    inverse = newton.inverse(gram)
    if family == "gaussian":
        beta = inverse @ ((w * y) @ x)
        return Solution(beta, (x @ inverse) * (y - x @ beta)[:, None])
    mean_of = expit if family == "binomial" else np.exp

    def derivatives(beta: Array) -> tuple[Array, Array]:
        mean = mean_of(x @ beta + offset)
        variance = mean * (1 - mean) if family == "binomial" else mean
        return (w * (y - mean)) @ x, (x.T * (w * variance)) @ x

    # The steps start where every row has the overall rate, so far as the terms allow.
    rate = np.log(w @ y / (w @ (1 - y if family == "binomial" else np.exp(offset))))
    beta, inverse = newton.solved(derivatives, x, names, start=rate * inverse @ (w @ x))
    return Solution(beta, (x @ inverse) * (y - mean_of(x @ beta + offset))[:, None])


def _log_exposure(data: Rows, name: Hashable) -> Array:
    exposure = variables.number_of_rows(data, name, "the exposure")
    if (exposure <= 0).any():
        raise ValueError(
            f"the exposure {name!r} must be above 0, but is {np.nanmin(exposure):g} in some rows. "
            "If those pairs cannot be matches, remove them from the candidates; or else make it missing there"
        )
    return np.asarray(np.log(exposure))
