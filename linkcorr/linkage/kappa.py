"""How far a variable is tied to the linking keys, measured without labels.

A wrong link joins records that agree on the keys. If they therefore agree on a table variable too,
the link lands in the right cell, and correcting for it would do harm. Records of one file that
share a candidate in the other are just such records, so their agreement shows how often it happens.
"""

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array


def kappa(values: Array, candidate: Array, block: Array) -> float:
    """The chance-corrected agreement among different records that share a candidate.

    The arguments have one entry for each pair: the category of its record in one file (-1 to leave
    it out), its record in the other file, and its block. NaN if no candidate is shared.
    """
    values, candidate, block = (x[values >= 0] for x in (values, candidate, block))
    rivals = _alike(candidate) - 1
    if not rivals.any():
        return np.nan
    observed = (_alike(candidate, values) - 1).sum() / rivals.sum()
    chance = np.average(
        (_alike(block, values) - 1) / np.maximum(_alike(block) - 1, 1), weights=rivals
    )
    return float((observed - chance) / (1 - chance)) if chance < 1 else 0.0


def _alike(first: Array, second: Array | None = None) -> Array:
    """For each pair, how many pairs have the same keys."""
    key = first if second is None else pd.factorize(first * (second.max() + 1) + second)[0]
    return np.asarray(np.bincount(key)[key])
