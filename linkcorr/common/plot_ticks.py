"""Ticks that can be read. They are chosen as the figure is drawn, so at whatever size it has."""

from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.ticker import (
    AutoLocator,
    FixedLocator,
    Locator,
    LogLocator,
    MaxNLocator,
    NullFormatter,
)

from linkcorr.common.checks import Array
from linkcorr.common.plot_text import extent

_ENOUGH = 3
_MULTIPLES = ((1,), (1, 2, 5), (1, 1.5, 2, 3, 5, 7))


def make_legible(axis: Axis) -> None:
    """A logarithmic axis gets enough labels, in plain numbers, and no axis has two that touch."""
    wanted = axis.get_major_locator()
    if isinstance(wanted, _Apart):  # through an axis that it shares
        return
    if axis.get_scale() == "log":
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter(NullFormatter())
        if not isinstance(wanted, FixedLocator):
            wanted = _EnoughOnLogScale()
    low, high = axis.get_data_interval()
    if low == high and isinstance(wanted, AutoLocator):  # a single q, and not 0.96 to 1.04
        wanted = FixedLocator([low])
    axis.set_major_locator(wanted)  # which tells it its axis
    axis.set_major_locator(_Apart(wanted))


def _in_view(axis: Any, ticks: Any) -> Array:
    low, high = sorted(axis.get_view_interval())
    return np.sort([tick for tick in ticks if low <= tick <= high])


class _EnoughOnLogScale(LogLocator):
    """The powers of ten; if they are too few, some multiples of those too; or else even steps."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        of_powers = [LogLocator(subs=x, numticks=9) for x in _MULTIPLES]
        for locator in (*of_powers, MaxNLocator(7, steps=[1, 2, 5, 10])):
            ticks = _in_view(axis, locator.tick_values(*sorted(axis.get_view_interval())))
            if len(ticks) >= _ENOUGH:
                break
        return ticks


class _Apart(Locator):
    """The ticks of another locator, less each whose label would touch the one before it."""

    def __init__(self, wanted: Locator) -> None:
        self.wanted = wanted

    def __call__(self) -> Any:
        axis: Any = self.axis
        ticks = _in_view(axis, self.wanted())
        along = "xy".index(axis.axis_name)
        to_inches = axis.axes.transData - axis.figure.dpi_scale_trans
        places = to_inches.transform(np.column_stack([ticks, ticks]))[:, along]
        texts = axis.get_major_formatter().format_ticks(ticks)

        sample = axis.get_major_ticks(1)[0].label1
        side = 1 - along if sample.get_rotation() else along
        kept, free_from = [], -np.inf
        for i in np.argsort(places):
            # Side by side, two labels need a space between them.
            size = extent(f"{texts[i]}  ", sample.get_fontsize())[side]
            if places[i] - size / 2 >= free_from:
                kept.append(i)
                free_from = places[i] + size / 2
        return ticks[sorted(kept)]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        return self.wanted.nonsingular(v0, v1)

    def set_params(self, **options: Any) -> None:
        self.wanted.set_params(**options)
