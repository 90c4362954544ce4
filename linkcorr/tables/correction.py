"""`correct`: from an observed table and q to an estimate of the true table."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.results.correction import Correction
from linkcorr.tables import raking
from linkcorr.tables.accuracy import Accuracy, Audit, effective
from linkcorr.tables.estimators import ESTIMATORS, USABLE_METHODS, estimate
from linkcorr.tables.labelled import Stack, stack
from linkcorr.tables.pooling import pool
from linkcorr.tables.result import Fit
from linkcorr.tables.uncertainty import Evidence

Q: TypeAlias = float | Audit | Accuracy | Mapping[Any, float | Audit | Accuracy] | pd.Series


def correct(
    table: Any, q: Q, *, method: str = "adaptive", ordered: bool | None = None, rake: bool = False
) -> Correction:
    """Estimate the table that the linked records would give if every link were correct.

    The model is that of exchangeable linkage errors: within a block each link is correct with
    probability q, and a wrong link is equally likely to go to any other record.

    Parameters
    ----------
    table
        Counts of links, without totals: an array, a DataFrame, or a mapping of blocks to these.
    q
        The probability of a correct link or an `Audit` of it; for blocks, also a mapping of these.
    method
        "adaptive", or the name of a thesis estimator such as "Qinv" or "E3".
    ordered
        Whether the categories have an order on both axes, which "adaptive" can use. By default,
        whether both are ordered pandas categories.
    rake
        Scale a thesis estimate to the observed margins, which "adaptive" has already.

    >>> result = correct([[300, 100], [150, 450]], q=0.9)
    >>> result.table.round()
           0      1
    0  313.0   87.0
    1  137.0  463.0
    """
    if isinstance(method, str) and method in ESTIMATORS and ESTIMATORS[method].oracle:
        raise ValueError(f"method {method!r} needs the true table, so only run_study can use it")
    checks.choice("method", method, USABLE_METHODS)
    blocks = stack(table)
    accuracies = _accuracies(q, blocks)
    shared = accuracies[0].joint or not isinstance(q, Mapping | pd.Series)
    evidence = _evidence(blocks, accuracies, shared=shared)
    cells, rake = replace(evidence.cells, ranks=blocks.ranks(ordered)), checks.flag("rake", rake)

    estimates, clipped = blocks.counts.copy(), np.zeros(blocks.counts.shape, dtype=bool)
    if evidence.usable.any():
        fit = estimate(method, cells)
        if method == "adaptive":
            fit = pool(cells, fit)
        clipped[evidence.usable] = (cells.unbiased if method == "Qinv" else fit * rake) < -1e-9
        if rake:
            fit = raking.rake(fit, cells.r, cells.s)
        estimates[evidence.usable] = np.where(cells.q == 1, cells.observed, fit)
    is_ordered = cells.ranks is not None
    fitted = Fit(method, is_ordered, rake, blocks, accuracies, evidence, estimates, clipped)
    again = partial(_at_error_rate, blocks, method=method, ordered=ordered, rake=rake)
    return replace(fitted.correction(), at_error_rate=again)


def _at_error_rate(
    blocks: Stack, error_rate: float, *, method: str, ordered: bool | None, rake: bool
) -> Correction:
    return correct(blocks, 1 - error_rate, method=method, ordered=ordered, rake=rake)


def _accuracies(q: Q, blocks: Stack) -> tuple[Accuracy, ...]:
    if not isinstance(q, Mapping | pd.Series):
        return (Accuracy.of(q),) * len(blocks.counts)
    if blocks.blocks is None:
        raise ValueError("q has a value for each block, but table is not a mapping of blocks")
    by_block = dict(q.items())
    if absent := [name for name in blocks.blocks if name not in by_block]:
        raise ValueError(f"q has no value for block {checks.examples(absent)}")
    if unknown := by_block.keys() - set(blocks.blocks):
        raise ValueError(f"q names block {checks.examples(unknown)}, which table does not have")
    return tuple(Accuracy.of(by_block[name], f"q of block {name!r}") for name in blocks.blocks)


def _evidence(blocks: Stack, accuracies: tuple[Accuracy, ...], *, shared: bool) -> Evidence:
    q, size, kappa = np.array([(x.q, x.evidence, x.kappa) for x in accuracies]).T[:, :, None, None]
    n, used = blocks.counts.sum(axis=(1, 2)), effective(q, kappa).ravel()
    if not n.any():
        raise ValueError("table holds no links: every count is 0")
    if blocks.blocks is None:
        checks.link_probability(used[0], n[0])
        usable = n >= 2
    else:  # in a smaller block, chance alone explains over half of the correct links
        usable = (n >= 2) & (n * used >= 2 - used)
    return Evidence(blocks.counts, q, size, kappa, usable, shared, accuracies[0].loose)
