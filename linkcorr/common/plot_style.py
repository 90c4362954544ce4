"""The one look of every figure. Okabe and Ito's colours suit colour-blind readers.

Whatever is drawn on a `canvas` or on `panels` is then made legible: see `_make_legible`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from math import ceil
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text

from linkcorr.common import plot_text, plot_ticks

BLUE, ORANGE, GREEN, RED, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
BLACK, GREY, PALE = "#000000", "#666666", "#C8C8C8"
DIVERGING = "RdBu"

SMALL = 8
"""The points of legends and of the names of categories."""

_HANDLE = 0.7
"""The inches that an entry of a legend takes, besides its label."""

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
    "legend.fontsize": SMALL,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "text.usetex": False,
}


@contextmanager
def canvas(width: float, height: float, *grid: int, **options: Any) -> Iterator[tuple[Figure, Any]]:
    """A figure and its axes, in inches. What is drawn inside the block takes the style."""
    # pyplot sets up its backend with the first figure. Inside rc_context that would be undone.
    figure = plt.figure(figsize=(width, height), layout="constrained")
    _show_once(figure)
    with plt.rc_context(_STYLE):
        all_axes = figure.subplots(*grid, **options)
        yield figure, all_axes
        _make_legible(figure, [axes for axes in np.ravel(all_axes) if axes in figure.axes])


@contextmanager
def panels(
    ax: Axes | Sequence[Axes] | None, width: float, height: float, *grid: int, **options: Any
) -> Iterator[tuple[Figure, Any]]:
    """The user's axes as they are, with their figure; or a new `canvas` if ``ax`` is None."""
    if ax is None:
        with canvas(width, height, *grid, **options) as drawing:
            yield drawing
        return
    given = own_axes(ax)
    figure = given[0].figure.figure  # the whole figure, also for axes in a subfigure
    _show_once(figure)
    yield figure, ax
    _make_legible(figure, given)


def own_axes(ax: object) -> list[Axes]:
    """The one or more axes that a user has given."""
    given = list(np.ravel(np.asarray(ax, dtype=object)))
    if not given or not all(isinstance(axes, Axes) for axes in given):
        raise ValueError(f"ax must be matplotlib axes, as from plt.subplots(), not {ax!r}")
    return given


def _make_legible(figure: Figure, all_axes: Sequence[Axes]) -> None:
    """Keep the labels of ticks apart, and break titles and labels that outrun their panel."""
    for axes in all_axes:
        plot_ticks.make_legible(axes.xaxis)
        plot_ticks.make_legible(axes.yaxis)
    texts = {text: (axes, text.get_text()) for axes in all_axes for text in _words_around(axes)}
    for text, (_, words) in texts.items():
        text.set_text(words[:1])  # at its full length, it would crowd out its own panel
    for _ in range(2):  # more lines of text leave the panels less room
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        for text, (axes, words) in texts.items():
            room = axes.bbox.height if text is axes.yaxis.label else axes.bbox.width
            text.set_text(plot_text.wrapped(words, room / figure.dpi, float(text.get_fontsize())))
        if not any("\n" in text.get_text() for text in texts):
            break


def _words_around(axes: Axes) -> list[Text]:
    """The titles of some axes, and their two labels."""
    titles = [x for x in axes.get_children() if isinstance(x, Text) and x not in axes.texts]
    return [*titles, axes.xaxis.label, axes.yaxis.label]


def legend(on: Figure | Axes, lines: Sequence[Artist], title: str = "") -> None:
    """Name the lines below a figure, which grows to make room, or else within a user's axes."""
    # The labels are passed along, since a legend leaves out those that start with "_".
    width = on.bbox.width / on.figure.dpi
    labels = [plot_text.wrapped(str(x.get_label()), width - _HANDLE, SMALL) for x in lines]
    title = plot_text.wrapped(title, width - _HANDLE, _STYLE["font.size"])
    fitting = max(int(width // (plot_text.largest(labels, SMALL)[0] + _HANDLE)), 1)
    if isinstance(on, Axes):
        columns = min(fitting, ceil(len(lines) / 10))
        on.legend(lines, labels, title=title, fontsize=SMALL, ncols=columns).set_in_layout(False)
        return
    columns = ceil(len(labels) / ceil(len(labels) / fitting))
    box = on.legend(
        lines, labels, title=title, loc="outside lower center", ncols=columns, handlelength=3
    )
    on.set_figheight(on.get_figheight() + box.get_window_extent().height / on.dpi)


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


def as_png(figure: Figure) -> bytes:
    """Close a figure, and return it as a file that is fit to print, and the same in every run."""
    image, quick = BytesIO(), {"compress_level": 3}
    figure.savefig(image, format="png", dpi=200, metadata={"Software": None}, pil_kwargs=quick)
    plt.close(figure)
    return image.getvalue()


def shade(colour: str, tone: float) -> tuple[float, ...]:
    """The same hue, lighter for a positive ``tone`` and darker for a negative one."""
    return tuple(x + tone * (1 - x if tone > 0 else x) for x in to_rgb(colour))
