"""The one look of every figure. Okabe and Ito's colours suit colour-blind readers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, RED, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
BLACK, GREY, PALE = "#000000", "#666666", "#C8C8C8"
DIVERGING = "RdBu"

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "legend.edgecolor": "none",
    "legend.framealpha": 0.9,
    "legend.fontsize": 8,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "text.usetex": False,
}


@contextmanager
def canvas(width: float, height: float, *grid: int, **options: Any) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes, in inches. What is drawn inside the block takes the style."""
    with plt.rc_context(_STYLE):
        yield plt.subplots(*grid, figsize=(width, height), dpi=200, layout="constrained", **options)


def shade(colour: str, tone: float) -> tuple[float, ...]:
    """The same hue, lighter for a positive ``tone`` and darker for a negative one."""
    return tuple(x + tone * (1 - x if tone > 0 else x) for x in to_rgb(colour))
