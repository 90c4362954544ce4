"""A sheet with a header and one record in each row.

Titles above the header, empty rows, repeats of the header, and notes and totals at the foot are not
records. Every other row is one.

A column comes out of the database as numbers, or as categories that hold each text once. A Python
string for each cell would take most of a command's time and memory.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.files.formats import open_sheet
from linkcorr.files.layout import Layout, filled, name_key, shown
from linkcorr.files.reader import Reader, new_name
from linkcorr.files.sheet import ValueLabels, text_sql, tidy
from linkcorr.files.sifting import EMPTY, RECORD, row_kind


class Records:
    """The records of a sheet. A column can be asked for once `load` has named it.

    ``names`` are those of the header, in which a column without one is "Unnamed: 0" as in pandas.
    ``sample`` holds the first records, as text.
    """

    def __init__(self, reader: Reader, path: Path, wanted: Sequence[str] = ()) -> None:
        """The header is the row that has the ``wanted`` names."""
        self.reader, self.path, self.sheet = reader, path, open_sheet(path, reader)
        self.table, self.empty_rows = "", 0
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

    def title(self, name: str) -> str:
        """A column in a message."""
        return f"column {name!r} of {self.sheet.name}"

    def value_labels(self, name: str) -> ValueLabels:
        """Those that Stata or SPSS has for a column."""
        return self.sheet.value_labels.get(self.place(name), ValueLabels())

    def absent(self, name: str, *, reasons: bool = True) -> set[str]:
        """The texts that mean a missing value, with the ``reasons`` that Stata or SPSS labels."""
        labelled = self.value_labels(name).missing if reasons else ()
        return {"", *self.reader.missing_labels, *labelled}

    def stored_type(self, name: str) -> str:
        """A column's type in SQL, if its format has types."""
        return self.sheet.types.get(self.place(name), "")

    def load(
        self, names: Sequence[str], *, compact: Sequence[str] = (), grouped: bool = False
    ) -> None:
        """Make some columns the ``table``, in the order of the file.

        The ``compact`` ones hold numbers or truth values, and are kept in 4 bytes and not as text.
        If the rows are ``grouped``, equal ones become one, and the column ``size`` counts them.
        """
        places = sorted({self.place(name) for name in names})
        cells = {i: f"{_as_float(f'c{i}')} AS c{i}" for i in map(self.place, compact)}
        cells |= {i: f"c{i}" for i in places}
        kind = row_kind(self.sheet, self.layout, places)
        source = self.sheet.source(sorted(cells))
        rows = f"(SELECT {', '.join(cells.values())}, ({kind})::TINYINT AS kind FROM {source})"
        if grouped:
            rows = f"(SELECT *, count(*) AS size FROM {rows} GROUP BY ALL ORDER BY ALL)"
        if grouped or self.sheet.names is None:  # other formats give one column at little cost
            self.query(f"CREATE TABLE {(copy := new_name())} AS {rows}")
            rows = copy
        self.table = f"(FROM {rows} WHERE kind = {RECORD})"
        if not len(self):
            raise ValueError(f"{self.sheet.name} has no records below its header")
        [(empty,)] = self.query(
            f"SELECT sum({'size' if grouped else 1}) FROM {rows} WHERE kind = {EMPTY}"
        )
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

    def aggregate(self, expression: str) -> int:
        """A whole number that SQL works out from all the records."""
        return int(self.query(f"SELECT {expression} FROM {self.table}")[0][0])

    def __len__(self) -> int:
        return self.aggregate("count(*)")

    def query(self, sql: str) -> list[tuple[str, ...]]:
        """The rows that a query gives."""
        return self.reader.query(sql, self.sheet.name)

    def fetch(self, expression: str) -> Array:
        """The value of an expression in SQL for each record."""
        return self.reader.arrays(f"SELECT {expression} FROM {self.table}", self.sheet.name)[0]

    def stored(self, name: str) -> str:
        """SQL for a column of the ``table``."""
        return f"c{self.place(name)}"

    def text(self, name: str) -> str:
        """The same as text, without the spaces around it."""
        return f"trim({text_sql(self.stored(name), self.stored_type(name))})"

    def places(self, name: str, among: str) -> Array:
        """Where each record's text is ``among`` the distinct ones that a query gives, or -1."""
        numbered = "(SELECT row_number() OVER () - 1 AS place, text FROM ({}) texts(text))".format
        own = f"SELECT {self.text(name)} FROM {self.table}"
        records, found = self.reader.arrays(
            f"""SELECT own.place::INTEGER AS record, other.place::INTEGER AS place
            FROM {numbered(own)} own JOIN {numbered(among)} other USING (text)""",
            self.sheet.name,
        )
        places = np.full(len(self), -1, dtype=np.int32)
        places[records] = found
        return places

    def texts(self, name: str, where: str = "true") -> pd.Categorical:
        """A column as it was typed or coded. Only the texts ``where`` a condition holds count."""
        distinct = f"SELECT DISTINCT {self.text(name)} FROM {self.table} WHERE {where} ORDER BY 1"
        self.query(f"CREATE OR REPLACE TABLE texts AS {distinct}")
        [texts] = self.reader.arrays("FROM texts", self.sheet.name)
        return pd.Categorical.from_codes(self.places(name, "FROM texts"), pd.Index(texts, object))

    def cells(self, name: str, *, labelled: bool = True) -> pd.Categorical:
        """A column as people see it, with value labels in place of their codes."""
        texts = self.texts(name)
        labels = texts.categories.map(self.value_labels(name).shown if labelled else tidy)
        codes, distinct = pd.factorize(labels)
        return pd.Categorical.from_codes(codes, distinct)[texts.codes]


def _as_float(cell: str) -> str:
    """SQL for a cell as a number: 1 or 0 for true or false, and NaN for anything else."""
    return f"""coalesce(try_cast({cell} AS FLOAT),
        try_cast(replace({cell}::VARCHAR, ',', '.') AS FLOAT),
        try_cast({cell} AS BOOLEAN)::FLOAT, 'nan')"""


def is_unnamed(name: str) -> bool:
    """Whether the header leaves a column without a name."""
    return name.startswith("Unnamed: ")
