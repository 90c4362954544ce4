"""Knowing the records of a review sheet again, after a spreadsheet has rewritten its cells."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.columns import column_of

_AGREES = 0.9
"""The share of a field's values that must fit, between the sheet and the file."""


def is_blank(values: pd.Series) -> Array:
    """Whether each cell is missing, or holds only spaces."""
    return np.asarray(values.isna() | (values.astype(str).str.strip() == ""), dtype=bool)


def _plain(value: object) -> str:
    """Text without what a spreadsheet adds or drops: an apostrophe, leading zeros, a final .0."""
    text = str(value).strip().removeprefix("'").casefold()
    if whole := re.fullmatch(r"0*(\d+?)(\.0+)?", text):
        return whole[1]
    return text


def records_of(side: str, ids: pd.Series, file: pd.DataFrame, name: str) -> Array:
    """The position of each id in its file: as it stands, as it was typed, or else loosely."""
    index = file.index.to_flat_index()
    readings: list[list[Hashable]]
    if index.dtype.kind in "iu":
        readings = [[int(x) for x in map(_plain, ids) if re.fullmatch(r"-?\d{1,20}", x)]]
    else:
        readings = [list(ids), [str(x).removeprefix("'") for x in ids]]
    for wanted in readings:
        # A sheet is short, so the file is searched for its ids, and needs no hash table.
        found = np.flatnonzero(index.isin(wanted))
        places = index[found].get_indexer(pd.Index(wanted, tupleize_cols=False))
        if np.count_nonzero(places >= 0) == len(ids):
            return np.asarray(found[places])

    plain, loose = pd.Index(map(_plain, index)), pd.Index(map(_plain, ids))
    if len(alike := loose[loose.isin(plain[plain.duplicated()])]):
        raise ValueError(
            f"the id {alike[0]!r} in {name} could be any of "
            f"{checks.examples(index[plain == alike[0]])} in file {side}; keep its ids as text"
        )
    distinct = np.flatnonzero(~plain.duplicated())
    places = plain[distinct].get_indexer(loose)
    if (unknown := places < 0).any():
        raise ValueError(
            f"{name} does not belong to these pairs: {unknown.sum():,} of its ids are not in "
            f"file {side}, such as {checks.examples(ids[unknown])}. That file's look like "
            f"{checks.examples(index)}"
        )
    return np.asarray(distinct[places])


def changed_fields(sheet: pd.DataFrame, side: str, records: pd.DataFrame, name: str) -> list[str]:
    """The columns of a sheet that are not as the file has them now.

    A sheet whose ids fit but whose records are others, as when ids are row numbers, is refused.
    That is so if more fields differ than agree. One that was recoded does neither. A spreadsheet
    rewrites dates and fractions, so only values without separators are compared.
    """
    same: list[str] = []
    recoded: list[str] = []
    other: list[str] = []
    for field, values in records.items():
        if (shown := column_of(sheet, f"{side}_{field}")) is None:
            continue
        now, then = (np.array([_plain(x) for x in column]) for column in (values, shown))
        comparable = np.array([re.search(r"\d[-/.,:e]", x) is None for x in now], dtype=bool)
        comparable &= ~is_blank(values) & ~is_blank(shown) & ~records.index.duplicated()
        now, then = now[comparable], then[comparable]
        if not len(now):
            continue
        if np.mean(now == then) >= _AGREES:
            same.append(str(shown.name))
        else:
            is_recoded = _determines(then, now) or _determines(now, then)
            (recoded if is_recoded else other).append(str(shown.name))
    if len(other) > len(same):
        raise ValueError(
            f"{name} does not belong to these pairs: its columns {checks.examples(other)} "
            f"differ from the records of file {side} that have its ids. If the file has been "
            "recoded since, leave those columns out"
        )
    return recoded + other


def _determines(x: Array, y: Array) -> bool:
    """Whether there are records that share a value of x, and those share one of y too."""
    counts = pd.DataFrame({"x": x, "y": y}).value_counts().groupby("x")
    could, do = (counts.sum() - 1).sum(), (counts.max() - 1).sum()
    return bool(could > 1 and do >= _AGREES * could)
