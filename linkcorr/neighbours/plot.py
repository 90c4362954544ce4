"""The figure of a neighbour fit."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from linkcorr.common import plot_style as style

_LONGEST_LINEAR_AXIS = 60


def plot_fit(histogram: pd.DataFrame, G: int, ax: Axes | None) -> Figure:
    """Observed and fitted numbers of records, on a scale that shows the tail."""
    with style.panels(ax, 5.5, 3.2) as (figure, axes):
        k = histogram.index
        seen = histogram[histogram.observed > 0]
        widths = np.maximum(seen.index / 100, 0.8)  # wide enough to be seen on a log scale
        bars = axes.bar(seen.index, seen.observed, widths, color=style.PALE, label="observed")
        dots = axes.plot(k, histogram.fitted, "o", c=style.BLUE, ms=3.5, label=f"fitted, G = {G}")
        axes.set_yscale("symlog", linthresh=1, linscale=0.3)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.set_ylim(0, 2 * histogram.observed.max())
        if k[-1] > _LONGEST_LINEAR_AXIS:
            axes.set_xscale("symlog", linthresh=5)
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.set_xlim(-0.5, 1.3 * k[-1])
        else:
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.set_xlim(-0.6, k[-1] + 0.6)
        axes.set(xlabel="neighbours of a record", ylabel="records (log scale)")
        style.legend(ax or figure, [bars, *dots])
    return figure
