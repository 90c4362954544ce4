"""`Curves`: the share that is free of an event, by time and by group."""

from dataclasses import dataclass
from itertools import cycle, product
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.text import for_figure
from linkcorr.results.display import Table
from linkcorr.results.estimate import quotient
from linkcorr.results.figures import Figures
from linkcorr.results.levels import label_text, merge

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_TIMES_SHOWN = 6
_LONGEST_LABEL = 60


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Curves(Figures):
    """The result of `LinkedData.survival`. The last level of its labels is the time.

    The limits are symmetric on the log scale, as those of R's ``survfit`` are. ``time`` names
    the column of the times.
    """

    time: str

    def plot(self, level: float = 0.95, *, ax: "Axes | None" = None) -> "Figure":
        """Draw each curve with its band, and dotted that of the usual links. Returns the figure."""
        from linkcorr.common import plot_style as style
        from linkcorr.common.plot_text import short_labels

        frame, (group, labels) = self.to_frame(level), self._groups
        time = self.rows.get_level_values(-1).to_numpy()
        names = short_labels(map(label_text, labels), _LONGEST_LABEL)
        colours = style.BLUE, style.RED, style.GREEN, style.PURPLE, style.ORANGE, style.BLACK
        looks = cycle(product(["None", "o", "s", "^"], ["-", "--", "-."], colours))
        with style.panels(ax, 6, 3.5) as (figure, axes):
            lines = []
            for place, name in enumerate(names):
                marker, dashes, colour = next(looks)
                own, x = frame[group == place], np.append(0, time[group == place])
                observed, estimate, low, high = (
                    np.append(1, own[name]) for name in ("observed", "estimate", "low", "high")
                )
                axes.fill_between(x, low, high, step="post", color=colour, alpha=0.2, lw=0)
                look = {"color": colour, "linestyle": dashes, "marker": marker, "markevery": 0.1}
                lines += axes.step(x, estimate, where="post", label=name, **look)
                axes.step(x, observed, ":", where="post", color=colour)
            lines += axes.plot([], [], ":", color=style.GREY, label="the usual links")
            by = ", ".join(map(str, self.rows.names[:-1]))
            style.legend(ax or figure, lines, for_figure(by, _LONGEST_LABEL))
            axes.set(xlabel=for_figure(self.time, _LONGEST_LABEL), ylabel="share without the event")
            axes.margins(x=0.01)
            axes.set_title(f"Survival, with {100 * level:g}% bands")
        return figure

    @property
    def _groups(self) -> tuple[Array, pd.Index]:
        return merge(self.rows, range(self.rows.nlevels - 1))

    def _standard_errors(self) -> Array:
        return np.where(self.values > 0, super()._standard_errors(), np.nan)

    def _limits(self, level: float) -> tuple[Array, Array]:
        with np.errstate(over="ignore"):
            factor = np.exp(quotient(self._wald_reach(level), self.values))
        return self.values / factor, np.minimum(self.values * factor, 1)

    def _in_full(self, level: float) -> list[str | Table]:
        frame = self.to_frame(level)  # the groups are stored as text, and the times as numbers
        groups = list(frame.columns[: self.rows.nlevels - 1])
        return [Table(frame.set_index(groups)) if groups else Table(frame, index=False)]

    def _shown(self, level: float) -> pd.DataFrame:
        """A few times of each curve, evenly among its own."""
        group, labels = self._groups
        places = []
        for own in (np.flatnonzero(group == place) for place in range(len(labels))):
            places += [part[-1] for part in np.array_split(own, _TIMES_SHOWN) if len(part)]
        return self.to_frame(level).iloc[places]
