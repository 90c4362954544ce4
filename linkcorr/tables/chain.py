"""One cell under random swaps: a birth-death chain (thesis, section 3.3.2 and appendix D).

Its transition probabilities come from the Poisson-weighted series (22). Every term of that is
non-negative, so small probabilities keep their digits, which they lose in the eigen-decomposition
(D.39).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import gammaln, xlogy

from linkcorr.common.checks import Array, Numbers
from linkcorr.tables.model import frechet_bounds

THESIS_N = 300
THESIS_WINDOW = 19
"""The thesis considers true counts within this distance of the observed one, at its n of 300."""

_CACHE_ENTRIES = 2**14


def step_up(n: Numbers, r: Numbers, s: Numbers, t: Numbers) -> Numbers:
    """Pr(+ | t): one swap adds a link to the cell (23)."""
    return 2 * (r - t) * (s - t) / (n * (n - 1))


def step_down(n: Numbers, r: Numbers, s: Numbers, t: Numbers) -> Numbers:
    """Pr(- | t): one swap takes a link from the cell (24)."""
    return 2 * t * (n - r - s + t) / (n * (n - 1))


def stay(n: Numbers, r: Numbers, s: Numbers, t: Numbers) -> Numbers:
    """Pr(= | t): one swap leaves the cell as it is (25)."""
    return 1 - step_up(n, r, s, t) - step_down(n, r, s, t)


@dataclass(frozen=True)
class Chains:
    """The chains of many cells. Each field has one entry a cell.

    A chain makes Poisson(``rate``) swaps on the states from ``low`` to ``high``. ``count`` is the
    state that is known: the last for `likelihood`, the first for `distribution`.
    """

    n: Array
    rate: Array
    r: Array
    s: Array
    count: Array
    low: Array
    high: Array

    @classmethod
    def of(
        cls,
        n: Numbers,
        rate: Numbers,
        r: Numbers,
        s: Numbers,
        count: Numbers,
        window: int | None = None,
    ) -> Self:
        """Chains on the Frechet interval, cut to count +- window if longer (section 4.1)."""
        n, rate, r, s, count = (
            x.astype(float).ravel() for x in np.broadcast_arrays(n, rate, r, s, count)
        )
        low, high = frechet_bounds(n, r, s)
        if window is not None:
            reach = np.where(high - low > 2 * window, window, np.inf)
            low, high = np.maximum(low, count - reach), np.minimum(high, count + reach)
        return cls(n, rate, r, s, count, low, high)

    def __getitem__(self, cells: Array) -> Self:
        fields = self.n, self.rate, self.r, self.s, self.count, self.low, self.high
        return type(self)(*(field[cells] for field in fields))

    def within(self, low: Array, high: Array) -> Self:
        """The same chains on no more states than it takes to reach from ``low`` to ``high``."""
        low, high = np.maximum(self.low, np.floor(low)), np.minimum(self.high, np.ceil(high))
        return replace(self, low=low, high=high)

    @property
    def width(self) -> Array:
        """The number of states."""
        return self.high - self.low + 1

    @property
    def uncut(self) -> Array:
        """Whether the states are the whole Frechet interval."""
        low, high = frechet_bounds(self.n, self.r, self.s)
        return (self.low == low) & (self.high == high)

    @cached_property
    def moves(self) -> Array:
        """A bound on the mean number of swaps that change the cell: the length of its series."""
        ends = np.stack([self.low, self.high])
        return self.rate * (1 - stay(self.n, self.r, self.s, ends)).max(axis=0)

    @cached_property
    def states(self) -> Array:
        """The states, indexed [state, cell]. Short chains repeat their last one."""
        return np.minimum(self.low + np.arange(self.width.max())[:, None], self.high)

    @cached_property
    def inside(self) -> Array:
        """False where `states` only repeats."""
        return np.arange(len(self.states))[:, None] < self.width

    def groups(self) -> Iterator[tuple[Array, Self]]:
        """Positions and chains of groups with series of like length, each fitting the cache."""
        order = np.argsort(-self.moves)
        while len(order):
            widest = np.maximum.accumulate(self.width[order[:_CACHE_ENTRIES]])
            size = max(np.count_nonzero(widest * np.arange(len(widest)) < _CACHE_ENTRIES), 1)
            yield order[:size], self[order[:size]]
            order = order[size:]

    @cached_property
    def _steps(self) -> tuple[Array, Array, Array]:
        """The matrix A (D.36), its edge columns rescaled to sum to 1, and their sums before."""
        t = self.states
        up, down = step_up(self.n, self.r, self.s, t), step_down(self.n, self.r, self.s, t)
        can_rise, can_fall = t < self.high, (t > self.low) & self.inside
        kept = np.maximum(1 - up * ~can_rise - down * (t == self.low), np.finfo(float).tiny)
        return up * can_rise / kept, down * can_fall / kept, kept

    def likelihood(self) -> Array:
        """Pr(t* = count | t) for each state t (22)."""
        return self._series(backward=True)

    def distribution(self) -> Array:
        """Pr(t* | t = count) for each state t* (22)."""
        return self._series(backward=False)

    def stationary_posterior(self) -> Array:
        """The likelihood times the hypergeometric law (19), up to a constant.

        That law is stationary and the chain reversible, so the product is the distribution after
        a start at t*. In this form it cannot underflow, however far t* lies in the law's tail.
        """
        return self.distribution() / self._steps[2]

    def _series(self, *, backward: bool) -> Array:
        """Sum (22) by Horner's rule, leaving out the swaps that cannot change any cell."""
        up, down, _ = self._steps
        width, cells = up.shape
        # After 20 width^2 moves a chain has forgotten its start, to within rounding.
        rate = self.rate / np.maximum(self.moves / (1000 + 20 * self.width**2), 1)
        mean = max((rate * (up + down)).max(), 1e-300)
        up, down = up * (rate / mean), down * (rate / mean)
        same = np.maximum(1 - up - down, 0)
        if not backward:
            down, up = np.roll(up, 1, axis=0), np.roll(down, -1, axis=0)
        band = np.stack([down, same, up])

        d = np.arange(int(mean + 8 * np.sqrt(mean) + 14), -1, -1)
        weights = np.exp(xlogy(d, mean) - mean - gammaln(d + 1))
        known = ((self.count - self.low + 1) * cells).astype(np.intp) + np.arange(cells)
        old, new = (_Padded(width, cells) for _ in range(2))
        for weight in weights.tolist():
            np.einsum("kij,kij->ij", band, old.neighbours, out=new.values)
            new.flat[known] += weight
            old, new = new, old
        return old.values


class _Padded:
    """Values by state and cell between two rows of zeros, with a view of each one's neighbours."""

    def __init__(self, width: int, cells: int) -> None:
        rows = np.zeros((width + 2, cells))
        self.flat, self.values = rows.ravel(), rows[1:-1]
        strides = (rows.strides[0], *rows.strides)
        self.neighbours: Array = np.ndarray((3, width, cells), buffer=rows, strides=strides)
