"""The neighbour paper's tables, and how the computed ones compare with them."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from linkcorr.common import plot_style as style
from linkcorr.reproduction.published import printed
from linkcorr.reproduction.report import markdown
from linkcorr.studies.neighbour_study import MEASURES, USUAL_EM, NeighbourDesign, NeighbourStudy

WITHIN_ERROR = "within Monte Carlo error"
WITHIN_FACTOR = "within a factor of 1.5"
NOT_REPRODUCED = "not reproduced"

_FACTOR = 1.5
_CELLS = 36
STANDARD_ERRORS = NormalDist().inv_cdf(1 - 0.05 / 2 / _CELLS)
"""Bonferroni's bound, at 95% for all the cells at once, if their errors are normal."""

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
        possible_matches = [m for m in (1, 0) if 0 <= k - m <= size - 1]
        rows[label] = {
            "false negatives": " or ".join(str(1 - m) for m in possible_matches),
            "false positives": " or ".join(str(k - m) for m in possible_matches),
            "information": "full" if len(possible_matches) == 1 else "partial",
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis("neighbours")


def beside_print(study: NeighbourStudy) -> pd.DataFrame:
    """Each cell of Table 2 with its printed value, their ratio, their distance ``z`` and a verdict.

    ``z`` is in standard errors of the difference between the two runs. The paper gives none for its
    own, so a repetition is taken to vary there as much as here.
    """
    theirs = printed("neighbour_table2")
    for_usual_em = theirs[theirs.estimator == "fellegi_sunter"].assign(estimator=USUAL_EM)
    theirs = pd.concat([theirs, for_usual_em])
    frame = study.to_frame().merge(theirs.rename(columns={"mse": "printed"}), on=_KEYS)

    their_se = frame.se * np.sqrt(study.design.repetitions / NeighbourDesign.repetitions)
    frame["ratio"] = frame.mse / frame.printed
    frame["z"] = (frame.mse - frame.printed) / np.hypot(frame.se, their_se)
    frame["verdict"] = np.select(
        [frame.z.abs() <= STANDARD_ERRORS, frame.ratio.between(1 / _FACTOR, _FACTOR)],
        [WITHIN_ERROR, WITHIN_FACTOR],
        NOT_REPRODUCED,
    )
    return frame.set_index(_KEYS)


@dataclass(frozen=True, eq=False)
class Table2:
    """A study, set against the printed Table 2."""

    study: NeighbourStudy

    @property
    def computed(self) -> pd.DataFrame:
        """The mean squared errors with their standard errors."""
        return self.study.by_scenario()

    @cached_property
    def cells(self) -> pd.DataFrame:
        """See `beside_print`."""
        return beside_print(self.study)

    @property
    def counts(self) -> dict[str, int]:
        """How many cells have each verdict."""
        verdicts = (WITHIN_ERROR, WITHIN_FACTOR, NOT_REPRODUCED)
        return {verdict: int((self.cells.verdict == verdict).sum()) for verdict in verdicts}

    @property
    def verdict(self) -> str:
        """One line. The table is no better than its worst cell."""
        counts, state = self.counts, "reproduced"
        if counts[NOT_REPRODUCED]:
            state = "NOT reproduced"
        elif counts[WITHIN_FACTOR]:
            state = "close"
        parts = [f"{count} {verdict}" for verdict, count in counts.items() if count]
        return f"{state}: of {len(self.cells)} cells, {', '.join(parts)}"

    @property
    def evidence(self) -> str:
        """The rule, and each cell."""
        cells = self.cells
        table = pd.DataFrame(
            {
                "computed": cells.mse.map("{:.2e}".format),
                "Monte Carlo se": cells.se.map("{:.1e}".format),
                "printed": cells.printed.map("{:.2e}".format),
                "ratio": cells.ratio,
                "z": cells.z.map("{:z.1f}".format),
                "verdict": cells.verdict,
            }
        )
        rule = (
            "The paper gives no code or seed, so its run and this one differ by chance. z is their "
            "difference in standard errors of both runs together. A cell is within Monte Carlo "
            f"error if |z| is at most {STANDARD_ERRORS:.1f}, the 95% bound for {_CELLS} cells at "
            "once."
        )
        return f"{rule}\n\n{markdown(table)}"

    def in_brief(self) -> str:
        """The counts, and computed / printed by scenario, for a reading that is not adopted."""
        ratios = self.cells.ratio.unstack(sort=False).add_prefix("scenario ")
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.counts.items())
        return f"Of {len(self.cells)} cells: {counts}. Computed / printed:\n\n{markdown(ratios)}"


def plot_table_2(study: NeighbourStudy, with_print: bool) -> Figure:
    """The mean squared errors with two Monte Carlo standard errors, and perhaps the printed."""
    frame = beside_print(study).reset_index() if with_print else study.to_frame()
    with style.panels(None, 8.4, 3, 1, 3) as (figure, panels):
        for axes, measure in zip(panels, MEASURES, strict=True):
            curves = []
            for shift, (estimator, (name, colour, marker)) in enumerate(_LOOKS.items(), -1):
                rows = frame[(frame.measure == measure) & (frame.estimator == estimator)]
                x, look = rows.scenario + 0.1 * shift, {"color": colour, "marker": marker}
                curves.append(axes.errorbar(x, rows.mse, 2 * rows.se, label=name, **look))
                if with_print:
                    hollow = look | {"linestyle": ":", "mfc": "white", "linewidth": 0.8}
                    curves += axes.plot(x, rows.printed, label=f"{name}, printed", **hollow)
            axes.set(title=measure, yscale="log", xlabel="scenario", xticks=study.design.scenarios)
        panels[0].set_ylabel("mean squared error")
        style.legend(figure, curves)
    return figure
