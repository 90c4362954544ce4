"""The simulated registers of the neighbour paper (section 7). A record is a number of K bits."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.neighbours.mixture import Rates

K = 7
N = 2**K + 1
NU = 1 / 50

Reading = Literal["inferred", "printed"]


@dataclass(frozen=True)
class Scenario:
    """The chances of equal first two variables (alpha_1), and of a faulty record (mu)."""

    alpha: float
    mu: float

    @classmethod
    def number(cls, t: int, reading: Reading = "inferred") -> Self:
        """Scenario t. The paper prints the step (2t - 1)/7; (2t - 2)/7 is what fits its table."""
        step = (2 * t - (2 if reading == "inferred" else 1)) / 7
        return cls(1 / 8 + step * (15 / 31 - 1 / 8), NU + step * (1 - NU))

    @property
    def rates(self) -> Rates:
        """The expected error rates."""
        p = 1 - self.mu + self.mu * (1 - NU / self.mu) ** (K - 2)
        return Rates.of(p, 2 * (self.alpha**2 + (1 - self.alpha) ** 2), N)

    def draw(self, repetitions: int, rng: np.random.Generator) -> "Registers":
        """Two registers of the same N entities, many times over."""
        shape = (repetitions, N)
        free = rng.integers(2**K, size=shape)
        second = (free ^ (rng.random(shape) >= self.alpha)) & 1
        a = free & ~2 | second << 1
        faulty = rng.random(shape) < self.mu
        flips = sum((rng.random(shape) < NU / self.mu) << k for k in range(2, K))
        return Registers(a, a ^ faulty * flips)


@dataclass(frozen=True)
class Registers:
    """Records indexed [repetition, entity]. Two are linked if they agree on every variable."""

    a: Array
    b: Array

    @property
    def counts(self) -> Array:
        """The number of neighbours of each record of the first register."""
        return np.take_along_axis(_tally(self.b, 2**K), self.a, axis=1)

    @property
    def histograms(self) -> Array:
        """The numbers of records with 0, 1, ..., N neighbours."""
        return _tally(self.counts, N + 1)

    @property
    def patterns(self) -> Array:
        """The number of pairs with each pattern of agreement, by a Walsh-Hadamard convolution."""
        values = np.arange(2**K)
        walsh = (-1.0) ** np.bitwise_count(values[:, None] & values)
        a, b = (_tally(records, 2**K) @ walsh for records in (self.a, self.b))
        return ((a * b) @ walsh / 2**K).round()[:, ::-1]

    @property
    def realised(self) -> Rates:
        """The error rates that each repetition really has (1, 2, 3)."""
        p = (self.a == self.b).mean(axis=1)
        return Rates.of(p, self.counts.mean(axis=1) - p, N)


def _tally(values: Array, size: int) -> Array:
    """A histogram of each row."""
    places = values + size * np.arange(len(values))[:, None]
    return np.bincount(places.ravel(), minlength=size * len(values)).reshape(-1, size)
