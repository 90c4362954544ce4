"""The thesis's formulas as printed, in 60-digit arithmetic, to decide where R and linkcorr differ.

It shares no code with linkcorr, and none of its rearrangements. The functions have R's names and
arguments, and return floats.
"""

from collections.abc import Callable
from decimal import Decimal, localcontext
from functools import cache, wraps
from math import comb
from typing import Any

import numpy as np

from linkcorr.common.checks import Array

DIGITS = 60

PRIORS = ("proposed", "alternative1", "alternative2")


def _entrywise(formula: Callable[..., Any]) -> Callable[..., Array]:
    """Apply a formula for decimals to each entry of arrays of floats."""

    def at_one_entry(*numbers: float) -> float:
        return float(formula(*(Decimal(float(number)) for number in numbers)))

    @wraps(formula)
    def apply(*arguments: Any) -> Array:
        with localcontext(prec=DIGITS):
            return np.asarray(np.vectorize(at_one_entry, otypes=[float])(*arguments))

    return apply


def _require_6(n: Decimal, q: Decimal) -> None:
    if not 1 / n < q <= 1:
        raise ValueError("q is outside the range of equation 6")


@_entrywise
def lambdaExact(n: Decimal, q: Decimal) -> Decimal:
    """(B.35)"""
    _require_6(n, q)
    return (n - 1) / 2 * ((n - 1).ln() - (n * q - 1).ln())


def _variance(n: Decimal, q: Decimal, t: Decimal, r: Decimal, s: Decimal) -> Decimal:
    """(14); at n = 2, where it is 0/0, the variance of the one possible swap."""
    _require_6(n, q)
    if n == 2:
        return q * (1 - q) * (r * s - 2 * t) ** 2
    delta, power = (1 - q) / (n - 1), ((n * q - 1) / (n - 1)) ** (2 - 2 / n)
    others = (r - 1) * (s - 1)
    terms = (
        q * (1 - q) * t,
        delta * (1 - delta) * (r * s - t),
        -q * delta * 2 * t * (r + s - 2),
        (2 * q / (n - 1) + (1 - 2 / (n - 1)) * power - q**2 - delta**2) * t * (t - 1),
        ((n - 3) / (n - 1) * (q**2 - power) + delta**2) / (n - 2) * 2 * t * (others - (t - 1)),
        -(delta**2) * (r * s - 2 * t) * (r + s - 2),
        ((power - q**2) / (n - 1) + delta**2)
        / (n - 2)
        * (r * s * others - 2 * t * (2 * others - (t - 1))),
    )
    return sum(terms, Decimal(0))


var_fun = _entrywise(_variance)


def _clipped(numerator: Decimal, denominator: Decimal) -> Decimal:
    """1 - a fraction, within [0, 1]. With no denominator the choice has no effect, and is 0."""
    if denominator == 0:
        return Decimal(0)
    return min(max(1 - numerator / denominator, Decimal(0)), Decimal(1))


@_entrywise
def v_opt_fun(n: Decimal, q: Decimal, t: Decimal, r: Decimal, s: Decimal) -> Decimal:
    """(16)"""
    scale = ((n - 1) ** 2 - (n * q - 1) ** 2) * (r * s - n * t) ** 2
    return _clipped(n**2 * (n - 1) ** 2 * _variance(n, q, t, r, s), scale)


@_entrywise
def u_opt_fun(n: Decimal, q: Decimal, t: Decimal, r: Decimal, s: Decimal) -> Decimal:
    """(A.33)"""
    scale = (n * q - 1) * (1 - q) ** 2 * (r * s - n * t) ** 2
    return _clipped((n - 1) ** 2 * _variance(n, q, t, r, s), scale)


@_entrywise
def v_prag_fun(n: Decimal, q: Decimal) -> Decimal:
    """(17)"""
    _require_6(n, q)
    return 1 / (1 + ((n - 1) / (n * q - 1)) ** 2)


@_entrywise
def u_prag_fun(n: Decimal, q: Decimal) -> Decimal:
    """(A.34)"""
    _require_6(n, q)
    return 1 / (1 + (n - 1) / (n * q - 1))


@_entrywise
def _regularised(n: Decimal, q: Decimal, nu: Decimal, t: Decimal, rs: Decimal, variant: int) -> Any:
    """y' M z, where M has the eigenvalue 1 along u and, across u, that of (15) or (A.30)."""
    _require_6(n, q)
    across = q - (1 - q) / (n - 1)  # the eigenvalue of Q, from (4)
    m = across / (nu * across**2 + 1 - nu) if variant == 1 else 1 / (nu * across + 1 - nu)
    return m * t + (1 - m) * rs / n


def reg_est1(n: int, q: float, Yg: Array, v: Any, Zstar: Array, variant: int = 1) -> Array:
    """(15)"""
    return _regularised(n, q, v, Yg.T @ Zstar, np.outer(Yg.sum(0), Zstar.sum(0)), variant)


