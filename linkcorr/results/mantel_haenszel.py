"""Mantel and Haenszel's (1959) ratios over a stack of 2 x 2 tables.

                 event   no event
    group          a         b         n1
    reference      c         d         n0         n = n1 + n0

Each ratio is sum(R) / sum(S) over the strata, and with one stratum it is the crude ratio. The odds
ratio has R = a d / n and S = b c / n. The risk ratio has n1 in place of b, and n0 in place of d.

A ``stack`` is [group, stratum, event or not], and its group 0 is the reference. An unbiased
estimate of a cell can be negative.
"""

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.results.estimate import reciprocal


def ratio(stack: Array, of_risks: bool) -> Array:
    """The estimate: 0, infinite or NaN if a sum is not positive."""
    r, s = np.maximum(_terms(stack, of_risks).sum(axis=2), 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return r / s


def log_slopes(stack: Array, of_risks: bool) -> sparse.csr_array:
    """The derivatives [ratio, cell of the stack] of log sum(R) - log sum(S)."""
    a, b, c, d = _fourfold(stack)
    r, s = terms = _terms(stack, of_risks)
    per_r, per_s = reciprocal(terms.sum(axis=2, keepdims=True))
    zero = np.zeros(a.shape)
    of_nr = np.stack([c + d, zero, a, a] if of_risks else [d, zero, zero, a])
    of_ns = np.stack([c, c, a + b, zero] if of_risks else [zero, c, b, zero])
    slopes = ((of_nr - r) * per_r - (of_ns - s) * per_s) * reciprocal(a + b + c + d)
    own_ratio = np.indices(slopes.shape)[1]
    own_cell = _fourfold(np.arange(stack.size).reshape(stack.shape))
    return sparse.csr_array((slopes.ravel(), (own_ratio.ravel(), own_cell.ravel())))


def log_variance(stack: Array, of_risks: bool) -> Array:
    """The sampling variance of the ratio's logarithm, for counts."""
    a, b, c, d = _fourfold(stack)
    r, s = terms = _terms(stack, of_risks)
    per_r, per_s = reciprocal(terms.sum(axis=2, keepdims=True))
    per_n = reciprocal(a + b + c + d)
    if of_risks:  # Greenland and Robins (1985)
        parts = ((a + b) * (c + d) * (a + c) * per_n - a * c) * per_n * per_r * per_s
    else:  # Robins, Breslow and Greenland (1986). For one stratum it is 1/a + 1/b + 1/c + 1/d.
        p = np.clip((a + d) * per_n, 0, 1)
        parts = (p * per_r + (1 - p) * per_s) * (r * per_r + s * per_s) / 2
    return np.maximum(parts.sum(axis=1), 0)


def _fourfold(stack: Array) -> Array:
    """a, b, c and d, each [ratio, stratum]."""
    group, reference = np.broadcast_arrays(stack[1:], stack[0])
    return np.stack([group[..., 0], group[..., 1], reference[..., 0], reference[..., 1]])


def _terms(stack: Array, of_risks: bool) -> Array:
    """R and S."""
    a, b, c, d = _fourfold(stack)
    products = [a * (c + d), c * (a + b)] if of_risks else [a * d, b * c]
    return np.stack(products) * reciprocal(a + b + c + d)
