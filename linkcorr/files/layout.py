"""Where the header of a sheet is, and which rows around the records are titles, notes or totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from linkcorr.files.sheet import Row, Sheet, tidy
from linkcorr.tables.totals import TOTAL

NOTE = re.compile(r"(sources?|notes?|footnotes?|bron|quelle)\s*:", re.IGNORECASE)
"""How a note below the data may begin."""

_TITLE_ROWS = 50
_NOTE_ROWS = 10


@dataclass(frozen=True)
class Layout:
    """The parts of a sheet of records.

    ``above`` are the rows down to and including the header, and ``notes`` those below the records.
    ``first`` are the first records, and ``apart`` the last few if they stand out as notes do.
    """

    header: Row
    first: Sequence[Row]
    above: Sequence[Row] = ()
    notes: Sequence[Row] = ()
    apart: Sequence[Row] = ()

    @classmethod
    def of(cls, sheet: Sheet, wanted: Sequence[str]) -> Self:
        """The layout of a sheet whose header should have the ``wanted`` names."""
        if sheet.names is not None:
            return cls(sheet.names, sheet.head)
        line = _header_line(sheet, wanted)
        header, above = sheet.head[line], sheet.head[: line + 1]
        apart = _below_last_gap(sheet.foot)
        if header in apart:
            apart = []
        notes = _notes_at_foot(sheet, header, apart)
        skipped = {*above, *notes}
        last = [row for row in sheet.foot if filled(row) and row not in skipped][-1:]
        if last and filled(last[0])[-1].endswith("."):  # as a sentence does
            apart = [*apart, *last]
        first = [row for row in sheet.head[line + 1 :] if filled(row) and row not in skipped]
        if _has_row_names(header, first):
            header = ("", *header)
        return cls(header, first, above, notes, [row for row in apart if row not in notes])


def filled(row: Row) -> list[str]:
    """The cells of a row that hold something."""
    return [text for text in map(tidy, row) if text]


def shown(row: Row) -> str:
    """A row, quoted for a message."""
    return repr(", ".join(filled(row))[:80])


def name_key(name: str) -> str:
    """A column's name, without regard to letter case and spacing."""
    return " ".join(tidy(name).replace("_", " ").casefold().split())


def recurs(sheet: Sheet, row: Row, place: int) -> bool:
    """Whether another row near the head or the foot has the same in that cell, as categories do."""
    text = tidy(row[place])
    return any(
        sum(place < len(other) and tidy(other[place]) == text for other in rows) > 1
        for rows in (sheet.head, sheet.foot)
    )


def _header_line(sheet: Sheet, wanted: Sequence[str]) -> int:
    """The first line with the most of the wanted names, that is also as full as the records."""
    head = sheet.head[:_TITLE_ROWS]
    fills = Counter(len(filled(row)) for row in head if filled(row))
    if not fills:
        raise ValueError(f"{sheet.name} is empty")
    usual = max(fills, key=lambda fill: (fills[fill], fill))
    keys = set(map(name_key, wanted))

    def fitness(line: int) -> tuple[int, bool]:
        row = head[line]
        is_full = len(filled(row)) + indent(row) >= max(usual, 2)  # an index may have no name
        below = [other for other in head[line + 1 : line + 4] if other]
        is_full |= _has_row_names(row, below) and below[0][0].isdecimal()
        return len(keys & set(map(name_key, row))), is_full

    return max(range(len(head)), key=fitness)


def indent(row: Row) -> int:
    """The number of empty cells with which a row begins."""
    return next((place for place, cell in enumerate(row) if tidy(cell)), 0)


def _has_row_names(header: Row, records: Sequence[Row]) -> bool:
    """R's write.table gives the row names, which are all different, no cell in the header."""
    if not records or any(len(row) != len(header) + 1 for row in records):
        return False
    return any(tidy(row[-1]) for row in records) and len({x[0] for x in records}) == len(records)


def _below_last_gap(foot: Sequence[Row]) -> list[Row]:
    rows = list(foot)
    while rows and not filled(rows[-1]):
        rows.pop()
    gaps = [line for line, row in enumerate(rows) if not filled(row)]
    below = rows[gaps[-1] + 1 :] if gaps else []
    return below if len(below) <= _NOTE_ROWS else []


def _notes_at_foot(sheet: Sheet, header: Row, apart: Sequence[Row]) -> list[Row]:
    """The last rows, for as long as they are notes or a total."""
    notes: list[Row] = []
    for row in reversed([row for row in sheet.foot if filled(row)]):
        if row == header or not _is_note(sheet, row, header, apart):
            break
        notes.insert(0, row)
    return notes


def _is_note(sheet: Sheet, row: Row, header: Row, apart: Sequence[Row]) -> bool:
    first, *others = filled(row)
    if NOTE.match(first):
        return True
    if len(filled(row)) >= len(filled(header)) or recurs(sheet, row, indent(row)):
        return False
    if re.fullmatch(TOTAL, first, re.IGNORECASE):
        return True
    is_prose = first[0] in "#*" or len(first.split()) > 3
    return not others and (len(row) == 1 or row in apart or is_prose)
