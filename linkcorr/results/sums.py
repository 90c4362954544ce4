"""Summing a corrected table over some of its levels."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array, Numbers
from linkcorr.common.text import printable
from linkcorr.results.blocks import Blocks
from linkcorr.results.covariance import Covariance, Grouping
from linkcorr.results.levels import check_names, merge
from linkcorr.results.table import CorrectedTable

Result = TypeVar("Result", bound=CorrectedTable)


def sum_over(source: Result, *levels: Hashable | Sequence[Hashable]) -> Result:
    """Add up over some levels of the rows, the columns or the blocks.

    Parameters
    ----------
    levels
        Their names. A side that loses all its levels has the one label "all".

    Returns
    -------
    Correction
        The smaller table. Its intervals allow for the covariances of the cells.

    Examples
    --------
    >>> import pandas as pd
    >>> import linkcorr as lc
    >>> rows = pd.MultiIndex.from_product([["f", "m"], ["low", "high"]])
    >>> counts = {"manual": [90, 25, 110, 45], "office": [30, 85, 20, 70]}
    >>> table = pd.DataFrame(counts, rows.set_names(["sex", "school"]))
    >>> lc.correct(table, q=0.9).sum_over("sex").table.round()
            manual  office
    school
    low      206.0    44.0
    high      64.0   161.0
    """
    names = [name for given in levels for name in checks.several("levels", given)]
    if not names:
        raise ValueError("sum_over needs the name of at least one level")
    known = [*source.rows.names, *source.cols.names, *source.blocks.labels.names]
    check_names("sum_over", names, known)
    return _summed(source, names)


def _summed(source: Result, names: Sequence[Hashable]) -> Result:
    row_groups, rows = _without(source.rows, names)
    col_groups, cols = _without(source.cols, names)
    grouping = Grouping(row_groups, col_groups)

    def added(cells: Numbers) -> Array:
        return grouping.add_up(np.broadcast_to(cells, source.values.shape))

    def merged(covariance: Covariance) -> Covariance:
        return Covariance.on_request(partial(covariance.summed, grouping))

    domains = source.domains and source.domains.summed(grouping)
    return replace(
        source,
        rows=rows,
        cols=cols,
        values=added(source.values),
        unshrunk=added(source.unshrunk),
        observed_values=added(source.observed_values).astype(source.observed_values.dtype),
        linkage=merged(source.linkage),
        sampling=source.sampling and merged(source.sampling),
        domains=domains,
        sampling_df=np.inf if domains is None else domains.of_cells(grouping.shape),
        intervals=source.intervals and source.intervals.summed(grouping),
        most=added(source.most),
        clipped_cells=added(source.clipped_cells) > 0,
        blocks=_summed_blocks(source.blocks, names),
        at_error_rate=partial(source.again, partial(_summed, names=names)),
        remarks=[*source.remarks, f"Summed over {' and '.join(map(printable, names))}."],
    )


def _without(labels: pd.Index, names: Sequence[Hashable]) -> tuple[Array, pd.Index]:
    """`merge`, keeping the levels that have none of the given names."""
    return merge(labels, [place for place, name in enumerate(labels.names) if name not in names])


def _summed_blocks(blocks: Blocks[Result], names: Sequence[Hashable]) -> Blocks[Result]:
    if not blocks or set(blocks.labels.names) <= set(names):
        return Blocks()
    groups, labels = _without(blocks.labels, names)
    return Blocks(labels, partial(_total_of_groups, blocks, groups, names))


def _total_of_groups(
    blocks: Blocks[Result], groups: Array, names: Sequence[Hashable], places: Array
) -> Result:
    return _summed(blocks.total(np.flatnonzero(np.isin(groups, places))), names)
