"""The kinds of input file: links, a table of counts, pairs with their files, a histogram."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.files.count_table import read_count_table
from linkcorr.files.margins import names_total, summing_rows
from linkcorr.files.numbers import read_column
from linkcorr.files.records import Records
from linkcorr.files.sheet import Reading, open_sheet
from linkcorr.linkage.columns import SCORES
from linkcorr.linkage.crosstab import Missing, Variable, crosstab, left_out_note
from linkcorr.linkage.pairs import Pairs
from linkcorr.tables.labelled import MISSING, Stack

_FOR_PAIRS = "(for a list of pairs, give the two files with --a and --b)"
_HISTOGRAM = ["neighbours", "records"]
_COUNT_NAMES = ("n", "count", "counts", "freq", "frequency", "records", "links")


@dataclass
class Reader:
    """Reads files, and collects in ``notes`` whatever it skipped."""

    reading: Reading = field(default_factory=Reading)
    exact_labels: bool = False
    notes: list[str] = field(default_factory=list)

    def table(self, path: Path, *, no_totals: bool = False, missing: Missing = "category") -> Stack:
        """A labelled table of counts."""
        with open_sheet(path, self.reading) as sheet:
            table, notes = read_count_table(sheet, no_totals=no_totals, missing=missing)
        self.notes += notes
        for labels in (table.rows, table.cols):
            self._check_spelling(labels)
        return table

    def links(
        self,
        path: Path,
        rows: str,
        cols: str,
        *,
        block: str | None = None,
        q_column: str | None = None,
        count: str | None = None,
        missing: Missing = "category",
        ordered: bool | None = None,
        orders: Sequence[Sequence[str] | None] = (None, None),
    ) -> tuple[Stack, dict[Hashable, float] | None]:
        """The table of a file with a row for each link, and each block's q if a column has it."""
        names = list(dict.fromkeys(filter(None, [rows, cols, block, q_column, count])))
        with open_sheet(path, self.reading) as sheet:
            records = Records.of(sheet, names)
            cells, size, notes = records.count(names)
        if count:
            typed = read_column(cells[count], f"column {count!r}", counts=True)
            size = size * checks.counts(count, typed)
        elif size.max() == 1:
            _refuse_unnamed_counts(records, names)
        y, z = (
            Variable.of(self._categories(cells[name], order), missing, ordered)
            for name, order in zip((rows, cols), orders, strict=True)
        )
        blocks = Variable.of(self._categories(cells[block], None)) if block else None
        table, left_out = crosstab(y, z, blocks, size.to_numpy(float))
        if count:
            _refuse_totals(path, table)
        self.notes += [*notes, *left_out_note(left_out)]
        return table, q_by_block(cells, block, q_column) if block and q_column else None

    def records(
        self,
        path: Path,
        id_column: str | None,
        wanted: Mapping[str, Sequence[str] | None],
        optional: Sequence[str] = (),
    ) -> pd.DataFrame:
        """One of the two files, indexed by ``id_column``, or else by id or its first column.

        ``wanted`` maps each column to the order of its categories, or None. ``optional`` names the
        columns of the blocks and their q, which may be in the other file.
        """
        with open_sheet(path, self.reading) as sheet:
            records = Records.of(sheet, [*filter(None, [id_column]), *wanted])
            key = id_column or ("id" if records.has("id") else records.named[0])
            frame, notes = records.frame([key, *wanted, *filter(records.has, optional)])
        self.notes += notes
        frame = frame.set_index(key, drop=False).rename_axis(None)
        wanted = dict.fromkeys(frame.columns.intersection(optional[:1])) | dict(wanted)
        return frame.assign(**{x: self._categories(frame[x], order) for x, order in wanted.items()})

    def pairs(
        self,
        path: Path,
        a: pd.DataFrame,
        b: pd.DataFrame,
        *,
        ids: Sequence[str] | None = None,
        score: str | None = None,
        a_name: str | None = None,
        threshold: float | None = None,
    ) -> Pairs:
        """A list of pairs, or Splink's predictions."""
        with open_sheet(path, self.reading) as sheet:
            records = Records.of(sheet, [*(ids or ()), *filter(None, [score])])
            splink = records.has("source_dataset_l")
            if splink:
                stem = next((x[:-2] for x in (ids or ()) if x.endswith("_l")), "unique_id")
                names = [f"{x}_{side}" for x in (stem, "source_dataset") for side in "lr"]
                score = "match_probability"
            else:
                score = score or next(filter(records.has, SCORES), None)
                scores = records.names[records.place(score)] if score else None
                names = list(ids or [x for x in records.named if x != scores][:2])
            if len(set(names)) < 2 or (names[0] in a.index and names[1] in b.index):
                raise ValueError(f"{path} needs a header that names its two columns of ids")
            frame, notes = records.frame([*names, *filter(None, [score])])
        self.notes += notes
        if score:
            frame[score] = read_column(frame[score], f"column {score!r} of {path}")
        if splink:
            return Pairs.from_splink(
                frame, a, b, a_name=a_name, threshold=threshold, id_column=stem
            )
        if threshold is not None:
            if not score:
                raise ValueError("--threshold needs a column of scores; name it with --score")
            frame = frame[frame[score] >= threshold]
        return Pairs(frame, a, b, score=score)

    def histogram(self, path: Path) -> pd.Series:
        """Two columns: a number of neighbours, and the number of records that have it."""
        with open_sheet(path, self.reading) as sheet:
            records = Records.of(sheet, _HISTOGRAM)
            names = _HISTOGRAM if all(map(records.has, _HISTOGRAM)) else records.named
            if len(names) != 2 or names[0].isdigit():
                raise ValueError(
                    "a histogram needs a header and two columns, neighbours and records, but "
                    f"{path} has {checks.examples(names, 10)} {_FOR_PAIRS}"
                )
            frame, notes = records.frame(names)
        self.notes += notes
        k, size = (
            read_column(frame[x], f"column {x!r} of {path} {_FOR_PAIRS}", counts=True)
            for x in names
        )
        if k.min() != 0 or k.duplicated().any():
            raise ValueError(
                f"column {names[0]!r} of {path} must list each number of neighbours once, "
                f"starting from 0 for the records in no pair {_FOR_PAIRS}"
            )
        return pd.Series(size.to_numpy(), k.to_numpy())

    def _check_spelling(self, labels: Iterable[str]) -> None:
        """North beside north may be one category or two, and only the user knows which."""
        seen: dict[str, str] = {}
        for label in sorted(labels):
            twin = seen.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
            if twin != label and not self.exact_labels:
                raise ValueError(
                    f"the labels {twin!r} and {label!r} differ only in letter case or spelling. "
                    "Make them the same, or pass --exact-labels if they are different categories"
                )

    def _categories(self, values: pd.Series, order: Sequence[str] | None) -> pd.Series:
        """The labels, in the given order if there is one."""
        found = values.dropna().unique()
        self._check_spelling(found)
        if order is None:
            return values
        if unlisted := sorted(set(found) - set(order)):
            raise ValueError(
                f"the order given for {values.name!r} lacks {checks.examples(unlisted, 10)}"
            )
        return values.astype(pd.CategoricalDtype(list(dict.fromkeys(order)), ordered=True))


