"""Priors for tables of expected counts. Each draws a table towards a simpler or a nearby one."""

from itertools import product

import numpy as np

from linkcorr.common.checks import Array

Levels = tuple[int, ...]
"""The number of categories of each variable on one side of a table."""

_SWEEPS = 4
"""Of iterative proportional fitting. A prior need not fit its margins exactly."""

_SWEEPS_OF_RATES = 2


def independent(tables: Array) -> Array:
    """The tables with the same margins and no association."""
    rows, cols = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    return np.asarray(rows * cols / rows.sum(axis=-2, keepdims=True))


def association(tables: Array) -> Array:
    """Each cell over what independence would give it."""
    return np.asarray(tables / independent(tables))


def two_way_model(table: Array, rows: Levels, cols: Levels) -> Array:
    """The log-linear fit in which each row variable is associated with each column variable.

    With one variable on each side that would be the table itself, so it is then independence.
    """
    fit = independent(table)
    if len(rows) == len(cols) == 1:
        return fit
    axes = range(len(rows) + len(cols))
    of_rows, of_cols = axes[: len(rows)], axes[len(rows) :]
    margins = [*product(of_rows, of_cols), of_rows, of_cols]
    fit, counts = fit.reshape(rows + cols), table.reshape(rows + cols)
    for _ in range(_SWEEPS):
        for margin in margins:
            others = tuple(axis for axis in axes if axis not in margin)
            fit = fit * counts.sum(others, keepdims=True) / fit.sum(others, keepdims=True)
    return fit.reshape(table.shape)


def smoothed(table: Array, rows: Levels, cols: Levels, *, shrink: bool) -> Array:
    """The posterior mean under a Dirichlet prior around `two_way_model`, with the same total.

    The prior holds half a count for each cell. With ``shrink`` it holds more where the table is as
    near the model as chance would leave it: its size is then estimated from Pearson's statistic.
    """
    model, n = two_way_model(table, rows, cols), table.sum()
    prior = table.size / 2
    if shrink:
        # The mean of Pearson's statistic over its degrees of freedom is (n + prior) / (1 + prior).
        freedom = max((table.shape[0] - 1) * (table.shape[1] - 1), 1)
        excess = ((table - model) ** 2 / (model + 0.1)).sum() / freedom - 1
        prior = max(prior, n / max(excess, 1))
    return np.asarray((n * table + prior * model) / (n + prior))


def towards(tables: Array, guide: Array, counts: float, share: float) -> Array:
    """Tables drawn towards the association of ``guide``, by a gamma prior on each cell.

    The prior is worth some ``counts``, plus a ``share`` of the cell's own expected count. That part
    does not fade in large tables, where the doubt is of the model and not of chance.
    """
    rows, cols = tables.sum(axis=-1, keepdims=True), tables.sum(axis=-2, keepdims=True)
    expected = guide
    for _ in range(_SWEEPS):
        expected = expected * (rows / expected.sum(axis=-1, keepdims=True))
        expected = expected * (cols / expected.sum(axis=-2, keepdims=True))
    return np.asarray(expected * _rate(tables, expected, counts, share))


def _rate(observed: Array, expected: Array, counts: float, share: float) -> Array:
    """The posterior mean of observed over expected, under that gamma prior."""
    prior = counts + share * expected
    return np.asarray((observed + prior) / (expected + prior))


def relative_rates(
    observed: Array, expected: Array, levels: Levels, counts: float, share: float = 0.0
) -> Array:
    """Observed over expected for each category, drawn towards 1 by a prior as in `towards`.

    With several variables, each one's own rates come first, and their combinations then.
    """
    if len(levels) == 1:
        return _rate(observed, expected, counts, share)
    observed, expected = observed.reshape(levels), expected.reshape(levels)
    rates = np.ones(levels)
    axes = range(len(levels))
    for _ in range(_SWEEPS_OF_RATES):
        for axis in axes:
            others = tuple(other for other in axes if other != axis)
            seen = observed.sum(others, keepdims=True)
            due = (rates * expected).sum(others, keepdims=True)
            rates = rates * _rate(seen, due, counts, share)
    return np.ravel(rates * _rate(observed, rates * expected, counts, share))
