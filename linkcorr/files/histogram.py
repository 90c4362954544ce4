"""A histogram of the number of neighbours."""

from pathlib import Path

import pandas as pd

from linkcorr.common import checks
from linkcorr.files.reader import Reader

_NAMES = ["neighbours", "records"]
_FOR_PAIRS = "(for a list of pairs, give the two files with --a and --b)"


def read_histogram(reader: Reader, path: Path) -> pd.Series:
    """The number of records that have each number of neighbours."""
    records = reader.records(path, _NAMES)
    names = _NAMES
    if not all(map(records.has, _NAMES)):
        names = records.named
    if len(names) != 2 or names[0].isdigit():
        raise ValueError(
            "a histogram needs a header and two columns, neighbours and records, but "
            f"{path} has {checks.examples(names, 10)} {_FOR_PAIRS}"
        )
    records.load(names)
    try:
        neighbours, sizes = (pd.Series(records.counts(name)) for name in names)
    except ValueError as error:
        raise ValueError(f"{error} {_FOR_PAIRS}") from None
    if neighbours.min() != 0 or neighbours.duplicated().any():
        raise ValueError(
            f"column {names[0]!r} of {path} must list each number of neighbours once, "
            f"starting from 0 for the records in no pair {_FOR_PAIRS}"
        )
    reader.notes.append(
        f"Read {path} as a histogram: {names[1]!r} counts the records by {names[0]!r}."
    )
    return sizes.set_axis(neighbours.to_numpy()).sort_index()
