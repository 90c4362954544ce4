"""The results of a sweep in its folder, which a later sweep continues or extends.

The record beside the CSV file holds that file's checksum, and the grid by which its designs are
numbered. Every later release must read both.
"""

import hashlib
import io
import json
from ast import literal_eval
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr import __version__
from linkcorr.common.text import for_spreadsheet
from linkcorr.reproduction import folder
from linkcorr.reproduction.sweep_grid import LABELLED, Grid, Parameters

CSV, FIGURE, RECORD = "sweep.csv", "sweep.png", "sweep.json"

_REMEDY = "to keep those results, choose another folder"


class Results:
    """What has been run of a grid. The rows stay text, so that no digit of them ever changes."""

    def __init__(self, grid: Grid, out: Path) -> None:
        self.grid, self.out = grid, out
        self.labels = [grid.study.panel, grid.study.line]
        self.curves = {(as_cell(panel), as_cell(line)): line for panel, line in grid.curves()}
        self.rows = pd.DataFrame(columns=["design", *self.labels, grid.study.within])

        # Whether the record says what gave the rows. The name of a user's function or table cannot.
        by_name = all(label == x for label, x in grid.fixed.get("methods", {}).items())
        self.repeatable = by_name and grid.fixed.get("tables") is None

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

        rows = _as_text(csv.decode())
        try:
            numbers = {x: self.grid.number_of(earlier.parameters(x)) for x in rows.design.unique()}
        except KeyError as lacking:
            raise self._not_covered(lacking.args[0]) from None
        for panel, line in rows.groupby(self.labels).groups:
            if (panel, line) not in self.curves:
                raise self._not_covered(f"{line!r} on {panel!r}")
        self.rows = rows.assign(design=rows.design.map(numbers))
        self.repeatable &= version == __version__ and record.get("repeatable", True)

    def _not_covered(self, held: str) -> ValueError:
        return ValueError(
            f"{self.out} holds another sweep, with {held}. To extend it, this one must cover all "
            f"its designs, methods and tables; or {_REMEDY}"
        )

    def missing(self) -> dict[int, Parameters]:
        """The designs that are still to be run, each with only the methods that it lacks."""
        held, designs = set(self.rows[["design", *self.labels]].itertuples(False, None)), {}
        for number in self.grid.points:
            if lines := [x for curve, x in self.curves.items() if (number, *curve) not in held]:
                designs[number] = self.grid.parameters(number, lines)
        return designs

    def to_confirm(self) -> dict[int, Parameters]:
        """Designs to run again, since nothing else shows whether a method or a table has changed.

        They are the first and the last in the folder, for each method and table.
        """
        numbers = self.rows.groupby(self.labels).design
        ends = [] if self.repeatable else sorted({*numbers.min(), *numbers.max()})
        return {number: self.grid.parameters(number) for number in ends}

    def add(self, csvs: Iterable[str]) -> None:
        """Take in the results of some designs. Rows that are held already must agree, and stay."""
        keys = ["design", *self.labels, self.grid.study.within]
        new = pd.concat(map(_as_text, csvs))
        rows = pd.concat([self.rows, new], ignore_index=True) if len(self.rows) else new

        twice = rows[rows.duplicated(keys, keep=False)].sort_values(keys)
        before, now = pd.to_numeric(twice[self.grid.study.value]).to_numpy().reshape(-1, 2).T
        if len(changed := twice[::2][~np.isclose(before, now, rtol=1e-6, atol=0, equal_nan=True)]):
            number, panel, line, _ = changed[keys].iloc[0]
            raise ValueError(
                f"{self.out} holds other results of {line!r} on {panel!r} than it gives now, at "
                f"{self.grid.describe(number)}. The method, the table or linkcorr has changed, or "
                f"the method draws numbers with no seed; {_REMEDY}"
            )
        self.rows = rows.drop_duplicates(keys)

    def _csv(self) -> str:
        """All the rows, in the order of the grid."""
        curves = pd.MultiIndex.from_tuples(list(self.curves))
        place = curves.get_indexer(pd.MultiIndex.from_frame(self.rows[self.labels]))
        in_order = self.rows.iloc[np.lexsort([place, self.rows.design])]
        return in_order.to_csv(index=False, lineterminator="\n")

    def to_frame(self) -> pd.DataFrame:
        """The rows, with their numbers as numbers."""
        text, labels = io.StringIO(self._csv()), dict.fromkeys(self.labels, str)
        return pd.read_csv(text, converters=labels, float_precision="round_trip")

    def save(self) -> None:
        """Replace the CSV file and its record, both or neither."""
        csv = self._csv().encode()
        record = {
            "linkcorr": __version__,
            "study": self.grid.name,
            "swept": repr(self.grid.swept),
            "fixed": repr({key: x for key, x in self.grid.fixed.items() if key not in LABELLED}),
            "repeatable": self.repeatable,
            "sha256": hashlib.sha256(csv).hexdigest(),
        }
        folder.publish(self.out, {CSV: csv, RECORD: f"{json.dumps(record, indent=2)}\n".encode()})


def as_cell(label: object) -> object:
    """A label as the CSV file has it."""
    return for_spreadsheet(str(label))


def _as_text(csv: str) -> pd.DataFrame:
    rows = pd.read_csv(io.StringIO(csv), dtype=str, keep_default_na=False)
    return rows.astype({"design": int})
