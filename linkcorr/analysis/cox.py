"""Cox's regression, with Efron's (1977) rule for ties, and strata and late entry.

A row's influence is its score residual over the information (Lin and Wei 1989), as in R's
``coxph(robust = TRUE)``.
"""

from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd

from linkcorr.analysis import formulas, freedom, newton, variables
from linkcorr.analysis.estimation import Estimation, NoEstimate, Solution
from linkcorr.analysis.follow_up import FollowUp, RiskSets
from linkcorr.analysis.newton import Likelihood, Terms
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
    left, right = formulas.sides(formula, data)
    if left is not None:
        raise ValueError(
            "the formula of cox has no outcome, as in 'smoker + age'; name time= and event="
        )
    if not any(right.terms):
        raise ValueError("the formula has no terms; for the curve alone, use survival")
    follow_up, strata = FollowUp.of(data, time, event, entry), variables.categories(data, within)
    known, outcome = right.known() & follow_up.known(), [*map(data.columns.find, (time, event))]
    estimation = Estimation.of(data, known, [*right.terms, strata], outcome)
    used = estimation.used

    matrix, stratum = right.matrix(used), variables.groups_of(data, strata, used).codes
    slopes = matrix.names != INTERCEPT
    x, names = matrix.x[:, slopes], matrix.names[slopes]
    df = freedom.of_coefficients(estimation, matrix)[slopes]
    del matrix
    # Only differences within a stratum count, so a term that has none becomes exactly 0.
    x = x - pd.DataFrame(x).groupby(stratum).median().to_numpy()[stratum]
    analysis = partial(_fit, x, RiskSets(follow_up.take(used), stratum), names)
    title = f"Cox regression of {printable(event)}"
    return estimation.result(
        analysis, Coefficients, rows=names, title=title, ratio="hazard ratio", sampling_df=df
    )


class _Comparisons:
    """Of m tied events, the k-th is compared with the risk set less k / m of them all.

    Here m is the expected number. If it is not whole, the last comparison counts in part. Each has
    its ``time``, its ``share`` of that time's events, and the share k / m that is ``gone``.
    """

    def __init__(self, sets: RiskSets, counts: Array) -> None:
        m = sets.with_the_event(counts)
        number = np.ceil(m.round(6)).astype(np.intp)  # a sliver would be lost in the rounding
        self.sets, self.time = sets, np.repeat(np.arange(len(m)), number)
        k, m = np.arange(len(self.time)) - (np.cumsum(number) - number)[self.time], m[self.time]
        self.share, self.gone = np.minimum(m - k, 1) / m, (k / m)[:, None]
        self._by_time = adder(self.time, len(number)).T.tocsr()

    def at_risk(self, values: Array) -> Array:
        """For each comparison, the totals of the values [row, value] in its risk set."""
        at_risk, tied = self.sets.at_risk(values), self.sets.with_the_event(values)
        return np.asarray(at_risk[self.time] - self.gone * tied[self.time])

    def while_at_risk(self, values: Array) -> Array:
        """For each row, the totals of the values [comparison, value] of its risk sets."""
        gone = self.at_the_event(self.gone * values)
        return np.asarray(self.sets.while_at_risk(self._by_time @ values) - gone)

    def at_the_event(self, values: Array) -> Array:
        """For each row, the totals of the values [comparison, value] of its event's time."""
        return self.sets.at_the_event(self._by_time @ values)


def _fit(x: Array, sets: RiskSets, names: pd.Index, counts: Array, d: Array) -> Solution:
    w = counts * d
    if not w @ sets.event:
        raise NoEstimate("there are no events in the rows that are used")
    terms, comparisons = Terms.of(x, w, names), _Comparisons(sets, counts)
    z = np.ascontiguousarray(terms.z)
    weight = comparisons.share * sets.with_the_event(w)[comparisons.time]
    of_the_events = (w * sets.event) @ z

    def moments(beta: Array) -> tuple[Array, Array, Array]:
        """Each row's relative risk; and for each comparison, their total and the mean of z."""
        risk = np.exp(z @ beta)
        weighted = (w * risk)[:, None]
        total = np.where(weight[:, None] > 0, comparisons.at_risk(weighted), 1)
        return risk, total, comparisons.at_risk(weighted * z) / total

    def likelihood(beta: Array) -> Likelihood:
        risk, total, mean = moments(beta)
        expected = w * risk * comparisons.while_at_risk(weight[:, None] / total)[:, 0]
        return Likelihood(
            log=of_the_events @ beta - weight @ np.log(total[:, 0]),
            score=of_the_events - weight @ mean,
            information=(z.T * expected) @ z - (mean.T * weight) @ mean,
        )

    beta, inverse = newton.maximum(likelihood, terms, start=np.zeros(len(names)))
    risk, total, mean = moments(beta)
    hazard, share = weight[:, None] / total, comparisons.share[:, None]
    of_the_event = sets.event[:, None] * z - comparisons.at_the_event(share * mean)
    of_the_risk = comparisons.while_at_risk(hazard) * z - comparisons.while_at_risk(hazard * mean)
    residuals = of_the_event - risk[:, None] * of_the_risk
    return Solution(terms.back @ beta, residuals @ (inverse @ terms.back.T))
