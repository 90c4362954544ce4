"""The results of a sweep in its folder, which a later sweep continues or extends.

The record beside the CSV file holds that file's checksum, and the grid by which its designs are
numbered. Every later release must read both.
"""

import hashlib
import io
import json
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr import __version__
from linkcorr.common.text import for_spreadsheet
from linkcorr.reproduction import folder
from linkcorr.reproduction.sweep_grid import Grid, Parameters
from linkcorr.studies.true_tables import checked_tables

CSV, FIGURE, RECORD = "sweep.csv", "sweep.png", "sweep.json"

_REMEDY = "to keep those results, choose another folder"
_RENAME = "give the new one another name, or choose another folder"


class Results:
    """What has been run of a grid. The rows stay text, so that no digit of them ever changes."""

    def __init__(self, grid: Grid, out: Path) -> None:
        self.grid, self.out, self.layout = grid, out, grid.study.layout
        self.labels = [self.layout.panel, self.layout.line]
        self.curves = {(_cell(panel), _cell(line)): line for panel, line in grid.curves()}
        self.rows = pd.DataFrame(columns=["design", *self.labels])
        self.tables = _checksums(grid.fixed.get("tables"))
        self.repeatable = not grid.has_own_methods  # whether the record says what gave the rows
        folder.own_files(out, [CSV, FIGURE, RECORD])
        if (out / CSV).exists():
            self._load()

    def _load(self) -> None:
        csv = (self.out / CSV).read_bytes()
        try:
            record = json.loads((self.out / RECORD).read_bytes())
            earlier = Grid(record["study"], *(literal_eval(record[x]) for x in ("swept", "fixed")))
            version, checksum = record["linkcorr"], record["sha256"]
        except (FileNotFoundError, ValueError, TypeError, KeyError, SyntaxError):
            raise ValueError(f"{self.out / RECORD} is missing or damaged; {_REMEDY}") from None
        if checksum != hashlib.sha256(csv).hexdigest():
            raise ValueError(f"{self.out / CSV} has changed since it was written; {_REMEDY}")
        if earlier.name != self.grid.name:
            raise ValueError(f"{self.out} holds another sweep, of {earlier.name}; {_REMEDY}")
        for name, held in record.get("tables", {}).items():
            if self.tables.setdefault(name, held) != held:
                raise ValueError(f"{self.out} holds another table {name!r}; {_RENAME}")

        rows = _as_text(csv.decode())
        numbers = {old: self._number_now(earlier, int(old)) for old in rows.design.unique()}
        self.rows = rows.assign(design=rows.design.map(numbers))
        self.repeatable &= version == __version__ and record.get("repeatable", True)

    def _number_now(self, earlier: Grid, number: int) -> int:
        """The number in this grid of a design of the earlier one."""
        if found := self.grid.numbers.get(earlier.identity(number)):
            return found
        raise ValueError(
            f"{self.out} holds another sweep, with {self.grid.lacks(earlier.parameters(number))}. "
            f"To extend it, this one must cover all its designs; or {_REMEDY}"
        )

    def missing(self) -> dict[int, Parameters]:
        """The designs that are still to be run, each with only the methods that it lacks."""
        held, designs = set(self.rows[["design", *self.labels]].itertuples(False, None)), {}
        for number in self.grid.points:
            if lines := [x for curve, x in self.curves.items() if (number, *curve) not in held]:
                designs[number] = self.grid.with_methods(number, lines)
        return designs

    def to_confirm(self) -> dict[int, Parameters]:
        """Designs to run again, since nothing else shows whether a method has changed.

        They are the first and the last in the folder, for each method and table.
        """
        methods = defaultdict(list)
        for curve, numbers in self.rows.groupby(self.labels).design:
            if curve in self.curves and not self.repeatable:
                for number in (numbers.min(), numbers.max()):
                    methods[number].append(self.curves[curve])
        return {number: self.grid.with_methods(number, methods[number]) for number in methods}

    def confirm(self, number: int, csv: str) -> None:
        """Refuse to go on, unless a design has given what the folder holds."""
        keys, value = [*self.labels, self.layout.within], self.layout.value
        both = self.rows[self.rows.design == number].merge(_as_text(csv), on=keys)
        before, now = (pd.to_numeric(both[f"{value}_{side}"]) for side in "xy")
        if len(changed := both[~np.isclose(before, now, rtol=1e-6, atol=0, equal_nan=True)]):
            panel, line = changed[self.labels].iloc[0]
            raise ValueError(
                f"{self.out} holds other results of {line!r} on {panel!r} than it gives now, at "
                f"{self.grid.describe(number)}. The method or linkcorr has changed, or it draws "
                f"numbers with no seed; {_RENAME}"
            )

    def add(self, csvs: Iterable[str]) -> None:
        """Take in the results of some designs. Rows that are held already stay as they are."""
        new = pd.concat(map(_as_text, csvs)).astype({"design": int})
        rows = pd.concat([self.rows, new]) if len(self.rows) else new
        self.rows = rows.drop_duplicates(["design", *self.labels, self.layout.within])

    def _csv(self) -> str:
        """All the rows, in the order of the grid. Curves that it no longer has come first."""
        curves = pd.MultiIndex.from_tuples(list(self.curves))
        place = curves.get_indexer(pd.MultiIndex.from_frame(self.rows[self.labels]))
        in_order = self.rows.iloc[np.lexsort([place, self.rows.design])]
        return in_order.to_csv(index=False, lineterminator="\n")

    def to_frame(self) -> pd.DataFrame:
        """The rows, with their numbers as numbers."""
        as_text = dict.fromkeys(self.labels, str)
        return pd.read_csv(
            io.StringIO(self._csv()), converters=as_text, float_precision="round_trip"
        )

    def save(self) -> None:
        """Replace the CSV file and its record, both or neither."""
        csv = self._csv().encode()
        record = {
            "linkcorr": __version__,
            "study": self.grid.name,
            "swept": repr(self.grid.swept),
            "fixed": repr(self.grid.fixed_by_label),
            "tables": self.tables,
            "repeatable": self.repeatable,
            "sha256": hashlib.sha256(csv).hexdigest(),
        }
        folder.publish(self.out, {CSV: csv, RECORD: f"{json.dumps(record, indent=2)}\n".encode()})


def _checksums(tables: object) -> dict[str, str]:
    """Of the counts and the order of a user's tables, by name."""
    kinds = {} if tables is None else checked_tables(tables)
    return {
        str(name): hashlib.sha256(repr([x.as_lists() for x in kind]).encode()).hexdigest()
        for name, kind in kinds.items()
    }


def _cell(label: object) -> object:
    return for_spreadsheet(str(label))


def _as_text(csv: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(csv), dtype=str, keep_default_na=False)
