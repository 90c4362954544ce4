"""The posterior mean of a true table, within one model and over all of them.

Within a model a cell has prior mean P and variance v. Its observed count t* then has

    mean m = E + a (P - E)    and    variance V = a^2 v + Var(t* | P),

and with both taken as normal, the posterior mean of the cell is P + a v / V (t* - m).

Tables come in batches, indexed [group, table, row, column]. The tables of a group share their
margins and q, as replicates do, and so share everything but t*.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import ratio, rescale, variance
from linkcorr.tables.table_models import EFFECTS, Model

CELLS_AT_ONCE = 2048
"""With all effect sizes, this many cells stay in the processor's cache."""

_TINY = 1e-12

_LOG_NEGLIGIBLE = -100
"""Weights are kept above this, since arithmetic near underflow is slow."""


class Posterior(NamedTuple):
    """The log of prior times likelihood [group, table, 1, 1], and the mean of the true tables."""

    log_evidence: Array
    mean: Array


def average(batch: Cells, models: Iterable[Model]) -> Array:
    """The models' posterior means, weighted by their evidence. One model is held at a time."""
    log_evidence, mean = np.array(-np.inf), np.zeros(batch.observed.shape)
    for model in models:
        found = posterior(batch, model)
        log_evidence = np.logaddexp(log_evidence, found.log_evidence)
        mean += np.exp(found.log_evidence - log_evidence) * (found.mean - mean)
    return mean


def posterior(batch: Cells, model: Model) -> Posterior:
    """What one model makes of the tables, averaged over its effect sizes."""
    law = _Law(batch, model)
    log_weights = np.log(model.prior) + sum(map(law.log_likelihood, law.parts()))
    peak = log_weights.max(axis=-1, keepdims=True)
    weights = np.exp(np.maximum(log_weights - peak, _LOG_NEGLIGIBLE))  # [group, table, effect]
    total = weights.sum(axis=-1, keepdims=True)
    means = [law.mean(part, weights / total) for part in law.parts()]
    mean = np.concatenate(means, axis=-1).reshape(batch.observed.shape)
    return Posterior((peak + np.log(total))[..., None], mean)


def excess_variance(batch: Cells) -> Array:
    """tau = n w^2 / df, in units of the sampling variance, indexed [group, 1, effect]."""
    return (batch.n / _degrees_of_freedom(batch))[..., 0] * EFFECTS**2


class _Law:
    """The law of t* under one model. Arrays are indexed [group, table or effect, cell]."""

    def __init__(self, batch: Cells, model: Model) -> None:
        n, q, r, s, P = batch.n, batch.q, batch.r, batch.s, model.smooth
        shares = _shares_of_freedom(batch)
        self.a = np.asarray(batch.a)[..., 0]
        self.tau = excess_variance(batch).mT
        self.P = _flat(P)
        self.shares = _flat(shares)
        self.residual = _flat(batch.observed - rescale(P, batch.expected, batch.a))  # t* - m
        self.linkage_variance = _flat(np.maximum(variance(n, q, P, r, s), _TINY))
        self.h = _flat(_sampling_variance(P, r - P, s - P, n - r - s + P))
        self.h_of_effect = self.h
        if model.proportional:
            mean_P = (shares * P).sum(axis=(-2, -1), keepdims=True) / _degrees_of_freedom(batch)
            self.h_of_effect = self.h * _flat(ratio(P, mean_P))

    def parts(self) -> Iterator[slice]:
        """The cells, a few at a time."""
        for start in range(0, self.P.shape[-1], CELLS_AT_ONCE):
            yield slice(start, start + CELLS_AT_ONCE)

    def variances(self, part: slice) -> tuple[Array, Array]:
        """v and V at each effect size."""
        v = self.h[..., part] + self.tau * self.h_of_effect[..., part]
        V = self.a**2 * v + self.linkage_variance[..., part]
        return v, V

    def log_likelihood(self, part: slice) -> Array:
        """-1/2 sum c ((t* - m)^2 / V + log V), indexed [group, table, effect]."""
        _, V = self.variances(part)
        c, residual = self.shares[..., part], self.residual[..., part]
        return -((c * residual**2) @ (1 / V).mT + c @ np.log(V).mT) / 2

    def mean(self, part: slice, weights: Array) -> Array:
        """P + a v / V (t* - m), averaged over the effect sizes with these weights."""
        v, V = self.variances(part)
        return self.P[..., part] + self.a * (weights @ (v / V)) * self.residual[..., part]


def _shares_of_freedom(batch: Cells) -> Array:
    """c: each cell's share of the (rows - 1)(columns - 1) degrees of freedom."""
    by_row = np.where(batch.r > 0, 1 - batch.r / batch.n, 0)
    by_column = np.where(batch.s > 0, 1 - batch.s / batch.n, 0)
    return by_row * by_column


def _degrees_of_freedom(batch: Cells) -> Array:
    rows = np.count_nonzero(batch.r, axis=-2, keepdims=True)
    columns = np.count_nonzero(batch.s, axis=-1, keepdims=True)
    return np.maximum((rows - 1) * (columns - 1), 1)


def _sampling_variance(*fourfold: Array) -> Array:
    """h: the variance of a cell given its margins, from the means of its 2 x 2 table.

    The approximation is Cornfield's (1956).
    """
    return np.reciprocal(sum(1 / np.maximum(mean, _TINY) for mean in fourfold))


def _flat(tables: Array) -> Array:
    return tables.reshape(*tables.shape[:-2], -1)
