"""`Estimate`: labelled values with a joint uncertainty. Every result is one."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from linkcorr.common import checks
from linkcorr.common.checks import Array, Numbers
from linkcorr.results.covariance import Covariance
from linkcorr.results.display import Displayed, Limits, Summary, Table
from linkcorr.results.levels import label_text, place_of
from linkcorr.results.sensitivity import Point, Sensitivity, follow

SIMPLE_SAMPLE = "The records are taken as a simple random sample, with no survey weights."
FIGURES = ["observed", "estimate", "se", "low", "high"]

_SHOWN = 40
_LARGEST_MATRIX = 5_000
_NO_FREEDOM = (
    "Some figures have no limits, since they rest on a domain with no degrees of freedom: it lies "
    "within one cluster, or has only one cluster or record in each of its strata. Merge that "
    "category with another."
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Estimate(Displayed):
    """Labelled values with a joint uncertainty: a table, its percentages or its ratios.

    Parameters
    ----------
    rows, cols
        The labels, each an Index or a MultiIndex. ``cols`` is None for a list of values.
    values
        The estimate, [row, column] or [row].
    unshrunk
        The estimate without shrinkage, on which the intervals rest.
    observed_values
        The values that the links give as they are.
    linkage, sampling
        The covariance of the flattened values that is due to the linkage, and to sampling. It is
        worked out on the table without shrinkage.
    sampling_df
        The degrees of freedom of ``sampling``, for each value or for all. See `Domains`.
    sampling_sentence
        How the sampling error is worked out.
    null
        The values if there were no association.
    q
        The share of the links that is correct.
    at_error_rate
        Makes the same estimate had the evidence pointed to a given error rate, for `assuming`.
    title, remarks
        The first lines of the summary.
    """

    rows: pd.Index
    cols: pd.Index | None = None
    values: Array
    unshrunk: Array
    observed_values: Array
    linkage: Covariance
    sampling: Covariance | None = None
    sampling_df: Numbers = math.inf
    sampling_sentence: str = SIMPLE_SAMPLE
    null: Numbers = 0.0
    q: float = 1.0
    at_error_rate: Callable[[float], Self] | None = None
    title: str = ""
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        """A merged table inherits its remarks, but may have gained degrees of freedom."""
        remarks = [x for x in self.remarks if x != _NO_FREEDOM]
        if not np.all(self.sampling_df > 0):
            remarks.append(_NO_FREEDOM)
        object.__setattr__(self, "remarks", remarks)

    @property
    def table(self) -> pd.DataFrame:
        """The estimates, labelled."""
        return self._labelled(self.values)

    @property
    def observed(self) -> pd.DataFrame:
        """The same figures for the links as they are, with no correction."""
        return self._labelled(self.observed_values)

    @property
    def se(self) -> pd.DataFrame:
        """The standard errors. The summary says which uncertainty they cover."""
        return self._labelled(self._standard_errors())

    @property
    def linkage_share(self) -> pd.DataFrame:
        """The share of each value's variance that is due to the linkage, labelled as `table`."""
        sampling, linkage = self._variances
        return self._labelled(quotient(linkage, sampling + linkage))

    @property
    def df(self) -> pd.DataFrame:
        """Each value's degrees of freedom under a survey design, labelled as `table`."""
        df = np.broadcast_to(self.sampling_df, self.values.shape)
        return self._labelled(np.where(np.isnan(df), 0, df))

    @property
    def error_rate(self) -> float:
        """The share of wrong links for which the values were corrected: 1 - q."""
        return 1 - self.q

    def conf_int(self, level: float = 0.95) -> Limits:
        """The lower and the upper limits, labelled as `table`. They unpack as ``low, high``."""
        return Limits(*map(self._labelled, self._interval(level)))

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """One row for each cell: row, col, observed, estimate, se, low, high.

        Where a side has several levels, each has a column under its own name.
        """
        if self.cols is None:
            return pd.DataFrame(self._figures(level), self.rows).drop(columns="observed")
        return pd.DataFrame(self._cell_labels(self.cols, taken=FIGURES) | self._figures(level))

    def summary(self, level: float = 0.95) -> Summary:
        """The estimates with their intervals, and everything that was done to get them."""
        parts = *self.remarks, *self._listing(level), *self._meaning(level)
        return Summary.of(self._heading(), *parts)

    def covariance(self) -> pd.DataFrame:
        """The covariance matrix of the values, for functions of your own.

        Its diagonal is the square of `se`. Cells are listed row by row, as in `to_frame`.
        """
        size = self.values.size
        if size > _LARGEST_MATRIX:
            raise ValueError(
                f"the covariance matrix of {size:,} values is past the limit of "
                f"{_LARGEST_MATRIX:,}; sum over a level first"
            )
        labels = self.rows
        if self.cols is not None:
            labels = pd.MultiIndex.from_frame(pd.DataFrame(self._cell_labels(self.cols, taken=[])))
        matrix, se = self._joint().times(np.eye(size)), self._standard_errors().ravel()
        # An se can differ from the matrix's own, as where it is held within what a count allows.
        # A lower one keeps its correlations, and a higher one its covariances, so that the matrix
        # stays positive semi-definite.
        larger = np.sqrt(np.maximum(matrix.diagonal(), se**2))
        cut = se / np.where(larger > 0, larger, 1)
        matrix *= np.outer(cut, cut)
        np.fill_diagonal(matrix, se**2)
        return pd.DataFrame(matrix, labels, labels)

    def sensitivity(
        self,
        *labels: Hashable,
        rates: Sequence[float] | None = None,
        threshold: float | None = None,
        level: float = 0.95,
    ) -> Sensitivity:
        """Follow one figure as the assumed share of wrong links changes.

        Parameters
        ----------
        labels
            The row and the column of a cell or a percentage, or the category of a ratio. A lone
            ratio needs none.
        rates
            The error rates to try. By default from 0 to twice the rate in use, or to 30%.
        threshold
            The value with which the interval is compared. By default it is the value under
            independence, which is 1 for a ratio.
        level
            The confidence of the intervals.

        Returns
        -------
        Sensitivity
            With ``to_frame()``, ``plot()``, and the ``tipping_rate`` at which the conclusion
            changes.

        Examples
        --------
        >>> import linkcorr as lc
        >>> ratio = lc.correct([[300, 100], [150, 450]], q=0.9).risk_ratio(reference=1, event=0)
        >>> round(ratio.sensitivity(threshold=3).tipping_rate, 2)
        0.13
        """
        level = checks.confidence(level)
        sides = [side for side in (self.rows, self.cols) if side is not None]
        place = place_of(sides, labels)
        compared_with = "the value under independence"
        if threshold is not None:
            threshold = checks.number("threshold", threshold)
            compared_with = f"the threshold of {self._number_format().format(threshold)}"

        def at(rate: float) -> Point:
            other = self.assuming(rate)
            bar = other._under_independence()[place] if threshold is None else threshold
            low, high = other._interval(level)
            return Point(rate, *map(float, (other.values[place], low[place], high[place], bar)))

        name = " / ".join(label_text(side[i]) for side, i in zip(sides, place, strict=True))
        figure = name if name == self.title else f"{self.title}: {name}"
        points, changes = follow(at, rates, self.error_rate)
        return Sensitivity(
            figure, compared_with, level, self.error_rate, points, changes, self._number_format()
        )

    def assuming(self, error_rate: float) -> Self:
        """The same result had the evidence pointed to that share of wrong links.

        The uncertainty of an audit stays, so that ``assuming(error_rate)`` is the result itself.
        """
        if self.at_error_rate is None:
            raise ValueError("this result cannot be worked out again at another error rate")
        return self.at_error_rate(checks.error_rate(error_rate))

    def noting(self, notes: Iterable[str]) -> Self:
        """The same result, with further remarks."""
        return replace(self, remarks=[*self.remarks, *notes])

    @cached_property
    def _variances(self) -> tuple[Array, Array]:
        """Those due to sampling, and those due to the linkage, shaped as ``values``."""
        linkage = self.linkage.variances().reshape(self.values.shape)
        if self.sampling is None:
            return np.zeros(linkage.shape), linkage
        unknown = np.isnan(self.values) | np.isnan(self.sampling_df)
        return np.where(unknown, np.nan, self.sampling.variances().reshape(linkage.shape)), linkage

    def _standard_errors(self) -> Array:
        """Shaped as ``values``."""
        sampling, linkage = self._variances
        return np.sqrt(sampling + linkage)

    def _joint(self) -> Covariance:
        """The uncertainty that the standard errors cover."""
        return self.linkage if self.sampling is None else self.sampling + self.linkage

    def _quantiles(self, level: float) -> tuple[Array, float]:
        """Student's t for sampling, NaN with no degrees of freedom, and z for the linkage."""
        df, of_each = np.unique(self.sampling_df, return_inverse=True)
        return stdtrit(df, (1 + level) / 2)[of_each], float(ndtri((1 + level) / 2))

    def _wald_reach(self, level: float) -> Array:
        """Half the width of a symmetric interval, with each variance at its own quantile."""
        (t, z), (sampling, linkage) = self._quantiles(level), self._variances
        return np.sqrt(t**2 * sampling + z**2 * linkage)

    def _limits(self, level: float) -> tuple[Array, Array]:
        """The lower and the upper limits, shaped as ``values``. By default they are Wald's."""
        reach = self._wald_reach(level)
        return self.unshrunk - reach, self.unshrunk + reach

    def _interval(self, level: float) -> tuple[Array, Array]:
        """The `_limits` rest on ``unshrunk``, so they are widened to hold the estimate."""
        low, high = self._limits(checks.confidence(level))
        x = self.values
        return np.where(low > x, x, low), np.where(high < x, x, high)

    def _figures(self, level: float) -> dict[str, Array]:
        """The `FIGURES`, flattened."""
        figures = self.observed_values, self.values, self._standard_errors(), *self._interval(level)
        return {name: x.ravel() for name, x in zip(FIGURES, figures, strict=True)}

    def _under_independence(self) -> Array:
        """The values if the rows had nothing to do with the columns."""
        return np.broadcast_to(self.null, self.values.shape)

    def _heading(self) -> str:
        """The first line of the summary."""
        return f"{self.title}, corrected for linkage error"

    def _meaning(self, level: float) -> list[str]:
        """What the intervals cover."""
        return [
            f"low and high are {100 * level:g}% limits for the population: sampling and linkage "
            "error together.",
            self.sampling_sentence,
            self._linkage_sentence(),
        ]

    def _in_full(self, level: float) -> list[str | Table]:
        """Every value, for a workbook. The labels go in the index, which is stored as text."""
        frame = self.to_frame(level)
        labels = [name for name in frame if name not in FIGURES]
        return [Table(frame.set_index(labels) if labels else frame)]

    def _linkage_sentence(self) -> str:
        shares = self.linkage_share.to_numpy().ravel()
        shares = shares[np.isfinite(shares)]
        if not len(shares):
            return "The share of the variance that is due to the linkage is not known."
        if not shares.any():
            return "None of the variance is due to the linkage."
        typical = np.median(shares)
        spread = ""
        if len(shares) > 1:
            spread = f" (the median; from {shares.min():.0%} to {shares.max():.0%})"
        return (
            f"The linkage accounts for {typical:.0%} of the variance{spread}, so perfect links "
            f"would shorten an interval by about {1 - np.sqrt(1 - typical):.0%}."
        )

    def _number_format(self) -> str:
        return "{:.4g}"

    def _listing(self, level: float) -> list[str | Table]:
        """The values, for a summary."""
        if self.cols is None:
            frame, noun = pd.DataFrame(self._figures(level), self.rows), "values"
        else:
            sides = {"row": self.rows.name, "col": self.cols.name}
            named = {side: name for side, name in sides.items() if name is not None}
            frame, noun = self.to_frame(level).rename(columns=named), "cells"
        first = []
        if len(frame) > _SHOWN:
            moved = np.abs(np.nan_to_num(self.values) - np.nan_to_num(self.observed_values)).ravel()
            first = [f"The {_SHOWN} of {len(frame):,} {noun} that moved most:"]
            frame = frame.iloc[np.argsort(-moved, kind="stable")[:_SHOWN]]
        return [*first, Table(frame, self._number_format(), index=self.cols is None)]

    def _cell_labels(self, cols: pd.Index, taken: list[str]) -> dict[str, pd.Index]:
        """The labels of each cell of a table, as columns whose names are not yet ``taken``."""
        i, j = np.divmod(np.arange(self.values.size), len(cols))
        labels = label_columns("row", self.rows[i], taken=[*taken, "col"])
        return labels | label_columns("col", cols[j], taken=[*taken, *labels])

    def _labelled(self, values: Array) -> pd.DataFrame:
        if self.cols is None:
            return pd.Series(values, self.rows.copy(), copy=True)
        return pd.DataFrame(values, self.rows.copy(), self.cols.copy(), copy=True)


def label_columns(side: str, labels: pd.Index, taken: list[str]) -> dict[str, pd.Index]:
    """One side's labels as columns of a frame, under names that are not yet taken."""
    if labels.nlevels == 1:
        return {side: labels.get_level_values(0)}
    columns: dict[str, pd.Index] = {}
    for place, name in enumerate(labels.names):
        heading = f"{side}_{place}" if name is None else name
        while heading in taken or heading in columns:
            heading = f"{side}_{heading}"
        columns[heading] = labels.get_level_values(place)
    return columns


def quotient(numerator: Array, denominator: Array) -> Array:
    """A quotient that is NaN where the denominator is not positive, as for an empty row."""
    return numerator / np.where(denominator > 0, denominator, np.nan)


def reciprocal(values: Array) -> Array:
    """1 / x, and 0 where x is not positive."""
    return 1 / np.where(values > 0, values, np.inf)
