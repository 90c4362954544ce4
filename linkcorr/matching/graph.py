"""The candidate pairs as a graph, and the probability of each pair given its rivals.

Each pair has odds r. A set of pairs in which no record occurs twice is the set of true matches with
a probability proportional to the product of their odds. Belief propagation gives the marginals:

    mu_ij = r_ij / (1 + the sum of nu over j's other pairs)
    nu_ij = r_ij / (1 + the sum of mu over i's other pairs)
    w_ij  = mu_ij / (1 + the sum of mu over all i's pairs)

They are exact where the graph has no cycle. Small groups with cycles are solved in `cycles`.

If a file has duplicates, a record may be in several true pairs, each after the first with its odds
multiplied by a small k, `End.again`. A sum of messages m then becomes (P - 1) / k, where P is the
product of 1 + k m, and r becomes r P.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, End, Ends, Side
from linkcorr.matching.cycles import Groups, groups_with_cycles

_MOST_SWEEPS = 12
_SETTLED = 0.005
"""The mean change in log nu at which the sweeps end. It is watched on some of the pairs."""

_WATCHED_PAIRS = 20_000

_WARM_SWEEPS = 3
"""The sweeps from a given start. Their number is fixed, so that such beliefs can be compared."""

_LOG_ODDS_RANGE = (-30, 20)
"""Above this, subtracting a pair from its record's sum would lose the rivals to rounding."""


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

    def both_unmatched(self, w: Array) -> float:
        """The chance that neither record of a false pair has a match, by the probabilities w."""
        matches = w.sum()
        return float(np.prod([1 - matches / (end.size + 1) for end in self.single_ends]))

    @property
    def again(self) -> Array:
        """The factor k in the odds of a further match, for a record of a and for one of b."""
        return np.array([self.a.again, self.b.again])

    def take(self, pairs: Array | slice) -> Self:
        """The graph of some of the pairs, between the same records."""
        is_link = None if self.is_link is None else self.is_link[pairs]
        return replace(super().take(pairs), groups=(), is_link=is_link)

    def subgraph(self, pairs: Array, log_odds: Array) -> Self:
        """Some pairs and their records alone, minding cycles. ``log_odds`` has all the pairs."""
        some = self.take(pairs)
        return replace(some, a=some.a.compact(), b=some.b.compact()).minding_cycles(log_odds[pairs])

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

    def _sweep(self, r: Array, nu: Array) -> tuple[Array, Array]:
        """The next messages mu and nu."""
        mu = _message(self.other, r, nu)
        return mu, _message(self.own, r, mu)

    def free_candidates(self, beliefs: Beliefs) -> dict[Side, Array]:
        """As each file sees a pair: the chance that no other record claims the candidate."""
        r = _odds(beliefs.log_odds)
        mu, nu = self._sweep(r, beliefs.nu)
        return {"a": mu / r, "b": nu / r} if self.side == "a" else {"a": nu / r, "b": mu / r}

    def beliefs(self, log_odds: Array, start: Array | None = None) -> Beliefs:
        """The probability of each pair. ``start`` has the messages nu of similar odds."""
        r = _odds(log_odds)
        mu, nu = self._messages(r, start)
        # The two ends agree at convergence. Short of it, the lesser keeps every sum under 1.
        true = _chosen(self.own, mu)
        np.minimum(true, _chosen(self.other, nu), out=true)
        w = true  # one array, unless there are copies
        for end, messages in ((self.own, mu), (self.other, nu)):
            if end.again:
                w = self._counted_once(end, messages, w)
        if self.groups:  # they are solved exactly, given the messages of the pairs outside them
            grouped = np.concatenate([groups.pairs for groups in self.groups])
            mu[grouped] = nu[grouped] = 0
            outside = 1 + self.own.totals(mu), 1 + self.other.totals(nu)
            w[grouped], nu[grouped] = np.hstack([x.solve(r, *outside) for x in self.groups])
        return Beliefs(log_odds, w, nu, true)

    def _counted_once(self, end: End, messages: Array, true: Array) -> Array:
        """A record's link keeps its probability. Its other pairs share the rest of its match."""
        some = _at_least_one(end.totals, end.again * messages)
        matched = some / (end.again * (1 - some) + some)
        of_links = true * self.is_link
        of_the_link = end.totals(of_links)
        of_the_rest = end.totals(true) - of_the_link
        share = np.clip((matched - of_the_link) / (of_the_rest + 1e-300), 0, 1)
        return np.asarray(of_links + (true - of_links) * end.each(share))

    def _messages(self, r: Array, start: Array | None) -> tuple[Array, Array]:
        """mu and nu, after enough sweeps."""
        nu = r / np.sqrt(1 + self.own.rivals(r)) if start is None else start
        if not self.other.single or not len(r):  # then no message comes back: one sweep is exact
            return self._sweep(r, nu)
        watched = slice(None, None, len(r) // _WATCHED_PAIRS + 1)
        for _ in range(_MOST_SWEEPS if start is None else _WARM_SWEEPS):
            before, (mu, nu) = nu[watched].copy(), self._sweep(r, nu)
            if start is None and np.abs(np.log(nu[watched] / before)).mean() < _SETTLED:
                break
        return mu, nu


def _odds(log_odds: Array) -> Array:
    """Odds that the propagation can work with."""
    return np.asarray(np.exp(np.clip(log_odds, *_LOG_ODDS_RANGE), dtype=float))


def _at_least_one(sums: Callable[[Array], Array], odds: Array) -> Array:
    """The chance 1 - 1 / P of at least one copy among some pairs, which have these odds k m."""
    return np.asarray(-np.expm1(-sums(np.log1p(odds))))


def _message(end: End, r: Array, incoming: Array) -> Array:
    """r / (1 + the sum of the rivals' incoming messages at one end).

    It is worked out in place: with millions of pairs, fresh memory costs more than the arithmetic.
    """
    if end.again:
        some = _at_least_one(end.rivals, end.again * incoming)
        return np.asarray(r / (1 - some + some / end.again))
    below = end.rivals(incoming)
    below += 1
    return np.divide(r, below, out=below)


def _chosen(end: End, messages: Array) -> Array:
    """The probability that each pair wins against its rivals at one end, and against no match."""
    if end.again or not end.single:
        odds = _message(end, messages, messages) if end.again else messages
        return np.asarray(odds / (1 + odds))
    below = end.each(1 + end.totals(messages))
    return np.divide(messages, below, out=below)
