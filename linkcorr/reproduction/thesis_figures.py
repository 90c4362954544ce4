"""The figures of the thesis."""

from math import ceil

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from linkcorr.common import plot_style as style
from linkcorr.reproduction.thesis_tables import STUDY_TABLES, rows_of
from linkcorr.studies.plot import AXES, FAMILIES, Q_LABEL, looks
from linkcorr.studies.study import Study
from linkcorr.tables.estimators import ESTIMATORS, Family

_TITLES: dict[Family, str] = {
    "existing": "Existing estimators",
    "expected value": "Expected values",
    "regularised": "Regularised",
    "weighted": "Weighted by MSE",
}
_TINTS = {"education": style.BLUE + "30", "occupation": style.ORANGE + "45"}

_LEGEND_ROWS = 3
_ROOM_FOR_LEGEND = 0.33

THESIS_AXIS = (-13, 30)
"""The part of the axis that Figures 4 and 5 show. It suits the thesis's own design only."""


def plot_linkage(files: dict[str, pd.DataFrame]) -> Figure:
    """Figure 1: two files, and the linked file that they make."""
    with style.panels(None, 8.4, 3.1) as (figure, unused):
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
    label, neutral, _ = AXES[measure]
    frame = rows_of(study.to_frame(), table).sort_values("q", kind="stable")
    frame = frame.assign(family=[ESTIMATORS[method].family for method in frame.method])
    frame = frame[frame.family.isin(_TITLES)]
    all_means = frame.pivot(index="q", columns="method", values="mean")

    with style.panels(None, 8, 6.4, 2, 2, sharex=True, sharey=True) as (figure, panels):
        figure.set_layout_engine(None)  # fitting these margins would double the time
        figure.subplots_adjust(
            left=0.11, right=0.99, bottom=0.08, top=0.96, wspace=0.04, hspace=0.12
        )
        for axes, family in zip(panels.flat, _TITLES, strict=True):
            axes.axhline(neutral, color=style.BLACK, linewidth=0.7)
            axes.plot(
                all_means.index, all_means.to_numpy(), color=style.PALE, linewidth=0.5, zorder=1
            )
            _draw_family(axes, family, frame[frame.family == family])
        low, high = axes.get_ylim()
        axes.set_ylim(limits or (low, high + _ROOM_FOR_LEGEND * (high - low)))
        figure.supxlabel(Q_LABEL, y=0.01, fontsize=10)
        figure.supylabel(f"{label}, {attributes} attributes", x=0.01, fontsize=10)
    return figure


def _draw_family(axes: Axes, family: Family, frame: pd.DataFrame) -> None:
    """The mean of each method, in a band of one standard deviation."""
    hue, _ = FAMILIES[family]
    methods = looks((method, method) for method in frame.method.unique())
    for method, look in methods.items():
        q, mean, sd = frame.loc[frame.method == method, ["q", "mean", "sd"]].to_numpy().T
        axes.fill_between(q, mean - sd, mean + sd, color=hue, alpha=0.1, linewidth=0)
        axes.plot(q, mean, label=method, **look)
    axes.set_title(_TITLES[family])
    columns = ceil(len(methods) / _LEGEND_ROWS)
    axes.legend(ncols=columns, handlelength=2.6, columnspacing=0.8, loc="upper right")
