"""Finding the records that the pairs name."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.columns import first_named


def check_file(name: str, file: object) -> None:
    """Refuse anything but a frame in which each record has an id of its own."""
    if not isinstance(file, pd.DataFrame):
        raise ValueError(
            f"{name} must be a pandas DataFrame indexed by record id, not {type(file).__name__}; "
            "from polars or Arrow, use .to_pandas().set_index(...)"
        )
    if file.index.to_flat_index().hasnans:
        raise ValueError(f"file {name} has records with no id")
    if file.index.has_duplicates:
        repeated = checks.examples(file.index[file.index.duplicated()].unique())
        raise ValueError(f"file {name} repeats some ids, such as {repeated}")


def indexed_by_id(name: str, file: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """The file, indexed by its column of ids if its index only counts the rows from 0."""
    if file.index.name is not None or not file.index.equals(pd.RangeIndex(len(file))):
        return file
    same_name = str(ids.name).casefold()
    column = first_named(file, [same_name, f"id_{name}", "id", "unique_id"])
    if column is None or not ids.isin(file[column]).all():
        return file
    by_column = file.set_index(column)
    names_tell = str(column).casefold() in same_name
    if not names_tell and ids.isin(file.index).all() and not by_column.index.equals(file.index):
        raise ValueError(
            f"{ids.name!r} could refer to column {column!r} of file {name}, or to its index, which "
            f"counts the rows. Pass {name}.set_index({column!r}), or {name}.rename_axis('row')"
        )
    check_file(name, by_column)
    return by_column


def locate_ids(name: str, ids: pd.Series, file: pd.DataFrame, other: pd.DataFrame) -> Array:
    """The position of each id in its file."""
    if isinstance(ids.dtype, pd.CategoricalDtype):
        places = file.index.get_indexer(ids.cat.categories)[ids.cat.codes.to_numpy()]
    else:
        places = file.index.get_indexer(pd.Index(ids, copy=False))
    if (unknown := places < 0).any():
        hint = f"Its ids look like {checks.examples(file.index)}"
        if ids.name is not None and unknown.mean() > 0.5:
            hint += "; if other columns hold the ids, name them with ids="
        if ids.isin(other.index).all():
            hint = "They are all in the other file: are the two the wrong way round?"
        raise ValueError(
            f"{unknown.sum():,} of the pairs have an id{_in_column(ids.name)} that is not in file "
            f"{name}, such as {checks.examples(ids[unknown].unique())}. {hint}"
        )
    return np.asarray(places, dtype=np.int64)


def _in_column(name: Hashable) -> str:
    return "" if name is None else f" in {name!r}"


def locate_rows(name: str, numbers: pd.Series, file: pd.DataFrame) -> Array:
    """The positions that row numbers from 1 stand for."""
    rows = checks.floats(f"the row numbers in {numbers.name!r}", numbers)
    if (wrong := (rows < 1) | (rows > len(file)) | (rows != np.floor(rows))).any():
        raise ValueError(
            f"{numbers.name!r} must hold row numbers of file {name}, from 1 to {len(file):,}, but "
            f"has {rows[wrong][0]:.15g}. Is the file as the linker saw it?"
        )
    return rows.astype(np.int64) - 1


def refuse_two_readings(name: str, numbers: pd.Series, file: pd.DataFrame) -> None:
    """Refuse row numbers that are also the ids of other records."""
    as_ids = file.index.get_indexer(pd.Index(numbers))
    if (as_ids >= 0).all() and (as_ids + 1 != numbers.to_numpy()).any():
        raise ValueError(
            f"reclin2 and fastLink write row numbers from 1 in {numbers.name!r}, but the index of "
            f"file {name} gives those numbers to other records. Use Pairs.from_reclin2 or "
            "Pairs.from_fastlink, or pass row_numbers=False if they refer to the index"
        )
