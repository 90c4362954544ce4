"""The posterior mean of a true table, over all the models.

Within a model a cell has prior mean P and variance v. Its observed count t* then has

    mean m = E + a (P - E)    and    variance V = a^2 v + Var(t* | P),

and with both taken as normal, the posterior mean of the cell is P + a v / V (t* - m).

Tables come in batches, indexed [group, table, row, column]. The tables of a group share their
margins and q, as replicates do, and so share everything but t*.
"""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import ratio, rescale, variance
from linkcorr.tables.table_models import Models

_AT_ONCE = 2**18
"""The cells are taken in parts, with this many variances over all models and effect sizes."""

_TINY = 1e-12

_LOG_NEGLIGIBLE = -100
"""Weights are kept above this, since arithmetic near underflow is slow."""


def average(batch: Cells, models: Models) -> Array:
    """The mean over the models, each weighted by its prior and likelihood.

    Arrays are indexed [model, group, table or effect, cell].
    """
    n, q, a = (np.asarray(x)[..., 0] for x in (batch.n, batch.q, batch.a))
    r, s = (_flat(x) for x in np.broadcast_arrays(batch.r, batch.s))
    observed, E, P = _flat(batch.observed), _flat(batch.expected), _flat(models.smooth)

    # c is each cell's share of the (rows - 1)(columns - 1) degrees of freedom.
    c = np.where(E > 0, (1 - r / n) * (1 - s / n), 0)
    over_mean = ratio(P[0] * c.sum(-1, keepdims=True), (c * P[0]).sum(-1, keepdims=True))

    def law(part: slice) -> tuple[Array, Array, Array]:
        """t* - m, Var(t* | P), and 1 / V at each effect size."""
        mean, rows, cols = P[..., part], r[..., part], s[..., part]
        h = _sampling_variance(mean, rows - mean, cols - mean, n - rows - cols + mean)
        noise = np.maximum(variance(n, q, mean, rows, cols), _TINY)
        at_no_effect = a**2 * h + noise
        h[0] *= over_mean[..., part]  # the first model's effect is proportional to P
        V = a**2 * models.tau * h
        V += at_no_effect  # in place, since fresh memory costs more than the arithmetic
        return observed[..., part] - rescale(mean, E[..., part], a), noise, np.reciprocal(V, out=V)

    size = max(_AT_ONCE // models.prior.size, 1)
    parts = [slice(start, start + size) for start in range(0, P.shape[-1], size)]
    log_weights = np.log(models.prior).repeat(observed.shape[1], axis=-1)  # [..., effect, table]
    for part in parts:  # the log-likelihood is -1/2 sum c ((t* - m)^2 / V + log V)
        residual, noise, precision = law(part)
        log_weights -= precision @ (c[..., part] / 2 * residual**2).mT
        log_weights += np.log(precision) @ c[..., part].mT / 2
    log_weights -= log_weights.max(axis=(0, 2), keepdims=True)
    weights = np.exp(log_weights.clip(_LOG_NEGLIGIBLE, out=log_weights), out=log_weights).mT
    of_model = weights.sum(axis=-1, keepdims=True)

    total = np.empty(observed.shape)
    for part in parts:
        if len(parts) > 1:  # a single part is still at hand
            residual, noise, precision = law(part)
        gain = (of_model - noise * (weights @ precision)) / a  # a^2 v is V less the noise
        total[..., part] = (of_model * P[..., part] + gain * residual).sum(axis=0)
    return np.reshape(total / of_model.sum(axis=0), batch.observed.shape)


def _sampling_variance(*fourfold: Array) -> Array:
    """h: the variance of a cell given its margins, from the means of its 2 x 2 table.

    The approximation is Cornfield's (1956).
    """
    return np.reciprocal(sum(1 / np.maximum(mean, _TINY) for mean in fourfold))


def _flat(tables: Array) -> Array:
    return tables.reshape(*tables.shape[:-2], -1)
