"""The candidate pairs as a graph, and the probability of each pair given its rivals.

Each pair has odds r. A set of pairs in which no record occurs twice is the set of true matches with
a probability proportional to the product of their odds. Belief propagation gives the marginals:

    mu_ij = r_ij / (1 + the sum of nu over j's other pairs)
    nu_ij = r_ij / (1 + the sum of mu over i's other pairs)
    w_ij  = mu_ij / (1 + the sum of mu over all i's pairs)

They are exact where the graph has no cycle. Small groups with cycles are solved apart.

Where two records have the same two candidates, as twins do, belief propagation counts the evidence
again on each turn round the cycle. It then takes the better matching for certain, however slight
its lead. In a small group every possible matching can be listed instead.

If a file has duplicates, a record may be in several true pairs, each after the first with its odds
multiplied by a small k. A sum of messages m then becomes (P - 1) / k, where P is the product of
1 + k m, and r becomes r P.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, permutations
from math import comb, perm
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, End, Ends, Side

_MOST_MATCHINGS = 1600
"""As a group of 5 by 5 records has, or one of 2 by 39."""

_WEIGHTS_AT_ONCE = 2_000_000
"""Groups times matchings. More groups than that are solved in batches, to bound the memory."""

_NO_PAIR = -1000.0
"""The log odds of two records of a group that are not a candidate pair."""

_MOST_SWEEPS = 12
_SETTLED = 0.005
"""The mean change in log nu at which the sweeps end. It is watched on some of the pairs."""

_WATCHED_PAIRS = 20_000

_WARM_SWEEPS = 3
"""From the messages of nearby odds. Their number is fixed, so that such beliefs can be compared."""

_LOG_ODDS_RANGE = (-30, 20)
"""Above this, subtracting a pair from its record's sum would lose the rivals to rounding."""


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

        has = _matchings(self.k, self.m)  # [matching, row, column]
        flat = has.reshape(len(has), -1)
        chance = softmax(log_r @ flat.T, axis=1)  # [group, matching]
        w = (chance @ flat)[self.group, cell]
        v = (chance @ (1 - has.sum(axis=1)))[self.group, self.col] / at_other
        return np.stack([np.minimum(w, 1), w / v])


def groups_with_cycles(own: End, other: End, log_odds: Array) -> tuple[Groups, ...]:
    """The small connected groups, among the pairs with odds above 1, that hold a cycle."""
    pairs = np.flatnonzero(log_odds > 0)
    rows, cols = (End(end.record[pairs], end.size) for end in (own, other))
    pairs = pairs[rows.each(rows.counts() > 1) | cols.each(cols.counts() > 1)]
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
        alike = cyclic & (k == shape[0]) & (m == shape[1])
        batch = np.cumsum(alike) * matchings // _WEIGHTS_AT_ONCE
        for this in np.unique(batch[alike]):
            some = (alike & (batch == this))[group]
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


class Beliefs(NamedTuple):
    """Each pair's log odds and probability, and the messages nu that go with them.

    The ``probability`` counts each person once. ``true`` is that of being a match or a copy of one.
    """

    log_odds: Array
    probability: Array
    nu: Array
    true: Array


