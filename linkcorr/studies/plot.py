"""A measure of each method against a parameter: the figure of a study, and of a sweep."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linkcorr.common import plot_style as style
from linkcorr.common.plot_text import short_labels
from linkcorr.tables.estimators import ESTIMATORS, Family

Look = dict[str, Any]
"""Options of ``Axes.plot``."""

AXES: dict[str, tuple[str, Any, str]] = {
    "relative_mse": ("squared error / naive's", 1, "log"),
    "percent_naive_better": ("naive is closer to the truth (%)", 50, "linear"),
    "total_relative_rmse": ("total relative RMSE against naive", 0, "linear"),
    "mse": ("mean squared error", None, "log"),
}
"""Each measure's label, its value for a method no better or worse than naive, and its scale."""

Q_LABEL = "probability q of a correct link"

FAMILIES: dict[Family, tuple[str, str]] = {
    "existing": (style.BLUE, "s"),
    "expected value": (style.RED, "o"),
    "regularised": (style.GREEN, "^"),
    "regularised 2": (style.ORANGE, "v"),
    "weighted": (style.PURPLE, "D"),
}
"""The hue and the marker of each family. The markers are the thesis's."""

_OTHER_COLOURS = (style.BLACK, style.GREY, style.BLUE, style.RED, style.GREEN, style.PURPLE)
_OTHER_MARKERS = ("P", "X", "*", "p", "h")

# Within a family: the line, and how much lighter than the family's colour.
_MEMBERS = (("-", 0.0), ("--", -0.45), (":", 0.35), ("-.", 0.0), ("-", -0.45), ("--", 0.35))

_PANEL_WIDTH, _PANEL_HEIGHT, _PANELS_IN_A_ROW = 3.6, 2.9, 3
_LONGEST_LABEL = 60


def looks(methods: Iterable[tuple[Hashable, Hashable]]) -> dict[Hashable, Look]:
    """A look for each (label, method): one hue and marker for each family of the thesis."""
    seen: Counter[Family] = Counter()
    result: dict[Hashable, Look] = {}
    for label, method in methods:
        family = ESTIMATORS[str(method)].family if method in ESTIMATORS else "new"
        number = seen[family]
        seen[family] += 1
        line, tone = _MEMBERS[number % len(_MEMBERS)]
        if family in FAMILIES:
            hue, marker = FAMILIES[family]
            colour: object = style.shade(hue, tone)
        else:
            colour = _OTHER_COLOURS[number % len(_OTHER_COLOURS)]
            marker = _OTHER_MARKERS[number % len(_OTHER_MARKERS)]
        fill = "white" if number % 2 else colour
        result[label] = {"color": colour, "marker": marker, "linestyle": line, "mfc": fill}
    return result


def plot_panels(
    panels: Mapping[str, pd.DataFrame],
    measure: str,
    *,
    x_label: str = Q_LABEL,
    methods: Mapping[str, str] | None = None,
    columns: int | None = None,
    mark_x: Callable[[Axes], object] = lambda axes: None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """A panel for each frame, under its title, with a line for each of its columns.

    ``methods`` gives the estimator behind a column whose label is not that estimator's name.
    ``mark_x`` sets a panel's ticks.
    """
    labels = list(dict.fromkeys(label for frame in panels.values() for label in frame))
    look = looks((label, (methods or {}).get(label, label)) for label in labels)
    names = dict(zip(labels, short_labels(labels, _LONGEST_LABEL), strict=True))
    titles = short_labels(panels, _LONGEST_LABEL)
    y_label, level, scale = AXES[measure]
    if any((frame <= 0).any(axis=None) for frame in panels.values()):
        scale = "linear"  # a logarithm would hide an error of 0

    columns = min(len(panels), columns or _PANELS_IN_A_ROW)
    rows = ceil(len(panels) / columns)
    size = max(columns * _PANEL_WIDTH, 6), rows * _PANEL_HEIGHT
    share = "none" if level is None else "row"  # only measures against naive have one scale
    with style.panels(ax, *size, rows, columns, sharey=share) as (figure, grid):
        all_axes = list(np.ravel(grid))
        if ax is not None and len(all_axes) != len(panels):
            raise ValueError(f"ax must be 1 or {len(panels)} axes, not {len(all_axes)}")
        lines = {}
        for axes, title, frame in zip(all_axes, titles, panels.values(), strict=False):
            for x in frame:
                (lines[x],) = axes.plot(frame.index, frame[x], label=names[x], **look[x])
            axes.set(title=title, xlabel=x_label, yscale=scale)
            mark_x(axes)
            if level is not None:
                axes.axhline(level, color=style.GREY, linewidth=0.7, zorder=1)
        for axes in all_axes[: len(panels) : columns]:
            axes.set_ylabel(y_label)
        for spare in all_axes[len(panels) :]:
            spare.remove()
        style.legend(figure if ax is None else all_axes[-1], list(lines.values()))
    return figure
