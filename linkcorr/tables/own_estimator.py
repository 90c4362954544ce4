"""A user's own function of a table and q, as an estimator."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import Estimator

Function = Callable[[NDArray[np.float64], float], ArrayLike]
"""From an observed table and q to an estimate of the true table."""


def own_estimator(label: str, function: Function) -> Estimator:
    """The estimator that calls a function on each table. Its errors name the ``label``."""
    return Estimator("new", "a user's function", partial(_table_by_table, label, function))


def _table_by_table(label: str, function: Function, c: Cells) -> Array:
    """The function gets a copy of each table of a stack, which it may change."""
    estimates = np.empty(c.observed.shape)
    each_q = np.broadcast_to(np.ravel(c.q), len(c.observed)).tolist()
    for i, (table, q) in enumerate(zip(c.observed, each_q, strict=True)):
        try:
            result = function(table.astype(float), q)
        except Exception as error:
            error.add_note(f"This came from method {label!r}, {_at(table, q)}")
            raise
        values = checks.floats(f"the result of method {label!r}", result)
        if values.shape != table.shape:
            raise ValueError(
                f"method {label!r} must return a table of shape {table.shape}, but returned "
                f"{type(result).__name__} of shape {values.shape}"
            )
        estimates[i] = values
    if failed := np.flatnonzero(~np.isfinite(estimates).all(axis=(1, 2))).tolist():
        where = _at(c.observed[failed[0]], each_q[failed[0]])
        raise ValueError(f"method {label!r} returned NaN or inf {where}")
    return estimates


def _at(table: Array, q: float) -> str:
    counts = " ".join(np.array2string(table.astype(int), separator=", ").split())
    return f"at q = {q:g} on the observed table {counts}"
