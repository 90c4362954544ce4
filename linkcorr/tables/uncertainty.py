"""Standard errors and intervals for the true table of the linked records.

Both rest on the unbiased estimate, whose error has mean 0 and a known variance whatever the true
table is. So they hold for every method, and owe nothing to a prior.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from linkcorr.common import checks
from linkcorr.common.checks import Array, Numbers
from linkcorr.results.covariance import Covariance, Grouping
from linkcorr.results.intervals import ONE_SIGMA, score_reach
from linkcorr.tables.accuracy import Accuracy, effective, jeffreys_limits, overall
from linkcorr.tables.cells import Cells
from linkcorr.tables.fixed_margins import FixedMargins
from linkcorr.tables.model import (
    attenuation,
    chance_variance,
    frechet_bounds,
    margins,
    ratio,
    swap_coefficients,
    variance,
)

_CONTRADICTION = 5
"""Standard errors below 0 at which an unbiased estimate contradicts q."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """Observed blocks [block, row, column], and what is known of each one's q.

    ``shared`` says that one audit serves all blocks, and ``alone`` that the table has no blocks.
    """

    observed: Array
    accuracies: Sequence[Accuracy]
    shared: bool
    alone: bool

    def of_blocks(self, places: Array) -> Self:
        """Some of the blocks by themselves."""
        accuracies = [self.accuracies[place] for place in places]
        return replace(self, observed=self.observed[places], accuracies=accuracies)

    def summed(self, grouping: Grouping) -> Self:
        """The evidence on a table with merged categories, to which the same model applies."""
        return replace(self, observed=grouping.add_up(self.observed))

    @cached_property
    def accuracy(self) -> Accuracy:
        """Of all the links."""
        return overall(self.accuracies, self.observed.sum(axis=(1, 2)), shared=self.shared)

    @cached_property
    def usable(self) -> Array:
        """False for the blocks that pass through uncorrected."""
        n = self.observed.sum(axis=(1, 2))
        q = np.array([effective(x.q, x.kappa) for x in self.accuracies])
        if self.alone:
            checks.link_probability(q[0], n[0])
        # In a smaller block, chance alone explains over half of the correct links.
        return np.asarray((n >= 2) & (self.alone | (n * q >= 2 - q)))

    @cached_property
    def _known(self) -> Array:
        """q, the size of its audit and kappa, each indexed [usable block, 1, 1]."""
        known = np.array([(x.q, x.evidence, x.kappa) for x in self.accuracies])
        return np.asarray(known[self.usable].T[..., None, None])

    @cached_property
    def cells(self) -> Cells:
        """The usable blocks."""
        q, _, kappa = self._known
        return Cells.of_tables(self.observed[self.usable], effective(q, kappa))

    @cached_property
    def unbiased(self) -> Array:
        """The unbiased total (10), with the unusable blocks as observed."""
        return self.cells.unbiased.sum(axis=0) + self.observed[~self.usable].sum(axis=0)

    @property
    def contradicts_q(self) -> bool:
        """Whether some cell holds far fewer links than the wrong links alone should put there."""
        return bool((self.unbiased < -_CONTRADICTION * np.sqrt(self._variance) - 1e-6).any())

    def standard_error(self, estimate: Array) -> Array:
        """Noise, the uncertainty of q and the distance from the unbiased estimate, combined."""
        passed = chance_variance(*margins(self.observed[self._passed])).sum(axis=0)
        squares = self._variance + (estimate - self._centre) ** 2 + passed
        least, most = self._bounds.sum(axis=1)
        return np.minimum(np.sqrt(squares), np.maximum(estimate - least, most - estimate))

    def limits(self, estimate: Array, level: float) -> tuple[Array, Array]:
        """The interval of the unbiased estimate, widened to hold ``estimate``.

        Noise and the uncertainty of q are joined on each side as a root sum of squares (Zou and
        Donner 2008), which keeps the skew of a small audit.
        """
        noise, slope, one_link = self._noise
        reach = score_reach(noise, slope, level)
        # Counts are whole: where one link moves more often than the level allows, allow for it.
        reach = np.maximum(reach, np.where(noise > (1 - level) * one_link**2, one_link, 0))
        down, up = np.hypot(reach, self._q_reach(level))
        # A block that passed through can hold whatever its margins allow.
        least, most = self._bounds
        low = self._centre - down + (least - self.observed)[~self.usable].sum(axis=0)
        high = self._centre + up + (most - self.observed)[~self.usable].sum(axis=0)
        limits = np.minimum(low, estimate), np.maximum(high, estimate)
        low, high = np.clip(limits, *self._bounds.sum(axis=1))
        return low, high

    def covariance(self) -> Covariance:
        """The joint covariance of the unbiased total's cells, with the uncertainty of q."""
        return self._of_swaps() + self.beyond_swaps()

    def covariance_of(self, estimate: Array) -> Covariance:
        """How the errors of an estimate go together. The parts are those of `standard_error`."""
        to_lower, to_upper = self._q_moves(ONE_SIGMA)
        further = np.where(np.abs(to_lower) > np.abs(to_upper), to_lower, -to_upper)
        bias = self._independent(estimate - self._centre)
        return self._of_swaps() + self._independent(further) + bias + self._of_passed(1.0)

    def beyond_swaps(self, unit: Numbers = 1.0) -> Covariance:
        """The covariance due to audits, and to the blocks that passed through.

        ``unit`` [block, 1, 1] is the weight of a link in each block.
        """
        unit = np.broadcast_to(unit, (len(self.observed), 1, 1))
        # The mean square of the moves to both 95% limits. The far one counts for more, as it
        # should where an audit found few errors.
        moves = self._q_moves(0.95, unit[self.usable]) / ndtri(0.975)
        return self._independent(moves / np.sqrt(2)) + self._of_passed(unit[self._passed])

    def _of_swaps(self) -> Covariance:
        """Which links are swapped, and how many."""
        blocks = self.cells
        d = blocks.unbiased - blocks.expected
        on_expected, on_d, on_d_squared = swap_coefficients(blocks.n, self._q_for_noise)
        noise = np.maximum(on_expected * blocks.expected + on_d * d, 0) / blocks.a**2
        swaps = FixedMargins(noise, blocks.r / blocks.n, blocks.s / blocks.n)
        return swaps + self._independent(np.sqrt(on_d_squared) * d / blocks.a)

    def _of_passed(self, unit: Numbers) -> Covariance:
        """The links of a block that passed through may as well be random."""
        n, r, s = margins(self.observed[self._passed])
        return FixedMargins(unit**2 * r * s / (n - 1), r / n, s / n)

    def _independent(self, errors: Array) -> Covariance:
        """Each table of a stack is one standard deviation of an error of its own."""
        return Covariance.of(errors.reshape(-1, self.unbiased.size))

    @cached_property
    def _passed(self) -> Array:
        """The blocks that were not corrected, and yet have links that could be swapped."""
        return ~self.usable & (self.observed.sum(axis=(1, 2)) >= 2)

    @cached_property
    def _bounds(self) -> Array:
        """The least and the most in each cell of each block."""
        return np.stack(frechet_bounds(*margins(self.observed)))

    @cached_property
    def _centre(self) -> Array:
        """The unbiased total, within the bounds that the margins set."""
        return np.clip(self.unbiased, *self._bounds.sum(axis=1))

    @cached_property
    def _variance(self) -> Array:
        """The unbiased total's variance, with the uncertainty of q."""
        return self._noise[0] + self._q_reach(ONE_SIGMA).max(axis=0) ** 2

    @cached_property
    def _q_for_noise(self) -> Array:
        # An audit with no errors does not show that there are none: allow for one more.
        # kappa is not applied: it says that wrong links leave no bias, not that they add no noise.
        q, size, _ = self._known
        just_above_chance = 1.01 / self.cells.n
        return np.maximum(q / (1 + 1 / size), just_above_chance)

    @cached_property
    def _noise(self) -> tuple[Array, Array, Array]:
        """The unbiased total's variance if q is known, its slope, and the move by one link."""
        blocks, t = self.cells, self._plausible_truth()
        fewer, more = blocks.feasible(t - 1), blocks.feasible(t + 1)
        of_block = self._variance_at(t)
        slope = ratio(self._variance_at(more) - self._variance_at(fewer), more - fewer)
        total = of_block.sum(axis=0)
        share = ratio(of_block, total)
        return total, (share * slope).sum(axis=0), (share / blocks.a).sum(axis=0)

    def _plausible_truth(self) -> Array:
        """The unbiased estimate. A cell that is all noise takes a fit to all the blocks instead."""
        blocks = self.cells
        association = ratio(blocks.unbiased.sum(axis=0), blocks.expected.sum(axis=0), 1.0)
        under_one_wrong_link = blocks.expected * (1 - self._q_for_noise) < 1
        pooled = blocks.expected * association
        return blocks.feasible(np.where(under_one_wrong_link, pooled, blocks.unbiased))

    def _variance_at(self, t: Array) -> Array:
        """The variance of each block's unbiased estimate, if the true counts are t."""
        blocks, q = self.cells, self._q_for_noise
        n, r, s = blocks.n, blocks.r, blocks.s
        of_swaps = variance(n, q, t, r, s) / blocks.a**2
        if (loose := self.accuracies[0].loose) is None:
            return of_swaps
        # Each wrong link redraws a category, and the other margin spreads the change.
        drawn, fixed = (s, r) if loose == "cols" else (r, s)
        return of_swaps + 2 * (1 - q) * drawn * (1 - drawn / n) * (fixed / n) ** 2

    def _q_moves(self, level: float, unit: Numbers = 1.0) -> Array:
        """The unbiased estimate's moves as q goes to its limits [limit, audit, row, column]."""
        blocks, (q, size, kappa) = self.cells, self._known
        limits = effective(jeffreys_limits(q, size, level), kappa)
        a = np.maximum(attenuation(blocks.n, limits), 1e-9)
        moves = unit * (blocks.observed - blocks.expected) * (1 / a - 1 / blocks.a)
        return moves.sum(axis=1, keepdims=True) if self.shared else moves

    def _q_reach(self, level: float) -> Array:
        """How far the unbiased total falls and rises as q moves to its limits."""
        moves = self._q_moves(level)
        fall, rise = np.maximum(-moves.min(axis=0), 0), np.maximum(moves.max(axis=0), 0)
        return np.stack([np.linalg.norm(fall, axis=0), np.linalg.norm(rise, axis=0)])
