"""The files of Stata, SPSS and SAS, with their value labels."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linkcorr.files.reader import Reader
from linkcorr.files.sheet import HEAD, Sheet, ValueLabels, as_text, tidy


def open_statistical(function: str, path: Path, reader: Reader) -> Sheet:
    """With a function of pyreadstat. Only the wanted columns are read, lest another fail."""
    import pyreadstat

    encoding = reader.encoding

    def read(**options: object) -> tuple[pd.DataFrame, Any]:
        stated = None if encoding == "utf-8" else encoding  # these files name their own
        try:
            frame, about = getattr(pyreadstat, function)(
                str(path), user_missing=True, encoding=stated, **options
            )
        except Exception as error:  # a damaged file raises many kinds
            raise ValueError(f"cannot read {path}: {error}") from None
        return frame, about

    _, about = read(metadataonly=True)
    names = tuple(about.column_names)
    labellers = [_Labeller(name, about) for name in names]

    def source(columns: Sequence[int]) -> str:
        frame, _ = read(usecols=[names[i] for i in columns])
        cells = {f"c{i}": labellers[i].column(frame[names[i]]) for i in columns}
        return reader.register(pd.DataFrame(cells))

    length, head = about.number_rows or 0, _head(read, names, labellers)
    value_labels = {i: labeller.value_labels() for i, labeller in enumerate(labellers)}
    return Sheet(
        str(path),
        len(names),
        length,
        source,
        head,
        names=names,
        value_labels=value_labels,
        types={i: "VARCHAR" for i, labeller in enumerate(labellers) if not labeller.numeric},
    )


class _Labeller:
    """Turns the codes of one column into text, and knows their labels."""

    def __init__(self, name: str, about: Any) -> None:
        self.labels: Mapping[Any, str] = about.variable_value_labels.get(name, {})
        self.missing_ranges = about.missing_ranges.get(name, [])  # SPSS declares these
        self.numeric = about.readstat_variable_types[name] != "string"

    def is_missing(self, code: object) -> bool:
        """Stata's .a to .z and SAS's .A to .Z arrive as letters among the numbers."""
        if self.numeric and isinstance(code, str):
            return True
        return any(limits["lo"] <= code <= limits["hi"] for limits in self.missing_ranges)

    def text(self, code: object) -> str:
        if pd.isna(code):
            return ""
        return self.labels.get(code, "") if self.is_missing(code) else as_text(code)

    def column(self, codes: pd.Series) -> pd.Series:
        places, distinct = pd.factorize(codes, use_na_sentinel=False)
        texts = np.array([self.text(code) for code in distinct], dtype=object)
        return pd.Series(texts[places], dtype=object)

    def value_labels(self) -> ValueLabels:
        missing = [code for code in self.labels if self.is_missing(code)]
        present = sorted(self.labels.keys() - missing)
        return ValueLabels(
            {tidy(as_text(code)): tidy(self.labels[code]) for code in present},
            [tidy(self.labels[code]) for code in missing],
        )

    def sample(self, codes: pd.Series) -> pd.Series:
        """Labels where every value has one, as a linker's decisions may, and otherwise codes."""
        cells, labels = self.column(codes), self.value_labels()
        is_labelled = cells.isin(["", *labels.of, *labels.missing]).all()
        return cells.map(labels.shown) if is_labelled else cells


def _head(
    read: Callable[..., tuple[pd.DataFrame, Any]], names: Sequence[str], labellers: list[_Labeller]
) -> list[tuple[str, ...]]:
    """The first rows. They only help to tell the columns apart, so dates stay numbers."""
    try:
        frame, _ = read(row_limit=HEAD, disable_datetime_conversion=True)
    except ValueError:  # if the fault is in a column that is used, reading that one reports it
        return []
    columns = [own.sample(frame[name]) for name, own in zip(names, labellers, strict=True)]
    return list(zip(*columns, strict=True))
