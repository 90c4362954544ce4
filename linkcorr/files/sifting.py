"""Telling the records of a sheet from its other rows, in SQL, as the file streams past."""

from collections.abc import Sequence

from linkcorr.files.layout import Layout, recurs, shown
from linkcorr.files.numbers import looks_like_number
from linkcorr.files.reader import literal
from linkcorr.files.sheet import Sheet, tidy

RECORD, EMPTY, SKIPPED = 0, 1, 2
"""The kinds of row. A skipped one is a title, a header, a note or a blank line."""

_ENOUGH_RECORDS = 5


def row_kind(sheet: Sheet, layout: Layout, used: Sequence[int]) -> str:
    """SQL for the kind of a row. One that does not fit the header, or is unclear, is refused."""
    if sheet.names is not None:
        return str(RECORD)
    _refuse_second_header(sheet, layout)
    _refuse_text_set_apart(sheet, layout, used)
    columns = [f"c{i}" for i in range(sheet.width)]
    skipped = [*layout.above, *layout.notes]

    # Looking at the first cell spares nearly every row the comparison of all its cells.
    first_cells = {literal(row[0].strip(" ") if row else "") for row in [(), *skipped]}
    may_be_skipped = f"trim(c0) IN ({', '.join(first_cells)})"
    run_together = f"replace(concat({', '.join(columns)}), ' ', '')"
    skipped_run_together = {literal("".join(row).replace(" ", "")) for row in skipped}

    beyond_header = [f"({c} != '' AND trim({c}) != '')" for c in columns[len(layout.header) :]]
    is_too_long = " OR ".join(beyond_header) or "false"
    has_one_cell = "c1 IS NULL" if len(layout.header) > 1 else "false"
    typed = f"left(concat_ws({literal(sheet.separator or ',')}, {', '.join(columns)}), 80)"
    return f"""CASE
        WHEN {may_be_skipped} AND {run_together} = '' THEN if({has_one_cell}, {SKIPPED}, {EMPTY})
        WHEN {may_be_skipped} AND {run_together} IN ({", ".join(skipped_run_together)})
            THEN {SKIPPED}
        WHEN {is_too_long} THEN error(
            'the row ' || {typed} || ' has more values than its header has names. '
            'Put quotes around a value that holds the separator')
        WHEN {has_one_cell} THEN error(
            'the row ' || {typed} || ' has no separator. Delete it if it is no record')
        ELSE {RECORD} END"""


def _refuse_second_header(sheet: Sheet, layout: Layout) -> None:
    """A row of units or descriptions has words where the records have numbers, and no category."""
    if len(layout.first) < _ENOUGH_RECORDS:
        return
    row, *records = layout.first
    words = [place for place, cell in enumerate(row) if tidy(cell)]
    if any(map(str.isdigit, "".join(row))) or any(recurs(sheet, row, place) for place in words):
        return
    for place in words:
        if all(place < len(other) and looks_like_number(tidy(other[place])) for other in records):
            raise ValueError(
                f"the row {shown(row)} below the header of {sheet.name} looks like units or "
                "descriptions. Delete it, or move it down if it is a record"
            )


def _refuse_text_set_apart(sheet: Sheet, layout: Layout, columns: Sequence[int]) -> None:
    """A sentence at the foot may be a note that a separator split in two."""
    for row in layout.apart:
        sentences = [i for i in columns if i < len(row) and len(row[i].split()) > 2]
        if not all(recurs(sheet, row, i) for i in sentences):
            raise ValueError(
                f"the row {shown(row)} stands apart at the foot of {sheet.name}. "
                "Delete it if it is a note, or move it up if it is a record"
            )
