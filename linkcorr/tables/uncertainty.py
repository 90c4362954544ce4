"""Standard errors and intervals for the true table of the linked records.

Both rest on the unbiased estimate, whose error has mean 0 and a known variance whatever the true
table is. So they hold for every method, and owe nothing to a prior.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import exprel

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance
from linkcorr.results.fixed_margins import FixedMargins
from linkcorr.results.grouping import Grouping
from linkcorr.results.intervals import score_reach
from linkcorr.tables.accuracy import Margin, effective, jeffreys_limits
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import (
    attenuation,
    chance_variance,
    frechet_bounds,
    margins,
    ratio,
    swap_rate,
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

    def of_blocks(self, places: Array) -> Self:
        """Some of the blocks by themselves."""
        fields = self.observed, self.q, self.size, self.kappa, self.usable
        observed, q, size, kappa, usable = (x[places] for x in fields)
        return type(self)(observed, q, size, kappa, usable, self.shared, self.loose)

    def summed(self, grouping: Grouping) -> Self:
        """The evidence on a table with merged categories, to which the same model applies."""
        return replace(self, observed=grouping.add_up(self.observed))

    @cached_property
    def cells(self) -> Cells:
        """The usable blocks."""
        return Cells.of_tables(
            self.observed[self.usable], effective(self.q, self.kappa)[self.usable]
        )

    @cached_property
    def _centre(self) -> Array:
        """The unbiased total, within the bounds that the margins set."""
        return np.clip(self.unbiased, *self._bounds.sum(axis=1))

    @cached_property
    def unbiased(self) -> Array:
        """The unbiased total (10), with the unusable blocks as observed."""
        return self.cells.unbiased.sum(axis=0) + self.observed[~self.usable].sum(axis=0)

    @cached_property
    def _bounds(self) -> Array:
        """The least and the most in each cell of each block."""
        return np.stack(frechet_bounds(*margins(self.observed)))

    @property
    def contradicts_q(self) -> bool:
        """Whether some cell holds far fewer links than the wrong links alone should put there."""
        return bool((self.unbiased < -5 * np.sqrt(self._variance) - 1e-6).any())

    @cached_property
    def _variance(self) -> Array:
        """The unbiased total's variance, with the uncertainty of q."""
        return self._noise[0] + self._q_reach(_ONE_SIGMA).max(axis=0) ** 2

    @property
    def _q_for_noise(self) -> Array:
        # An audit with no errors does not show that there are none: allow for one more.
        # kappa is not applied: it says that wrong links leave no bias, not that they add no noise.
        q = (self.q / (1 + 1 / self.size))[self.usable]
        return np.maximum(q, 1.01 / self.cells.n)

    @cached_property
    def _noise(self) -> tuple[Array, Array, Array]:
        """The unbiased total's variance, its slope in the true count, and one link's effect."""
        c = self.cells
        q = self._q_for_noise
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

    def _q_moves(self, level: float) -> Array:
        """The unbiased estimate's moves as q goes to its limits [limit, audit, row, column]."""
        c, q, size, kappa = self.cells, *(x[self.usable] for x in (self.q, self.size, self.kappa))
        a = np.maximum(attenuation(c.n, effective(jeffreys_limits(q, size, level), kappa)), 1e-9)
        moves = (c.observed - c.expected) * (1 / a - 1 / c.a)
        return moves.sum(axis=1, keepdims=True) if self.shared else moves

    def _q_reach(self, level: float) -> Array:
        """How far the unbiased total falls and rises as q moves to its limits."""
        moves = self._q_moves(level)
        reach = np.maximum([-moves.min(axis=0), moves.max(axis=0)], 0)
        return np.sqrt((reach**2).sum(axis=1))

    def covariance(self) -> Covariance:
        """The joint covariance of the unbiased total's cells, with the uncertainty of q."""
        c, cells = self.cells, self.unbiased.size
        d = c.unbiased - c.expected
        on_expected, on_d, on_d_squared = swap_coefficients(c.n, self._q_for_noise)
        noise = np.maximum(on_expected * c.expected + on_d * d, 0) / c.a**2
        swaps = FixedMargins(noise, c.r / c.n, c.s / c.n)
        number_of_swaps = Covariance.of((np.sqrt(on_d_squared) * d / c.a).reshape(-1, cells))
        at_low_q, at_high_q = self._q_moves(_ONE_SIGMA)
        audits = Covariance.of(((at_low_q - at_high_q) / 2).reshape(-1, cells))
        # The links of a block that passed through may as well be random.
        n, r, s = margins(self.observed[~self.usable & (self.observed.sum(axis=(1, 2)) > 1)])
        passed = FixedMargins(r * s / (n - 1), r / n, s / n)
        return swaps + number_of_swaps + audits + passed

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


def swap_coefficients(n: Array, q: Array) -> tuple[Array, Array, Array]:
    """Equation 14 for any linear function f of the table, as its three coefficients.

    With d = T - E, and g for f less its row and column means, the variance of sum(f T*) is

        sum(g^2 (first E + second d))  +  third sum(f d)^2.

    For a single cell this is `model.variance`, whose a and b these are.
    """
    a, log_a = attenuation(n, q), -2 * swap_rate(n, q) / (n - 1)
    first = -np.expm1(log_a * (2 - 2 / n)) * n / (n - 1)  # (1 - b) n / (n - 1)
    second = -a * log_a * exprel(log_a * (n - 2) / n)  # (a - b) n / (n - 2)
    third = a * a * np.expm1(-2 * log_a / n)  # b - a^2
    return first, second, third
