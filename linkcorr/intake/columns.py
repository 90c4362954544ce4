"""What a linker says of each pair: its score, its probability, and whether it is a link.

Names decide which columns hold these. A column of another name that may matter is refused.
"""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from linkcorr.common import checks
from linkcorr.common.checks import Array

ROW_NUMBERS = {"reclin2": (".x", ".y"), "fastLink": ("inds.a", "inds.b")}
"""The columns in which linkers write row numbers, from 1, in place of ids."""

LOG2_ODDS = "match_weight"
PROBABILITIES = (
    *("match_probability", "mpost", "posterior", "probability", "match_prob", "prob"),
    *("link_probability", "link_prob", "prob_match", "p_match"),
)
SCORES = ("score", LOG2_ODDS, *PROBABILITIES, "match_score", "similarity")
"""The scores that linkers write, in order of preference: a probability rounds to 1 too soon."""

Choice = Hashable | Literal[False] | None
"""A column's name; False for no column; or None for the one that a known linker writes."""

SAMPLE = 1000
"""The number of first rows that show what kind of values a column has."""

SIDES = (("a", "b"), ("x", "y"), ("l", "r"), ("left", "right"), ("1", "2"))
"""How the names of columns may mark the two files."""

_FLAG_NAME = re.compile(
    r"((is|final|predicted)_)?((select|accept|reject|match|link)(ed)?|keep|decision)"
    r"(_(flag|status|ind|indicator|decision|result))?"
)
_VAGUE_FLAGS = ("status", "class", "label", "flag", "prediction", "predicted", "approved")
"""These may also be a field of the records, or say whether the records agree on one."""

_DECISION = re.compile(r"(non?|not|un)?[-_ ]?(match|link|accept|reject|select)(ed)?", re.IGNORECASE)
_FEW_COLUMNS = 5  # more, and the pairs probably carry fields or comparisons
NEAR_ZERO = 0.05
_ENOUGH_PAIRS = 30

_YES = r"true|t|1(\.0)?|yes|y|accept(ed)?|selected|match(ed)?|link(ed)?"
_NO = r"false|f|0(\.0)?|no|n|reject(ed)?|(non?|not|un)[-_ ]?(match|link|select)(ed)?"


class Fields(NamedTuple):
    """The plain names of the columns of each file, which pairs that come of a merge have too."""

    a: set[str]
    b: set[str]

    @classmethod
    def of(cls, a: Iterable[Hashable], b: Iterable[Hashable]) -> Self:
        """From the names as they are spelt."""
        return cls(set(map(plain_name, a)), set(map(plain_name, b)))

    def has(self, name: Hashable) -> bool:
        """Whether either file has such a column."""
        return plain_name(name) in self.a | self.b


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


def find_columns(frame: pd.DataFrame, score: Choice, flag: Choice, fields: Fields) -> Columns:
    """The columns that the user names, or else those that known linkers write."""
    from_reclin2 = row_number_columns(frame) == ROW_NUMBERS["reclin2"]
    own = frame.head(0).loc[:, [not fields.has(name) for name in frame.columns]]
    probability = first_named(own, (*PROBABILITIES, LOG2_ODDS))
    is_named = score is not None
    if score is False:
        score = probability = None
    elif not is_named:
        # Only from reclin2 are these two known not to hold the weights of a survey.
        score = first_named(frame, ("weights", "weight")) if from_reclin2 else None
        score = score or first_named(own, SCORES)
    if flag is None:
        flag = _find_flag(frame, score, fields, from_reclin2=from_reclin2)
    if {"prob", "probability", "posterior"} & set(name_words(score)):
        probability = score
    by_probability = not is_named and plain_name(score) == LOG2_ODDS
    return Columns(score, probability, None if flag is False else flag, by_probability)


def first_named(frame: pd.DataFrame, known: Iterable[str]) -> Hashable | None:
    """The column with the first of the known names that occurs, in any letter case."""
    columns = {plain_name(name): name for name in frame.columns}
    return next((columns[name] for name in known if name in columns), None)


def as_numbers(values: pd.Series) -> Array | None:
    """A column's numbers or truth values, which may be text; or None if it has anything else."""
    if pd.api.types.is_numeric_dtype(values):
        return np.asarray(values.to_numpy(float, na_value=np.nan))
    words = values.astype(object).map(str).str.strip().str.casefold().str.replace(",", ".")
    words = words.replace({"true": "1", "false": "0"})
    numbers = pd.to_numeric(words, errors="coerce")
    is_missing = values.isna() | words.isin(["", "na", "nan"])
    return numbers.to_numpy(float) if (numbers.notna() | is_missing).all() else None


