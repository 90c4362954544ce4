"""Words in a figure: how much room they take, and how to make them take less."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from os.path import commonprefix
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import AutoLocator, FixedLocator, LogLocator, MaxNLocator, NullFormatter

from linkcorr.common.text import for_figure, printable

_POINTS_PER_INCH = 72
_LINE_SPACING = 1.25
_HINTING = 1.08
"""Small letters come out up to this much wider on a screen, where they are fitted to the pixels."""

_AROUND_A_TICK = 0.035
"""The inches that stay free on each side of a label that is not rotated."""

_ENOUGH_TICKS = 3
_MULTIPLES = ((1,), (1, 2, 5), (1, 1.5, 2, 3, 5, 7))


@lru_cache(maxsize=4096)
def extent(text: str, points: float) -> tuple[float, float]:
    """The width and the height of a text in inches, in a font of that size."""
    font, lines = FontProperties(size=points), text.replace(r"\$", "$").split("\n")
    width = max(text_to_path.get_text_width_height_descent(x, font, False)[0] for x in lines)
    height = _LINE_SPACING * points * len(lines)
    return _HINTING * width / _POINTS_PER_INCH, height / _POINTS_PER_INCH


def largest(texts: Iterable[str], points: float) -> tuple[float, float]:
    """The width and the height in which each of some texts fits."""
    widths, heights = zip(*(extent(text, points) for text in texts), strict=True)
    return max(widths), max(heights)


def wrapped(text: str, inches: float, points: float) -> str:
    """A text that is ready for a figure, broken into lines of at most that width."""
    plain = text.replace(r"\$", "$").replace("\n", " ")
    for letters in range(max(map(len, text.split("\n"))) - 1, 0, -1):
        if extent(text, points)[0] <= inches:
            break
        text = textwrap.fill(plain, letters).replace("$", r"\$")
    return text


def short_labels(labels: Iterable[object], longest: int) -> list[str]:
    """Labels cut to a length. Those that the cut would make equal go on where they differ.

    >>> short_labels(["Employed full time, by day", "Employed full time, by night", "Retired"], 9)
    ['Employed…day', 'Employed…night', 'Retired']
    """
    texts = [printable(label) for label in labels]
    short = _told_apart(set(texts), longest)
    return [for_figure(short[text], len(short[text])) for text in texts]


def _told_apart(texts: Collection[str], longest: int) -> dict[str, str]:
    short, by_start, kept = {}, defaultdict(list), longest - 1
    for text in texts:
        if len(text) <= longest:
            short[text] = text
        else:
            by_start[text[:kept]].append(text)
    for start, alike in by_start.items():
        if len(alike) == 1:
            short[alike[0]] = f"{start}…"
            continue
        shared = commonprefix(alike)  # noqa: RUF071 - these are no paths
        differing_word = max(shared.rfind(" ") + 1, len(shared) - longest // 2)
        resumes = max(differing_word, kept)
        rest = _told_apart([text[resumes:] for text in alike], longest)
        gap = "…" if resumes > kept else ""
        short |= {text: start + gap + rest[text[resumes:]] for text in alike}
    return short


def make_legible(figure: Figure, all_axes: Sequence[Axes]) -> None:
    """Break titles and labels that outrun their panel, and keep the labels of ticks apart."""
    each_axis = [axis for axes in all_axes for axis in (axes.xaxis, axes.yaxis)]
    for axis in each_axis:
        _choose_ticks(axis)
    texts = {text: (axes, text.get_text()) for axes in all_axes for text in _words_around(axes)}
    for text, (_, words) in texts.items():
        text.set_text(words[:1])  # at its full length, it would crowd out its own panel
    for _ in range(2):  # more lines of text leave the panels less room
        if layout := figure.get_layout_engine():
            layout.execute(figure)
        for text, (axes, words) in texts.items():
            room = axes.bbox.height if text is axes.yaxis.label else axes.bbox.width
            text.set_text(wrapped(words, room / figure.dpi, float(text.get_fontsize())))
        if not any("\n" in text.get_text() for text in texts):
            break
    for axis in each_axis:
        _thin_ticks(axis)


def _words_around(axes: Axes) -> list[Text]:
    """The titles of some axes, and their two labels."""
    titles = [x for x in axes.get_children() if isinstance(x, Text) and x not in axes.texts]
    return [*titles, axes.xaxis.label, axes.yaxis.label]


def _choose_ticks(axis: Axis) -> None:
    """A logarithmic axis gets enough labels, in plain numbers, and a single value only its own."""
    low, high = axis.get_data_interval()
    if axis.get_scale() == "log":
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter(NullFormatter())
        if not isinstance(axis.get_major_locator(), FixedLocator):
            axis.set_major_locator(_EnoughOnLogScale())
    elif low == high and isinstance(axis.get_major_locator(), AutoLocator):
        axis.set_ticks([low])


def _thin_ticks(axis: Axis) -> None:
    """Leave out each tick whose label would touch the one before it."""
    labels = dict(zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False))
    ticks, space = _in_view(axis, labels), _AROUND_A_TICK * axis.axes.figure.dpi
    kept: dict[float, Any] = {}
    for tick in ticks:
        label = labels[tick]
        box = label.get_window_extent().padded(0 if label.get_rotation() else space, 0)
        if not box.count_overlaps(list(kept.values())):
            kept[tick] = box
    if len(kept) < len(ticks):
        axis.set_ticks(list(kept))


def _in_view(axis: Any, ticks: Iterable[float]) -> list[float]:
    low, high = sorted(axis.get_view_interval())
    return sorted(tick for tick in ticks if low <= tick <= high)


class _EnoughOnLogScale(LogLocator):
    """The powers of ten; if they are too few, some multiples of those too; or else even steps."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        of_powers = [LogLocator(subs=x, numticks=9) for x in _MULTIPLES]
        for locator in (*of_powers, MaxNLocator(7, steps=[1, 2, 5, 10])):
            ticks = _in_view(axis, locator.tick_values(*sorted(axis.get_view_interval())))
            if len(ticks) >= _ENOUGH_TICKS:
                break
        return np.array(ticks)
