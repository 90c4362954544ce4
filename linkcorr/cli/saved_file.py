"""Saved matches with their two files, and the columns by which those files are known again."""

from pathlib import Path

import pandas as pd

from linkcorr.common import checks
from linkcorr.files.linked_file import LinkedFile
from linkcorr.intake.identity import ROW, Identity, name_digest
from linkcorr.linkage.loading import restored
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.pairs import Pairs
from linkcorr.linkage.saved import Saved

_COLUMNS_TO_COMPARE = 6
"""Of each file. More would cost much memory for a wide register, and tell little more."""


def ask_for_identity(a: LinkedFile, b: LinkedFile, known: Identity | None = None) -> None:
    """Mark each file's first columns as wanted, or the first that a ``known`` file had."""
    for file in (a, b):
        names = [x for x in file.named if known is None or name_digest(x) in known.digests]
        file.want_fields(names[:_COLUMNS_TO_COMPARE])


def read_saved(path: Path, a: LinkedFile, b: LinkedFile) -> tuple[Pairs, Matches]:
    """The matches, with the columns that are wanted of the two files."""
    saved = Saved.read(path)
    for known in saved.files.values():
        if len(known.names) > 1:
            raise ValueError(
                f"the ids in {path} have several parts, {checks.examples(known.names)}, and the "
                "command line reads ids of one column; use linkcorr.load in Python"
            )
        ask_for_identity(a, b, known)  # the other's columns show if the two were swapped
    return restored(saved, a.frame(_ids(a, saved.files["a"])), b.frame(_ids(b, saved.files["b"])))


def _ids(file: LinkedFile, known: Identity) -> pd.Index:
    """Load a file. Rows that were only numbered are numbered so again, unless a column does it."""
    [name] = known.names
    if file.id_column or not (name in (None, ROW) and known.counts_rows):
        file.find_ids(name or "")
        file.load_wanted()
        whole = file.whole_ids()
        return file.text_ids() if whole is None else whole

    first = int(known.ids[0])
    for column in (name or "index", "Unnamed: 0"):  # as pandas writes its index
        if column in file.sample.columns:
            file.id_column = column
            file.load_wanted()
            if (ids := file.whole_ids()) is not None and ids.min() == first:
                return ids.rename(name)
    file.id_column = None
    file.load_wanted(row_numbers=True)
    return pd.RangeIndex(first, first + len(file), name=name)
