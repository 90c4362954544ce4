"""`Figures`: a list of estimates for a population, such as means or a model's coefficients."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance
from linkcorr.results.display import Summary, Table
from linkcorr.results.estimate import label_columns
from linkcorr.results.statement import FromLinks

if TYPE_CHECKING:
    from linkcorr.results.workbook import Further

_FIGURES = ("observed", "estimate", "se", "low", "high")
_RATIOS = {
    "ratio_observed": "observed",
    "ratio": "estimate",
    "ratio_low": "low",
    "ratio_high": "high",
}
_SHOWN = 60


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Figures(FromLinks):
    """Estimates from linked data, whose uncertainty is that of sampling and linkage together.

    Parameters
    ----------
    null
        The values if there were no association.
    ratio
        What the exponential of a value is, if it has a name: "odds ratio".
    """

    sampling: Covariance = field()
    null: Array
    ratio: str | None = None

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """One row for each value: its labels, and observed, estimate, se, low, high."""
        low, high = self._limits(checks.confidence(level))
        figures = self.observed_values, self.values, self._standard_errors(), low, high
        labels = label_columns("group", self.rows, taken=list(_FIGURES))
        if self.rows.nlevels == 1 and self.rows.name not in (None, *_FIGURES):
            labels = {self.rows.name: labels["group"]}
        return pd.DataFrame(labels | dict(zip(_FIGURES, figures, strict=True)))

    def to_excel(
        self, path: str | PathLike[str], *, level: float = 0.95, also: "Sequence[Further]" = ()
    ) -> None:
        """Write a workbook: the figures with their intervals, any ratios, and the `statement`.

        Parameters
        ----------
        path
            A name that ends in .xlsx. The file is written whole or not at all.
        level
            The confidence of the intervals.
        also
            Further results to include, such as other models or a sensitivity analysis.
        """
        from linkcorr.results.workbook import figures_workbook, save

        save(path, lambda more: figures_workbook(self, self.statement(level), more, level), also)

    def _with_ratios(self, level: float) -> pd.DataFrame:
        """`to_frame`, and if the values have a ``ratio``, that too with its limits."""
        frame = self.to_frame(level)
        if self.ratio is None:
            return frame
        with np.errstate(over="ignore"):
            return frame.assign(**{name: np.exp(frame[of]) for name, of in _RATIOS.items()})

    def _for_a_sheet(self, level: float) -> Summary:
        frame, notes = self._with_ratios(level), [*self.remarks, *self._meaning(level)]
        if self.ratio is not None:
            notes.insert(0, f"ratio is the {self.ratio}, the exponential of the coefficient.")
        # The labels go in the index, which is stored as text. A curve's times stay numbers.
        labels = list(frame.columns[: self.rows.nlevels])
        if labels[-1] == "time" and frame["time"].dtype.kind == "f":
            labels.pop()
        table = Table(frame.set_index(labels)) if labels else Table(frame, index=False)
        return Summary.of(self._heading(), table, *notes, "")

    def _limits(self, level: float) -> tuple[Array, Array]:
        reach = self._wald_reach(level)
        return self.values - reach, self.values + reach

    def _under_independence(self) -> Array:
        return self.null

    def _listing(self, level: float) -> list[str | Table]:
        frame = self._shown(level)
        first = [f"The first {_SHOWN} of {len(frame):,} values:"] if len(frame) > _SHOWN else []
        return [*first, Table(frame.head(_SHOWN), self._number_format(), index=False)]

    def _shown(self, level: float) -> pd.DataFrame:
        """What the summary lists."""
        return self.to_frame(level)

    def _number_format(self) -> str:
        return "{:,.0f}" if np.nanmin(np.abs(self.values), initial=np.inf) >= 1000 else "{:.4g}"

    def _meaning(self, level: float) -> list[str]:
        return [
            f"observed is the figure from the {self.n:,} usual links, and estimate that of "
            f"{self.describes}.",
            *super()._meaning(level),
            self.caveat,
        ]
