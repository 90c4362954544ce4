"""Excel workbooks. A cell that has no value of its own gets a mark, never the look of a blank."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.files.sheet import FOOT, HEAD, Sheet, as_text
from linkcorr.files.workspace import Workspace

Grid = list[list[str]]


def open_workbook(path: Path, workspace: Workspace) -> Sheet:
    """The cells of the sheet that is named, or of the only one that holds data."""
    book = _load(path, data_only=False)
    worksheet = _choose(path, book.worksheets, workspace.reading.sheet)
    if worksheet.max_row * worksheet.max_column > limits.WORKBOOK_CELLS:
        raise ValueError(
            f"{path} spans {worksheet.dimensions}, past the limit of {limits.WORKBOOK_CELLS:,} "
            "cells in a workbook; save it as CSV"
        )
    grid = [[as_text(value) for value in row] for row in worksheet.iter_rows(values_only=True)]
    _fill_formulas(grid, path, worksheet)
    _fill_merged(grid, worksheet)

    rows = [tuple(row) for row in grid]
    while not any(rows[-1]):  # cells with a format and nothing in them
        rows.pop()
    table = workspace.register(pd.DataFrame(rows, dtype=object).add_prefix("c"))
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


def _fill_formulas(grid: Grid, path: Path, worksheet: Any) -> None:
    """A formula is read as the value that Excel stored with it."""
    formulas = [cell for row in worksheet.iter_rows() for cell in row if cell.data_type == "f"]
    if not formulas:
        return
    stored = _load(path, data_only=True)[worksheet.title]
    for formula in formulas:
        cell = stored[formula.coordinate]
        text = as_text(cell.value)
        if cell.value is None and cell.data_type != "str":  # "str" marks a stored empty text
            text = f"#formula in {formula.coordinate} with no stored value!"
        grid[formula.row - 1][formula.column - 1] = text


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
