"""The adaptive estimates of blocks, made to add up to a good total."""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import ratio, variance
from linkcorr.tables.raking import rake


def pool(blocks: Cells, estimates: Array) -> Array:
    """Remove the bias that the estimates of many small blocks share.

    Each block is shrunk on its own evidence, and these errors add up in the total. Once the total
    is further from the unbiased total than noise explains, it moves there by a James-Stein factor,
    and the blocks follow in proportion, each keeping its margins.
    """
    if len(estimates) < 2:
        return estimates
    c, total = blocks, estimates.sum(axis=0)
    gap = c.unbiased.sum(axis=0) - total
    noise = (variance(c.n, c.q, estimates, c.r, c.s) / c.a**2).sum(axis=0)
    chi2, allowance = ratio(gap**2, noise).sum(), 2 * np.count_nonzero(noise)
    if chi2 <= allowance:
        return estimates
    target = rake(total + (1 - allowance / chi2) * gap, c.r.sum(axis=0), c.s.sum(axis=0))
    uncertain = (c.q < 1).ravel()
    target = np.maximum(target - estimates[~uncertain].sum(axis=0), 0)
    fit, r, s = estimates[uncertain], c.r[uncertain], c.s[uncertain]
    for _ in range(60):
        for axis, wanted in ((0, target), (2, r), (1, s)):
            fit = fit * ratio(wanted, fit.sum(axis=axis, keepdims=True))
    pooled = estimates.copy()
    pooled[uncertain] = rake(fit, r, s)
    return pooled
