"""From the options on follow-up to the time, the event and the entry that Cox's model takes."""

import math
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from linkcorr.analysis.linked_data import LinkedData
from linkcorr.cli.linking import Linked
from linkcorr.common.text import printable

_DAYS_OF_A_YEAR = 365.25


def stated_time(text: str) -> float | date | None:
    """A number or a date, or None for what must be the name of a column."""
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None


def derived(
    args: Namespace, linked: Linked, names: dict[str, str]
) -> tuple[LinkedData, dict[str, str], list[str]]:
    """The data with the columns that ``cox`` needs, its arguments, and remarks on them.

    ``names`` has the column for each name as it was typed.
    """
    in_dates = _are_dates(args, linked, names)
    event = args.event or "matched"
    if event == "matched" and not args.until and linked.files[names[args.time]] != args.keep:
        raise ValueError(
            f"the unmatched records have no {args.time!r}; say when their follow-up ends, with "
            "--until"
        )
    if event in names and (kind := linked.types[names[event]]).kind in ("categories", "codes"):
        raise ValueError(f"--event must hold 1 and 0, but {event!r} has {kind.description}")

    times = _Times(args, names, in_dates, args.keep not in (None, linked.files[names[args.time]]))
    wanted = {"time": args.time, "event": event} | ({"entry": args.entry} if args.entry else {})
    new: dict[str, Callable[[pd.DataFrame], pd.Series]] = {}
    scale = f" since {args.since}" if args.since else " in years" if in_dates else ""
    until = f" until {args.until}" if args.until else ""
    if scale or until:
        wanted["time"] += scale + until
        new[wanted["time"]] = times.end
    if until:
        wanted["event"] += until
        new[wanted["event"]] = times.happened
    if scale and args.entry:
        wanted["entry"] += scale
        new[wanted["entry"]] = times.entry
    remarks = [_remark(args, in_dates=in_dates)]
    if args.until and times.through_linkage:
        rows = linked.data.to_frame()
        if early := times.too_early(rows).sum():
            remarks.append(
                printable(
                    f"In {early:,} candidate pairs {args.time} comes before follow-up begins. They "
                    "count as no event."
                )
            )
    return linked.data.assign(**new), wanted, remarks


@dataclass(frozen=True)
class _Times:
    """Functions of a frame of the columns. ``through_linkage``: only a match has the --time."""

    args: Namespace
    names: dict[str, str]
    in_dates: bool
    through_linkage: bool

    def entry(self, frame: pd.DataFrame) -> pd.Series:
        """When each row comes to be at risk."""
        return self._on_the_clock(frame, self._at(frame, self.args.entry))

    def end(self, frame: pd.DataFrame) -> pd.Series:
        """When it leaves. One that begins after --until has no follow-up, and is left out."""
        times = self._at(frame, self.args.time)
        if self.args.until:
            last = self._at(frame, self.args.until)
            untimed = times.isna() & (self.happened(frame) == 0)
            times = times.mask(untimed | self._outside(frame), last)
            times = times.mask(last.isna() | (last < self._start(frame)))
        return self._on_the_clock(frame, times)

    def happened(self, frame: pd.DataFrame) -> pd.Series:
        """With --until. No match means no event, and nor does one outside the follow-up."""
        events = frame[self.names.get(self.args.event, "matched")].astype(float)
        if self.args.keep:
            events = events.mask(events.isna() & ~frame["matched"].astype(bool), 0)
        return events.mask(self._outside(frame), 0)

    def too_early(self, frame: pd.DataFrame) -> pd.Series:
        """A pair whose event precedes the record's follow-up is taken for a false one."""
        return (self._at(frame, self.args.time) < self._start(frame)) & self.through_linkage

    def _outside(self, frame: pd.DataFrame) -> pd.Series:
        too_late = self._at(frame, self.args.time) > self._at(frame, self.args.until)
        return too_late | self.too_early(frame)

    def _start(self, frame: pd.DataFrame) -> pd.Series | float:
        name = self.args.entry or self.args.since
        return self._at(frame, name) if name else -math.inf

    def _at(self, frame: pd.DataFrame, name: str) -> pd.Series:
        """A column, or a stated time. Dates become days, so that equal spans stay equal."""
        column = self.names.get(name)
        times = pd.Series(stated_time(name), frame.index) if column is None else frame[column]
        if not self.in_dates:
            return times.astype(float)
        days = (times.to_numpy("datetime64[us]") - np.datetime64("0000")) / np.timedelta64(1, "D")
        return pd.Series(days, frame.index)

    def _on_the_clock(self, frame: pd.DataFrame, times: pd.Series) -> pd.Series:
        if self.args.since:
            times = times - self._at(frame, self.args.since)
        return times / _DAYS_OF_A_YEAR if self.in_dates else times


def _are_dates(args: Namespace, linked: Linked, names: dict[str, str]) -> bool:
    """The times must all be dates, or all numbers."""
    dates = {}
    for option in ("time", "since", "entry", "until"):
        if (name := getattr(args, option)) in names:
            column = linked.types[names[name]]
            if "numbers" not in column.kind and "dates" not in column.kind:
                raise ValueError(
                    f"--{option} needs numbers or dates, but {name!r} has {column.description}"
                )
            dates[option] = "dates" in column.kind
        elif name == "matched":
            raise ValueError(f"--{option} needs numbers or dates, which 'matched' is not")
        elif name:
            dates[option] = isinstance(stated_time(name), date)
    if other := [option for option, is_date in dates.items() if is_date != dates["time"]]:
        kind = "dates, such as 2020-12-31" if dates["time"] else "numbers"
        raise ValueError(
            f"--time holds {kind}, so --{other[0]} must too, unlike {getattr(args, other[0])!r}"
        )
    return dates["time"]


def _remark(args: Namespace, *, in_dates: bool) -> str:
    clock = f"the time since {args.since}" if args.since else f"the scale of {args.time} itself"
    start = args.entry or args.since or "the start"
    until = f", or to {args.until} if there is no event by then" if args.until else ""
    unit = ", in years" if in_dates else ""
    return printable(f"Follow-up runs from {start} to {args.time}{until}, on {clock}{unit}.")
