"""The sheet for clerical review: writing it, reading it back, and knowing one by sight."""

import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path

import pandas as pd

from linkcorr.common.text import for_spreadsheet
from linkcorr.files.reader import Reader
from linkcorr.files.sheet import as_text

ENDINGS = (".xlsx", ".csv", ".tsv")

_COLUMNS = ("a", "b", "correct")
_TITLE_ROWS = 50
_WIDEST_COLUMN = 30


def read_review(reader: Reader, path: Path) -> pd.DataFrame:
    """Every column of a sheet, as text. A blank cell is None."""
    records = reader.records(path, _COLUMNS)
    names = records.named
    records.load(names)
    return pd.DataFrame({name: records.text(name, blank=None) for name in names}, dtype=object)


def render_review(sheet: pd.DataFrame, path: Path) -> bytes:
    """The file of a sheet from `Pairs.review_sample`, in the format that its ending names."""
    ending = path.suffix.lower()
    if ending == ".xlsx":
        return _workbook(sheet)
    sheet = sheet.assign(a=_as_text_for_excel(sheet["a"]), b=_as_text_for_excel(sheet["b"]))
    text = sheet.to_csv(sep="\t" if ending == ".tsv" else ",", index=False)
    return text.encode("utf-8-sig")  # without the mark, Excel garbles accents


def _as_text_for_excel(ids: pd.Series) -> pd.Series:
    """Opening a CSV file, Excel makes 007 into 7, MAR1 into a date, and rounds a long number.

    Unless all the ids are small integers, an apostrophe before each prevents that.
    """
    texts = ids.map(as_text).astype(object)
    if texts.str.fullmatch(r"0|[1-9]\d{0,10}").all():
        return texts
    return "'" + texts.map(_as_typed)


def _as_typed(text: str) -> str:
    """Without the apostrophe that keeps a formula from running."""
    return text[1:] if for_spreadsheet(text[1:]) == text else text


def _workbook(sheet: pd.DataFrame) -> bytes:
    """Every cell is text, so that Excel neither runs it nor drops an id's zeros or last digits."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    worksheet = book.active
    worksheet.title, worksheet.freeze_panes = "review", "A2"
    for column, (name, values) in enumerate(sheet.items(), start=1):
        texts = [str(name), *map(as_text, values)]
        for row, text in enumerate(texts, start=1):
            cell = worksheet.cell(row, column)
            cell.number_format = "@"
            if text:
                cell.value = ILLEGAL_CHARACTERS_RE.sub(" ", _as_typed(text))
                cell.data_type = "s"
        header = worksheet.cell(1, column)
        header.font = Font(bold=True)
        letter = header.column_letter
        worksheet.column_dimensions[letter].width = min(max(map(len, texts)), _WIDEST_COLUMN) + 2
        if name == "correct":
            answers = DataValidation(type="list", formula1='"yes,no"', allow_blank=True)
            answers.add(f"{letter}2:{letter}{len(texts)}")
            worksheet.add_data_validation(answers)
    book.save(content := BytesIO())
    return content.getvalue()


def is_review_sheet(path: Path) -> bool:
    """Whether a file has the header of a review, in whatever way it has since been saved."""
    if not path.is_file():
        return False
    if path.suffix.lower() == ".xlsx":
        return _holds_review(path)
    with path.open("rb") as file:
        start = file.read(2**16).replace(b"\0", b"").decode("ascii", "ignore")  # any encoding
    return _has_header(re.split(r"[,;|\t]", line) for line in start.splitlines())


def _holds_review(path: Path) -> bool:
    from openpyxl import load_workbook

    try:
        book = load_workbook(BytesIO(path.read_bytes()), read_only=True)
    except Exception:  # a workbook with a password, say: what cannot be read cannot be ruled out
        return path.stat().st_size > 0
    return any(_has_header(worksheet.values) for worksheet in book.worksheets)


def _has_header(rows: Iterable[Sequence[object]]) -> bool:
    """Whether the first row has a column ``correct``, or a row below a title has a and b too."""
    for number, row in enumerate(islice(rows, _TITLE_ROWS)):
        names = {str(cell).strip(' "').casefold() for cell in row}
        if "correct" in names and (number == 0 or names >= set(_COLUMNS)):
            return True
    return False
