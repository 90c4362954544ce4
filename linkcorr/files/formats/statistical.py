"""The files of Stata, SPSS and SAS, with their value labels."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from linkcorr.files.reader import Reader
from linkcorr.files.sheet import HEAD, Row, Sheet, ValueLabels, as_text, tidy


def open_statistical(function: str, path: Path, reader: Reader) -> Sheet:
    """With a function of pyreadstat. Only the wanted columns are read, lest another fail."""
    import pyreadstat

    encoding = None if reader.encoding == "utf-8" else reader.encoding  # these name their own

    def read(**options: object) -> Any:
        try:
            return getattr(pyreadstat, function)(
                str(path), user_missing=True, encoding=encoding, **options
            )
        except Exception as error:  # a damaged file raises many kinds
            raise ValueError(f"cannot read {path}: {error}") from None

    def source(columns: Sequence[int]) -> str:
        frame, _ = read(usecols=[names[i] for i in columns])
        cells = {f"c{i}": _texts(frame[names[i]], about) for i in columns}
        return reader.register(pd.DataFrame(cells))

    _, about = read(metadataonly=True)
    names = tuple(about.column_names)
    labels = {i: _value_labels(name, about) for i, name in enumerate(names)}
    types = {i: "VARCHAR" for i, name in enumerate(names) if _holds_text(name, about)}
    head: list[Row] = []
    with suppress(ValueError):  # if the fault is in a column that is used, reading it says so
        first, _ = read(row_limit=HEAD, disable_datetime_conversion=True)
        columns = [_sample(_texts(first[names[i]], about), own) for i, own in labels.items()]
        head = list(zip(*columns, strict=True))
    shape = len(names), about.number_rows or 0
    return Sheet(str(path), *shape, source, head, names=names, value_labels=labels, types=types)


def _holds_text(name: str, about: Any) -> bool:
    return bool(about.readstat_variable_types[name] == "string")


def _is_missing(code: object, name: str, about: Any) -> bool:
    """Stata's .a to .z and SAS's .A to .Z arrive as letters among numbers. SPSS declares ranges."""
    if isinstance(code, str) and not _holds_text(name, about):
        return True
    return any(own["lo"] <= code <= own["hi"] for own in about.missing_ranges.get(name, []))


def _texts(codes: pd.Series, about: Any) -> pd.Series:
    """The codes as text, and a missing value as its label."""
    labels = about.variable_value_labels.get(codes.name, {})
    texts = {
        code: labels.get(code, "") if _is_missing(code, str(codes.name), about) else as_text(code)
        for code in codes.dropna().unique()
    }
    return codes.map(texts).astype(object).where(codes.notna(), "")


def _value_labels(name: str, about: Any) -> ValueLabels:
    labels = about.variable_value_labels.get(name, {})
    missing = [code for code in labels if _is_missing(code, name, about)]
    present = {tidy(as_text(code)): tidy(labels[code]) for code in sorted(labels.keys() - missing)}
    return ValueLabels(present, [tidy(labels[code]) for code in missing])


def _sample(cells: pd.Series, labels: ValueLabels) -> pd.Series:
    """Labels where every value has one, as a linker's decisions may, and otherwise codes."""
    return cells.map(labels.shown) if cells.isin(["", *labels.of, *labels.missing]).all() else cells
