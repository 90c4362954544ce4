"""Columns in which a linker or a clerk says which pairs are links."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.columns import SAMPLE, as_numbers, name_words, plain_name

CLERICAL = "clerical_match_score"
"""The column of Splink's table of labels, from 0 for no match to 1 for a match."""

_FLAG_NAME = re.compile(
    r"((z|is|final|predicted|clerical|clerk|manual|review)_)*"
    r"((select|accept|reject|match|link)(ed)?|keep|decision)"
    r"(_(flag|status|ind|indicator|decision|result))?"
)
_VAGUE_NAME = re.compile(
    r"status|class|label|flag|(z_)?prediction|predicted|approved|correct|verified|confirmed|verdict"
)
"""These may also be a field of the records, or say whether the records agree on one."""

_DECISION = re.compile(r"(non?|not|un)?[-_ ]?(match|link|accept|reject|select)(ed)?", re.IGNORECASE)
_YES = r"true|t|1(\.0)?|yes|y|accept(ed)?|selected|match(ed)?|link(ed)?"
_NO = r"false|f|0(\.0)?|no|n|reject(ed)?|(non?|not|un)[-_ ]?(match|link|select)(ed)?"
_MOST_ANSWERS = 5


def possible_flags(frame: pd.DataFrame) -> tuple[list[Hashable], list[Hashable]]:
    """The columns that are flags by both their names and their values, and those that may be."""
    sure: list[Hashable] = []
    unsure: list[Hashable] = []
    worded: list[Hashable] = []
    for name, values in frame.items():
        is_named = bool(_FLAG_NAME.fullmatch("_".join(name_words(name))))
        is_vague = bool(_VAGUE_NAME.fullmatch(plain_name(name)))
        seen = values.drop_duplicates() if is_named or is_vague else values.head(SAMPLE)
        distinct = pd.Series(seen.astype(object).map(str).unique())
        if _hold_decisions(distinct):
            (sure if is_named or is_vague else worded).append(name)
        elif (is_named and answers(distinct)[1].any()) or plain_name(name) == CLERICAL:
            sure.append(name)
        elif (is_named and 1 < len(distinct) <= _MOST_ANSWERS) or (
            is_vague and _are_answers(distinct)
        ):
            unsure.append(name)
    return sure, unsure + (worded if len(worded) == 1 else [])  # several are comparisons of fields


def answers(values: pd.Series) -> tuple[Array, Array]:
    """For each value, whether it says yes, and whether it says either yes or no."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    words = [str(value).strip().casefold() for value in distinct]
    yes = np.array([bool(re.fullmatch(_YES, word)) for word in words], dtype=bool)
    no = np.array([bool(re.fullmatch(_NO, word)) for word in words], dtype=bool)
    return yes[codes], (yes | no)[codes]


def flagged(values: pd.Series) -> Array:
    """Whether a flag accepts each pair. It must decide them all."""
    accepted, decided = _decisions(values)
    if not decided.all():
        raise ValueError(
            f"column {values.name!r} must say yes or no of every pair, but holds "
            f"{checks.examples(values[~decided].unique())}; pass flag=False to ignore it"
        )
    return accepted


def not_accepted(values: pd.Series) -> Array:
    """The rows that a possible flag rejects or leaves open, unless it only numbers the links."""
    accepted, decided = _decisions(values)
    return ~accepted & (decided.all() or values.nunique() <= _MOST_ANSWERS)


def _decisions(values: pd.Series) -> tuple[Array, Array]:
    """Whether each pair is accepted, and whether it is decided at all."""
    if plain_name(values.name) == CLERICAL and (score := as_numbers(values)) is not None:
        return score > 0.5, ~np.isnan(score)
    yes, decided = answers(values)
    is_negative = {"reject", "rejected"} & set(name_words(values.name))
    if is_negative and not _hold_decisions(values.drop_duplicates()):  # as in is_rejected = 1
        return decided & ~yes, decided
    return yes, decided


def _are_answers(distinct: pd.Series) -> bool:
    """Yes or no, perhaps with blanks or a word for unsure; but not codes such as 0, 1, 2."""
    is_answer = answers(distinct)[1]
    has_codes = any(map(str.isdigit, "".join(distinct[~is_answer])))
    return len(distinct) <= _MOST_ANSWERS and bool(is_answer.any()) and not has_codes


def _hold_decisions(distinct: pd.Series) -> bool:
    """Whether a column has only a few values, with a word such as non-match among them."""
    return len(distinct) <= _MOST_ANSWERS and any(
        _DECISION.fullmatch(str(value).strip()) for value in distinct
    )
