"""From users' tables, with or without labels and blocks, to one checked stack of counts."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.tables.totals import find_totals

MISSING = "(missing)"
"""The label of the category of missing values. It has no place in an order."""


@dataclass(frozen=True, eq=False)
class Stack:
    """Counts [block, row, column] with their labels. ``blocks`` is None for a single table."""

    counts: Array
    rows: pd.Index
    cols: pd.Index
    blocks: tuple[Hashable, ...] | None = None

    def frame(self, values: Array) -> pd.DataFrame:
        """One table's worth of values, labelled."""
        return pd.DataFrame(values, self.rows, self.cols, copy=True)

    def ranks(self, ordered: bool | None) -> tuple[Array, Array] | None:
        """The order of the rows and of the columns, if it is declared or both axes imply it."""
        if ordered is None:
            ordered = _is_ordered(self.rows) and _is_ordered(self.cols)
        return (_ranks(self.rows), _ranks(self.cols)) if checks.flag("ordered", ordered) else None


def check_size(rows: int, cols: int, blocks: int = 1) -> None:
    """Refuse a table past the limits, before it is built."""
    if rows * cols > limits.CELLS:
        raise ValueError(
            f"the table has {rows:,} x {cols:,} cells, past the limit of {limits.CELLS:,}; "
            "is one variable an identifier or a measurement that needs classes?"
        )
    if rows * cols * blocks > limits.BLOCK_CELLS:
        raise ValueError(
            f"{blocks:,} blocks of {rows:,} x {cols:,} cells are past the limit of "
            f"{limits.BLOCK_CELLS:,} cells in all; merge the blocks that share a q"
        )


def stack(table: Any) -> Stack:
    """Check a table, or a mapping of blocks. Labelled blocks are aligned on their labels."""
    if isinstance(table, Stack):
        return table
    if not isinstance(table, Mapping):
        return single("table", table)
    if not table:
        raise ValueError("table has no blocks")
    parts = [single(f"block {name!r}", block) for name, block in table.items()]
    labelled = all(isinstance(block, pd.DataFrame) for block in table.values())
    if not labelled:
        if any(isinstance(block, pd.DataFrame) for block in table.values()):
            raise ValueError("blocks must all be DataFrames or all be arrays, so that they align")
        if len(shapes := {part.counts.shape[1:] for part in parts}) > 1:
            raise ValueError(f"blocks without labels must have one shape, not {sorted(shapes)}")
    rows, cols = _union([part.rows for part in parts]), _union([part.cols for part in parts])
    check_size(len(rows), len(cols), len(parts))
    counts = np.zeros((len(parts), len(rows), len(cols)))
    for block, part in zip(counts, parts, strict=True):
        block[np.ix_(_places(part.rows, rows), _places(part.cols, cols))] = part.counts[0]
    return Stack(counts, rows, cols, tuple(table))


def single(name: str, table: Any, *, refuse_totals: bool = True) -> Stack:
    """Check one table."""
    shape = getattr(table, "shape", ())
    if len(shape) == 2:
        check_size(*shape)
    counts = checks.counts(name, table).copy()
    if counts.ndim != 2:
        raise ValueError(f"{name} must have rows and columns, but has shape {counts.shape}")
    check_size(*counts.shape)
    checks.whole(f"the number of links in {name}", counts.sum(), high=limits.LINKS)
    if not isinstance(table, pd.DataFrame):
        return Stack(counts[None], pd.RangeIndex(len(counts)), pd.RangeIndex(counts.shape[1]))
    rows, cols = table.index.copy(), table.columns.copy()
    totals = find_totals(counts, rows, cols)
    for kind, labels, found in zip(("row", "column"), (rows, cols), totals, strict=True):
        if labels.has_duplicates:
            repeated = checks.examples(labels[labels.duplicated()].unique())
            raise ValueError(f"{name} has more than one {kind} labelled {repeated}")
        if found and refuse_totals and not isinstance(labels, pd.RangeIndex):
            raise ValueError(
                f"{kind} {checks.examples(labels[found])} of {name} holds totals; "
                "leave the margins out (margins=False), or pass .to_numpy() if it is a category"
            )
    return Stack(counts[None], rows, cols)


def _union(indexes: list[pd.Index]) -> pd.Index:
    """All the labels: in their own order if the blocks agree, else sorted if each block's are."""
    first = indexes[0]
    if all(index.equals(first) for index in indexes):
        return first
    union = first.append(indexes[1:]).unique()
    if all(index.is_monotonic_increasing for index in indexes) and union.dtype == first.dtype:
        return union.sort_values() if not union.inferred_type.startswith("mixed") else union
    return union


def _places(labels: pd.Index, among: pd.Index) -> Array:
    return np.arange(len(among)) if labels.equals(among) else among.get_indexer(labels)


def _is_ordered(labels: pd.Index) -> bool:
    return isinstance(labels, pd.CategoricalIndex) and bool(labels.ordered)


def _ranks(labels: pd.Index) -> Array:
    ranks = labels.codes if _is_ordered(labels) else np.arange(len(labels))
    flat = labels.to_flat_index()
    return np.where(flat.isna() | flat.isin([MISSING]), np.nan, ranks)
