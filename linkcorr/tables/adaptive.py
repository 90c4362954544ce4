"""The adaptive estimator: an average over models of the whole table. docs/methods.md derives it.

A model says that the true table is a smooth table P plus noise of effect size w. Within a model a
cell has prior variance v, and its observed count has mean E + a (P - E) and variance
V = a^2 v + Var(t*), so that its posterior mean is

    P + a v / V (T* - E - a (P - E)).

The models are weighted by their prior probability and by their likelihood for T*.
"""

import numpy as np

from linkcorr.common.checks import Array, Numbers
from linkcorr.tables.cells import Cells
from linkcorr.tables.latent_normal import latent_normal_tables
from linkcorr.tables.model import attenuation, margins, ratio, rescale, variance
from linkcorr.tables.raking import rake, without_negatives

MEAN_EFFECT = 0.3
"""Cohen's w of a real association has an exponential prior with this mean: his "medium" effect."""

MEAN_RESIDUAL_EFFECT = 0.1
"""The same for what is left beside a trend: his "small" effect."""

NO_NOISE = 0.1
"""The prior probability that w = 0."""

PROPORTIONAL = 0.25
"""The prior probability that the noise is proportional to E, and not to its root."""

FAINT = 0.5
"""If it is not, the prior probability that the association is no stronger than sampling noise."""

TREND = 0.75
"""The prior probability of a trend, where the categories are ordered."""

LEASH = 3
"""Standard errors by which a cell may stray from its unbiased estimate."""

_EFFECTS = np.append(0, 2.0 ** np.arange(-12, 5.5, 0.5))
_STRENGTHS = np.linspace(0.1, 2, 20)  # Fisher's z of the latent correlation
_CACHE_ENTRIES = 2**17


