"""The likelihood of a large cell, at a cost that does not grow with n.

When a cell changes many times, nearly all the probability of going from t to t* lies along one
path of its chain (the saddlepoint, or WKB, approximation). With b = (r - x)(s - x) and
d = x (n - r - s + x), from (23) and (24), that path conserves

    H = b (e^p - 1) + d (e^-p - 1),    where    dx/dtime = b e^p - d e^-p.

Because b - d is linear in x and b + d quadratic, the path is a sum of two exponentials in time.
So the last tilt p* gives the start t and the first tilt p in closed form, and

    log Pr(t* | t) = integral of p dt + log |dp*/dt| / 2 + constant.

Half a link is added to each of the four cells that the margins define, which removes the next
term of the error, as it does in Stirling's formula.
"""

from collections.abc import Callable

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.chain import Chains

_LARGEST_TILT = 64.0  # above 2 log n
_NEWTON_STEPS = 6


class Paths:
    """The likeliest paths that end in the observed counts."""

    def __init__(self, chains: Chains) -> None:
        self.chains, n = chains, chains.n
        self.size = n + 2
        self.time = 2 * chains.rate * self.size / (n * (n - 1))
        self.b, self.d = self._rates(chains.count)
        self.skew = (n - 2 * chains.r) * (n - 2 * chains.s) / self.size**2
        self.resolution = 1e-3 * np.exp(-self.time) / np.sqrt(chains.moves + 1)
        """A change of tilt that moves the start by a small part of its uncertainty."""
        if self.resolution.min() < 1e-14:
            raise ValueError("q is too close to 1/n for the posterior of a large cell to be found")

    def _rates(self, t: Array) -> tuple[Array, Array]:
        """b and d, with the four cells as shares of the table."""
        n, r, s, scale = self.chains.n, self.chains.r, self.chains.s, self.size**2
        return (r - t + 0.5) * (s - t + 0.5) / scale, (t + 0.5) * (n - r - s + t + 0.5) / scale

    def _run_back(self, last_tilt: Array) -> tuple[Array, Array, Array]:
        """t - t*, the speed at the start, and H."""
        rise, fall = self.b * np.expm1(last_tilt), self.d * np.expm1(-last_tilt)
        excess = self.d - self.b
        energy, speed = rise + fall, rise - fall - excess
        omega = np.sqrt(np.maximum(1 + 4 * energy, 1e-24))
        pull = excess * omega + energy * self.skew / omega
        half = np.sinh(np.minimum(omega * self.time, 200) / 2)
        cosh_less_1, sinh = 2 * half * half, 2 * half * np.sqrt(1 + half * half)
        shift = self.size * (pull * cosh_less_1 - speed * sinh) / omega
        return shift, speed * (1 + cosh_less_1) - pull * sinh, energy

    def shift(self, last_tilt: Array) -> Array:
        """t - t*, which falls as the last tilt rises."""
        return self._run_back(last_tilt)[0]

    def score(self, last_tilt: Array) -> tuple[Array, Array]:
        """t - t*, and the first tilt, which is the slope of the log-likelihood at t."""
        shift, speed, energy = self._run_back(last_tilt)
        b, d = self._rates(self.chains.count + shift)
        larger = np.abs(energy + b + d) + np.abs(speed)  # 2 b e^p or 2 d e^-p
        with np.errstate(divide="ignore", invalid="ignore"):
            return shift, np.log(np.where(speed > 0, larger / (2 * b), 2 * d / larger))

    def log_likelihood(self, t: Array) -> Array:
        """log Pr(t* | t) up to a constant, at rising values t indexed [value, cell]."""
        last = self._last_tilts(t - self.chains.count)
        shift, slope = self.score(last)
        stretch = shift - self.shift(last + self.resolution)
        areas = (slope[1:] + slope[:-1]) / 2 * np.diff(t, axis=0)
        integral = np.concatenate([np.zeros_like(t[:1]), areas.cumsum(axis=0)])
        return integral - np.log(stretch) / 2

    def _last_tilts(self, shifts: Array) -> Array:
        """The last tilts that give these rising shifts.

        The two ends are found by bisection. Between them the tilt is nearly linear in the shift,
        so Newton's method mostly finds the rest in a few steps.
        """
        ends = shifts[[0, -1]]
        most, least = self.solve(lambda tilt: self.shift(tilt) > ends, ends.shape)
        along = (shifts - ends[0]) / np.maximum(ends[1] - ends[0], 1)
        tilt = most + along * (least - most)
        for _ in range(_NEWTON_STEPS):
            here = self.shift(tilt)
            fall = (here - self.shift(tilt + self.resolution)) / self.resolution
            step = (here - shifts) / np.where(fall > 0, fall, np.nan)
            tilt = np.clip(tilt + step, least - self.resolution, most + self.resolution)
            if (np.abs(step) < self.resolution).all():
                return tilt
        return self.solve(lambda tilt: self.shift(tilt) > shifts, shifts.shape)

    def solve(self, too_low: Callable[[Array], Array], shape: tuple[int, ...]) -> Array:
        """The last tilt at which ``too_low`` turns false, by bisection."""
        tilt, step = np.zeros(shape), _LARGEST_TILT / 2
        for _ in range(int(np.log2(_LARGEST_TILT / self.resolution.min())) + 3):
            tilt += np.where(too_low(tilt), step, -step)
            step /= 2
        return tilt
