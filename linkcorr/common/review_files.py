"""Knowing a review sheet by sight, since it may hold days of work."""

import re
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path

_TITLE_ROWS = 50


def spare_review_sheet(path: Path) -> None:
    """Refuse to write over one."""
    if _may_be_review_sheet(path):
        raise ValueError(
            f"{path} is a review sheet, or cannot be told from one, and is never overwritten; "
            "choose another name"
        )


def _may_be_review_sheet(path: Path) -> bool:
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
        if "correct" in names and (number == 0 or names >= {"a", "b"}):
            return True
        if "clerical_match_score" in names:  # Splink's labels
            return True
    return False
