"""A sheet that holds a table of counts, with labels down its side and along its top."""

import re

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.files.margins import TOTAL, find_totals, summing_rows
from linkcorr.files.numbers import read_count
from linkcorr.files.sheet import Sheet, tidy
from linkcorr.linkage.crosstab import Missing, left_out_note
from linkcorr.tables.labelled import MISSING, Stack, single

_NUMERIC = re.compile(r"[-+]?[\d.,]+")
_LINKS = "For a file with one row for each link, name its columns with --rows and --cols"


def read_count_table(sheet: Sheet, *, no_totals: bool, missing: Missing) -> tuple[Stack, list[str]]:
    """The table without its totals, and any remarks. ``no_totals`` takes every line as is."""
    grid, skipped = _locate(sheet)
    table = _counts(sheet.name, _straighten(grid, typed=sheet.names is not None))
    notes = [f"Skipped around the table: {checks.examples(skipped)}."] * bool(skipped)
    if not no_totals:
        table, dropped = _without_totals(sheet.name, table)
        notes += [f"Left out as totals: {', '.join(dropped)}."] * bool(dropped)
    if missing == "drop":
        before = table.to_numpy().sum()
        table = table.drop(index=MISSING, columns=MISSING, errors="ignore")
        notes += left_out_note(int(before - table.to_numpy().sum()))
    return single(sheet.name, table), notes


def _locate(sheet: Sheet) -> tuple[Array, list[str]]:
    """The cells from the header to the last counts, and the lines left out other than titles."""
    rows = sheet.rows(2 * limits.CELLS // sheet.width + 1)
    if len(rows) * sheet.width > 2 * limits.CELLS:
        raise ValueError(f"{sheet.name} is past the limit of {limits.CELLS:,} cells. {_LINKS}")
    lines = [list(map(tidy, row)) for row in [sheet.names or (), *rows] if any(map(tidy, row))]
    grid = np.array(lines, dtype=object).reshape(-1, sheet.width)

    # Titles and footnotes fill one cell, or the few that commas in them make.
    fill = (grid != "").sum(axis=1)
    full = np.flatnonzero(fill >= max(fill.max(initial=0) - 1, 2))
    numeric = np.flatnonzero([any(map(_NUMERIC.match, line[1:])) for line in grid])
    counted = np.intersect1d(full[1:], numeric)
    if not len(counted):
        raise ValueError(f"{sheet.name} holds no table of counts, or needs --separator. {_LINKS}")
    top, end = full[full < counted[0]][-1], max(full[-1], numeric[-1]) + 1
    if grid[top, 0] and fill[top] < fill.max() and _are_codes(grid[counted[0]]):
        top = counted[0]  # a header of numbers, below a title with commas in it
    skipped = [*grid[:top][fill[:top] > 2], *grid[end:]]
    grid = grid[top:end]
    return grid[:, (grid != "").any(axis=0)], [", ".join(filter(None, x)) for x in skipped]


def _are_codes(line: Array) -> bool:
    """Whether a line of numbers is a header: it has no label, or it runs 1, 2, 3 or the like."""
    cells = [cell for cell in line[1:] if cell]
    runs = all(map(str.isdecimal, cells)) and (np.diff(list(map(int, cells))) == 1).all()
    return not line[0] or bool(runs)


def _straighten(grid: Array, *, typed: bool) -> Array:
    """Put the labels in the first row and column, from the layouts that common tools write."""
    if typed and not all(map(_NUMERIC.fullmatch, grid[1:, -1])):
        grid = np.roll(grid, 1, axis=1)  # Parquet keeps pandas' index in the last column
    if grid[0, 0] and not grid[0, -1]:
        grid[0] = np.roll(grid[0], 1)  # R's write.table leaves the corner out
    if len(grid) > 2 and not any(grid[1, 1:]):
        grid[0, 0] = grid[1, 0]  # the row variable's name has a line of its own
        grid = np.delete(grid, 1, axis=0)
    return grid


def _counts(name: str, grid: Array) -> pd.DataFrame:
    index, columns = ([label or MISSING for label in x] for x in (grid[1:, 0], grid[0, 1:]))
    _check_labels(name, grid[0, 0], index, columns)
    counts = np.empty((len(index), len(columns)))
    try:
        for (i, j), text in np.ndenumerate(grid[1:, 1:]):
            counts[i, j] = read_count(text, f"row {index[i]!r}, column {columns[j]!r}")
    except ValueError as error:
        raise ValueError(f"in {name}, {error}. {_LINKS}") from None
    rows = pd.Index(index, name=grid[0, 0] or None)
    return pd.DataFrame(checks.counts(name, counts), rows, columns)


def _check_labels(name: str, corner: str, *axes: list[str]) -> None:
    """Refuse a table whose first row or column looks like counts."""
    for labels in axes:
        if corner and all(re.fullmatch(r"0|[1-9]\d*", label) for label in labels):
            steps = np.diff([int(label) for label in labels])
            if _NUMERIC.fullmatch(corner) or not ((steps > 0).all() or (steps < 0).all()):
                raise ValueError(
                    f"{name} needs labels in its first row and column, but has "
                    f"{checks.examples(labels, 4)}. If those are labels, empty the top left "
                    f"cell. {_LINKS}"
                )


def _without_totals(name: str, table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    found, dropped = find_totals(table.to_numpy(), table.index, table.columns), []
    kept: list[Array] = []
    for kind, lines, places in zip(("row", "column"), (table, table.T), found, strict=True):
        dropped += [f"{kind} {label!r}" for label in lines.index[places]]
        kept.append(np.delete(np.arange(len(lines)), places))
        rest = lines.iloc[kept[-1]]
        named = rest.index.str.fullmatch(f"{TOTAL}|all", case=False)
        sums = summing_rows(rest.to_numpy()) & (len(rest) > 2) & (not places)
        sums[1:-1] = False
        if (doubtful := named | sums).any():
            verb = "is" if sums[doubtful][0] else "is not"
            raise ValueError(
                f"in {name}, {kind} {rest.index[doubtful][0]!r} {verb} the sum of the others. "
                "If it holds totals, delete it; if it is a category, pass --no-totals"
            )
    return table.iloc[kept[0], kept[1]], dropped
