"""From the estimates of a bare table's blocks to a `Correction`, with its remarks."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.blocks import Blocks
from linkcorr.results.correction import Correction
from linkcorr.results.covariance import Covariance
from linkcorr.tables.accuracy import Accuracy
from linkcorr.tables.labelled import Stack
from linkcorr.tables.uncertainty import Evidence

_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Fit:
    """What `correct` worked out. ``estimates`` and ``clipped`` are [block, row, column]."""

    method: str
    ordered: bool
    raked: bool
    stack: Stack
    accuracies: tuple[Accuracy, ...]
    evidence: Evidence
    estimates: Array
    clipped: Array

    def correction(self) -> Correction:
        """The total of the blocks."""
        names = self.stack.blocks
        return Correction(
            rows=self.stack.rows,
            cols=self.stack.cols,
            values=self.estimates.sum(axis=0),
            unshrunk=self.evidence.unbiased,
            naive=self.stack.counts.sum(axis=0).astype(np.int64),
            linkage=Covariance.on_request(self.evidence.covariance),
            intervals=self.evidence,
            n=int(self.stack.counts.sum()),
            q=self._q(),
            method=self.method,
            describes="the true table of the linked records",
            remarks=self._remarks(),
            caveat="They and se allow for the method's bias. Missed links are not repaired.",
            blocks=Blocks() if names is None else Blocks(pd.Index(names), self._of_blocks),
            clipped_cells=np.any(self.clipped, axis=0),
            uncorrected=self._uncorrected(),
            ordered=self.ordered,
            raked=self.raked,
        )

    def _of_blocks(self, places: Array) -> Correction:
        return replace(
            self,
            stack=replace(self.stack, counts=self.stack.counts[places], blocks=None),
            accuracies=tuple(self.accuracies[place] for place in places),
            evidence=self.evidence.of_blocks(places),
            estimates=self.estimates[places],
            clipped=self.clipped[places],
        ).correction()

    def _q(self) -> float:
        """The share of correct links: for blocks, the mean over the links."""
        sizes, q = self.stack.counts.sum(axis=(1, 2)), self.evidence.q.ravel()
        if (q == q[0]).all() or not sizes.any():
            return float(q[0])
        return float(np.average(q, weights=sizes))

    def _uncorrected(self) -> list[Hashable]:
        if self.stack.blocks is None:
            return []
        return [self.stack.blocks[place] for place in np.flatnonzero(~self.evidence.usable)]

    def _remarks(self) -> list[str]:
        """Where q came from, and whatever was passed through or clipped."""
        lines = [self._source_of_q()]
        if self.stack.blocks is not None:
            lines.append(f"The table is the total of {len(self.stack.blocks):,} blocks.")
        if small := self._uncorrected():
            noun = "block" if len(small) == 1 else "blocks"
            lines.append(
                f"Too small to correct, and passed through unchanged: {len(small):,} {noun} "
                f"({checks.examples(small, 5)})."
            )
        elif not self.evidence.usable.any():
            lines.append("Too small to correct, and passed through unchanged.")
        if self.evidence.contradicts_q:
            lines.append(
                "The table contradicts q: some cells are too empty for that many wrong links. "
                "Either q is too low, or a variable is tied to the linking keys."
            )
        if (clipped := np.any(self.clipped, axis=0)).any():
            lines.append(f"Clipped at 0: {self._listed(clipped)}.")
        if (negative := self.estimates.sum(axis=0) < -_ROUNDING).any():
            lines.append(f"Negative, as the thesis defines this method: {self._listed(negative)}.")
        return lines

    def _source_of_q(self) -> str:
        first, sentence = self.accuracies[0], f"q = {self._q():.4g}"
        if any(accuracy.q != first.q for accuracy in self.accuracies):
            sentence += " on average over the blocks"
        if self.evidence.shared or len(self.accuracies) == 1:
            sentence += f", {first.source}"
        return sentence + "."

    def _listed(self, marked: Array) -> str:
        rows, cols = self.stack.rows, self.stack.cols
        where = (f"{rows[i]} / {cols[j]}" for i, j in np.argwhere(marked))
        return f"{marked.sum():,} of the cells ({checks.examples(where, 5)})"
