"""Which columns of a linker's output hold the ids, the score and the decision.

Names decide. Position decides only where nothing contradicts it, and the rest is refused.
"""

import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array

ROW_NUMBERS = {"reclin2": (".x", ".y"), "fastLink": ("inds.a", "inds.b")}
"""The columns in which linkers write row numbers, from 1, in place of ids."""

LOG2_ODDS = "match_weight"
SCORES = ("score", LOG2_ODDS, "match_probability", "mpost", "posterior")
"""The scores that linkers write, in order of preference: a probability rounds to 1 too soon."""

PROBABILITIES = ("match_probability", "mpost", "posterior", "probability", "match_prob", "prob")

FLAGS = (
    *("selected", "select", "accepted", "accept", "keep", "decision", "rejected", "reject"),
    *("match", "matched", "is_match", "link", "linked", "is_link"),
)
"""Columns that hold the linker's decision, if their values are answers."""

_VAGUE_FLAGS = ("status", "class")  # these may also say whether the records agree on a field
_DECISION = re.compile(r"match|link|accept|reject|select", re.IGNORECASE)
_YES = r"true|t|1(\.0)?|yes|y|accept(ed)?|selected|match(ed)?|link(ed)?"
_NO = r"false|f|0(\.0)?|no|n|reject(ed)?|(non?|not|un)[-_ ]?(match|link|select)(ed)?"
_SIDES = (("a", "b"), ("x", "y"), ("l", "r"), ("left", "right"), ("1", "2"))
_ROW_NAMES = re.compile(r"x|rn|obs|row([._]?(id|names?|nr|num|number))?")  # X is from R's read.csv
_UNNAMED = re.compile(r"|Unnamed: \d+|\.\.\.1|index")


@dataclass(frozen=True)
class Columns:
    """What is known of each pair beside its ids: the names of the columns, or None."""

    score: Hashable | None
    probability: Hashable | None
    flag: Hashable | None
    threshold_is_probability: bool = False
    """Splink's weight is the better score, but its users know a threshold as a probability."""

    @property
    def names(self) -> list[Hashable]:
        """The columns that are used."""
        return [name for name in (self.score, self.probability, self.flag) if name is not None]


def find_columns(
    frame: pd.DataFrame, score: Hashable | None, flag: Hashable | Literal[False] | None
) -> Columns:
    """The columns that the user names, or else those that known linkers write."""
    from_reclin2 = row_number_columns(frame) == ROW_NUMBERS["reclin2"]
    is_named = score is not None
    if not is_named:
        # Only from reclin2 are these two known not to hold the weights of a survey.
        score = first_named(frame, ("weights", "weight", *SCORES) if from_reclin2 else SCORES)
    if flag is None:
        flag = _find_flag(frame, score, from_reclin2=from_reclin2)
    probability = first_named(frame, (*PROBABILITIES, LOG2_ODDS))
    if {"prob", "probability", "posterior"} & set(_words(score)):
        probability = score
    by_probability = not is_named and _plain(score) == LOG2_ODDS
    return Columns(score, probability, None if flag is False else flag, by_probability)


def first_named(frame: pd.DataFrame, known: Iterable[str]) -> Hashable | None:
    """The column with the first of the known names that occurs, in any letter case."""
    columns = {_plain(name): name for name in frame.columns}
    return next((columns[name] for name in known if name in columns), None)


def _plain(name: Hashable) -> str:
    return str(name).strip().casefold().replace(" ", "_")


def _find_flag(
    frame: pd.DataFrame, score: Hashable | None, *, from_reclin2: bool
) -> Hashable | None:
    flags, unsure = [], []
    for name, values in frame.items():
        if name == score or _plain(name) not in (*FLAGS, *_VAGUE_FLAGS):
            continue
        distinct = values.drop_duplicates()
        _, is_answer = answers(distinct)
        is_named_so = _plain(name) in FLAGS and is_answer.any()
        if is_named_so or any(_DECISION.search(str(value)) for value in distinct):
            flags.append(name)
        elif is_answer.all():
            unsure.append(name)
    if from_reclin2 and score in frame.columns:
        # reclin2's user names the flag. It follows the score, and the comparisons come before.
        later = frame.columns[frame.columns.get_loc(score) + 1 :]
        unsure = [name for name in later if _is_logical(frame[name])]

    if len(flags) > 1 or (unsure and not flags):
        raise ValueError(
            f"{checks.examples(flags or unsure, 5)} may say which pairs the linker accepted. Name "
            "the column that does with flag=, or pass flag=False if none does"
        )
    return flags[0] if flags else None


