"""`Figures`: a list of estimates for a population, such as means or a model's coefficients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcorr.results import workbook
from linkcorr.results.display import Table
from linkcorr.results.estimate import FIGURES, label_columns
from linkcorr.results.statement import FromLinks

_SHOWN = 60


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Figures(FromLinks):
    """Estimates from linked data, whose uncertainty is that of sampling and linkage together."""

    to_excel = workbook.to_excel

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """One row for each value: its labels, and observed, estimate, se, low, high."""
        name = "group" if self.rows.name in (None, *FIGURES) else self.rows.name
        return pd.DataFrame(label_columns(name, self.rows, taken=FIGURES) | self._figures(level))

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
