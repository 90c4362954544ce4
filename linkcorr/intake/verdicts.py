"""What the linker says of each pair: its score, its probability, and whether it is a link."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.columns import LOG2_ODDS, Columns, flagged, look_like_probabilities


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
        notes = [_score_note(columns.score, lower_is_better=lower_is_better)]
        is_decided = columns.flag is not None or threshold is not None
        probability = None
        if columns.probability is not None:
            # reclin2 gives none where a field is missing, which matters only if it must decide.
            has_gaps = checks.column(frame, columns.probability, "pairs").hasnans
            if not (has_gaps and is_decided) or columns.threshold_is_probability:
                probability = _probabilities(frame, columns.probability)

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
        elif threshold is None and scores is not None and look_like_probabilities(scores):
            accepted = scores >= 0.5
            reason = f"under 1/2 by {columns.score!r}, which looks like a probability"
        if rejected := np.count_nonzero(kept & ~accepted):
            notes.append(f"Candidates, but not the linker's links: {rejected:,} pairs {reason}.")
        return cls(scores, None if scores is None else probability, kept, accepted, notes)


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


def _score_note(name: Hashable | None, *, lower_is_better: bool) -> str:
    if name is None:
        return "Score: none."
    return f"Score: {name!r}, in which {'lower' if lower_is_better else 'higher'} is better."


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
