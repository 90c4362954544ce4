"""One of the two files that were linked: its ids, and the columns that a command wants of it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.files import columns
from linkcorr.files.layout import name_key
from linkcorr.files.numbers import count_up
from linkcorr.files.reader import Reader
from linkcorr.files.records import Records, is_unnamed
from linkcorr.intake.columns import plain_name
from linkcorr.intake.identity import ROW
from linkcorr.intake.ids import ROW_NAMES


class LinkedFile(Records):
    """A file and its ``id_column``. Each ``wanted`` column has the function that reads it."""

    def __init__(
        self, reader: Reader, path: Path, id_column: str | None = None, names: Sequence[str] = ()
    ) -> None:
        """The header is the row that has the ``id_column`` and these ``names``."""
        super().__init__(reader, path, [*filter(None, [id_column]), *names])
        self.id_column = id_column and self.own_name(id_column)
        self.wanted: dict[str, Callable[[LinkedFile, str], Any]] = {}

    def want_fields(self, names: Sequence[str]) -> None:
        """Columns to show or compare, unless they are wanted in another form."""
        for name in names:
            self.wanted.setdefault(name, columns.field)

    def could_be_ids(self, name: str) -> bool:
        """Whether the file has a column so named, and its first values are all different."""
        return name in self.named and not self.sample[name].duplicated().any()

    def find_ids(self, named_in_pairs: str, *, row_numbers: bool = False) -> None:
        """Settle which column holds the ids. With row numbers in the pairs, none need."""
        self.id_column = self.id_column or self._named_id(named_in_pairs)
        if self.id_column is None and not row_numbers:
            self.id_column = self._first_id()

    def load_wanted(self, *, row_numbers: bool = False) -> None:
        """Load the ids and the wanted columns."""
        self.load([*filter(None, [self.id_column]), *self.wanted] or self.names[:1])
        if row_numbers and self.empty_rows > 0:
            raise ValueError(
                f"{self.path} has empty rows, so its row numbers are unclear. Delete them if the "
                "linker did not count them, or else put something in them"
            )

    def whole_ids(self) -> pd.Index | None:
        """The loaded ids if they are all integers, or row numbers if there are no ids."""
        if self.id_column is None:
            return pd.RangeIndex(1, len(self) + 1, name=ROW)
        ids = columns.integers(self, self.id_column)
        return self._as_index(ids) if isinstance(ids, np.ndarray) else None

    def text_ids(self) -> pd.Index:
        """The loaded ids as text."""
        if self.id_column is None:
            return pd.RangeIndex(1, len(self) + 1, name=ROW)
        ids = self.fetch(self.text(self.id_column))
        if blank := np.count_nonzero(ids == ""):
            raise ValueError(f"{self.path} has {blank:,} records with no id in {self.id_column!r}")
        return self._as_index(ids)

    def frame(self, ids: pd.Index) -> pd.DataFrame:
        """The wanted columns, indexed by the ids."""
        if self.id_column and self.wanted.get(self.id_column) is columns.field:
            del self.wanted[self.id_column]
        values = {name: read(self, name) for name, read in self.wanted.items()}
        return pd.DataFrame(values, ids, copy=False)

    def _as_index(self, ids: checks.Array) -> pd.Index:
        """An index would keep the hash table by which it finds repeats, so a series looks."""
        if len(repeated := ids[pd.Series(ids, dtype=ids.dtype, copy=False).duplicated()]):
            raise ValueError(
                f"column {self.id_column!r} of {self.path} repeats some ids, such as "
                f"{checks.examples(pd.unique(repeated))}. If it does not hold the ids, "
                "name the column that does with --a-id or --b-id"
            )
        return pd.Index(ids, ids.dtype, name=self.id_column, copy=False)

    def _named_id(self, named_in_pairs: str) -> str | None:
        """The column named as in the pairs, with or without a side such as _a, or else id."""
        words = name_key(named_in_pairs).split()
        as_in_pairs = filter(self.has, map(" ".join, (words, words[:-1], words[1:])))
        found = [*filter(self.could_be_ids, map(self.own_name, as_in_pairs))]
        found += map(self.own_name, filter(self.has, ["id", "unique_id"]))
        return found[0] if found else None

    def _first_id(self) -> str:
        """The first column, unless it may only number the rows."""
        first, *others = map(str, self.sample.columns)
        values = list(self.sample.iloc[:, 0])
        if not others:
            return first
        if is_unnamed(first) and all(value.isdecimal() for value in values):
            return others[0]
        numbers_rows = count_up(values) and values[0] in ("0", "1") and "id" not in first.casefold()
        numbers_rows |= bool(ROW_NAMES.fullmatch(plain_name(first)))
        is_variable = self.wanted.get(others[0], columns.field) is not columns.field
        if numbers_rows and self.could_be_ids(others[0]) and not is_variable:
            raise ValueError(
                f"column {first!r} of {self.path} may only number the rows, with the ids in "
                f"{others[0]!r}; name the column of ids with --a-id or --b-id"
            )
        return first
