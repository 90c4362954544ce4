"""Small groups of pairs with cycles, solved exactly.

Where two records have the same two candidates, as twins do, belief propagation counts the evidence
again on each turn round the cycle. It then takes the better matching for certain, however slight
its lead. In a small group every possible matching can be listed instead.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations, permutations
from math import comb, perm

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from linkcorr.common.checks import Array
from linkcorr.common.ends import End

_MOST_MATCHINGS = 1600
"""As a group of 5 by 5 records has, or one of 2 by 39."""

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

    def solve(self, r: Array, outside_own: Array, outside_other: Array) -> Array:
        """Each pair's exact probability w, with the nu at which propagation would give it.

        ``outside`` is, for each record, 1 plus the messages of its pairs that are in no group. If v
        is the chance that a pair's other record is unmatched, then at a fixed point w = nu v.
        """
        at_own, at_other = outside_own[self.own], outside_other[self.other]
        cell = self.row * self.m + self.col
        log_r = np.full((self.group.max() + 1, self.k * self.m), _NO_PAIR)
        log_r[self.group, cell] = np.log(r[self.pairs] / at_own / at_other)

        has = _matchings(self.k, self.m)  # [matching, row, column]
        flat = has.reshape(len(has), -1)
        chance = softmax(log_r @ flat.T, axis=1)  # [group, matching]
        w = (chance @ flat)[self.group, cell]
        v = (chance @ (1 - has.sum(axis=1)))[self.group, self.col] / at_other
        return np.stack([np.minimum(w, 1), w / v])


def groups_with_cycles(own: End, other: End, log_odds: Array) -> tuple[Groups, ...]:
    """The small connected groups, among the pairs with odds above 1, that hold a cycle."""
    pairs = np.flatnonzero(log_odds > 0)
    i, j = own.record[pairs], other.record[pairs]
    contested = (np.bincount(i)[i] > 1) | (np.bincount(j)[j] > 1)
    pairs = pairs[contested]
    if not len(pairs):
        return ()
    rows = End(own.record[pairs], own.size).compact()
    cols = End(other.record[pairs], other.size).compact()
    group_of_row, group_of_col = _connected_groups(rows, cols)

    # For each pair: its group, its place in that, and the group's shape.
    group = group_of_row[rows.record]
    row = _numbered_within(group_of_row)[rows.record]
    col = _numbered_within(group_of_col)[cols.record]
    k = np.bincount(group_of_row)[group]
    m = np.bincount(group_of_col)[group]
    cyclic = np.bincount(group)[group] >= k + m  # a tree has one pair fewer than it has records

    found = []
    for rows_each, cols_each in _distinct_shapes(k[cyclic], m[cyclic]):
        matchings = _number_of_matchings(rows_each, cols_each)
        if matchings > _MOST_MATCHINGS:
            continue
        alike = np.flatnonzero(cyclic & (k == rows_each) & (m == cols_each))
        _, number = np.unique(group[alike], return_inverse=True)
        batch, number_in_batch = np.divmod(number, _WEIGHTS_AT_ONCE // matchings)
        for this in range(batch.max() + 1):
            some = alike[batch == this]
            groups = Groups(
                k=rows_each,
                m=cols_each,
                pairs=pairs[some],
                group=number_in_batch[batch == this],
                row=row[some],
                col=col[some],
                own=own.record[pairs[some]],
                other=other.record[pairs[some]],
            )
            found.append(groups)
    return tuple(found)


def _connected_groups(rows: End, cols: End) -> tuple[Array, Array]:
    """The connected group of each record of one end, and of each record of the other."""
    records = rows.size + cols.size
    is_pair = np.ones(len(rows.record), dtype=bool)
    edges = sparse.coo_array((is_pair, (rows.record, rows.size + cols.record)), (records, records))
    _, group = connected_components(edges, directed=False)
    return group[: rows.size], group[rows.size :]


def _distinct_shapes(k: Array, m: Array) -> list[tuple[int, int]]:
    """Each (k, m) that occurs, in order."""
    base = int(m.max(initial=0)) + 1
    return [divmod(int(shape), base) for shape in np.unique(k * base + m)]


def _numbered_within(component: Array) -> Array:
    """For each record, its number among those of its component, from 0."""
    order = np.argsort(component, kind="stable")
    sizes = np.bincount(component)
    first = np.cumsum(sizes) - sizes
    number = np.empty(len(component), dtype=np.intp)
    number[order] = np.arange(len(component)) - first[component[order]]
    return number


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
