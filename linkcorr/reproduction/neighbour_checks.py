"""The neighbour paper's tables, and how the computed ones compare with them."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from linkcorr.common import plot_style as style
from linkcorr.reproduction.neighbour_readings import DIRECT_REPETITIONS, squared_errors
from linkcorr.reproduction.published import printed
from linkcorr.reproduction.report import markdown
from linkcorr.studies.neighbour_study import MEASURES, NeighbourStudy

BANDS = {
    ("FNR", "blakely_salmond"): (0.55, 2.8),
    ("FPR", "blakely_salmond"): (0.85, 1.7),
    ("PPV", "blakely_salmond"): (0.75, 1.35),
    ("FNR", "neighbour"): (0.6, 2.8),
    ("FPR", "neighbour"): (0.75, 1.2),
    ("PPV", "neighbour"): (0.75, 1.35),
    ("FPR", "fellegi_sunter"): (0.75, 1.1),
}
"""The range over which computed / printed moves from seed to seed, at 1,000 repetitions.

Fellegi-Sunter's FNR and PPV have none: no known reading reproduces them.
"""

_KEYS = ["measure", "estimator", "scenario"]
_LOOKS = {
    "blakely_salmond": ("Blakely-Salmond", style.BLUE, "s"),
    "neighbour": ("neighbour model", style.RED, "o"),
    "fellegi_sunter": ("Fellegi-Sunter", style.GREEN, "^"),
}


def table_1(size: int) -> pd.DataFrame:
    """What k neighbours among ``size`` records reveal, found by listing the possibilities."""
    rows = {}
    for label, k in (("0", 0), (f"1 to {size - 1}, such as 3", 3), (str(size), size)):
        matches = [m for m in (1, 0) if 0 <= k - m <= size - 1]
        false_negatives = " or ".join(str(1 - m) for m in matches)
        false_positives = " or ".join(str(k - m) for m in matches)
        rows[label] = false_negatives, false_positives, "partial" if matches[1:] else "full"
    columns = ["false negatives", "false positives", "information"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("neighbours")


def beside_print(study: NeighbourStudy) -> pd.DataFrame:
    """Table 2 with the printed values, their ratio, and whether that lies in its band."""
    theirs = printed("neighbour_table2").rename(columns={"mse": "printed"})
    frame = study.to_frame().merge(theirs, on=_KEYS).set_index(_KEYS)
    low, high = np.array([BANDS.get(key[:2], (np.nan, np.nan)) for key in frame.index]).T
    ratio = frame.mse / frame.printed
    return frame.assign(ratio=ratio, reproduced=(low <= ratio) & (ratio <= high))


def table_2(study: NeighbourStudy) -> pd.DataFrame:
    """Each mean squared error with its Monte Carlo standard error, by scenario."""
    frame = study.to_frame().set_index(_KEYS)
    text = frame.mse.map("{:.2e}".format) + " (" + frame.se.map("{:.1e}".format) + ")"
    return text.unstack(sort=False).add_prefix("scenario ")


def table_2_verdict(study: NeighbourStudy, as_printed: NeighbourStudy) -> tuple[str, str]:
    """A verdict and its evidence, under our reading of the scenarios and under the printed one."""
    frame, other = beside_print(study), beside_print(as_printed)
    bands = [
        "{:g} to {:g}".format(*BANDS[key[:2]]) if key[:2] in BANDS else "" for key in frame.index
    ]
    table = pd.DataFrame(
        {
            "computed": frame.mse,
            "Monte Carlo se": frame.se.map("{:.1e}".format),
            "printed": frame.printed,
            "ratio": frame.ratio.map("{:.2f}".format),
            "band": bands,
            "verdict": frame.reproduced.map({True: "reproduced", False: "**not** reproduced"}),
            "ratio, formula as printed": other.ratio.map("{:.2f}".format),
        }
    )
    good = int(frame.reproduced.sum())
    verdict = f"{good} of {len(frame)} cells reproduced, {len(frame) - good} not reproduced"
    return verdict, (
        "The paper gives no code or seed, so a cell can only match within Monte Carlo error. "
        "A band is the range over which computed / printed moves from seed to seed. With the "
        f"scenario formula as printed (last column), {other.reproduced.sum()} cells fall in "
        "their bands.\n\n" + markdown(table, "{:.2e}")
    )


def readings_verdict(study: NeighbourStudy) -> tuple[str, str]:
    """Whether another reading of Fellegi-Sunter gives all its cells within a factor of 1.5."""
    theirs = beside_print(study).printed.xs("fellegi_sunter", level="estimator").to_numpy()
    ratios = {name: x / theirs.reshape(x.shape) for name, x in squared_errors(study).items()}
    rows = {name: [" ".join(f"{v:.2f}" for v in row) for row in x] for name, x in ratios.items()}
    table = pd.DataFrame.from_dict(rows, "index", columns=MEASURES).rename_axis("reading")
    fitting = [name for name, x in ratios.items() if np.abs(np.log(x)).max() < np.log(1.5)]
    verdict = (
        f"reproduced by: {fitting[0]}"
        if fitting
        else f"not reproduced by any of {len(rows)} readings"
    )
    return verdict, (
        "Computed / printed in scenarios 1 to 4. A reading would fit if every ratio lay within a "
        f"factor of 1.5. The direct optimiser uses the first {DIRECT_REPETITIONS} repetitions. "
        "No start or iteration count was tuned.\n\n" + markdown(table)
    )


def plot_table_2(study: NeighbourStudy, with_print: bool) -> Figure:
    """The mean squared errors with two Monte Carlo standard errors, and perhaps the printed."""
    frame = (
        beside_print(study).sort_index()
        if with_print
        else study.to_frame().set_index(_KEYS).sort_index()
    )
    with style.canvas(8.4, 3.3, 1, 3) as (figure, panels):
        for axes, measure in zip(panels, MEASURES, strict=True):
            for shift, (estimator, (name, colour, marker)) in enumerate(_LOOKS.items(), -1):
                rows = frame.loc[measure, estimator]
                x = rows.index + 0.1 * shift
                axes.errorbar(x, rows.mse, 2 * rows.se, color=colour, marker=marker, label=name)
                if with_print:
                    look = {"color": colour, "marker": marker, "mfc": "white", "linewidth": 0.8}
                    axes.plot(x, rows.printed, ":", label=f"{name}, printed", **look)
            axes.set(title=measure, yscale="log", xlabel="scenario", xticks=study.design.scenarios)
        panels[0].set_ylabel("mean squared error")
        handles = dict(sorted(zip(*axes.get_legend_handles_labels()[::-1], strict=True)))
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=3)
    return figure
