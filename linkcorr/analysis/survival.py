"""Kaplan and Meier's curves, by group.

With N events among Y at risk, S(t) is the product of 1 - N / Y up to t. Let G(t) be Greenwood's
sum of N / (Y (Y - N)). A row's influence on log S(t) is what G gains while the row is at risk up
to t, less 1 / (Y - N) if its event has come by then.
"""

from collections.abc import Hashable, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.analysis import variables
from linkcorr.analysis.estimation import ANYONE, Estimation, Solution
from linkcorr.analysis.follow_up import FollowUp, RiskSets
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.common.text import printable
from linkcorr.results.covariance import adder
from linkcorr.results.curves import Curves
from linkcorr.results.estimate import quotient
from linkcorr.tables.crosstab import Names


class _Group(NamedTuple):
    """The places of its ``rows``, and the ``times`` at which its curve is given."""

    rows: Array
    times: Array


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
    outcome = [*map(data.columns.find, (time, event))]
    estimation = Estimation.of(data, follow_up.known(), [grouping], outcome)
    used = estimation.used
    follow_up, group = follow_up.take(used), variables.groups_of(data, grouping, used)
    if not follow_up.event.any():
        raise ValueError("there are no events in the rows that are used")

    if len(group.labels) > limits.TERMS:
        raise ValueError(
            f"by= makes {len(group.labels):,} curves, past the limit of {limits.TERMS:,}; merge "
            "some categories"
        )

    groups, counts = [], estimation.data.counts[used]
    most, remarks = limits.POINTS // len(group.labels), []
    for place in range(len(group.labels)):
        rows = np.flatnonzero(group.codes == place)
        if times is not None:
            own = _checked(times, most)
        elif len(own := _own_times(follow_up.take(rows), counts[rows])) > most:
            own = own[np.linspace(0, len(own) - 1, most).round().astype(np.intp)]
            remarks = [f"A curve is given at up to {most:,} of its times; name others with times=."]
        groups.append(_Group(rows, own))

    points = [len(x.times) for x in groups]
    labels = pd.Index(np.concatenate([x.times for x in groups]), name="time")
    if grouping:
        of_groups = group.labels.repeat(points)
        levels = map(of_groups.get_level_values, range(of_groups.nlevels))
        labels = pd.MultiIndex.from_arrays([*levels, labels])
    title = f"Kaplan-Meier survival to {printable(event)}"
    df = estimation.freedom(adder(group.codes)).repeat(points)
    analysis = partial(_curves, follow_up, groups)
    estimation.remarks.extend(remarks)
    return estimation.result(
        analysis, Curves, rows=labels, title=title, time=str(time), sampling_df=df
    )


def _checked(times: Sequence[float], most: int) -> Array:
    distinct = np.unique(checks.amounts("times", times))
    if not 0 < len(distinct) <= most:
        raise ValueError(f"times must have from 1 to {most:,} values, not {len(distinct):,}")
    return distinct


def _own_times(follow_up: FollowUp, counts: Array) -> Array:
    """Those of the events, and the end of the follow-up."""
    end = _end(follow_up, counts)
    return np.union1d(follow_up.time[(follow_up.event == 1) & (follow_up.time < end)], end)


def _end(follow_up: FollowUp, counts: Array) -> float:
    """The last time at which anyone is left. After it there are only unlikely pairs."""
    order = np.argsort(-follow_up.time)
    return float(follow_up.time[order[np.argmax(np.cumsum(counts[order]) >= ANYONE)]])


class _LifeTable(NamedTuple):
    """For each time of an event: the ``hazard`` N / Y, and 1 / (Y - N) ``per_survivor``.

    While only unlikely pairs are at risk, as before the first entry, both are 0.
    """

    sets: RiskSets
    hazard: Array
    per_survivor: Array

    @classmethod
    def of(cls, follow_up: FollowUp, counts: Array, d: Array) -> Self:
        sets = RiskSets(follow_up, np.zeros(len(counts), dtype=np.intp))
        anyone = sets.at_risk(counts) >= ANYONE
        at_risk, events = anyone * sets.at_risk(counts * d), sets.with_the_event(counts * d)
        hazard = np.nan_to_num(quotient(events, at_risk)).round(12)  # so that all of them is 1
        survivors = at_risk * (1 - hazard)
        return cls(sets, hazard, 1 / np.where(survivors > 0, survivors, np.inf))

    def passed(self, times: Array) -> Array:
        """How many times of an event have come by each of some times."""
        return np.searchsorted(self.sets.time, times, "right")

    def survival(self, times: Array) -> Array:
        """S(t)."""
        return np.append(1, np.cumprod(1 - self.hazard))[self.passed(times)]


def _curves(follow_up: FollowUp, groups: list[_Group], counts: Array, d: Array) -> Solution:
    """All the groups' curves in one list. With no association, each would be that of everyone."""
    curves = [_curve(follow_up.take(rows), times, counts[rows], d[rows]) for rows, times in groups]
    influence = sparse.block_diag([x.influence for x in curves], format="csr")
    everyone = _LifeTable.of(follow_up, counts, d)
    return Solution(
        values=np.concatenate([x.values for x in curves]),
        influence=influence[np.argsort(np.concatenate([x.rows for x in groups]))],
        null=everyone.survival(np.concatenate([x.times for x in groups])),
        jacobian=sparse.block_diag([sparse.csr_array(x.jacobian) for x in curves], format="csr"),
    )


def _curve(follow_up: FollowUp, times: Array, counts: Array, d: Array) -> Solution:
    """One group's curve, which is NaN past the end of its follow-up.

    A row's influence on log S(t) is G(t) until it leaves, and from then on has a final value. So
    the stretches between the times need two totals each: the number of rows that leave, and their
    final values. To enter is the opposite of leaving.
    """
    table = _LifeTable.of(follow_up, counts, d)
    sets, curve = table.sets, table.survival(times)
    g = np.append(0, np.cumsum(table.hazard * table.per_survivor))

    def by_stretch(when: Array, values: Array | None = None) -> sparse.csr_array:
        return adder(np.searchsorted(times, when), len(times) + 1, values)

    final = g[sets.after] - sets.at_the_event(table.per_survivor)
    leaving = by_stretch(follow_up.time) - by_stretch(follow_up.entry)
    finals = by_stretch(follow_up.time, final) - by_stretch(follow_up.entry, g[sets.first])

    is_over = np.tri(len(times), len(times) + 1)  # [time, stretch]
    of_the_log = np.hstack([g[table.passed(times), None] * (1 - is_over), is_over])
    followed = (times <= _end(follow_up, counts)) & counts.any()
    return Solution(
        values=np.where(followed, curve, np.nan),
        influence=sparse.hstack([leaving, finals]),
        jacobian=(followed * curve)[:, None] * of_the_log,
    )
