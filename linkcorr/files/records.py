"""A sheet with a header and one record in each row.

Titles above the header, empty rows, repeats of the header, and notes and totals at the foot are not
records. Every other row is one.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.files.formats import open_sheet
from linkcorr.files.labels import Treatment, categories, refuse_no_value
from linkcorr.files.layout import Layout, filled, name_key, shown
from linkcorr.files.numbers import FRACTION_OR_THOUSANDS, read_count, read_number
from linkcorr.files.reader import Reader, literal, new_name
from linkcorr.files.sheet import ValueLabels, tidy
from linkcorr.files.sifting import (
    EMPTY,
    RECORD,
    refuse_second_header,
    refuse_text_set_apart,
    row_kind,
)


class Records:
    """The records of a sheet. A column can be asked for once `load` or `count` has read it.

    ``names`` are those of the header, in which a column without one is "Unnamed: 0" as in pandas.
    ``sample`` holds the first records, as text.
    """

    def __init__(self, reader: Reader, path: Path, wanted: Sequence[str] = ()) -> None:
        """The header is the row that has the ``wanted`` names."""
        self.reader, self.sheet = reader, open_sheet(path, reader)
        self.table = new_name()
        self.empty_rows = 0
        self.layout = Layout.of(self.sheet, wanted)
        header = self.layout.header
        self.names = [tidy(name) or f"Unnamed: {i}" for i, name in enumerate(header)]

        blanks = [""] * len(header)
        padded = [[*map(tidy, row), *blanks][: len(header)] for row in self.layout.first]
        sample = pd.DataFrame(padded, columns=self.names, dtype=object)
        margins = [name for name in self.names if is_unnamed(name) and not any(sample[name])]
        self.sample = sample.drop(columns=margins)

    @property
    def named(self) -> list[str]:
        """The columns that have a name, and do not share it."""
        return [x for x in self.names if not is_unnamed(x) and self.names.count(x) == 1]

    def has(self, name: str) -> bool:
        """Whether there is such a column."""
        return name_key(name) in map(name_key, self.names)

    def place(self, name: str) -> int:
        """The position of a column. Case and spacing matter only where they tell two apart."""
        places = [i for i, own in enumerate(self.names) if own == name]
        if not places:
            places = [i for i, own in enumerate(self.names) if name_key(own) == name_key(name)]
        if len(places) != 1:
            hint = ". If they are run together, give --separator" if len(self.names) < 3 else ""
            raise ValueError(
                f"{self.sheet.name} has {'more than one' if places else 'no'} column {name!r}; "
                f"its columns are {checks.examples(self.sample.columns, 40)}{hint}"
            )
        return places[0]

    def own_name(self, name: str) -> str:
        """A column's name as the file spells it."""
        return self.names[self.place(name)]

    def column(self, name: str) -> str:
        """SQL for a column of ``table``."""
        return f"c{self.place(name)}"

    def value_labels(self, name: str) -> ValueLabels:
        """Those that Stata or SPSS has for a column."""
        return self.sheet.value_labels.get(self.place(name), ValueLabels())

    def load(self, names: Sequence[str], compact: Sequence[str] = ()) -> None:
        """Read some columns into the database's ``table``, in the order of the file.

        The ``compact`` ones hold numbers or truth values, and are kept in 4 bytes and not as text.
        """
        self._load(names, compact, grouped=False)

    def count(self, names: Sequence[str]) -> Array:
        """Read only the distinct combinations of some columns. How many records has each?"""
        self._load(names, (), grouped=True)
        return self.fetch("size").astype(float)

    def keep(self, kept: Array) -> None:
        """Forget the loaded rows for which ``kept`` is False."""
        if not kept.all():
            gone = self.reader.register(pd.DataFrame({"id": self.fetch("rowid")[~kept]}))
            self.query(f"DELETE FROM {self.table} WHERE rowid IN (SELECT id FROM {gone})")

    def unload(self) -> None:
        """Free the memory of the loaded columns."""
        self.query(f"DROP TABLE IF EXISTS {self.table}")

    def positions(self, rowids: Array) -> Array:
        """Where the rows that the database knows by these numbers are, among the loaded ones."""
        known = self.fetch("rowid")
        position = np.zeros(known[-1] + 1, dtype=np.int64)
        position[known] = np.arange(len(known))
        return np.asarray(position[rowids])

    def __len__(self) -> int:
        return int(self.query(f"SELECT count(*) FROM {self.table}")[0][0])

    def labels(self, name: str, treatment: Treatment) -> pd.Series:
        """A loaded column as checked categories."""
        return categories(self.cells(name), self.reader.reading, treatment, self.value_labels(name))

    def check_variables(self, names: Sequence[str], links: float) -> int:
        """Refuse an identifier among some loaded columns. How many combinations could they have?"""
        combinations = 1
        for name in names:
            query = f"SELECT count(DISTINCT {self.column(name)}) FROM {self.table}"
            categories = int(self.query(query)[0][0])
            checks.no_identifier(name, categories, links)
            checks.table_size(categories, 1)
            combinations *= categories
        return combinations

    def cells(self, name: str) -> pd.Series:
        """A loaded column as people see it, with value labels in place of their codes."""
        return self._categorical(name, self.value_labels(name).shown)

    def text(self, name: str, blank: str | None = "", *, labelled: bool = False) -> Array:
        """A loaded column as text without the spaces around it. Empty cells become ``blank``."""
        if labelled and self.value_labels(name).of:
            texts = self.cells(name).to_numpy(object)
        else:
            texts = self.fetch(f"trim({self.column(name)})")
        return texts if blank == "" else np.where(texts == "", np.array(blank), texts)

    def groups(self, name: str) -> Array:
        """A loaded column of strata or clusters: their codes, with None where they are missing."""
        cells = self._categorical(name, tidy)
        absent = {"", *self.value_labels(name).missing, *self.reader.reading.missing_labels}
        refuse_no_value(set(cells.cat.categories) - absent, repr(name))
        return np.where(cells.isin(absent), np.array(None), cells.to_numpy(object))

    def counts(self, name: str) -> Array:
        """A loaded column of counts. A message names the first row that has none."""
        cells = self._categorical(name, str)
        values = np.empty(len(cells.cat.categories))
        for code, text in enumerate(cells.cat.categories):
            try:
                values[code] = read_count(tidy(text), f"column {name!r}")
            except ValueError as error:
                [row] = self.query(
                    f"SELECT * EXCLUDE kind FROM {self.table} "
                    f"WHERE {self.column(name)} = {literal(text)} LIMIT 1"
                )
                raise ValueError(f"in the row {shown(row)} of {self.sheet.name}, {error}") from None
        return checks.counts(f"column {name!r}", values[cells.cat.codes.to_numpy()])

    def _categorical(self, name: str, read: Callable[[str], str]) -> pd.Series:
        """A loaded column in which each text is held, and ``read``, only once."""
        column, kind = self.column(name), new_name()
        self.query(
            f"CREATE TYPE {kind} AS ENUM (SELECT DISTINCT {column} FROM {self.table} ORDER BY 1)"
        )
        texts = [read(text) for (text,) in self.query(f"SELECT unnest(enum_range(NULL::{kind}))")]
        values = pd.Categorical(pd.Index(texts, dtype=object))
        return pd.Series(values[self.fetch(f"enum_code({column}::{kind})")], name=name)

    def numbers(self, name: str) -> Array:
        """A loaded column of numbers, with NaN where it is empty or NA."""
        column, where = self.column(name), f"a value of column {name!r} of {self.sheet.name}"
        self._refuse_thousands(column, where)
        number = f"try_cast(replace({column}, ',', '.') AS DOUBLE)"
        values = self.fetch(f"coalesce({number}, 'nan')")
        others = np.flatnonzero(np.isnan(values))  # percentages, missing values and mistakes
        if len(others):
            texts = pd.Series(self.text(name)[others], dtype=object)
            absent = ("", "NA", *self.reader.reading.missing_labels)
            read = {x: np.nan if x in absent else read_number(x, where) for x in texts.unique()}
            values[others] = texts.map(read).to_numpy(float)
        return values

    def _refuse_thousands(self, column: str, where: str) -> None:
        """Commas are decimal marks, unless every one of them could as well mark thousands."""
        [(example, all_unclear)] = self.query(f"""
            SELECT min({column}), bool_and(regexp_full_match({column}, '{FRACTION_OR_THOUSANDS}'))
            FROM {self.table} WHERE contains({column}, ',')""")
        if all_unclear and self.sheet.separator != ";":
            read_count(example, where)

    def query(self, sql: str) -> list[tuple[str, ...]]:
        """The rows that a query gives."""
        return self.reader.query(sql, self.sheet.name)

    def arrays(self, sql: str) -> dict[str, Array]:
        """The columns that a query gives."""
        return self.reader.arrays(sql, self.sheet.name)

    def fetch(self, expression: str) -> Array:
        """The value of an expression in SQL for each loaded record."""
        return np.asarray(self.arrays(f"SELECT {expression} AS value FROM {self.table}")["value"])

    def _load(self, names: Sequence[str], compact: Sequence[str], *, grouped: bool) -> None:
        places = sorted({self.place(name) for name in names})
        refuse_second_header(self.sheet, self.layout)
        refuse_text_set_apart(self.sheet, self.layout, places)
        kind = row_kind(self.sheet, self.layout)
        wanted = {i: _as_float(f"c{i}::VARCHAR") for i in map(self.place, compact)}
        wanted |= {i: f"coalesce(c{i}::VARCHAR, '')" for i in places}
        cells = ", ".join(f"{cell} AS c{i}" for i, cell in sorted(wanted.items()))
        rows = f"SELECT {cells}, ({kind})::TINYINT AS kind FROM {self.sheet.source(sorted(wanted))}"
        if grouped:
            rows = f"SELECT *, count(*) AS size FROM ({rows}) GROUP BY ALL ORDER BY ALL"
        self.query(f"CREATE OR REPLACE TABLE {self.table} AS {rows}")

        size = "size" if grouped else "1"
        [(empty,)] = self.query(f"SELECT sum({size}) FROM {self.table} WHERE kind = {EMPTY}")
        self.query(f"DELETE FROM {self.table} WHERE kind != {RECORD}")
        if not len(self):
            raise ValueError(f"{self.sheet.name} has no records below its header")
        self._note_skipped(int(empty or 0))

    def _note_skipped(self, empty: int) -> None:
        titles = self.layout.above[:-1]
        skipped = [shown(row) for row in [*titles, *self.layout.notes] if filled(row)]
        self.empty_rows = empty - sum(len(row) > 1 and not filled(row) for row in titles)
        if self.empty_rows > 0:
            skipped.append(f"{self.empty_rows:,} rows in which every cell is empty")
        note = f"Skipped in {self.sheet.name}: {'; '.join(skipped)}."
        if skipped and note not in self.reader.notes:
            self.reader.notes.append(note)


def _as_float(text: str) -> str:
    """SQL for a cell as a number: 1 or 0 for true or false, and NaN for anything else."""
    return f"""coalesce(try_cast({text} AS FLOAT), try_cast(replace({text}, ',', '.') AS FLOAT),
        try_cast({text} AS BOOLEAN)::FLOAT, 'nan')"""


def is_unnamed(name: str) -> bool:
    """Whether the header leaves a column without a name."""
    return name.startswith("Unnamed: ")
