"""Standard errors and limits of what follows from a neighbour fit.

The sandwich variance takes the number of classes as known. That is enough where the counts show p
clearly. Where they do not, the profile limits of p reach further, and the difference is added as
an independent error: links that were taken as true are false, or the other way round.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from linkcorr.common.checks import Array
from linkcorr.neighbours import sandwich
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.mixture import Mixture, Quantity
from linkcorr.neighbours.profile import Profile
from linkcorr.results.intervals import score_reach

_LEVEL_OF_SE = 0.95
"""A standard error is taken to be what the profile limits at this level imply."""


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """A fit, the profile likelihood of its p, and the size of the other file."""

    fit: Point
    profile: Profile
    other_size: int

    def variance(self, quantity: Quantity) -> Array:
        """The variance of each entry of ``quantity``."""
        z = ndtri((1 + _LEVEL_OF_SE) / 2)
        wald_reach = z * np.sqrt(self._sandwich(self._rates)[0])
        shifts = self._shifts(quantity, _LEVEL_OF_SE, wald_reach, wald_reach)
        return self._sandwich(quantity) + np.mean((shifts / z) ** 2, axis=0)

    def limits_of_rates(self, level: float) -> tuple[Array, Array]:
        """The lower and the upper limits of FNR, FPR and PPV."""
        down, up = self._sandwich_reach(level)
        shifts = self._shifts(self._rates, level, p_down=up[0], p_up=down[0])  # p is 1 - FNR
        down = np.hypot(down, np.minimum(shifts.min(axis=0), 0))
        up = np.hypot(up, np.maximum(shifts.max(axis=0), 0))
        rates = self._rates(self.fit.mixture)
        return np.maximum(rates - down, 0), np.minimum(rates + up, 1)

    def _rates(self, model: Mixture) -> Array:
        return np.array(model.rates(self.other_size))

    def _sandwich(self, quantity: Quantity) -> Array:
        return sandwich.variance(self.fit, self.fit.data.size / self.other_size, quantity)

    def _sandwich_reach(self, level: float) -> Array:
        """How far below and above each rate its limits lie, if the classes are right.

        Errors are counted, so the variance of a rate grows in proportion to its errors.
        """
        model = self.fit.mixture
        _, fpr, ppv = self._rates(model)
        variance = self._sandwich(self._rates)
        # A missed match shows for certain only in a record with no false neighbour.
        clean_records = self.fit.data.size * model.alpha @ np.exp(-model.lam)
        fnr_slope = 1 / max(clean_records, 1)
        fpr_slope = variance[1] / fpr
        ppv_slope = -variance[2] / (1 - ppv)
        return score_reach(variance, np.array([fnr_slope, fpr_slope, ppv_slope]), level)

    def _shifts(self, quantity: Quantity, level: float, p_down: float, p_up: float) -> Array:
        """How ``quantity`` changes as p falls, and as it rises, by what the sandwich leaves out.

        The sandwich lets p fall by ``p_down`` and rise by ``p_up``. What it leaves out makes up the
        distance to the profile limit, as a root sum of squares.
        """
        model = self.fit.mixture
        low, high = self.profile.limits(level)
        fall = _shortfall(model.mean_p - low, p_down)
        rise = _shortfall(high - model.mean_p, p_up)
        moved = [quantity(model.with_more_true_links(gain)) for gain in (-fall, rise)]
        return np.array(moved) - quantity(model)


def _shortfall(needed: float, reached: float) -> float:
    return float(np.sqrt(needed**2 - reached**2)) if needed > reached else 0.0
