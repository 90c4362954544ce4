"""Choosing links from the candidate pairs."""

from typing import Literal

import numpy as np

from linkcorr.common.checks import Array

Selection = Literal["all", "single", "random", "best", "one_to_one"]

DESCRIPTIONS: dict[Selection, str] = {
    "all": "every pair",
    "single": "the records with exactly one neighbour",
    "random": "one neighbour of each record, at random",
    "best": "the best-scoring neighbour of each record",
    "one_to_one": "pairs taken in order of score, each record at most once",
}


def choose(
    how: Selection, own: Array, other: Array, score: Array | None, rng: np.random.Generator
) -> Array:
    """The positions of the chosen pairs. ``own`` and ``other`` are the records of each pair."""
    if how == "all":
        return np.arange(len(own))
    if how == "single":
        return np.flatnonzero(np.bincount(own)[own] == 1)
    if how == "best" and score is None:
        raise ValueError('"best" needs a score for each pair; name its column with score')
    order = rng.permutation(len(own))  # ties are broken at random
    if how != "random" and score is not None:
        order = order[np.argsort(-score[order], kind="stable")]
    if how != "one_to_one":
        return np.sort(order[_first(own[order])])

    # Greedy matching: a pair that is the first choice of both its records is certain to be taken.
    chosen = []
    while len(order):
        taken = order[_first(own[order]) & _first(other[order])]
        chosen.append(taken)
        order = order[~np.isin(own[order], own[taken]) & ~np.isin(other[order], other[taken])]
    return np.sort(np.concatenate(chosen))


def _first(records: Array) -> Array:
    """True at the first appearance of each record."""
    first = np.zeros(len(records), dtype=bool)
    first[np.unique(records, return_index=True)[1]] = True
    return first
