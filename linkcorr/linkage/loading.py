"""`load`: saved matches, joined again to their two files."""

import warnings
from os import PathLike

import pandas as pd

from linkcorr.intake.identity import UNCONFIRMED, recognised
from linkcorr.linkage.archive import as_path
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.pairs import Pairs
from linkcorr.linkage.saved import Saved


def load(path: str | PathLike[str], a: pd.DataFrame, b: pd.DataFrame) -> Matches:
    """The matches that `Matches.save` or ``linkcorr calibrate`` wrote. Nothing is fitted again.

    Parameters
    ----------
    path
        The saved file.
    a, b
        The two files, with the same records as then. Their rows may be in another order, and
        columns may have been added, dropped or recoded. The ids are in the index, or in a column
        of the name that they had.

    Returns
    -------
    Matches
        Which gives the same results as the one that was saved.

    Raises
    ------
    ValueError
        If ``a`` or ``b`` holds other records, or if the file is damaged or of a later version.

    Warns
    -----
    UserWarning
        If a file could hold other records under the same ids, and no column shows that it does not.
    """
    pairs, matches = restored(Saved.read(as_path(path)), a, b)
    for note in pairs.notes:
        if note in UNCONFIRMED.values():
            warnings.warn(note, stacklevel=2)
    return matches


def restored(saved: Saved, a: pd.DataFrame, b: pd.DataFrame) -> tuple[Pairs, Matches]:
    """The records go back in their former order, on which random draws and rounding depend."""
    pairs = Pairs.__new__(Pairs)  # its constructor reads a linker's output, which was done before
    vars(pairs).update(saved.of_pairs)
    pairs.a, on_a = recognised("a", a, saved.files)
    pairs.b, on_b = recognised("b", b, saved.files)
    pairs.notes += (*on_a, *on_b)
    pairs._assume(pairs.many)
    return pairs, Matches(pairs, saved.calibration, saved.links, saved.rule)
