"""The simulated registers of Dasylva and Goussanou (2020, section 7).

A record is a number whose K bits are its binary variables.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.neighbours.mixture import Rates

K = 7
"""Linkage variables. The first two are never wrong."""

N = 2**K + 1
"""Entities, each with a record in both registers."""

NU = 1 / 50
"""The chance of an error in each of the other variables."""

Reading = Literal["inferred", "printed"]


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
        """The number of pairs with each pattern of agreement: the bits in which they are equal."""
        agreeing = (~(a[:, None] ^ b) & (2**K - 1) for a, b in zip(self.a, self.b, strict=True))
        return np.array([np.bincount(x.ravel(), minlength=2**K) for x in agreeing], dtype=float)

    @property
    def agreement_across(self) -> Array:
        """The share of all N^2 pairs that agree, indexed [variable, repetition]."""
        a, b = _ones(self.a), _ones(self.b)
        return (a * b + (N - a) * (N - b)) / N**2

    @property
    def agreement_within(self) -> Array:
        """The same among pairs of different records of one register, averaged over the two."""
        ones = np.stack([_ones(self.a), _ones(self.b)])
        disagreement = 2 * ones * (N - ones) / (N * (N - 1))
        return 1 - disagreement.mean(axis=0)

    @property
    def realised(self) -> Rates:
        """The error rates that each repetition really has (1, 2, 3)."""
        p = (self.a == self.b).mean(axis=1)
        return Rates.of(p, self.counts.mean(axis=1) - p, N)


@dataclass(frozen=True)
class Scenario:
    """The chances of equal first two variables (alpha_1), and of a faulty record (mu)."""

    alpha: float
    mu: float

    @classmethod
    def number(cls, t: int, reading: Reading = "inferred") -> Self:
        """Scenario t. The paper prints the step (2t - 1)/7; (2t - 2)/7 is what fits its table."""
        step = (2 * t - 2) / 7 if reading == "inferred" else (2 * t - 1) / 7
        return cls(1 / 8 + step * (15 / 31 - 1 / 8), NU + step * (1 - NU))

    @property
    def rates(self) -> Rates:
        """The expected error rates."""
        p = 1 - self.mu + self.mu * (1 - NU / self.mu) ** (K - 2)
        return Rates.of(p, 2 * (self.alpha**2 + (1 - self.alpha) ** 2), N)

    def draw(self, repetitions: int, rng: np.random.Generator) -> Registers:
        """Two registers of the same N entities, many times over."""
        shape = (repetitions, N)
        uniform = rng.integers(2**K, size=shape)
        first = uniform & 1
        second = np.where(rng.random(shape) < self.alpha, first, 1 - first)
        a = first + 2 * second + 4 * (uniform // 4)

        faulty = rng.random(shape) < self.mu
        flipped = sum(2**k * (rng.random(shape) < NU / self.mu) for k in range(2, K))
        return Registers(a, np.where(faulty, a ^ flipped, a))


def _ones(records: Array) -> Array:
    """How many records have a 1, indexed [variable, repetition]."""
    return np.stack([np.count_nonzero(records & 2**k, axis=1) for k in range(K)])


def _tally(values: Array, size: int) -> Array:
    """A histogram of each row."""
    places = values + size * np.arange(len(values))[:, None]
    return np.bincount(places.ravel(), minlength=size * len(values)).reshape(-1, size)
