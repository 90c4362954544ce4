"""Exact probabilities in the small groups of pairs that hold a cycle.

Where two records have the same two candidates, as twins do, belief propagation counts the evidence
again on each turn round the cycle. It then takes the better matching for certain, however slight
its lead. In a small group every possible matching can be listed instead.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations
from math import comb, perm
from typing import Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from linkcorr.common.checks import Array
from linkcorr.common.ends import End

_MOST_MATCHINGS = 1600
"""Enough for a group of 5 by 5 records, or one of 2 by 39."""

_WEIGHTS_AT_ONCE = 2_000_000
"""Groups times matchings. More groups than that are solved in batches, to bound the memory."""

_NO_PAIR = -1000.0
"""The log odds of two records of a group that are not a candidate pair."""


@dataclass(frozen=True, eq=False)
class Groups:
    """Groups of one shape: k records of one file, and m of the other.

    ``pairs`` are places in the graph. Each has its ``group``, a ``row`` under k and a ``col`` under
    m, and its two records.
    """

    k: int
    m: int
    pairs: Array
    group: Array
    row: Array
    col: Array
    own: Array
    other: Array

    @classmethod
    def of(cls, shape: tuple[int, int], pairs: Array, group: Array, own: End, other: End) -> Self:
        """From the pairs' groups, however those are numbered."""
        (k, m), i, j = shape, own.record[pairs], other.record[pairs]
        _, row = np.unique(group * np.int64(own.size) + i, return_inverse=True)
        _, col = np.unique(group * np.int64(other.size) + j, return_inverse=True)
        return cls(k, m, pairs, row // k, row % k, col % m, i, j)

    def solve(self, r: Array, outside_own: Array, outside_other: Array) -> Array:
        """Each pair's exact probability w, with the nu at which propagation would give it.

        ``outside`` is, for each record, 1 plus the messages of its pairs that are in no group. If v
        is the chance that a pair's other record is unmatched, then at a fixed point w = nu v.
        """
        at_own, at_other = outside_own[self.own], outside_other[self.other]
        cell = self.row * self.m + self.col
        log_r = np.full((self.group.max() + 1, self.k * self.m), _NO_PAIR)
        log_r[self.group, cell] = np.log(r[self.pairs] / at_own / at_other)

        matchings = _matchings(self.k, self.m)  # [matching, row, column]
        flat = matchings.reshape(len(matchings), -1)
        chance = softmax(log_r @ flat.T, axis=1)  # [group, matching]
        w = (chance @ flat)[self.group, cell]
        v = (chance @ (1 - matchings.sum(axis=1)))[self.group, self.col] / at_other
        return np.stack([np.minimum(w, 1), w / v])


def groups_with_cycles(own: End, other: End, log_odds: Array) -> tuple[Groups, ...]:
    """The small connected groups, among the pairs with odds above 1, that hold a cycle."""
    pairs = np.flatnonzero(log_odds > 0)
    rows, cols = (End(end.record[pairs], end.size) for end in (own, other))
    pairs = pairs[rows.shared() | cols.shared()]
    if not len(pairs):
        return ()
    rows, cols = (End(end.record[pairs], end.size).compact() for end in (own, other))
    group_of_row, group_of_col = _connected_groups(rows, cols)
    group = rows.each(group_of_row)
    k, m = np.bincount(group_of_row), np.bincount(group_of_col)
    cyclic = np.bincount(group) >= k + m  # a tree has one pair fewer than it has records
    pairs, group = pairs[cyclic[group]], group[cyclic[group]]

    found = []
    for shape in sorted(set(zip(k[cyclic].tolist(), m[cyclic].tolist(), strict=True))):
        matchings = _number_of_matchings(*shape)
        if matchings > _MOST_MATCHINGS:
            continue
        of_the_shape = cyclic & (k == shape[0]) & (m == shape[1])
        batch = np.cumsum(of_the_shape) * matchings // _WEIGHTS_AT_ONCE
        for this in np.unique(batch[of_the_shape]):
            some = (of_the_shape & (batch == this))[group]
            found.append(Groups.of(shape, pairs[some], group[some], own, other))
    return tuple(found)


def _connected_groups(rows: End, cols: End) -> tuple[Array, Array]:
    """The connected group of each record of one end, and of each record of the other."""
    records = rows.size + cols.size
    is_pair = np.ones(len(rows.record), dtype=bool)
    edges = sparse.coo_array((is_pair, (rows.record, rows.size + cols.record)), (records, records))
    _, group = connected_components(edges, directed=False)
    return group[: rows.size], group[rows.size :]


def _number_of_matchings(k: int, m: int) -> int:
    """Counted only up to six pairs each, which is already too many."""
    return sum(comb(k, size) * perm(m, size) for size in range(min(k, m, 6) + 1))


@cache
def _matchings(k: int, m: int) -> Array:
    """Every set of pairs in which no record occurs twice, as a stack of k by m zeros and ones."""
    stack = []
    for size in range(min(k, m) + 1):
        for rows in combinations(range(k), size):
            for cols in permutations(range(m), size):
                matching = np.zeros((k, m))
                matching[list(rows), list(cols)] = 1
                stack.append(matching)
    return np.array(stack)
