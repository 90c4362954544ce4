"""The exchangeable linkage error model (thesis, sections 2.4 and 3.1).

Of n links each is correct with probability q. A cell with true count t, row total r and column
total s is observed as t*, and

    mean of t* = E + a (t - E),    where    E = r s / n    and    a = (n q - 1) / (n - 1).

The thesis writes this with n x n matrices. None is needed.
"""

import numpy as np
from scipy.special import exprel

from linkcorr.common.checks import Array, Numbers


def margins(tables: Array) -> tuple[Array, Array, Array]:
    """n, r and s of a table or a stack of tables, shaped to broadcast against the cells."""
    r, s = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    return r.sum(axis=-2, keepdims=True), r, s


def frechet_bounds(n: Numbers, r: Numbers, s: Numbers) -> tuple[Numbers, Numbers]:
    """L and U: the least and the most that a cell can hold, given its margins."""
    return np.maximum(r + s - n, 0), np.minimum(r, s)


def attenuation(n: Numbers, q: Numbers) -> Numbers:
    """a: the share of the association that survives the wrong links."""
    return (n * q - 1) / (n - 1)


def swap_rate(n: Numbers, q: Numbers) -> Numbers:
    """lambda: the mean number of random swaps that leaves a share q of links correct (B.35)."""
    return -(n - 1) / 2 * np.log1p(-n * (1 - q) / (n - 1)) + 0.0


def rescale(table: Numbers, expected: Numbers, k: Numbers) -> Numbers:
    """E + k (T - E). Every linear estimator has this form; k = 1 returns T exactly."""
    return table + (k - 1) * (table - expected)


def chance_variance(n: Numbers, r: Numbers, s: Numbers) -> Numbers:
    """The variance of a cell when links are made at random, which is hypergeometric."""
    return r * s * (n - r) * (n - s) / (n * n * (n - 1))


def swap_coefficients(n: Numbers, q: Numbers) -> tuple[Numbers, Numbers, Numbers]:
    """Equation 14 for any linear function f of the table, as its three coefficients.

    With d = T - E, and g for f less its row and column means, the variance of sum(f T*) is

        sum(g^2 (first E + second d))  +  third sum(f d)^2.

    They follow from a and b = a^(2 - 2/n), lose no digits at census size and have a limit at n = 2.
    """
    a, log_a = attenuation(n, q), -2 * swap_rate(n, q) / (n - 1)
    first = -np.expm1(log_a * (2 - 2 / n)) * n / (n - 1)  # (1 - b) n / (n - 1)
    second = -a * log_a * exprel(log_a * (n - 2) / n)  # (a - b) n / (n - 2)
    third = a * a * np.expm1(-2 * log_a / n)  # b - a^2
    return first, second, third


def variance(n: Numbers, q: Numbers, t: Numbers, r: Numbers, s: Numbers) -> Numbers:
    """Var(t*) (14): the seven printed terms, collected in powers of d = t - E."""
    first, second, third = swap_coefficients(n, q)
    d = t - r * s / n
    constant = first * (n - 1) / n * chance_variance(n, r, s)
    linear = second * (n - 2 * r) * (n - 2 * s) / n**2
    return np.maximum((third * d + linear) * d + constant, 0)


def ratio(numerator: Numbers, denominator: Numbers, otherwise: Numbers = 0.0) -> Array:
    """A quotient that is ``otherwise`` where the denominator is 0, as in an empty row."""
    zero = np.equal(denominator, 0)
    return np.where(zero, otherwise, numerator / np.where(zero, 1, denominator))


def cramers_v(tables: Array) -> Array:
    """Cramer's V of a table or a stack of tables; empty categories do not count."""
    n, r, s = margins(tables)
    phi2 = ratio((tables - r * s / n) ** 2, r * s).sum(axis=(-2, -1))
    categories = np.minimum((r > 0).sum(axis=(-2, -1)), (s > 0).sum(axis=(-2, -1)))
    return np.sqrt(ratio(phi2, categories - 1))
