"""The figure of a corrected table."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linkcorr.common import plot_style as style
from linkcorr.common.text import for_figure
from linkcorr.results.table import CorrectedTable

_LARGEST_MOVES = 20
_MOST_TICKS = 25
_MOST_PRINTED = 10
_LONGEST_LABEL = 18
_LETTERS_ACROSS = 40


def plot_moves(result: CorrectedTable, level: float, ax: Axes | Sequence[Axes] | None) -> Figure:
    """A map of corrected minus observed, beside the largest moves with their intervals."""
    with style.panels(ax, 9.5, 4.4, 1, 2, width_ratios=(1.15, 1)) as (figure, given):
        panels = np.ravel(given)
        if len(panels) > 2:
            raise ValueError(f"ax must be one or two axes, not {len(panels)}")
        if len(panels) == 2:
            _map(panels[0], result)
        _largest_moves(panels[-1], result, level)
        if ax is None:
            figure.legend(loc="outside lower right", ncols=2)
        else:
            panels[-1].legend(fontsize="small")
    return figure


def tick_labels(labels: pd.Index) -> list[str]:
    """Short text for each label, with the levels of a MultiIndex joined."""
    if labels.nlevels == 1:
        return [for_figure(label, _LONGEST_LABEL) for label in labels.get_level_values(0)]
    return [", ".join(for_figure(part, _LONGEST_LABEL) for part in label) for label in labels]


def _variables(result: CorrectedTable) -> list[str]:
    """The names of the row and the column variables, each with its file where that is known."""
    titles = []
    sides = zip((result.rows, result.cols), ("row", "column"), result.files, strict=True)
    for labels, unnamed, file in sides:
        title = ", ".join(for_figure(unnamed if name is None else name) for name in labels.names)
        titles.append(title if file is None else f"{title} (file {for_figure(file)})")
    return titles


def _map(axes: Axes, result: CorrectedTable) -> None:
    move = result.values - result.naive
    top = max(np.abs(move).max(), 1e-9)
    image = axes.imshow(move, style.DIVERGING, vmin=-top, vmax=top, aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="corrected - observed", shrink=0.8)
    for axis, labels in ((axes.yaxis, result.rows), (axes.xaxis, result.cols)):
        step = math.ceil(len(labels) / _MOST_TICKS)
        axis.set_ticks(range(0, len(labels), step), tick_labels(labels[::step]), fontsize=8)
    if sum(len(tick.get_text()) for tick in axes.get_xticklabels()) > _LETTERS_ACROSS:
        axes.tick_params("x", labelrotation=90)
    if max(move.shape) <= _MOST_PRINTED:
        digits = 1 if top < 20 else 0
        for (i, j), value in np.ndenumerate(move):
            ink = "white" if abs(value) > 0.6 * top else style.BLACK
            text = f"{value:+,.{digits}f}" if round(value, digits) else "0"
            axes.text(j, i, text, ha="center", va="center", fontsize=7, color=ink)
    row_variable, col_variable = _variables(result)
    axes.set(title="What moved", ylabel=row_variable, xlabel=col_variable)


def _largest_moves(axes: Axes, result: CorrectedTable, level: float) -> None:
    moves = (result.values - result.naive).ravel()
    largest = np.argsort(-np.abs(moves), kind="stable")[:_LARGEST_MOVES]
    largest = largest[np.argsort(moves[largest])]
    low, high = ((x.to_numpy() - result.naive).flat[largest] for x in result.conf_int(level))
    place, excludes = np.arange(len(largest)), low * high > 0

    axes.axvline(0, color=style.GREY, linewidth=0.8)
    axes.hlines(place, low, high, color=style.BLUE)
    for chosen, fill, label in (
        (excludes, style.BLUE, "interval excludes the observed value"),
        (~excludes, "white", "interval includes it"),
    ):
        axes.plot(moves[largest][chosen], place[chosen], "o", c=style.BLUE, mfc=fill, label=label)
    i, j = np.unravel_index(largest, result.values.shape)
    names = zip(tick_labels(result.rows[i]), tick_labels(result.cols[j]), strict=True)
    axes.set_yticks(place, [f"{row} / {col}" for row, col in names], fontsize=8)
    unit = "links" if result.weights is None else "weighted totals"
    axes.set_xlabel(f"corrected - observed, in {unit}")
    axes.set_ylabel(" / ".join(_variables(result)))
    covered = "" if result.sampling is None else "\nfor sampling and linkage together"
    axes.set_title(f"The largest moves, with {100 * level:g}% intervals{covered}")