def name_words(name: Hashable) -> list[str]:
    """The words of a name such as id_a, idA or id1."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def plain_name(name: Hashable) -> str:
    """A name without regard to letter case, with _ for a space."""
    return str(name).strip().casefold().replace(" ", "_")


def _find_flag(
    frame: pd.DataFrame, score: Hashable | None, fields: Fields, *, from_reclin2: bool
) -> Hashable | None:
    flags: list[Hashable] = []
    unsure: list[Hashable] = []
    worded: list[Hashable] = []
    for name, values in frame.items():
        if name == score:
            continue
        is_named, is_vague = is_flag_name(name), plain_name(name) in _VAGUE_FLAGS
        distinct = (
            values if is_named or is_vague else values.head(SAMPLE).astype(str)
        ).drop_duplicates()
        if _hold_decisions(distinct):
            (flags if is_named or is_vague else worded).append(name)
        elif is_named and answers(distinct)[1].any():
            flags.append(name)
        elif (is_named and len(distinct) == 2) or (is_vague and answers(distinct)[1].all()):
            unsure.append(name)
    if len(worded) == 1:  # several are comparisons of fields
        unsure += worded
    if from_reclin2 and score in frame.columns:
        # reclin2's user names the flag. It follows the score, and the comparisons come before.
        later = frame.columns[frame.columns.get_loc(score) + 1 :]
        unsure += [name for name in later if is_logical(frame[name])]
    elif not from_reclin2 and frame.shape[1] <= _FEW_COLUMNS:
        others = frame.loc[:, frame.columns != score].head(SAMPLE)
        logical = [name for name, values in others.items() if is_logical(values)]
        logical = [name for name in logical if not fields.has(name)]
        if len(logical) == 1 and others[logical[0]].nunique() == 2:
            unsure += logical

    if len(flags) > 1 or (unsure and not flags):
        raise ValueError(
            f"{checks.examples(flags or dict.fromkeys(unsure), 5)} may say which pairs the linker "
            "accepted. Name the column that does with flag=, or pass flag=False if none does"
        )
    return flags[0] if flags else None


def is_flag_name(name: Hashable) -> bool:
    """Whether a name, such as selected or is_match, is that of the linker's decision."""
    return bool(_FLAG_NAME.fullmatch("_".join(name_words(name))))


def _hold_decisions(distinct: pd.Series) -> bool:
    """Whether a column has only a few values, with a word such as non-match among them."""
    words = [str(value).strip() for value in distinct.head(6)]
    return len(words) <= 5 and any(map(_DECISION.fullmatch, words))


def refuse_distance_as_score(score: Hashable | None) -> None:
    """Taken as a score, a distance would make the worst rival the best."""
    if {"dist", "distance"} & set(name_words(score)):
        raise ValueError(
            f"the score {score!r} is named like a distance. Pass lower_is_better=True, or rename "
            "it if higher is better"
        )


def _look_like_probabilities(scores: Array) -> bool:
    """Whether some scores lie from 0 to 1 and, as a linker's probabilities do, often near 0."""
    if len(scores) < _ENOUGH_PAIRS or not (scores.min() >= 0 and 0.5 < scores.max() <= 1):
        return False
    return bool(np.mean(scores <= NEAR_ZERO) > 0.25)


def is_logical(values: pd.Series) -> bool:
    """Whether a column has only True and False."""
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
    return yes ^ _says_rejected(values)


def _says_rejected(values: pd.Series) -> bool:
    """Whether yes means no, as under the name is_rejected. Words such as "accepted" never do."""
    is_named_so = {"reject", "rejected"} & set(name_words(values.name))
    return bool(is_named_so) and not _hold_decisions(values.drop_duplicates())


def row_number_columns(frame: pd.DataFrame) -> tuple[str, str] | None:
    """The two columns of row numbers, if reclin2 or fastLink wrote the frame."""
    return next((names for names in ROW_NUMBERS.values() if set(names) <= set(frame.columns)), None)


