"""A file of any supported kind as rows of text, in which a query can count without loading it.

Every value stays as it was typed, apart from the spaces around it. Only an empty cell is missing.
"""

import glob
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize
from zipfile import BadZipFile

import duckdb
import pandas as pd

from linkcorr.common import checks

Row = tuple[str | None, ...]

_CSV = """read_csv(getvariable('file'), header = false, all_varchar = true,
    quote = '"', escape = '"', comment = '', hive_partitioning = false{options})"""
_PARQUET = "read_parquet(getvariable('file'), hive_partitioning = false)"
_LARGE = 2**25
_UNREADABLE = {
    ".gz",
    ".xls",
    ".ods",
    ".sav",
    ".sas7bdat",
    ".rds",
    ".rdata",
    ".json",
    ".zip",
    ".feather",
}


@dataclass(frozen=True)
class Reading:
    """The encoding and separator of text files, and the sheet of a workbook that has several."""

    encoding: str = "utf-8"
    sheet: str | None = None
    separator: str | None = None


@dataclass(frozen=True)
class Sheet:
    """A view ``cells`` with text columns c0, c1, ... ``names`` is None if they are in some row."""

    name: str
    database: duckdb.DuckDBPyConnection
    width: int
    names: Row | None = None

    @property
    def raw(self) -> list[str]:
        """SQL for each column."""
        return [f"c{i}" for i in range(self.width)]

    def rows(self, most: int) -> list[Row]:
        """The first rows, as they are in the file."""
        return self.database.execute("FROM cells LIMIT ?", [most]).fetchall()


def tidy(text: str | None) -> str:
    """A cell without the spaces around it, and with one way of storing each accent."""
    return normalize("NFC", (text or "").strip())


@contextmanager
def open_sheet(path: Path, reading: Reading) -> Iterator[Sheet]:
    """Open a file by its ending. What goes wrong in reading it becomes a ValueError."""
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    if (kind := path.suffix.lower()) in _UNREADABLE:
        raise ValueError(f"{kind} files cannot be read; save {path} as CSV, Parquet, xlsx or Stata")
    if not path.stat().st_size:
        raise ValueError(f"{path} is empty")
    with TemporaryDirectory(prefix="linkcorr-") as scratch:
        settings = {"autoinstall_known_extensions": "false", "temp_directory": scratch}
        with duckdb.connect(config={**settings}) as database:
            try:
                database.execute("SET enable_progress_bar = false")
                yield _open(database, path, reading, Path(scratch))
            except (duckdb.Error, UnicodeError, BadZipFile, EOFError) as error:
                raise ValueError(f"cannot read {path}: {_reason(error, reading)}") from None


def _open(
    database: duckdb.DuckDBPyConnection, path: Path, reading: Reading, scratch: Path
) -> Sheet:
    kind, file = path.suffix.lower(), path.resolve()
    if kind in (".xlsx", ".xlsm"):
        database.register("loaded", _worksheet(path, reading.sheet))
        source = "loaded"
    elif kind == ".dta":
        database.register("loaded", _stata(path))
        source = "loaded"
    elif kind in (".parquet", ".pq"):
        source = _PARQUET
    else:
        large = path.stat().st_size > _LARGE
        if not large or reading.encoding != Reading.encoding:
            file = _as_utf8(file, reading.encoding, scratch)
        # DuckDB cannot pad short rows in parallel, so in a large file they are errors.
        options = "" if large else ", null_padding = true, parallel = false"
        if reading.separator:
            database.execute("SET VARIABLE separator = ?", [reading.separator])
            options += ", delim = getvariable('separator')"
        source = _CSV.format(options=options)
    database.execute("SET VARIABLE file = ?", [glob.escape(str(file))])
    described = database.execute(f"DESCRIBE FROM {source}").fetchall()
    columns = [f"c{i}" for i in range(len(described))]
    text = [f"{_as_text(c, row[1])} AS {c}" for c, row in zip(columns, described, strict=True)]
    database.execute(
        f"CREATE VIEW cells AS SELECT {', '.join(text)} FROM {source} t({', '.join(columns)})"
    )
    named = kind in (".dta", ".parquet", ".pq")
    return Sheet(
        str(path), database, len(columns), tuple(x[0] for x in described) if named else None
    )


def _as_text(column: str, kind: str) -> str:
    """A whole number reads the same whether a file stores it as an integer or as a float."""
    if kind in ("FLOAT", "DOUBLE"):
        return rf"nullif(regexp_replace({column}::VARCHAR, '\.0$', ''), 'nan')"
    return f"{column}::VARCHAR"


def _as_utf8(file: Path, encoding: str, scratch: Path) -> Path:
    """A copy with one kind of line end, in the one encoding that DuckDB reads unaided."""
    copy = scratch / "utf-8.csv"
    try:
        with file.open(encoding=encoding) as source, copy.open("w", encoding="utf-8") as target:
            shutil.copyfileobj(source, target)
    except LookupError:
        raise ValueError(f"--encoding {encoding} is not known; try cp1252 or utf-16") from None
    return copy


def _worksheet(path: Path, sheet: str | None) -> pd.DataFrame:
    book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    filled = {name: cells for name, cells in book.items() if cells.size}
    if not filled:
        raise ValueError(f"{path} is empty")
    # A sheet of one line is a note. Unless a sheet is named, the only other one is the data.
    data = [name for name, cells in filled.items() if min(cells.shape) > 1] or list(filled)
    obvious = len(book) == 1 or (sheet is None and len(data) == 1)
    name = data[0] if obvious else sheet
    if name not in filled:
        raise ValueError(
            f"{path} has several sheets; choose one of {checks.examples(filled, 20)} with --sheet"
        )
    return filled[name].astype(object).mask(filled[name] == "", None).add_prefix("c")


def _stata(path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_stata(path)
    except Exception as error:  # pandas lets many kinds out of a damaged file
        raise ValueError(f"cannot read {path} as Stata: {error}") from None
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), "string"))


def _reason(error: Exception, reading: Reading) -> str:
    message = str(error)
    if isinstance(error, UnicodeError) or "Invalid unicode" in message:
        return (
            f"it is not {reading.encoding} text. Name its encoding with --encoding, such as "
            "--encoding cp1252 for a file from Windows, or --encoding utf-16"
        )
    return " ".join(message.partition("Possible")[0].partition("LINE ")[0].split())[:400]
