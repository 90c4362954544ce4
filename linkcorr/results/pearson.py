"""Pearson's X^2 of a corrected table, and its law under independence (Rao and Scott 1984).

With E the table under independence, X^2 is the squared length of the residuals (T - E) / sqrt(E).
If M is their covariance under independence, X^2 has mean tr(M) and variance 2 tr(M^2). For a simple
random sample with perfect links M is a projection, and both traces are the degrees of freedom. A
survey design changes M, and linkage error adds to it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance
from linkcorr.results.estimate import reciprocal

_EXACT_UP_TO = 600
"""Up to this number of cells, M is worked out in full."""

_PROBES = 100
"""Beyond it, the traces come from this many random vectors z, as means of z'Mz. That adds about one
part in as many to the variance of the statistic."""

_PROBES_AT_ONCE = 10


@dataclass(frozen=True, eq=False)
class Pearson:
    """The association in a table. Rows and columns that are empty do not count."""

    table: Array

    @cached_property
    def live(self) -> Array:
        """Whether each cell lies in a row and a column that count."""
        return np.outer(self.table.sum(axis=1) > 0, self.table.sum(axis=0) > 0)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns that count."""
        return int(self.live.any(axis=1).sum()), int(self.live.any(axis=0).sum())

    @cached_property
    def expected(self) -> Array:
        """E, which is 0 in the cells that do not count."""
        table = self.table * self.live
        return np.outer(table.sum(axis=1), table.sum(axis=0)) / (table.sum() or 1)

    @cached_property
    def statistic(self) -> float:
        """X^2."""
        return float(np.sum((self.table - self.expected) ** 2 * reciprocal(self.expected)))

    def phi_squared_slopes(self) -> Array:
        """The derivative of X^2 / n = sum(T^2 / (r s)) - 1 in each cell."""
        over_margins = self.table * reciprocal(self.expected) / self.expected.sum()
        slopes = 2 * over_margins
        for axis in (0, 1):
            squares = (self.table * over_margins).sum(axis=axis, keepdims=True)
            slopes = slopes - squares * reciprocal(self.expected.sum(axis=axis, keepdims=True))
        return slopes * self.live

    def project(self, vectors: Array) -> Array:
        """Keep the part of each flattened table of residuals that the margins do not explain."""
        tables = vectors.reshape(len(vectors), *self.table.shape) * self.live
        for axis in (0, 1):
            root = np.sqrt(self.expected.sum(axis=1 - axis, keepdims=True) / self.expected.sum())
            tables = tables - root * (root * tables).sum(axis=1 + axis, keepdims=True)
        return tables.reshape(vectors.shape)

    def residual_covariance_times(self, of_cells: Covariance, projected: Array) -> Array:
        """X M, for vectors X that have been through `project`."""
        scale = np.sqrt(reciprocal(self.expected)).ravel()
        return self.project(of_cells.times(projected * scale) * scale)


class NullLaw(NamedTuple):
    """tr(M), the part of it that is due to the linkage, and tr(M^2)."""

    mean: float
    from_linkage: float
    half_variance: float


def null_law(pearson: Pearson, of_linkage: Covariance, of_design: Covariance | None) -> NullLaw:
    """The moments that X^2 would have if the rows and the columns were independent.

    The covariances are those of the cells. With no design, the sample is a simple random one.
    """
    cells = pearson.table.size
    exact = cells <= _EXACT_UP_TO
    if exact:
        batches = iter([np.eye(cells)])
    else:
        rng, shape = np.random.default_rng(0), (_PROBES_AT_ONCE, cells)
        batches = (rng.choice([-1.0, 1.0], shape) for _ in range(_PROBES // _PROBES_AT_ONCE))

    length = mean = from_linkage = half_variance = 0.0
    for probes in batches:
        projected = pearson.project(probes)
        linkage = pearson.residual_covariance_times(of_linkage, projected)
        if of_design is None:
            sampling = projected
        elif exact:
            sampling = _design_effects(pearson, of_linkage, of_design)
        else:
            sampling = pearson.residual_covariance_times(of_design, projected)
        length += (probes * projected).sum()
        mean += (probes * (sampling + linkage)).sum()
        from_linkage += (probes * linkage).sum()
        half_variance += ((sampling + linkage) ** 2).sum()
    rows, cols = pearson.shape
    per_probe = (rows - 1) * (cols - 1) / length
    return NullLaw(mean * per_probe, max(from_linkage, 0) * per_probe, half_variance * per_probe)


def _design_effects(pearson: Pearson, of_linkage: Covariance, of_design: Covariance) -> Array:
    """The sampling part of M, measured against the estimated cells, as R's ``svychisq`` does.

    In small samples that holds the size of the test better than measuring it against E. A cell
    counts as no smaller than its linkage error.
    """
    live, (rows, cols) = pearson.live.ravel(), pearson.shape
    size = live * np.maximum(pearson.table.ravel(), np.sqrt(of_linkage.variances()))
    scale = np.sqrt(reciprocal(size))
    contrasts = np.zeros((size.size, (rows - 1) * (cols - 1)))
    contrasts[live] = np.kron(linalg.helmert(rows), linalg.helmert(cols)).T
    basis = linalg.orth(contrasts * scale[:, None]).T
    of_totals = basis * scale
    of_shares = live * (of_totals - (of_totals @ size / size.sum())[:, None])
    return basis.T @ (of_design.times(of_shares) @ of_shares.T) @ basis
