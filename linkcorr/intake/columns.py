"""The names of the columns of a linker's output, and the kinds of value that they hold."""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array

ROW_NUMBERS = {"reclin2": (".x", ".y"), "fastLink": ("inds.a", "inds.b")}
"""The columns in which linkers write row numbers, from 1, in place of ids."""

SAMPLE = 1000
"""The number of first rows that show what kind of values a column has."""

SIDES = (("a", "b"), ("x", "y"), ("l", "r"), ("left", "right"), ("1", "2"))
"""How the names of columns may mark the two files."""


class Fields(NamedTuple):
    """The plain names of the columns of each file, which pairs that come of a merge have too."""

    a: set[str]
    b: set[str]

    @classmethod
    def of(cls, a: Iterable[Hashable], b: Iterable[Hashable]) -> Self:
        """From the names as they are spelt."""
        return cls(set(map(plain_name, a)), set(map(plain_name, b)))

    def has(self, name: Hashable) -> bool:
        """Whether either file has such a column."""
        return plain_name(name) in self.a | self.b


def first_named(frame: pd.DataFrame, known: Iterable[Hashable]) -> Hashable | None:
    """The column with the first of the known names that occurs, in any letter case."""
    columns = {plain_name(name): name for name in frame.columns}
    return next((columns[name] for name in map(plain_name, known) if name in columns), None)


def column_of(frame: pd.DataFrame, name: Hashable) -> pd.Series | None:
    """The one column with this name, in any letter case."""
    found = [k for k, own in enumerate(frame.columns) if plain_name(own) == plain_name(name)]
    return frame.iloc[:, found[0]] if len(found) == 1 else None


def as_numbers(values: pd.Series) -> Array | None:
    """A column's numbers or truth values, which may be text; or None if it has anything else."""
    if pd.api.types.is_numeric_dtype(values):
        return np.asarray(values.to_numpy(float, na_value=np.nan))
    words = values.astype(object).map(str).str.strip().str.casefold().str.replace(",", ".")
    words = words.replace({"true": "1", "false": "0"})
    numbers = pd.to_numeric(words, errors="coerce")
    is_missing = values.isna() | words.isin(["", "na", "nan"])
    return numbers.to_numpy(float) if (numbers.notna() | is_missing).all() else None


def name_words(name: Hashable) -> list[str]:
    """The words of a name such as id_a, idA or id1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def plain_name(name: Hashable) -> str:
    """A name without regard to letter case, with _ for a space, a hyphen or R's dot."""
    return re.sub(r"[\s.-]+", "_", str(name).strip().casefold())


def is_logical(values: pd.Series) -> bool:
    """Whether a column has only True and False."""
    return {str(value).lower() for value in values.dropna().unique()} <= {"true", "false"}


def row_number_columns(frame: pd.DataFrame) -> tuple[str, str] | None:
    """The two columns of row numbers, if reclin2 or fastLink wrote the frame."""
    return next((names for names in ROW_NUMBERS.values() if set(names) <= set(frame.columns)), None)
