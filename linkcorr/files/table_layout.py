"""Where in a sheet a table of counts is: its header, its lines, and what stands around them."""

from linkcorr.files.layout import NOTE, filled, indent, shown
from linkcorr.files.numbers import count_up, looks_like_number
from linkcorr.files.sheet import Row, tidy

FOR_LISTS = "For a list of links or of cells, name its columns with --rows and --cols"


def locate_table(name: str, rows: list[Row], *, wide: bool) -> tuple[Row, list[Row], list[Row]]:
    """The header, the lines of counts, and the titles and notes around them."""
    top, end, right = _block_of_numbers(name, rows)
    left = min(indent(row) for row in rows[top:end])
    if right - left < 2:
        raise ValueError(f"{name} needs labels in its first column. {FOR_LISTS}")

    # The header is the line above the numbers, unless that is a title and the labels are numbers.
    above = top - 2 if top >= 2 and _names_rows(rows[top - 1], left) else top - 1
    is_pivot = tidy(rows[top][left]) == "Row Labels"  # below Excel's "Column Labels"
    has_header = above >= 0 and not is_pivot and _is_header(rows[above], rows[top], left, right)
    line = above if has_header else top
    header, *lines = (_cells(row, left, right) for row in rows[line:end])
    lacks_corner = len(rows[line]) == right - 1 and bool(header[0])  # as R writes it
    if lacks_corner:
        header = ("", *header[:-1])
    may_be_heading = has_header and len(filled(header[1:])) == 1 < len(header[1:])
    if lines and (may_be_heading or (lacks_corner and _are_codes(lines[0][1:]))) and not wide:
        raise ValueError(
            f"in {name}, either {shown(header)} or {shown(lines[0])} could be the header. Delete a "
            "title, or pass --wide if the first is the header"
        )
    if is_pivot:
        header = ("", *header[1:])
    if len(lines) > 1 and _names_rows(lines[0], 0):
        header = (lines.pop(0)[0], *header[1:])
    if not lines:
        raise ValueError(f"{name} needs a header of labels, and counts below it. {FOR_LISTS}")
    return header, lines, [*rows[:line], *rows[end:]]


def _block_of_numbers(name: str, rows: list[Row]) -> tuple[int, int, int]:
    """The first line with numbers, the line after the last, and the column after the last."""
    numeric = [i for i, row in enumerate(rows) if _has_numbers(row) and not _is_note(row)]
    if not numeric:
        raise ValueError(f"{name} holds no table of counts, or needs --separator. {FOR_LISTS}")
    # A title such as "Persons, 2020" has a space after its comma, which the counts lack.
    plain = {i for i in numeric if not _is_spaced(rows[i])} or set(numeric)
    right = max(_extent(rows[i]) for i in plain)
    numeric = [i for i in numeric if i in plain or _is_all_counts(rows[i], right)]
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


def _are_codes(cells: Row) -> bool:
    return cells[0] in ("0", "1") and count_up(list(cells))


def _has_numbers(row: Row) -> bool:
    return any(looks_like_number(tidy(cell)) for cell in row[1:])


def _is_all_counts(row: Row, right: int) -> bool:
    return _extent(row) == right and all(map(looks_like_number, filled(row)[1:]))


def _is_spaced(row: Row) -> bool:
    """Whether a space follows a separator, as it follows a comma in prose."""
    return any(cell.startswith(" ") and tidy(cell) for cell in row[1:])


def _extent(row: Row) -> int:
    return max(place + 1 for place, cell in enumerate(row) if tidy(cell))


def _is_note(row: Row) -> bool:
    return bool(NOTE.match(filled(row)[0]))


def _cells(row: Row, left: int, right: int) -> Row:
    return tuple(map(tidy, [*row, *[""] * right][left:right]))
