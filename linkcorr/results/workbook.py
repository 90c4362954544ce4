"""A workbook to hand over: tables laid out as tables, their intervals, and the statement."""

from collections.abc import Callable, Iterable, Sequence
from io import BytesIO
from itertools import count
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format

from linkcorr.common import checks
from linkcorr.common.output import write_all
from linkcorr.common.text import printable
from linkcorr.results.association import IndependenceTest
from linkcorr.results.display import Limits, Summary, Table, side_by_side
from linkcorr.results.estimate import Estimate
from linkcorr.results.proportions import Proportions, proportions
from linkcorr.results.sensitivity import Sensitivity
from linkcorr.results.table import CorrectedTable

Further: TypeAlias = Estimate | IndependenceTest | Sensitivity
"""A result that can go beside its table."""

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_576, 16_384
_ROWS_OF_TEXT = 100
_FIGURES_OF_A_CELL = 4  # the estimate, its se and two limits
_LABEL_WIDTH, _FIGURE_WIDTH, _PROSE_WIDTH = 20, 13, 100
_PERCENT, _GENERAL = "0.0%", "General"


def save(
    path: str | PathLike[str],
    contents: Callable[[Sequence[Further]], bytes],
    also: Sequence[Further] | Further,
) -> None:
    """Write the ``contents`` that come of the further results, whole or not at all."""
    file = Path(path).expanduser()
    if file.suffix.lower() != ".xlsx":
        raise ValueError(f"the name of a workbook must end in .xlsx, unlike {file}")
    further = []
    for other in also if isinstance(also, list | tuple) else [also]:
        if not isinstance(other, Further):
            raise ValueError(f"a workbook takes results such as result.test(), not {other!r}")
        further.append(other)
    write_all({file: contents(further)})


def workbook(result: CorrectedTable, further: Sequence[Further], level: float) -> bytes:
    """The contents of the file. Without percentages among ``further``, they are by row."""
    level = checks.confidence(level)
    rows, cols = result.values.shape
    _check_room(rows, result.rows.nlevels + _FIGURES_OF_A_CELL * cols, (rows, cols))
    shares = [x for x in further if isinstance(x, Proportions)] or [proportions(result, "row")]
    others = [x for x in further if not isinstance(x, Proportions)]
    amount = "#,##0.0" if result.mean_weight >= 0.1 else _GENERAL

    book = _Book()
    _Sheet(book, "Table", result).titled(
        result._heading(), _with_totals(result.table), amount, [result.contents]
    )
    _intervals(_Sheet(book, "Table intervals", result), result, level, amount)
    for share in shares:
        _Sheet(book, "Percentages", share).titled(share._heading(), share.table, _PERCENT)
        _intervals(_Sheet(book, "Percentage intervals", share), share, level, _PERCENT)
    _Sheet(book, "Observed", result).titled(
        "The links as they are, with no correction", _with_totals(result.observed), amount
    )
    return _finished(book, others, result.statement(level), level)


def figures_workbook(
    result: Estimate, quality: Summary, further: Sequence[Further], level: float
) -> bytes:
    """The same for a list of figures, with their statement of linkage ``quality``."""
    book = _Book()
    _Sheet(book, "Estimates").summary(result._for_a_sheet(level))
    return _finished(book, further, quality, level)


def plain_workbook(frame: pd.DataFrame) -> bytes:
    """The contents of a file with one frame, less its index."""
    book = _Book()
    _Sheet(book, "Results").table(frame, _GENERAL, index=False)
    return book.contents()


def _check_room(rows: int, columns: int, shape: tuple[int, ...]) -> None:
    """XlsxWriter would leave out what lies past the edge of a sheet."""
    if columns > _EXCEL_COLUMNS or rows + _ROWS_OF_TEXT > _EXCEL_ROWS:
        raise ValueError(
            f"a table of {shape[0]:,} x {shape[1]:,} cells with its intervals does not fit on a "
            "sheet; write a CSV file instead"
        )


def _with_totals(table: pd.DataFrame) -> pd.DataFrame:
    values = table.to_numpy(float)
    values = np.column_stack([values, values.sum(axis=1)])
    values = np.vstack([values, values.sum(axis=0)])
    return pd.DataFrame(values, _and_total(table.index), _and_total(table.columns))


def _and_total(labels: pd.Index) -> pd.Index:
    total = ["Total"] + [""] * (labels.nlevels - 1)
    levels = [[*labels.get_level_values(place), last] for place, last in enumerate(total)]
    return pd.MultiIndex.from_arrays(np.array(levels, dtype=object), names=labels.names)


def _intervals(sheet: "_Sheet", result: Estimate, level: float, number: str) -> None:
    limits: Limits = result.conf_int(level)
    table = side_by_side({"estimate": result.table, "se": result.se, **limits._asdict()})
    title = f"{result._heading()}, with {100 * level:g}% intervals"
    sheet.titled(title, table, number, [*result.remarks, *result._meaning(level)])


