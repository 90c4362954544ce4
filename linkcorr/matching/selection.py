"""Choosing links from the candidate pairs."""

from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.ends import End

Seed: TypeAlias = int | np.random.Generator | None
Selection = Literal["all", "single", "random", "best", "one_to_one"]

DESCRIPTIONS: dict[Selection, str] = {
    "all": "every pair",
    "single": "the records with exactly one neighbour",
    "random": "one neighbour of each record, at random",
    "best": "the best-scoring neighbour of each record",
    "one_to_one": "pairs taken in order of score, each record at most once",
}


def describe(how: Selection, scores: Array | None) -> str:
    """The links of a selection, in words."""
    if how == "one_to_one" and scores is None:
        return "pairs taken in random order, as they have no score, each record at most once"
    return DESCRIPTIONS[how]


def choose(how: Selection, own: End, other: End, score: Array | None, rng: Seed) -> Array:
    """The places of the chosen pairs, in rising order. Ties are broken at random."""
    pairs = len(own.record)
    if how == "all":
        return np.arange(pairs)
    if how == "single":
        return np.flatnonzero(~own.shared())
    if how == "best" and score is None:
        raise ValueError('"best" needs a score for each pair; name its column with score')

    order, chosen = np.random.default_rng(rng).permutation(pairs), np.zeros(pairs, dtype=bool)
    if how == "one_to_one" and score is not None:
        # Most links are the clear best of both their records. Only the rest need to be sorted.
        chosen = _is_clear_best(own, score) & _is_clear_best(other, score)
        settled = own.touches(chosen) | other.touches(chosen)
        order = order[~settled[order]]
    if how != "random" and score is not None:
        order = order[np.argsort(-score[order], kind="stable")]
    if how == "one_to_one":
        places = _greedy_matching(own.record[order], other.record[order])
    else:
        places = np.flatnonzero(~pd.Index(own.record[order]).duplicated())
    chosen[order[places]] = True
    return np.flatnonzero(chosen)


def _is_clear_best(end: End, score: Array) -> Array:
    """Whether each pair has a higher score than all the others of its record."""
    is_best = score == end.each(-end.least(-score))
    is_untied = np.bincount(end.record[is_best], minlength=end.size) == 1
    return np.asarray(is_best & end.each(is_untied))


def _greedy_matching(own: Array, other: Array) -> Array:
    """Go down the list, and take each pair whose records are both still free.

    One pass costs the same for every shape of graph. Rounds of array operations would not: a dense
    block or a long chain needs as many rounds as it has links.
    """
    own_is_linked = bytearray(int(own.max(initial=0)) + 1)
    other_is_linked = bytearray(int(other.max(initial=0)) + 1)
    taken = bytearray(len(own))
    for place, (i, j) in enumerate(zip(own.data, other.data, strict=True)):
        if not own_is_linked[i] and not other_is_linked[j]:
            own_is_linked[i] = other_is_linked[j] = taken[place] = True
    return np.flatnonzero(taken)
