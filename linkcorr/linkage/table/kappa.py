"""kappa: the share of a table's association that its wrong links keep.

A wrong link joins records that agree on the keys. If a variable is tied to the keys, the link
therefore tends to land in the right cell. kappa sums that up in one number: the slope of the wrong
links' departures from independence on those of the true matches.

Where the table has little association, that slope is mostly noise. Records that compete for one
candidate then say more: if they always agree on a variable, no wrong link can change the table.
Their agreement is the slope's prior mean, and its least value.
"""

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.linkage.table.smoothing import independent
from linkcorr.linkage.table.strata import Strata

_PRIOR_PRECISION = 25
"""A standard deviation of 0.2."""


def kappa(strata: Strata, wrong: Array, true: Array, blocks: Array | None) -> float:
    """From the flat tables of the wrong links and of the true matches, within some blocks."""
    layout = strata.layout
    chosen = slice(None) if blocks is None else blocks
    wrong, true = (layout.by_block(table)[chosen] + 1e-12 for table in (wrong, true))
    n_wrong, n_true = (table.sum(axis=(1, 2), keepdims=True) for table in (wrong, true))
    of_wrong = (wrong - independent(wrong)) / n_wrong
    of_true = (true - independent(true)) / n_true
    precision = n_wrong / (independent(true + wrong) / (n_true + n_wrong))

    # Weighted least squares through the origin, with a normal prior around the rivals' agreement.
    least = agreement_of_rivals(strata, blocks)
    products = (precision * of_wrong * of_true).sum() + _PRIOR_PRECISION * least
    squares = (precision * of_true**2).sum() + _PRIOR_PRECISION
    slope = products / squares
    return float(np.clip(slope, least, 1))


def agreement_of_rivals(strata: Strata, blocks: Array | None) -> float:
    """On the rows or on the columns, whichever is greater."""
    layout, graph = strata.layout, strata.graph
    kept = layout.in_blocks(blocks)[strata.cell]
    in_a, in_b = graph.a.record[kept], graph.b.record[kept]
    block = layout.block[strata.cell[kept]]
    return max(
        _agreement(layout.a.shown[layout.a.codes[in_a]], in_b, block),
        _agreement(layout.b.shown[layout.b.codes[in_b]], in_a, block),
        0.0,
    )


def _agreement(category: Array, candidate: Array, block: Array) -> float:
    """The chance-corrected agreement among different records that share a candidate.

    The arguments have one entry for each pair: the category of its record in one file (-1 to leave
    it out), its record in the other file, and its block.
    """
    category, candidate, block = (x[category >= 0] for x in (category, candidate, block))
    rivals = _others(candidate)
    if not rivals.any():
        return 0.0
    categories, contested = category.max() + 1, rivals > 0
    together = pd.factorize(candidate[contested] * categories + category[contested])[0]
    observed = _others(together).sum() / rivals.sum()
    in_the_block = _others(block * categories + category) / np.maximum(_others(block), 1)
    chance = np.average(in_the_block, weights=rivals)
    return float((observed - chance) / (1 - chance)) if chance < 1 else 0.0


def _others(key: Array) -> Array:
    """For each pair, how many other pairs have the same key."""
    return np.asarray(np.bincount(key)[key] - 1)