@dataclass(frozen=True, eq=False)
class Verdicts:
    """For each row of the linker's output. Higher ``scores`` are better.

    A pair that is not ``kept`` failed the threshold. One that is kept but not ``accepted`` is a
    candidate, though not one of the linker's links.
    """

    scores: Array | None
    probability: Array | None
    kept: Array
    accepted: Array
    notes: list[str]

    @classmethod
    def of(
        cls,
        frame: pd.DataFrame,
        columns: Columns,
        threshold: float | None,
        *,
        lower_is_better: bool,
    ) -> Self:
        """Read the columns. The flag decides what is a link, or the threshold, or a probability."""
        scores = _scores(frame, columns.score, lower_is_better=lower_is_better)
        notes = [_score_note(columns, lower_is_better=lower_is_better)]
        is_decided = columns.flag is not None or threshold is not None
        probability = None
        if columns.probability is not None:
            # reclin2 gives none where a field is missing, which matters only if it must decide.
            has_gaps = checks.column(frame, columns.probability, "pairs").hasnans
            if not has_gaps or columns.threshold_is_probability:
                probability = _probabilities(frame, columns.probability)
            elif not is_decided:
                raise ValueError(
                    f"the probability {columns.probability!r} is missing for some pairs, so say "
                    "with flag= or threshold= which are the linker's links"
                )

        kept = np.ones(len(frame), dtype=bool)
        if threshold is not None:
            if columns.threshold_is_probability and probability is not None:
                least = checks.number("threshold, the least match probability,", threshold, 0, 1)
                measure, kept = "probability", probability >= least
            else:
                measure, kept = (
                    "score",
                    _passing(scores, threshold, lower_is_better=lower_is_better),
                )
            if not kept.any():
                raise ValueError(f"there are no pairs with a {measure} as good as {threshold:g}")
            notes.append(
                f"Left out: {np.count_nonzero(~kept):,} pairs with a {measure} worse than "
                f"{threshold:g}."
            )

        accepted, reason = kept, ""
        if columns.flag is not None:
            accepted = flagged(checks.column(frame, columns.flag, "pairs"))
            reason = f"that column {columns.flag!r} rejects"
        elif threshold is None and probability is not None:
            accepted = probability >= 0.5
            reason = f"with a probability under 1/2 by {columns.probability!r}"
        elif threshold is None and scores is not None and _look_like_probabilities(scores):
            accepted = scores >= 0.5
            reason = f"under 1/2 by {columns.score!r}, which looks like a probability"
        if rejected := np.count_nonzero(kept & ~accepted):
            notes.append(f"Candidates, but not the linker's links: {rejected:,} pairs {reason}.")
        if scores is None and columns.flag is not None:  # all that tells good pairs from bad
            scores = accepted.astype(float)
        return cls(scores, probability, kept, accepted, notes)


def _numbers(frame: pd.DataFrame, name: Hashable) -> Array:
    values = checks.floats(f"the score {name!r}", checks.column(frame, name, "pairs"))
    if missing := np.count_nonzero(np.isnan(values)):
        raise ValueError(f"the score {name!r} is missing for {missing:,} of the pairs")
    return values


def _scores(frame: pd.DataFrame, name: Hashable | None, *, lower_is_better: bool) -> Array | None:
    checks.flag("lower_is_better", lower_is_better)
    if name is None:
        if lower_is_better:
            raise ValueError("lower_is_better= needs a score; name its column with score=")
        return None
    return -_numbers(frame, name) if lower_is_better else _numbers(frame, name)


def _score_note(columns: Columns, *, lower_is_better: bool) -> str:
    if columns.score is not None:
        better = "lower" if lower_is_better else "higher"
        return f"Score: {columns.score!r}, in which {better} is better."
    if columns.flag is not None:
        return f"Score: none, so only {columns.flag!r} ranks the pairs."
    return "Score: none."


def _probabilities(frame: pd.DataFrame, name: Hashable) -> Array:
    values = _numbers(frame, name)
    if str(name).casefold() == LOG2_ODDS:
        return np.asarray(expit(values * np.log(2)))
    return checks.amounts(f"the probability {name!r}", values, high=1)


def _passing(scores: Array | None, threshold: float, *, lower_is_better: bool) -> Array:
    if scores is None:
        raise ValueError("threshold= needs a score; name its column with score=")
    threshold = checks.number("threshold", threshold)
    return scores >= (-threshold if lower_is_better else threshold)
