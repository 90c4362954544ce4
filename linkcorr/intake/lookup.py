"""Between the ids of pairs and their places among the candidates."""

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array, as_pandas
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.columns import column_of
from linkcorr.intake.records import ids_of_file, positions


def ids_of(pairs: Candidates, places: Array | slice) -> pd.MultiIndex:
    """The ids of some pairs, in ``a`` and in ``b``."""
    levels = [pairs.a.index.to_flat_index(), pairs.b.index.to_flat_index()]
    codes = [pairs.in_a[places], pairs.in_b[places]]
    return pd.MultiIndex(levels, codes, names=["a", "b"], verify_integrity=False)


def places_of(pairs: Candidates, in_a: Array, in_b: Array) -> Array:
    """The place of each pair of records among the candidates, or -1."""
    known = pairs.in_a * np.int64(len(pairs.b)) + pairs.in_b  # which is sorted
    wanted = in_a * np.int64(len(pairs.b)) + in_b
    places = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
    return np.where((known[places] == wanted) & (in_a >= 0) & (in_b >= 0), places, -1)


def ids_in_columns(listed: pd.DataFrame, pairs: Candidates, name: str) -> pd.DataFrame:
    """A frame of some pairs with their ids in the columns a and b, wherever else it had them."""
    if listed.index.nlevels == 2 and column_of(listed, "a") is None:
        swapped = list(listed.index.names) == ["b", "a"]
        return listed.rename_axis(["b", "a"] if swapped else ["a", "b"]).reset_index()
    for names in (("a", "b"), (pairs.a.index.name, pairs.b.index.name), ("id_a", "id_b")):
        ids_a, ids_b = (column_of(listed, own) for own in names)
        if ids_a is not None and ids_b is not None and names[0] != names[1]:
            return listed.assign(a=ids_a, b=ids_b)
    raise ValueError(
        f"{name} needs the ids of each pair in the columns 'a' and 'b'; its columns are "
        f"{checks.examples(listed.columns, 40)}"
    )


def places_of_ids(pairs: Candidates, links: pd.MultiIndex | pd.DataFrame) -> Array:
    """The places of some links, each of which must be a candidate."""
    frame = pd.DataFrame(index=links) if isinstance(links, pd.Index) else as_pandas("links", links)
    ids = ids_in_columns(frame, pairs, "links=")
    records = (positions(ids_of_file(side, x), ids[side]) for side, x in pairs.files.items())
    places = places_of(pairs, *records)
    if (unknown := places < 0).any():
        raise ValueError(
            f"{unknown.sum():,} of the links are not among the candidate pairs, such as "
            f"{checks.examples(zip(ids.a[unknown], ids.b[unknown], strict=True))}"
        )
    return np.unique(places)
