"""Recognising lines of totals, so that none is silently taken for a category.

A line is suspect for its label, or because it is the sum of other lines, exactly or up to
rounding. How far a sum is to be believed depends on how easily it could arise by chance: a count
that is unrelated to a sum s falls within d of it with a probability of about (2d + 1) / (s + 1).
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array

TOTAL = r"(?:grand |sub-? ?|row |column )?(?:tota+l(?:s|e|en|t)?|sum|summe|(?:ins)?gesamt):?"
"""Labels that stand for a total, in any letter case."""

_WHOLE_LABEL = re.compile(rf"{TOTAL}|all|overall", re.IGNORECASE)
_WORD = re.compile(rf"\b{TOTAL}\b", re.IGNORECASE)
_HINT = re.compile(rf"\b(?:{TOTAL}|all|alle|both|som|overall|margins?|ensemble)\b", re.IGNORECASE)
_DERIVED = re.compile(
    r"(of which|waarvan|davon)\b.*|(\D*[ _(])?(%|pct|percent(age)?)\)?|share", re.IGNORECASE
)

_ROUNDING_BASES = (100, 10, 5, 3, 1)
_FEW_LINES = 12  # with no more lines than this, every subset of them is tried

# The chance, over the whole table, below which a sum is believed.
_BEYOND_CHANCE = 1e-5
_NOTABLE_IF_ROUNDED = 1e-3
_NOTABLE_IF_EXACT = 0.02


class Belief(IntEnum):
    """How sure it is that a line holds totals."""

    NONE = 0
    POSSIBLE = 1  # a sum that chance could give in a small table
    LIKELY = 2  # a sum that chance could not give, or the label of a total on other numbers
    CERTAIN = 3  # a sum under the label of a total, or a grand total on each of two axes


class Suspect(NamedTuple):
    """A line that may hold totals: its kind ("row"), its label, how sure that is, and why."""

    line: str
    label: Hashable
    belief: Belief
    reason: str


def find_totals(counts: Array, axes: Sequence[tuple[str, Sequence[Hashable]]]) -> list[Suspect]:
    """The suspect lines of a table with any number of ``axes``: each a kind of line and labels."""
    base = next(base for base in _ROUNDING_BASES if base == 1 or not (counts % base).any())
    lines = [
        np.moveaxis(counts, axis, 0).reshape(size, -1) for axis, size in enumerate(counts.shape)
    ]
    grand = [_grand_total(own) for own in lines]
    if sum(position is not None for position in grand) < 2:
        grand = [None] * len(lines)
    return [
        Suspect(line, labels[position], belief, reason)
        for (line, labels), own, of_all in zip(axes, lines, grand, strict=True)
        for position, belief, reason in _along_axis(own, labels, base, of_all)
    ]


def _grand_total(lines: Array) -> int | None:
    """The line that is exactly the sum of all the others, if those are at least two."""
    if np.count_nonzero(lines.any(axis=1)) < 3:
        return None
    found = np.flatnonzero((2 * lines == lines.sum(axis=0)).all(axis=1))
    return int(found[-1]) if len(found) else None


def _along_axis(
    lines: Array, labels: Sequence[Hashable], base: int, grand: int | None
) -> Iterator[tuple[int, Belief, str]]:
    """Subtotals come to light first. Without them, the totals above them are plain sums too."""
    hinted = _matching(_HINT.search, labels)
    left = np.arange(len(lines))
    while len(left) > 1:
        beliefs = _beliefs(lines[left], hinted[left], base)
        beliefs[left == grand] = Belief.CERTAIN
        if not beliefs.any():
            break
        surest = beliefs == beliefs.max()
        for position in left[surest]:
            yield int(position), Belief(beliefs.max()), "is the sum of other lines"
        left = left[~surest]
        if beliefs.max() == Belief.POSSIBLE:
            break

    for position in left[hinted[left]]:
        label = [labels[position]]
        # "Total loss" may be a category, but a total is never less than a line beside it.
        beside = [i for i in (position - 1, position + 1) if 0 <= i < len(lines)]
        large = any((lines[position] >= lines[i]).all() for i in beside)
        if _matching(_WHOLE_LABEL.fullmatch, label)[0]:
            yield int(position), Belief.LIKELY, "is not the sum of other lines, despite its label"
        elif large and _matching(_WORD.search, label)[0]:
            yield int(position), Belief.POSSIBLE, "is labelled like a total"
    for position in left[_matching(_DERIVED.fullmatch, labels)[left]]:
        yield int(position), Belief.POSSIBLE, "is labelled as a part or a share of other lines"


def _matching(test: Callable[[str], object], labels: Sequence[Hashable]) -> Array:
    """Whether each label, or any level of it, passes the test."""
    levels = (label if isinstance(label, tuple) else (label,) for label in labels)
    return np.array(
        [any(isinstance(x, str) and test(x.strip()) for x in label) for label in levels], dtype=bool
    )


def _beliefs(lines: Array, hinted: Array, base: int) -> Array:
    """How sure it is that each line is a sum of others."""
    beliefs = np.full(len(lines), Belief.NONE.value)
    others = np.count_nonzero(lines.any(axis=1)) - 1
    at_edge = np.isin(np.arange(len(lines)), [0, len(lines) - 1])
    for sums, terms, tries in _nearest_sums(lines):
        # Each term, and the total, is off by under half the base: allow three standard errors.
        allowed = base * np.ceil(1.2 * np.sqrt(terms + 1))
        gap = np.abs(lines - sums).max(axis=1)
        close = (gap <= allowed) & (gap <= 0.1 * sums.max(axis=1)) & sums.any(axis=1)
        chance = np.minimum((2 * gap[:, None] + 1) / (sums + 1), 1).prod(axis=1)
        margin = at_edge & (terms == others)  # the one place where a total is to be expected
        chance *= np.where(margin, 1, tries)

        exact, several = gap == 0, close & (terms >= 2)
        notable = chance < np.where(exact | margin, _NOTABLE_IF_EXACT, _NOTABLE_IF_ROUNDED)
        wide = np.count_nonzero(sums, axis=1) >= 3
        found = np.select(
            [
                hinted & (several | (close & exact)),
                several & wide & (chance < _BEYOND_CHANCE),
                several & (notable | (exact & margin)),
            ],
            [Belief.CERTAIN, Belief.LIKELY, Belief.POSSIBLE],
        )
        beliefs = np.maximum(beliefs, found)
    return beliefs


def _nearest_sums(lines: Array) -> Iterator[tuple[Array, Array, int]]:
    """For each line, sums of others that come near it: the sums, their terms, and the tries made.

    These are a run of lines just before it, a run just after it, all the others, and in a small
    table any subset.
    """
    size, filled = len(lines), lines.any(axis=1)
    yield *_run_before(lines), size
    sums, terms = _run_before(lines[::-1])
    yield sums[::-1], terms[::-1], size
    yield lines.sum(axis=0) - lines, filled.sum() - filled, size
    if size <= _FEW_LINES:
        subsets = (np.arange(2**size)[:, None] >> np.arange(size)) & 1
        sample = lines[:, np.argsort(-lines.sum(axis=0))[:_FEW_LINES]]
        gaps = np.abs((subsets @ sample)[:, None] - sample).sum(axis=2)
        gaps[subsets == 1] = np.inf  # a line is no term of its own sum
        nearest = subsets[gaps.argmin(axis=0)]
        yield nearest @ lines, nearest @ filled, size * 2 ** (size - 1)


def _run_before(lines: Array) -> tuple[Array, Array]:
    """The sum of the run of lines just before each that is nearest to it in size, and its terms."""
    before = np.cumsum(lines, axis=0) - lines
    filled = lines.any(axis=1)
    filled_before: Array = np.cumsum(filled) - filled
    position = before.sum(axis=1)
    wanted = position - lines.sum(axis=1)
    later = np.searchsorted(position, wanted)
    earlier = np.maximum(later - 1, 0)
    start = np.where(wanted - position[earlier] < position[later] - wanted, earlier, later)
    return before - before[start], filled_before - filled_before[start]
