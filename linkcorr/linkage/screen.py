"""`Screen`: the review in a notebook. screen.js draws the ``view``, and sends back the keys."""

from collections.abc import Hashable
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anywidget import AnyWidget
from traitlets import Dict

from linkcorr.common import checks
from linkcorr.files.sheet import as_text
from linkcorr.intake.lookup import ids_of
from linkcorr.linkage.rounds import Rounds

_ALIKE = 0.5
"""Texts with less in common than this are marked whole: what they share is chance."""

Pieces = list[tuple[str, bool]]
"""A text in parts, each with whether the other record's differs there."""


class Screen(AnyWidget):
    """Two records side by side, and keys for the answer. `Pairs.review` returns it."""

    _esm = Path(__file__).with_name("screen.js")
    _css = Path(__file__).with_name("screen.css")

    view = Dict().tag(sync=True)

    def __init__(self, rounds: Rounds, reviewer: str) -> None:
        self._rounds, self._reviewer = rounds, reviewer.strip()
        self._steps_back = self._turn = 0
        self._place = rounds.upcoming()
        super().__init__(view=self._view())
        self.on_msg(self._heed)

    def __repr__(self) -> str:
        rounds = self._rounds
        return f"<{len(rounds.answered):,} of {rounds.size:,} pairs answered in {rounds.path.name}>"

    @property
    def pair(self) -> tuple[Hashable, Hashable] | None:
        """The ids of the two records that are shown, or None when all have been answered."""
        if self._place is None:
            return None
        [(in_a, in_b)] = ids_of(self._rounds.pairs, np.array([self._place]))
        return in_a, in_b

    def answer(self, answer: bool | str) -> None:
        """Do what a key does: keep "yes" (True), "no" (False) or "unsure", and go on."""
        if isinstance(answer, bool | np.bool_):
            answer = "yes" if answer else "no"
        checks.choice("answer", answer, ("yes", "no", "unsure"))
        if self._place is None:
            raise ValueError("every pair has been answered; for more, give a larger size=")
        if not self._reviewer:
            raise ValueError("an answer needs the name of its reviewer; give reviewer=")
        self._rounds.record(self._place, answer, self._reviewer)
        self._go(self._steps_back - 1)

    def _go(self, steps_back: int) -> None:
        """To one of this reviewer's answered pairs, or with no steps back to the next one."""
        answered = list(self._rounds.answers_of(self._reviewer))
        self._steps_back = steps = min(max(steps_back, 0), len(answered))
        self._place = answered[-steps] if steps else self._rounds.upcoming()
        self.view = self._view()

    def _heed(self, _: object, message: dict[str, Any], __: object) -> None:
        """A key that was pressed before the present pair was shown is not meant for it."""
        if message["turn"] != self._turn:
            return
        try:
            match message["action"]:
                case "name":
                    self._reviewer = message["name"].strip()
                    self._go(0)
                case "back":
                    self._go(self._steps_back + 1)
                case "forward":
                    self._go(self._steps_back - 1)
                case answer:
                    self.answer(answer)
        except Exception as error:  # which the reviewer would otherwise not see
            self.view = self._view(problem=f"That did not work: {error}")

    def _view(self, problem: str = "") -> dict[str, object]:
        rounds, own = self._rounds, self._rounds.answers_of(self._reviewer)
        self._turn += 1
        return {
            "turn": self._turn,
            "reviewer": self._reviewer,
            "file": rounds.path.name,
            "answered": len(rounds.answered),
            "size": rounds.size,
            "fields": None if self._place is None else _fields(rounds, self._place),
            "earlier": "" if self._place is None else own.get(self._place, ""),
            "can_go_back": self._steps_back < len(own),
            "problem": problem,
        }


def _fields(rounds: Rounds, place: int) -> list[dict[str, object]]:
    """Those of both files come first. A file that lacks a field has None for it."""
    pairs = rounds.pairs
    a, b = _texts(pairs.a, pairs.in_a[place]), _texts(pairs.b, pairs.in_b[place])
    names = [name for name in a | b if name not in rounds.hide]
    fields: list[dict[str, object]] = []
    for name in sorted(names, key=lambda name: not (name in a and name in b)):
        left, right = marked(a.get(name, ""), b.get(name, ""))
        fields.append(
            {"name": str(name), "a": left if name in a else None, "b": right if name in b else None}
        )
    return fields


def _texts(file: pd.DataFrame, record: int) -> dict[Hashable, str]:
    return {name: as_text(column.iloc[record]) for name, column in file.items()}


def marked(left: str, right: str) -> tuple[Pieces, Pieces]:
    """Both texts, with the characters in which they differ. A missing one contradicts nothing."""
    matcher = SequenceMatcher(None, left, right, autojunk=False)
    if matcher.ratio() < _ALIKE:
        differ = bool(left and right)
        return [(left, differ)], [(right, differ)]
    edits = matcher.get_opcodes()
    return (
        [(left[start:end], edit != "equal") for edit, start, end, _, _ in edits if end > start],
        [(right[start:end], edit != "equal") for edit, _, _, start, end in edits if end > start],
    )
