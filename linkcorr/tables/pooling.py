"""The adaptive estimates of blocks, made to add up to a good total."""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import ratio, variance
from linkcorr.tables.raking import KnownMargin, rake

_CHANCE_PER_CELL = 2
"""Noise alone gives each cell a squared standardised gap of 1. Up to twice that is let pass."""


def pool(blocks: Cells, estimates: Array) -> Array:
    """Remove the bias that the estimates of many small blocks share.

    Each block is shrunk on its own evidence, and these errors add up in the total. Once the total
    is further from the unbiased total than noise explains, it moves there by a James-Stein factor,
    and the blocks follow in proportion, each keeping its margins.
    """
    if len(estimates) < 2:
        return estimates
    total = estimates.sum(axis=0)
    gap = blocks.unbiased.sum(axis=0) - total
    noise = variance(blocks.n, blocks.q, estimates, blocks.r, blocks.s) / blocks.a**2
    total_noise = noise.sum(axis=0)
    chi2 = ratio(gap**2, total_noise).sum()
    chance = _CHANCE_PER_CELL * np.count_nonzero(total_noise)
    if chi2 <= chance:
        return estimates
    target = rake(total + (1 - chance / chi2) * gap, blocks.r.sum(axis=0), blocks.s.sum(axis=0))

    movable = np.ravel(blocks.q < 1)  # a block with no wrong links stays as it is
    rest = np.maximum(target - estimates[~movable].sum(axis=0), 0)
    of_blocks = KnownMargin(rest, lambda tables: tables.sum(axis=0), lambda factors: factors)
    pooled = estimates.copy()
    pooled[movable] = rake(estimates[movable], blocks.r[movable], blocks.s[movable], [of_blocks])
    return pooled
