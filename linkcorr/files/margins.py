"""Recognising a row or column of totals, so that it is never taken for a category."""

import re
from collections.abc import Sequence

import numpy as np

from linkcorr.common.checks import Array

TOTAL = r"(?:grand |sub-? ?|row |column )?(?:tota+l(?:s|e|en|t)?|sum|summe|(?:ins)?gesamt):?"
"""Labels that stand for a total, in any letter case."""

_WORD = re.compile(rf"\b(?:{TOTAL}|all|alle|som|overall|margins?|ensemble)\b", re.IGNORECASE)


def names_total(label: object) -> bool:
    """Whether a label holds a word that might mean a total."""
    return bool(_WORD.search(str(label)))


def summing_rows(counts: Array) -> Array:
    """Whether each row is the sum of all the others."""
    return (2 * counts == counts.sum(axis=0)).all(axis=1) & counts.any(axis=1)


def find_totals(counts: Array, rows: Sequence[object], cols: Sequence[object]) -> list[list[int]]:
    """The positions of the totals among the rows and among the columns.

    A line holds totals if it is the sum of the others and is labelled as such. Under any other
    label it does only if there is such a line on both axes, each summing at least two others.
    """
    lines = [np.flatnonzero(summing_rows(x)).tolist() for x in (counts, counts.T)]
    both = all(len(found) == 1 for found in lines)
    both = both and min(counts.any(axis=0).sum(), counts.any(axis=1).sum()) > 2
    return [
        [i for i in found if both or names_total(labels[i])][-1:]
        for found, labels in zip(lines, (rows, cols), strict=True)
    ]
