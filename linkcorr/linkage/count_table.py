"""A sheet that holds a table of counts, with labels down its side and along its top."""

import re

import numpy as np
import pandas as pd

from linkcorr import checks, limits
from linkcorr.checks import Array
from linkcorr.linkage.crosstab import Missing, left_out_note
from linkcorr.linkage.numbers import read_count
from linkcorr.linkage.sheet import Sheet, tidy
from linkcorr.tables.labelled import MISSING, Stack, single
from linkcorr.tables.totals import TOTAL, find_totals, summing_rows

_NUMERIC = re.compile(r"[-+]?[\d.,]+")
_LINKS = "For a file with one row for each link, name its columns with --rows and --cols"


def read_count_table(sheet: Sheet, *, no_totals: bool, missing: Missing) -> tuple[Stack, list[str]]:
    """The table without its totals, and any remarks. ``no_totals`` takes every line as is."""
    rows = sheet.rows(2 * limits.CELLS // sheet.width + 1)
    if len(rows) * sheet.width > 2 * limits.CELLS:
        raise ValueError(f"{sheet.name} is past the limit of {limits.CELLS:,} cells. {_LINKS}")
    lines = [
        [tidy(cell) for cell in row] for row in [sheet.names or (), *rows] if any(map(tidy, row))
    ]
    grid = np.array(lines, dtype=object).reshape(-1, sheet.width)
    # Titles and footnotes fill one cell, or the few that a comma in them makes.
    fill = (grid != "").sum(axis=1)
    full = np.flatnonzero(fill >= max(fill.max(initial=0) - 1, 2))
    counted = [i for i in full[1:] if any(map(_NUMERIC.match, grid[i, 1:]))]
    if not counted:
        raise ValueError(f"{sheet.name} holds no table of counts, or needs --separator. {_LINKS}")
    top = full[full < counted[0]][-1]
    end = max(
        i for i in range(top, len(grid)) if any(map(_NUMERIC.match, grid[i, 1:])) or i in full
    )
    skipped, grid = grid[end + 1 :, 0], grid[top : end + 1]
    grid = grid[:, (grid != "").any(axis=0)]
    if sheet.names and not all(map(_NUMERIC.fullmatch, grid[1:, -1])):
        grid = np.roll(grid, 1, axis=1)  # Parquet keeps pandas' index in the last column
    if grid[0, 0] and not grid[0, -1]:
        grid[0] = np.roll(grid[0], 1)  # R's write.table leaves the corner out
    if not any(grid[1, 1:]):
        grid[0, 0] = grid[1, 0]  # the row variable's name, on a line of its own
        grid = np.delete(grid, 1, axis=0)

    index, columns = ([label or MISSING for label in x] for x in (grid[1:, 0], grid[0, 1:]))
    _check_labels(sheet.name, grid[0, 0], index, columns)
    try:
        counts = np.array(
            [
                [
                    read_count(text, f"row {i!r}, column {j!r}")
                    for j, text in zip(columns, line, strict=True)
                ]
                for i, line in zip(index, grid[1:, 1:], strict=True)
            ]
        )
    except ValueError as error:
        raise ValueError(f"in {sheet.name}, {error}. {_LINKS}") from None
    table = pd.DataFrame(
        checks.counts(sheet.name, counts), pd.Index(index, name=grid[0, 0] or None), columns
    )
    notes = [f"Skipped below the table: {checks.examples(skipped)}."] * bool(len(skipped))
    if not no_totals:
        table, dropped = _without_totals(sheet.name, table)
        notes += [f"Left out as totals: {', '.join(dropped)}."] * bool(dropped)
    if missing == "drop":
        complete = table.drop(index=MISSING, columns=MISSING, errors="ignore")
        table, notes = (
            complete,
            notes + left_out_note(int(table.sum().sum() - complete.sum().sum())),
        )
    return single(sheet.name, table, refuse_totals=False), notes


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
            problem = (
                "is the sum of the others" if sums[doubtful][0] else "is not the sum of the others"
            )
            raise ValueError(
                f"in {name}, {kind} {rest.index[doubtful][0]!r} {problem}. If it holds totals, "
                "delete it; if it is a category, pass --no-totals"
            )
    return table.iloc[kept[0], kept[1]], dropped
