"""A workbook to hand over: tables laid out as tables, their intervals, and the statement."""

from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.output import write_all
from linkcorr.common.text import printable
from linkcorr.results.association import IndependenceTest
from linkcorr.results.display import Table, side_by_side
from linkcorr.results.estimate import Estimate
from linkcorr.results.proportions import Base, Proportions, proportions
from linkcorr.results.sensitivity import Sensitivity
from linkcorr.results.statement import FromLinks
from linkcorr.results.table import CorrectedTable

Further: TypeAlias = Estimate | IndependenceTest | Sensitivity
"""A result that can go beside its table."""

Sheet: TypeAlias = Sequence[str | Table]
"""Its sentences and tables, from top to bottom."""

_EXCEL_ROWS, _EXCEL_COLUMNS = 1_048_576, 16_384
_ROWS_OF_TEXT = 100
_LABEL_WIDTH, _FIGURE_WIDTH, _PROSE_WIDTH = 20, 13, 100
_EXCEL_FORMATS = {"{:.1f}": "#,##0.0", "{:.2%}": "0.0%"}
_STATEMENT = "Linkage quality"


class _Title(str):
    """A line in bold."""


def to_excel(
    result: FromLinks,
    path: str | PathLike[str],
    *,
    level: float = 0.95,
    percentages: Base | None = None,
    also: Sequence[Further] | Further = (),
) -> None:
    """Write a workbook: the estimates, their intervals and the `statement`.

    Parameters
    ----------
    path
        A name that ends in .xlsx. The file is written whole or not at all.
    level
        The confidence of the intervals.
    percentages
        For a table: as ``by`` in `proportions`. By default they are by row.
    also
        Further results to include: ratios, Cramer's V, the test, a sensitivity analysis, or
        means, models and curves.
    """
    file = Path(path).expanduser()
    if file.suffix.lower() != ".xlsx":
        raise ValueError(f"the name of a workbook must end in .xlsx, unlike {file}")
    further = list(also) if isinstance(also, Sequence) else [also]
    for other in further:
        if not isinstance(other, Further):
            raise ValueError(f"a workbook takes results such as result.test(), not {other!r}")
    if isinstance(result, CorrectedTable):
        by = checks.choice("percentages", percentages or "row", get_args(Base))
        further.insert(0, proportions(result, by))
    elif percentages is not None:
        raise ValueError("only a table has percentages")
    write_all({file: workbook(result, further, level)})


def workbook(result: FromLinks, further: Sequence[Further], level: float) -> bytes:
    """The contents of the file. A table's percentages are by row, unless ``further`` has some."""
    if isinstance(result, CorrectedTable):
        shares = [x for x in further if isinstance(x, Proportions)] or [proportions(result, "row")]
        further = [x for x in further if not isinstance(x, Proportions)]
        sheets = dict(_of_a_table(result, shares, level))
    else:
        sheets = {"Estimates": _in_full(result, level)}
    if further:
        sheets["Further results"] = [x for other in further for x in _in_full(other, level)]
    statement = result.statement(level)
    return contents(sheets | {_STATEMENT: [_Title(statement.title_line), *statement.parts]})


def _of_a_table(
    result: CorrectedTable, shares: Sequence[Proportions], level: float
) -> Iterator[tuple[str, Sheet]]:
    """The sheets, with their names."""
    tables = result.table, result.observed
    corrected, observed = (Table(_with_totals(x), result._number_format()) for x in tables)
    yield "Table", [_Title(result._heading()), corrected, result.contents]
    yield "Table intervals", _intervals(result, level)
    for place, share in enumerate(shares):
        table = Table(share.table, share._number_format())
        yield f"Percentages{place or ''}", [_Title(share._heading()), table]
        yield f"Percentage intervals{place or ''}", _intervals(share, level)
    yield "Observed", [_Title("The links as they are, with no correction"), observed]


def _with_totals(table: pd.DataFrame) -> pd.DataFrame:
    values = table.to_numpy(float)
    values = np.column_stack([values, values.sum(axis=1)])
    values = np.vstack([values, values.sum(axis=0)])
    return pd.DataFrame(values, _and_total(table.index), _and_total(table.columns))


def _and_total(labels: pd.Index) -> pd.Index:
    total = ["Total"] + [""] * (labels.nlevels - 1)
    levels = [[*labels.get_level_values(place), last] for place, last in enumerate(total)]
    return pd.MultiIndex.from_arrays(np.array(levels, dtype=object), names=labels.names)


