"""The variables of an analysis, the rows that it uses, and weights that have seen its terms."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from linkcorr.analysis.basis import Basis, bases_of
from linkcorr.analysis.columns import Column
from linkcorr.analysis.estimation import Analysis, Estimation, Result
from linkcorr.analysis.rows import Rows
from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.tables.crosstab import Names, Variable, listed

_NUMBERS = ("boolean", "integer", "floating", "mixed-integer-float")

ANYONE = 0.5
"""Rows that together count for less than this are more likely nobody than somebody."""

LEARNT = "The weights were fitted again, with the terms of this analysis that they had not seen."


@dataclass(frozen=True, eq=False)
class Analysed:
    """The places of the rows that an analysis has ``used``, and ``data`` that have seen it."""

    data: Rows
    used: Array
    remarks: list[str]

    @classmethod
    def of(
        cls,
        data: Rows,
        known: Array,
        terms: Sequence[Sequence[Column]],
        outcome: Sequence[Column],
        *,
        every_category: bool = False,
    ) -> Self:
        """The rows whose values are ``known``, but for categories that only unlikely pairs have.

        Perfect links would probably lack such a category, and its figure would rest on nothing.
        """
        seen = having_seen(data, terms, outcome)
        used, remarks = places(known), [] if seen.model is data.model else [LEARNT]
        columns = {id(x.values): x for term in terms for x in term if is_category(x.values)}
        for column in () if every_category else columns.values():
            group = groups_of(seen, [column], used)
            size, links = (np.bincount(group.codes, x[used]) for x in (seen.counts, seen.observed))
            if (unlikely := (size < ANYONE) & (links == 0)).any() and not unlikely.all():
                used = used[~unlikely[group.codes]]
                remarks.append(
                    f"Left out, since only unlikely pairs have them: {unlikely.sum():,} of the "
                    f"categories of {checks.examples([column.values.name])}."
                )
        return cls(seen, used, remarks)

    def result(
        self,
        analysis: Analysis,
        labels: pd.Index,
        title: str,
        kind: Callable[..., Result],
        remarks: Sequence[str] = (),
    ) -> Result:
        """Of an analysis of these rows."""
        remarks = [*self.remarks, *remarks]
        return Estimation(self.data, self.used, analysis, labels, title, kind, remarks).result()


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
    source, values = data.columns.find(name)
    return np.append(numbers(values, role), np.nan)[data.records[source]]


def places(known: Array) -> Array:
    """Those of the rows whose values are known."""
    if not known.any():
        raise ValueError("every row has a missing value")
    return np.flatnonzero(known)


def is_category(values: pd.Series) -> bool:
    """Text and pandas categories are. Numbers and booleans that are held as objects are not."""
    return values.dtype.kind == "O" and infer_dtype(values) not in _NUMBERS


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


def having_seen(data: Rows, terms: Sequence[Sequence[Column]], outcome: Sequence[Column]) -> Rows:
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
