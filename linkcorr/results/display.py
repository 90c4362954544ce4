"""How every result shows itself: as text at a prompt, and with HTML tables in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from linkcorr.common.text import printable

_MOST_ROWS, _MOST_COLUMNS = 60, 20


@dataclass(frozen=True, eq=False)
class Table:
    """A frame in a summary, with the format of its floats and whether its index is shown."""

    frame: pd.DataFrame
    number: str = "{:.4g}"
    index: bool = True

    def text(self) -> str:
        """For a terminal."""
        return self._printable().to_string(index=self.index, float_format=self.number.format)

    def html(self) -> str:
        """For a notebook. pandas escapes the labels; the class stops MathJax from reading them."""
        return self._printable().to_html(
            index=self.index,
            float_format=self.number.format,
            max_rows=_MOST_ROWS,
            max_cols=_MOST_COLUMNS,
            border=0,
            classes="tex2jax_ignore mathjax_ignore",
        )

    def _printable(self) -> pd.DataFrame:
        frame = self.frame.rename(index=printable, columns=printable)
        for place, dtype in enumerate(frame.dtypes):
            if not pd.api.types.is_numeric_dtype(dtype):
                frame.isetitem(place, frame.iloc[:, place].astype(object).map(printable))
        for labels in frame.axes:
            labels.names = [None if name is None else printable(name) for name in labels.names]
        return frame


class Summary(str):
    """A title, then sentences and tables. It is a string, which a notebook shows as HTML.

    >>> Summary.of("Rates", "One sentence.", Table(pd.DataFrame({"fnr": [0.1]}), index=False))
    Rates
    One sentence.
    <BLANKLINE>
     fnr
     0.1
    """

    title_line: str = ""
    parts: tuple[str | Table, ...] = ()

    @classmethod
    def of(cls, title: str, *parts: str | Table) -> Self:
        """Join the parts, with a blank line around each table."""
        lines = [title]
        for part in parts:
            if isinstance(part, str):
                lines.append(part)
                continue
            if lines[-1]:
                lines.append("")
            lines += [part.text(), ""]
        summary = cls("\n".join(lines).rstrip("\n"))
        summary.title_line, summary.parts = title, parts
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        blocks = [f"<p><strong>{escape(self.title_line)}</strong></p>"]
        for part in self.parts:
            blocks.append(part.html() if isinstance(part, Table) else f"<p>{escape(part)}</p>")
        return '<div class="tex2jax_ignore mathjax_ignore">\n' + "\n".join(blocks) + "\n</div>"


class Displayed(ABC):
    """A result that shows its summary. Give a dataclass that inherits this ``repr=False``."""

    @abstractmethod
    def summary(self) -> Summary:
        """The result in words and tables."""

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


class Limits(NamedTuple):
    """Lower and upper limits. They unpack as ``low, high``, and display as one table."""

    low: pd.DataFrame | pd.Series
    high: pd.DataFrame | pd.Series

    def to_frame(self) -> pd.DataFrame:
        """Both limits side by side, under each column of the table."""
        if isinstance(self.low, pd.Series):
            return pd.concat(self._asdict(), axis=1)
        return side_by_side(self._asdict())

    def __repr__(self) -> str:
        return repr(Table(self.to_frame())._printable())

    def _repr_html_(self) -> str:
        return Table(self.to_frame(), "{:.6g}").html()


def side_by_side(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Tables with the same labels as one, in which each column splits into one for each table."""
    together = pd.concat(tables, axis=1)
    interleaved = np.arange(together.shape[1]).reshape(len(tables), -1).T.ravel()
    name_last = [*range(1, together.columns.nlevels), 0]
    return together.iloc[:, interleaved].reorder_levels(name_last, axis=1)
