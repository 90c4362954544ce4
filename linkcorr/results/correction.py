"""`Correction`: the estimate of a true table, as both engines return it."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.output import write_all
from linkcorr.results.association import CramersV, IndependenceTest, cramers_v, independence_test
from linkcorr.results.blocks import Blocks
from linkcorr.results.covariance import Covariance
from linkcorr.results.display import Summary
from linkcorr.results.estimate import Estimate
from linkcorr.results.intervals import CountIntervals, count_limits
from linkcorr.results.mantel_haenszel import OddsRatio, RiskRatio
from linkcorr.results.pearson import Pearson
from linkcorr.results.proportions import Base, Proportions, proportions
from linkcorr.results.ratios import Categories, Names, Ratios, ratios
from linkcorr.results.statement import statement
from linkcorr.results.sums import sum_over

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from linkcorr.results.workbook import Further


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Correction(Estimate):
    """An estimate of the table that perfect linkage would give. With blocks, it is their total.

    Its `se` and `conf_int` cover the linkage alone. Percentages, ratios and tests add sampling.

    Parameters
    ----------
    rows, cols, values, unshrunk, naive, linkage, remarks
        As for `Estimate`. ``naive`` is the observed table: integers, or floats if weighted.
    sampling
        As for `Estimate`. None says that the records are a simple random sample, with no weights.
    sampling_df
        The degrees of freedom of ``sampling``: a design's clusters less its strata.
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
    >>> table = np.array([[30.0, 10.0], [0.0, 60.0]])
    >>> result = Correction(
    ...     rows=pd.Index(["men", "women"]), cols=pd.Index(["manual", "office"]),
    ...     values=table, unshrunk=table, naive=np.array([[28, 12], [2, 58]]),
    ...     linkage=Covariance.diagonal(table / 10), n=100, q=0.9, method="mine",
    ... )
    >>> result.conf_int().high.round(1)
           manual  office
    men      34.1    12.7
    women     0.8    65.5
    """

    cols: pd.Index = field()
    n: int
    q: float
    method: str
    sampling_df: float = math.inf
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

    @property
    def error_rate(self) -> float:
        """The share of wrong links for which the table was corrected: 1 - q."""
        return 1 - self.q

    def assuming(self, error_rate: float) -> "Correction":
        """The same correction if that share of the links were known to be wrong."""
        if self.at_error_rate is None:
            raise ValueError("this result cannot be worked out again at another error rate")
        if not 0 <= checks.number("the error rate", error_rate) < 1:
            raise ValueError(
                f"an error rate must be at least 0 and under 1, such as 0.05, not {error_rate:g}"
            )
        return self.at_error_rate(float(error_rate))

    def sum_over(self, *levels: Hashable | Sequence[Hashable]) -> "Correction":
        """Add up over some levels of the rows, the columns or the blocks.

        Parameters
        ----------
        levels
            Their names. A side that loses all its levels has the one label "all".

        Returns
        -------
        Correction
            The smaller table. Its intervals allow for the covariances of the cells.

        Examples
        --------
        >>> import linkcorr as lc
        >>> rows = pd.MultiIndex.from_product([["f", "m"], ["low", "high"]])
        >>> counts = {"manual": [90, 25, 110, 45], "office": [30, 85, 20, 70]}
        >>> table = pd.DataFrame(counts, rows.set_names(["sex", "school"]))
        >>> lc.correct(table, q=0.9).sum_over("sex").table.round()
                manual  office
        school
        low      206.0    44.0
        high      64.0   161.0
        """
        return sum_over(
            self, [name for given in levels for name in checks.several("levels", given)]
        )

    def proportions(self, by: Base = "row") -> Proportions:
        """The shares within each row, each column or the whole table, for the population.

        The variances of sampling and linkage come from the delta method, as in R's ``svyby`` with
        ``svymean``. The limits are Wilson's, at the effective sample size and widened for linkage.

        Parameters
        ----------
        by
            "row", "col" or "all": what adds up to 1.

        Returns
        -------
        Proportions
            With ``table``, ``se``, ``conf_int()`` and the ``linkage_share`` of the variance.

        Examples
        --------
        >>> import linkcorr as lc
        >>> lc.correct([[300, 100], [150, 450]], q=0.9).proportions("row").conf_int().low.round(3)
               0      1
        0  0.735  0.174
        1  0.193  0.734
        """
        return proportions(self, by)

    def risk_ratio(
        self, *, reference: Categories, event: Categories, adjust: Names = None
    ) -> Ratios:
        """The risk of an event in each category, relative to a reference category.

        Adjusted ratios are those of Mantel and Haenszel. All rest on the table without shrinkage.

        Parameters
        ----------
        reference
            A label of the rows, whose level is then the exposure. If several levels have that
            label, write ``{"smoker": "no"}``. A list of labels is merged.
        event
            A label of the columns, given in the same way.
        adjust
            The name of a level to adjust for, or a list of them. Other levels are summed over.

        Returns
        -------
        Ratios
            ``to_frame()`` has the estimate, se, low and high, for sampling and linkage together.

        Examples
        --------
        >>> import linkcorr as lc
        >>> table = pd.DataFrame([[90, 910], [200, 800]], ["no", "yes"], ["ill", "well"])
        >>> lc.correct(table, q=0.9).risk_ratio(reference="no", event="ill").to_frame().round(2)
             estimate    se   low  high
        yes      2.46  0.34  1.88  3.22
        """
        return ratios(self, RiskRatio(), reference, event, adjust)

    def odds_ratio(
        self, *, reference: Categories, event: Categories, adjust: Names = None
    ) -> Ratios:
        """The odds of an event in each category, relative to a reference. See `risk_ratio`."""
        return ratios(self, OddsRatio(), reference, event, adjust)

    def cramers_v(self) -> CramersV:
        """Cramer's V, sqrt(X^2 / (n (k - 1))) with k the shorter side, had all links been right.

        X^2 is that of the table without shrinkage, less what the noise of the linkage adds to it.

        Returns
        -------
        CramersV
            ``float()`` gives the value, and ``to_frame()`` adds limits for the population.

        Examples
        --------
        >>> import linkcorr as lc
        >>> round(float(lc.correct([[300, 100], [150, 450]], q=0.9).cramers_v()), 3)
        0.547
        """
        return cramers_v(self)

    def test(self) -> IndependenceTest:
        """Test whether the rows and the columns are independent in the population.

        This is Pearson's test on the table without shrinkage, with Rao and Scott's second-order
        correction for the linkage and the survey design. With perfect links it is SciPy's
        ``chi2_contingency(correction=False)`` for counts, and R's ``svychisq`` for a survey.

        Returns
        -------
        IndependenceTest
            With ``statistic``, ``df`` and ``pvalue``.

        Examples
        --------
        >>> import linkcorr as lc
        >>> round(lc.correct([[30, 20], [20, 30]], q=0.9).test().pvalue, 2)
        0.05
        """
        return independence_test(self)

    def statement(self) -> Summary:
        """A statement of linkage quality, for items 12.3 and 13.1 of the RECORD checklist."""
        return statement(self)

    def to_excel(
        self,
        path: str | PathLike[str],
        *,
        level: float = 0.95,
        percentages: Base = "row",
        also: "Sequence[Further]" = (),
    ) -> None:
        """Write a workbook: the table, its percentages, their intervals and the `statement`.

        Parameters
        ----------
        path
            A name that ends in .xlsx. The file is written whole or not at all.
        level
            The confidence of the intervals.
        percentages
            As ``by`` in `proportions`.
        also
            Further results to include: ratios, Cramer's V, the test or a sensitivity analysis.
        """
        from linkcorr.results.workbook import workbook

        file = Path(path).expanduser()
        if file.suffix.lower() != ".xlsx":
            raise ValueError(f"the name of a workbook must end in .xlsx, unlike {file}")
        shares = proportions(self, checks.choice("percentages", percentages, get_args(Base)))
        further = also if isinstance(also, list | tuple) else [also]
        write_all({file: workbook(self, [shares, *further], level)})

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

    @property
    def contents(self) -> str:
        """A sentence that says whether the cells are counts or weighted totals."""
        if self.weights is None:
            return "The cells are counts of records, with no survey weights."
        return f"The cells are weighted totals, not counts: {self.weights}."

    @property
    def movement(self) -> str:
        """A sentence that says how much the correction changed."""
        moved = np.abs(self.values - self.naive).sum() / 2
        amount = f"{moved:,.1f} links" if self.weights is None else f"a weight of {moved:,.1f}"
        share = moved / (self.naive.sum() or 1)
        return f"The correction moves {amount} ({share:.1%}) between cells."

    @cached_property
    def sampling_covariance(self) -> Covariance:
        """``sampling``, or for a table of counts that of a simple random sample."""
        return Covariance.multinomial(self.unshrunk) if self.sampling is None else self.sampling

    def _joint(self) -> Covariance:
        return self.linkage

    def _under_independence(self) -> Array:
        return Pearson(self.unshrunk).expected

    def _subject(self) -> str:
        return "Corrected count" if self.weights is None else "Corrected weighted total"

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
        if self.weights is None:  # the true count is a whole number: a continuity correction
            half = np.minimum(high - low, 0.5)
            low, high = low - half, high + half
        low, high = np.clip([low, high], least, most)
        return np.minimum(low, self.values), np.maximum(high, self.values)

    def _heading(self) -> str:
        if self.title:
            return self.title
        method = self.method
        if self.ordered:
            method += ", ordered categories"
        if self.raked:
            method += ", raked to the margins"
        shape = f"{len(self.rows)} x {len(self.cols)}"
        return f"Corrected {shape} table of {self.n:,} links (method {method})"

    def _preamble(self) -> list[str]:
        return [*self.remarks, self.contents, self.movement]

    def _number_format(self) -> str:
        return "{:.1f}" if self.mean_weight >= 0.1 else "{:.4g}"

    def _meaning(self, level: float) -> list[str]:
        lines = [
            f"low and high are {100 * level:g}% limits for {self.describes}.",
            "They cover linkage error alone; those of percentages and ratios add sampling error.",
        ]
        return [*lines, self.caveat] if self.caveat else lines
