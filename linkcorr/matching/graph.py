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
from linkcorr.common.end import End, Side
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
    """Each pair's log odds and probability, and the messages nu that go with them.

    ``grouped_r`` has the odds r of `Groups.solve` for the pairs of the graph's small groups.
    """

    log_odds: Array
    probability: Array
    nu: Array
    grouped_r: Array


@dataclass(frozen=True, eq=False)
class Graph:
    """The two ends of the pairs. ``side`` names a file whose records have at most one match."""

    a: End
    b: End
    side: Side
    groups: tuple[Groups, ...] = ()

    @classmethod
    def of(cls, a: End, b: End, side: Side, many: Side | None = None) -> Self:
        """``many`` names a file whose records may have several matches."""
        if many is None:
            return cls(a, b, side)
        a, b = replace(a, single=many != "a"), replace(b, single=many != "b")
        return cls(a, b, "b" if many == "a" else "a")

    def __len__(self) -> int:
        return len(self.a.record)

    @property
    def ends(self) -> dict[Side, End]:
        """Both ends, by the name of their file."""
        return {"a": self.a, "b": self.b}

    @property
    def own(self) -> End:
        """The end that ``side`` names."""
        return self.a if self.side == "a" else self.b

    @property
    def other(self) -> End:
        """The other end."""
        return self.b if self.side == "a" else self.a

    @property
    def single_ends(self) -> list[End]:
        """The ends at which a record has at most one match."""
        return [end for end in (self.a, self.b) if end.single]

    @property
    def most_matches(self) -> int:
        """The most true matches that the records with a candidate could have."""
        return min(int(np.count_nonzero(end.counts())) for end in self.single_ends)

    def take(self, pairs: Array | slice) -> Self:
        """The graph of some of the pairs, between the same records."""
        a, b = (replace(end, record=end.record[pairs]) for end in (self.a, self.b))
        return replace(self, a=a, b=b, groups=())

    def compact(self) -> Self:
        """The same graph without the records that have no pair."""
        return replace(self, a=self.a.compact(), b=self.b.compact(), groups=())

    def minding_cycles(self, log_odds: Array) -> Self:
        """The same graph, with the small groups that have cycles at about these odds."""
        if not self.other.single:
            return self
        return replace(self, groups=groups_with_cycles(self.own, self.other, log_odds))

    @property
    def _grouped_pairs(self) -> Array:
        return np.concatenate([groups.pairs for groups in self.groups])

    def odds(self, beliefs: Beliefs) -> Array:
        """The odds r at which the beliefs' messages are a fixed point."""
        r = _odds(beliefs.log_odds)
        if self.groups:
            r[self._grouped_pairs] = beliefs.grouped_r
        return r

    def sweep(self, r: Array, nu: Array) -> tuple[Array, Array]:
        """The next messages mu and nu."""
        mu = message(self.other, r, nu)
        return mu, message(self.own, r, mu)

    def free_candidates(self, beliefs: Beliefs) -> dict[Side, Array]:
        """As each file sees a pair: the chance that no other record claims the candidate."""
        r = self.odds(beliefs)
        mu, nu = self.sweep(r, beliefs.nu)
        return {"a": mu / r, "b": nu / r} if self.side == "a" else {"a": nu / r, "b": mu / r}

    def beliefs(self, log_odds: Array, near: Array | None = None) -> Beliefs:
        """The probability of each pair. ``near`` are the messages nu of similar odds."""
        r = _odds(log_odds)
        mu, nu = self._messages(r, near)
        # The two ends agree at convergence. Short of it, the lesser keeps every sum under 1.
        w = chosen(self.own, mu)
        np.minimum(w, chosen(self.other, nu), out=w)
        if not self.groups:
            return Beliefs(log_odds, w, nu, np.zeros(0))

        # The small groups are solved exactly, given the messages of the pairs outside them.
        grouped = self._grouped_pairs
        mu[grouped] = nu[grouped] = 0
        outside = 1 + self.own.totals(mu), 1 + self.other.totals(nu)
        solved = np.hstack([groups.solve(r, *outside) for groups in self.groups])
        w[grouped], nu[grouped], grouped_r = solved
        return Beliefs(log_odds, w, nu, grouped_r)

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


def message(end: End, r: Array, incoming: Array) -> Array:
    """r / (1 + the sum of the rivals' incoming messages at one end).

    It is worked out in place: with millions of pairs, fresh memory costs more than the arithmetic.
    """
    below = end.rivals(incoming)
    below += 1
    return np.divide(r, below, out=below)


def chosen(end: End, messages: Array) -> Array:
    """The probability that each pair wins against its rivals at one end, and against no match."""
    if not end.single:
        return np.asarray(messages / (1 + messages))
    below = (1 + end.totals(messages))[end.record]
    return np.divide(messages, below, out=below)
