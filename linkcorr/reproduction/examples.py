"""The worked examples of the thesis: Figure 1, Example 1, and Tables 3-9 and F.15-F.17."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.reproduction.published import printed
from linkcorr.studies.design import KINDS, Design
from linkcorr.studies.outcomes import TIE
from linkcorr.tables import swaps
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import ratio


class Example(NamedTuple):
    """A table of the thesis: a true one without q, and an observed one without a method."""

    table: str
    part: str
    kind: str
    q: float | None = None
    method: str = "naive"
    labelled: str | None = None  # the method that the caption names, if that is another

    @property
    def title(self) -> str:
        """What the table holds."""
        what = "true table" if self.q is None else f"{self.method} at q = {self.q}"
        return f"{self.kind.capitalize()}, {what}"


EXAMPLES = (
    Example("3", "", "dependent"),
    Example("4", "", "independent"),
    Example("5", "", "dependent", 0.8),
    Example("6", "", "dependent", 0.2),
    Example("7", "", "independent", 0.8),
    Example("8", "", "independent", 0.2),
    Example("9", "left", "dependent", 0.8, "E3"),
    Example("9", "right", "dependent", 0.8, "Q"),
    Example("F.15", "left", "dependent", 0.2, "Reg_prag"),
    Example("F.15", "right", "dependent", 0.2, "E1"),
    Example("F.16", "left", "independent", 0.8, "W_MSE2"),
    Example("F.16", "right", "independent", 0.8, "E3"),
    Example("F.17", "left", "independent", 0.2, "Reg_opt_E2", labelled="Reg_opt_E1"),
    Example("F.17", "right", "independent", 0.2, "Qinv"),
)

example_design = partial(Design, q=(0.8, 0.2))
"""The study's design at the two values of q that the examples use."""


@dataclass(frozen=True, eq=False)
class Examples:
    """The first table of each kind, and one linkage of it for each q."""

    design: Design
    truth: Array
    observed: dict[float, Array]

    def table(self, example: Example, method: str | None = None) -> Array:
        """The example's table, or the estimate of another method in its place."""
        kind = KINDS.index(example.kind)
        if example.q is None:
            return self.truth[kind]
        observed = self.observed[example.q][kind]
        estimators = self.design.estimators(self.design.n)
        return estimators[method or example.method](Cells.of_tables(observed, example.q)).values

    def quoted(self) -> pd.DataFrame:
        """The three figures that the text gives for each corrected table."""
        rows = {}
        for example in EXAMPLES:
            if example.part:
                truth, fit = self.truth[KINDS.index(example.kind)], self.table(example)
                error, naive = np.abs(fit - truth), np.abs(self.table(example, "naive") - truth)
                rows[example.title] = {
                    "right_when_rounded": (fit.round() == truth).sum(),
                    "naive_better": (error > naive + TIE).sum(),
                    "relative_difference": float(ratio(error.sum(), naive.sum(), np.nan)) - 1,
                }
        return pd.DataFrame.from_dict(rows, "index")

    def to_frame(self) -> pd.DataFrame:
        """One row for each cell. ``as_labelled`` is the method that the caption names."""
        frames = []
        for example in EXAMPLES:
            values = self.table(example)
            row, col = np.indices(values.shape).reshape(2, -1) + 1
            place = {"table": example.table, "part": example.part, "row": row, "col": col}
            frame = pd.DataFrame(place).assign(
                value=values.ravel(),
                method="" if example.q is None else example.method,
                as_labelled=self.table(example, example.labelled).ravel(),
                attributes=example.kind,
                q=example.q or np.nan,
            )
            frames.append(frame)
        return pd.concat(frames, ignore_index=True)


def draw_examples(**parameters: Any) -> Examples:
    """Draw the study's tables, then for each q the first replicate that the stream gives next."""
    design = example_design(**parameters)
    rng = RStream(design.seed)
    files = design.draw_files(rng)
    observed = {}
    for q in design.q:
        replicates = next(files.replicates(q, 1, deepcopy(rng)))
        observed[q] = replicates[0, :, 0].astype(float)
    return Examples(design, files.tables[:, 0], observed)


def figure_1_files() -> dict[str, pd.DataFrame]:
    """The two files of Figure 1, and the result of linking them on both names."""
    records = printed("thesis_figure_1").set_index("file")
    first, second = (records.loc[name].dropna(axis=1) for name in "12")
    linked = first.merge(second, on=["first name", "last name"])
    return {"File 1": first, "File 2": second, "Linked file": linked}


def example_1() -> dict[str, Array]:
    """Example 1: ten records, of which the 4th and the 10th are swapped."""
    y = np.array([[0, 0, 0, 0, 0, 0, 0, 1, 1, 1]])
    z = np.array([[[0, 0, 0, 0, 1, 1, 1, 0, 0, 1]]])
    partners = np.array([[0, 1, 2, 3, 4, 5, 6, 7, 8, 9], [0, 1, 2, 9, 4, 5, 6, 7, 8, 3]])
    true, observed = swaps.tabulate(partners, y, z, (2, 2))[:, 0, 0]
    return {"true": true, "observed": observed}