def adaptive(c: Cells) -> Array:
    """The estimate of each table of a stack, non-negative and with the observed margins."""
    tables = c.observed.reshape(-1, *c.observed.shape[-2:])
    q = np.broadcast_to(c.q, c.n.shape).reshape(-1, 1, 1)
    _, r, s = margins(tables)
    if (r == r[0]).all() and (s == s[0]).all() and (q == q[0]).all():
        average = _average(tables[None], q[:1], c.ranks)  # replicates share their models
    else:
        size = max(_CACHE_ENTRIES // (tables[0].size * len(_EFFECTS)), 1)
        parts = [slice(start, start + size) for start in range(0, len(tables), size)]
        average = np.concatenate([_average(tables[p, None], q[p], c.ranks) for p in parts])

    # Limited translation (Efron and Morris 1972) protects a cell that is unlike the others.
    average = average.reshape(c.observed.shape)
    noise = variance(c.n, c.q, c.feasible(average), c.r, c.s)
    leash = (LEASH * np.sqrt(noise) + 1) / c.a
    average = np.clip(average, c.unbiased - leash, c.unbiased + leash)
    fit = rake(without_negatives(average, noise), c.r, c.s)
    return np.where(c.q == 1, c.observed, fit)


def _average(tables: Array, q: Array, ranks: tuple[Array, Array] | None) -> Array:
    """The posterior mean of tables indexed [group, table, row, column]; a group shares margins."""
    (groups, size, *shape), cells = tables.shape, tables[0, 0].size
    n, r, s = margins(tables[:, :1])
    q, expected = q[:, None], r * s / n
    a, live = attenuation(n, q), (r > 0) & (r < n) & (s > 0) & (s < n)

    # Each cell counts for its share of the (rows - 1)(columns - 1) degrees of freedom.
    share = live * (1 - r / n) * (1 - s / n)
    free = np.maximum(share.sum(axis=(-2, -1), keepdims=True), 1)
    excess = n * _EFFECTS**2 / free  # the noise's variance, in units of sampling variance
    smooth, prior = _models(r, s, ranks, excess)
    relative_size = ratio(free * expected, (share * expected).sum(axis=(-2, -1), keepdims=True))

    def flat(x: Array) -> Array:
        """[group, model, 1, cell]"""
        return x.reshape(groups, -1, 1, cells)

    observed = tables.reshape(groups, 1, size, cells)
    peak = np.full((groups, 1, size, 1), -np.inf)
    evidence, total = np.zeros_like(peak), np.zeros(observed.shape)
    step = max(_CACHE_ENTRIES // (groups * max(size, cells) * len(_EFFECTS)), 1)
    for start in range(0, smooth.shape[1], step):
        p = smooth[:, start : start + step]
        proportional = (start + np.arange(p.shape[1]) == 0)[:, None, None]
        spread = flat(np.where(proportional, relative_size, 1))
        v = flat(_sampling_variance(n, r, s, p) * live) * (1 + excess.mT * spread)
        big_v = np.maximum(a * a * v + flat(variance(n, q, p, r, s)), 1e-12)
        residual = (observed - flat(rescale(p, expected, a))) * flat(live)
        deviance = residual**2 @ (flat(share) / big_v).mT + flat(share) @ np.log(big_v).mT
        log_weight = np.log(prior[:, start : start + step]) - deviance / 2

        # A running weighted mean, with the weights relative to the greatest so far.
        new_peak = np.maximum(peak, log_weight.max(axis=(1, 3), keepdims=True))
        fade, peak = np.exp(peak - new_peak), new_peak
        weight = np.exp(np.maximum(log_weight - peak, -100))
        mass = weight.sum(axis=-1, keepdims=True)
        means = mass * flat(p) + weight @ (a * v / big_v) * residual
        evidence = fade * evidence + mass.sum(axis=1, keepdims=True)
        total = fade * total + means.sum(axis=1, keepdims=True)
    return (total / evidence).reshape(groups, size, *shape)


def _models(
    r: Array, s: Array, ranks: tuple[Array, Array] | None, excess: Array
) -> tuple[Array, Array]:
    """The smooth tables [group, model, row, column], and the prior [group, model, 1, effect].

    The first model is the one with proportional noise.
    """
    expected = r * s / r.sum(axis=-2, keepdims=True)
    # A faint association is one of the order of sampling noise. The share of a cell's variance
    # that it explains is uniform (Strawderman 1971).
    faint, real = _with_no_noise(excess / (1 + excess) ** 2), _exponential(MEAN_EFFECT)
    tables = [expected, expected]
    priors = [PROPORTIONAL * real, (1 - PROPORTIONAL) * (FAINT * faint + (1 - FAINT) * real)]
    if ranks is not None:
        z = np.append(_STRENGTHS, _STRENGTHS)
        weight = np.exp(-np.sinh(z) / MEAN_EFFECT) * np.cosh(z)  # such a trend has w = sinh z
        trend = (weight / weight.sum())[:, None, None] * _exponential(MEAN_RESIDUAL_EFFECT)
        tables.append(latent_normal_tables(r, s, ranks, _STRENGTHS))
        priors = [*((1 - TREND) * prior for prior in priors), TREND * trend]
    priors = [prior * np.ones_like(excess) for prior in priors]
    return np.concatenate(tables, axis=1), np.concatenate(priors, axis=1)


def _exponential(mean: float) -> Array:
    return _with_no_noise(_EFFECTS * np.exp(-_EFFECTS / mean))


def _with_no_noise(weight: Array) -> Array:
    """A prior over the effect sizes, from weights on their geometric grid and `NO_NOISE`."""
    return np.where(
        _EFFECTS == 0, NO_NOISE, (1 - NO_NOISE) * weight / weight.sum(-1, keepdims=True)
    )


def _sampling_variance(n: Array, r: Array, s: Array, p: Array) -> Numbers:
    """The variance of a cell with mean p among samples with these margins (Cornfield 1956)."""
    return 1 / sum(1 / np.maximum(x, 1e-12) for x in (p, r - p, s - p, n - r - s + p))
