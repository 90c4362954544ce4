"""The one look of every figure. Okabe and Ito's colours suit colour-blind readers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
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
    # pyplot sets up its backend with the first figure. Inside rc_context that would be undone.
    figure = plt.figure(figsize=(width, height), dpi=200, layout="constrained")
    _show_once(figure)
    with plt.rc_context(_STYLE):
        yield figure, figure.subplots(*grid, **options)


@contextmanager
def panels(
    ax: Axes | Sequence[Axes] | None, width: float, height: float, *grid: int, **options: Any
) -> Iterator[tuple[Figure, Any]]:
    """The user's axes as they are, with their figure; or a new `canvas` if ``ax`` is None."""
    if ax is None:
        with canvas(width, height, *grid, **options) as drawing:
            yield drawing
        return
    given = np.ravel(np.asarray(ax, dtype=object))
    if given.size == 0 or not all(isinstance(axes, Axes) for axes in given):
        raise ValueError(f"ax must be matplotlib axes, as from plt.subplots(), not {ax!r}")
    figure = given[0].figure.figure  # the whole figure, also for axes in a subfigure
    _show_once(figure)
    yield figure, ax


def one(ax: object) -> Axes | None:
    """The user's axes, where a figure has one panel."""
    if ax is not None and not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes, not {ax!r}")
    return ax


def _show_once(figure: Figure) -> None:
    """Jupyter draws a cell's value, and then every open figure. So close one that it has drawn."""
    vars(figure)["_repr_mimebundle_"] = partial(_close_if_inline, figure)


def _close_if_inline(figure: Figure, **_: object) -> None:
    if "inline" in plt.get_backend():
        plt.close(figure)


def shade(colour: str, tone: float) -> tuple[float, ...]:
    """The same hue, lighter for a positive ``tone`` and darker for a negative one."""
    return tuple(x + tone * (1 - x if tone > 0 else x) for x in to_rgb(colour))
