"""The figures of the thesis."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from linkcorr.common import plot_style as style
from linkcorr.reproduction.thesis_checks import STUDY_TABLES, rows_of
from linkcorr.studies.study import Study
from linkcorr.tables.estimators import ESTIMATORS, Family

# The markers are the thesis's.
_FAMILIES: dict[Family, tuple[str, str, str]] = {
    "existing": ("Existing estimators", style.BLUE, "s"),
    "expected value": ("Expected values", style.RED, "o"),
    "regularised": ("Regularised", style.GREEN, "^"),
    "weighted": ("Weighted by MSE", style.PURPLE, "D"),
}
# Within a family: the line, how much lighter or darker, and whether the marker is filled.
_MEMBERS = (
    ("-", 0.0, True),
    ("--", 0.0, False),
    (":", -0.6, True),
    ("-", -0.6, False),
    ("-.", 0.45, True),
    ("-", 0.45, False),
)
_AXIS = {
    "percent_naive_better": ("naive is closer to the truth (%)", 50),
    "total_relative_rmse": ("total relative RMSE against naive", 0),
}


def plot_linkage(files: dict[str, pd.DataFrame]) -> Figure:
    """Figure 1: two files, and the linked file that they make."""
    layout = [["File 1", "Linked file"], ["File 2", "Linked file"]]
    with style.canvas(8.4, 3.1) as (figure, blank):
        blank.remove()
        panels = figure.subplot_mosaic(layout, width_ratios=(3, 4.2), gridspec_kw={"wspace": 0.14})  # type: ignore[arg-type]
        tints = {"education": style.BLUE + "30", "occupation": style.ORANGE + "45"}
        for name, records in files.items():
            axes, box = panels[name], (0, 0.27, 1, 0.44) if name == "Linked file" else (0, 0, 1, 1)
            axes.axis("off")
            axes.text(0, box[1] + box[3] * 1.04, name, fontsize=10)
            widths = [1.45 if column == "occupation" else 1 for column in records]
            table = axes.table(
                records.to_numpy(),
                colLabels=records.columns,
                colWidths=widths,
                bbox=Bbox.from_bounds(*box),
                cellLoc="left",
            )
            table.auto_set_font_size(False)
            for (row, col), cell in table.get_celld().items():
                cell.set(facecolor=tints.get(records.columns[col], "white"), edgecolor=style.PALE)
                cell.set_text_props(
                    fontsize=8.5, weight="bold" if row == 0 else "normal", ha="left"
                )
        arrow = {"arrowstyle": "->", "color": style.GREY}
        for name, height in (("File 1", 0.56), ("File 2", 0.42)):
            start, end = panels[name].transAxes, panels["Linked file"].transAxes
            panels[name].annotate(
                "", (-0.01, height), (1.01, 0.5), end, start, arrowprops=arrow
            ).set_in_layout(False)
    return figure


def plot_study(study: Study, table: str, limits: tuple[float, float] | None = None) -> Figure:
    """One of Tables E.11 to E.14: a panel for each family, with the other methods in grey."""
    attributes, measure = STUDY_TABLES[table]
    frame = rows_of(study.to_frame(), table).sort_values("q", kind="stable")
    by_method = frame.groupby("method", sort=False)
    curves = {m: rows for m, rows in by_method if ESTIMATORS[m].family in _FAMILIES}
    label, level = _AXIS[measure]
    with style.canvas(8, 6.4, 2, 2, sharex=True, sharey=True) as (figure, grid):
        for axes, (family, (title, colour, marker)) in zip(
            grid.flat, _FAMILIES.items(), strict=True
        ):
            axes.axhline(level, color=style.BLACK, linewidth=0.7)
            for rows in curves.values():
                axes.plot(rows.q, rows["mean"], color=style.PALE, linewidth=0.5, zorder=1)
            members = [m for m in curves if ESTIMATORS[m].family == family]
            for method, (line, tone, filled) in zip(members, _MEMBERS, strict=False):
                q, mean, sd = (curves[method][column] for column in ("q", "mean", "sd"))
                axes.fill_between(q, mean - sd, mean + sd, color=colour, alpha=0.1, linewidth=0)
                ink = style.shade(colour, tone)
                look = {"linestyle": line, "marker": marker, "mfc": ink if filled else "white"}
                axes.plot(q, mean, color=ink, label=method, **look)
            axes.set(title=title, xticks=sorted(study.design.q)[:: -(-len(study.design.q) // 9)])
            axes.legend(
                ncols=-(-len(members) // 3), handlelength=2.6, columnspacing=0.8, loc="upper right"
            )
        low, high = axes.get_ylim()
        axes.set_ylim(limits or (low, high + 0.25 * (high - low)))
        figure.supxlabel("probability q of a correct link", fontsize=10)
        figure.supylabel(f"{label}, {attributes} attributes", fontsize=10)
    return figure
