"""One cell under random swaps: a birth-death chain (thesis, section 3.3.2 and appendix D).

Its transition probabilities come from the Poisson-weighted series (22). Every term of that is
non-negative, so small probabilities keep their digits, which they lose in the eigen-decomposition
(D.39).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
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

    @cached_property
    def _steps(self) -> "_Steps":
        """The matrix A (D.36). A step out of the window is dropped, and the rest rescaled."""
        t = self.states
        up, down = step_up(self.n, self.r, self.s, t), step_down(self.n, self.r, self.s, t)
        leaves = np.where(t == self.high, up, 0) + np.where(t == self.low, down, 0)
        kept = np.maximum(1 - leaves, np.finfo(float).tiny)
        up = np.where(t < self.high, up, 0)
        down = np.where((t > self.low) & self.inside, down, 0)
        return _Steps(up / kept, down / kept, kept)

    def likelihood(self) -> Array:
        """Pr(t* = count | t) for each state t (22)."""
        down, same, up, mean = self._moves_only()
        return self._series(np.stack([down, same, up]), mean)

    def distribution(self) -> Array:
        """Pr(t* | t = count) for each state t* (22)."""
        down, same, up, mean = self._moves_only()
        from_below, from_above = np.roll(up, 1, axis=0), np.roll(down, -1, axis=0)
        return self._series(np.stack([from_below, same, from_above]), mean)

    def stationary_posterior(self) -> Array:
        """The likelihood times the hypergeometric law (19), up to a constant.

        That law is stationary and the chain reversible, so the product is the distribution after
        a start at t*. In this form it cannot underflow, however far t* lies in the law's tail.
        """
        return self.distribution() / self._steps.kept

    def _moves_only(self) -> tuple[Array, Array, Array, float]:
        """The same process with fewer swaps, each more likely to move a cell.

        Returns the chances of a step down, of none and of a step up, and the mean number of swaps.
        """
        # After 20 width^2 moves a chain has forgotten its start, to within rounding.
        enough = 1000 + 20 * self.width**2
        rate = self.rate / np.maximum(self.moves / enough, 1)
        up, down = self._steps.up, self._steps.down
        mean = max((rate * (up + down)).max(), 1e-300)
        up, down = up * (rate / mean), down * (rate / mean)
        return down, np.maximum(1 - up - down, 0), up, mean

    def _series(self, diagonals: Array, mean: float) -> Array:
        """The sum over d of Poisson(d; mean) A^d e (22), by Horner's rule.

        A has the three ``diagonals``, and e is 1 at ``count`` and 0 elsewhere.
        """
        _, width, cells = diagonals.shape
        d = np.arange(int(mean + _TAIL_SD * np.sqrt(mean) + _TAIL_TERMS) + 1)
        poisson = np.exp(xlogy(d, mean) - mean - gammaln(d + 1))
        state = (self.count - self.low).astype(np.intp)
        e = np.ravel_multi_index((state, np.arange(cells)), (width, cells))

        old, new = _Padded(width, cells), _Padded(width, cells)
        for weight in reversed(poisson.tolist()):
            np.einsum("kij,kij->ij", diagonals, old.neighbours, out=new.values)
            np.add.at(new.values.ravel(), e, weight)
            old, new = new, old
        return old.values


class _Steps(NamedTuple):
    """The chances of a step up and down, and the chance that was kept of those of all steps."""

    up: Array
    down: Array
    kept: Array


class _Padded:
    """``values`` by state and cell, and a view of them at the state below, the same, and above."""

    def __init__(self, width: int, cells: int) -> None:
        padded = np.zeros((width + 2, cells))
        self.values = padded[1:-1]
        self.neighbours = sliding_window_view(padded, (width, cells))[:, 0]
