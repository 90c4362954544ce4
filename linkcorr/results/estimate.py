"""`Estimate`: labelled values with a joint uncertainty. Every result is one."""

import math
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance
from linkcorr.results.display import Displayed, Limits, Summary, Table

_SHOWN = 40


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
    naive
        The values that the links give as they are.
    linkage, sampling
        The covariance of the flattened ``unshrunk`` that is due to the linkage, and to sampling.
    sampling_df
        The degrees of freedom of ``sampling``: a design's clusters less its strata.
    title, remarks
        The first lines of the summary.
    """

    rows: pd.Index
    cols: pd.Index | None = None
    values: Array
    unshrunk: Array
    naive: Array
    linkage: Covariance
    sampling: Covariance | None = None
    sampling_df: float = math.inf
    title: str = ""
    remarks: list[str] = field(default_factory=list)

    @property
    def table(self) -> pd.DataFrame:
        """The estimates, labelled."""
        return self._labelled(self.values)

    @property
    def observed(self) -> pd.DataFrame:
        """The same figures for the links as they are, with no correction."""
        return self._labelled(self.naive)

    @property
    def se(self) -> pd.DataFrame:
        """The standard errors. The summary says which uncertainty they cover."""
        return self._labelled(self._standard_errors())

    def conf_int(self, level: float = 0.95) -> Limits:
        """The lower and the upper limits, labelled as `table`. They unpack as ``low, high``."""
        low, high = self._limits(checks.confidence(level))
        return Limits(self._labelled(low), self._labelled(high))

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """One row for each cell: row, col, observed, estimate, se, low, high.

        Where a side has several levels, each has a column under its own name.
        """
        low, high = self._limits(checks.confidence(level))
        figures = {"estimate": self.values, "se": self._standard_errors(), "low": low, "high": high}
        if self.cols is None:
            return pd.DataFrame(figures, self.rows)
        figures = {"observed": self.naive, **figures}
        i, j = np.divmod(np.arange(self.values.size), len(self.cols))
        labels = _label_columns("row", self.rows[i], taken=[*figures, "col"])
        labels |= _label_columns("col", self.cols[j], taken=[*figures, *labels])
        return pd.DataFrame(labels | {name: x.ravel() for name, x in figures.items()})

    def summary(self, level: float = 0.95) -> Summary:
        """The estimates with their intervals, and everything that was done to get them."""
        return Summary.of(
            self._heading(), *self._preamble(), *self._listing(level), *self._meaning(level)
        )

    def noting(self, notes: Iterable[str]) -> Self:
        """The same result, with further remarks."""
        return replace(self, remarks=[*self.remarks, *notes])

    @abstractmethod
    def _standard_errors(self) -> Array: ...

    @abstractmethod
    def _limits(self, level: float) -> tuple[Array, Array]: ...

    @abstractmethod
    def _meaning(self, level: float) -> list[str]:
        """What the intervals cover."""

    def _heading(self) -> str:
        return self.title

    def _preamble(self) -> list[str]:
        return self.remarks

    def _number_format(self) -> str:
        return "{:.4g}"

    def _listing(self, level: float) -> list[str | Table]:
        frame, number = self.to_frame(level), self._number_format()
        parts: list[str | Table] = []
        if len(frame) > _SHOWN:
            moved = np.nan_to_num(np.abs(self.values - self.naive)).ravel()
            parts.append(f"The {_SHOWN} of {len(frame):,} cells that moved most:")
            frame = frame.iloc[np.argsort(-moved, kind="stable")[:_SHOWN]]
        if self.cols is None:
            return [*parts, Table(frame, number)]
        for side, labels in (("row", self.rows), ("col", self.cols)):
            if labels.nlevels == 1 and labels.name is not None:
                frame = frame.rename(columns={side: labels.name})
        return [*parts, Table(frame, number, index=False)]

    def _labelled(self, values: Array) -> pd.DataFrame:
        if self.cols is None:
            return pd.Series(values, self.rows.copy(), copy=True)
        return pd.DataFrame(values, self.rows.copy(), self.cols.copy(), copy=True)


def _label_columns(side: str, labels: pd.Index, taken: list[str]) -> dict[str, pd.Index]:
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
