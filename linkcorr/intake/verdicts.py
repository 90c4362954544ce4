"""What a linker says of each pair: its score, its probability, and whether it is a link.

Names decide which columns hold these. A column of another name that may matter is refused.
"""

from collections.abc import Hashable
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake import flags
from linkcorr.intake.columns import (
    ROW_NUMBERS,
    SAMPLE,
    Fields,
    first_named,
    is_logical,
    name_words,
    plain_name,
    row_number_columns,
)

LOG2_ODDS = "match_weight"
PROBABILITIES = (
    *("match_probability", "mpost", "posterior", "probability", "match_prob", "prob"),
    *("link_probability", "link_prob", "prob_match", "p_match"),
)
SCORES = ("score", LOG2_ODDS, *PROBABILITIES, "match_score", "similarity")
"""The scores that linkers write, in order of preference: a probability rounds to 1 too soon."""

Choice = Hashable | Literal[False] | None
"""A column's name; False for no column; or None for the one that a known linker writes."""

_FEW_COLUMNS = 5  # more, and the pairs probably carry fields or comparisons
_NEAR_ZERO = 0.05
_ENOUGH_PAIRS = 30


class Columns(NamedTuple):
    """The columns with the linker's verdicts, or None."""

    score: Hashable | None = None
    probability: Hashable | None = None
    flag: Hashable | None = None

    @property
    def names(self) -> list[Hashable]:
        """Those that are used."""
        return [name for name in self if name is not None]


def find_columns(frame: pd.DataFrame, score: Choice, flag: Choice, fields: Fields) -> Columns:
    """The columns that the user names, or else those that known linkers write."""
    from_reclin2 = row_number_columns(frame) == ROW_NUMBERS["reclin2"]
    own = frame.head(0).loc[:, [not fields.has(name) for name in frame.columns]]
    probability = first_named(own, (*PROBABILITIES, LOG2_ODDS))
    if score is False:
        score = probability = None
    elif score is None:
        # Only from reclin2 are these two known not to hold the weights of a survey.
        score = first_named(frame, ("weights", "weight")) if from_reclin2 else None
        score = score or first_named(own, SCORES)
    if flag is None:
        flag = _find_flag(frame, score, fields, from_reclin2=from_reclin2)
    if {"prob", "probability", "posterior"} & set(name_words(score)):
        probability = score
    if probability is None and plain_name(score) == LOG2_ODDS:
        probability = score
    return Columns(score, probability, None if flag is False else flag)


def _find_flag(
    frame: pd.DataFrame, score: Hashable | None, fields: Fields, *, from_reclin2: bool
) -> Hashable | None:
    sure, unsure = flags.possible_flags(frame)
    if plain_name(score) != flags.CLERICAL:
        sure, unsure = ([name for name in names if name != score] for names in (sure, unsure))
    if from_reclin2 and score in frame.columns:
        # reclin2's user names the flag. It follows the score, and the comparisons come before.
        later = frame.columns[frame.columns.get_loc(score) + 1 :]
        unsure += [name for name in later if is_logical(frame[name])]
    elif not from_reclin2 and frame.shape[1] <= _FEW_COLUMNS:
        others = frame.head(SAMPLE).loc[:, frame.columns != score]
        logical = [name for name, values in others.items() if is_logical(values)]
        logical = [name for name in logical if not fields.has(name)]
        if len(logical) == 1 and others[logical[0]].nunique() == 2:
            unsure += logical

    if len(sure) > 1 or (unsure and not sure):
        raise ValueError(
            f"{checks.examples(sure or dict.fromkeys(unsure), 5)} may say which pairs the linker "
            "accepted. Name the column that does with flag=, or pass flag=False if none does"
        )
    return sure[0] if sure else None


def _look_like_probabilities(scores: Array) -> bool:
    """Whether some scores lie from 0 to 1 and, as a linker's probabilities do, often near 0."""
    if len(scores) < _ENOUGH_PAIRS or not (scores.min() >= 0 and 0.5 < scores.max() <= 1):
        return False
    return bool(np.mean(scores <= _NEAR_ZERO) > 0.25)


class Verdicts(NamedTuple):
    """For each row of the linker's output. Higher ``scores`` are better.

    A pair that is not ``kept`` failed the threshold. One that is kept but not ``accepted`` is a
    candidate, though not one of the linker's links.
    """

    scores: Array | None
    probability: Array | None
    kept: Array
    accepted: Array


