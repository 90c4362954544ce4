"""The figure of a corrected table."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linkcorr.common import plot_style as style
from linkcorr.common.text import for_figure

_LARGEST_MOVES = 20
_MOST_TICKS = 25
_MOST_PRINTED = 10


def plot_moves(
    observed: pd.DataFrame,
    estimate: pd.DataFrame,
    limits: tuple[pd.DataFrame, pd.DataFrame],
    level: float,
) -> Figure:
    """A map of corrected minus observed, beside the largest moves with their intervals."""
    move, low, high = (x.to_numpy() - observed.to_numpy() for x in (estimate, *limits))
    rows, cols = ([for_figure(label, 18) for label in labels] for labels in observed.axes)
    with style.canvas(9.5, 4.4, 1, 2, width_ratios=(1.15, 1)) as (figure, (grid, dots)):
        _map(grid, pd.DataFrame(move, rows, cols))
        grid.set_ylabel(for_figure(observed.index.name or "row"))
        grid.set_xlabel(for_figure(observed.columns.name or "column"))

        largest = np.argsort(-np.abs(move), axis=None, kind="stable")[:_LARGEST_MOVES]
        largest = largest[np.argsort(move.flat[largest])]
        place, clear = np.arange(len(largest)), (low * high > 0).flat[largest]
        dots.axvline(0, color=style.GREY, linewidth=0.8)
        dots.hlines(place, low.flat[largest], high.flat[largest], color=style.BLUE)
        for chosen, fill, label in (
            (clear, style.BLUE, "interval excludes the observed count"),
            (~clear, "white", "interval includes it"),
        ):
            values = move.flat[largest][chosen]
            dots.plot(values, place[chosen], "o", color=style.BLUE, mfc=fill, label=label)
        cells = zip(*np.unravel_index(largest, move.shape), strict=True)
        dots.set_yticks(place, [f"{rows[i]} / {cols[j]}" for i, j in cells], fontsize=8)
        dots.set_xlabel("corrected - observed, in links")
        dots.set_title(f"The largest moves, with {100 * level:g}% intervals")
        figure.legend(loc="outside lower right", ncols=2)
    return figure


def _map(axes: Axes, move: pd.DataFrame) -> None:
    values = move.to_numpy()
    top = max(np.abs(values).max(), 1e-9)
    image = axes.imshow(values, style.DIVERGING, vmin=-top, vmax=top, aspect="auto")
    axes.figure.colorbar(image, label="corrected - observed", shrink=0.8)
    for axis, labels in ((axes.yaxis, move.index), (axes.xaxis, move.columns)):
        step = -(-len(labels) // _MOST_TICKS)
        axis.set_ticks(range(0, len(labels), step), labels[::step], fontsize=8)
    if sum(map(len, move.columns[::step])) > 40:
        axes.tick_params("x", labelrotation=90)
    if max(values.shape) <= _MOST_PRINTED:
        digits = 1 if top < 20 else 0
        for (i, j), value in np.ndenumerate(values):
            ink = "white" if abs(value) > 0.6 * top else style.BLACK
            text = f"{value:+,.{digits}f}" if round(value, digits) else "0"
            axes.text(j, i, text, ha="center", va="center", fontsize=7, color=ink)
    axes.set_title("What moved")
