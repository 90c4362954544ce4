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
from linkcorr.tables.table_models import EFFECTS, Models

CELLS_AT_ONCE = 2048
"""With all effect sizes, this many cells stay in the processor's cache."""

_ENTRIES_AT_ONCE = 2**15
"""Small tables are tried with several models at a time, up to this many cells in all."""

_TINY = 1e-12

_LOG_NEGLIGIBLE = -100
"""Weights are kept above this, since arithmetic near underflow is slow."""


class Posterior(NamedTuple):
    """For each model and table: the log of prior times likelihood, and the true table's mean."""

    log_evidence: Array
    mean: Array

    def averaged(self) -> "Posterior":
        """The models as one: their evidence adds up, and weights their means."""
        weights, log_total = _normalised(self.log_evidence, axis=0)
        return Posterior(log_total, (weights * self.mean).sum(axis=0, keepdims=True))


def average(batch: Cells, families: Iterable[Models]) -> Array:
    """The posterior mean over all the models, of which only a few are held at a time."""
    at_once = max(_ENTRIES_AT_ONCE // batch.observed.size, 1)
    log_evidence, mean = np.array(-np.inf), np.zeros(batch.observed.shape)
    for family in families:
        for models in family.in_sets_of(at_once):
            found = posterior(batch, models).averaged()
            log_evidence = np.logaddexp(log_evidence, found.log_evidence[0])
            share = np.exp(found.log_evidence[0] - log_evidence)
            mean += share * (found.mean[0] - mean)
    return mean


def posterior(batch: Cells, models: Models) -> Posterior:
    """What each model makes of the tables, averaged over its effect sizes."""
    law = _Law(batch, models)
    log_likelihood = sum(law.log_likelihood(part) for part in law.parts())
    weights, log_evidence = _normalised(np.log(models.prior) + log_likelihood, axis=-2)
    mean = np.concatenate([law.mean(part, weights) for part in law.parts()], axis=-1)
    return Posterior(log_evidence.mT[..., None], mean.reshape(-1, *batch.observed.shape))


def excess_variance(batch: Cells) -> Array:
    """tau = n w^2 / df, in units of the sampling variance, indexed [group, effect, 1]."""
    return _flat(batch.n / _degrees_of_freedom(batch)) * EFFECTS**2


def _normalised(log_weights: Array, axis: int) -> tuple[Array, Array]:
    """Weights that add up to 1 along an axis, and the log of what they added up to."""
    peak = log_weights.max(axis, keepdims=True)
    weights = np.exp(np.maximum(log_weights - peak, _LOG_NEGLIGIBLE))
    total = weights.sum(axis, keepdims=True)
    weights /= total
    return weights, peak + np.log(total)


class _Law:
    """The law of t* under each model. Arrays are indexed [model, group, table or effect, cell]."""

    def __init__(self, batch: Cells, models: Models) -> None:
        n, q, r, s, P = batch.n, batch.q, batch.r, batch.s, models.smooth
        shares = _shares_of_freedom(batch)
        self.a = np.asarray(batch.a)[..., 0]
        self.tau = excess_variance(batch)
        self.P = _flat(P)
        self.shares = _flat(shares)
        self.residual = _flat(batch.observed - rescale(P, batch.expected, batch.a))  # t* - m
        self.linkage_variance = _flat(np.maximum(variance(n, q, P, r, s), _TINY))
        self.h = _flat(_sampling_variance(P, r - P, s - P, n - r - s + P))
        self.h_of_effect = self.h
        if models.proportional:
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
        """-1/2 sum c ((t* - m)^2 / V + log V), indexed [model, group, effect, table]."""
        _, V = self.variances(part)
        c, residual = self.shares[..., part], self.residual[..., part]
        return (1 / V) @ (-c / 2 * residual**2).mT - np.log(V) @ c.mT / 2

    def mean(self, part: slice, weights: Array) -> Array:
        """P + a v / V (t* - m), averaged over the effect sizes with these weights."""
        v, V = self.variances(part)
        return self.P[..., part] + self.a * (weights.mT @ (v / V)) * self.residual[..., part]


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
