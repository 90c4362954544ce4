"""A workbook to hand over: tables laid out as tables, their intervals, and the statement."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from linkcorr.common import checks
from linkcorr.common.text import printable
from linkcorr.results.association import IndependenceTest
from linkcorr.results.display import Limits, Summary, Table, side_by_side
from linkcorr.results.estimate import Estimate
from linkcorr.results.proportions import Proportions
from linkcorr.results.sensitivity import Sensitivity

if TYPE_CHECKING:
    from linkcorr.results.correction import Correction

Further: TypeAlias = Estimate | IndependenceTest | Sensitivity
"""A result that can go beside its table."""

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_576, 16_384
_ROWS_OF_TEXT = 100
_LABEL_WIDTH, _FIGURE_WIDTH, _PROSE_WIDTH = 20, 13, 100
_PERCENT, _GENERAL = "0.0%", "General"
_BOLD = Font(bold=True)


def workbook(result: "Correction", further: Sequence[Further], level: float) -> bytes:
    """The contents of the file. Without percentages among ``further``, they are by row."""
    level = checks.confidence(level)
    for other in further:
        if not isinstance(other, Further):
            raise ValueError(f"a workbook takes results such as result.test(), not {other!r}")
    _check_size(result)
    shares = [x for x in further if isinstance(x, Proportions)] or [result.proportions("row")]
    others = [x for x in further if not isinstance(x, Proportions)]
    amount = "#,##0.0" if result.mean_weight >= 0.1 else _GENERAL

    book = Workbook(write_only=True)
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
    if others:
        sheet = _Sheet(book, "Further results")
        for other in others:
            _further(sheet, other, level)
    _Sheet(book, "Linkage quality", prose=True).summary(result.statement())
    return _contents(book)


def plain_workbook(frame: pd.DataFrame) -> bytes:
    """The contents of a file with one frame, less its index."""
    book = Workbook(write_only=True)
    _Sheet(book, "Results").table(frame, _GENERAL, index=False)
    return _contents(book)


def _contents(book: Workbook) -> bytes:
    book.save(contents := BytesIO())
    return contents.getvalue()


def _check_size(result: "Correction") -> None:
    rows, cols = result.values.shape
    wide = result.rows.nlevels + 4 * cols  # a cell has an estimate, its se and two limits
    if wide > _EXCEL_COLUMNS or rows + _ROWS_OF_TEXT > _EXCEL_ROWS:
        raise ValueError(
            f"a table of {rows:,} x {cols:,} cells with its intervals does not fit on a sheet; "
            "write a CSV file instead"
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
    sheet.titled(title, table, number, result._meaning(level))


def _further(sheet: "_Sheet", result: Further, level: float) -> None:
    if isinstance(result, Estimate):
        notes = [*result._preamble(), *result._meaning(level)]
        title, frame, index = result._heading(), result.to_frame(level), result.cols is None
    else:
        notes, title, frame = result.remarks, result.title, result.to_frame()
        index = isinstance(result, IndependenceTest)
    sheet.summary(Summary.of(title, Table(frame, index=index), *notes, ""))


class _Sheet:
    """A sheet that is written from top to bottom. Whatever is not a figure is stored as text."""

    def __init__(
        self, book: Workbook, name: str, table: Estimate | None = None, *, prose: bool = False
    ) -> None:
        self._sheet = book.create_sheet(name)
        self._prose = prose
        labels, figures = 1, 8
        if table is not None and table.cols is not None:
            labels, figures = table.rows.nlevels, 4 * len(table.cols)
        widths = [_PROSE_WIDTH if prose else _LABEL_WIDTH] * labels + [_FIGURE_WIDTH] * figures
        for place, width in enumerate(widths, start=1):
            self._sheet.column_dimensions[get_column_letter(place)].width = width

    def titled(
        self, title: str, frame: pd.DataFrame, number: str, notes: Iterable[str] = ()
    ) -> None:
        """A title, a table and its notes."""
        self._sheet.append([self._text(title, bold=True)])
        self._spaced_table(frame, number, index=True)
        for note in notes:
            self._sheet.append([self._text(note)])

    def summary(self, summary: Summary) -> None:
        """A summary's sentences, one to a row, and its tables."""
        self._sheet.append([self._text(summary.title_line, bold=True)])
        for part in summary.parts:
            if isinstance(part, Table):
                self._spaced_table(part.frame, _GENERAL, index=part.index)
            else:
                self._sheet.append([self._text(part)])

    def table(self, frame: pd.DataFrame, number: str, *, index: bool) -> None:
        """A table under its headings, with the figures in the Excel format ``number``."""
        row_names = list(frame.index.names) if index else []
        for place, name in enumerate(frame.columns.names):
            if name is not None:
                self._sheet.append([None] * len(row_names) + [self._text(name)])
            is_last = place == frame.columns.nlevels - 1
            corner = row_names if is_last else [None] * len(row_names)
            headings = [*corner, *frame.columns.get_level_values(place)]
            self._sheet.append([self._text(heading, bold=True) for heading in headings])
        levels = [frame.index.get_level_values(place) for place in range(len(row_names))]
        for values, *labels in zip(frame.to_numpy(object), *levels, strict=True):
            self._sheet.append(
                [*map(self._text, labels), *(self._entry(x, number) for x in values)]
            )

    def _spaced_table(self, frame: pd.DataFrame, number: str, *, index: bool) -> None:
        self._sheet.append([])
        self.table(frame, number, index=index)
        self._sheet.append([])

    def _entry(self, value: object, number: str) -> Cell | None:
        """A figure. One that is not known is left blank, and Excel has no infinite number."""
        if isinstance(value, float) and np.isnan(value):
            return None
        if not checks.is_number(value):
            return self._text(value)
        cell = WriteOnlyCell(self._sheet, value)
        cell.number_format = number
        return cell

    def _text(self, label: object, *, bold: bool = False) -> Cell | None:
        text = "" if label is None else printable(label)
        if not text:
            return None
        cell = WriteOnlyCell(self._sheet, text)
        cell.data_type = "s"  # openpyxl takes "=..." for a formula and "#N/A" for an error
        cell.quotePrefix = True  # and so would Excel, once the cell had been edited
        if bold:
            cell.font = _BOLD
        if self._prose:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
        return cell
