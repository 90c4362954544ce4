"""Means and totals of a number, by group."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from linkcorr.analysis import variables
from linkcorr.analysis.estimation import Estimation, Solution
from linkcorr.analysis.rows import Rows
from linkcorr.common.checks import Array
from linkcorr.common.text import printable
from linkcorr.results.covariance import adder
from linkcorr.results.domains import of_totals
from linkcorr.results.estimate import quotient
from linkcorr.results.figures import Figures
from linkcorr.tables.crosstab import Names


def by_group(data: Rows, column: Hashable, by: Names | None, *, mean: bool) -> Figures:
    """See `LinkedData.mean`."""
    y = variables.number_of_rows(data, column, "the column")
    grouping, outcome = variables.categories(data, by), data.columns.find(column)
    estimation = Estimation.of(data, ~np.isnan(y), [grouping], [outcome], every_category=not mean)
    groups = variables.groups_of(data, grouping, estimation.used)
    analysis = partial(_means if mean else _totals, y[estimation.used], groups.codes)
    title = f"{'Mean' if mean else 'Total'} of {printable(column)}"
    df = estimation.freedom(adder(groups.codes))
    return estimation.result(
        analysis,
        Figures,
        rows=groups.labels,
        title=title,
        sampling_df=df if mean else of_totals(df),
    )


def _totals(y: Array, group: Array, counts: Array, d: Array) -> Solution:
    """A row's influence is its own value."""
    size, totals = np.bincount(group, counts * d), np.bincount(group, counts * d * y)
    return Solution(totals, adder(group, times=y), null=size * quotient(totals.sum(), size.sum()))


def _means(y: Array, group: Array, counts: Array, d: Array) -> Solution:
    """A row's influence is its distance from its group's mean, over the size of the group."""
    size, totals = np.bincount(group, counts * d), np.bincount(group, counts * d * y)
    means = quotient(totals, size)
    influence = np.nan_to_num(quotient(y - means[group], size[group]))
    return Solution(means, adder(group, times=influence), null=quotient(totals.sum(), size.sum()))
