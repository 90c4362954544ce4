"""CSV and TSV files, which may be compressed with gzip."""

import csv
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

from linkcorr.files.reader import Reader, literal, new_name
from linkcorr.files.sheet import FOOT, HEAD, Row, Sheet

_SEPARATORS = "\t;|,"  # in a tie the comma loses, since labels and decimals hold commas too
_TELLING_LINES = 200
_CHUNK = 2**20
_SPARE_COLUMNS = 2  # for rows that end in a needless separator


def open_delimited(path: Path, reader: Reader, parts: Sequence[Path] = ()) -> Sheet:
    """The cells of a text file, or of the ``parts`` in a folder."""
    files = parts or [path]
    copy, lines, quotes = _utf8_copy(path, files, reader)
    with copy.open(encoding="utf-8") as file:
        first_lines = list(islice(file, HEAD))
    try:
        separator = _separator(files[0], reader.separator, first_lines)
        head = _rows(first_lines, separator)
        foot = _rows(_last_lines(copy), separator)[-FOOT:]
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


def _utf8_copy(path: Path, files: Sequence[Path], reader: Reader) -> tuple[Path, int, int]:
    """A copy in the encoding and line ends that DuckDB reads, and its lines and quotes, counted."""
    encoding = reader.encoding
    copy = Path(reader.folder, new_name())
    target = reader.enter_context(copy.open("w", encoding="utf-8", newline="\n"))
    if sys.platform == "linux":  # without a name, the copy goes however the process ends
        copy.unlink()
        copy = Path(f"/proc/self/fd/{target.fileno()}")
    lines = quotes = 0
    try:
        for chunk in _chunks(files, "utf-8-sig" if encoding == "utf-8" else encoding):
            target.write(chunk)
            reader.clock.update(0)
            lines += chunk.count("\n")
            quotes += chunk.count('"')
            if "\0" in chunk:
                raise UnicodeError
    except LookupError:
        raise ValueError(f"--encoding {encoding} is not known; try cp1252 or utf-16") from None
    except UnicodeError:
        raise ValueError(
            f"{path} is not {encoding} text. Name its encoding with --encoding, such as "
            "--encoding cp1252 for a file from Windows, or --encoding utf-16"
        ) from None
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise ValueError(f"cannot unpack {path}: {error}") from None
    target.flush()
    return copy, lines, quotes


def _chunks(files: Sequence[Path], encoding: str) -> Iterator[str]:
    """The text of the files, one after the other, with their header once."""
    header = None
    for file in files:
        open_text = gzip.open if file.suffix.lower() == ".gz" else open
        with open_text(file, "rt", encoding=encoding) as text:
            first = text.readline()
            if first and header is None:
                yield (header := first.removesuffix("\n") + "\n")
            elif first and first.removesuffix("\n") + "\n" != header:
                raise ValueError(
                    f"the CSV files of a folder must all begin with the same header, unlike {file}"
                )
            while chunk := text.read(_CHUNK) + text.readline():
                yield chunk.removesuffix("\n") + "\n"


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


def _last_lines(copy: Path) -> list[str]:
    with copy.open("rb") as file:
        start = max(file.seek(0, os.SEEK_END) - _CHUNK // 8, 0)
        file.seek(start)
        lines = io.StringIO(file.read().decode(errors="ignore")).readlines()
    return lines[1:] if start else lines  # the first may be part of a line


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