def _finished(book: "_Book", further: Sequence[Further], quality: Summary, level: float) -> bytes:
    """The contents, after the sheets that every workbook ends with."""
    if further:
        sheet = _Sheet(book, "Further results")
        for other in further:
            sheet.summary(_in_full(other, level))
    _Sheet(book, "Linkage quality", prose=True).summary(quality)
    return book.contents()


def _in_full(result: Further, level: float) -> Summary:
    if isinstance(result, Estimate):
        return result._for_a_sheet(level)
    table = Table(result.to_frame(), index=isinstance(result, IndependenceTest))
    return Summary.of(result.title, table, *result.remarks, "")


class _Book:
    """A workbook that holds one row in memory, and the rest in a folder that goes when it does."""

    def __init__(self) -> None:
        self._file, self._folder = BytesIO(), TemporaryDirectory(prefix="linkcorr-")
        self.workbook = Workbook(self._file, {"constant_memory": True, "tmpdir": self._folder.name})

    def free_name(self, name: str) -> str:
        """The name, with a number after it if a sheet has it already."""
        numbered = (f"{name}{number or ''}" for number in count())
        return next(x for x in numbered if self.workbook.get_worksheet_by_name(x) is None)

    def contents(self) -> bytes:
        """The finished file."""
        self.workbook.close()
        self._folder.cleanup()
        return self._file.getvalue()


class _Sheet:
    """A sheet that is written from top to bottom. Whatever is not a figure is stored as text."""

    def __init__(
        self, book: _Book, name: str, table: Estimate | None = None, *, prose: bool = False
    ) -> None:
        self._book = book.workbook
        self._sheet, self._row = self._book.add_worksheet(book.free_name(name)), 0
        # Without the prefix, Excel would take "=..." for a formula once the cell had been edited.
        style: dict[str, object] = {"quote_prefix": True}
        if prose:
            style |= {"text_wrap": True, "valign": "top"}
        self._plain = self._book.add_format(style)
        self._bold = self._book.add_format(style | {"bold": True})

        labels, figures = 1, 10
        if table is not None and table.cols is not None:
            labels, figures = table.rows.nlevels, _FIGURES_OF_A_CELL * len(table.cols)
        self._sheet.set_column(0, labels - 1, _PROSE_WIDTH if prose else _LABEL_WIDTH)
        self._sheet.set_column(labels, labels + figures - 1, _FIGURE_WIDTH)

    def titled(
        self, title: str, frame: pd.DataFrame, number: str, notes: Iterable[str] = ()
    ) -> None:
        """A title, a table and its notes."""
        self._line([title], self._bold)
        self._spaced_table(frame, number, index=True)
        for note in notes:
            self._line([note], self._plain)

    def summary(self, summary: Summary) -> None:
        """A summary's sentences, one to a row, and its tables."""
        self._line([summary.title_line], self._bold)
        for part in summary.parts:
            if isinstance(part, Table):
                self._spaced_table(part.frame, _GENERAL, index=part.index)
            else:
                self._line([part], self._plain)

    def table(self, frame: pd.DataFrame, number: str, *, index: bool) -> None:
        """A table under its headings, with the figures in the Excel format ``number``."""
        row_names = list(frame.index.names) if index else []
        _check_room(self._row + len(frame), len(row_names) + frame.shape[1], frame.shape)
        for place, name in enumerate(frame.columns.names):
            if name is not None:
                self._line([None] * len(row_names) + [name], self._plain)
            is_last = place == frame.columns.nlevels - 1
            corner = row_names if is_last else [None] * len(row_names)
            self._line([*corner, *frame.columns.get_level_values(place)], self._bold)
        levels = [frame.index.get_level_values(place) for place in range(len(row_names))]
        figure = self._book.add_format({"num_format": number})
        for values, *labels in zip(frame.to_numpy(object), *levels, strict=True):
            for column, value in enumerate(values, start=len(labels)):
                self._entry(column, value, figure)
            self._line(labels, self._plain)

    def _spaced_table(self, frame: pd.DataFrame, number: str, *, index: bool) -> None:
        self._row += 1
        self.table(frame, number, index=index)
        self._row += 1

    def _line(self, labels: Iterable[object], style: Format) -> None:
        """Put text in the first columns, and move on to the next row."""
        for column, label in enumerate(labels):
            self._text(column, label, style)
        self._row += 1

    def _entry(self, column: int, value: object, figure: Format) -> None:
        """A figure. One that is not known is left blank, and Excel has no infinite number."""
        if checks.is_number(value):
            self._sheet.write_number(self._row, column, value, figure)
        elif not (isinstance(value, float) and np.isnan(value)):
            self._text(column, value, self._plain)

    def _text(self, column: int, label: object, style: Format) -> None:
        text = "" if label is None else printable(label)
        if text.startswith("<r>"):  # XlsxWriter 3.1 takes it for markup, unless it comes in pieces
            self._sheet.write_rich_string(self._row, column, "<", "r", text[2:], style)
        elif text:
            self._sheet.write_string(self._row, column, text, style)
