"""From any number of sheets, as frames or as files, to each reviewer's answer for each pair."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.text import for_spreadsheet
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.lookup import ids_of
from linkcorr.intake.sheet import blank_sheet, read_sheet
from linkcorr.linkage.archive import as_path
from linkcorr.matching.answers import Review

File: TypeAlias = str | PathLike[str]
Sheet: TypeAlias = pd.DataFrame | pd.Series | File
Sheets: TypeAlias = Sheet | Sequence[Sheet]


@dataclass(frozen=True, eq=False)
class Reviews:
    """What some sheets say of the ``pairs``: the ``rows`` of `read_sheet`, one for each reviewer.

    A sheet that names no reviewer is the work of one of its own.
    """

    pairs: Candidates
    rows: pd.DataFrame
    notes: list[str]

    @classmethod
    def of(cls, sheets: Sheets, pairs: Candidates) -> Self:
        """Read the sheets, and keep each reviewer's last word on each pair."""
        if not (listed := as_list(sheets)):
            raise ValueError("the list of review sheets is empty")
        read: dict[str, pd.DataFrame] = {}
        notes: list[str] = []
        for number, sheet in enumerate(listed, start=1):
            frame, name = _opened(sheet, notes)
            if name is None or name in read:
                name = "the review" if len(listed) == 1 else f"sheet {number}"
            read[name], remarks = read_sheet(frame, pairs, name)
            notes += remarks
        notes += _forget_copies(read)
        named = [x.assign(reviewer=x.reviewer.replace("", name)) for name, x in read.items()]
        return cls(pairs, _last_words(pd.concat(named, ignore_index=True), pairs), notes)

    @property
    def review(self) -> Review:
        """The answers to calibrate with. Pairs that no reviewer reached were not shown."""
        reached = self.rows[self.rows.reached]
        if reached.answer.isna().all():
            raise ValueError(
                "the review's column 'correct' is blank or unsure throughout; fill it in with yes "
                "or no"
            )
        notes = list(self.notes)
        if unreached := self.rows.place.nunique() - reached.place.nunique():
            notes.append(
                f"Left out of the review: {unreached:,} blank rows after a sheet's last answer, "
                "which are taken as not reached."
            )
        if len(counts := reached.dropna().reviewer.value_counts(sort=False)) > 1:
            # Without the names, since the notes go into what is published.
            notes.append(f"Answers of each reviewer or sheet: {', '.join(map(str, counts))}.")
        return _counted(reached, notes)

    @property
    def handed_out(self) -> Review:
        """All the pairs of the sheets, which a further round must not repeat."""
        return _counted(self.rows, self.notes)

    @property
    def to_repeat(self) -> Array:
        """The places of the pairs that were reached, or of all if the sheets are blank."""
        reached = self.rows[self.rows.reached]
        return np.unique((reached if len(reached) else self.rows).place)

    def disagreements(self, hide: Sequence[Hashable] = ()) -> pd.DataFrame:
        """A blank sheet of the pairs that have both answers, with who gave which."""
        places, yes, no, _ = self.handed_out
        torn = places[(yes > 0) & (no > 0)]
        sheet = blank_sheet(self.pairs, torn, hide)
        for column, answer in (("said_yes", 1), ("said_no", 0)):
            rows = self.rows[self.rows.place.isin(torn) & (self.rows.answer == answer)]
            names = rows.groupby("place").reviewer.agg(", ".join).map(for_spreadsheet)
            sheet.insert(sheet.shape[1] - 1, column, names.to_numpy())
        sheet.insert(sheet.shape[1] - 1, "reviewer", "a third opinion")  # so that it is no copy
        return sheet


def as_list(sheets: Sheets | None) -> list[Sheet]:
    """No sheet, one, or several."""
    if sheets is None:
        return []
    return list(sheets) if isinstance(sheets, list | tuple) else [sheets]


def handed_over(sheet: pd.DataFrame, path: File | None) -> pd.DataFrame:
    """The sheet, once it has been written to the new file ``path``, if there is one."""
    if path is not None:
        from linkcorr.files.review_sheet import write_review  # which loads a database

        write_review(sheet, as_path(path))
    return sheet


def _opened(sheet: object, notes: list[str]) -> tuple[object, str | None]:
    """A sheet as a frame, and the name of its file."""
    if isinstance(sheet, str | PathLike):
        from linkcorr.files.review_sheet import open_review

        sheet = open_review(as_path(sheet), notes)
    return sheet, getattr(sheet, "attrs", {}).get("file")


def _forget_copies(read: dict[str, pd.DataFrame]) -> list[str]:
    """A sheet without names that only repeats another's answers is a copy, perhaps an early one."""
    said = {
        name: set(x.dropna()[["place", "answer"]].itertuples(False)) for name, x in read.items()
    }
    notes = []
    for name in reversed(list(read)):
        own = said.pop(name)
        original = next((other for other in said if own <= said[other]), None)
        if own and original is not None and (read[name].reviewer == "").all():
            read[name] = read[name].assign(answer=np.nan, reached=False)
            notes.append(
                f"Counted once: the answers of {name}, which {original} has too. If they are a "
                "second opinion, name its author in a column 'reviewer'."
            )
        else:
            said[name] = own
    return notes


def _last_words(rows: pd.DataFrame, pairs: Candidates) -> pd.DataFrame:
    """One row for each reviewer of each pair. Only on the screen can an answer be taken back."""
    spelling = rows.groupby(rows.reviewer.str.casefold()).reviewer.transform("first")
    rows = rows.assign(reviewer=spelling)
    keys = ["place", "reviewer"]
    moment = rows.answered_at.rank(method="dense")
    latest = rows[moment == moment.groupby([rows.place, rows.reviewer]).transform("max")]
    words = latest.groupby(keys, sort=False).agg({"answer": "mean", "reached": "any"}).reset_index()
    if len(torn := words[words.answer % 1 > 0]):
        raise ValueError(
            f"{torn.reviewer.iloc[0]} says both yes and no of "
            f"{checks.examples(ids_of(pairs, torn.place.to_numpy()))}. Keep one answer; or if they "
            "are two people's, name those in a column 'reviewer'"
        )
    return words


def _counted(rows: pd.DataFrame, notes: Sequence[str]) -> Review:
    places, pair = np.unique(rows.place.to_numpy(np.int64), return_inverse=True)

    def count(answer: int) -> Array:
        return np.bincount(pair[rows.answer.to_numpy() == answer], minlength=len(places))

    return Review(places, count(1), count(0), tuple(notes))
