"""Which two columns of a linker's output hold the ids, and which records those name.

Names decide. Position decides only where nothing contradicts it, and the rest is refused.
"""

import re
from collections.abc import Collection, Hashable, Sequence

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.columns import (
    SAMPLE,
    SIDES,
    first_named,
    name_words,
    plain_name,
    row_number_columns,
)

_FEW_DATASETS = 5
ROW_NAMES = re.compile(r"x|rn|obs|rank|(row|pair)(_?(id|names?|nr|no|num|number))?")
"""Names of a column that numbers the rows. X is from R's read.csv."""

_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.1|index")


def find_ids(
    frame: pd.DataFrame,
    known_as: Sequence[Collection[Hashable]],
    taken: Collection[Hashable] = (),
) -> tuple[Hashable, Hashable]:
    """The columns with the ids in file a and in file b.

    ``known_as`` has, for each file, the names of the file and of its ids. ``taken`` are columns
    that hold something else.
    """
    if numbered := row_number_columns(frame):
        return numbered
    free = [name for name in frame.columns if name not in taken]
    if len(free) > 2 and is_unnamed(free[0]) and not is_unnamed(free[1]):
        free = free[1:]  # the row names that pandas and R write
    if len(free) < 2:
        raise ValueError("pairs must be a two-level MultiIndex, or a frame with two columns of ids")

    names_a, names_b = (set(map(plain_name, filter(None, names))) for names in known_as)
    return _by_name(free, names_a, names_b) or _by_position(frame, free, names_a, names_b)


def _by_name(
    free: Sequence[Hashable], names_a: set[str], names_b: set[str]
) -> tuple[Hashable, Hashable] | None:
    """The two columns that are marked by the files' own names, or else by a pair of sides."""
    id_words = {"id", *(word for name in names_a | names_b for word in name_words(name))}
    marks = [(names_a - names_b, names_b - names_a)]
    marks += [({left}, {right}) for left, right in SIDES]
    for mark_a, mark_b in marks:
        in_a = [name for name in free if _names_id(name, mark_a, id_words)]
        in_b = [name for name in free if _names_id(name, mark_b, id_words)]
        if len(in_a) == len(in_b) == 1 and in_a != in_b:
            return in_a[0], in_b[0]
    return None


def _by_position(
    frame: pd.DataFrame, free: Sequence[Hashable], names_a: set[str], names_b: set[str]
) -> tuple[Hashable, Hashable]:
    """The first two columns, turned round if one is marked as the other file's."""
    first, second = free[:2]
    if frame.columns[frame.columns.isin(free[:3])].has_duplicates:
        raise ValueError(f"the pairs have two columns of one name: {checks.examples(free)}")
    marks_a, marks_b = {"a", *names_a} - names_b, {"b", *names_b} - names_a
    if _is_marked(first, marks_b) or _is_marked(second, marks_a):
        return second, first
    if len(free) > 2 and (
        are_twins(second, free[2]) or _may_number_the_rows(*(frame[name] for name in free[:3]))
    ):
        raise ValueError(
            f"column {first!r} may be a row number or a score, with the ids in {second!r} and "
            f"{free[2]!r}; name the two columns of ids with ids="
        )
    return first, second


def is_unnamed(name: Hashable) -> bool:
    """Whether pandas or R made up a name, for the labels of the rows."""
    return bool(_UNNAMED.fullmatch(str(name)))


def are_twins(left: Hashable, right: Hashable) -> bool:
    """Whether two names differ only in their side, as rec1 and rec2 do."""
    if len(name_words(left)) != len(name_words(right)) or not isinstance(left, str):
        return False
    differing = [(x, y) for x, y in zip(name_words(left), name_words(right), strict=True) if x != y]
    return len(differing) == 1 and tuple(sorted(differing[0])) in SIDES


def _is_marked(name: Hashable, marks: Collection[str]) -> bool:
    return plain_name(name) in marks or any(word in marks for word in name_words(name))


def _names_id(name: Hashable, marks: Collection[str], id_words: Collection[str]) -> bool:
    """Whether a name is a file's mark, alone or with a word for an id: a, id_a, survey_id."""
    if not isinstance(name, str) or not _is_marked(name, marks):
        return False
    rest = [word for word in name_words(name) if word not in marks]
    if not rest:  # a lone x or 1 is more often a comparison than an id
        return name.casefold() not in ("x", "y", "1", "2")
    return plain_name(name) in marks or any(word in id_words for word in rest)


