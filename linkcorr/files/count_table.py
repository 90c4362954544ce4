"""A table of counts, with labels down its side and along its top."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.files.labels import check_labels
from linkcorr.files.layout import NOTE, filled, indent, name_key, shown
from linkcorr.files.links import COUNT_NAMES
from linkcorr.files.numbers import count_up, looks_like_number, read_count
from linkcorr.files.reader import Reader
from linkcorr.files.sheet import Row, Sheet, tidy
from linkcorr.files.totals import Totals
from linkcorr.linkage.crosstab import Missing, left_out_note
from linkcorr.tables.labelled import MISSING, Stack, single, suspects, without

_LINKS = "For a list of links or of cells, name its columns with --rows and --cols"


def read_count_table(
    reader: Reader, path: Path, totals: Totals, *, missing: Missing = "category", wide: bool = False
) -> Stack:
    """The table in a file. ``wide`` says that its first row and column are labels."""
    sheet, reading = reader.sheet(path), reader.workspace.reading
    (corner, *cols), lines, skipped = _locate(sheet, _all_rows(reader, sheet), wide=wide)
    rows = [line[0] for line in lines]
    counts = _counts(sheet.name, lines, cols)
    if not wide:
        _refuse_labels_like_counts(sheet.name, corner, rows, cols)
        _refuse_list(sheet.name, rows, cols, counts)

    absent = ("", *reading.missing_labels)
    rows, cols = ([MISSING if x in absent else x for x in labels] for labels in (rows, cols))
    for labels in (rows, cols):
        check_labels(labels, sheet.name, reading, missing)
    table = single(sheet.name, pd.DataFrame(counts, pd.Index(rows, name=corner or None), cols))
    reader.notes.append(
        f"Read {sheet.name} as a table of counts, with the rows {checks.examples(rows)} and the "
        f"columns {checks.examples(cols)}."
    )
    if skipped:
        reader.notes.append(f"Skipped in {sheet.name}: {'; '.join(map(shown, skipped))}.")

    totals.require([*rows, *cols], sheet.name)
    table = without(table, totals.drop)
    reader.notes += table.notes
    while certain := totals.settle(suspects(table), sheet.name):
        table = _without_lines(table, [(found.line, found.label) for found in certain])
        named = ", ".join(f"{found.line} {found.label!r}" for found in certain)
        reader.notes.append(f"Left out as totals: {named}.")
    if missing == "drop":
        before = table.counts.sum()
        table = _without_lines(table, [("row", MISSING), ("column", MISSING)])
        reader.notes += left_out_note(int(before - table.counts.sum()))
    return replace(table, notes=())


def _without_lines(table: Stack, lines: Sequence[tuple[str, object]]) -> Stack:
    rows = np.array([("row", label) not in lines for label in table.rows])
    cols = np.array([("column", label) not in lines for label in table.cols])
    return Stack(table.counts[:, rows][:, :, cols], table.rows[rows], table.cols[cols])


def _all_rows(reader: Reader, sheet: Sheet) -> list[Row]:
    """The rows that hold something, each with the cells that it was typed with."""
    most = 4 * limits.CELLS // sheet.width  # room for labels, titles and empty columns
    columns = range(sheet.width)
    stored = reader.workspace.query(f"FROM {sheet.source(columns)} LIMIT {most + 1}", sheet.name)
    if len(stored) > most:
        raise ValueError(f"{sheet.name} is past the limit of {limits.CELLS:,} cells. {_LINKS}")
    rows = [tuple(cell for cell in row if cell is not None) for row in [sheet.names or (), *stored]]
    rows = [row for row in rows if filled(row)]
    if not rows:
        raise ValueError(f"{sheet.name} is empty")
    return rows


def _locate(sheet: Sheet, rows: list[Row], *, wide: bool) -> tuple[Row, list[Row], list[Row]]:
    """The header, the lines of counts, and the titles and notes around them."""
    top, end, right = _block_of_numbers(sheet.name, rows)
    left = min(indent(row) for row in rows[top:end])
    if right - left < 2:
        raise ValueError(f"{sheet.name} needs labels in its first column. {_LINKS}")

    # The header is the line above the numbers, unless that is a title and the labels are numbers.
    above = top - 2 if top >= 2 and _names_rows(rows[top - 1], left) else top - 1
    line = above if above >= 0 and _is_header(rows[above], rows[top], left, right) else top
    header, *lines = (_cells(row, left, right) for row in rows[line:end])
    if len(rows[line]) == right - 1 and header[0]:  # R leaves the corner out
        _refuse_two_headers(sheet.name, rows[line], lines[0], wide=wide)
        header = ("", *header[:-1])
    if len(lines) > 1 and _names_rows(lines[0], 0):
        header = (lines.pop(0)[0], *header[1:])
    if not lines:
        raise ValueError(f"{sheet.name} needs a header of labels, and counts below it. {_LINKS}")
    return header, lines, [*rows[:line], *rows[end:]]


def _block_of_numbers(name: str, rows: list[Row]) -> tuple[int, int, int]:
    """The first line with numbers, the line after the last, and the column after the last."""
    numeric = [i for i, row in enumerate(rows) if _has_numbers(row) and not _is_note(row)]
    if not numeric:
        raise ValueError(f"{name} holds no table of counts, or needs --separator. {_LINKS}")
    if not all(_is_spaced(rows[i]) for i in numeric):
        numeric = [i for i in numeric if not _is_spaced(rows[i])]  # such as "Persons, 2020"
    right = max(_extent(rows[i]) for i in numeric)
    first_full = next(i for i, row in enumerate(rows) if _extent(row) >= right)
    top = next(i for i in numeric if i >= first_full or len(filled(rows[i])) > 2)
    end = numeric[-1] + 1
    while end < len(rows) and _extent(rows[end]) == right and not _is_note(rows[end]):
        end += 1  # a line of suppressed counts is no footnote
    return top, end, right


def _is_header(row: Row, first_numbers: Row, left: int, right: int) -> bool:
    """Whether a row labels every column, or all but one as R does or for a missing value."""
    if _is_spaced(row) and not _is_spaced(first_numbers):
        return _extent(row) == right and not _has_numbers(row) and bool(tidy(first_numbers[left]))
    if _extent(row) == right:
        return True
    lacks_one = len(filled(row[left:])) >= max(right - left - 2, 2) and len(row) >= right - 1
    return lacks_one and bool(tidy(first_numbers[left]))


def _names_rows(row: Row, left: int) -> bool:
    """pandas gives the name of the rows a line of its own, below the header."""
    return indent(row) == left and len(filled(row)) == 1 and len(row) > 1


def _refuse_two_headers(name: str, above: Row, numbers: Row, *, wide: bool) -> None:
    if numbers[1] in ("0", "1") and count_up(list(numbers[1:])) and not wide:
        raise ValueError(
            f"in {name}, either {shown(above)} or {shown(numbers)} could be the header. Delete a "
            "title, or pass --wide if the first is the header"
        )


def _has_numbers(row: Row) -> bool:
    return any(looks_like_number(tidy(cell)) for cell in row[1:])


def _is_spaced(row: Row) -> bool:
    """Whether a space follows a separator, as it follows a comma in prose."""
    return any(cell.startswith(" ") and tidy(cell) for cell in row[1:])


def _extent(row: Row) -> int:
    return max(place + 1 for place, cell in enumerate(row) if tidy(cell))


def _is_note(row: Row) -> bool:
    return bool(NOTE.match(filled(row)[0]))


def _cells(row: Row, left: int, right: int) -> Row:
    return tuple(map(tidy, [*row, *[""] * right][left:right]))


def _counts(name: str, lines: list[Row], cols: list[str]) -> checks.Array:
    counts = np.empty((len(lines), len(cols)))
    for i, (label, *cells) in enumerate(lines):
        for j, text in enumerate(cells):
            if text.isascii() and text.isdecimal():
                counts[i, j] = float(text)
                continue
            try:
                counts[i, j] = read_count(text, f"row {label!r}, column {cols[j]!r}")
            except ValueError as error:
                raise ValueError(f"in {name}, {error}. {_LINKS}") from None
    return counts


def _refuse_labels_like_counts(name: str, corner: str, rows: list[str], cols: list[str]) -> None:
    """Whole numbers are labels if they count up, as codes and years do, or the corner is empty."""
    for line, labels in (("row", cols), ("column", rows)):
        could_be_counts = all(x.isdecimal() and x == str(int(x)) for x in labels)
        are_codes = count_up(labels) and not looks_like_number(corner)
        if corner and could_be_counts and not are_codes:
            raise ValueError(
                f"{name} needs labels in its first {line}, which holds "
                f"{checks.examples(labels, 4)}. If those are labels, pass --wide. {_LINKS}"
            )


def _refuse_list(name: str, rows: list[str], cols: list[str], counts: checks.Array) -> None:
    """A list of links or cells whose categories are numbers has columns that repeat themselves."""
    if all(map(looks_like_number, cols)):
        return
    distinct = np.array([len(np.unique(column)) for column in counts.T])
    numbered = all(label.isdecimal() for label in rows)
    repeating = distinct <= len(rows) / (2 if numbered else 10)
    ends_in_counts = len(cols) > 2 and name_key(cols[-1]) in COUNT_NAMES
    if np.count_nonzero(repeating) >= 2 or ends_in_counts:
        raise ValueError(
            f"{name}, with the columns {checks.examples(cols, 5)}, may be a list of links or of "
            "cells. If so, name its columns with --rows, --cols and --count; if it is a table of "
            "counts, pass --wide"
        )
