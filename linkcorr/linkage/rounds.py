"""A review in progress: which pair comes next, and the file in which each answer is kept.

The file is an ordinary sheet. A round adds its pairs as blank rows, which the answers fill in.
"""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from linkcorr.common.checks import Array
from linkcorr.common.output import write_all
from linkcorr.common.text import for_spreadsheet
from linkcorr.files.review_sheet import as_csv, as_typed, open_review
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.sheet import blank_sheet, read_sheet
from linkcorr.linkage.reviews import Reviews, Sheet
from linkcorr.matching.calibrator import Calibrator

ROUND = 100

_SECONDS_TO_WAIT = 30

_ANSWER = ["correct", "reviewer", "answered_at"]


@dataclass(eq=False)
class Rounds:
    """Up to ``size`` pairs: those at the places ``again``, or new ones after those ``done``."""

    pairs: Candidates
    calibrator: Calibrator
    path: Path
    size: int
    done: Sequence[Sheet]
    again: Array | None
    hide: Sequence[Hashable]
    rng: np.random.Generator

    def __post_init__(self) -> None:
        if self.path.suffix.lower() != ".csv":
            raise ValueError(f"the screen keeps its answers in a .csv file, unlike {self.path}")
        taken = len(Reviews.of(self.done, self.pairs).handed_out.pairs) if self.done else 0
        left = len(self.pairs) - taken if self.again is None else len(self.again)
        self.size = min(self.size, left)
        self._sheet = pd.DataFrame(columns=["a", "b", *_ANSWER], dtype=object)
        self._place = np.empty(0, dtype=np.int64)  # of each row, or -1 if it is of no candidate
        self._on_disk = b""
        self._catch_up()

    @property
    def answered(self) -> Array:
        """The places of the pairs with an answer, which may be "unsure"."""
        return np.unique(self._place[self._is_filled & (self._place >= 0)])

    def upcoming(self) -> int | None:
        """The place of the first pair with no answer, after drawing a round if need be."""
        with self._in_turn():
            if (wanted := self.size - len(self.answered)) <= 0:
                return None
            if not len(self._waiting):
                self._add(self._draw(min(ROUND, wanted)))
            return int(self._waiting[0])

    def answers_of(self, reviewer: str) -> dict[int, str]:
        """One reviewer's answers by the places of their pairs, in the order of the sheet."""
        own = self._is_by(reviewer) & (self._place >= 0)
        return dict(zip(self._place[own].tolist(), self._sheet.correct[own], strict=True))

    def record(self, place: int, answer: str, reviewer: str) -> None:
        """Put an answer on disk. It replaces this reviewer's earlier one, and nobody else's."""
        with self._in_turn():
            is_open = (self._place == place) & (self._is_by(reviewer) | ~self._is_filled)
            if not is_open.any():
                self._add(np.array([place]))
            row = is_open.argmax() if is_open.any() else len(self._sheet) - 1
            now = datetime.now(UTC).isoformat(timespec="milliseconds")
            sheet = self._sheet.copy()
            sheet.loc[row, _ANSWER] = [answer, for_spreadsheet(reviewer), now]
            self._save(sheet)

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """Keep other screens from the file, from reading it until it has been written."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.name}.lock"), _SECONDS_TO_WAIT, mode=0o666):
            self._catch_up()
            yield

    @property
    def _is_filled(self) -> Array:
        return np.asarray(self._sheet.correct.to_numpy() != "")

    def _is_by(self, reviewer: str) -> Array:
        names = np.array([name.casefold() for name in self._sheet.reviewer], dtype=object)
        return np.asarray(self._is_filled & (names == str(for_spreadsheet(reviewer)).casefold()))

    @property
    def _waiting(self) -> Array:
        return self._place[~np.isin(self._place, [-1, *self.answered])]

    def _draw(self, size: int) -> Array:
        if self.again is not None:
            return self.again[~np.isin(self.again, self._place)][:size]
        sheets = [*self.done, self._sheet] if len(self._sheet) else self.done
        earlier = Reviews.of(sheets, self.pairs).handed_out if sheets else None
        return self.calibrator.most_telling(size, self.rng, earlier)

    def _add(self, places: Array) -> None:
        new = as_typed(blank_sheet(self.pairs, places, self.hide))
        sheet = pd.concat([self._sheet, new], ignore_index=True).fillna("")
        self._save(sheet[[*sheet.columns.drop(_ANSWER), *_ANSWER]])
        self._place = np.append(self._place, places)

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
        self._place = rows.place.reindex(sheet.index, fill_value=-1).to_numpy()
        self._sheet, self._on_disk = sheet.fillna("").map(for_spreadsheet), content
