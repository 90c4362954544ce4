"""The columns of an analysis as it needs them: as numbers, or as groups of rows."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from linkcorr.analysis.columns import Column
from linkcorr.analysis.rows import Rows
from linkcorr.common import limits
from linkcorr.common.checks import Array
from linkcorr.tables.crosstab import Names, Variable, listed

_NUMBERS = ("boolean", "integer", "floating", "mixed-integer-float")


def numbers(values: pd.Series, role: str) -> Array:
    """As floats, with NaN where they are missing. True is 1."""
    known = values.dropna().infer_objects()
    if known.dtype.kind in "mM":
        raise ValueError(
            f"{role} {values.name!r} holds dates or durations; make a number of it with assign, as "
            "in lambda d: (d.end - d.start).dt.days / 365.25"
        )
    if known.dtype.kind not in "biuf" and len(known):
        [example] = known.head(1)
        raise ValueError(
            f"{role} {values.name!r} must hold numbers, or True and False, but has the category "
            f"{example!r}. For yes or no, derive it with assign, as in "
            f"lambda d: d[{values.name!r}] == {example!r}"
        )
    floats = np.full(len(values), np.nan)
    floats[values.notna()] = known.to_numpy(float)
    if np.isinf(floats).any():
        raise ValueError(f"{role} {values.name!r} has an infinite value")
    return floats


def number_of_rows(data: Rows, name: Hashable, role: str) -> Array:
    """A column of numbers, for each row."""
    column = data.columns.find(name)
    return np.append(numbers(column.values, role), np.nan)[data.records[column.source]]


def some(known: Array) -> Array:
    """Whether each row has its values, which some must have."""
    if not known.any():
        raise ValueError("every row has a missing value")
    return known


def is_category(values: pd.Series) -> bool:
    """Text and pandas categories are. Numbers and booleans that are held as objects are not."""
    return values.dtype.kind == "O" and infer_dtype(values) not in _NUMBERS


def as_category(column: Column) -> Column:
    """With each value as a category, of which there must not be too many."""
    values = column.values
    if (distinct := values.nunique()) > limits.TERMS:
        raise ValueError(
            f"{values.name!r} has {distinct:,} values, too many for a category (the limit is "
            f"{limits.TERMS:,}). Use it as a number, or make classes of it with assign and pd.cut"
        )
    return (
        Column(column.source, values.astype("category")) if values.dtype.kind in "iufmM" else column
    )


def categories(data: Rows, names: Names | None) -> list[Column]:
    """The columns that make groups."""
    found = [] if names is None else listed(names, data.columns.by_name, "the linked data")
    return [as_category(data.columns.find(name)) for name in found]


def groups_of(data: Rows, columns: Sequence[Column], used: Array) -> Variable:
    """Each used row's group. Missing values are a category, and with no columns there is one."""
    if not columns:
        return Variable(np.zeros(used.sum(), dtype=np.intp), pd.Index(["all"]))
    parts = [x.categories.take(data.records[x.source][used], "category") for x in columns]
    return Variable.product(parts).in_use()
