"""A review in progress: which pair comes next, and the file in which each answer is kept.

The file is an ordinary sheet. A round adds its pairs as blank rows, which the answers fill in.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.output import write_all
from linkcorr.common.text import for_spreadsheet
from linkcorr.files.review_sheet import as_csv, as_typed, open_review
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.sheet import blank_sheet, read_sheet
from linkcorr.linkage.reviews import Reviews, Sheet
from linkcorr.matching.calibrator import Calibrator

ROUND = 100

_ANSWER = ["correct", "reviewer", "answered_at"]


@dataclass(eq=False)
class Rounds:
    """Up to ``size`` pairs: those at the places ``again``, or else drawn after the sheets ``done``.

    ``rows`` has the ``place`` of each pair in the file and its ``correct`` and ``reviewer``.
    """

    pairs: Candidates
    calibrator: Calibrator
    path: Path
    size: int
    done: Sequence[Sheet]
    again: Array | None
    hide: Sequence[Hashable]
    rng: np.random.Generator
    _sheet: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["a", "b", *_ANSWER]))
    _places: pd.Series = field(default_factory=lambda: pd.Series(dtype=np.int64))
    _on_disk: bytes | None = None

    def __post_init__(self) -> None:
        if self.path.suffix.lower() != ".csv":
            raise ValueError(f"the screen keeps its answers in a .csv file, unlike {self.path}")
        taken = len(Reviews.of(self.done, self.pairs).handed_out.pairs) if self.done else 0
        self.size = min(
            self.size, len(self.pairs) - taken if self.again is None else len(self.again)
        )
        self._catch_up()

    @property
    def rows(self) -> pd.DataFrame:
        """Those of the sheet that are of candidate pairs, each with its ``place``."""
        return self._sheet.loc[self._places.index, _ANSWER].assign(place=self._places)

    @property
    def answered(self) -> int:
        """The number of pairs with an answer, which may be "unsure"."""
        return int(self.rows.query("correct != ''").place.nunique())

    def upcoming(self) -> int | None:
        """The place of the first pair with no answer, after drawing a round if need be."""
        if self.answered >= self.size:
            return None
        if not len(self._waiting):
            self._add(self._draw(min(ROUND, self.size - self.answered)))
        return int(self._waiting.iloc[0]) if len(self._waiting) else None

    def answers_of(self, reviewer: str) -> pd.DataFrame:
        """The rows that one reviewer has answered, in the order of the sheet."""
        rows = self.rows
        is_own = rows.reviewer.str.casefold() == str(for_spreadsheet(reviewer)).casefold()
        return rows[is_own & (rows.correct != "")]

    def record(self, place: int, answer: str, reviewer: str) -> None:
        """Put an answer on disk. It replaces this reviewer's earlier one, and nobody else's."""
        self._catch_up()
        open_rows = pd.concat([self.answers_of(reviewer), self.rows.query("correct == ''")])
        if not (open_rows.place == place).any():
            self._add(np.array([place]))
            open_rows = self.rows[-1:]
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        sheet = self._sheet.copy()
        row = open_rows.index[open_rows.place == place][0]
        sheet.loc[row, _ANSWER] = [answer, for_spreadsheet(reviewer), now]
        self._save(sheet)

    @property
    def _waiting(self) -> pd.Series:
        rows = self.rows
        return rows.place[~rows.place.isin(rows.place[rows.correct != ""])]

    def _draw(self, size: int) -> Array:
        if self.again is not None:
            return self.again[~np.isin(self.again, self._places)][:size]
        sheets = [*self.done, self._sheet] if len(self._sheet) else self.done
        earlier = Reviews.of(sheets, self.pairs).handed_out if sheets else None
        return self.calibrator.most_telling(size, self.rng, earlier)

    def _add(self, places: Array) -> None:
        self._catch_up()
        new = as_typed(blank_sheet(self.pairs, places, self.hide))
        new.index = pd.RangeIndex(len(new)) + len(self._sheet)
        sheet = pd.concat([self._sheet, new]).fillna("")
        self._save(sheet[[*sheet.columns.drop(_ANSWER), *_ANSWER]])
        self._places = pd.concat([self._places, pd.Series(places, new.index)])

    def _save(self, sheet: pd.DataFrame) -> None:
        content = as_csv(sheet)
        write_all({self.path: content}, may_replace_review=True)
        self._sheet, self._on_disk = sheet, content

    def _catch_up(self) -> None:
        """Read the file if anything else has written it, such as an earlier screen."""
        if not self.path.exists() or (content := self.path.read_bytes()) == self._on_disk:
            return
        skipped: list[str] = []
        sheet = open_review(self.path, skipped)
        if skipped or not set(_ANSWER) <= set(sheet.columns):
            raise ValueError(
                f"{self.path} is not as the screen wrote it, and is left as it is. Name a new "
                "file, and pass this one as done= to go on from it, or as again= to see its pairs"
            )
        rows, _ = read_sheet(sheet, self.pairs, self.path.name)
        self._sheet = sheet.fillna("").map(for_spreadsheet)
        self._places, self._on_disk = rows.place, content
