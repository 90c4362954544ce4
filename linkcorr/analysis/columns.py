"""The columns of a linked data set, and the terms by which its weights see them."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property, reduce
from itertools import chain
from operator import mul
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import Basis, bases_of, narrow
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, Ends, Side
from linkcorr.tables.crosstab import Names, Variable, listed

Source: TypeAlias = Side | Literal["pair"]
"""Where a column has its values: in the records of a file, or in the pairs."""

Records: TypeAlias = Mapping[Source, Array]
"""For some rows, the record of each in every source, or -1 where it has none."""

Files: TypeAlias = Mapping[Side, pd.DataFrame]

_RESERVED = ("weight", "matched", "stratum", "cluster")
"""The columns that a linked data set may add to the user's."""


_MOST_CODES, _MOST_FRACTIONS = 1000, 100
"""Values of a number in a table: if all are whole, and if not."""


class Outcome(Enum):
    """What can stand in place of a column's name."""

    MATCHED = "matched"

    def __repr__(self) -> str:
        return "lc.MATCHED"


MATCHED = Outcome.MATCHED
"""In place of a column: whether a record of the other file has a match. It gives the categories
"matched" and "unmatched", as for a cohort that is linked to a death register."""


def records_of(pairs: Ends, places: Array, keep: Side | None, among: int) -> dict[Source, Array]:
    """Of some pairs, at their ``places`` among so many; and then of a kept file as unmatched."""
    records: dict[Source, Array] = {"a": pairs.a.record, "b": pairs.b.record, "pair": places}
    if keep is None:
        return records
    own = np.arange(pairs.ends[keep].size)
    unmatched = {keep: own, OTHER[keep]: np.full(len(own), -1), "pair": among + own}
    return {source: np.append(x, unmatched[source]) for source, x in records.items()}


@dataclass(frozen=True, eq=False)
class Column:
    """The ``values`` for each record of a ``source``. They keep the name that they had there."""

    source: Source
    values: pd.Series

    @cached_property
    def categories(self) -> Variable:
        """Each value as one. Missing values are one too."""
        variable = Variable.of(self.values)
        return Variable(narrow(variable.codes), variable.labels)

    @classmethod
    def of(cls, function: Callable[[Records], pd.Series], pairs: Ends, keep: Side | None) -> Self:
        """A function's values for the pairs, and then for a kept file's records as unmatched.

        It is also tried on every record of each file, with some partner. That shows whether it is
        a column of one file, and gives its values there.
        """
        records = records_of(pairs, np.arange(len(pairs)), keep, len(pairs))
        rows, every = len(records["pair"]), np.arange(max(pairs.a.size, pairs.b.size))
        sizes = {"a": pairs.a.size, "b": pairs.b.size, "pair": len(pairs)}
        records = {source: np.append(x, every % sizes[source]) for source, x in records.items()}
        values = function(records)
        for side, end in pairs.ends.items():
            own = values.iloc[rows : rows + end.size].reset_index(drop=True)
            if pd.Series(own.array.take(records[side], allow_fill=True)).equals(values):
                return cls(side, own)
        return cls("pair", values.iloc[:rows])


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns ``by_name``, and for each source the ``terms`` that the weights learn from."""

    by_name: dict[Hashable, Column]
    terms: dict[Source, list[Basis]]

    @classmethod
    def of(cls, files: Files, wanted: Mapping[Side, Names], *, categories: bool = False) -> Self:
        """Some columns of each file. A list within the list is also crossed.

        With ``categories``, every value of a number is a category.
        """
        values: dict[Side, dict[Hashable, Column]] = {"a": {}, "b": {}}
        terms: dict[Source, list[Basis]] = {"a": [], "b": [], "pair": []}
        for side, file in files.items():
            bases: dict[Hashable, list[Basis]] = {}
            for entry in listed(wanted[side], file, f"file {side}", empty=True):
                group = listed(entry, file, f"file {side}")
                for name in group:
                    if name not in bases:
                        # A table reads its columns at once, so it needs no copy.
                        column = values[side][name] = _column(file, name, side, copy=not categories)
                        bases[name] = (
                            [_of_a_table(column)] if categories else bases_of(column.values)
                        )
                if len(group) > 1:
                    terms[side].append(reduce(mul, [bases[name][-1] for name in group]))
            terms[side][:0] = chain(*bases.values())

        ambiguous = (values["a"].keys() & values["b"].keys()) | set(_RESERVED)
        by_name: dict[Hashable, Column] = {}
        for side, own in values.items():
            for name, column in own.items():
                heading = f"{side}_{name}" if name in ambiguous else name
                if heading in by_name:
                    raise ValueError(f"two columns would be named {heading!r}; rename one of them")
                by_name[heading] = column
        return cls(by_name, terms)

    @classmethod
    def of_table(cls, files: Files, rows: Names, cols: Names, blocks: Names | None) -> Self:
        """Those of one table: categories, crossed within each file."""
        within = None if blocks is None else counted_file(rows, cols) or file_with(files, blocks)
        wanted: dict[Side, Any] = {}
        for (side, file), names in zip(files.items(), (rows, cols), strict=True):
            own = [] if names is MATCHED else listed(names, file, f"file {side}")
            if side == within:
                own = [*dict.fromkeys([*listed(blocks, file, f"file {side}"), *own])]
            wanted[side] = [own] if own else []
        return cls.of(files, wanted, categories=True)

    def named(self, name: Hashable) -> list[Column]:
        """The columns that a name could mean."""
        return [
            x
            for x in self.by_name.values()
            if name in (x.values.name, f"{x.source}_{x.values.name}")
        ]

    def find(self, name: Hashable, side: Side | None = None) -> Column:
        """By its name here, or in its file. Where both files have it, that of ``side``."""
        found = self.named(name)
        if side is None and name not in self.by_name and len(found) > 1:
            raise ValueError(f"both files have {name!r}; write 'a_{name}' or 'b_{name}'")
        if found:
            return min(found, key=lambda x: (x.values.name != name, x.source != side))
        if name is MATCHED or name == "matched":
            raise ValueError(
                'to analyse having a match, give keep="a" or keep="b" to matches.link, and name '
                'the column "matched"'
            )
        raise ValueError(
            f"the linked data have no column {name!r}, so their weights have not seen it. They "
            f"have {checks.examples(self.by_name, 40)}; name it in matches.link as well"
        )

    def sees(self, source: Source, basis: Basis) -> bool:
        """Whether the weights have seen some functions of a source's records."""
        constant = basis.codes.min() == basis.codes.max()
        return constant or any(term.holds(basis) for term in self.terms[source])

    def deriving(
        self, name: str, function: Callable[[pd.DataFrame], Any], pairs: Ends, keep: Side | None
    ) -> Self:
        """With one more column, which is a function of a frame of the others."""
        if name in _RESERVED:
            raise ValueError(
                f"the linked data keep the name {name!r} for themselves; choose another"
            )
        if not callable(function):
            raise ValueError(f"{name} must be a function of the frame, such as lambda d: d.x > 0")
        try:
            column = Column.of(
                lambda x: self.frame(x).assign(**{name: function})[name], pairs, keep
            )
        except (AttributeError, KeyError) as error:
            raise ValueError(
                f"{name} cannot be derived: {error}. The columns are "
                f"{checks.examples(self.by_name, 40)}"
            ) from error
        learnt = self.learning([[column]], [], len(pairs))
        return replace(learnt, by_name=self.by_name | {name: column})

    def learning(
        self, terms: Sequence[Sequence[Column]], outcome: Sequence[Column], pairs: int
    ) -> Self:
        """With terms that see the columns of each term together, wherever they share a source.

        A term that spans both files modifies the association, so it must be seen with the outcome
        too. Of a column of the pairs, only the first so many values need weights.
        """
        learnt = replace(self, terms={source: [*own] for source, own in self.terms.items()})
        for term in [*terms, *([column] for column in outcome)]:
            together = [*term, *outcome] if len({x.source for x in term}) > 1 else term
            for source in dict.fromkeys(x.source for x in together):
                own = [x for x in together if x.source == source]
                if len(own) == 1 and own[0] in self.by_name.values():
                    continue
                bases = [
                    bases_of(x.values.iloc[: pairs if source == "pair" else None]) for x in own
                ]
                for basis in [*chain(*bases), reduce(mul, [finest for *_, finest in bases])]:
                    if not learnt.sees(source, basis):
                        learnt.terms[source].append(basis)
        return learnt

    def frame(self, records: Records) -> pd.DataFrame:
        """A row for each of some records of every source. The record -1 has missing values."""
        columns = {
            name: column.values.array.take(records[column.source], allow_fill=True)
            for name, column in self.by_name.items()
        }
        return pd.DataFrame(columns, pd.RangeIndex(len(records["a"])))


