"""The figure of a corrected table."""

from collections.abc import Collection, Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from linkcorr.common import plot_style as style
from linkcorr.common.plot_text import largest, short_labels, wrapped
from linkcorr.common.text import for_figure
from linkcorr.results.table import CorrectedTable

_LARGEST_MOVES = 20
_MOST_TICKS = 25
_MOST_PRINTED = 10
_SPACING = 1.15
_LONGEST_LABEL, _LONGEST_NAME = 32, 60

# In inches. The figure is as much larger as its labels need.
_MAP, _TALLEST_LIST, _LINE_OF_LABEL = 3.0, 5.0, 2.4
_BESIDES_LABELS = (8.2, 1.0)


def plot_moves(result: CorrectedTable, level: float, ax: Axes | Sequence[Axes] | None) -> Figure:
    """A map of corrected minus observed, beside the largest moves with their intervals."""
    given = [] if ax is None else style.own_axes(ax)
    if len(given) > 2:
        raise ValueError(f"ax must be one or two axes, not {len(given)}")
    inches = [np.divide(axes.bbox.size, axes.figure.dpi) for axes in given]
    rows, cols = _names(result.rows), _names(result.cols)
    cells = _largest_cells(result, rows, cols, inches[-1][1] - 0.3 if given else _TALLEST_LIST)
    of_rows, of_cols = _ticks(rows), _ticks(cols)

    row_width, row_height = largest(of_rows.values(), style.SMALL)
    col_width, _ = largest(of_cols.values(), style.SMALL)
    cell_width, cell_height = largest(cells.values(), style.SMALL)
    below = col_width if _too_wide(of_cols.values(), _MAP) else 0
    tallest = max(_MAP, _SPACING * row_height * len(of_rows), _SPACING * cell_height * len(cells))
    size = np.add(_BESIDES_LABELS, (row_width + cell_width, tallest + below))

    with style.panels(ax, size[0], size[1], 1, 2, width_ratios=(1.15, 1)) as (figure, grid):
        panels = np.ravel(grid)
        if len(panels) == 2:  # the colour bar takes a fifth
            _map(panels[0], result, of_rows, of_cols, 0.8 * inches[0][0] if given else _MAP)
        dots = _largest_moves(panels[-1], result, level, cells)
        style.legend(panels[-1] if given else figure, dots)
    return figure


def _largest_cells(
    result: CorrectedTable, rows: Sequence[str], cols: Sequence[str], inches: float
) -> dict[int, str]:
    """The names of the cells that moved most, as many as a list of that height can name."""
    moves = (result.values - result.observed_values).ravel()
    cells = np.argsort(-np.abs(moves), kind="stable")[:_LARGEST_MOVES]
    names = {i: _in_lines(f"{rows[i // len(cols)]} / {cols[i % len(cols)]}") for i in cells}
    fitting = int(inches / (_SPACING * largest(names.values(), style.SMALL)[1]))
    return {i: names[i] for i in sorted(cells[: max(fitting, 1)], key=moves.__getitem__)}


def _names(labels: pd.Index) -> list[str]:
    """Short text for each label, with the levels of a MultiIndex joined."""
    levels = (labels.get_level_values(i) for i in range(labels.nlevels))
    parts = [short_labels(level, _LONGEST_LABEL) for level in levels]
    return [", ".join(label) for label in zip(*parts, strict=True)]


def _in_lines(name: str) -> str:
    return wrapped(name, _LINE_OF_LABEL, style.SMALL)


def _ticks(names: Sequence[str]) -> dict[int, str]:
    """The names by their places; of many, every so many."""
    return {i: _in_lines(names[i]) for i in range(0, len(names), ceil(len(names) / _MOST_TICKS))}


def _too_wide(texts: Collection[str], inches: float, points: float = style.SMALL) -> bool:
    """Whether some texts cannot stand side by side, with a space between them."""
    return len(texts) * largest((f"{text}  " for text in texts), points)[0] > inches


def _variables(result: CorrectedTable) -> list[str]:
    """The names of the row and the column variables, each with its file where that is known."""
    titles = []
    sides = zip((result.rows, result.cols), ("row", "column"), result.files, strict=True)
    for labels, unnamed, file in sides:
        names = (unnamed if name is None else name for name in labels.names)
        title = ", ".join(short_labels(names, _LONGEST_NAME))
        titles.append(title if file is None else f"{title} (file {for_figure(file)})")
    return titles


def _map(
    axes: Axes, result: CorrectedTable, rows: dict[int, str], cols: dict[int, str], inches: float
) -> None:
    move = result.values - result.observed_values
    top = max(np.abs(move).max(), 1e-9)
    image = axes.imshow(move, style.DIVERGING, vmin=-top, vmax=top, aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="corrected - observed", shrink=0.8)
    axes.set_yticks(list(rows), rows.values(), fontsize=style.SMALL)
    axes.set_xticks(list(cols), cols.values(), fontsize=style.SMALL)
    if _too_wide(cols.values(), inches):
        axes.tick_params("x", labelrotation=90)

    digits, points = 1 if top < 20 else 0, 7
    widest = [f"{top:+,.{digits}f}"] * move.shape[1]
    if max(move.shape) <= _MOST_PRINTED and not _too_wide(widest, inches, points):
        for (i, j), value in np.ndenumerate(move):
            ink = "white" if abs(value) > 0.6 * top else style.BLACK
            text = f"{value:+,.{digits}f}" if round(value, digits) else "0"
            axes.text(j, i, text, ha="center", va="center", fontsize=points, color=ink)
    row_variable, col_variable = _variables(result)
    axes.set(title="What moved", ylabel=row_variable, xlabel=col_variable)


def _largest_moves(
    axes: Axes, result: CorrectedTable, level: float, named: dict[int, str]
) -> list[Artist]:
    """Draw the moves of some cells, and return what the legend names."""
    cells = list(named)
    moves = (result.values - result.observed_values).flat[cells]
    low, high = (
        (x.to_numpy() - result.observed_values).flat[cells] for x in result.conf_int(level)
    )
    place, excludes = np.arange(len(cells)), low * high > 0

    axes.axvline(0, color=style.GREY, linewidth=0.8)
    axes.hlines(place, low, high, color=style.BLUE)
    dots: list[Artist] = []
    for chosen, fill, label in (
        (excludes, style.BLUE, "interval excludes the observed value"),
        (~excludes, "white", "interval includes it"),
    ):
        dots += axes.plot(moves[chosen], place[chosen], "o", c=style.BLUE, mfc=fill, label=label)
    unit = "links" if result.weights is None else "weighted totals"
    axes.set(xlabel=f"corrected - observed, in {unit}", ylabel=" / ".join(_variables(result)))
    axes.set_yticks(place, named.values(), fontsize=style.SMALL)
    axes.set_ylim(-0.5, len(cells) - 0.5)
    covered = "" if result.sampling is None else "\nfor sampling and linkage together"
    axes.set_title(f"The largest moves, with {100 * level:g}% intervals{covered}")
    return dots
