"""One of the two files that were linked, and the ids by which the pairs refer to its records.

Ids are compared in the database, or as integers. A million of them as Python strings, once for the
file and once for the pairs, would take most of a command's time and memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import FEW_VALUES
from linkcorr.analysis.columns import are_amounts
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.files.labels import Treatment
from linkcorr.files.layout import name_key
from linkcorr.files.numbers import count_up
from linkcorr.files.records import Records, is_unnamed
from linkcorr.files.typed import Typed, read_typed
from linkcorr.intake.columns import name_words, plain_name
from linkcorr.intake.identity import ROW
from linkcorr.intake.ids import ROW_NAMES

_NEARLY_ALL = 0.9
"""A column is an identifier if this share of the records have a value of their own."""


@dataclass
class LinkedFile:
    """A file, its column of ids if that is known, and the other columns that are wanted of it.

    Each kind of column is read in its own way. ``labels`` are the categories of a table, and those
    that are ``tabulated`` must not be amounts. ``numbers`` and ``groups`` make a survey's design.
    ``texts`` are only shown or compared. ``variables`` get whatever type they have, unless they are
    named in ``categories``, and `frame` leaves them in ``typed``.
    """

    path: Path
    records: Records
    id_column: str | None = None
    labels: dict[str, Treatment] = field(default_factory=dict)
    tabulated: Sequence[str] = ()
    numbers: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    typed: dict[str, Typed] = field(default_factory=dict)
    for_model: bool = False

    def could_be_ids(self, name: str) -> bool:
        """Whether the file has a column so named, and its first values are all different."""
        return name in self.records.named and not self.records.sample[name].duplicated().any()

    def load(self, named_in_pairs: str, *, row_numbers: bool) -> None:
        """Settle which column holds the ids, and read it with the others.

        If the pairs hold row numbers, the file may do without ids.
        """
        key = self.id_column or self._named_id(named_in_pairs)
        if key is None and not row_numbers:
            key = self._first_id()
        self.load_with_ids(key, row_numbers=row_numbers)

    def load_with_ids(self, key: str | None, *, row_numbers: bool) -> None:
        """Read the wanted columns, and the ids from the column ``key`` if there is one."""
        self.id_column = key and self.records.own_name(key)
        wanted = [*filter(None, [key]), *self.labels, *self.numbers, *self.groups]
        wanted += [*self.texts, *self.variables]
        self.records.load(wanted or self.records.names[:1])
        if row_numbers and self.records.empty_rows > 0:
            raise ValueError(
                f"{self.path} has empty rows, so its row numbers are unclear. Delete them if the "
                "linker did not count them, or else put something in them"
            )

    def whole_ids(self) -> pd.Index | None:
        """The loaded ids if they are all integers, or row numbers if there are no ids."""
        if self.id_column is None:
            return pd.RangeIndex(1, len(self.records) + 1, name=ROW)
        numbers = _all_whole(self.records, self.id_column)
        return None if numbers is None else pd.Index(numbers, name=self.id_column, copy=False)

    def text_ids(self) -> pd.Index:
        """The loaded ids as text."""
        if self.id_column is None:
            return pd.RangeIndex(1, len(self.records) + 1, name=ROW)
        ids = self.records.text(self.id_column)
        if blank := np.count_nonzero(ids == ""):
            raise ValueError(f"{self.path} has {blank:,} records with no id in {self.id_column!r}")
        return pd.Index(ids, dtype=object, name=self.id_column, copy=False)

    def frame(self, ids: pd.Index) -> pd.DataFrame:
        """The loaded columns, indexed by the ids."""
        if ids.has_duplicates:
            raise ValueError(
                f"column {self.id_column!r} of {self.path} repeats some ids, such as "
                f"{checks.examples(ids[ids.duplicated()].unique())}. If it does not hold the ids, "
                "name the column that does with --a-id or --b-id"
            )
        records = self.records
        for name in self.tabulated:
            self._refuse_amounts(name)
        records.check_variables(list(self.labels), len(ids))
        self.typed = {name: self._variable(name) for name in self.variables}
        texts = [name for name in self.texts if name not in (*self.labels, self.id_column)]
        columns: dict[str, object] = {x: records.text(x, None, labelled=True) for x in texts}
        columns |= {name: records.groups(name) for name in self.groups}
        columns |= {name: records.numbers(name) for name in self.numbers}
        columns |= {name: records.labels(name, how).array for name, how in self.labels.items()}
        columns |= {name: column.values for name, column in self.typed.items()}
        return pd.DataFrame(columns, ids, copy=False)

    def _refuse_amounts(self, name: str) -> None:
        """Codes with leading zeros are no amounts, and ids have their own refusal."""
        records = self.records
        if "id" in name_words(name) or records.own_name(name) == self.id_column:
            return
        labels = records.cells(name).cat.categories.to_series()
        numbers = pd.to_numeric(labels.str.replace(",", "."), errors="coerce").dropna().to_numpy()
        has_codes = labels.str.fullmatch("0[0-9]+").any()
        if 2 * len(numbers) > len(labels) and not has_codes and are_amounts(numbers):
            raise ValueError(
                f"{name!r} is a number with {len(numbers):,} values, too many for a table. For its "
                f'means, use linkcorr regress with --formula "{name} ~ 0 + C(GROUP)". If its '
                "values are codes, pass --exact-labels"
            )

    def _variable(self, name: str) -> Typed:
        """A column for a linked data set, which is to hold no ids."""
        records, column = self.records, self.records.column(name)
        key = "NULL" if self.id_column is None else records.column(self.id_column)
        [(is_own_id, filled, distinct)] = records.query(f"""
            SELECT bool_and(trim({column}) = trim({key})), count(*), count(DISTINCT {column})
            FROM {records.table} WHERE trim({column}) NOT IN ('', 'NA')""")
        refusal = ValueError(
            f"column {name!r} of {self.path} identifies the records, and linked data hold no ids; "
            "leave it out"
        )
        if is_own_id and (distinct == len(records) or int(distinct) > FEW_VALUES):
            raise refusal
        as_categories = name in self.categories
        typed = read_typed(records, name, as_categories=as_categories, for_model=self.for_model)
        could_be_ids = typed.kind in ("categories", "codes") or "id" in name_words(name)
        if could_be_ids and int(distinct) > max(FEW_VALUES, _NEARLY_ALL * int(filled)):
            raise refusal
        return typed

    def _named_id(self, named_in_pairs: str) -> str | None:
        """The column named as in the pairs, with or without a side such as _a, or else id."""
        words = name_key(named_in_pairs).split()
        as_in_pairs = [" ".join(part) for part in (words, words[:-1], words[1:])]
        for name in as_in_pairs:
            if self.records.has(name) and self.could_be_ids(self.records.own_name(name)):
                return name
        return next(filter(self.records.has, ["id", "unique_id"]), None)

    def _first_id(self) -> str:
        """The first column, unless it may only number the rows."""
        sample = self.records.sample
        first, *others = map(str, sample.columns)
        values = list(sample.iloc[:, 0])
        if is_unnamed(first) and others and all(value.isdecimal() for value in values):
            return others[0]
        numbers_rows = count_up(values) and values[0] in ("0", "1") and "id" not in first.casefold()
        numbers_rows |= bool(ROW_NAMES.fullmatch(plain_name(first)))
        if (
            numbers_rows
            and others
            and others[0] not in self.labels
            and self.could_be_ids(others[0])
        ):
            raise ValueError(
                f"column {first!r} of {self.path} may only number the rows, with the ids in "
                f"{others[0]!r}; name the column of ids with --a-id or --b-id"
            )
        return first


def as_integers(pairs: Records, name: str) -> pd.Series:
    """A loaded column of the pairs as integers. Anything else stays as it is, to be reported."""
    if (numbers := _all_whole(pairs, name)) is not None:
        return pd.Series(numbers, copy=False)
    number = _whole_number(pairs.column(name))
    ids = pairs.fetch(f"coalesce({number}, 0)").astype(object)
    others = pairs.fetch(f"{number} IS NULL")
    ids[others] = _blanks_as_none(pairs.text(name)[others], ("", "NA"))
    return pd.Series(ids, dtype=object)


def as_codes(pairs: Records, name: str, files: Sequence[tuple[LinkedFile, pd.Index]]) -> pd.Series:
    """A loaded column of the pairs as codes into the ids of a file that has them all, or text."""
    for file, ids in files:
        records = file.records
        found = pairs.arrays(f"""
            SELECT pair.rowid AS pair, record.rowid AS record
            FROM {pairs.table} pair JOIN {records.table} record
            ON trim(pair.{pairs.column(name)}) = trim(record.{records.column(str(ids.name))})
            """)
        if len(found["pair"]) == len(pairs):
            codes = np.empty(len(pairs), dtype=np.int64)
            codes[pairs.positions(found["pair"])] = records.positions(found["record"])
            return pd.Series(pd.Categorical.from_codes(codes, ids))
    na_is_an_id = any("NA" in ids for _, ids in files)
    blanks = ("",) if na_is_an_id else ("", "NA")
    return pd.Series(_blanks_as_none(pairs.text(name), blanks), dtype=object)


def _blanks_as_none(ids: Array, blanks: Sequence[str]) -> Array:
    """An outer join leaves an id empty, which R writes as NA."""
    ids[np.isin(ids, blanks)] = None
    return ids


def _whole_number(column: str) -> str:
    """SQL for a cell as an integer, if it is written as one. pandas adds .0 beside missing ids."""
    number = f"try_cast({column} AS BIGINT)"
    return f"""CASE WHEN {column} = {number}::VARCHAR THEN {number}
        WHEN trim({column}) IN ({number}::VARCHAR, {number} || '.0') THEN {number} END"""


def _all_whole(records: Records, name: str) -> Array | None:
    """A loaded column as integers, or None if it holds anything else."""
    query = f"SELECT {_whole_number(records.column(name))} AS number FROM {records.table}"
    if records.query(f"{query} LIMIT 1") == [(None,)]:
        return None
    numbers = records.arrays(query)["number"]
    return None if np.ma.is_masked(numbers) else np.asarray(numbers)
