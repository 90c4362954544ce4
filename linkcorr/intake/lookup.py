"""Between the ids of pairs and their places among the candidates."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.candidates import Candidates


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


def id_names(pairs: Candidates) -> list[tuple[Hashable, Hashable]]:
    """The names under which a frame may hold the ids of pairs."""
    own = pairs.a.index.name, pairs.b.index.name
    return [names for names in (("a", "b"), own, ("id_a", "id_b")) if names[0] != names[1]]


def places_of_ids(pairs: Candidates, links: pd.MultiIndex | pd.DataFrame) -> Array:
    """The places of some links, each of which must be a candidate."""
    for names in id_names(pairs):
        if isinstance(links, pd.DataFrame) and set(names) <= set(links.columns):
            links = pd.MultiIndex.from_frame(links[list(names)])
    if not isinstance(links, pd.MultiIndex) or links.nlevels != 2:
        raise ValueError(
            "links must come from pairs.select, or be a MultiIndex of ids in a and b, or a frame "
            "with those in the columns 'a' and 'b'"
        )
    in_a = pairs.a.index.to_flat_index().get_indexer(links.get_level_values(0))
    in_b = pairs.b.index.to_flat_index().get_indexer(links.get_level_values(1))
    places = places_of(pairs, in_a, in_b)
    if (unknown := places < 0).any():
        raise ValueError(
            f"{unknown.sum():,} of the links are not among the candidate pairs, such as "
            f"{checks.examples(links[unknown])}"
        )
    return np.unique(places)
