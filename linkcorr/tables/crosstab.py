"""Categorical variables: the order of their labels, missing values, and cross-tabulation."""

import math
import re
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias, get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.tables.labelled import MISSING, Stack

Missing = Literal["category", "drop"]
Names: TypeAlias = Hashable | Sequence[Hashable]

_INTERVAL = re.compile(r"[\[(]\s*([^,;\s]+)\s*[,;]\s*([^,;\s]+)\s*[\])]")
_NUMBER = re.compile(r"(?:^-)?\d+(?:[., ']\d{3}(?!\d))*(?:[.,]\d+)?(?:e[-+]?\d+)?", re.IGNORECASE)
_BELOW = re.compile(
    r"^\s*(?:<|≤|under|below|less than|up to)|or (?:less|under|fewer)", re.IGNORECASE
)
_ABOVE = re.compile(r"^\s*(?:>|over|above|more than)", re.IGNORECASE)
_SCALE = re.compile(r"\d\s*(k|m|bn|million|thousand)\b", re.IGNORECASE)
_PERIOD = re.compile(r"\d\W*(min|hour|day|week|month|year)", re.IGNORECASE)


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
            checks.no_identifier(values.name, len(found), len(values))
            checks.table_size(len(found), 1)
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
        checks.table_size(math.prod(len(part.labels) for part in parts), 1)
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
    checks.table_size(shape[1], shape[2], shape[0])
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


def label_order(labels: Sequence[Hashable], name: Hashable, *, strict: bool = False) -> list[int]:
    """The positions of the labels, sorted by the first number in each, and then by their text.

    With ``strict`` the order matters, and one that the numbers do not settle is refused.
    """

    def sorting(thousands: str) -> tuple[list[int], list[tuple[float, int]]]:
        places = [_place(label, thousands) for label in labels]
        return sorted(range(len(labels)), key=lambda i: (places[i], str(labels[i]))), places

    order, places = sorting(thousands=",")
    ranked = [place for place, label in zip(places, labels, strict=True) if label != MISSING]
    if strict and len(ranked) > 2:
        distinct = {place for place in ranked if place[0] < math.inf}
        # 1.500 is a fraction in English and thousands in German. It must not matter which.
        points_matter = _could_group_by_points(labels) and sorting(thousands=",.")[0] != order
        if len(distinct) < len(ranked) or _mix_units(labels) or points_matter:
            raise ValueError(
                f"the order of {name!r} is not clear from its labels "
                f"({checks.examples([labels[i] for i in order], 5)}); list them in order, as "
                "pandas categories"
            )
    return order


def _mix_units(labels: Sequence[Hashable]) -> bool:
    """Whether the numbers are in several units, as in 500 and 2k, or 6 months and 1 year."""
    texts = [str(label).casefold() for label in labels if label != MISSING]
    scales = {found[1] if (found := _SCALE.search(text)) else "" for text in texts}
    periods = {found[1] for text in texts if (found := _PERIOD.search(text))}
    return len(scales) > 1 or len(periods) > 1


def _could_group_by_points(labels: Sequence[Hashable]) -> bool:
    texts = [label for label in labels if isinstance(label, str)]
    return not any(re.search(r"\b0\.\d|\.\d{1,2}\b|\.\d{4}", text) for text in texts)


def _place(label: Hashable, thousands: str) -> tuple[float, int]:
    """Where a class begins, and whether it lies below (-1), at (0) or above (1) that number."""
    if checks.is_number(label):
        return float(label), 0  # type: ignore[arg-type]
    text = str(label).strip().replace("\N{MINUS SIGN}", "-")
    if interval := _INTERVAL.fullmatch(text):
        with suppress(ValueError):
            return float(interval[1]), int(text.startswith("("))
    number = _NUMBER.search(text)
    if number is None:
        return math.inf, 0
    digits = number[0]
    if not re.match(r"-?0", digits):
        digits = re.sub(rf"[{thousands} '](?=\d{{3}}(?!\d))", "", digits)
    try:
        value = float(digits.replace(",", "."))
    except ValueError:  # two points can only group thousands
        value = float(re.sub(r"[., ']", "", digits))
    if _BELOW.search(text):
        return value, -1
    return value, int(bool(_ABOVE.search(text)))
