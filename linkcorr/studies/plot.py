"""A measure of each method against a parameter: the figure of a study, and of a sweep."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from linkcorr.common import plot_style as style
from linkcorr.common.text import for_figure
from linkcorr.tables.estimators import ESTIMATORS, Family

Look = dict[str, Any]
"""Options of ``Axes.plot``."""


class Scale(NamedTuple):
    """The axis of a measure. ``level`` marks a method no better or worse than naive."""

    label: str
    level: float | None = None
    log: bool = False


SCALES = {
    "relative_mse": Scale("squared error / naive's", 1, log=True),
    "percent_naive_better": Scale("naive is closer to the truth (%)", 50),
    "total_relative_rmse": Scale("total relative RMSE against naive", 0),
}
Q_LABEL = "probability q of a correct link"

_FAMILIES: dict[Family, tuple[str, str]] = {
    "existing": (style.BLUE, "s"),
    "expected value": (style.RED, "o"),
    "regularised": (style.GREEN, "^"),
    "regularised 2": (style.ORANGE, "v"),
    "weighted": (style.PURPLE, "D"),
}
_OTHER_COLOURS = (style.BLACK, style.GREY, style.BLUE, style.RED, style.GREEN, style.PURPLE)
_OTHER_MARKERS = ("P", "X", "*", "p", "h")

# Within a family: the line, and how much lighter than the family's colour.
_MEMBERS = (("-", 0.0), ("--", -0.45), (":", 0.35), ("-.", 0.0), ("-", -0.45), ("--", 0.35))

_PANEL_WIDTH, _PANEL_HEIGHT, _PANELS_IN_A_ROW = 3.6, 2.9, 3
_LEGEND_COLUMNS, _LEGEND_LINE = 4, 0.18


def looks(methods: Iterable[tuple[Hashable, Hashable]]) -> dict[Hashable, Look]:
    """A look for each (label, method): one hue and marker for each family of the thesis."""
    seen: Counter[Family] = Counter()
    result: dict[Hashable, Look] = {}
    for label, method in methods:
        family = ESTIMATORS[str(method)].family if method in ESTIMATORS else "new"
        number = seen[family]
        seen[family] += 1
        line, tone = _MEMBERS[number % len(_MEMBERS)]
        if family in _FAMILIES:
            hue, marker = _FAMILIES[family]
            colour: object = style.shade(hue, tone)
        else:
            colour = _OTHER_COLOURS[number % len(_OTHER_COLOURS)]
            marker = _OTHER_MARKERS[number % len(_OTHER_MARKERS)]
        fill = "white" if number % 2 else colour
        result[label] = {"color": colour, "marker": marker, "linestyle": line, "mfc": fill}
    return result


def plot_panels(
    panels: Mapping[str, pd.DataFrame],
    x_label: str,
    scale: Scale,
    *,
    methods: Mapping[str, str] | None = None,
    columns: int | None = None,
    share: bool = True,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """A panel for each frame, under its title, with a line for each of its columns.

    ``methods`` gives the estimator behind a column whose label is not that estimator's name.
    ``share`` gives the panels of a row one vertical axis.
    """
    labels = list(dict.fromkeys(label for frame in panels.values() for label in frame))
    look = looks((label, (methods or {}).get(label, label)) for label in labels)
    columns = min(len(panels), columns or _PANELS_IN_A_ROW)
    rows = ceil(len(panels) / columns)
    width = max(columns * _PANEL_WIDTH, 6)
    height = rows * _PANEL_HEIGHT + _LEGEND_LINE * ceil(len(labels) / _LEGEND_COLUMNS)
    sharey = "row" if share else "none"

    with style.panels(ax, width, height, rows, columns, sharey=sharey) as (figure, grid):
        all_axes = list(np.ravel(grid))
        if ax is not None and len(all_axes) != len(panels):
            raise ValueError(f"ax must be 1 or {len(panels)} axes, not {len(all_axes)}")
        lines = {}
        for axes, (title, frame) in zip(all_axes, panels.items(), strict=False):
            for label in frame:
                (lines[label],) = axes.plot(
                    frame.index, frame[label], label=for_figure(label, 60), **look[label]
                )
            axes.set(title=for_figure(title, 60), xlabel=x_label)
            if scale.level is not None:
                axes.axhline(scale.level, color=style.GREY, linewidth=0.7, zorder=1)
        # A logarithm would hide an error of 0.
        if scale.log and not any((frame <= 0).any(axis=None) for frame in panels.values()):
            for axes in all_axes:
                _use_log_scale(axes)
        for axes in all_axes[: len(panels) : columns]:
            axes.set_ylabel(scale.label)
        for spare in all_axes[len(panels) :]:
            spare.remove()

        # The labels are passed along, since a legend leaves out those that start with "_".
        entries = list(lines.values()), [str(line.get_label()) for line in lines.values()]
        if ax is None:
            figure.legend(
                *entries, loc="outside lower center", ncols=_LEGEND_COLUMNS, handlelength=3
            )
        else:
            all_axes[-1].legend(*entries, fontsize="x-small", ncols=ceil(len(lines) / 10))
    return figure


def _use_log_scale(axes: Axes) -> None:
    """Ticks read 0.5 and 2, not as powers of ten, and a short axis gets more of them."""
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    low, high = axes.get_ylim()
    if high / low < 300:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
