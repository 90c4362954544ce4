"""The result of `correct`."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.text import Text, printable
from linkcorr.tables.accuracy import Accuracy
from linkcorr.tables.labelled import Stack
from linkcorr.tables.uncertainty import Evidence

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = 40


@dataclass(frozen=True, eq=False, repr=False)
class Correction:
    """An estimate of the true table of the linked records. With blocks, it is their total."""

    method: str
    ordered: bool
    raked: bool
    _stack: Stack
    _accuracies: tuple[Accuracy, ...]
    _evidence: Evidence
    _estimates: Array
    _clipped: Array
    _notes: tuple[str, ...] = field(default=(), kw_only=True)

    def noting(self, notes: Iterable[str]) -> Self:
        """The same result, with further remarks."""
        return replace(self, _notes=(*self._notes, *notes))

    @property
    def table(self) -> pd.DataFrame:
        """The corrected table."""
        return self._stack.frame(self._estimates.sum(axis=0))

    @property
    def observed(self) -> pd.DataFrame:
        """The table as it was linked."""
        return self._stack.frame(self._stack.counts.sum(axis=0).astype(np.int64))

    @property
    def se(self) -> pd.DataFrame:
        """Standard errors, with the method's bias and the uncertainty of q included."""
        return self._stack.frame(self._evidence.standard_error(self._estimates.sum(axis=0)))

    @property
    def clipped(self) -> pd.DataFrame:
        """True where a negative estimate was set to 0, in any block."""
        return self._stack.frame(self._clipped.sum(axis=0) > 0)

    @property
    def n(self) -> int:
        """The number of links."""
        return int(self._stack.counts.sum())

    @property
    def q(self) -> float:
        """The share of correct links: for blocks, the mean over the links."""
        sizes, q = self._stack.counts.sum(axis=(1, 2)), self._evidence.q.ravel()
        return float(q[0] if (q == q[0]).all() else np.average(q, weights=sizes))

    @cached_property
    def blocks(self) -> dict[Hashable, "Correction"]:
        """The correction of each block, by name. Empty if there are no blocks."""
        return {
            name: Correction(
                self.method,
                self.ordered,
                self.raked,
                replace(self._stack, counts=self._stack.counts[i : i + 1], blocks=None),
                self._accuracies[i : i + 1],
                self._evidence.block(i),
                self._estimates[i : i + 1],
                self._clipped[i : i + 1],
            )
            for i, name in enumerate(self._stack.blocks or ())
        }

    @property
    def uncorrected(self) -> list[Hashable]:
        """The blocks that were too small to correct, and passed through unchanged."""
        names = self._stack.blocks or ()
        return [name for name, ok in zip(names, self._evidence.usable, strict=False) if not ok]

    def conf_int(self, level: float = 0.95) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Lower and upper limits for each cell of the true table."""
        low, high = self._evidence.limits(self._estimates.sum(axis=0), checks.confidence(level))
        return self._stack.frame(low), self._stack.frame(high)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """One row for each cell: row, col, observed, estimate, se, low, high."""
        rows, cols = self._stack.rows.to_flat_index(), self._stack.cols.to_flat_index()
        i, j = np.divmod(np.arange(len(rows) * len(cols)), len(cols))
        tables = self.observed, self.table, self.se, *self.conf_int(level)
        names = "observed", "estimate", "se", "low", "high"
        values = {name: x.to_numpy().ravel() for name, x in zip(names, tables, strict=True)}
        return pd.DataFrame({"row": rows[i], "col": cols[j], **values})

    def summary(self, level: float = 0.95) -> Text:
        """The estimates with their intervals, and everything that was done to get them."""
        cells, (rows, cols) = self.to_frame(level), self._estimates.shape[1:]
        moved = (cells.estimate - cells.observed).abs()
        options = ", ordered categories" * (self.ordered and self.method == "adaptive")
        options += ", raked to the margins" * self.raked
        lines = [
            f"Corrected {rows} x {cols} table of {self.n:,} links (method {self.method}{options})",
            *self.remarks,
            f"The correction moves {moved.sum() / 2:,.1f} links "
            f"({moved.sum() / 2 / max(self.n, 1):.1%}) between cells.",
            "",
        ]
        if len(cells) > _SHOWN:
            lines.append(f"The {_SHOWN} of {len(cells):,} cells that moved most:")
            cells = cells.loc[moved.nlargest(_SHOWN).index]
        cells = cells.assign(row=cells.row.map(printable), col=cells.col.map(printable))
        cells.columns = [
            printable(self._stack.rows.name or "row"),
            printable(self._stack.cols.name or "col"),
            *cells.columns[2:],
        ]
        lines += [
            cells.to_string(index=False, float_format="{:.1f}".format),
            "",
            f"low and high are {100 * level:g}% limits for the true table of the linked records.",
            "They and se allow for the method's bias. Missed links are not repaired.",
        ]
        return Text("\n".join(lines))

    @property
    def remarks(self) -> list[str]:
        """Where q came from, and whatever was passed through, clipped or left out."""
        first, names = self._accuracies[0], self._stack.blocks
        source = f", {first.source}" * (self._evidence.shared or names is None)
        varies = " on average over the blocks" * any(x.q != first.q for x in self._accuracies)
        lines = [f"q = {self.q:.4g}{varies}{source}."]
        if names is not None:
            lines.append(f"The table is the total of {len(names):,} blocks.")
        if small := self.uncorrected:
            lines.append(
                f"Too small to correct, and passed through unchanged: {len(small):,} "
                f"block{'s' * (len(small) > 1)} ({checks.examples(small, 5)})."
            )
        elif not self._evidence.usable.any():
            lines.append("Too small to correct, and passed through unchanged.")
        if self._evidence.contradicts_q:
            lines.append(
                "The table contradicts q: some cells are too empty for that many wrong links. "
                "Either q is too low, or a variable is tied to the linking keys."
            )
        for state, marked in (
            ("Clipped at 0", self._clipped.any(axis=0)),
            ("Negative, as the thesis defines this method", self._estimates.sum(axis=0) < -1e-9),
        ):
            if marked.any():
                rows, cols = self._stack.rows, self._stack.cols
                where = (f"{rows[i]} / {cols[j]}" for i, j in np.argwhere(marked))
                lines.append(
                    f"{state}: {marked.sum():,} of the cells ({checks.examples(where, 5)})."
                )
        return [*lines, *self._notes]

    def plot(self, level: float = 0.95) -> "Figure":
        """Show how far each cell moved, and the largest moves against their intervals."""
        from linkcorr.tables.plot import plot_moves

        return plot_moves(self.observed, self.table, self.conf_int(level), level)

    def __repr__(self) -> str:
        return str(self.summary())