def reg_est2(n: int, q: float, Yg: Array, mu: Any, Zstar: Array) -> Array:
    """(A.30)"""
    return reg_est1(n, q, Yg, mu, Zstar, variant=2)


def reg_est_opt1(n: int, q: float, n_cat1: int, n_cat2: int, *rest: Any) -> Array:
    """(15)"""
    return reg_est1(n, q, *rest)


def reg_est_opt2(n: int, q: float, n_cat1: int, n_cat2: int, *rest: Any) -> Array:
    """(A.30)"""
    return reg_est2(n, q, *rest)


def _swaps(n: Any, r: Any, s: Any, t: Any) -> tuple[Decimal, ...]:
    """The shares of all swaps that lower, keep and raise the cell (24, 25, 23)."""
    down, up, every = t * (n - r - s + t), (r - t) * (s - t), Decimal(n * (n - 1)) / 2
    return down / every, (every - down - up) / every, up / every


minus_fun = _entrywise(lambda *cell: _swaps(*cell)[0])
equal_fun = _entrywise(lambda *cell: _swaps(*cell)[1])
plus_fun = _entrywise(lambda *cell: _swaps(*cell)[2])


def _weights(prior: str, n: int, r: int, s: int, observed: int, upper: int, t: range) -> Array:
    """(18), (19) and (21) as whole numbers, up to a constant."""
    formula: Callable[[int], int] = {
        "alternative1": lambda k: 1,
        "proposed": lambda k: comb(r, k) * comb(n - r, s - k),
        "alternative2": lambda k: comb(upper, k) * observed**k * (upper - observed) ** (upper - k),
    }[prior]
    return np.array([+Decimal(formula(k)) for k in t])


def _scaled(weights: Array) -> Array:
    """To a sum of 1, unless all are 0."""
    if weights.any():
        weights = weights / weights.sum()
    return weights.astype(float)


def prior_fun(n: int, r: int, s: int, t: Any) -> Array:
    """(19)"""
    return _scaled(_weights("proposed", int(n), int(r), int(s), 0, 0, _run(t)))


def alt_prior_fun(U: int, t_obs: int, t: Any) -> Array:
    """(21)"""
    return _scaled(_weights("alternative2", 0, 0, 0, int(t_obs), int(U), _run(t)))


def multiply_P_prob(n: int, t_obs: int, r: int, s: int, P: Array, t_star: Any, prior: str) -> Array:
    """(D.38)"""
    t = _run(t_star)
    weights = _weights(prior, int(n), int(r), int(s), int(t_obs), t[-1], t)
    return np.array([_scaled(np.array([Decimal(p) for p in row]) * weights) for row in P]).T


def _run(t: Any) -> range:
    return range(int(np.min(t)), int(np.max(t)) + 1)


@cache
def _posteriors(
    n: int, rate: float, r: int, s: int, observed: int, window: int | None
) -> tuple[range, dict[str, Array]]:
    """(27), with the likelihood from the whole series (22) in the matrix A of (D.36)."""
    t = range(max(r + s - n, 0), min(r, s) + 1)
    if window is not None and len(t) > 2 * window + 1:
        t = range(max(t[0], observed - window), min(t[-1], observed + window) + 1)
    with localcontext(prec=DIGITS):
        columns = np.array([_swaps(n, r, s, k) for k in t])
        columns[0, 0] = columns[-1, 2] = Decimal(0)
        down, same, up = (columns / columns.sum(axis=1, keepdims=True)).T
        row = np.array([Decimal(k == observed) for k in t])  # a row of A^d
        weight, d = (-Decimal(rate)).exp(), 0
        likelihood = weight * row
        while d < rate or weight > Decimal("1e-30"):
            d += 1
            row = same * row + up * np.roll(row, -1) + down * np.roll(row, 1)
            weight *= Decimal(rate) / d
            likelihood += weight * row
        return t, {
            prior: _scaled(likelihood * _weights(prior, n, r, s, observed, t[-1], t))
            for prior in PRIORS
        }


def rev_probabilities_fun(
    n: int, lambda_: float, freq: Array, R: Array, S: Array, window: int | None = 19
) -> dict[str, Array]:
    """(27) for each cell."""
    shape = (int(np.minimum(R, S).max()) + 1, 2, *freq.shape)
    result = {prior: np.full(shape, np.nan) for prior in PRIORS}
    for i, j in np.ndindex(freq.shape):
        t, laws = _posteriors(int(n), lambda_, int(R[i, j]), int(S[i, j]), int(freq[i, j]), window)
        for prior, law in laws.items():
            result[prior][: len(t), :, i, j] = np.column_stack([t, law])
    return result


def expected_values_fun(n_cat1: int, n_cat2: int, probabilities: Array) -> Array:
    """(28). Its terms are not negative, so floats lose nothing."""
    return np.asarray(np.nansum(probabilities.prod(axis=1), axis=0))