def _is_logical(values: pd.Series) -> bool:
    return {str(value).lower() for value in values.dropna().unique()} <= {"true", "false"}


def answers(values: pd.Series) -> tuple[Array, Array]:
    """For each value, whether it says yes, and whether it says either yes or no."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    words = [str(value).strip().casefold() for value in distinct]
    yes = np.array([bool(re.fullmatch(_YES, word)) for word in words], dtype=bool)
    no = np.array([bool(re.fullmatch(_NO, word)) for word in words], dtype=bool)
    return yes[codes], (yes | no)[codes]


def flagged(values: pd.Series) -> Array:
    """Whether a column of decisions accepts each pair."""
    yes, understood = answers(values)
    if not understood.all():
        raise ValueError(
            f"column {values.name!r} must say yes or no of every pair, but holds "
            f"{checks.examples(values[~understood].unique())}; pass flag=False to ignore it"
        )
    return ~yes if _plain(values.name) in ("rejected", "reject") else yes


def row_number_columns(frame: pd.DataFrame) -> tuple[str, str] | None:
    """The two columns of row numbers, if reclin2 or fastLink wrote the frame."""
    return next((names for names in ROW_NUMBERS.values() if set(names) <= set(frame.columns)), None)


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

    names_a, names_b = ({_plain(name) for name in names if name is not None} for names in known_as)
    return _by_name(free, names_a, names_b) or _by_position(frame, free, names_a, names_b)


def _by_name(
    free: Sequence[Hashable], names_a: set[str], names_b: set[str]
) -> tuple[Hashable, Hashable] | None:
    """The two columns that are marked by the files' own names, or else by a pair of sides."""
    id_words = {"id", *(word for name in names_a | names_b for word in _words(name))}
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
    if _is_marked(first, {"b", *names_b} - names_a) or _is_marked(
        second, {"a", *names_a} - names_b
    ):
        return second, first
    if len(free) > 2 and _may_number_the_rows(*(frame[name] for name in free[:3])):
        raise ValueError(
            f"column {first!r} may be a row number, with the ids in {second!r} and {free[2]!r}; "
            "name the two columns of ids with ids="
        )
    return first, second


def _is_unnamed(name: Hashable) -> bool:
    return bool(_UNNAMED.fullmatch(str(name)))


def _words(name: Hashable) -> list[str]:
    """The words of a name such as id_a, idA or id1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def _is_marked(name: Hashable, marks: Collection[str]) -> bool:
    return _plain(name) in marks or any(word in marks for word in _words(name))


def _names_id(name: Hashable, marks: Collection[str], id_words: Collection[str]) -> bool:
    """Whether a name is a file's mark, alone or with a word for an id: a, id_a, survey_id."""
    if not isinstance(name, str) or not _is_marked(name, marks):
        return False
    rest = [word for word in _words(name) if word not in marks]
    if not rest:  # a lone x or 1 is more often a comparison than an id
        return name.casefold() not in ("x", "y", "1", "2")
    return _plain(name) in marks or any(word in id_words for word in rest)


def _may_number_the_rows(first: pd.Series, second: pd.Series, third: pd.Series) -> bool:
    """Whether the first column rises or is named so, and the third varies as the second does."""
    numbers, second_numbers, third_numbers = (
        pd.to_numeric(column.head(1000).astype(object), errors="coerce")
        for column in (first, second, third)
    )
    rises = (numbers.diff().iloc[1:] > 0).all()
    if numbers.hasnans or not (rises or _ROW_NAMES.fullmatch(_plain(first.name))):
        return False
    fractional = (third_numbers % 1 > 0).any()
    text_beside_numbers = third_numbers.hasnans and not second_numbers.hasnans
    if fractional or text_beside_numbers:
        return False
    return bool(third.nunique() > max(second.nunique() / 2, 1))