@dataclass(frozen=True, eq=False)
class Graph(Ends):
    """The pairs, with the small ``groups`` of them that are solved apart.

    Where a record matches several copies of a person, the pair that ``is_link`` is the one counted.
    """

    groups: tuple[Groups, ...] = ()
    is_link: Array | None = None

    @classmethod
    def of(cls, a: End, b: End, side: Side, many: Side | None = None) -> Self:
        """``many`` names a file whose records may have several matches."""
        if many is None:
            return cls(a, b, side)
        a, b = replace(a, single=many != "a"), replace(b, single=many != "b")
        return cls(a, b, OTHER[many])

    @property
    def most_matches(self) -> int:
        """The most true matches that the records with a candidate could have."""
        return min(int(np.count_nonzero(end.counts())) for end in self.single_ends)

    @property
    def again(self) -> Array:
        """That of both ends."""
        return np.array([self.a.again, self.b.again])

    def take(self, pairs: Array | slice) -> Self:
        """The graph of some of the pairs, between the same records."""
        is_link = None if self.is_link is None else self.is_link[pairs]
        return replace(super().take(pairs), groups=(), is_link=is_link)

    def compact(self) -> Self:
        """The same graph without the records that have no pair."""
        return replace(self, a=self.a.compact(), b=self.b.compact(), groups=())

    def with_copies(self, again: Array, links: Array) -> Self:
        """The same graph, in which the records of a and of b match ``again``; see `End`."""
        is_link = np.bincount(links, minlength=len(self)) > 0 if again.any() else None
        a, b = replace(self.a, again=again[0]), replace(self.b, again=again[1])
        return replace(self, a=a, b=b, is_link=is_link, groups=())

    def minding_cycles(self, log_odds: Array) -> Self:
        """The same graph, with the small groups that have cycles at about these odds."""
        if not self.other.single or self.is_link is not None:  # then there are more than matchings
            return self
        return replace(self, groups=groups_with_cycles(self.own, self.other, log_odds))

    def sweep(self, r: Array, nu: Array) -> tuple[Array, Array]:
        """The next messages mu and nu."""
        mu = _message(self.other, r, nu)
        return mu, _message(self.own, r, mu)

    def free_candidates(self, beliefs: Beliefs) -> dict[Side, Array]:
        """As each file sees a pair: the chance that no other record claims the candidate."""
        r = _odds(beliefs.log_odds)
        mu, nu = self.sweep(r, beliefs.nu)
        return {"a": mu / r, "b": nu / r} if self.side == "a" else {"a": nu / r, "b": mu / r}

    def beliefs(self, log_odds: Array, near: Array | None = None) -> Beliefs:
        """The probability of each pair. ``near`` are the messages nu of similar odds."""
        r = _odds(log_odds)
        mu, nu = self._messages(r, near)
        # The two ends agree at convergence. Short of it, the lesser keeps every sum under 1.
        w = true = _chosen(self.own, mu)
        np.minimum(w, _chosen(self.other, nu), out=w)
        for end, messages in ((self.own, mu), (self.other, nu)):
            if end.again:
                w = self._counted_once(end, messages, w)
        if not self.groups:
            return Beliefs(log_odds, w, nu, true)

        # The small groups are solved exactly, given the messages of the pairs outside them.
        grouped = np.concatenate([groups.pairs for groups in self.groups])
        mu[grouped] = nu[grouped] = 0
        outside = 1 + self.own.totals(mu), 1 + self.other.totals(nu)
        solved = np.hstack([groups.solve(r, *outside) for groups in self.groups])
        w[grouped], nu[grouped] = solved
        return Beliefs(log_odds, w, nu, true)

    def _counted_once(self, end: End, messages: Array, true: Array) -> Array:
        """A record's link keeps its probability. Its other pairs share the rest of its match."""
        some = _of_copies(end.totals, end.again * messages)
        matched = some / (end.again * (1 - some) + some)
        of_links = true * self.is_link
        of_the_link = end.totals(of_links)
        of_the_rest = end.totals(true) - of_the_link
        share = np.clip((matched - of_the_link) / (of_the_rest + 1e-300), 0, 1)
        return np.asarray(of_links + (true - of_links) * end.each(share))

    def _messages(self, r: Array, near: Array | None) -> tuple[Array, Array]:
        """mu and nu, after enough sweeps."""
        nu = r / np.sqrt(1 + self.own.rivals(r)) if near is None else near
        if not self.other.single or not len(r):  # then no message comes back: one sweep is exact
            return self.sweep(r, nu)
        watched = slice(None, None, len(r) // _WATCHED_PAIRS + 1)
        for _ in range(_MOST_SWEEPS if near is None else _WARM_SWEEPS):
            before, (mu, nu) = nu[watched].copy(), self.sweep(r, nu)
            if near is None and np.abs(np.log(nu[watched] / before)).mean() < _SETTLED:
                break
        return mu, nu


def _odds(log_odds: Array) -> Array:
    """Odds that the propagation can work with."""
    return np.asarray(np.exp(np.clip(log_odds, *_LOG_ODDS_RANGE), dtype=float))


def _of_copies(sums: Callable[[Array], Array], odds: Array) -> Array:
    """The chance 1 - 1 / P of at least one copy among some pairs, which have these odds k m."""
    return np.asarray(-np.expm1(-sums(np.log1p(odds))))


def _message(end: End, r: Array, incoming: Array) -> Array:
    """r / (1 + the sum of the rivals' incoming messages at one end).

    It is worked out in place: with millions of pairs, fresh memory costs more than the arithmetic.
    """
    if end.again:
        some = _of_copies(end.rivals, end.again * incoming)
        return np.asarray(r / (1 - some + some / end.again))
    below = end.rivals(incoming)
    below += 1
    return np.divide(r, below, out=below)


def _chosen(end: End, messages: Array) -> Array:
    """The probability that each pair wins against its rivals at one end, and against no match."""
    if not end.single:
        return np.asarray(messages / (1 + messages))
    if end.again:
        some = _of_copies(end.totals, end.again * messages)
        return np.asarray(
            messages / (1 + end.again * messages) / end.each(1 - some + some / end.again)
        )
    below = end.each(1 + end.totals(messages))
    return np.divide(messages, below, out=below)