def _may_number_the_rows(first: pd.Series, second: pd.Series, third: pd.Series) -> bool:
    """Whether the first column rises or is named so, and the third varies as the second does."""
    numbers, second_numbers, third_numbers = (
        pd.to_numeric(column.head(SAMPLE).astype(object), errors="coerce")
        for column in (first, second, third)
    )
    rises = (numbers.diff().iloc[1:] > 0).all()
    if numbers.hasnans or not (rises or ROW_NAMES.fullmatch(plain_name(first.name))):
        return False
    fractional = (third_numbers % 1 > 0).any()
    text_beside_numbers = third_numbers.hasnans and not second_numbers.hasnans
    if fractional or text_beside_numbers:
        return False
    return bool(third.nunique() > max(second.nunique() / 2, 1))


def check_file(name: str, file: object) -> None:
    """Refuse anything but a frame in which each record has an id of its own."""
    if not isinstance(file, pd.DataFrame):
        raise ValueError(
            f"{name} must be a pandas DataFrame indexed by record id, not {type(file).__name__}; "
            "from polars or Arrow, use .to_pandas().set_index(...)"
        )
    if file.index.to_flat_index().hasnans:
        raise ValueError(f"file {name} has records with no id")
    if file.index[:].has_duplicates:  # on a slice, so that the file keeps no hash table
        repeated = checks.examples(file.index[file.index.duplicated()].unique())
        raise ValueError(f"file {name} repeats some ids, such as {repeated}")


def with_index(file: pd.DataFrame, column: Hashable) -> pd.DataFrame:
    """Like ``set_index``, which in pandas 2 would copy every column."""
    file = file.copy(deep=False)
    file.index = pd.Index(file.pop(column))
    return file


def positions(index: pd.Index, ids: pd.Series) -> Array:
    """The position of each id in an index with no repeats, or -1."""
    if isinstance(ids.dtype, pd.CategoricalDtype):
        return np.asarray(positions(index, pd.Series(ids.cat.categories))[ids.cat.codes.to_numpy()])
    if isinstance(ids.array, pd.arrays.ArrowExtensionArray) and ids.dtype == index.dtype:
        # Arrow numbers the values itself, where pandas would make a Python string of each.
        codes = pd.factorize(pd.concat([pd.Series(index), ids], ignore_index=True))[0][len(index) :]
        codes[codes >= len(index)] = -1
    else:
        codes = index[:].get_indexer(pd.Index(ids, copy=False))
    return np.asarray(codes, dtype=np.int32)


def indexed_by_id(name: str, file: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """The file, indexed by its column of ids if its index only counts the rows from 0."""
    if file.index.name is not None or not file.index.equals(pd.RangeIndex(len(file))):
        return file
    same_name = str(ids.name).casefold()
    column = first_named(file, [same_name, f"id_{name}", "id", "unique_id"])
    if column is None or not ids.isin(file[column]).all():
        return file
    by_column = with_index(file, column)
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
    places = positions(file.index, ids)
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
    return places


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
    return rows.astype(np.int32) - 1


def refuse_two_readings(name: str, numbers: pd.Series, file: pd.DataFrame) -> None:
    """Refuse row numbers that are also the ids of other records."""
    as_ids = positions(file.index, numbers)
    if (as_ids >= 0).all() and (as_ids + 1 != numbers.to_numpy()).any():
        raise ValueError(
            f"reclin2 and fastLink write row numbers from 1 in {numbers.name!r}, but the index of "
            f"file {name} gives those numbers to other records. Use Pairs.from_reclin2 or "
            "Pairs.from_fastlink, or pass row_numbers=False if they refer to the index"
        )


def splink_stems(
    frame: pd.DataFrame, id_column: str | None = None, source_column: str | None = None
) -> tuple[str, str] | None:
    """The names, less _l and _r, of the columns of ids and of datasets. None if it has none.

    Both can be renamed, but Splink writes the dataset first, and the id straight after it.
    """
    left = {str(name)[:-2]: name for name in frame.columns if plain_name(name).endswith("_l")}
    stems = {plain_name(x): x for x in left if first_named(frame, [f"{x}_r"]) is not None}
    source_column = source_column or stems.get("source_dataset")
    own = list(stems.values())
    if source_column is None and len(own) > 1 and own[0] not in (id_column, stems.get("unique_id")):
        datasets, ids = (frame[left[stem]].head(SAMPLE).nunique() for stem in own[:2])
        if datasets <= _FEW_DATASETS and datasets < ids:
            source_column = own[0]
    if source_column is None:
        return None
    others = (stem for stem in own if stem != source_column)
    return id_column or stems.get("unique_id") or next(others, "unique_id"), source_column


def cluster_column_of(frame: pd.DataFrame) -> Hashable | None:
    """The column in which Splink, dedupe or zingg numbers its clusters."""
    return first_named(frame, ("cluster_id", "z_cluster", "cluster"))
