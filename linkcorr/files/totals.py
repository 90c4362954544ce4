"""What becomes of a line in a file that may hold totals.

One that is sure to is left out, and named. For any other the user must say, with --drop or --keep.
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.files.records import Records
from linkcorr.tables.labelled import MISSING, Doubt
from linkcorr.tables.totals import TOTAL, Belief, find_totals


@dataclass(frozen=True)
class Totals:
    """The labels that the user says to drop or to keep. ``none`` keeps every line not dropped."""

    drop: Sequence[str] = ()
    keep: Sequence[str] = ()
    none: bool = False

    def require(self, labels: Sequence[Hashable], file: str) -> None:
        """Refuse a name that is no label."""
        for option, names in (("--drop", self.drop), ("--keep", self.keep)):
            if unknown := [name for name in names if name not in labels]:
                raise ValueError(
                    f"{option} names {checks.examples(unknown)}, but the labels in {file} are "
                    f"{checks.examples(labels, 20)}"
                )

    def settle(self, doubts: Sequence[Doubt], file: str) -> list[Doubt]:
        """The lines that are sure to hold totals. If there are only doubtful ones, refuse.

        The doubts may go once the sure lines have, so the caller should then look again.
        """
        doubts = [] if self.none else [doubt for doubt in doubts if doubt.label not in self.keep]
        certain = [doubt for doubt in doubts if doubt.belief == Belief.CERTAIN]
        if doubts and not certain:
            line, label, _, reason = max(doubts, key=lambda doubt: doubt.belief)
            raise ValueError(
                f"in {file}, {line} {label!r} {reason}. If it holds totals, pass "
                f"--drop {label!r}; if it is a category, pass --keep {label!r}"
            )
        return certain


def rows_without_totals(
    records: Records,
    cells: Mapping[str, pd.Categorical],
    tabulated: Sequence[str],
    counts: Array | None,
    totals: Totals,
) -> Array:
    """Which loaded rows of a list have no label that is dropped, or that stands for a total.

    The table sums over the columns not ``tabulated``. ``counts`` is None for a list of links.
    """
    file = records.sheet.name
    labels = pd.DataFrame(cells, dtype=object)
    labels = labels.mask(labels.isin(["", *records.reader.missing_labels]), MISSING)
    totals.require([label for name in labels for label in labels[name].unique()], file)

    if counts is not None:
        _refuse_labels_written_once(labels, file)

    kept = ~labels.isin(list(totals.drop)).any(axis=1).to_numpy()
    if totals.drop:
        records.reader.notes.append(f"Left out as asked: {checks.examples(totals.drop, 10)}.")
    while kept.any():
        doubts: dict[Doubt, str] = {}
        for name in labels:
            if counts is None:
                found = _doubtful_labels(labels[name][kept])
            else:
                found = _doubtful_sums(labels[kept], name, tabulated, counts[kept])
            doubts |= dict.fromkeys(found, name)
        certain = totals.settle(list(doubts), file)
        if not certain:
            return kept
        for total in certain:
            kept = kept & (labels[doubts[total]] != total.label).to_numpy()
        named = ", ".join(f"{total.line} {total.label!r}" for total in certain)
        records.reader.notes.append(f"Left out as totals: {named}.")
    raise ValueError(f"--drop leaves no rows of {file}")


def _refuse_labels_written_once(labels: pd.DataFrame, file: str) -> None:
    """A pivot table leaves a label blank where it is that of the row above."""
    for name, column in labels.items():
        blank = (column == MISSING).to_numpy()
        heads_blanks = not blank[0] and blank[-1] and (blank[:-1] | blank[1:]).all()
        if heads_blanks and column.nunique() > 2 and labels[blank].duplicated().any():
            raise ValueError(
                f"column {name!r} of {file} is empty below each of its labels. Repeat the label in "
                "every row, or write a word for a missing value"
            )


def _doubtful_labels(column: pd.Series) -> list[Doubt]:
    """Numbers of links add up only by chance, so in a list of links only a label is suspect."""
    return [
        Doubt(str(column.name), label, Belief.POSSIBLE, "is named like a total")
        for label in column.unique()
        if re.fullmatch(rf"(.* )?{TOTAL}", label, re.IGNORECASE)
    ]


def _doubtful_sums(
    labels: pd.DataFrame, name: str, tabulated: Sequence[str], counts: Array
) -> list[Doubt]:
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
        Doubt(name, names[found.position], found.belief, found.reason)
        for found in find_totals(table, [list(names), range(width)])
        if found.axis == 0 and found.belief >= least
    ]
    # A grand total without the other margins has a row and a column to itself.
    largest = counts.argmax()
    is_alone = np.count_nonzero((line == line[largest]) | (across == across[largest])) == 1
    if is_alone and len(counts) > lines and 2 * counts[largest] == counts.sum():
        doubts.append(Doubt(name, names[line[largest]], Belief.POSSIBLE, "is the sum of all cells"))
    return doubts