def counted_file(rows: Names, cols: Names) -> Side | None:
    """The file whose records are counted as matched or not, if one side is `MATCHED`."""
    if rows is MATCHED and cols is MATCHED:
        raise ValueError("only one of rows and cols can be lc.MATCHED; name a column as well")
    if cols is MATCHED:
        return "a"
    return "b" if rows is MATCHED else None


def file_with(files: Files, columns: Names) -> Side:
    """The file that has some columns: a, or else b."""
    names = listed(columns, files["a"], "the files")
    in_a, in_b = (set(names) <= set(files[side].columns) for side in ("a", "b"))
    return "b" if in_b and not in_a else "a"


def are_amounts(distinct: Array) -> bool:
    """Numbers may be codes, but thousands of values or many fractions are amounts."""
    return len(distinct) > (_MOST_FRACTIONS if (distinct % 1).any() else _MOST_CODES)


def _of_a_table(column: Column) -> Basis:
    values = column.values
    if values.dtype.kind in "iuf":
        distinct = values.dropna().unique()
        if are_amounts(distinct):
            raise ValueError(
                f"{values.name!r} is a number with {len(distinct):,} values, too many for a table. "
                f"For its average by group, use matches.link(...).mean({values.name!r}, by=...). "
                "To tabulate it, make classes with pd.cut; or if the values are codes, make them "
                "text or pandas categories"
            )
    return Basis.of_codes(column.categories.codes)


def _column(file: pd.DataFrame, name: Hashable, side: Side, *, copy: bool) -> Column:
    """Without the ids."""
    if isinstance(name, str) and name.lower() == "matched" and name not in file:
        raise ValueError(f"file {side} has no column {name!r}; did you mean lc.MATCHED?")
    column = checks.column(file, name, f"file {side}")
    return Column(side, pd.Series(column.array, name=column.name, dtype=column.dtype, copy=copy))
