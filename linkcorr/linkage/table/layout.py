"""Which cell of a table each record falls in, as the model sees it and as the result shows it.

The model keeps every record, since one that is left out still competes for its partners. So it
has a category for missing values, and takes the blocks as one more variable.
"""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.lookup import file_of
from linkcorr.linkage.table.smoothing import Levels
from linkcorr.matching.graph import Graph
from linkcorr.tables.crosstab import Columns, Missing, Variable
from linkcorr.tables.labelled import check_size


class Outcome(Enum):
    """What can stand in place of a column's name."""

    MATCHED = "matched"

    def __repr__(self) -> str:
        return "lc.MATCHED"


MATCHED = Outcome.MATCHED
"""In place of a column: whether a record of the other file has a match. It gives the categories
"matched" and "unmatched", as for a cohort that is linked to a death register."""


@dataclass(frozen=True, eq=False)
class Axis:
    """One file's side of the table.

    The model's categories are every combination of ``levels``, and each record has one of them in
    ``codes``. Each category lies in a ``block``, and is ``shown`` at a place in ``labels``, or at
    -1 if it is left out. `MATCHED` has one category, and two labels.
    """

    codes: Array
    levels: Levels
    block: Array
    shown: Array
    labels: pd.Index
    is_outcome: bool = False

    @classmethod
    def of(
        cls,
        file: pd.DataFrame,
        name: Side,
        columns: Columns,
        blocks: Variable | None,
        missing: Missing,
        ordered: bool | None,
    ) -> Self:
        """From some columns of a file, within the ``blocks`` of its records if it has them."""
        if columns is MATCHED:
            return cls._of_matched(len(file))
        if isinstance(columns, str) and columns.lower() == "matched" and columns not in file:
            raise ValueError(f"file {name} has no column {columns!r}; did you mean lc.MATCHED?")
        whole = Variable.of_columns(file, columns, f"file {name}", "category", ordered)
        kept = whole
        if missing != "category":
            kept = Variable.of_columns(file, columns, f"file {name}", missing, ordered)
        shown = np.full(len(whole.labels), -1)
        shown[whole.codes] = kept.codes
        if blocks is None:
            return cls(whole.codes, _levels(whole), np.zeros_like(shown), shown, kept.labels)
        count = len(blocks.labels)
        check_size(len(shown), 1, count)
        return cls(
            codes=blocks.codes * len(shown) + whole.codes,
            levels=(count, *_levels(whole)),
            block=np.repeat(np.arange(count), len(shown)),
            shown=np.tile(shown, count),
            labels=kept.labels,
        )

    @classmethod
    def _of_matched(cls, records: int) -> Self:
        return cls(
            codes=np.zeros(records, dtype=np.intp),
            levels=(1,),
            block=np.zeros(1, dtype=np.intp),
            shown=np.zeros(1, dtype=np.intp),
            labels=pd.Index(["matched", "unmatched"], name="match"),
            is_outcome=True,
        )

    def __len__(self) -> int:
        return len(self.shown)

    @property
    def variable(self) -> Variable:
        """Each record's place in ``labels``."""
        return Variable(self.shown[self.codes], self.labels)

    def totals(self, values: Array | None = None) -> Array:
        """For each category, the sum over its records, or their number."""
        return np.bincount(self.codes, values, len(self)).astype(float)


