"""Cross-tabulating links, with missing values and blocks."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.tables.label_order import label_order
from linkcorr.tables.labelled import MISSING, Stack, check_size, refuse_identifier

Missing = Literal["category", "drop"]
Names: TypeAlias = Hashable | Sequence[Hashable]


@dataclass(frozen=True, eq=False)
class Variable:
    """A categorical variable: a position in ``labels`` for each record, or -1 if it is left out."""

    codes: Array
    labels: pd.Index

    @classmethod
    def of(
        cls, values: pd.Series, missing: Missing = "category", ordered: bool | None = None
    ) -> Self:
        """pandas categories keep their order; other labels are sorted, numbers by their value."""
        checks.choice("missing", missing, get_args(Missing))
        declared = isinstance(values.dtype, pd.CategoricalDtype)
        if declared:
            codes, labels = values.cat.codes.to_numpy(np.intp), list(values.cat.categories)
        else:
            found_codes, found = pd.factorize(values)
            refuse_identifier(values.name, len(found), len(values))
            check_size(len(found), 1)
            order = label_order(list(found), values.name, strict=bool(ordered))
            ranks = np.append(np.argsort(order), -1).astype(np.intp)  # -1 stays -1
            codes, labels = ranks[found_codes], list(found[order])
        if missing == "category" and (codes < 0).any():
            if MISSING not in labels:
                labels.append(MISSING)
            codes = np.where(codes < 0, labels.index(MISSING), codes)
        if declared and values.cat.ordered:
            return cls(codes, pd.CategoricalIndex(labels, labels, ordered=True, name=values.name))
        return cls(codes, pd.Index(labels, name=values.name, tupleize_cols=False))

    @classmethod
    def of_columns(
        cls,
        frame: pd.DataFrame,
        names: Hashable | Sequence[Hashable],
        owner: str,
        missing: Missing = "category",
        ordered: bool | None = None,
    ) -> Self:
        """From a column of a frame, or from a list of them. ``owner`` names the frame in errors.

        Several columns give every combination of their categories, labelled by a MultiIndex. A
        list of one column is that column.
        """
        columns = [checks.column(frame, name, owner) for name in listed(names, frame, owner)]
        return cls.product([cls.of(column, missing, ordered) for column in columns])

    @classmethod
    def product(cls, parts: Sequence[Self]) -> Self:
        """Every combination of the categories of some variables. The last varies fastest."""
        if len(parts) == 1:
            return parts[0]
        check_size(math.prod(len(part.labels) for part in parts), 1)
        codes = np.zeros(len(parts[0].codes), dtype=np.intp)
        for part in parts:
            codes = codes * len(part.labels) + part.codes
        for part in parts:
            codes[part.codes < 0] = -1
        sizes = [len(part.labels) for part in parts]
        levels = [part.labels for part in parts]
        level_codes = np.indices(sizes).reshape(len(sizes), -1)
        return cls(codes, pd.MultiIndex(levels, level_codes, names=[x.name for x in levels]))

    def in_use(self) -> Self:
        """Without the categories that no record has. No record may be left out."""
        used, codes = np.unique(self.codes, return_inverse=True)
        return type(self)(codes, self.labels[used])

    def take(self, records: Array, missing: Missing = "drop") -> Self:
        """The variable for the given records. The record -1 has a missing value."""
        labels, absent = self.labels, -1
        if missing == "category" and (records < 0).any():
            labels = labels if MISSING in labels else _with_missing(labels)
            absent = labels.get_loc(MISSING)
        return type(self)(np.append(self.codes, absent)[records], labels)


def _with_missing(labels: pd.Index) -> pd.Index:
    if isinstance(labels, pd.CategoricalIndex):
        labels = labels.add_categories(MISSING)
    return labels.insert(len(labels), MISSING)


def listed(names: Names, known: Iterable, owner: str, *, empty: bool = False) -> list:
    """One name or a list of them, as a list. A tuple that is ``known`` is one name."""
    is_list = isinstance(names, list | pd.Index | np.ndarray)
    if not is_list and not (isinstance(names, tuple) and names not in list(known)):
        return [names]
    if not empty:
        checks.several("the list of columns", names)
    found: list = list(names)  # type: ignore[arg-type]
    if any(name in found[:place] for place, name in enumerate(found)):
        raise ValueError(f"a column of {owner} is named twice in {checks.examples(found, 9)}")
    return found


def crosstab(
    rows: Variable, cols: Variable, blocks: Variable | None = None, weights: Array | None = None
) -> tuple[Stack, int]:
    """The counts of the links, and the number that were left out for a missing value."""
    shape = (1 if blocks is None else len(blocks.labels), len(rows.labels), len(cols.labels))
    check_size(shape[1], shape[2], shape[0])
    weights = np.ones(len(rows.codes)) if weights is None else weights
    kept = (rows.codes >= 0) & (cols.codes >= 0)
    if not weights[kept].any():
        cause = ": all have a missing value" if weights.any() else ""
        raise ValueError(f"there are no links to tabulate{cause}")
    cell = ((0 if blocks is None else blocks.codes) * shape[1] + rows.codes) * shape[2] + cols.codes
    counts = np.bincount(cell[kept], weights[kept], math.prod(shape)).reshape(shape)
    left_out = int(weights[~kept].sum())
    if blocks is None:
        return Stack(counts, rows.labels, cols.labels), left_out
    return Stack(counts, rows.labels, cols.labels, tuple(blocks.labels)), left_out


def left_out_note(left_out: int) -> list[str]:
    """The remark that counts the links left out, if there are any."""
    return [f"Left out for a missing value: {left_out:,} of the links."] if left_out else []