def read_verdicts(
    frame: pd.DataFrame,
    columns: Columns,
    threshold: float | None,
    notes: list[str],
    *,
    lower_is_better: bool,
) -> Verdicts:
    """The flag decides what is a link, or the threshold, or a probability. ``notes`` say which."""
    sign = -1 if checks.flag("lower_is_better", lower_is_better) else 1
    if columns.score is not None:
        scores = _scores(frame, columns.score, sign)
        better = "lower" if lower_is_better else "higher"
        notes.append(f"Score: {columns.score!r}, in which {better} is better.")
    elif lower_is_better or threshold is not None:
        option = "lower_is_better" if lower_is_better else "threshold"
        raise ValueError(f"{option}= needs a score; name its column with score=")
    elif columns.flag is not None:  # all that tells good pairs from bad
        scores = 1.0 * flags.flagged(checks.column(frame, columns.flag, "pairs"))
        notes.append(f"Score: none, so only {columns.flag!r} ranks the pairs.")
    else:
        notes.append("Score: none.")
        return Verdicts(None, None, kept := np.ones(len(frame), dtype=bool), kept)

    probability, kept = _probabilities(frame, columns, threshold), np.ones(len(frame), dtype=bool)
    if threshold is not None:
        # Splink's weight is the better score, but its users know a threshold as a probability.
        if plain_name(columns.score) == LOG2_ODDS and probability is not None:
            least = checks.number("threshold, the least match probability,", threshold, 0, 1)
            measure, kept = "probability", probability >= least
        else:
            least = sign * checks.number("threshold", threshold)
            measure, kept = f"score {columns.score!r}", scores >= least
        if not kept.any():
            raise ValueError(f"there are no pairs with a {measure} as good as {threshold:g}")
        notes.append(
            f"Left out: {(~kept).sum():,} pairs with a {measure} worse than {threshold:g}."
        )

    accepted, reason = kept, ""
    if columns.flag is not None:
        accepted = flags.flagged(checks.column(frame, columns.flag, "pairs"))
        reason = f"that column {columns.flag!r} rejects"
    elif threshold is None and probability is not None:
        accepted = probability >= 0.5
        reason = f"with a probability under 1/2 by {columns.probability!r}"
    elif threshold is None and _look_like_probabilities(scores):
        accepted = scores >= 0.5
        reason = f"under 1/2 by {columns.score!r}, which looks like a probability"
    if rejected := np.count_nonzero(kept & ~accepted):
        notes.append(f"Candidates, but not the linker's links: {rejected:,} pairs {reason}.")
    return Verdicts(scores, probability, kept, accepted)


def _numbers(frame: pd.DataFrame, name: Hashable) -> Array:
    column = checks.column(frame, name, "pairs")
    values = (
        np.asarray(column)
        if column.dtype == float
        else checks.floats(f"the score {name!r}", column)
    )
    if missing := np.count_nonzero(np.isnan(values)):
        raise ValueError(f"the score {name!r} is missing for {missing:,} of the pairs")
    return values


def _scores(frame: pd.DataFrame, name: Hashable, sign: int) -> Array:
    """Taken as a score, a distance would make the worst rival the best."""
    if sign > 0 and {"dist", "distance"} & set(name_words(name)):
        raise ValueError(
            f"the score {name!r} is named like a distance. Pass lower_is_better=True, or rename it "
            "if higher is better"
        )
    return _numbers(frame, name) if sign > 0 else -_numbers(frame, name)


def _probabilities(frame: pd.DataFrame, columns: Columns, threshold: float | None) -> Array | None:
    """reclin2 gives none where a field is missing, which matters only if it must decide."""
    if (name := columns.probability) is None:
        return None
    if checks.column(frame, name, "pairs").hasnans and plain_name(columns.score) != LOG2_ODDS:
        if columns.flag is None and threshold is None:
            raise ValueError(
                f"the probability {name!r} is missing for some pairs, so say with flag= or "
                f"threshold= which are the linker's links. A threshold is a value of "
                f"{columns.score!r}"
            )
        return None
    if plain_name(name) == LOG2_ODDS:
        return np.asarray(expit(_numbers(frame, name) * np.log(2)))
    return checks.amounts(f"the probability {name!r}", _numbers(frame, name), high=1)