@dataclass(frozen=True, eq=False)
class Layout:
    """Rows from file a, columns from file b, and perhaps blocks from one of them."""

    a: Axis
    b: Axis
    block_labels: pd.Index | None = None

    @classmethod
    def of(
        cls,
        pairs: Candidates,
        rows: Columns,
        cols: Columns,
        blocks: Columns | None = None,
        missing: Missing = "category",
        ordered: bool | None = None,
    ) -> Self:
        """``blocks`` are columns of a, or else of b; with `MATCHED`, of the counted file."""
        if rows is MATCHED and cols is MATCHED:
            raise ValueError("only one of rows and cols can be lc.MATCHED; name a column as well")
        within: dict[Side, Variable] = {}
        block_labels = None
        if blocks is not None:
            name = file_with(pairs, blocks)
            if rows is MATCHED or cols is MATCHED:
                name = "a" if cols is MATCHED else "b"
            variable = Variable.of_columns(file_of(pairs, name), blocks, f"file {name}")
            within[name] = variable.in_use()
            block_labels = within[name].labels
        a = Axis.of(pairs.a, "a", rows, within.get("a"), missing, ordered)
        b = Axis.of(pairs.b, "b", cols, within.get("b"), missing, ordered)
        check_size(len(a), len(b))
        return cls(a, b, block_labels)

    @property
    def axes(self) -> dict[Side, Axis]:
        """Both sides, by the name of their file."""
        return {"a": self.a, "b": self.b}

    @property
    def shape(self) -> tuple[int, int]:
        """Of the model's table."""
        return len(self.a), len(self.b)

    @property
    def size(self) -> int:
        """The number of the model's cells. They are numbered row by row."""
        return len(self.a) * len(self.b)

    @property
    def counted(self) -> Side | None:
        """The file whose records are counted as matched or not, if one side is `MATCHED`."""
        if self.b.is_outcome:
            return "a"
        return "b" if self.a.is_outcome else None

    def cells(self, in_a: Array, in_b: Array) -> Array:
        """The model's cell of each pair of records."""
        return np.asarray(self.a.codes[in_a] * len(self.b) + self.b.codes[in_b])

    def cells_of(self, graph: Graph) -> Array:
        """The model's cell of each pair of a graph."""
        return self.cells(graph.a.record, graph.b.record)

    def category(self, name: Side) -> Array:
        """For each of the model's cells, its category in one file."""
        row, col = np.divmod(np.arange(self.size), len(self.b))
        return row if name == "a" else col

    @cached_property
    def block(self) -> Array:
        """The block of each of the model's cells."""
        return np.add.outer(self.a.block, self.b.block).ravel()

    def in_blocks(self, blocks: Array | None) -> Array:
        """Whether each of the model's cells lies in one of some blocks. None stands for all."""
        return np.ones(self.size, dtype=bool) if blocks is None else np.isin(self.block, blocks)

    def by_block(self, table: Array) -> Array:
        """A flat table as a stack [block, row, column]."""
        in_a, in_b = self.a.block.max() + 1, self.b.block.max() + 1
        rows, cols = len(self.a) // in_a, len(self.b) // in_b
        return table.reshape(in_a, rows, in_b, cols).swapaxes(1, 2).reshape(-1, rows, cols)

    def places(self, blocks: Array | None = None) -> Array:
        """For each of the model's cells, its place in the result for some blocks, or -1.

        With `MATCHED`, that is the place of the matched.
        """
        places = np.add.outer(self.a.shown * len(self.b.labels), self.b.shown).ravel()
        kept = np.logical_and.outer(self.a.shown >= 0, self.b.shown >= 0).ravel()
        return np.where(kept & self.in_blocks(blocks), places, -1)

    def places_of_the_unmatched(self, places: Array) -> Array:
        """With `MATCHED`: the next column, or the next row."""
        step = 1 if self.b.is_outcome else len(self.b.labels)
        return np.where(places >= 0, places + step, -1)


def file_with(pairs: Candidates, columns: Columns) -> Side:
    """The file that has some columns: a, or else b."""
    names = set(checks.several("the list of columns", columns))
    in_a, in_b = names <= set(pairs.a.columns), names <= set(pairs.b.columns)
    return "b" if in_b and not in_a else "a"


def _levels(variable: Variable) -> Levels:
    labels = variable.labels
    return tuple(labels.levshape) if isinstance(labels, pd.MultiIndex) else (len(labels),)
