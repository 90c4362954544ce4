"""How a figure, and the conclusion drawn from it, depend on the error rate that was assumed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.text import for_figure
from linkcorr.results.display import Displayed, Summary, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STEPS = 10
_LEAST_RANGE, _GREATEST_RANGE = 0.3, 0.8
_PRECISION = 1e-4
_LONGEST_TITLE = 240
_LINEAR_RANGE = 100
"""The widest ratio of two values on a linear axis. One far limit would flatten all the rest."""


class Point(NamedTuple):
    """A figure at one error rate."""

    error_rate: float
    estimate: float
    low: float
    high: float
    threshold: float

    @property
    def conclusion(self) -> str:
        """Where the interval lies against the threshold."""
        if self.low > self.threshold:
            return "above"
        return "below" if self.high < self.threshold else "undecided"


class Change(NamedTuple):
    """An error rate at which the conclusion changes, and the conclusions on either side."""

    error_rate: float
    before: str
    after: str


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Displayed):
    """The result of `Estimate.sensitivity`. Each point is `Estimate.assuming` its error rate."""

    figure: str
    threshold: str
    level: float
    error_rate: float
    points: list[Point]
    changes: list[Change]
    number_format: str

    @property
    def title(self) -> str:
        """The first line of the summary."""
        return f"Sensitivity to the share of wrong links. {self.figure}"

    @property
    def tipping_rate(self) -> float | None:
        """The nearest error rate to the one in use at which the conclusion changes, or None."""
        rates = [change.error_rate for change in self.changes]
        return min(rates, key=lambda rate: abs(rate - self.error_rate), default=None)

    def to_frame(self) -> pd.DataFrame:
        """One row for each rate: error_rate, estimate, low, high, threshold, conclusion."""
        return pd.DataFrame(self.points).assign(conclusion=[x.conclusion for x in self.points])

    def summary(self) -> Summary:
        """The figure at each rate, and where the conclusion changes."""
        frame = self.to_frame()
        frame["error_rate"] = frame["error_rate"].map("{:.1%}".format)
        return Summary.of(self.title, *self.remarks, Table(frame, self.number_format, index=False))

    @property
    def remarks(self) -> list[str]:
        """What is compared with what, and where the conclusion changes."""
        changes = [
            f"At an error rate of {rate:.1%} the conclusion changes from '{before}' to '{after}'."
            for rate, before, after in self.changes
        ]
        first, last = self.points[0], self.points[-1]
        steady = (
            f"The conclusion is '{first.conclusion}' at every rate tried, from "
            f"{first.error_rate:.1%} to {last.error_rate:.1%}."
        )
        return [
            f"The conclusion says where the {100 * self.level:g}% interval lies against "
            f"{self.threshold}.",
            f"The error rate in use is {self.error_rate:.1%}.",
            *(changes or [steady]),
        ]

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the estimate and its interval against the error rate, and return the figure."""
        from matplotlib.ticker import PercentFormatter

        from linkcorr.common import plot_style as style

        frame = self.to_frame()
        shown = frame[["estimate", "low", "high", "threshold"]].to_numpy()
        shown = shown[np.isfinite(shown)]
        rate = frame["error_rate"]
        with style.panels(ax, 6, 3.5) as (figure, axes):
            if shown.size and shown.max() > _LINEAR_RANGE * shown.min() > 0:
                axes.set_yscale("log")
            axes.update_datalim([(self.error_rate, value) for value in shown])
            axes.plot(rate, frame["estimate"], "o-", color=style.BLUE, label="estimate")
            threshold = for_figure(self.threshold, _LONGEST_TITLE)
            axes.plot(rate, frame["threshold"], "--", color=style.BLACK, label=threshold)
            axes.set_ylim(axes.get_ylim())
            low, high = (frame[x].clip(*axes.get_ylim()) for x in ("low", "high"))  # even from inf
            interval = f"{100 * self.level:g}% interval"
            axes.fill_between(rate, low, high, color=style.BLUE, alpha=0.2, lw=0, label=interval)
            axes.axvline(
                self.error_rate, color=style.GREY, linestyle=":", label="error rate in use"
            )
            for change in self.changes:
                label = f"{change.before} to {change.after}, at {change.error_rate:.1%}"
                axes.axvline(change.error_rate, color=style.RED, label=label)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
            if self.number_format.endswith("%}"):
                axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.set_title(for_figure(self.figure, _LONGEST_TITLE))
            axes.set(xlabel="assumed share of wrong links", ylabel="corrected estimate")
            style.legend(ax or figure, axes.get_legend_handles_labels()[0])
        return figure


def follow(
    at: Callable[[float], Point], rates: Sequence[float] | None, in_use: float
) -> tuple[list[Point], list[Change]]:
    """A figure at each of the rates, and the changes of the conclusion between them."""
    points = [at(rate) for rate in _rates(rates, in_use)]
    return points, [change for pair in pairwise(points) for change in _changes(at, *pair)]


def _rates(given: Sequence[float] | None, in_use: float) -> list[float]:
    """By default from 0 to twice the rate in use, in steps, and that rate itself."""
    if given is not None:
        return sorted({checks.number("rates", x) for x in checks.several("rates", given)})
    top = np.clip(np.ceil(20 * in_use - _PRECISION) / 10, _LEAST_RANGE, _GREATEST_RANGE)
    steps = [float(x) for x in np.linspace(0, top, _STEPS + 1) if abs(x - in_use) > _PRECISION]
    return sorted([*steps, in_use])


def _changes(at: Callable[[float], Point], left: Point, right: Point) -> list[Change]:
    """The changes between two points, by bisection. There are two from "above" to "below"."""
    if left.conclusion == right.conclusion:
        return []
    middle = (left.error_rate + right.error_rate) / 2
    if right.error_rate - left.error_rate < _PRECISION:
        return [Change(middle, left.conclusion, right.conclusion)]
    point = at(middle)
    return _changes(at, left, point) + _changes(at, point, right)
