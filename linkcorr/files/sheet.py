"""A file of any format as columns, which a query can read without loading the file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from unicodedata import normalize

import pandas as pd

Row = tuple[str, ...]
"""The cells of a row. In a text file, a row has as many as it was typed with."""

HEAD = 1000
FOOT = 30


@dataclass(frozen=True)
class ValueLabels:
    """The label ``of`` each code, in their order, and the labels of the ``missing`` values.

    The cells hold the codes. Only a missing value, which is no number, is there as its label.
    """

    of: Mapping[str, str] = field(default_factory=dict)
    missing: Sequence[str] = ()

    def shown(self, cell: str) -> str:
        """A cell's label, or else the cell."""
        text = tidy(cell)
        return self.of.get(text, text)


@dataclass(frozen=True)
class Sheet:
    """The cells of a file: ``length`` rows, or lines of text, of at most ``width`` cells.

    ``source(columns)`` is SQL for a table that has at least those columns, as c0, c1 and so on.
    They are text, unless the format has ``types`` for them. ``head`` and ``foot`` are the first and
    the last rows, as text. If the format keeps the ``names`` of the columns apart, every row is a
    record; otherwise they are in some row.
    """

    name: str
    width: int
    length: int
    source: Callable[[Sequence[int]], str]
    head: Sequence[Row]
    foot: Sequence[Row] = ()
    names: Row | None = None
    separator: str | None = None
    value_labels: Mapping[int, ValueLabels] = field(default_factory=dict)
    types: Mapping[int, str] = field(default_factory=dict)


def tidy(text: str | None) -> str:
    """A cell without the spaces around it, and with one way of storing each accent."""
    return normalize("NFC", (text or "").strip())


def as_text(value: object) -> str:
    """A stored value as it would be typed: a whole number has no .0, and a date no midnight."""
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, str):
        return value
    return str(value).removesuffix(".0").removesuffix(" 00:00:00")


def text_sql(column: str, stored_type: str) -> str:
    """The same in SQL. A whole number reads the same whether it is an integer or a float."""
    text = f"{column}::VARCHAR"
    if stored_type in ("FLOAT", "DOUBLE"):
        text = rf"CASE WHEN NOT isnan({column}) THEN regexp_replace({text}, '\.0$', '') END"
    return f"coalesce({text}, '')"
