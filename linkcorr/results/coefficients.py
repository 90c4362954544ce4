"""`Coefficients`: those of a regression, under the names that statsmodels has for them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import stdtr

from linkcorr.common.text import for_figure
from linkcorr.results.display import Table
from linkcorr.results.figures import Figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INTERCEPT = "Intercept"

_RATIOS = {
    "observed": "ratio_observed",
    "estimate": "ratio",
    "low": "ratio_low",
    "high": "ratio_high",
}
_LONGEST_LABEL, _LONGEST_TITLE = 40, 240


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Coefficients(Figures):
    """The result of `LinkedData.regress` and `LinkedData.cox`.

    ``ratio`` names what the exponential of a coefficient is, unless the model is linear. The
    summary and the plot show those ratios, and all else is on the scale of the coefficients.
    """

    ratio: str | None = None

    @property
    def params(self) -> pd.Series:
        """The coefficients."""
        return self.table

    @property
    def bse(self) -> pd.Series:
        """Their standard errors, for sampling and linkage together."""
        return self.se

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided, against 0. The degrees of freedom are Satterthwaite's."""
        df = self.sampling_df / np.maximum(1 - self.linkage_share, 1e-12) ** 2
        return 2 * stdtr(df, -(self.params / self.bse).abs())

    def cov_params(self) -> pd.DataFrame:
        """Their covariance matrix."""
        return self.covariance()

    def plot(self, level: float = 0.95, *, ax: "Axes | None" = None) -> "Figure":
        """Draw each term with its interval, beside its uncorrected value. Returns the figure."""
        from linkcorr.common import plot_style as style
        from linkcorr.common import plot_text

        frame = self._shown(level)
        if len(frame) > 1:
            frame = frame[frame["term"] != INTERCEPT]
        place = np.arange(len(frame))
        terms = plot_text.short_labels(frame["term"], _LONGEST_LABEL)
        size = 5 + plot_text.largest(terms, style.SMALL)[0], 1.4 + 0.3 * len(frame)
        with style.panels(ax, *size) as (figure, axes):
            axes.axvline(0 if self.ratio is None else 1, color=style.GREY, linewidth=0.8)
            axes.hlines(place, frame["low"], frame["high"], color=style.BLUE)
            label = f"corrected, with {100 * level:g}% interval"
            dots = axes.plot(frame["estimate"], place, "o", color=style.BLUE, label=label)
            label = "the usual links"
            dots += axes.plot(frame["observed"], place + 0.2, "x", color=style.RED, label=label)
            axes.set_yticks(place, terms, fontsize=style.SMALL)
            axes.set(xlabel=self.ratio or "coefficient", ylim=(len(frame) - 0.5, -0.5))
            axes.set_xscale("linear" if self.ratio is None else "log")
            axes.set_title(for_figure(self.title, _LONGEST_TITLE))
            style.legend(ax or figure, dots)
        return figure

    def _shown(self, level: float) -> pd.DataFrame:
        frame = self.to_frame(level)
        if self.ratio is None:
            return frame
        with np.errstate(over="ignore"):
            return frame[["term"]].join(np.exp(frame[list(_RATIOS)]))

    def _with_ratios(self, level: float) -> pd.DataFrame:
        """`to_frame`, and if the values have a ``ratio``, that too with its limits."""
        frame = self.to_frame(level)
        if self.ratio is None:
            return frame
        return frame.join(self._shown(level)[list(_RATIOS)].rename(columns=_RATIOS))

    def _in_full(self, level: float) -> list[str | Table]:
        table = Table(self._with_ratios(level).set_index("term"))
        note = f"ratio is the {self.ratio}, the exponential of the coefficient."
        return [table] if self.ratio is None else [table, note]

    def _listing(self, level: float) -> list[str | Table]:
        if self.ratio is None:
            return super()._listing(level)
        scale = f"The figures are the exponentials of the coefficients: {self.ratio}s"
        return [f"{scale}, except for any that is a baseline.", *super()._listing(level)]
