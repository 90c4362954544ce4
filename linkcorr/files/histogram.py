"""A histogram of the number of neighbours."""

from pathlib import Path

import pandas as pd

from linkcorr.files.columns import counts
from linkcorr.files.reader import Reader
from linkcorr.files.records import Records

_NAMES = ["neighbours", "records"]
_FOR_PAIRS = "(for a list of pairs, give the two files with --a and --b)"


def read_histogram(reader: Reader, path: Path) -> pd.Series:
    """The number of records that have each number of neighbours."""
    records = Records(reader, path, _NAMES)
    try:
        records.load(_NAMES)
        neighbours, sizes = (pd.Series(counts(records, name)) for name in _NAMES)
    except ValueError as error:
        raise ValueError(f"{error} {_FOR_PAIRS}") from None
    if neighbours.min() != 0 or neighbours.duplicated().any():
        raise ValueError(
            f"column 'neighbours' of {path} must list each number of neighbours once, "
            f"starting from 0 for the records in no pair {_FOR_PAIRS}"
        )
    reader.notes.append(f"Read {path} as a histogram of the records by their neighbours.")
    return sizes.set_axis(neighbours.to_numpy()).sort_index()
