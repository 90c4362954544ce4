"""The variables of an analysis: their values in the rows, and whether the weights have seen them."""

from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from operator import mul

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import Basis, bases_of
from linkcorr.analysis.columns import Column
from linkcorr.analysis.rows import Rows
from linkcorr.common import limits
from linkcorr.common.checks import Array
from linkcorr.tables.crosstab import Names, Variable, listed

LEARNT = "The weights were fitted again, with the terms of this analysis that they had not seen."


def numbers(values: pd.Series, role: str) -> Array:
    """As floats, with NaN where they are missing. True is 1."""
    known = values.dropna().infer_objects()
    if known.dtype.kind in "mM":
        raise ValueError(
            f"{role} {values.name!r} holds dates or durations; make a number of it with assign, as "
            "in lambda d: (d.end - d.start).dt.days / 365.25"
        )
    if known.dtype.kind not in "biuf" and len(known):
        example = known.iloc[0]
        raise ValueError(
            f"{role} {values.name!r} must hold numbers, or True and False, but has {example!r}. For "
            f"yes or no, derive it with assign, as in lambda d: d[{values.name!r}] == {example!r}"
        )
    floats = np.full(len(values), np.nan)
    floats[values.notna()] = known.to_numpy(float)
    if np.isinf(floats).any():
        raise ValueError(f"{role} {values.name!r} has an infinite value")
    return floats


def number_of_rows(data: Rows, name: Hashable, role: str) -> Array:
    """A column of numbers, for each row."""
    source, values = data.columns.find(name)
    return np.append(numbers(values, role), np.nan)[data.records[source]]


def complete(*columns: Array) -> Array:
    """The places of the rows in which no value is missing."""
    used = np.flatnonzero(~np.isnan(columns).any(axis=0))
    if not len(used):
        raise ValueError("every row has a missing value")
    return used


def as_category(column: Column) -> Column:
    """With each value as a category, of which there must not be too many."""
    source, values = column
    if (distinct := values.nunique()) > limits.TERMS:
        raise ValueError(
            f"{values.name!r} has {distinct:,} values, too many for a category (the limit is "
            f"{limits.TERMS:,}). Use it as a number, or make classes of it with assign and pd.cut"
        )
    return Column(source, values.astype("category") if values.dtype.kind in "iufmM" else values)


def categories(data: Rows, names: Names | None) -> list[Column]:
    """The columns that make groups."""
    found = [] if names is None else listed(names, data.columns.by_name, "the linked data")
    return [as_category(data.columns.find(name)) for name in found]


def groups_of(data: Rows, columns: Sequence[Column], used: Array) -> Variable:
    """Each used row's group. Missing values are a category, and with no columns there is one."""
    if not columns:
        return Variable(np.zeros(len(used), dtype=np.intp), pd.Index(["all"]))
    parts = [
        Variable.of(values).take(data.records[source][used], "category")
        for source, values in columns
    ]
    return Variable.product(parts).in_use()


def having_seen(data: Rows, terms: Iterable[Sequence[Column]], outcome: Sequence[Column]) -> Rows:
    """With weights that have seen the columns of each term together, wherever they share a source.

    A term that spans both files modifies the association, so it must be seen with the outcome too.
    """
    columns, pairs = data.columns, len(data.prior.pairs)
    for term in [*terms, *([column] for column in outcome)]:
        together = [*term, *outcome] if len({column.source for column in term}) > 1 else term
        for source in dict.fromkeys(column.source for column in together):
            own = [values for x, values in together if x == source]
            if len(own) == 1 and columns.has(own[0]):
                continue
            bases = [bases_of(values.iloc[: pairs if source == "pair" else None]) for values in own]
            crossed: Basis = reduce(mul, [finest for *_, finest in bases])
            columns = columns.learning(
                source, [*(x for several in bases for x in several), crossed]
            )
    return data.with_columns(columns)


def remarks_on(seen: Rows, data: Rows) -> list[str]:
    """Whether the weights of ``seen`` are other than those of ``data``."""
    return [] if seen.model is data.model else [LEARNT]
