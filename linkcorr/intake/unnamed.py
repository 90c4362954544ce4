"""A score that nobody named. Without it, a pair that is all but ruled out would be a link."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.intake.columns import (
    SAMPLE,
    SIDES,
    Fields,
    as_numbers,
    is_logical,
    name_words,
    plain_name,
)
from linkcorr.intake.comparisons import is_comparison
from linkcorr.intake.ids import ROW_NAMES, are_twins, is_unnamed
from linkcorr.intake.verdicts import SCORES


def refuse_unnamed_score(frame: pd.DataFrame, used: Collection[Hashable], fields: Fields) -> None:
    """Refuse pairs with no score, if one of the columns that are not ``used`` could be it."""
    sample = frame.head(SAMPLE)
    possible = [
        name
        for name, values in sample.items()
        if name not in used and _could_be_score(values, sample.columns, fields)
    ]
    if possible:
        raise ValueError(
            f"the pairs have no score, but {checks.examples(possible, 5)} could be one. Name its "
            "column with score=, or pass score=False if there is none"
        )


def _could_be_score(values: pd.Series, names: pd.Index, fields: Fields) -> bool:
    name, numbers = values.name, as_numbers(values)
    if numbers is None or np.isnan(numbers).all() or is_logical(values):
        return False
    if plain_name(name) in (*SCORES, "rank"):
        return True
    numbers = numbers[np.isfinite(numbers)]
    is_similarity = (numbers % 1).any() and ((numbers >= 0) & (numbers <= 1)).all()
    if is_similarity and (is_comparison(values, fields) or not fields.has(name)):
        return True
    says_yes_or_no = set(numbers) == {0, 1}
    return not (says_yes_or_no or _is_label(name) or _is_field(name, names, fields))


def _is_label(name: Hashable) -> bool:
    """Whether a column numbers the rows, the records, or Splink's blocking rules."""
    plain = plain_name(name)
    numbers_rows = is_unnamed(name) or bool(ROW_NAMES.fullmatch(plain))
    return numbers_rows or "id" in name_words(name) or plain in ("nr", "match_key")


def _is_field(name: Hashable, names: pd.Index, fields: Fields) -> bool:
    """Whether a column is of one record: age; age_a; or age_survey beside age_register."""
    is_numbered = str(name)[-1:].isdecimal()  # as two scores may be
    if fields.has(name) or (not is_numbered and any(are_twins(name, other) for other in names)):
        return True
    stem, _, suffix = plain_name(name).rpartition("_")
    with_stem = [other for other in names if plain_name(other).rpartition("_")[0] == stem]
    return fields.has(stem) and (len(with_stem) == 2 or any(suffix in two for two in SIDES))
