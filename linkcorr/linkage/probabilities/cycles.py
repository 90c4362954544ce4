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
from linkcorr.linkage.probabilities.end import End

_MOST_MATCHINGS = 1600
"""As a group of 5 by 5 records has, or one of 2 by 39."""

_WEIGHTS_AT_ONCE = 2_000_000
_NO_PAIR = -1000.0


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
        """Each pair's exact probability w, with the nu and r at which propagation would give it.

        ``outside`` is, for each record, 1 plus the messages of its pairs that are in no group. If u
        and v are the chances that a pair's records are unmatched, then at a fixed point
        w = nu v, and w (1 - w) = r u v.
        """
        at_own, at_other = outside_own[self.own], outside_other[self.other]
        cell = self.row * self.m + self.col
        log_r = np.full((self.group.max() + 1, self.k * self.m), _NO_PAIR)
        log_r[self.group, cell] = np.log(r[self.pairs] / at_own / at_other)

        has = _matchings(self.k, self.m)
        flat = has.reshape(len(has), -1)
        chance = softmax(log_r @ flat.T, axis=1)
        w, not_w = (chance @ flat)[self.group, cell], (chance @ (1 - flat))[self.group, cell]
        u = (chance @ (1 - has.sum(axis=2)))[self.group, self.row] / at_own
        v = (chance @ (1 - has.sum(axis=1)))[self.group, self.col] / at_other
        return np.stack([np.minimum(w, 1), w / v, w * not_w / (u * v)])


def groups_with_cycles(own: End, other: End, log_odds: Array) -> tuple[Groups, ...]:
    """The small connected groups, among the pairs with odds above 1, that hold a cycle."""
    pairs = np.flatnonzero(log_odds > 0)
    i, j = own.record[pairs], other.record[pairs]
    contested = (np.bincount(i)[i] > 1) | (np.bincount(j)[j] > 1)
    pairs = pairs[contested]
    if not len(pairs):
        return ()
    rows, cols = (End(end.record[pairs], end.size).compact() for end in (own, other))
    edges = np.ones(len(pairs), dtype=bool), (rows.record, rows.size + cols.record)
    records = rows.size + cols.size
    _, component = connected_components(sparse.coo_array(edges, (records, records)), directed=False)
    of_rows, of_cols = component[: rows.size], component[rows.size :]
    group = of_rows[rows.record]
    row, col = _numbered_within(of_rows)[rows.record], _numbered_within(of_cols)[cols.record]
    k, m = np.bincount(of_rows)[group], np.bincount(of_cols)[group]
    cyclic = np.bincount(group)[group] >= k + m  # a tree has one pair fewer than it has records

    found = []
    for shape in np.unique(k[cyclic] * records + m[cyclic]):
        rows_each, cols_each = map(int, divmod(shape, records))
        if (matchings := _number_of_matchings(rows_each, cols_each)) > _MOST_MATCHINGS:
            continue
        alike = np.flatnonzero(cyclic & (k == rows_each) & (m == cols_each))
        number = np.unique(group[alike], return_inverse=True)[1]
        batch, number = np.divmod(number, _WEIGHTS_AT_ONCE // matchings)
        for place in range(batch.max() + 1):
            some = alike[batch == place]
            ends = own.record[pairs[some]], other.record[pairs[some]]
            layout = number[batch == place], row[some], col[some]
            found.append(Groups(rows_each, cols_each, pairs[some], *layout, *ends))
    return tuple(found)


def _numbered_within(component: Array) -> Array:
    """For each record, its number among those of its component, from 0."""
    order, sizes = np.argsort(component, kind="stable"), np.bincount(component)
    number = np.empty(len(component), dtype=np.intp)
    number[order] = np.arange(len(component)) - (np.cumsum(sizes) - sizes)[component[order]]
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
