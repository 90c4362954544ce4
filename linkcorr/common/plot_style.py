"""The one look of every figure. Okabe and Ito's colours suit colour-blind readers.

Whatever is drawn on `panels` is then made legible, by `plot_text.make_legible`.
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

from linkcorr.common import plot_text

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
def panels(
    ax: Axes | Sequence[Axes] | None, width: float, height: float, *grid: int, **options: Any
) -> Iterator[tuple[Figure, Any]]:
    """The user's axes as they are, with their figure. With no ``grid``, there is one panel.

    If ``ax`` is None, a new figure of that size in inches, on which all takes the style.
    """
    if ax is None:
        # pyplot sets up its backend with the first figure. Inside rc_context that would be undone.
        figure = plt.figure(figsize=(width, height), layout="constrained")
    elif grid or isinstance(ax, Axes):
        figure = own_axes(ax)[0].figure.figure  # the whole figure, also for axes in a subfigure
    else:
        raise ValueError(f"ax must be one matplotlib Axes, not {ax!r}")
    # Jupyter draws a cell's value, and then every open figure. So close one that it has drawn.
    vars(figure)["_repr_mimebundle_"] = partial(_close_if_inline, figure)
    with plt.rc_context(_STYLE if ax is None else {}):
        all_axes = figure.subplots(*grid, **options) if ax is None else ax
        yield figure, all_axes
        plot_text.make_legible(figure, [x for x in own_axes(all_axes) if x in figure.axes])


def own_axes(ax: object) -> list[Axes]:
    """The one or more axes that a user has given."""
    given = list(np.ravel(np.asarray(ax, dtype=object)))
    if not given or not all(isinstance(axes, Axes) for axes in given):
        raise ValueError(f"ax must be matplotlib axes, as from plt.subplots(), not {ax!r}")
    return given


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
