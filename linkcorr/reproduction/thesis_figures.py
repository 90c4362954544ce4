"""The figures of the thesis."""

from math import ceil
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from linkcorr.common import plot_style as style
from linkcorr.reproduction.thesis_tables import STUDY_TABLES, rows_of
from linkcorr.studies.study import Study
from linkcorr.tables.estimators import ESTIMATORS, Family

# The markers are the thesis's.
_FAMILIES: dict[Family, tuple[str, str, str]] = {
    "existing": ("Existing estimators", style.BLUE, "s"),
    "expected value": ("Expected values", style.RED, "o"),
    "regularised": ("Regularised", style.GREEN, "^"),
    "weighted": ("Weighted by MSE", style.PURPLE, "D"),
}


class _Member(NamedTuple):
    """How a method differs from the others of its family. ``tone`` is how much lighter it is."""

    line: str
    tone: float
    filled: bool


_MEMBERS = (
    _Member("-", 0.0, filled=True),
    _Member("--", 0.0, filled=False),
    _Member(":", -0.6, filled=True),
    _Member("-", -0.6, filled=False),
    _Member("-.", 0.45, filled=True),
    _Member("-", 0.45, filled=False),
)
# The label of each measure, and its value for a method that is no better or worse than naive.
_AXIS = {
    "percent_naive_better": ("naive is closer to the truth (%)", 50),
    "total_relative_rmse": ("total relative RMSE against naive", 0),
}
_TINTS = {"education": style.BLUE + "30", "occupation": style.ORANGE + "45"}

_MOST_TICKS = 9
_LEGEND_ROWS = 3
_ROOM_FOR_LEGEND = 0.25

THESIS_AXIS = (-13, 30)
"""The part of the axis that Figures 4 and 5 show. It suits the thesis's own design only."""


def plot_linkage(files: dict[str, pd.DataFrame]) -> Figure:
    """Figure 1: two files, and the linked file that they make."""
    with style.canvas(8.4, 3.1) as (figure, unused):
        unused.remove()
        grid = figure.add_gridspec(2, 2, width_ratios=(3, 4.2), wspace=0.14)
        linked = figure.add_subplot(grid[:, 1])
        _draw_records(linked, "Linked file", files["Linked file"], bottom=0.27, height=0.44)
        for row, (name, arrow_tip) in enumerate({"File 1": 0.56, "File 2": 0.42}.items()):
            axes = figure.add_subplot(grid[row, 0])
            _draw_records(axes, name, files[name], bottom=0, height=1)
            arrow = axes.annotate(
                "",
                xy=(-0.01, arrow_tip),
                xycoords=linked.transAxes,
                xytext=(1.01, 0.5),
                textcoords=axes.transAxes,
                arrowprops={"arrowstyle": "->", "color": style.GREY},
            )
            arrow.set_in_layout(False)
    return figure


def _draw_records(
    axes: Axes, name: str, records: pd.DataFrame, bottom: float, height: float
) -> None:
    axes.axis("off")
    axes.text(0, bottom + 1.04 * height, name, fontsize=10)
    table = axes.table(
        records.to_numpy(),
        colLabels=records.columns,
        colWidths=[1.45 if column == "occupation" else 1 for column in records],
        bbox=Bbox.from_bounds(0, bottom, 1, height),
        cellLoc="left",
    )
    table.auto_set_font_size(False)
    for (row, col), cell in table.get_celld().items():
        cell.set(facecolor=_TINTS.get(records.columns[col], "white"), edgecolor=style.PALE)
        cell.set_text_props(fontsize=8.5, weight="bold" if row == 0 else "normal", ha="left")


def plot_study(study: Study, table: str, limits: tuple[float, float] | None = None) -> Figure:
    """One of Tables E.11 to E.14: a panel for each family, with the other methods in grey."""
    attributes, measure = STUDY_TABLES[table]
    label, neutral = _AXIS[measure]
    frame = rows_of(study.to_frame(), table).sort_values("q", kind="stable")
    frame = frame.assign(family=[ESTIMATORS[method].family for method in frame.method])
    frame = frame[frame.family.isin(_FAMILIES)]
    all_means = frame.pivot(index="q", columns="method", values="mean")
    ticks = all_means.index[:: ceil(len(all_means) / _MOST_TICKS)]

    with style.canvas(8, 6.4, 2, 2, sharex=True, sharey=True) as (figure, panels):
        figure.set_layout_engine(None)  # fitting these margins would double the time
        figure.subplots_adjust(
            left=0.085, right=0.99, bottom=0.08, top=0.96, wspace=0.04, hspace=0.12
        )
        for axes, family in zip(panels.flat, _FAMILIES, strict=True):
            axes.axhline(neutral, color=style.BLACK, linewidth=0.7)
            axes.plot(
                all_means.index, all_means.to_numpy(), color=style.PALE, linewidth=0.5, zorder=1
            )
            _draw_family(axes, family, frame[frame.family == family])
        low, high = axes.get_ylim()
        axes.set(xticks=ticks, ylim=limits or (low, high + _ROOM_FOR_LEGEND * (high - low)))
        figure.supxlabel("probability q of a correct link", y=0.01, fontsize=10)
        figure.supylabel(f"{label}, {attributes} attributes", x=0.01, fontsize=10)
    return figure


def _draw_family(axes: Axes, family: Family, frame: pd.DataFrame) -> None:
    """The mean of each method, in a band of one standard deviation."""
    title, colour, marker = _FAMILIES[family]
    methods = frame.groupby("method", sort=False)
    for (method, rows), member in zip(methods, _MEMBERS, strict=False):
        q, mean, sd = rows[["q", "mean", "sd"]].to_numpy().T
        axes.fill_between(q, mean - sd, mean + sd, color=colour, alpha=0.1, linewidth=0)
        ink = style.shade(colour, member.tone)
        face = ink if member.filled else "white"
        axes.plot(q, mean, color=ink, linestyle=member.line, marker=marker, mfc=face, label=method)
    axes.set_title(title)
    columns = ceil(len(methods) / _LEGEND_ROWS)
    axes.legend(ncols=columns, handlelength=2.6, columnspacing=0.8, loc="upper right")
