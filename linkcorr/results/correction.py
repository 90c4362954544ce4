"""`Correction`: a corrected table that has the functions of it as its methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, get_args

from linkcorr.common import checks
from linkcorr.results.association import cramers_v, independence_test
from linkcorr.results.proportions import Base, proportions
from linkcorr.results.ratios import odds_ratio, risk_ratio
from linkcorr.results.sums import sum_over
from linkcorr.results.table import CorrectedTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from linkcorr.results.workbook import Further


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
    ...     linkage=Covariance.diagonal(table / 10), n=100, q=0.9, method="mine",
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

    def to_excel(
        self,
        path: str | PathLike[str],
        *,
        level: float = 0.95,
        percentages: Base = "row",
        also: "Sequence[Further]" = (),
    ) -> None:
        """Write a workbook: the table, its percentages, their intervals and the `statement`.

        Parameters
        ----------
        path
            A name that ends in .xlsx. The file is written whole or not at all.
        level
            The confidence of the intervals.
        percentages
            As ``by`` in `proportions`.
        also
            Further results to include: ratios, Cramer's V, the test, a sensitivity analysis, or
            means, models and curves.
        """
        from linkcorr.results.workbook import save, workbook

        shares = proportions(self, checks.choice("percentages", percentages, get_args(Base)))
        save(path, lambda further: workbook(self, [shares, *further], level), also)

    def plot(self, level: float = 0.95, *, ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Show how far each cell moved, and the largest moves against their intervals.

        ``ax`` takes two axes for both panels, or one for the largest moves alone. The figure is
        returned.
        """
        from linkcorr.results.plot import plot_moves

        return plot_moves(self, checks.confidence(level), ax)
