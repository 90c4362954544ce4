"""CSV and TSV files, which may be compressed with gzip."""

import csv
import gzip
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from io import StringIO, TextIOWrapper
from itertools import groupby, islice
from pathlib import Path

from linkcorr.files.reader import Reader, literal, new_name
from linkcorr.files.sheet import FOOT, HEAD, Row, Sheet

_SEPARATORS = "\t;|,"  # in a tie the comma loses, since labels and decimals hold commas too
_TELLING_LINES = 200
_CHUNK, _TAIL = 2**20, 2**17
_SPARE_COLUMNS = 2  # for rows that end in a needless separator


def open_delimited(path: Path, reader: Reader, parts: Sequence[Path] = ()) -> Sheet:
    """A file, or the ``parts`` in a folder, by a copy in the encoding and line ends of DuckDB."""
    files, copy = parts or [path], Path(reader.folder, new_name())
    target = reader.enter_context(copy.open("w", encoding="utf-8", newline="\n"))
    if sys.platform == "linux":  # without a name, the copy goes however the process ends
        copy.unlink()
        copy = Path(f"/proc/self/fd/{target.fileno()}")
    lines, quotes, tail = 0, 0, ""
    for chunk in _chunks(files, reader.encoding):
        target.write(chunk)
        lines += chunk.count("\n")
        quotes += chunk.count('"')
        tail = (tail + chunk)[-_TAIL:]
    target.flush()

    with copy.open(encoding="utf-8") as file:
        first_lines = list(islice(file, HEAD))
    try:
        separator = _separator(files[0], reader.separator, first_lines)
        head, foot = _rows(first_lines, separator), _rows(StringIO(tail), separator)[-FOOT:]
    except csv.Error as error:
        raise ValueError(f"cannot read {path}: {error}. Is a quote left open?") from None
    if quotes % 2:
        _refuse_open_quote(path, copy, separator)

    width = max(map(len, [(), *head, *foot])) + _SPARE_COLUMNS
    columns = {f"c{i}": "VARCHAR" for i in range(width)}
    # An empty cell is '', and one that a short row lacks is NULL. DuckDB can pad short rows in
    # parallel only if no value spans lines.
    source = f"""read_csv({literal(str(copy))}, auto_detect = false, header = false,
        delim = {literal(separator)}, quote = '"', escape = '"', columns = {columns},
        nullstr = chr(1), null_padding = true, parallel = {quotes == 0})"""
    return Sheet(str(path), width, lines, lambda _: source, head, foot, separator=separator)


def _chunks(files: Sequence[Path], encoding: str) -> Iterator[str]:
    """The text of the files in whole lines, with their header once.

    A file that is marked as UTF-8, as a review sheet is, is read so whatever the others are in.
    """
    header = ""
    for file in files:
        try:
            with gzip.open(file) if file.suffix.lower() == ".gz" else file.open("rb") as raw:
                is_marked = raw.peek(3).startswith(BOM_UTF8)
                text = TextIOWrapper(raw, "utf-8-sig" if is_marked else encoding)
                first = text.readline().removesuffix("\n")
                if header and first != header and (first or text.read(1)):
                    raise ValueError(
                        f"the CSV files of a folder need the same header, unlike {file}"
                    )
                if first and not header:
                    yield (header := first) + "\n"
                while chunk := text.read(_CHUNK) + text.readline():
                    yield chunk.removesuffix("\n") + "\n"
        except LookupError:
            raise ValueError(f"--encoding {encoding} is not known; try cp1252 or utf-16") from None
        except UnicodeError:
            raise ValueError(
                f"{file} is not {encoding} text. Name its encoding with --encoding, such as "
                "--encoding cp1252 for a file from Windows, or --encoding utf-16"
            ) from None
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise ValueError(f"cannot unpack {file}: {error}") from None


def _separator(path: Path, stated: str | None, lines: list[str]) -> str:
    """The stated one, a TSV file's tab, or the one that splits the longest run of lines alike."""
    if stated is not None:
        stated = "\t" if stated in (r"\t", "tab") else stated
        if len(stated) != 1 or stated in '"\r\n':
            raise ValueError(f"--separator must be one character, or tab, not {stated!r}")
        return stated
    if path.name.lower().endswith((".tsv", ".tsv.gz")):
        return "\t"

    def longest_run(separator: str) -> int:
        widths = [len(row) for row in _rows(lines[:_TELLING_LINES], separator) if row]
        return max((len(list(run)) for width, run in groupby(widths) if width > 1), default=0)

    return max(_SEPARATORS, key=longest_run)


def _rows(lines: Iterable[str], separator: str) -> list[Row]:
    return [tuple(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)]


def _refuse_open_quote(path: Path, copy: Path, separator: str) -> None:
    """DuckDB would silently drop every line after a quote that is never closed."""
    with copy.open(encoding="utf-8") as file:
        rows = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=True)
        line = 1
        try:
            for _ in rows:
                line = rows.line_num + 1
        except csv.Error:
            raise ValueError(
                f"line {line:,} of {path} has a quote that is not closed, or not doubled inside a "
                'value: write "a 5"" nail"'
            ) from None
