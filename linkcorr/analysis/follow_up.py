"""Times to an event, and who is at risk at each."""

from collections.abc import Hashable
from typing import NamedTuple, Self

import numpy as np

from linkcorr.analysis import variables
from linkcorr.analysis.rows import Rows
from linkcorr.common.checks import Array
from linkcorr.results.covariance import adder


class FollowUp(NamedTuple):
    """A row is at risk after its ``entry`` and up to its ``time``, which may end in the event."""

    entry: Array
    time: Array
    event: Array

    @classmethod
    def of(cls, data: Rows, time: Hashable, event: Hashable, entry: Hashable | None) -> Self:
        """From the names of columns. With no entry, every row is at risk from before 0."""
        end = variables.number_of_rows(data, time, "the time")
        happened = variables.number_of_rows(data, event, "the event")
        start = np.full(len(end), -1.0)
        if entry is not None:
            start = variables.number_of_rows(data, entry, "the entry")
        if (early := (end < 0) | (end < start)).any():
            kind = "negative" if (end < 0).any() else f"before the entry {entry!r}"
            raise ValueError(
                f"the time {time!r} is {kind} in {early.sum():,} rows, such as {end[early][0]:g}. "
                "If those pairs cannot be matches, as with a death before entry, remove them from "
                "the candidates before you calibrate"
            )
        if len(other := happened[~np.isin(happened, (0, 1)) & ~np.isnan(happened)]):
            raise ValueError(
                f"the event {event!r} must be 0 or 1, or True or False, but has {other[0]:g}"
            )
        return cls(start, end, happened)

    def known(self) -> Array:
        """Whether each row has its values. One that leaves as it enters has no follow-up."""
        return np.asarray((self.time > self.entry) & ~np.isnan(self.event))

    def take(self, rows: Array) -> Self:
        """Of some rows."""
        return type(self)(*(x[rows] for x in self))


class RiskSets:
    """The distinct times of events, in order within each ``stratum``.

    Row i is at risk at those from ``first[i]`` up to but not including ``after[i]``.
    """

    def __init__(self, follow_up: FollowUp, stratum: Array) -> None:
        entry, time, event = follow_up
        self.event, times = event, np.unique(time[event == 1])

        def key(x: Array) -> Array:
            """It sorts by stratum, and then by the number of times that have come."""
            return np.asarray(stratum * (len(times) + 1) + np.searchsorted(times, x, "right"))

        left = key(time)
        keys = np.unique(left[event == 1])
        self.time = times[keys % (len(times) + 1) - 1]
        self.first, self.after = (np.searchsorted(keys, x, "right") for x in (key(entry), left))
        leaves, enters = (adder(x, len(keys) + 1) for x in (self.after, self.first))
        self._changes = (leaves - enters).T
        self._of_events = adder(np.where(event == 1, self.after, -1), len(keys) + 1)[:, 1:].T

    def at_risk(self, values: Array) -> Array:
        """For each time, the total of the values of the rows at risk."""
        return np.cumsum((self._changes @ values)[:0:-1], axis=0)[::-1]

    def with_the_event(self, values: Array) -> Array:
        """For each time, the total of the values of the rows that have their event."""
        return np.asarray(self._of_events @ values)

    def while_at_risk(self, values: Array) -> Array:
        """For each row, the total of the values of the times at which it is at risk."""
        return np.asarray(self._changes.T @ np.cumsum(np.insert(values, 0, 0, axis=0), axis=0))

    def at_the_event(self, values: Array) -> Array:
        """For each row, the value of the time of its event, or 0 if it has none."""
        return np.asarray(self._of_events.T @ values)
