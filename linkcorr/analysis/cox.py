"""Cox's regression, with Efron's (1977) rule for ties, and strata and late entry.

Of m tied events, the k-th is compared with the risk set less k / m of them all. Here m is the
expected number, and if it is not whole the last counts in part. A row's influence is its score
residual over the information (Lin and Wei 1989), as in R's ``coxph(robust = TRUE)``.
"""

from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd

from linkcorr.analysis import newton, variables
from linkcorr.analysis.estimation import Estimation, NoEstimate, Solution
from linkcorr.analysis.follow_up import FollowUp, RiskSets, outcome_columns
from linkcorr.analysis.formulas import Part, parsed
from linkcorr.analysis.rows import Rows
from linkcorr.common.checks import Array
from linkcorr.common.text import printable
from linkcorr.results.coefficients import INTERCEPT, Coefficients
from linkcorr.results.covariance import adder
from linkcorr.tables.crosstab import Names


def cox(
    data: Rows,
    formula: str,
    time: Hashable,
    event: Hashable,
    entry: Hashable | None,
    within: Names | None,
) -> Coefficients:
    """See `LinkedData.cox`."""
    left, right = parsed(formula)
    if left is not None:
        raise ValueError(
            "the formula of cox has no outcome, as in 'smoker + age'; name time= and event="
        )
    terms, follow_up = Part.of(right, data), FollowUp.of(data, time, event, entry)
    used = variables.complete(terms.missing(), *follow_up)
    x, names = terms.matrix(used)
    x, names = x[:, names != INTERCEPT], names[names != INTERCEPT]
    if not len(names):
        raise ValueError("the formula has no terms; for the curve alone, use survival")

    strata = variables.categories(data, within)
    sets = RiskSets(follow_up.take(used), variables.groups_of(data, strata, used).codes)
    seen = variables.having_seen(data, [*terms.terms, strata], outcome_columns(data, time, event))
    analysis = partial(_fit, x - x.mean(axis=0), sets, names)
    title, kind = (
        f"Cox regression of {printable(event)}",
        partial(Coefficients, ratio="hazard ratio"),
    )
    return Estimation(
        seen, used, analysis, names, title, kind, variables.remarks_on(seen, data)
    ).result()


def _fit(x: Array, sets: RiskSets, names: pd.Index, counts: Array, d: Array) -> Solution:
    w, m = counts * d, sets.with_the_event(counts)
    if not m.any():
        raise NoEstimate("there are no events")
    # One comparison for each k of each time. Its share of that time's events has this weight.
    parts = np.ceil(m * (1 - 1e-12)).astype(np.intp)
    time = np.repeat(np.arange(len(m)), parts)
    k = np.arange(len(time)) - (np.cumsum(parts) - parts)[time]
    share, gone = np.minimum(m[time] - k, 1) / m[time], k / m[time]
    weight, by_time = share * sets.with_the_event(w)[time], adder(time, len(m)).T.tocsr()
    is_event = sets.at_the_event(np.ones(len(m)))

    def in_the_risk_set(values: Array) -> Array:
        return np.asarray(
            (sets.at_risk(values)[time].T - gone * sets.with_the_event(values)[time].T).T
        )

    def while_at_risk(values: Array) -> Array:
        return sets.while_at_risk(by_time @ values) - sets.at_the_event(
            by_time @ (gone * values.T).T
        )

    def moments(beta: Array) -> tuple[Array, Array, Array]:
        """Each row's relative risk; and for each comparison, the hazard and the mean of x."""
        risk = np.exp(x @ beta)
        total = np.maximum(in_the_risk_set(w * risk), 1e-300)
        return risk, weight / total, in_the_risk_set((w * risk)[:, None] * x) / total[:, None]

    def derivatives(beta: Array) -> tuple[Array, Array]:
        risk, hazard, mean = moments(beta)
        expected = w * risk * while_at_risk(hazard)
        return (w * is_event - expected) @ x, (x.T * expected) @ x - (mean.T * weight) @ mean

    beta, inverse = newton.solved(derivatives, x, names, start=np.zeros(len(names)))
    risk, hazard, mean = moments(beta)
    of_the_event = is_event[:, None] * x - sets.at_the_event(by_time @ (share[:, None] * mean))
    of_the_risk = while_at_risk(hazard)[:, None] * x - while_at_risk(hazard[:, None] * mean)
    return Solution(beta, (of_the_event - risk[:, None] * of_the_risk) @ inverse)