def _refuse_unnamed_counts(records: Records, used: Sequence[str]) -> None:
    """Rows that are all different, beside a column such as n, are cells and not links."""
    for name in filter(records.has, _COUNT_NAMES):
        if records.place(name) not in map(records.place, used):
            raise ValueError(
                f"each combination of categories occurs once in {records.sheet.name}; "
                f"if column {name!r} holds the counts, pass --count {name}"
            )


def _refuse_totals(path: Path, table: Stack) -> None:
    """A list of cells may include the margins of its table."""
    for axis, labels in enumerate([table.blocks or (), table.rows, table.cols]):
        lines = np.moveaxis(table.counts, axis, 0)
        for label, sums in zip(labels, summing_rows(lines.reshape(len(lines), -1)), strict=False):
            if sums and names_total(label):
                raise ValueError(f"the rows of {path} labelled {label!r} hold totals; delete them")


def q_by_block(frame: pd.DataFrame, block: str, q_column: str) -> dict[Hashable, float]:
    """Each block's q, from a column that must hold one value within a block."""
    q = read_column(
        checks.column(frame, q_column, "the file with the blocks"),
        f"a value of column {q_column!r}",
    )
    by_block = q.groupby(frame[block].fillna(MISSING).to_numpy()).agg(["min", "max"])
    if len(varying := by_block.index[by_block["min"] != by_block["max"]]):
        raise ValueError(
            f"column {q_column!r} must hold one q for each block, but varies within "
            f"{checks.examples(varying)}"
        )
    return dict(by_block["min"].items())
