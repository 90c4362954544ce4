"""The file of a sheet for clerical review: writing it, and reading it back."""

from io import BytesIO
from pathlib import Path

import pandas as pd

from linkcorr.common.output import write_new
from linkcorr.common.text import for_spreadsheet
from linkcorr.files.columns import field
from linkcorr.files.reader import Reader
from linkcorr.files.records import Records
from linkcorr.files.sheet import as_text
from linkcorr.intake.flags import CLERICAL

_ENDINGS = (".xlsx", ".csv", ".tsv")
_WIDEST_COLUMN = 30


def read_review(reader: Reader, path: Path) -> pd.DataFrame:
    """Every column of a sheet, as text. A blank cell is None, and ``attrs`` name the file."""
    records = Records(reader, path, ("a", "b", "correct", CLERICAL))
    names = [name for name in records.sample.columns if records.names.count(name) == 1]
    records.load(names)
    cells = {name: field(records, name) for name in names}
    sheet = pd.DataFrame(cells, dtype=object)
    sheet = sheet.where(sheet.notna(), None)
    sheet.attrs["file"] = path.name
    return sheet


def open_review(path: Path, notes: list[str]) -> pd.DataFrame:
    """The same for a call from Python, which has none of the command line's options."""
    with Reader() as reader:
        try:
            sheet = read_review(reader, path)
        except ValueError as error:
            if " --" not in str(error):
                raise
            advice = "In Python, read it with pandas and dtype=str, and pass the frame"
            raise ValueError(f"{error}. {advice}") from None
        notes += reader.notes
    return sheet


def check_new_review(path: Path) -> None:
    """Refuse a name that is taken, or of no known format."""
    if path.exists() or path.is_symlink():
        raise ValueError(
            f"{path} exists, and a review sheet never replaces a file; choose another name"
        )
    if path.suffix.lower() not in _ENDINGS:
        raise ValueError(f"a review sheet must end in {' or '.join(_ENDINGS)}, unlike {path}")


def write_review(sheet: pd.DataFrame, path: Path) -> None:
    """A new file, in the format that its ending names."""
    check_new_review(path)
    ending = path.suffix.lower()
    if ending == ".xlsx":
        write_new(path, _workbook(sheet))
    else:
        write_new(path, as_csv(as_typed(sheet), "\t" if ending == ".tsv" else ","))


def as_typed(sheet: pd.DataFrame) -> pd.DataFrame:
    """Every cell as the text that it has in a CSV file."""
    ids = {side: _as_text_for_excel(sheet[side]) for side in "ab"}
    return sheet.astype(object).map(as_text).assign(**ids)


def as_csv(typed: pd.DataFrame, separator: str = ",") -> bytes:
    """The content of that file. Without the mark at its start, Excel garbles accents."""
    return str(typed.to_csv(sep=separator, index=False)).encode("utf-8-sig")


def _as_text_for_excel(ids: pd.Series) -> pd.Series:
    """Opening a CSV file, Excel makes 007 into 7, MAR1 into a date, and rounds a long number.

    Unless all the ids are small integers, an apostrophe before each prevents that.
    """
    texts = ids.map(as_text).astype(object)
    if texts.str.fullmatch(r"0|[1-9]\d{0,10}").all():
        return texts
    return "'" + texts.map(_unescaped)


def _unescaped(text: str) -> str:
    """Without the apostrophe that keeps a formula from running."""
    return text[1:] if for_spreadsheet(text[1:]) == text else text


def _workbook(sheet: pd.DataFrame) -> bytes:
    """Every cell is text, so that Excel neither runs it nor drops an id's zeros or last digits."""
    from xlsxwriter import Workbook

    with Workbook(content := BytesIO(), {"in_memory": True}) as book:
        worksheet, text_format = book.add_worksheet("review"), book.add_format({"num_format": "@"})
        worksheet.freeze_panes(1, 0)
        worksheet.set_row(0, None, book.add_format({"bold": True}))
        for column, (name, values) in enumerate(sheet.items()):
            texts = [_unescaped(as_text(cell)) for cell in [name, *values]]
            width = min(max(map(len, texts)), _WIDEST_COLUMN) + 2
            worksheet.set_column(column, column, width, text_format)
            for row, text in enumerate(texts):
                if text:
                    worksheet.write_string(row, column, text)
            if name == "correct" and len(values):
                answers = {
                    "validate": "list",
                    "source": ["yes", "no", "unsure"],
                    "show_error": False,
                }
                worksheet.data_validation(1, column, len(values), column, answers)
    return content.getvalue()
