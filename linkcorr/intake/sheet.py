"""The sheet for clerical review, as a frame: making it, and reading it back.

It is a stored format. The columns ``a`` and ``b`` hold the ids, ``a_NAME`` and ``b_NAME`` the
records' fields, and ``correct`` the answers. Only the ids and the answers are needed. The screen
adds ``reviewer`` and ``answered_at``.
"""

import re
from collections.abc import Hashable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array, as_pandas
from linkcorr.common.text import for_spreadsheet
from linkcorr.intake import linkers
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.columns import column_of
from linkcorr.intake.flags import CLERICAL, answers
from linkcorr.intake.lookup import ids_in_columns, places_of
from linkcorr.intake.retyped import changed_fields, is_blank, records_of

_UNSURE = re.compile(
    r"\?+|u|un(sure|certain|clear|decided|known)|not sure|maybe|possibl[ey]|skip(ped)?|n/?a"
    r"|(do(n.?t| not)) know|can(.?t|not) tell",
    re.IGNORECASE,
)

_EXCEL_DIGITS = 15
_LEAST_AMONG_CANDIDATES = 0.1
"""The share of a sheet's pairs. A higher threshold leaves fewer, but other ids leave none."""


def blank_sheet(pairs: Candidates, places: Array, hide: Sequence[Hashable] = ()) -> pd.DataFrame:
    """The sheet for some pairs. Like fields stand side by side, and the scores are left off."""
    hidden, sheet = hidden_fields(pairs, hide), {}
    for name, file, records in (("a", pairs.a, pairs.in_a), ("b", pairs.b, pairs.in_b)):
        shown = file.iloc[records[places]].drop(columns=hidden, errors="ignore")
        sheet[name] = _ids_for_excel(shown.index)
        sheet |= {f"{name}_{field}": values.to_numpy() for field, values in shown.items()}
    fields = sorted(sheet.keys() - {"a", "b"}, key=lambda column: (column[2:], column))
    return pd.DataFrame(sheet)[["a", "b", *fields]].map(for_spreadsheet).assign(correct=pd.NA)


def hidden_fields(pairs: Candidates, hide: Sequence[Hashable]) -> list[Hashable]:
    """A misspelt name is refused, since the reviewer would see that field."""
    hidden: list[Hashable] = [hide] if isinstance(hide, str) else list(hide)
    fields = dict.fromkeys([*pairs.a.columns, *pairs.b.columns])
    if unknown := [name for name in hidden if name not in fields]:
        raise ValueError(
            f"hide= names {checks.examples(unknown)}, which neither file has; their columns are "
            f"{checks.examples(fields, 40)}"
        )
    return hidden


def _ids_for_excel(ids: pd.Index) -> Array:
    """Integers that a spreadsheet would round become text."""
    too_long = any(isinstance(x, Integral) and abs(int(x)) >= 10**_EXCEL_DIGITS for x in ids)
    return np.asarray((ids.astype(str) if too_long else ids).to_numpy())


def read_sheet(sheet: object, pairs: Candidates, name: str) -> tuple[pd.DataFrame, list[str]]:
    """The rows that are of these pairs, and notes on the sheet, which is called ``name``.

    A row has the pair's ``place``; the ``answer``, which is 1, 0 or NaN; the ``reviewer`` and the
    time, ``answered_at``, or ""; and whether the reviewer ``reached`` it.
    """
    if isinstance(sheet, pd.Series):
        sheet = sheet.to_frame("correct")
    frame, notes = as_pandas("a review that is no path", sheet), []
    if column_of(frame, CLERICAL) is not None and column_of(frame, "correct") is None:
        frame = linkers.splinks_labels(frame, pairs.a_name)
        notes.append(f"Splink's labels in {name} are yes above 1/2, no below, and unsure at 1/2.")
    frame = ids_in_columns(frame, pairs, name)
    if (given := column_of(frame, "correct")) is None:
        raise ValueError(
            f"{name} needs one column 'correct', with yes or no for each pair; its columns are "
            f"{checks.examples(frame.columns, 40)}"
        )
    is_pair = ~(is_blank(given) & (is_blank(frame.a) | is_blank(frame.b)))
    frame, given = frame[is_pair], given[is_pair]

    in_a = records_of("a", frame.a, pairs.a, name)
    in_b = records_of("b", frame.b, pairs.b, name)
    changed = changed_fields(frame, "a", pairs.a.iloc[in_a], name)
    changed += changed_fields(frame, "b", pairs.b.iloc[in_b], name)
    if changed:
        notes.append(f"Changed since {name} was made: {checks.examples(changed, 10)}.")

    answer = _answers(given, name)
    places = places_of(pairs, in_a, in_b)
    rows = pd.DataFrame({"place": places, "answer": answer}, np.flatnonzero(is_pair))
    for column in ("reviewer", "answered_at"):
        texts = column_of(frame, column)
        rows[column] = "" if texts is None else [*map(_stripped, texts)]

    # The order is random, so the blank rows at the end say nothing about their pairs.
    rows["reached"] = np.logical_or.accumulate(~is_blank(given)[::-1])[::-1]
    if (rows.answered_at != "").any():  # the screen lets nobody pass over a pair
        rows["reached"] = ~is_blank(given)
    elif (at_end := np.count_nonzero(~rows.reached)) and _may_be_sorted(rows.answer.dropna()):
        rows["reached"] = True
        notes.append(
            f"The answers of {name} are not mixed, as after sorting, so the {at_end:,} blank rows "
            "below them count as unsure. Delete them if nobody reached them."
        )

    gone = rows[rows.place < 0]
    if len(gone) > (1 - _LEAST_AMONG_CANDIDATES) * len(rows):
        ids = zip(frame.a[places < 0], frame.b[places < 0], strict=True)
        raise ValueError(
            f"{name} does not belong to these pairs: {len(gone):,} of its {len(rows):,} pairs are "
            f"not among them, such as {checks.examples(ids)}"
        )
    if len(gone):
        notes.append(
            f"Left out of {name}: {len(gone):,} pairs that are not among the candidates, of which "
            f"{gone.answer.sum():,.0f} were called matches."
        )
    return rows[rows.place >= 0], notes


def _answers(given: pd.Series, name: str) -> Array:
    yes, decided = answers(given)
    unsure = np.array([bool(_UNSURE.fullmatch(_stripped(x))) for x in given], dtype=bool)
    if (odd := ~(decided | unsure | is_blank(given))).any():
        raise ValueError(
            f"the column 'correct' of {name} holds {checks.examples(given[odd].unique())}; write "
            "yes or no, 1 or 0, or TRUE or FALSE, and unsure for a pair that you cannot decide"
        )
    return np.where(decided, yes, np.nan)


def _may_be_sorted(answer: pd.Series) -> bool:
    """Sorting by the answers sends to the end the pairs that were too hard."""
    return len(answer) > 0 and bool(np.count_nonzero(np.diff(answer)) < 2)


def _stripped(value: object) -> str:
    return "" if pd.isna(value) else str(value).strip()
