"""Which two columns of a linker's output hold the ids.

Names decide. Position decides only where nothing contradicts it, and the rest is refused.
"""

import re
from collections.abc import Collection, Hashable, Sequence

import pandas as pd

from linkcorr.common import checks
from linkcorr.intake.columns import (
    SAMPLE,
    SIDES,
    first_named,
    name_words,
    plain_name,
    row_number_columns,
)
from linkcorr.intake.records import has_ids

_FEW_DATASETS = 5
ROW_NAMES = re.compile(r"x|rn|obs|rank|(row|pair)(_?(id|names?|nr|no|num|number))?")
"""Names of a column that numbers the rows. X is from R's read.csv."""

_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.1|index")


def id_columns(
    frame: pd.DataFrame,
    named: Sequence[Hashable] | None,
    files: Sequence[pd.DataFrame],
    taken: Collection[Hashable],
) -> list[pd.Series]:
    """The ids in file a and in file b: as ``named``, or on the index, or else in some columns."""
    if named is not None:
        if isinstance(named, str) or len(named) != 2 or named[0] == named[1]:
            raise ValueError(f"ids= must name two different columns, not {named!r}")
        return [checks.column(frame, name, "pairs") for name in named]
    if frame.index.nlevels == 2:
        levels = map(pd.Categorical.from_codes, frame.index.codes, frame.index.levels)
        columns = [pd.Series(x, name=y) for x, y in zip(levels, frame.index.names, strict=True)]
        if None in frame.index.names:
            return columns
        frame, taken = pd.concat(columns, axis=1), ()
    elif not row_number_columns(frame):
        _refuse_other_layouts(frame)
    if frame.columns[:2].has_duplicates:
        return [frame.iloc[:, 0], frame.iloc[:, 1]]
    found = find_ids(frame, [[_id_name(file, frame)] for file in files], taken)
    return [checks.column(frame, name, "pairs") for name in found]


def _id_name(file: pd.DataFrame, pairs: pd.DataFrame) -> Hashable | None:
    """The name of a file's index, or of the first column, where ``reset_index`` puts the ids."""
    if not has_ids(file) and file.shape[1]:
        first = file.iloc[:, 0]
        return first.name if first.name in pairs.columns and first.is_unique else None
    return file.index.name


def _refuse_other_layouts(frame: pd.DataFrame) -> None:
    if splink_stems(frame):
        raise ValueError("these are Splink's predictions; read them with Pairs.from_splink")
    if (cluster := cluster_column_of(frame)) is not None:
        raise ValueError(
            f"{cluster!r} suggests clusters; read them with Pairs.from_clusters, or name the two "
            "columns of ids with ids="
        )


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
