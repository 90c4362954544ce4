"""Summing a corrected table over some of its levels."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.text import printable
from linkcorr.results.blocks import Blocks
from linkcorr.results.covariance import Covariance
from linkcorr.results.grouping import Grouping
from linkcorr.results.levels import check_names, without

if TYPE_CHECKING:
    from linkcorr.results.correction import Correction


def sum_over(source: "Correction", names: Sequence[Hashable]) -> "Correction":
    """See `Correction.sum_over`."""
    if not names:
        raise ValueError("sum_over needs the name of at least one level")
    known = [*source.rows.names, *source.cols.names, *source.blocks.labels.names]
    check_names("sum_over", names, known)
    return _summed(source, names)


def _summed(source: "Correction", names: Sequence[Hashable]) -> "Correction":
    (row_groups, rows), (col_groups, cols) = (
        without(source.rows, names),
        without(source.cols, names),
    )
    grouping = Grouping(row_groups, col_groups)

    def merged(covariance: Covariance) -> Covariance:
        return Covariance.on_request(lambda: covariance.summed(grouping))

    bounds = clipped = None
    if source.bounds is not None:
        least, most = (np.broadcast_to(x, source.values.shape) for x in source.bounds)
        bounds = grouping.add_up(least), grouping.add_up(most)
    if source.clipped_cells is not None:
        clipped = grouping.add_up(source.clipped_cells) > 0
    return replace(
        source,
        rows=rows,
        cols=cols,
        values=grouping.add_up(source.values),
        unshrunk=grouping.add_up(source.unshrunk),
        naive=grouping.add_up(source.naive).astype(source.naive.dtype),
        linkage=merged(source.linkage),
        sampling=None if source.sampling is None else merged(source.sampling),
        intervals=None if source.intervals is None else source.intervals.summed(grouping),
        bounds=bounds,
        clipped_cells=clipped,
        blocks=_summed_blocks(source.blocks, names),
        at_error_rate=lambda rate: _summed(source.assuming(rate), names),
        title="",
        remarks=[*source.remarks, f"Summed over {' and '.join(map(printable, names))}."],
    )


def _summed_blocks(blocks: Blocks, names: Sequence[Hashable]) -> Blocks:
    if not blocks or set(blocks.labels.names) <= set(names):
        return Blocks()
    groups, labels = without(blocks.labels, names)

    def total(places: Array) -> "Correction":
        return _summed(blocks.total(np.flatnonzero(np.isin(groups, places))), names)

    return Blocks(labels, total)
