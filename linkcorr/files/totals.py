"""What becomes of a line in a file that may hold totals.

One that is sure to is left out, and named. For any other the user must say, with --drop or --keep.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.tables.totals import TOTAL, Belief, Suspect, find_totals


@dataclass(frozen=True)
class Totals:
    """The labels that the user says to drop or to keep. ``none`` keeps every line not dropped."""

    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    none: bool = False

    def kept(
        self, labels: pd.DataFrame, tabulated: Sequence[str], counts: Array | None, file: str
    ) -> tuple[Array, list[str]]:
        """Which rows of a list have no label that is dropped or stands for a total, with notes.

        The table sums over the columns that are not ``tabulated``. A list of links has no
        ``counts``. Doubts may go once the sure totals have, so the search is repeated.
        """
        lines = [(str(name), label) for name in labels for label in labels[name].unique()]
        known = [label for _, label in lines]
        for option, names in (("--drop", self.drop), ("--keep", self.keep)):
            if unknown := [name for name in names if name not in known]:
                raise ValueError(
                    f"{option} names {checks.examples(unknown)}, but the labels in {file} are "
                    f"{checks.examples(known, 20)}"
                )
        kept, notes = np.ones(len(labels), dtype=bool), []
        gone, reason = [line for line in lines if line[1] in self.drop], "as asked"
        while True:
            for name, label in gone:
                kept &= (labels[name] != label).to_numpy()
            if gone:
                notes.append(f"Left out {reason}: {', '.join(f'{x} {y!r}' for x, y in gone)}.")
            if not kept.any():
                raise ValueError(f"--drop leaves no rows of {file}")
            own = None if counts is None else counts[kept]
            gone, reason = self._sure_totals(labels[kept], tabulated, own, file), "as totals"
            if not gone:
                return kept, notes

    def _sure_totals(
        self, labels: pd.DataFrame, tabulated: Sequence[str], counts: Array | None, file: str
    ) -> list[tuple[str, Hashable]]:
        """Each as its column and its label. If there are only doubtful ones, refuse."""
        doubts: list[Suspect] = []
        for name in () if self.none else labels:
            if counts is None:
                doubts += _doubtful_labels(labels[name])
            else:
                doubts += _doubtful_sums(labels, name, tabulated, counts)
        doubts = [doubt for doubt in doubts if doubt.label not in self.keep]
        certain = [(doubt.line, doubt.label) for doubt in doubts if doubt.belief == Belief.CERTAIN]
        if doubts and not certain:
            line, label, _, reason = max(doubts, key=lambda doubt: doubt.belief)
            raise ValueError(
                f"in {file}, {line} {label!r} {reason}. If it holds totals, pass "
                f"--drop {label!r}; if it is a category, pass --keep {label!r}"
            )
        return certain


def _doubtful_labels(column: pd.Series) -> list[Suspect]:
    """Numbers of links add up only by chance, so in a list of links only a label is suspect."""
    return [
        Suspect(str(column.name), label, Belief.POSSIBLE, "is named like a total")
        for label in column.unique()
        if re.fullmatch(rf"(.* )?{TOTAL}", label, re.IGNORECASE)
    ]


def _doubtful_sums(
    labels: pd.DataFrame, name: str, tabulated: Sequence[str], counts: Array
) -> list[Suspect]:
    """Set a column, in the order of the file, against the combinations of those tabulated."""
    line, names = pd.factorize(labels[name])
    rest = [other for other in tabulated if other != name]
    across = labels.groupby(rest, sort=False).ngroup().to_numpy() if rest else np.zeros_like(line)
    lines, width = len(names), across.max() + 1
    if lines * width > limits.BLOCK_CELLS:
        return []  # a table this large is refused next
    table = np.bincount(line * width + across, counts, lines * width).reshape(lines, width)
    least = Belief.POSSIBLE if name in tabulated else Belief.LIKELY
    doubts = [
        found
        for found in find_totals(table, [(name, list(names)), (f"not {name}", range(width))])
        if found.line == name and found.belief >= least
    ]
    # A grand total without the other margins has a row and a column to itself.
    largest = counts.argmax()
    is_alone = np.count_nonzero((line == line[largest]) | (across == across[largest])) == 1
    if is_alone and len(counts) > lines and 2 * counts[largest] == counts.sum():
        doubts.append(
            Suspect(name, names[line[largest]], Belief.POSSIBLE, "is the sum of all cells")
        )
    return doubts
