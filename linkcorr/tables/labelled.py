"""From users' tables, with or without labels and blocks, to one checked stack of counts."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.tables.totals import Belief, find_totals

MISSING = "(missing)"
"""The label of the category of missing values. It has no place in an order."""

Labels = Hashable | Collection[Hashable]
"""One label, or a list of them."""


@dataclass(frozen=True, eq=False)
class Stack:
    """Counts [block, row, column] with their labels. ``blocks`` is None for a single table.

    ``notes`` say which lines were left out, and which were kept although they may hold totals.
    """

    counts: Array
    rows: pd.Index
    cols: pd.Index
    blocks: tuple[Hashable, ...] | None = None
    notes: tuple[str, ...] = ()

    def ranks(self, ordered: bool | None) -> tuple[Array, Array] | None:
        """The order of the rows and of the columns, if it is declared or both axes imply it."""
        if ordered is None:
            ordered = _is_ordered(self.rows) and _is_ordered(self.cols)
        return (_ranks(self.rows), _ranks(self.cols)) if checks.flag("ordered", ordered) else None


def stack(table: Any, *, drop: Labels = (), keep: Labels = ()) -> Stack:
    """Check a table, or a mapping of blocks. Labelled blocks are aligned on their labels.

    ``drop`` names rows, columns or blocks to leave out, and ``keep`` those that are categories
    although they look like totals. Either may be a label, or the value of one level of a label.
    """
    if isinstance(table, Stack):
        return table
    has_blocks = isinstance(table, Mapping)
    whole = _blocks(table) if has_blocks else single("table", table)
    drop, keep = _named("drop", drop, whole), _named("keep", keep, whole)
    rest = _without(whole, drop) if drop else whole
    if not isinstance(next(iter(table.values())) if has_blocks else table, pd.DataFrame):
        return rest
    notes = list(rest.notes)
    for line, label, belief, reason in find_totals(rest.counts, _axes(rest)):
        is_numbered = isinstance({"row": rest.rows, "column": rest.cols}.get(line), pd.RangeIndex)
        if is_numbered or _is_named(label, keep):
            continue
        if belief > Belief.POSSIBLE:
            raise ValueError(
                f"{line} {label!r} of the table {reason}. If it holds totals, leave it out "
                f"(margins=False, or drop=[{label!r}]); if it is a category, pass keep=[{label!r}]"
            )
        notes.append(
            f"The {line} {label!r} {reason}, and is taken as a category; if it holds totals, "
            f"pass drop=[{label!r}]."
        )
    return replace(rest, notes=tuple(notes))


def _without(table: Stack, drop: Collection[Hashable]) -> Stack:
    """The table less the rows, columns and blocks that ``drop`` names."""
    kept, dropped = [], []
    for line, labels in _axes(table):
        kept.append([i for i, label in enumerate(labels) if not _is_named(label, drop)])
        dropped += [f"{line} {label!r}" for label in labels if _is_named(label, drop)]
        if not kept[-1]:
            raise ValueError(f"drop= leaves no {line} of the table")
    blocks = None if table.blocks is None else tuple(table.blocks[i] for i in kept[0])
    rows, cols = _tidied(table.rows[kept[1]]), _tidied(table.cols[kept[2]])
    note = f"Left out as asked: {', '.join(dropped)}."
    return Stack(table.counts[np.ix_(*kept)], rows, cols, blocks, (note,))


def _is_named(label: Hashable, names: Collection[Hashable]) -> bool:
    """Whether a label, or one of its levels, is among the names."""
    return label in names or (isinstance(label, tuple) and any(x in names for x in label))


def _named(option: str, given: Labels, table: Stack) -> list[Hashable]:
    """One name or several, as a list. Each must be that of a line of the table."""
    names = list(given) if isinstance(given, Collection) and not isinstance(given, str) else [given]
    for name in names:
        labels = [label for _, axis in _axes(table) for label in axis if label is not None]
        if not any(_is_named(label, [name]) for label in labels):
            known = checks.examples(labels, 20)
            raise ValueError(f"{option}= names {name!r}, but the table's labels are {known}")
    return names


def single(name: str, table: Any, blocks: int = 1) -> Stack:
    """Check the counts and the labels of one table, which may be one of so many ``blocks``."""
    if not isinstance(table, pd.DataFrame) and hasattr(type(table), "columns"):
        raise ValueError(
            f"{name} has no labels for its rows, as a frame of polars or Arrow has none; "
            "pass .to_pandas().set_index(...)"
        )
    if getattr(table, "ndim", None) == 2:  # before any counts are copied
        checks.table_size(table.shape[0], table.shape[1], blocks)
    counts = checks.counts(name, table).copy()
    if counts.ndim != 2:
        raise ValueError(f"{name} must have rows and columns, but has shape {counts.shape}")
    checks.table_size(len(counts), counts.shape[1], blocks)
    checks.whole(f"the number of links in {name}", counts.sum(), high=limits.LINKS)
    if not isinstance(table, pd.DataFrame):
        return Stack(counts[None], pd.RangeIndex(len(counts)), pd.RangeIndex(counts.shape[1]))
    for kind, labels in (("row", table.index), ("column", table.columns)):
        if labels.has_duplicates:
            repeated = checks.examples(labels[labels.duplicated()].unique())
            raise ValueError(f"{name} has more than one {kind} labelled {repeated}")
    return Stack(counts[None], table.index.copy(), table.columns.copy())


def _blocks(table: Mapping[Hashable, Any]) -> Stack:
    if not table:
        raise ValueError("table has no blocks")
    parts = [single(f"block {name!r}", block, len(table)) for name, block in table.items()]
    labelled = [isinstance(block, pd.DataFrame) for block in table.values()]
    if any(labelled) and not all(labelled):
        raise ValueError("blocks must all be DataFrames or all be arrays, so that they align")
    if not any(labelled) and len(shapes := {part.counts.shape[1:] for part in parts}) > 1:
        raise ValueError(f"blocks without labels must have one shape, not {sorted(shapes)}")
    rows, cols = _union([part.rows for part in parts]), _union([part.cols for part in parts])
    checks.table_size(len(rows), len(cols), len(parts))
    counts = np.zeros((len(parts), len(rows), len(cols)))
    for block, part in zip(counts, parts, strict=True):
        block[np.ix_(_places(part.rows, rows), _places(part.cols, cols))] = part.counts[0]
    return Stack(counts, rows, cols, tuple(table))


def _axes(table: Stack) -> list[tuple[str, list[Hashable]]]:
    blocks = list(table.blocks or [None])
    return [("block", blocks), ("row", table.rows.tolist()), ("column", table.cols.tolist())]


def _tidied(labels: pd.Index) -> pd.Index:
    """Labels without the categories that are no longer used."""
    if isinstance(labels, pd.MultiIndex):
        return labels.remove_unused_levels()
    return labels.remove_unused_categories() if isinstance(labels, pd.CategoricalIndex) else labels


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
    is_missing = flat.isna() | np.array([str(label).startswith(MISSING) for label in flat])
    return np.where(is_missing, np.nan, ranks)
