"""The one figure of a sweep."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from linkcorr.common import checks
from linkcorr.reproduction.sweep_grid import Grid
from linkcorr.studies.plot import plot_panels

_MOST_ROWS, _MOST_TICKS = 4, 8


def plot_sweep(grid: Grid, results: pd.DataFrame) -> Figure:
    """Each method's error against the first swept parameter, averaged over the other swept ones.

    There is a row of panels for each q or scenario, or for a few from the first to the last.
    """
    layout = grid.study.layout
    across, *others = grid.swept
    ticks = list(grid.swept[across])
    numeric = all(checks.is_number(value) for value in ticks)
    place = {
        number: point[across] if numeric else ticks.index(point[across])
        for number, point in grid.points.items()
    }
    results = results.assign(place=results.design.map(place))

    if across == layout.set_by:
        rows = {"": results}
    else:
        by_value = dict(list(results.groupby(layout.within, sort=False)))
        rows = {f", {layout.within} = {x:g}": by_value[x] for x in _spread(list(by_value))}
    panels = {}
    for suffix, row in rows.items():
        for title, part in row.groupby(layout.panel, sort=False):
            curves = part.pivot_table(layout.value, "place", layout.line, dropna=False)
            panels[f"{title}{suffix}"] = curves[part[layout.line].unique()]

    averaged = [name for name in others if name != layout.set_by]
    figure = plot_panels(
        panels, across, layout.scale, columns=len(panels) // len(rows), share=layout.one_scale
    )
    if averaged:
        figure.suptitle(f"Means over the values of {', '.join(averaged)}", fontsize=10)
    for axes in figure.axes:
        if not numeric:
            axes.set_xticks(range(len(ticks)), [str(value) for value in ticks])
        elif len(ticks) <= _MOST_TICKS:
            values = np.array(ticks, dtype=float)
            if values.max() >= 10 * values.min() > 0:
                axes.set_xscale("log")
                axes.xaxis.set_minor_locator(NullLocator())
            axes.set_xticks(values, [f"{value:,}" for value in ticks])
    return figure


def _spread(values: list[float]) -> list[float]:
    """All the values if they are few, or else the first, the middle and the last."""
    if len(values) <= _MOST_ROWS:
        return values
    return [values[0], values[len(values) // 2], values[-1]]
