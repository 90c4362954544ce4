"""Precision and recall against the threshold."""

from collections.abc import Hashable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linkcorr.common.plot_style import BLUE, ORANGE, legend, panels
from linkcorr.common.text import for_figure


def plot_quality(frame: pd.DataFrame, score: Hashable, level: float, ax: Axes | None) -> Figure:
    """Draw the frame of `Matches.to_frame`."""
    with panels(ax, 5.5, 3.2) as (figure, axes):
        lines = []
        for name, colour, marker in (("precision", BLUE, "o"), ("recall", ORANGE, "s")):
            low, high = frame[f"{name}_low"], frame[f"{name}_high"]
            axes.fill_between(frame.index, low, high, color=colour, alpha=0.2, linewidth=0)
            lines += axes.plot(
                frame.index, frame[name], color=colour, marker=marker, markersize=2, label=name
            )
        axes.set(
            xlabel=f"threshold on {for_figure(score, 80)}",
            ylabel=f"share, with {100 * level:g}% limits",
            ylim=(0, 1.02),
            title="If every pair at or above the threshold were a link",
        )
        axes.grid(True)
        legend(ax or figure, lines)
    return figure
