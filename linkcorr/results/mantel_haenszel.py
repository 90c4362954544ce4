"""Mantel and Haenszel's (1959) ratios over a stack of 2 x 2 tables.

                 event   no event
    group          a         b         n1
    reference      c         d         n0         n = n1 + n0

Each ratio is sum(R) / sum(S) over the strata. With one stratum it is the crude ratio.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array


class Fourfold(NamedTuple):
    """The four cells, each [ratio, stratum]. An unbiased estimate of a cell can be negative."""

    a: Array
    b: Array
    c: Array
    d: Array

    @property
    def per_record(self) -> Array:
        """1 / n, and 0 for an empty stratum."""
        return _reciprocal(self.a + self.b + self.c + self.d)


class Measure(ABC):
    """A ratio, given by the products n R and n S."""

    name: str

    @abstractmethod
    def products(self, tables: Fourfold) -> tuple[Array, Array]:
        """n R and n S."""

    @abstractmethod
    def product_slopes(self, tables: Fourfold) -> tuple[Fourfold, Fourfold]:
        """The derivatives of n R, and of n S, in the four cells."""

    @abstractmethod
    def log_variance(self, tables: Fourfold) -> Array:
        """The sampling variance of the ratio's logarithm, for counts."""

    def terms(self, tables: Fourfold) -> tuple[Array, Array]:
        """R and S."""
        above, below = self.products(tables)
        return above * tables.per_record, below * tables.per_record

    def ratio(self, tables: Fourfold) -> Array:
        """The estimate: 0, infinite or NaN if a sum is not positive."""
        r, s = (np.maximum(term.sum(axis=1), 0) for term in self.terms(tables))
        with np.errstate(divide="ignore", invalid="ignore"):
            return r / s

    def log_slopes(self, tables: Fourfold) -> Fourfold:
        """The derivatives of the ratio's logarithm: d sum(R) / sum(R) - d sum(S) / sum(S)."""
        r, s = self.terms(tables)
        per_r, per_s = (_reciprocal(term.sum(axis=1, keepdims=True)) for term in (r, s))
        slopes = [
            ((of_r - r) * per_r - (of_s - s) * per_s) * tables.per_record
            for of_r, of_s in zip(*self.product_slopes(tables), strict=True)
        ]
        return Fourfold(*slopes)


class RiskRatio(Measure):
    """R = a n0 / n and S = c n1 / n."""

    name = "Risk ratios"

    def products(self, tables: Fourfold) -> tuple[Array, Array]:
        a, b, c, d = tables
        return a * (c + d), c * (a + b)

    def product_slopes(self, tables: Fourfold) -> tuple[Fourfold, Fourfold]:
        a, b, c, d = tables
        zero = np.zeros(a.shape)
        return Fourfold(c + d, zero, a, a), Fourfold(c, c, a + b, zero)

    def log_variance(self, tables: Fourfold) -> Array:
        """Greenland and Robins (1985)."""
        a, b, c, d = tables
        r, s = self.terms(tables)
        terms = (a + b) * (c + d) * (a + c) * tables.per_record**2 - a * c * tables.per_record
        return np.maximum(terms.sum(axis=1), 0) * _reciprocal(r.sum(axis=1) * s.sum(axis=1))


class OddsRatio(Measure):
    """R = a d / n and S = b c / n."""

    name = "Odds ratios"

    def products(self, tables: Fourfold) -> tuple[Array, Array]:
        a, b, c, d = tables
        return a * d, b * c

    def product_slopes(self, tables: Fourfold) -> tuple[Fourfold, Fourfold]:
        a, b, c, d = tables
        zero = np.zeros(a.shape)
        return Fourfold(d, zero, zero, a), Fourfold(zero, c, b, zero)

    def log_variance(self, tables: Fourfold) -> Array:
        """Robins, Breslow and Greenland (1986). For one stratum it is 1/a + 1/b + 1/c + 1/d."""
        r, s = self.terms(tables)
        per_r, per_s = (_reciprocal(term.sum(axis=1, keepdims=True)) for term in (r, s))
        p = np.clip((tables.a + tables.d) * tables.per_record, 0, 1)
        terms = (p * per_r + (1 - p) * per_s) * (r * per_r + s * per_s) / 2
        return np.maximum(terms.sum(axis=1), 0)


def _reciprocal(values: Array) -> Array:
    """1 / x, and 0 where x is not positive."""
    return 1 / np.where(values > 0, values, np.inf)
