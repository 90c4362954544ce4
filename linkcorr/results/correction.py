"""`Correction`: the estimate of a true table, as both engines return it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.blocks import Blocks
from linkcorr.results.estimate import Estimate
from linkcorr.results.intervals import CountIntervals, count_limits

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Correction(Estimate):
    """An estimate of the table that perfect linkage would give. With blocks, it is their total.

    Its `se` and `conf_int` cover the linkage alone. Percentages, ratios and tests add sampling.

    Parameters
    ----------
    rows, cols, values, unshrunk, naive, linkage, sampling_df, remarks
        As for `Estimate`. ``naive`` is the observed table: integers, or floats if weighted.
    sampling
        As for `Estimate`. None says that the records are a simple random sample, with no weights.
    weights
        How the records are weighted, such as `Design.description`. None for a table of counts.
    bounds
        The least and the most that each cell can hold. By default 0, and no upper bound.
    intervals
        The engine's own standard errors and limits. By default the standard errors are those of
        ``linkage``, and the limits are `count_limits` around ``unshrunk``, widened to hold
        ``values``.
    n, q, method
        The number of links, the share of them that is correct, and the name of the method.
    title
        The summary's first line. By default it gives the shape, ``n`` and the method.
    describes
        What is estimated, to follow "limits for": "the true table of the linked records".
    caveat
        The summary's last line, on what the intervals leave out.
    quality
        Sentences for the statement of linkage quality: how the records were linked, and how the
        links were evaluated. The statement adds q, ``linked_share`` and the remarks by itself.
    files
        The names of the files that the row and the column variables come from, where known.
    blocks
        Each block's own correction.
    at_error_rate
        The same correction if a given share of the links were wrong, for `sensitivity`.
    kappa
        The share of the wrong links that does the table no harm.
    linked_share
        On an index of file and category: its ``records``, those ``linked``, and their ``share``.
    left_out
        The number of links that were dropped for a missing value.
    clipped_cells, uncorrected
        Where a negative estimate was set to 0; the blocks that were too small to correct.
    ordered, raked
        Whether the categories were taken as ordered, and the estimate was raked to the margins.

    Examples
    --------
    >>> from linkcorr.results.covariance import Covariance
    >>> table = np.array([[30.0, 10.0], [0.0, 60.0]])
    >>> result = Correction(
    ...     rows=pd.Index(["men", "women"]), cols=pd.Index(["manual", "office"]),
    ...     values=table, unshrunk=table, naive=np.array([[28, 12], [2, 58]]),
    ...     linkage=Covariance.diagonal(table / 10), n=100, q=0.9, method="mine",
    ... )
    >>> result.conf_int().high.round(1)
           manual  office
    men      33.6    12.2
    women     0.4    65.0
    """

    cols: pd.Index = field()
    n: int
    q: float
    method: str
    weights: str | None = None
    bounds: tuple[Array, Array] | None = None
    intervals: CountIntervals | None = None
    describes: str = "the table of the true matches"
    caveat: str = ""
    quality: list[str] = field(default_factory=list)
    files: tuple[str | None, str | None] = (None, None)
    blocks: Blocks = field(default_factory=Blocks)
    at_error_rate: Callable[[float], "Correction"] | None = None
    kappa: float = 0.0
    linked_share: pd.DataFrame | None = None
    left_out: int = 0
    clipped_cells: Array | None = None
    uncorrected: list[Hashable] = field(default_factory=list)
    ordered: bool = False
    raked: bool = False

    @property
    def adjusted_q(self) -> float:
        """The share of the links that does the table no harm: 1 - (1 - q)(1 - kappa)."""
        return self.q + self.kappa * (1 - self.q)

    @property
    def clipped(self) -> pd.DataFrame:
        """True where a negative estimate was set to 0, in any block."""
        if self.clipped_cells is None:
            return self._labelled(np.zeros(self.values.shape, dtype=bool))
        return self._labelled(self.clipped_cells)

    def plot(self, level: float = 0.95, *, ax: "Axes | Sequence[Axes] | None" = None) -> "Figure":
        """Show how far each cell moved, and the largest moves against their intervals.

        ``ax`` takes two axes for both panels, or one for the largest moves alone. The figure is
        returned.
        """
        from linkcorr.results.plot import plot_moves

        return plot_moves(self, checks.confidence(level), ax)

    @property
    def mean_weight(self) -> float:
        """What one link adds to the table: 1 for counts."""
        if self.weights is None or self.n == 0 or not self.naive.any():
            return 1.0
        return float(self.naive.sum() / self.n)

    def _standard_errors(self) -> Array:
        if self.intervals is not None:
            return self.intervals.standard_error(self.values)
        return np.sqrt(self.linkage.variances()).reshape(self.values.shape)

    def _limits(self, level: float) -> tuple[Array, Array]:
        if self.intervals is not None:
            return self.intervals.limits(self.values, level)
        least, most = self.bounds or (0, np.inf)
        centre = np.clip(self.unshrunk, least, most)
        low, high = count_limits(centre, self._standard_errors() ** 2, self.mean_weight, level)
        low, high = np.clip([low, high], least, most)
        return np.minimum(low, self.values), np.maximum(high, self.values)

    def _heading(self) -> str:
        if self.title:
            return self.title
        method = self.method
        if self.ordered and self.method == "adaptive":
            method += ", ordered categories"
        if self.raked:
            method += ", raked to the margins"
        shape = f"{len(self.rows)} x {len(self.cols)}"
        return f"Corrected {shape} table of {self.n:,} links (method {method})"

    def _preamble(self) -> list[str]:
        moved = np.abs(self.values - self.naive).sum() / 2
        share = moved / (self.naive.sum() or 1)
        if self.weights is None:
            holds = "The cells are counts of links, with no survey weights."
            amount = f"{moved:,.1f} links"
        else:
            holds = f"The cells are weighted totals, not counts: {self.weights}."
            amount = f"a weight of {moved:,.1f}"
        return [*self.remarks, holds, f"The correction moves {amount} ({share:.1%}) between cells."]

    def _number_format(self) -> str:
        return "{:.1f}" if self.mean_weight >= 0.1 else "{:.4g}"

    def _meaning(self, level: float) -> list[str]:
        lines = [
            f"low and high are {100 * level:g}% limits for {self.describes}.",
            "They cover linkage error alone; those of percentages and ratios add sampling error.",
        ]
        return [*lines, self.caveat] if self.caveat else lines
