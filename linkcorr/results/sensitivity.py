"""How a figure, and the conclusion drawn from it, depend on the error rate that was assumed."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.results.display import Displayed, Summary, Table
from linkcorr.results.levels import label_text, position

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from linkcorr.results.estimate import Estimate

_STEPS = 10
_LEAST_RANGE, _GREATEST_RANGE = 0.3, 0.8
_PRECISION = 1e-4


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
    """The result of `Estimate.sensitivity`. Each point takes its error rate as known."""

    title: str
    figure: str
    threshold: str
    level: float
    error_rate: float
    points: list[Point]
    changes: list[Change]
    number_format: str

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
        from linkcorr.results.plot import plot_sensitivity

        return plot_sensitivity(self, ax)


def sensitivity(
    result: "Estimate",
    labels: Sequence[Hashable],
    rates: Sequence[float] | None,
    threshold: float | None,
    level: float,
) -> Sensitivity:
    """See `Estimate.sensitivity`."""
    level = checks.confidence(level)
    sides = [side for side in (result.rows, result.cols) if side is not None]
    place = _place(sides, labels)
    if threshold is not None:
        threshold = checks.number("threshold", threshold)

    def at(rate: float) -> Point:
        other = result.assuming(rate)
        low, high = other._limits(level)
        bar = other._under_independence()[place] if threshold is None else threshold
        return Point(rate, *map(float, (other.values[place], low[place], high[place], bar)))

    points = [at(rate) for rate in _rates(rates, result.error_rate)]
    name = " / ".join(label_text(side[i]) for side, i in zip(sides, place, strict=True))
    number_format = result._number_format()
    if threshold is None:
        compared_with = "the value under independence"
    else:
        compared_with = f"the threshold of {number_format.format(threshold)}"
    figure = name if name == result._subject() else f"{result._subject()}: {name}"
    return Sensitivity(
        title=f"Sensitivity to the share of wrong links. {figure}",
        figure=figure,
        threshold=compared_with,
        level=level,
        error_rate=result.error_rate,
        points=points,
        changes=[change for pair in pairwise(points) for change in _changes(at, *pair)],
        number_format=number_format,
    )


def _place(sides: list[pd.Index], labels: Sequence[Hashable]) -> tuple[int, ...]:
    if not labels and all(len(side) == 1 for side in sides):
        return (0,) * len(sides)
    if len(labels) != len(sides):
        example = ", ".join(checks.examples(side[:1]) for side in sides)
        raise ValueError(f"say which figure to follow, as in sensitivity({example})")
    places = []
    for kind, side, label in zip(("row", "column"), sides, labels, strict=False):
        place = position(side, tuple(label) if isinstance(label, list) else label)
        if place is None:
            raise ValueError(f"there is no {kind} {label!r}; there are {checks.examples(side, 10)}")
        places.append(place)
    return tuple(places)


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
