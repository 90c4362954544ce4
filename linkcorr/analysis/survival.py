"""Kaplan and Meier's curves, by group.

With N events among Y at risk, S(t) is the product of 1 - N / Y up to t. Let G(t) be the sum of
N / (Y (Y - N)). A row's influence on log S(t) is what G gains while the row is at risk up to t, less
1 / (Y - N) if its event has come by then. With perfect links that gives Greenwood's variance.
"""

from collections.abc import Hashable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.analysis import variables
from linkcorr.analysis.estimation import Estimation, Solution
from linkcorr.analysis.follow_up import FollowUp, RiskSets, outcome_columns
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.common.text import printable
from linkcorr.results.covariance import adder
from linkcorr.results.curves import Curves
from linkcorr.tables.crosstab import Names

_A_RECORD = 1 - 1e-3
"""Where less than this is at risk, the rows are only unlikely pairs, and the curve stays level."""


def survival(
    data: Rows,
    time: Hashable,
    event: Hashable,
    entry: Hashable | None,
    by: Names | None,
    times: Sequence[float] | None,
) -> Curves:
    """See `LinkedData.survival`."""
    follow_up, grouping = FollowUp.of(data, time, event, entry), variables.categories(data, by)
    used = variables.complete(*follow_up)
    follow_up, groups = follow_up.take(used), variables.groups_of(data, grouping, used)
    seen = variables.having_seen(data, [grouping], outcome_columns(data, time, event))
    remarks = variables.remarks_on(seen, data)

    members = [np.flatnonzero(groups.codes == place) for place in range(len(groups.labels))]
    most = max(limits.POINTS // len(members), 1)
    if times is None:
        shown = [_own_times(follow_up, rows, seen.counts[used], most) for rows in members]
        if most in map(len, shown):
            remarks.append(
                f"A curve is given at up to {most:,} of its times; name others with times=."
            )
    else:
        shown = [np.unique(checks.amounts("times", times))] * len(members)
        if len(shown[0]) > most:
            raise ValueError(
                f"times has {len(shown[0]):,} values, past the limit of {most:,} for so many curves"
            )

    group = np.repeat(np.arange(len(members)), list(map(len, shown)))
    levels = [
        groups.labels.get_level_values(k)[group] for k in range(groups.labels.nlevels) if grouping
    ]
    labels = pd.Index(np.concatenate(shown), name="time")
    labels = pd.MultiIndex.from_arrays([*levels, labels]) if levels else labels
    analysis = partial(_curves, follow_up, members, shown)
    title = f"Share without {printable(event)}, by Kaplan and Meier's method"
    return Estimation(seen, used, analysis, labels, title, Curves, remarks).result()


def _own_times(follow_up: FollowUp, rows: Array, counts: Array, most: int) -> Array:
    """Those of a group's events, and the last at which a record is at risk. Evenly, if too many."""
    time, event = follow_up.time[rows], follow_up.event[rows]
    latest = np.argsort(-time)
    last = time[
        latest[min(np.searchsorted(np.cumsum(counts[rows][latest]), _A_RECORD), len(rows) - 1)]
    ]
    own = np.union1d(time[(event == 1) & (time < last)], last)
    return np.unique(own[np.linspace(len(own) - 1, 0, most).round().astype(int)])


def _curves(
    follow_up: FollowUp, members: list[Array], shown: list[Array], counts: Array, d: Array
) -> Solution:
    curves = [
        _curve(FollowUp(*(x[rows] for x in follow_up)), times, counts[rows], d[rows])
        for rows, times in zip(members, shown, strict=True)
    ]
    influence = sparse.block_diag([x.influence for x in curves], format="csr")
    return Solution(
        values=np.concatenate([x.values for x in curves]),
        influence=influence[np.argsort(np.concatenate(members))],
        null=_curve_at(follow_up, np.concatenate(shown), counts, d)[0],
        jacobian=sparse.block_diag([sparse.csr_array(x.jacobian) for x in curves], format="csr"),
    )


def _curve_at(
    follow_up: FollowUp, times: Array, counts: Array, d: Array
) -> tuple[Array, RiskSets, Array, Array]:
    """S at some times, and NaN past the last row. For each time of an event: N / Y, and 1 / (Y - N)."""
    sets = RiskSets(follow_up, np.zeros(len(counts), dtype=np.intp))
    at_risk, events = sets.at_risk(counts * d), sets.with_the_event(counts * d)
    counted = sets.at_risk(counts) >= _A_RECORD
    hazard = np.where(
        counted, np.minimum(events / np.where(counted & (at_risk > 0), at_risk, 1), 1), 0
    )
    left = at_risk - events
    per_survivor = 1 / np.where(counted & (left > 1e-9 * at_risk), left, np.inf)
    curve = np.append(1, np.cumprod(1 - hazard))[np.searchsorted(sets.time, times, "right")]
    last = follow_up.time[counts > 0].max(initial=-1)
    return np.where(times <= last, curve, np.nan), sets, hazard, per_survivor


def _curve(follow_up: FollowUp, times: Array, counts: Array, d: Array) -> Solution:
    """Before a row leaves, its influence is the same as every other's, and after that it is fixed.

    So two totals for each stretch between the times are enough: the rows that leave in it, and
    their final influence. To enter is the opposite of leaving.
    """
    curve, sets, hazard, per_survivor = _curve_at(follow_up, times, counts, d)
    g, stretches = np.append(0, np.cumsum(hazard * per_survivor)), len(times) + 1
    leaves, enters = (np.searchsorted(times, x) for x in (follow_up.time, follow_up.entry))
    final = adder(leaves, stretches, g[sets.after] - sets.at_the_event(per_survivor))
    influence = [
        adder(leaves, stretches) - adder(enters, stretches),
        final - adder(enters, stretches, g[sets.first]),
    ]

    has_left = np.tri(len(times), stretches)
    jacobian = np.hstack(
        [g[np.searchsorted(sets.time, times, "right"), None] * (1 - has_left), has_left]
    )
    return Solution(
        curve, sparse.hstack(influence), jacobian=np.nan_to_num(curve)[:, None] * jacobian
    )