def _intervals(result: Estimate, level: float) -> Sheet:
    figures = {"estimate": result.table, "se": result.se, **result.conf_int(level)._asdict()}
    title = _Title(f"{result._heading()}, with {100 * level:g}% intervals")
    table = Table(side_by_side(figures), result._number_format())
    return [title, table, *result.remarks, *result._meaning(level)]


def _in_full(result: Further, level: float) -> Sheet:
    if isinstance(result, Estimate):
        notes = *result.remarks, *result._meaning(level)
        return [_Title(result._heading()), *result._in_full(level), *notes, ""]
    table = Table(result.to_frame(), index=isinstance(result, IndependenceTest))
    return [_Title(result.title), table, *result.remarks, ""]


def contents(sheets: Mapping[str, Sheet]) -> bytes:
    """The file with these sheets. One row is held in memory, and the rest in a folder."""
    from xlsxwriter import Workbook

    for sheet in sheets.values():
        _check_room([part for part in sheet if isinstance(part, Table)])
    with TemporaryDirectory(prefix="linkcorr-") as folder:
        with Workbook(file := BytesIO(), {"constant_memory": True, "tmpdir": folder}) as book:
            for name, sheet in sheets.items():
                _write(book, name, sheet)
        return file.getvalue()


def _check_room(tables: Sequence[Table]) -> None:
    """XlsxWriter would leave out what lies past the edge of a sheet."""
    rows = sum(len(x.frame) for x in tables)
    columns = max((x.frame.index.nlevels + x.frame.shape[1] for x in tables), default=0)
    if columns > _EXCEL_COLUMNS or rows + _ROWS_OF_TEXT > _EXCEL_ROWS:
        raise ValueError(
            f"a table of {rows:,} x {columns:,} cells, with its labels and intervals, does not fit "
            "on a sheet; write a CSV file instead"
        )


def _write(book: Any, name: str, sheet: Sheet) -> None:
    """Whatever is not a figure is stored as text."""
    worksheet, prose = book.add_worksheet(name), name == _STATEMENT
    first = next((x for x in sheet if isinstance(x, Table)), Table(pd.DataFrame()))
    levels, figures = 1 if prose else first.frame.index.nlevels, max(first.frame.shape[1], 10)
    worksheet.set_column(0, levels - 1, _PROSE_WIDTH if prose else _LABEL_WIDTH)
    worksheet.set_column(levels, levels + figures - 1, _FIGURE_WIDTH)
    # Without the prefix, Excel would take "=..." for a formula once the cell had been edited.
    style = {"quote_prefix": True} | ({"text_wrap": True, "valign": "top"} if prose else {})
    plain, bold = book.add_format(style), book.add_format(style | {"bold": True})
    figure = book.add_format({"num_format": _EXCEL_FORMATS.get(first.number, "General")})

    for row, cells in enumerate(_rows(sheet)):
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                look = bold if isinstance(cell, _Title) else plain
                if cell.startswith("<r>"):  # XlsxWriter 3.1 takes it for markup, unless in pieces
                    worksheet.write_rich_string(row, column, "<", "r", cell[2:], look)
                elif cell:
                    worksheet.write_string(row, column, cell, look)
            else:
                worksheet.write_number(row, column, cell, figure)


def _rows(sheet: Sheet) -> Iterator[list[Any]]:
    """The texts and the figures of each row. A table below a title has a blank row on each side."""
    for place, part in enumerate(sheet):
        if isinstance(part, str):
            yield [type(part)(printable(part))]
            continue
        frame, row_names = part.frame, list(part.frame.index.names) if part.index else []
        yield from [[]] * (place > 0)
        for level, name in enumerate(frame.columns.names):
            corner = [None] * len(row_names)
            if name is not None:
                yield [_text(x) for x in (*corner, name)]
            if level == frame.columns.nlevels - 1:
                corner = row_names
            yield [_Title(_text(x)) for x in (*corner, *frame.columns.get_level_values(level))]
        sides = [frame.index.get_level_values(level) for level in range(len(row_names))]
        for values, *labels in zip(frame.to_numpy(object), *sides, strict=True):
            yield [*map(_text, labels), *map(_entry, values)]
        yield []


def _text(label: object) -> str:
    return "" if label is None else printable(label)


def _entry(value: object) -> object:
    """A figure that is not known is left blank, and Excel has no infinite number."""
    if checks.is_number(value):
        return value
    return "" if isinstance(value, float) and np.isnan(value) else _text(value)
