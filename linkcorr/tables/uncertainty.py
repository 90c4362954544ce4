"""Standard errors and intervals for the true table of the linked records.

Both rest on the unbiased estimate, whose error has mean 0 and a known variance whatever the true
table is. So they hold for every method, and owe nothing to a prior.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.results.intervals import score_reach
from linkcorr.tables.accuracy import Margin, effective, jeffreys_limits
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import (
    attenuation,
    chance_variance,
    frechet_bounds,
    margins,
    ratio,
    variance,
)

_ONE_SIGMA = 0.6827


@dataclass(frozen=True, eq=False)
class Evidence:
    """Observed blocks [block, row, column], and what is known of each one's q [block, 1, 1].

    ``size`` is that of an audit, and infinite for a stated q. ``shared`` says that one audit serves
    all blocks. ``usable`` [block] is false for blocks that pass through uncorrected. ``loose`` is
    as in `Accuracy`.
    """

    observed: Array
    q: Array
    size: Array
    kappa: Array
    usable: Array
    shared: bool
    loose: Margin | None

    def block(self, index: int) -> Self:
        """One block by itself."""
        fields = self.observed, self.q, self.size, self.kappa, self.usable
        observed, q, size, kappa, usable = (x[index : index + 1] for x in fields)
        return type(self)(observed, q, size, kappa, usable, self.shared, self.loose)

    @cached_property
    def cells(self) -> Cells:
        """The usable blocks."""
        return Cells.of_tables(
            self.observed[self.usable], effective(self.q, self.kappa)[self.usable]
        )

    @cached_property
    def _centre(self) -> Array:
        """The unbiased total, within the bounds that the margins set."""
        return np.clip(self._unbiased, *self._bounds.sum(axis=1))

    @cached_property
    def _unbiased(self) -> Array:
        return self.cells.unbiased.sum(axis=0) + self.observed[~self.usable].sum(axis=0)

    @cached_property
    def _bounds(self) -> Array:
        """The least and the most in each cell of each block."""
        return np.stack(frechet_bounds(*margins(self.observed)))

    @property
    def contradicts_q(self) -> bool:
        """Whether some cell holds far fewer links than the wrong links alone should put there."""
        return bool((self._unbiased < -5 * np.sqrt(self._variance) - 1e-6).any())

    @cached_property
    def _variance(self) -> Array:
        """The unbiased total's variance, with the uncertainty of q."""
        return self._noise[0] + self._q_reach(_ONE_SIGMA).max(axis=0) ** 2

    @cached_property
    def _noise(self) -> tuple[Array, Array, Array]:
        """The unbiased total's variance, its slope in the true count, and one link's effect."""
        c = self.cells
        # An audit with no errors does not show that there are none: allow for one more.
        # kappa is not applied: it says that wrong links leave no bias, not that they add no noise.
        q = (self.q / (1 + 1 / self.size))[self.usable]
        q = np.maximum(q, 1.01 / c.n)
        # Small blocks are all noise, so their variance is taken at a fit to all the blocks.
        excess = ratio((c.unbiased - c.expected).sum(axis=0), c.expected.sum(axis=0))
        t = c.feasible(np.where(c.expected * (1 - q) < 1, c.expected * (1 + excess), c.unbiased))
        t = np.stack([c.feasible(t - 1), t, c.feasible(t + 1)])
        below, at, above = variance(c.n, q, t, c.r, c.s) / c.a**2
        if self.loose:  # each wrong link redraws a category; the other margin spreads the change
            drawn, fixed = (c.s, c.r) if self.loose == "cols" else (c.r, c.s)
            drift = 2 * (1 - q) * drawn * (1 - drawn / c.n) * (fixed / c.n) ** 2
            below, at, above = below + drift, at + drift, above + drift
        total = at.sum(axis=0)
        slope = ratio((at * ratio(above - below, t[2] - t[0])).sum(axis=0), total)
        return total, slope, ratio((at / c.a).sum(axis=0), total)

    def _q_reach(self, level: float) -> Array:
        """How far the unbiased total falls and rises as q moves to its limits."""
        c, q, size, kappa = self.cells, *(x[self.usable] for x in (self.q, self.size, self.kappa))
        a = np.maximum(attenuation(c.n, effective(jeffreys_limits(q, size, level), kappa)), 1e-9)
        moves = (c.observed - c.expected) * (1 / a - 1 / c.a)
        if self.shared:
            moves = moves.sum(axis=1, keepdims=True)
        reach = np.maximum([-moves.min(axis=0), moves.max(axis=0)], 0)
        return np.sqrt((reach**2).sum(axis=1))

    def standard_error(self, estimate: Array) -> Array:
        """Noise, the uncertainty of q and the distance from the unbiased estimate, combined."""
        n, r, s = margins(self.observed)
        low, high = self._bounds.sum(axis=1)
        passed = chance_variance(np.maximum(n, 2), r, s)[~self.usable & (n > 1).ravel()].sum(axis=0)
        squares = self._variance + (estimate - self._centre) ** 2 + passed
        return np.minimum(np.sqrt(squares), np.maximum(estimate - low, high - estimate))

    def limits(self, estimate: Array, level: float) -> tuple[Array, Array]:
        """The interval of the unbiased estimate, widened to hold ``estimate``.

        Noise and the uncertainty of q are joined on each side as a root sum of squares (Zou and
        Donner 2008), which keeps the skew of a small audit.
        """
        noise, slope, link = self._noise
        reach = score_reach(noise, slope, level)
        # Counts are whole: where one link moves more often than the level allows, allow for it.
        reach = np.maximum(reach, link * (noise > (1 - level) * link**2))
        down, up = np.hypot(reach, self._q_reach(level))
        least, most = self._bounds
        low = self._centre - down + (least - self.observed)[~self.usable].sum(axis=0)
        high = self._centre + up + (most - self.observed)[~self.usable].sum(axis=0)
        limits = np.minimum(low, estimate), np.maximum(high, estimate)
        low, high = np.clip(limits, *self._bounds.sum(axis=1))
        return low, high
