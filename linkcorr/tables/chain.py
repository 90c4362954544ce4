"""One cell under random swaps: a birth-death chain (thesis, section 3.3.2 and appendix D).

Its transition probabilities come from the Poisson-weighted series (22). Every term of that is
non-negative, so small probabilities keep their digits, which they lose in the eigen-decomposition
(D.39).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln, xlogy

from linkcorr.common.checks import Array, Numbers
from linkcorr.tables.model import frechet_bounds

THESIS_N = 300
THESIS_WINDOW = 19
"""The thesis considers true counts within this distance of the observed one, at its n of 300."""

_CACHE_ENTRIES = 2**16
"""States of all the chains that are run together. More would not fit the processor's cache."""

_LEAST_WIDTH = 16
"""Narrower chains are run with those of this width."""

# A series ends this many standard deviations and this many terms past its Poisson mean.
_TAIL_SD, _TAIL_TERMS = 8, 14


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
    state that is known: the last for `likelihood`, the first for `distribution`. ``upper`` is U' in
    (21), which stays when `within` leaves out unlikely states.
    """

    n: Array
    rate: Array
    r: Array
    s: Array
    count: Array
    low: Array
    high: Array
    upper: Array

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
        return cls(n, rate, r, s, count, low, high, high)

    def __getitem__(self, cells: Array) -> Self:
        fields = self.n, self.rate, self.r, self.s, self.count, self.low, self.high, self.upper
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
        """Positions and chains of groups that are run together.

        Each chain costs as much as the widest and the longest of its group, so a group holds chains
        of like width and like moves.
        """
        width_class = np.ceil(2 * np.log2(np.maximum(self.width, _LEAST_WIDTH)))  # two a doubling
        for each in np.unique(width_class):
            alike = np.flatnonzero(width_class == each)
            alike = alike[np.argsort(self.moves[alike])]
            parts = ceil(len(alike) * self.width[alike].max() / _CACHE_ENTRIES)
            for group in np.array_split(alike, min(parts, len(alike))):
                yield group, self[group]

    def likelihood(self) -> Array:
        """Pr(t* = count | t) for each state t (22)."""
        matrix, mean, _ = self._transitions()
        return self._series(matrix, mean)

    def distribution(self) -> Array:
        """Pr(t* | t = count) for each state t* (22)."""
        matrix, mean, _ = self._transitions()
        return self._series(matrix.T, mean)

    def stationary_posterior(self) -> Array:
        """The likelihood times the hypergeometric law (19), up to a constant.

        That law is stationary and the chain reversible, so the product is the distribution after
        a start at t*. In this form it cannot underflow, however far t* lies in the law's tail.
        """
        matrix, mean, kept = self._transitions()
        return self._series(matrix.T, mean) / kept

    def _transitions(self) -> tuple[sparse.dia_array, float, Array]:
        """The matrix A (D.36) on all the states, the mean number of swaps, and the chance kept.

        A step out of the window is dropped, and those that are kept are rescaled. The swaps are
        fewer than in the thesis, and each is more likely to move a cell: the process is the same.
        """
        t = self.states
        up, down = step_up(self.n, self.r, self.s, t), step_down(self.n, self.r, self.s, t)
        leaves = np.where(t == self.high, up, 0) + np.where(t == self.low, down, 0)
        kept = np.maximum(1 - leaves, np.finfo(float).tiny)
        # After 20 width^2 moves a chain has forgotten its start, to within rounding.
        rate = self.rate / np.maximum(self.moves / (1000 + 20 * self.width**2), 1)
        up = rate * np.where(t < self.high, up, 0) / kept
        down = rate * np.where((t > self.low) & self.inside, down, 0) / kept

        mean, cells = max((up + down).max(), 1e-300), len(rate)
        # SciPy holds the entries of a diagonal by their column, which is the state that is entered.
        diagonals = np.roll(down, -1, 0), np.maximum(mean - up - down, 0), np.roll(up, 1, 0)
        entries = np.reshape(diagonals, (3, -1)) / mean
        return sparse.dia_array((entries, [-cells, 0, cells]), (t.size, t.size)), mean, kept

    def _series(self, matrix: sparse.dia_array, mean: float) -> Array:
        """The sum over d of Poisson(d; mean) A^d e (22), by Horner's rule. e is 1 at ``count``."""
        d = np.arange(int(mean + _TAIL_SD * np.sqrt(mean) + _TAIL_TERMS) + 1)
        poisson = np.exp(xlogy(d, mean) - mean - gammaln(d + 1))
        e = np.flatnonzero((self.states == self.count) & self.inside)
        total = np.zeros(self.states.size)
        for weight in poisson[::-1]:
            total = matrix @ total
            total[e] += weight
        return total.reshape(self.states.shape)
