"""`load`: saved matches, joined again to their two files."""

import warnings
from os import PathLike
from typing import NamedTuple

import pandas as pd

from linkcorr.intake.identity import recognised
from linkcorr.linkage.archive import as_path
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.pairs import Pairs
from linkcorr.linkage.saved import Saved


class Restored(NamedTuple):
    """The ``matches`` and their ``pairs``. ``doubts`` are of files that no column confirms."""

    pairs: Pairs
    matches: Matches
    doubts: list[str]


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
    _, matches, doubts = restored(Saved.read(as_path(path)), a, b)
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return matches


def restored(saved: Saved, a: pd.DataFrame, b: pd.DataFrame) -> Restored:
    """The records go back in their former order, on which random draws and rounding depend."""
    found = recognised("a", a, saved.files), recognised("b", b, saved.files)
    graph = saved.calibration.graph
    pairs = Pairs.__new__(Pairs)  # its constructor reads a linker's output, which was done before
    pairs.a, pairs.b = found[0].file, found[1].file
    pairs.in_a, pairs.in_b = graph.a.record, graph.b.record
    pairs.scores, pairs.score_name = saved.scores, saved.score_name
    pairs.linker_probability, pairs.accepted = saved.linker_probability, saved.accepted
    pairs.side, pairs.levels = saved.side, ()
    pairs.notes = (*saved.notes, *found[0].notes, *found[1].notes)
    pairs._assume(saved.many)
    matches = Matches(pairs, saved.calibration, saved.links, saved.links_description)
    return Restored(pairs, matches, [" ".join(file.notes) for file in found if file.doubt])
