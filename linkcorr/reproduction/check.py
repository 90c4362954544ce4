"""A computed table beside the printed one, and the verdict that their differences earn."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from math import isnan, nan
from string import ascii_lowercase
from typing import Literal, NamedTuple

import pandas as pd

from linkcorr.reproduction.report import markdown

Entry = tuple[Hashable, Hashable]
"""A row and a column."""

_MOST_COLUMNS_SIDE_BY_SIDE = 5


class Difference(NamedTuple):
    """What is known of an entry that does not match print.

    It is "explained" only if code has shown the cause at work. "close" claims no cause, and gives
    the ``distance``.
    """

    status: Literal["explained", "close", "not reproduced"]
    reason: str = ""
    distance: float = nan


def _unknown(entry: Entry) -> Difference:
    return Difference("not reproduced")


def as_text(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    """Numbers at the printed precision."""
    return table.map(lambda value: f"{value:z.{digits}f}")


@dataclass(frozen=True, eq=False)
class Check:
    """Both tables as text at the printed precision. ``judge`` is asked about each difference."""

    printed: pd.DataFrame
    computed: pd.DataFrame
    judge: Callable[[Entry], Difference] = _unknown
    note: str = ""
    caveat: str = ""

    @cached_property
    def differences(self) -> dict[Entry, Difference]:
        """The entries that do not match."""
        return {
            (row, column): self.judge((row, column))
            for row, entries in self.printed.iterrows()
            for column, text in entries.items()
            if self.computed.loc[row, column] != text
        }

    @property
    def counts(self) -> dict[str, int]:
        """How many entries match print, and how many have each other status."""
        found = Counter(difference.status for difference in self.differences.values())
        return {
            "match print": self.printed.size - found.total(),
            "explained": found["explained"],
            "close": found["close"],
            "not reproduced": found["not reproduced"],
        }

    @property
    def verdict(self) -> str:
        """One line. A table is no better than its worst entry."""
        counts, size = self.counts, self.printed.size
        if counts["match print"] == size:
            return f"reproduced: all {size} entries match print{self.caveat}"

        state, parts = "reproduced", [f"{counts['match print']} of {size} entries match print"]
        if counts["explained"]:
            parts.append(f"{counts['explained']} explained")
        if counts["close"]:
            farthest = max(x.distance for x in self.differences.values() if x.status == "close")
            state = "close"
            parts.append(f"{counts['close']} close (at most {farthest:.3f} away)")
        if counts["not reproduced"]:
            state = "NOT reproduced"
            parts.append(f"{counts['not reproduced']} not reproduced")
        return f"{state}: {', '.join(parts)}"

    @property
    def evidence(self) -> str:
        """Both tables. Each difference is in bold, with a letter for what is known of it."""
        groups: dict[tuple[str, str], list[Entry]] = {}
        for entry, difference in self.differences.items():
            groups.setdefault((difference.status, difference.reason), []).append(entry)

        ours, findings = self.computed.loc[self.printed.index, self.printed.columns].copy(), []
        for letter, ((status, reason), entries) in zip(cycle(ascii_lowercase), groups.items()):
            for entry in entries:
                ours.loc[entry] = f"**{ours.loc[entry]}**<sup>{letter}</sup>"
            finding = f"- <sup>{letter}</sup> **{status.capitalize()}** ({len(entries)}). {reason}"
            if status != "explained":
                finding += f" Off: {'; '.join(map(self._with_distance, entries))}."
            findings.append(finding)

        if ours.shape[1] <= _MOST_COLUMNS_SIDE_BY_SIDE:
            table = pd.concat([ours, self.printed.add_prefix("printed ")], axis=1)
        else:
            both = pd.concat({"computed": ours, "printed": self.printed}, axis=1)
            table = both.stack(0, future_stack=True)
        return "\n\n".join(filter(None, [markdown(table), "\n".join(findings), self.note]))

    def _with_distance(self, entry: Entry) -> str:
        row, column = entry
        distance = self.differences[entry].distance
        return f"{row} at {column}" if isnan(distance) else f"{row} at {column} by {distance:.3f}"
