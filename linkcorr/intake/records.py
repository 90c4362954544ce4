"""Which records of a file some ids name, as positions from 0.

pandas keeps a hash table with any index that was searched, which can outweigh the pairs themselves.
So only a fresh view of a file's index is searched.
"""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.columns import first_named


def as_file(name: str, file: object) -> pd.DataFrame:
    """A frame that shares the user's columns. Anything else is refused."""
    if not isinstance(file, pd.DataFrame):
        raise ValueError(
            f"{name} must be a pandas DataFrame indexed by record id, not {type(file).__name__}; "
            "from polars or Arrow, use .to_pandas().set_index(...)"
        )
    return file.copy(deep=False)


def ids_of_file(name: str, file: pd.DataFrame) -> pd.Index:
    """A fresh view of its index, in which each record must have an id of its own."""
    ids = file.index[:].to_flat_index()
    if ids.hasnans:
        raise ValueError(f"file {name} has records with no id")
    if ids.has_duplicates:
        repeated = checks.examples(ids[ids.duplicated()].unique())
        raise ValueError(f"file {name} repeats some ids, such as {repeated}")
    return ids


def has_ids(file: pd.DataFrame) -> bool:
    """Whether its index does more than count the rows from 0."""
    return file.index.name is not None or not file.index.equals(pd.RangeIndex(len(file)))


def with_index(file: pd.DataFrame, column: Hashable) -> pd.DataFrame:
    """Indexed by a column if it has one so named. In pandas 2, ``set_index`` copies the others."""
    if column in file.columns:
        file = file.copy(deep=False)
        file.index = pd.Index(file.pop(column))
    return file


def indexed_by_id(name: str, file: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """The file, indexed by its column of ids unless it `has_ids`."""
    same_name = str(ids.name).casefold()
    column = first_named(file, [same_name, f"id_{name}", "id", "unique_id"])
    if has_ids(file) or column is None or not (ids := ids.dropna()).isin(file[column]).all():
        return file
    by_column = with_index(file, column)
    names_tell = str(column).casefold() in same_name
    if not names_tell and ids.isin(file.index).all() and not by_column.index.equals(file.index):
        raise ValueError(
            f"{ids.name!r} could refer to column {column!r} of file {name}, or to its index, which "
            f"counts the rows. Pass {name}.set_index({column!r}), or {name}.rename_axis('row')"
        )
    return by_column


def positions(index: pd.Index, ids: pd.Series) -> Array:
    """The position of each id in an index with no repeats, or -1."""
    if isinstance(ids.dtype, pd.CategoricalDtype):
        of_categories = positions(index, pd.Series(ids.cat.categories))
        return np.asarray(np.append(of_categories, np.int32(-1))[ids.array.codes])
    if isinstance(ids.array, pd.arrays.ArrowExtensionArray) and ids.dtype == index.dtype:
        # Arrow numbers the values itself, where pandas would make a Python string of each.
        codes = pd.factorize(pd.concat([pd.Series(index), ids], ignore_index=True))[0][len(index) :]
        codes[codes >= len(index)] = -1
    else:
        codes = index.get_indexer(pd.Index(ids, copy=False))
    return np.asarray(codes, dtype=np.int32)


def locate_ids(name: str, ids: pd.Series, file: pd.DataFrame, other: pd.DataFrame) -> Array:
    """The position of each id in its file, or -1 where it is missing."""
    places = positions(ids_of_file(name, file), ids)
    if len(unknown := ids[places < 0].dropna()):
        hint = f"Its ids look like {checks.examples(file.index)}"
        if ids.name is not None and len(unknown) > ids.count() / 2:
            hint += "; if other columns hold the ids, name them with ids="
        if ids.dropna().isin(other.index).all():
            hint = "They are all in the other file: are the two the wrong way round?"
        in_column = "" if ids.name is None else f" in {ids.name!r}"
        raise ValueError(
            f"{len(unknown):,} of the pairs have an id{in_column} that is not in file {name}, such "
            f"as {checks.examples(unknown.unique())}. {hint}"
        )
    return places


def locate_rows(name: str, numbers: pd.Series, file: pd.DataFrame, *, stated: bool) -> Array:
    """The same for row numbers from 1. Unless ``stated``, they must not be other records' ids."""
    ids = ids_of_file(name, file)
    rows = positions(pd.RangeIndex(1, len(file) + 1), pd.to_numeric(numbers, errors="coerce"))
    if not stated:
        as_ids = positions(ids, numbers)
        if numbers[as_ids < 0].isna().all() and (as_ids != rows).any():
            raise ValueError(
                f"reclin2 and fastLink write row numbers from 1 in {numbers.name!r}, but the index "
                f"of file {name} gives those numbers to other records. Use Pairs.from_reclin2 or "
                "Pairs.from_fastlink, or pass row_numbers=False if they refer to the index"
            )
    if len(wrong := numbers[rows < 0].dropna()):
        raise ValueError(
            f"{numbers.name!r} must hold row numbers of file {name}, from 1 to {len(file):,}, but "
            f"has {wrong.iloc[0]}. Is the file as the linker saw it?"
        )
    return rows
