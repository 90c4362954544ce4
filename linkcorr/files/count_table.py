"""A table of counts, with labels down its side and along its top."""

from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.files.formats import open_sheet
from linkcorr.files.labels import check_labels
from linkcorr.files.layout import filled, name_key, shown
from linkcorr.files.links import COUNT_NAMES
from linkcorr.files.numbers import count_up, looks_like_number, read_count
from linkcorr.files.reader import Reader
from linkcorr.files.sheet import Row, Sheet, text_sql
from linkcorr.files.table_layout import FOR_LISTS, locate_table
from linkcorr.files.totals import Totals
from linkcorr.tables.crosstab import Missing
from linkcorr.tables.labelled import MISSING, single


def read_count_table(
    reader: Reader, path: Path, totals: Totals, *, missing: Missing = "category", wide: bool = False
) -> pd.DataFrame:
    """The table in a file. ``wide`` says that the first row and column are labels."""
    sheet = open_sheet(path, reader)
    (corner, *cols), lines, skipped = locate_table(sheet.name, _all_rows(reader, sheet), wide=wide)
    rows = [line[0] for line in lines]
    if (corner, *cols) in lines:
        raise ValueError(f"{sheet.name} repeats its header. Give one table, with one header")
    counts = _counts(sheet.name, lines, cols)
    if not wide:
        _refuse_labels_like_counts(sheet.name, corner, rows, cols)
        _refuse_list(sheet.name, corner, rows, cols, counts)

    absent = ("", *reader.missing_labels)
    rows, cols = ([MISSING if x in absent else x for x in labels] for labels in (rows, cols))
    if not reader.exact_labels:
        check_labels(rows, sheet.name, missing)
        check_labels(cols, sheet.name, missing)
    table = pd.DataFrame(counts, pd.Index(rows, name=corner or None), cols)
    single(sheet.name, table)  # which checks the counts and the labels
    reader.notes.append(
        f"Read {sheet.name} as a table of counts, with the rows {checks.examples(rows)} and the "
        f"columns {checks.examples(cols)}."
    )
    if skipped:
        reader.notes.append(f"Skipped in {sheet.name}: {'; '.join(map(shown, skipped))}.")

    cells = pd.MultiIndex.from_product([rows, cols]).to_frame(False, ["row", "column"])
    kept, notes = totals.kept(cells, list(cells), counts.ravel(), sheet.name)
    reader.notes += notes
    kept = kept.reshape(counts.shape)
    return table.loc[kept.any(axis=1), kept.any(axis=0)]


def _all_rows(reader: Reader, sheet: Sheet) -> list[Row]:
    """The rows that hold something, each with the cells that it was typed with."""
    most = 4 * limits.CELLS // sheet.width  # room for labels, titles and empty columns
    columns = range(sheet.width)
    cells = [text_sql(f"c{i}", sheet.types[i]) if i in sheet.types else f"c{i}" for i in columns]
    query = f"SELECT {', '.join(cells)} FROM {sheet.source(columns)} LIMIT {most + 1}"
    stored = reader.query(query, sheet.name)
    if len(stored) > most:
        raise ValueError(f"{sheet.name} is past the limit of {limits.CELLS:,} cells. {FOR_LISTS}")
    rows = [tuple(cell for cell in row if cell is not None) for row in [sheet.names or (), *stored]]
    rows = [row for row in rows if filled(row)]
    if not rows:
        raise ValueError(f"{sheet.name} is empty")
    return rows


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
                raise ValueError(f"in {name}, {error}. {FOR_LISTS}") from None
    return counts


def _refuse_labels_like_counts(name: str, corner: str, rows: list[str], cols: list[str]) -> None:
    """Whole numbers are labels if they count up, as codes and years do, or the corner is empty."""
    for line, labels in (("row", cols), ("column", rows)):
        could_be_counts = all(x.isdecimal() and x == str(int(x)) for x in labels)
        are_codes = count_up(labels) and not looks_like_number(corner)
        if corner and could_be_counts and not are_codes:
            raise ValueError(
                f"{name} needs labels in its first {line}, which holds "
                f"{checks.examples(labels, 4)}. If those are labels, pass --wide. {FOR_LISTS}"
            )


def _refuse_list(
    name: str, corner: str, rows: list[str], cols: list[str], counts: checks.Array
) -> None:
    """A list of links or cells whose categories are numbers has columns that repeat themselves."""
    if all(map(looks_like_number, cols)):
        return
    distinct = np.array([len(np.unique(column)) for column in counts.T])
    numbered = all(label.isdecimal() for label in rows)
    repeating = distinct <= len(rows) / (2 if numbered else 10)
    ends_in_counts = len(cols) > 2 and name_key(cols[-1]) in COUNT_NAMES
    has_ids = any("id" in name_key(label).split() for label in [corner, cols[0]]) and numbered
    has_codes = numbered and len(rows) > 2 and (np.diff(counts[:, 0]) == 1).all()
    has_codes |= name_key(cols[0]).split()[-1:] == ["code"]
    if np.count_nonzero(repeating) >= 2 or ends_in_counts or has_ids or has_codes:
        raise ValueError(
            f"{name}, with the columns {checks.examples(cols, 5)}, may be a list. For links or "
            "cells, name its columns with --rows, --cols and --count; for pairs, give --a and --b; "
            "and if it is a table of counts, pass --wide"
        )
