"""R's default random stream, draw for draw, on NumPy's Mersenne Twister.

The algorithms are those that R documents as its defaults since version 3.6: the generator of
Matsumoto and Nishimura (1998); normals by inversion (Wichura 1988, AS 241); exponentials by
algorithm SA of Ahrens and Dieter (1972); Poisson variates by algorithm PD of Ahrens and Dieter
(1982); and integers by rejection from the next power of two.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate
from statistics import NormalDist
from typing import TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array

LARGEST_SEED = 2**31 - 1

Word = TypeVar("Word", int, Array)

_STATE_WORDS = 624
_LARGEST_BUFFER = 2**16
_normal_quantile = NormalDist().inv_cdf  # AS 241

# Algorithm SA: q_k = sum of (log 2)^i / i! over i <= k.
_SA_Q = list(accumulate(math.log(2) ** i / math.factorial(i) for i in range(1, 17)))

# Algorithm PD: a_7, ..., a_0, the polynomial for (log(1 + v) - v) / v^2 on |v| <= 1/4.
_PD_A = (0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5)


class RStream:
    """The random numbers that R gives after ``set.seed(seed)``.

    Parameters
    ----------
    seed
        A whole number that R can hold as an integer.

    Examples
    --------
    Each method returns one number, or an array of ``size`` numbers.

    >>> rng = RStream(1)
    >>> rng.uniform(2).round(7).tolist()    # runif(2)
    [0.2655087, 0.3721239]
    >>> RStream(1).sample(10, 4).tolist()   # sample(10, 4)
    [9, 4, 7, 1]
    """

    def __init__(self, seed: int) -> None:
        self._twister = _seeded_twister(checks.whole("seed", seed, -LARGEST_SEED, LARGEST_SEED))
        self._words: Array = np.empty(0, dtype=np.uint32)  # drawn ahead from the twister
        self._position = 0  # of the next word to use
        self._successes: dict[tuple[int, int], tuple[memoryview, Array]] = {}

    @overload
    def uniform(self, size: None = None, low: float = 0.0, high: float = 1.0) -> float: ...
    @overload
    def uniform(self, size: int, low: float = 0.0, high: float = 1.0) -> NDArray[np.float64]: ...
    def uniform(
        self, size: int | None = None, low: float = 0.0, high: float = 1.0
    ) -> float | Array:
        """``runif(size, low, high)``."""
        low = checks.number("low", low)
        width = checks.number("high", high, low) - low

        def draw() -> float:
            return low + width * self._uniform() if width else low

        return draw() if size is None else _repeat(draw, size, float)

    @overload
    def normal(self, size: None = None, mean: float = 0.0, sd: float = 1.0) -> float: ...
    @overload
    def normal(self, size: int, mean: float = 0.0, sd: float = 1.0) -> NDArray[np.float64]: ...
    def normal(self, size: int | None = None, mean: float = 0.0, sd: float = 1.0) -> float | Array:
        """``rnorm(size, mean, sd)``."""
        mean, sd = checks.number("mean", mean), checks.number("sd", sd, 0)

        def draw() -> float:
            return mean + sd * self._normal() if sd else mean

        return draw() if size is None else _repeat(draw, size, float)

    @overload
    def poisson(self, mean: float, size: None = None) -> int: ...
    @overload
    def poisson(self, mean: float, size: int) -> NDArray[np.int64]: ...
    def poisson(self, mean: float, size: int | None = None) -> int | Array:
        """``rpois(size, mean)``."""
        mean = checks.number("mean", mean, 0, 2**52)
        if size is None:
            return self._poisson(mean)
        return _repeat(lambda: self._poisson(mean), size, np.int64)

    def sample(
        self, n: int, size: int | None = None, *, replace: bool = False
    ) -> NDArray[np.int64]:
        """``sample(n, size, replace)``: integers from 1 to n, by default a permutation of them."""
        n = checks.whole("n", n, 1, 4.5e15)
        most = limits.DRAWS if replace else min(n, limits.DRAWS)
        size = checks.whole("size", n if size is None else size, 0, most)
        if replace:
            return self._indices(n, size).astype(np.int64) + 1
        if n > 10**7 and size <= n / 2:  # here R draws again whenever it meets a repeat
            distinct: dict[int, None] = {}
            while len(distinct) < size:
                distinct[self._index(n) + 1] = None
            return np.array(list(distinct), dtype=np.int64)
        moved: dict[int, int] = {}  # the last value left in the urn takes the place of each draw
        drawn = []
        for left in range(n, n - size, -1):
            place = self._index(left)
            drawn.append(moved.get(place, place + 1))
            moved[place] = moved.get(left - 1, left)
        return np.array(drawn, dtype=np.int64)

    def poisson_samples(self, mean: float, n: int, size: int) -> list[Array]:
        """``size`` times over, ``sample(n, rpois(1, mean), replace = TRUE) - 1``."""
        return [self._indices(n, self._poisson(mean)) for _ in range(size)]

    def _refill(self, needed: int) -> None:
        """Put at least ``needed`` more words in the buffer, which grows as the stream is used."""
        size = max(needed, min(2 * len(self._words) + 64, _LARGEST_BUFFER))
        fresh = self._twister.random_raw(size).astype(np.uint32)
        self._words = np.concatenate([self._words[self._position :], fresh])
        self._position = 0
        self._successes = {}

    def _word(self) -> int:
        if self._position == len(self._words):
            self._refill(1)
        self._position += 1
        return self._words.item(self._position - 1)

    def _uniform(self) -> float:
        word = self._word()
        return word / 2**32 if word else 0.5 / (2**32 - 1)  # R never gives 0

    def _normal(self) -> float:
        """By inversion of a uniform that takes its first 27 bits from one more word."""
        return _normal_quantile(((self._word() >> 5) + self._uniform()) / 2**27)

    def _exponential(self) -> float:
        """Algorithm SA."""
        whole_part, u = 0.0, 2 * self._uniform()
        while u <= 1:
            whole_part, u = whole_part + _SA_Q[0], 2 * u
        u -= 1
        if u <= _SA_Q[0]:
            return whole_part + u
        return whole_part + _SA_Q[0] * min(
            self._uniform() for _ in range(bisect_left(_SA_Q, u) + 1)
        )

    def _poisson(self, mu: float) -> int:
        """Algorithm PD; the letters are its steps."""
        if mu < 10:
            return self._poisson_by_inversion(mu)
        s = math.sqrt(mu)
        k = math.floor(mu + s * self._normal())  # N
        if k >= 0:
            if k >= math.floor(mu - 1.1484):  # I
                return k
            u = self._uniform()
            if 6 * mu * mu * u >= (mu - k) ** 3:  # S
                return k
            px, py, fx, fy = _poisson_and_normal(mu, k)
            if fy * (1 - u) <= py * math.exp(px - fx):  # Q
                return k
        while True:
            e, u = self._exponential(), 2 * self._uniform() - 1  # E
            t = 1.8 + math.copysign(e, u)
            if t > -0.6744:
                k = math.floor(mu + s * t)
                px, py, fx, fy = _poisson_and_normal(mu, k)
                if 0.1069 / mu * abs(u) <= py * math.exp(px + e) - fy * math.exp(fx + e):  # H
                    return k

    def _poisson_by_inversion(self, mu: float) -> int:
        """Case B of algorithm PD, which starts afresh beyond 35."""
        while mu > 0:
            u = self._uniform()
            cumulative = term = math.exp(-mu)
            for k in range(36):
                if u <= cumulative:
                    return k
                term *= mu / (k + 1)
                cumulative += term
        return 0

    def _index(self, n: int) -> int:
        """One integer below n."""
        while True:
            value = _candidate(n, [self._word() for _ in range(_words_per_try(n))])
            if value < n:
                return value

    def _indices(self, n: int, size: int) -> Array:
        """``size`` integers below n: what `_index` would give, at the cost of one search."""
        if size == 0:
            return np.empty(0, dtype=np.uint32)
        width = _words_per_try(n)
        while True:
            next_try, offset = divmod(self._position, width)
            if (n, offset) not in self._successes:
                self._successes[n, offset] = _successful_tries(n, self._words[offset:])
            tries, values = self._successes[n, offset]
            first = bisect_left(tries, next_try)
            if first + size <= len(tries):
                self._position = offset + width * (tries[first + size - 1] + 1)
                return values[first : first + size]
            self._refill(2 * width * size)


def _seeded_twister(seed: int) -> np.random.MT19937:
    """R runs the congruential generator 69069 x + 1 for 51 steps, then fills the state from it."""
    x, sequence = seed, []
    for _ in range(51 + _STATE_WORDS):
        x = (69069 * x + 1) % 2**32
        sequence.append(x)
    key = np.array(sequence[-_STATE_WORDS:], dtype=np.uint32)
    twister = np.random.MT19937(0)
    twister.state = {"bit_generator": "MT19937", "state": {"key": key, "pos": _STATE_WORDS}}
    return twister


def _words_per_try(n: int) -> int:
    return (n - 1).bit_length() // 16 + 1


def _candidate(n: int, words: Sequence[Word]) -> Word:
    """One try: join the upper halves of the words, and keep as many bits as n - 1 has."""
    value = words[0] >> 16
    for word in words[1:]:
        value = value << 16 | word >> 16
    return value & (2 ** (n - 1).bit_length() - 1)


def _successful_tries(n: int, words: Array) -> tuple[memoryview, Array]:
    """Which of the tries that these words make give an integer below n, and those integers.

    The first is a memoryview, which `bisect` searches faster than an array.
    """
    width = _words_per_try(n)
    if width > 2:  # a try has more than 32 bits
        words = words.astype(np.uint64)
    end = len(words) - len(words) % width
    values = _candidate(n, [words[i:end:width] for i in range(width)])
    tries = np.flatnonzero(values < n)
    return tries.data, values.take(tries)


def _poisson_and_normal(mu: float, k: int) -> tuple[float, float, float, float]:
    """Procedure F: the Poisson probability py exp(px) and its normal approximation fy exp(fx)."""
    if k < 10:
        px, py = -mu, mu**k / math.factorial(k)
    else:
        delta, v = 1 / (12 * k), (mu - k) / k
        px = k * v * v * _horner(_PD_A, v) if abs(v) <= 0.25 else k * math.log(1 + v) - (mu - k)
        px, py = px - (delta - 4.8 * delta**3), 1 / math.sqrt(2 * math.pi * k)
    b1 = 1 / (24 * mu)
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    hermite = (c3, b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3)
    x2 = (k - mu + 0.5) ** 2 / mu
    return px, py, -x2 / 2, _horner(hermite, x2) / math.sqrt(2 * math.pi * mu)


def _horner(coefficients: tuple[float, ...], x: float) -> float:
    total = 0.0
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


def _repeat(draw: Callable[[], float], size: int, dtype: type) -> Array:
    size = checks.whole("size", size, 0, limits.DRAWS)
    return np.fromiter((draw() for _ in range(size)), dtype, size)


def as_stream(rng: RStream | int | None) -> RStream:
    """The stream itself, the stream of a seed, or for None a stream with an arbitrary seed."""
    if isinstance(rng, RStream):
        return rng
    if rng is None:
        return RStream(int(np.random.default_rng().integers(LARGEST_SEED)))
    if not checks.is_number(rng):
        raise ValueError(f"rng must be an RStream or a whole number, not {rng!r}")
    return RStream(checks.whole("rng", rng, -LARGEST_SEED, LARGEST_SEED))
