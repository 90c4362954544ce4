"""The variables of a table: each level of its row labels and of its column labels."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.text import printable

ALL = "all"
"""The one label that is left when every level of a side has been summed over."""


@dataclass(frozen=True, eq=False)
class Level:
    """One variable of a table. ``codes`` broadcasts against the cells, and indexes ``labels``."""

    name: Hashable
    axis: int
    codes: Array
    labels: pd.Index

    def __str__(self) -> str:
        if self.name is None:
            return ("the row", "the column")[self.axis]
        return printable(self.name)


def levels_of(rows: pd.Index, cols: pd.Index) -> list[Level]:
    """The levels of the rows, and then those of the columns."""
    levels = []
    for axis, side in enumerate((rows, cols)):
        for place, name in enumerate(side.names):
            codes, labels = merge(side, [place])
            levels.append(Level(name, axis, np.expand_dims(codes, 1 - axis), labels))
    return levels


def merge(labels: pd.Index, kept: Sequence[int]) -> tuple[Array, pd.Index]:
    """Group labels by the levels at the places ``kept``: each one's group, and the groups' labels.

    >>> merge(pd.MultiIndex.from_product([["f", "m"], ["old", "young"]]), [1])[0]
    array([0, 1, 0, 1])
    """
    group = np.zeros(len(labels), dtype=np.intp)
    if not kept:
        return group, pd.Index([ALL])
    for place in kept:
        codes, found = pd.factorize(labels.get_level_values(place), use_na_sentinel=False)
        group = pd.factorize(group * len(found) + codes)[0]
    first_of_each = labels[np.unique(group, return_index=True)[1]]
    if len(kept) == labels.nlevels == 1:
        return group, first_of_each.get_level_values(0)
    return group, first_of_each.droplevel([i for i in range(labels.nlevels) if i not in kept])


def check_names(argument: str, names: Sequence[Hashable], known: Sequence[Hashable]) -> None:
    """Refuse a name that no level has."""
    named = [name for name in dict.fromkeys(known) if name is not None]
    for name in names:
        if name in named:
            continue
        if named:
            remedy = f"the levels are {checks.examples(named, 20)}"
        else:
            remedy = "the table's labels have no names; give them some with rename_axis"
        raise ValueError(f"{argument} names {name!r}, which is no level of the table: {remedy}")


def position(labels: pd.Index, wanted: Hashable) -> int | None:
    """Where a label is, or None. Its text serves too, so that "1" finds 1."""
    for same in (lambda label: label, _as_text):
        places = {same(label): place for place, label in enumerate(labels)}
        if same(wanted) in places:
            return places[same(wanted)]
    return None


def place_of(sides: list[pd.Index], labels: Sequence[Hashable]) -> tuple[int, ...]:
    """Where the figure with one label for each side is. A lone figure needs no labels."""
    if not labels and all(len(side) == 1 for side in sides):
        return (0,) * len(sides)
    if len(labels) != len(sides):
        example = ", ".join(checks.examples(side[:1]) for side in sides)
        raise ValueError(f"say which figure to follow, as in sensitivity({example})")
    places = []
    for kind, side, label in zip(("row", "column"), sides, labels, strict=False):
        place = position(side, tuple(label) if isinstance(label, list) else label)
        if place is None:
            raise ValueError(f"there is no {kind} {label!r}; there are {checks.examples(side, 10)}")
        places.append(place)
    return tuple(places)


def label_text(label: Hashable) -> str:
    """A label for a sentence, with its levels joined."""
    return ", ".join(map(printable, _as_text(label)))


def _as_text(label: Hashable) -> tuple[str, ...]:
    return tuple(map(str, label)) if isinstance(label, tuple) else (str(label),)
