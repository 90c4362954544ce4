"""Excel workbooks. A cell that has no value of its own gets a mark, never the look of a blank."""

import re
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.files.reader import Reader
from linkcorr.files.sheet import FOOT, HEAD, Sheet, as_text

Grid = list[list[str]]


def open_workbook(path: Path, reader: Reader) -> Sheet:
    """The cells of the sheet that is named, or of the only one that holds data."""
    book = _load(path, data_only=False)
    worksheet = _choose(path, book.worksheets, reader.sheet)
    if worksheet.max_row * worksheet.max_column > limits.WORKBOOK_CELLS:
        raise ValueError(
            f"{path} spans {worksheet.dimensions}, past the limit of {limits.WORKBOOK_CELLS:,} "
            "cells in a workbook; save it as CSV"
        )
    grid = [list(map(_text, row)) for row in worksheet.values]
    _fill_formulas(grid, path, worksheet)
    _fill_merged(grid, worksheet)

    rows = [tuple(row) for row in grid]
    while not any(rows[-1]):  # cells with a format and nothing in them
        rows.pop()
    table = reader.register(pd.DataFrame(rows, dtype=object).add_prefix("c"))
    name = str(path) if len(book.worksheets) == 1 else f"sheet {worksheet.title!r} of {path}"
    return Sheet(name, len(rows[0]), len(rows), lambda _: table, rows[:HEAD], rows[-FOOT:])


def _load(path: Path, *, data_only: bool) -> Any:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            return openpyxl.load_workbook(path, data_only=data_only)
    except Exception as error:  # a damaged file raises many kinds
        raise ValueError(f"cannot read {path} as a workbook: {error}") from None


def _choose(path: Path, worksheets: list[Any], wanted: str | None) -> Any:
    filled = {x.title: x for x in worksheets if any(any(map(as_text, row)) for row in x.values)}
    if not filled:
        raise ValueError(f"{path} is empty")
    if wanted in filled:
        return filled[wanted]
    tables = [x for x in filled.values() if x.max_row > 1 and x.max_column > 1]  # others are notes
    if len(worksheets) == 1 or (wanted is None and len(tables) == 1):
        return (tables or worksheets)[0]
    raise ValueError(
        f"{path} has several sheets; choose one of {checks.examples(filled, 20)} with --sheet"
    )


def _text(value: object) -> str:
    """A workbook stores a carriage return as _x000D_, which openpyxl leaves as it is."""
    text = as_text(value)
    for escape, code in re.findall("(_x([0-9A-Fa-f]{4})_)", text) if "_x" in text else ():
        if (character := chr(int(code, 16))).isspace():
            text = text.replace(escape, character)
    return text.replace("\r\n", "\n").strip()


def _fill_formulas(grid: Grid, path: Path, worksheet: Any) -> None:
    """A formula is read as the value that was stored with it."""
    from openpyxl.worksheet.cell_range import CellRange

    formulas = [cell for row in worksheet.iter_rows() for cell in row if cell.data_type == "f"]
    if not formulas:
        return
    stored, never_calculated = _load(path, data_only=True)[worksheet.title], _awaits_excel(path)
    for formula in formulas:
        area = getattr(formula.value, "ref", formula.coordinate)  # an array fills several cells
        first = stored[formula.coordinate]
        is_absent = first.value is None and first.data_type != "str"  # which marks an empty text
        has_no_value = is_absent or (never_calculated and not first.value)
        for row, column in CellRange(area).cells:
            if row <= len(grid) and column <= len(grid[0]):
                mark = f"#formula in {area} with no stored value!"
                text = mark if has_no_value else _text(stored.cell(row, column).value)
                grid[row - 1][column - 1] = text


def _awaits_excel(path: Path) -> bool:
    """XlsxWriter stores 0 for every formula, and asks for them to be calculated on opening.

    openpyxl cannot tell, since it takes that request for the default.
    """
    with ZipFile(path) as archive:
        books = [archive.read(x) for x in archive.namelist() if x.endswith("workbook.xml")]
    return any(re.search(rb'fullCalcOnLoad="(1|true)"', book) for book in books)


def _fill_merged(grid: Grid, worksheet: Any) -> None:
    """A label merged down a column belongs to each row. A number might be shared, or split."""
    for area in worksheet.merged_cells.ranges:
        top, left = area.min_row - 1, area.min_col - 1
        value = grid[top][left]
        is_title = sum(map(bool, grid[top])) == 1 and area.max_col > area.min_col
        if is_title or not value:
            continue
        is_label = (
            area.max_col == area.min_col
            and worksheet.cell(area.min_row, area.min_col).data_type == "s"
        )
        for row, column in list(area.cells)[1:]:
            grid[row - 1][column - 1] = value if is_label else f"#merged cells {area.coord}!"
