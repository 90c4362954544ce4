"""`Correction`: a corrected table that has the functions of it as its methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from linkcorr.common import checks
from linkcorr.results.association import cramers_v, independence_test
from linkcorr.results.proportions import proportions
from linkcorr.results.ratios import odds_ratio, risk_ratio
from linkcorr.results.sums import sum_over
from linkcorr.results.table import CorrectedTable
from linkcorr.results.workbook import to_excel

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Correction(CorrectedTable):
    """An estimate of the table that perfect linkage would give, as both engines return it.

    For counts, `se` and `conf_int` cover the linkage alone. Weighted totals, percentages, ratios
    and tests add sampling. `CorrectedTable` describes the fields.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from linkcorr.results.covariance import Covariance
    >>> table = np.array([[30.0, 10.0], [0.0, 60.0]])
    >>> result = Correction(
    ...     rows=pd.Index(["men", "women"]), cols=pd.Index(["manual", "office"]),
    ...     values=table, unshrunk=table, observed_values=np.array([[28, 12], [2, 58]]),
    ...     linkage=Covariance.of(np.diag(np.sqrt(table.ravel() / 10))),
    ...     n=100, q=0.9, method="mine",
    ... )
    >>> result.conf_int().high.round(1)
           manual  office
    men      34.1    12.7
    women     0.8    65.5
    """

    sum_over = sum_over
    proportions = proportions
    risk_ratio = risk_ratio
    odds_ratio = odds_ratio
    cramers_v = cramers_v
    test = independence_test
    to_excel = to_excel

    def plot(self, level: float = 0.95, *, ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Show how far each cell moved, and the largest moves against their intervals.

        ``ax`` takes two axes for both panels, or one for the largest moves alone. The figure is
        returned.
        """
        from linkcorr.results.plot import plot_moves

        return plot_moves(self, checks.confidence(level), ax)
