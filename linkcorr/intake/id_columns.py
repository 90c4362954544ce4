"""Which two columns of a linker's output hold the ids.

Names decide. Position decides only where nothing contradicts it, and the rest is refused.
"""

import re
from collections.abc import Collection, Hashable, Sequence

import pandas as pd

from linkcorr.common import checks
from linkcorr.intake.columns import name_words, plain_name, row_number_columns

_SIDES = (("a", "b"), ("x", "y"), ("l", "r"), ("left", "right"), ("1", "2"))
ROW_NAMES = re.compile(r"x|rn|obs|rank|(row|pair)([._]?(id|names?|nr|no|num|number))?")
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
    if len(free) > 2 and _is_unnamed(free[0]) and not _is_unnamed(free[1]):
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
    marks += [({left}, {right}) for left, right in _SIDES]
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
        _are_twins(second, free[2]) or _may_number_the_rows(*(frame[name] for name in free[:3]))
    ):
        raise ValueError(
            f"column {first!r} may be a row number or a score, with the ids in {second!r} and "
            f"{free[2]!r}; name the two columns of ids with ids="
        )
    return first, second


def _is_unnamed(name: Hashable) -> bool:
    return bool(_UNNAMED.fullmatch(str(name)))


def _are_twins(left: Hashable, right: Hashable) -> bool:
    """Whether two names differ only in their side, as rec1 and rec2 do."""
    if len(name_words(left)) != len(name_words(right)) or not isinstance(left, str):
        return False
    differing = [(x, y) for x, y in zip(name_words(left), name_words(right), strict=True) if x != y]
    return len(differing) == 1 and tuple(sorted(differing[0])) in _SIDES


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
        pd.to_numeric(column.head(1000).astype(object), errors="coerce")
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
