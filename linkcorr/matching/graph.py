"""The candidate pairs as a graph, and the probability of each pair given its rivals.

Each pair has odds r. A set of pairs in which no record occurs twice is the set of true matches with
a probability proportional to the product of their odds. Belief propagation gives the marginals:

    mu_ij = r_ij / (1 + the sum of nu over j's other pairs)
    nu_ij = r_ij / (1 + the sum of mu over i's other pairs)
    w_ij  = mu_ij / (1 + the sum of mu over all i's pairs)

They are exact where the graph has no cycle. Small groups with cycles are solved apart.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Ends, Side
from linkcorr.matching.cycles import Groups, groups_with_cycles

_MOST_SWEEPS = 12
_SETTLED = 0.005
"""The mean change in log nu at which the sweeps end. It is watched on some of the pairs."""

_WATCHED_PAIRS = 20_000

_WARM_SWEEPS = 3
"""From the messages of nearby odds. Their number is fixed, so that such beliefs can be compared."""

_LOG_ODDS_RANGE = (-30, 20)
"""Above this, subtracting a pair from its record's sum would lose the rivals to rounding."""


class Beliefs(NamedTuple):
    """Each pair's log odds and probability, and the messages nu that go with them."""

    log_odds: Array
    probability: Array
    nu: Array


@dataclass(frozen=True, eq=False)
class Graph(Ends):
    """The pairs, with the small ``groups`` of them that are solved apart."""

    groups: tuple[Groups, ...] = ()

    @classmethod
    def of(cls, a: End, b: End, side: Side, many: Side | None = None) -> Self:
        """``many`` names a file whose records may have several matches."""
        if many is None:
            return cls(a, b, side)
        a, b = replace(a, single=many != "a"), replace(b, single=many != "b")
        return cls(a, b, "b" if many == "a" else "a")

    @property
    def most_matches(self) -> int:
        """The most true matches that the records with a candidate could have."""
        return min(int(np.count_nonzero(end.counts())) for end in self.single_ends)

    def take(self, pairs: Array | slice) -> Self:
        """The graph of some of the pairs, between the same records."""
        return replace(super().take(pairs), groups=())

    def compact(self) -> Self:
        """The same graph without the records that have no pair."""
        return replace(self, a=self.a.compact(), b=self.b.compact(), groups=())

    def minding_cycles(self, log_odds: Array) -> Self:
        """The same graph, with the small groups that have cycles at about these odds."""
        if not self.other.single:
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
        w = _chosen(self.own, mu)
        np.minimum(w, _chosen(self.other, nu), out=w)
        if not self.groups:
            return Beliefs(log_odds, w, nu)

        # The small groups are solved exactly, given the messages of the pairs outside them.
        grouped = np.concatenate([groups.pairs for groups in self.groups])
        mu[grouped] = nu[grouped] = 0
        outside = 1 + self.own.totals(mu), 1 + self.other.totals(nu)
        solved = np.hstack([groups.solve(r, *outside) for groups in self.groups])
        w[grouped], nu[grouped] = solved
        return Beliefs(log_odds, w, nu)

    def _messages(self, r: Array, near: Array | None) -> tuple[Array, Array]:
        """mu and nu, after enough sweeps."""
        nu = r / np.sqrt(1 + self.own.rivals(r)) if near is None else near
        if not self.other.single:  # then no message comes back, and one sweep is exact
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


def _message(end: End, r: Array, incoming: Array) -> Array:
    """r / (1 + the sum of the rivals' incoming messages at one end).

    It is worked out in place: with millions of pairs, fresh memory costs more than the arithmetic.
    """
    below = end.rivals(incoming)
    below += 1
    return np.divide(r, below, out=below)


def _chosen(end: End, messages: Array) -> Array:
    """The probability that each pair wins against its rivals at one end, and against no match."""
    if not end.single:
        return np.asarray(messages / (1 + messages))
    below = (1 + end.totals(messages))[end.record]
    return np.divide(messages, below, out=below)
