"""From the options on follow-up to Cox's model, with the time, the event and the entry it takes."""

import math
from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import partial

import numpy as np
import pandas as pd

from linkcorr.analysis.linked_data import LinkedData
from linkcorr.cli.linking import Column
from linkcorr.common.text import printable
from linkcorr.results.coefficients import Coefficients

_DAYS_OF_A_YEAR = 365.25


def stated_time(text: str) -> float | date | None:
    """A number or a date, or None for what must be the name of a column."""
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    with suppress(ValueError):
        return date.fromisoformat(text)
    return None


def cox(
    args: Namespace, data: LinkedData, columns: Mapping[str, Column], notes: list[str]
) -> Coefficients:
    """The model. ``columns`` are by their names as typed, and the ``notes`` gain remarks."""
    in_dates, event = _are_dates(args, columns), args.event or "matched"
    if event == "matched" and not args.until and columns[args.time].side != args.keep:
        raise ValueError(
            f"the unmatched records have no {args.time!r}; say when their follow-up ends, with "
            "--until"
        )
    if event in columns and (typed := columns[event].typed).kind in ("categories", "codes"):
        raise ValueError(f"--event must hold 1 and 0, but {event!r} has {typed.description}")

    def derived(frame: pd.DataFrame, part: str) -> pd.Series:
        return _follow_up(frame, args, columns, in_dates=in_dates)[part]

    scale = f" since {args.since}" if args.since else " in years" if in_dates else ""
    until = f" until {args.until}" if args.until else ""
    parts = {"time": (args.time, scale + until), "event": (event, until)}
    parts |= {"entry": (args.entry, scale)} if args.entry else {}
    names = {part: name + change for part, (name, change) in parts.items()}
    new = {names[part]: partial(derived, part=part) for part in parts if parts[part][1]}

    notes.append(_remark(args, in_dates=in_dates))
    if args.until and args.keep and (early := derived(data.to_frame(), "too_early").sum()):
        remark = f"In {early:,} candidate pairs {args.time} comes before follow-up begins."
        notes.append(printable(f"{remark} They count as no event."))
    return data.assign(**new).cox(args.formula, **names, strata=args.baseline_by)


def _follow_up(
    frame: pd.DataFrame, args: Namespace, columns: Mapping[str, Column], *, in_dates: bool
) -> dict[str, pd.Series]:
    """Each row's entry and time on the model's clock, and with --until its event.

    No match means no event, and nor does one outside the follow-up: a pair whose event is
    ``too_early`` is taken for a false one. A row that begins after --until has no time.
    """

    def at(name: str) -> pd.Series:
        """A column, or a stated time. Dates become days, so that equal spans stay equal."""
        times = frame[columns[name].heading] if name in columns else stated_time(name)
        times = pd.Series(times, frame.index)
        if not in_dates:
            return times.astype(float)
        days = (times.to_numpy("datetime64[us]") - np.datetime64("0000")) / np.timedelta64(1, "D")
        return pd.Series(days, frame.index)

    time, zero = at(args.time), at(args.since) if args.since else 0
    start = at(args.entry or args.since) if args.entry or args.since else -math.inf
    parts = {}
    if args.until:
        last = at(args.until)
        too_early = (time < start) & (args.keep not in (None, columns[args.time].side))
        outside = too_early | (time > last)
        event = frame[columns[args.event].heading if args.event in columns else "matched"]
        event = event.astype(float).mask(outside, 0)
        if args.keep:
            event = event.mask(event.isna() & ~frame["matched"].astype(bool), 0)
        time = time.mask(outside | (time.isna() & (event == 0)), last)
        time = time.mask(last.isna() | (last < start))
        parts = {"event": event, "too_early": too_early}
    unit = _DAYS_OF_A_YEAR if in_dates else 1
    return parts | {"entry": (start - zero) / unit, "time": (time - zero) / unit}


def _are_dates(args: Namespace, columns: Mapping[str, Column]) -> bool:
    """The times must all be dates, or all numbers."""
    dates = {}
    for option in ("time", "since", "entry", "until"):
        if (name := getattr(args, option)) in columns:
            column = columns[name].typed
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
