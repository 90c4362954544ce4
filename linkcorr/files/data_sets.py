"""Linked data as the content of a CSV, Parquet or Stata file, with each column in its type."""

import re
import warnings
from collections.abc import Callable, Mapping
from io import BytesIO
from pathlib import Path

import pandas as pd
from pandas.errors import InvalidColumnName

from linkcorr.common import checks
from linkcorr.files.exports import frame_file
from linkcorr.files.reader import Reader, literal
from linkcorr.files.typed import Typed

Types = Mapping[str, Typed]
"""How the user's columns were read, by their names in the data set."""

_STATA_YEARS = (1680, 2250)
"""pandas writes a date by its nanoseconds from 1960, which reach no further."""

_LARGEST_LONG = 2_147_483_620
_OR_ELSE = "or export as .csv or .parquet"


def _with_integers(frame: pd.DataFrame, types: Types) -> pd.DataFrame:
    return frame.astype({x: "Int64" for x, own in types.items() if own.kind == "whole numbers"})


def _parquet(frame: pd.DataFrame, types: Types) -> bytes:
    if (alike := frame.columns.str.lower().duplicated(keep=False)).any():
        raise ValueError(
            f"the names {checks.examples(frame.columns[alike])} differ only in letter case, which "
            "cannot be written to Parquet; rename one, or export as .csv or .dta"
        )
    columns = []
    for place, name in enumerate(frame.columns, start=1):
        cast = "::DATE" if name in types and types[name].kind == "dates" else ""
        quoted = name.replace('"', '""')
        columns.append(f'#{place}{cast} AS "{quoted}"')
    with Reader() as reader:
        rows, path = reader.register(_with_integers(frame, types)), Path(reader.folder, "data")
        copy = f"COPY (SELECT {', '.join(columns)} FROM {rows}) TO {literal(str(path))}"
        reader.query(f"{copy} (FORMAT parquet)", "the linked data, to write them as Parquet")
        return path.read_bytes()


def _stata(frame: pd.DataFrame, types: Types) -> bytes:
    """For Stata 14 and later. Categories are labelled numbers, and truth values are 1 and 0."""
    frame, labels, dates = frame.copy(deep=False), {}, {}
    for name, column in types.items():
        if column.kind == "categories":
            codes = _stata_codes(column)
            frame[name] = frame[name].cat.rename_categories(codes).astype("Int32")
            labels[name] = {code: label for label, code in codes.items()}
        elif column.kind == "codes":
            frame[name] = frame[name].astype(object).where(frame[name].notna(), "")
        elif column.kind in ("dates", "dates with times"):
            frame[name] = _stata_dates(name, frame[name])
            dates[name] = "td" if column.kind == "dates" else "tc"
        elif column.kind == "whole numbers" and frame[name].abs().max() <= _LARGEST_LONG:
            frame[name] = frame[name].astype("Int32")
    try:
        with warnings.catch_warnings(action="error", category=InvalidColumnName):
            frame.to_stata(
                content := BytesIO(),
                version=118,
                write_index=False,
                convert_dates=dates,
                value_labels=labels,
            )
    except InvalidColumnName as renamed:
        names = re.findall(r"^ +(.+?) +->", str(renamed), re.MULTILINE)
        raise ValueError(
            f"Stata does not allow the name {checks.examples(names)}: a name has up to 32 letters, "
            f"digits or underscores, starts with no digit and is no keyword. Rename it, {_OR_ELSE}"
        ) from None
    except ValueError as error:
        raise ValueError(f"Stata cannot hold the data: {error} Change that, {_OR_ELSE}") from None
    return content.getvalue()


def _stata_codes(column: Typed) -> dict[str, int]:
    """A category keeps the code that its file gave it. The others are numbered on from there."""
    labels, codes = column.values.categories, {}
    for label in labels:
        code = column.codes.get(label, label)
        if re.fullmatch(r"-?[0-9]{1,9}", code):
            codes[label] = int(code)
    if len(set(codes.values())) < len(codes):
        codes = {}
    others = [label for label in labels if label not in codes]
    first = max(codes.values(), default=0) + 1
    return codes | {label: code for code, label in enumerate(others, start=first)}


def _stata_dates(name: str, dates: pd.Series) -> pd.Series:
    known = dates.dropna()
    if len(odd := known[~known.dt.year.between(*_STATA_YEARS) | (known.dt.microsecond % 1000 > 0)]):
        raise ValueError(
            f"column {name!r} has {odd.iloc[0]}, but dates for Stata must be from "
            f"{_STATA_YEARS[0]} to {_STATA_YEARS[1]}, and no finer than milliseconds. Name it with "
            f"--na if it stands for no date, {_OR_ELSE}"
        )
    return dates.dt.as_unit("ns")


WRITERS: dict[str, Callable[[pd.DataFrame, Types], bytes]] = {
    ".csv": lambda frame, types: frame_file(_with_integers(frame, types), ".csv"),
    ".tsv": lambda frame, types: frame_file(_with_integers(frame, types), ".tsv"),
    ".parquet": _parquet,
    ".dta": _stata,
}
"""By the ending of the file."""
