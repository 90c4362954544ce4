"""Words in a figure: how much room they take, and how to make them take less."""

import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from os.path import commonprefix

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from linkcorr.common.text import for_figure, printable

_POINTS_PER_INCH = 72
_LINE_SPACING = 1.25
_HINTING = 1.08
"""Small letters come out up to this much wider on a screen, where they are fitted to the pixels."""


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
