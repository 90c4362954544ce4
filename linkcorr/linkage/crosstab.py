"""Cross-tabulating links, with missing values and blocks."""

import math
import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.tables.labelled import MISSING, Stack, check_size

Missing = Literal["category", "drop"]

_NUMBER = re.compile(r"(?:^-)?\d+(?:\.\d+)?")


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
            codes, found = pd.factorize(values)
            order = sorted(range(len(found)), key=[_natural(x) for x in found].__getitem__)
            codes, labels = (
                np.append(np.argsort(order), -1)[codes].astype(np.intp),
                list(found[order]),
            )
            numbers = {_natural(label)[0] for label in labels} - {math.inf}
            if ordered and len(numbers) < len(labels) > 2:
                raise ValueError(
                    f"the order of {values.name!r} is not clear from its labels "
                    f"({checks.examples(labels, 5)}); list them in order, as pandas categories or "
                    "with --row-order and --col-order"
                )
        if missing == "category" and (codes < 0).any():
            labels += [MISSING] * (MISSING not in labels)
            codes = np.where(codes < 0, labels.index(MISSING), codes)
        if declared and values.cat.ordered:
            return cls(codes, pd.CategoricalIndex(labels, labels, ordered=True, name=values.name))
        return cls(codes, pd.Index(labels, name=values.name))

    def take(self, records: Array) -> Self:
        """The variable for the given records."""
        return type(self)(self.codes[records], self.labels)


def _natural(label: Hashable) -> tuple[float, str]:
    """By the first number in the label, and then by its text."""
    if checks.is_number(label):
        return float(label), ""  # type: ignore[arg-type]
    number = _NUMBER.search(str(label))
    return float(number[0]) if number else math.inf, str(label)


def crosstab(
    rows: Variable, cols: Variable, blocks: Variable | None = None, weights: Array | None = None
) -> tuple[Stack, int]:
    """The counts of the links, and the number that were left out for a missing value."""
    shape = (1 if blocks is None else len(blocks.labels), len(rows.labels), len(cols.labels))
    check_size(shape[1], shape[2], shape[0])
    weights = np.ones(len(rows.codes)) if weights is None else weights
    kept = (rows.codes >= 0) & (cols.codes >= 0)
    if not weights[kept].any():
        raise ValueError(
            "there are no links to tabulate" + ": all have a missing value" * len(kept[:1])
        )
    cell = ((0 if blocks is None else blocks.codes) * shape[1] + rows.codes) * shape[2] + cols.codes
    counts = np.bincount(cell[kept], weights[kept], math.prod(shape)).reshape(shape)
    left_out = int(weights[~kept].sum())
    if blocks is None:
        return Stack(counts, rows.labels, cols.labels), left_out
    return Stack(counts, rows.labels, cols.labels, tuple(blocks.labels)), left_out


def left_out_note(left_out: int) -> list[str]:
    """The remark that counts the links left out, if there are any."""
    return [f"Left out for a missing value: {left_out:,} of the links."] * bool(left_out)
