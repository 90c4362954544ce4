"""The formats of input files. A new one is a function that gives a `Sheet`, and a line here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from linkcorr.files.formats.delimited import open_delimited
from linkcorr.files.formats.folder import open_folder
from linkcorr.files.formats.parquet import open_parquet
from linkcorr.files.formats.statistical import open_statistical
from linkcorr.files.formats.workbook import open_workbook
from linkcorr.files.reader import Reader
from linkcorr.files.sheet import Sheet

FORMATS: dict[str, Callable[[Path, Reader], Sheet]] = {
    ".parquet": open_parquet,
    ".pq": open_parquet,
    ".xlsx": open_workbook,
    ".xlsm": open_workbook,
    ".dta": partial(open_statistical, "read_dta"),
    ".sav": partial(open_statistical, "read_sav"),
    ".zsav": partial(open_statistical, "read_sav"),
    ".sas7bdat": partial(open_statistical, "read_sas7bdat"),
}
"""A file with any other ending is delimited text."""

_NOT_TEXT = (".xls", ".ods", ".rds", ".rdata", ".json", ".zip", ".bz2", ".xz", ".pkl", ".feather")


def open_sheet(path: Path, reader: Reader) -> Sheet:
    """Open a file by its ending."""
    ending = path.suffix.lower()
    if path.is_dir():
        return open_folder(path, reader)
    if not path.exists():
        raise ValueError(f"there is no file {path}")
    if ending in _NOT_TEXT:
        raise ValueError(f"{ending} files cannot be read; save {path} as CSV, Parquet or xlsx")
    return FORMATS.get(ending, open_delimited)(path, reader)
