"""The one figure of a sweep."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linkcorr.common import checks
from linkcorr.common.plot_text import short_labels
from linkcorr.reproduction.sweep_grid import Grid
from linkcorr.reproduction.sweep_studies import Sweepable
from linkcorr.studies.plot import plot_panels

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TICK = 4, 4, 16
_WITHIN = ("q", "scenarios")
"""The parameters that list what varies within one design."""


def plot_sweep(grid: Grid, results: pd.DataFrame) -> Figure:
    """Each method's error against the first swept parameter, averaged over the other swept ones.

    There is a row of panels for each q or scenario, or for a few from the first to the last.
    """
    study, (across, *others) = grid.study, grid.swept
    if across in _WITHIN:
        values: Sequence[Any] = sorted(results[study.within].unique())
        rows = {"": results.assign(place=results[study.within])}
    else:
        values = grid.swept[across]
        place = {
            number: point[across] if _are_numbers(values) else values.index(point[across])
            for number, point in grid.points.items()
        }
        results = results.assign(place=results.design.map(place))
        by_value = dict(list(results.groupby(study.within, sort=False)))
        rows = {f"{study.within} = {x:.10g}, ": by_value[x] for x in _spread(list(by_value))}

    panels = {
        f"{prefix}{title}": _means(part, study)
        for prefix, row in rows.items()
        for title, part in row.groupby(study.panel, sort=False)
    }
    averaged = ", ".join(name for name in others if name not in _WITHIN)
    return plot_panels(
        panels,
        study.value,
        x_label=f"{across} (means over {averaged})" if averaged else across,
        columns=min(len(panels) // len(rows), _MOST_COLUMNS),
        mark_x=partial(_mark, values),
    )


def _means(rows: pd.DataFrame, study: Sweepable) -> pd.DataFrame:
    """Each line's mean at each place. A line that is NaN in one of the designs there has none."""
    values = rows.groupby(["place", study.line])[study.value]
    return values.mean().where(values.count() == values.size()).unstack()[rows[study.line].unique()]


def _are_numbers(values: Sequence[object]) -> bool:
    return all(map(checks.is_number, values))


def _mark(values: Sequence[Any], axes: Axes) -> None:
    """A tick at each swept value, on a logarithmic scale if they span a factor of ten."""
    if not _are_numbers(values):
        axes.set_xticks(range(len(values)), short_labels(values, _LONGEST_TICK))
        axes.set_xlim(-0.5, len(values) - 0.5)
        return
    if max(values) >= 10 * min(values) > 0:
        axes.set_xscale("log")
    axes.set_xticks(values, [f"{value:,.10g}" for value in values])


def _spread(values: list[float]) -> list[float]:
    """All the values if they are few, or else the first, the middle and the last."""
    if len(values) <= _MOST_ROWS:
        return values
    return [values[0], values[len(values) // 2], values[-1]]
