"""How often a file holds a person more than once, from the pairs that lose to a better one.

Link the records one to one, in order of score, and let p be the linked share of file b. Take a
linked record of a, and another of its candidates. If that is another person, it is linked elsewhere
with the chance p, or more, since relatives tend to be linked alike. A copy is never linked
elsewhere. So if a bin of scores has L links, and n such candidates that are linked, the free ones
number at most about

    n (1 - p) / p + d L,

where file b has d copies for each matched person. The same holds with the files exchanged.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaln, softmax

from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, Side
from linkcorr.common.sampling import systematic
from linkcorr.matching.calibration import Alternative
from linkcorr.matching.graph import Graph
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.matching.selection import choose

MOST_COPIES = 0.15
"""The most copies for each person. More are not duplicates by mistake, but episodes."""

_RATES = np.append(0, np.geomspace(0.005, 20, 80))
_PRIOR = np.append(40, np.where(_RATES[1:] < MOST_COPIES, 1, 0.1))
"""About even odds that a file has no copies, and one chance in twenty that it has episodes."""

_SURE = 0.99

_MISFIT = 0.5
"""The relative error of the false pairs' means, where they have scores."""

_BORROWED = 4
"""The weight, in pairs, of the belief that a false pair's records are linked independently."""

_SCALINGS = 4
"""The rounds in which the odds of a copy are scaled. The copies found grow about as their root."""

_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Duplicates:
    """The number d of ``copies`` that each file has for a matched person, and its ``linked`` p.

    ``same_bin`` is the chance that two links share a bin. Of a person's copies, that in one of the
    ``usual_links`` is the one counted.

    ``redundant`` marks as many pairs as are copies, among those that could be. ``error`` is the
    standard error that the copies leave in the log of each bin's false pairs. ``episodes`` names a
    file that surely has more than `MOST_COPIES`.
    """

    copies: dict[Side, float]
    linked: dict[Side, float]
    same_bin: float
    usual_links: Array
    redundant: Array
    error: Array
    episodes: Side | None

    @classmethod
    def of(
        cls, graph: Graph, bins: ScoreBins, one_to_one: Array, usual_links: Array, files: list[Side]
    ) -> Self:
        """Look for copies in some ``files``, by the places of links that are ``one_to_one``."""
        is_link = _high_links(one_to_one, bins)
        links = bins.totals(is_link)
        linked = {side: links.sum() / (end.size + 1) for side, end in graph.ends.items()}
        # A pair has lost in a file if its record there is linked by another pair.
        lost = {side: end.touches(is_link) & ~is_link for side, end in graph.ends.items()}
        copies: dict[Side, float] = {"a": 0.0, "b": 0.0}
        redundant, error, episodes = np.zeros(len(graph), dtype=bool), np.zeros(len(bins)), None
        for side in files:
            is_free = lost[OTHER[side]] & ~lost[side]
            free = bins.totals(is_free)
            posterior = _posterior(free, *_free_by_chance(side, lost, linked, bins), links)
            if posterior @ (_RATES > MOST_COPIES) > _SURE:
                episodes = side
            copies[side], sd = _median_and_error(posterior)

            expected = np.minimum(copies[side] * links, free)
            redundant[_sample_by_bin(is_free, expected / np.maximum(free, 1), bins)] = True
            error = np.hypot(error, np.log1p(sd * links / (free - expected + 1)))
        same_bin = links @ links / links.sum() ** 2
        return cls(copies, linked, same_bin, usual_links, redundant, error, episodes)

    def at_most_by(self, ranking: Array, graph: Graph, bins: ScoreBins) -> Self:
        """The fewer, of these and of those that show when the links follow another ranking.

        A false link frees its record's true match, which then looks like a copy. So a bad ranking
        finds too many, and none finds too few.
        """
        links = choose("one_to_one", graph.a, graph.b, ranking, rng=0)
        other = self.of(graph, bins, links, self.usual_links, may_have_copies(graph))
        return min(self, other, key=lambda x: sum(x.copies.values()))

    @property
    def remarks(self) -> tuple[str, ...]:
        """For a summary."""
        return tuple(
            f"File {side} seems to hold duplicates, about {100 * rate:.2g} for every 100 people "
            "who have a match. A person counts once."
            for side, rate in self.copies.items()
            if rate
        )

    def having(self, side: Side, copies: float) -> Self:
        """The same with another number for one file."""
        episodes = None if self.episodes == side else self.episodes
        return replace(self, copies=self.copies | {side: copies}, episodes=episodes)

    def odds_of_copies(self) -> Array:
        """For a record of a and one of b, the factor in the odds of a second match, at most.

        Either of two matches may be the copy, which has the odds d in place of p / (1 - p). It does
        not have to fall in its bin by chance, if it has the score of its original.
        """
        odds = [self.copies[OTHER[side]] * (1 / p - 1) for side, p in self.linked.items()]
        return 2 * np.array(odds) / self.same_bin

    def allowed_in(self, graph: Graph, log_odds: Array) -> Graph:
        """The graph in which a record may match copies too, but no more of them than there are."""
        again, copies = self.odds_of_copies(), sum(self.copies.values())
        for _ in range(_SCALINGS if copies else 0):
            beliefs = graph.with_copies(again, self.usual_links).beliefs(log_odds)
            found = beliefs.true.sum() / beliefs.probability.sum() - 1
            again = np.minimum(again * (copies / (found + _TINY)) ** 2, self.odds_of_copies())
        return graph.with_copies(again, self.usual_links)

    def doubts(self, graph: Graph, log_odds: Array) -> list[Alternative]:
        """Where there are copies there may be more, in either file, as their odds allow."""
        if not (most := max(self.copies.values())):
            return []
        in_both = replace(self, copies=self.copies | dict.fromkeys(may_have_copies(graph), most))
        with_more = graph.with_copies(in_both.odds_of_copies(), self.usual_links)
        return [Alternative(with_more.beliefs(log_odds).probability.astype(np.float32))]


def may_have_copies(graph: Graph) -> list[Side]:
    """The files whose people are taken to occur once, since the other's records have one match."""
    return [OTHER[side] for side, end in graph.ends.items() if end.single]


def _high_links(links: Array, bins: ScoreBins) -> Array:
    """Marks the links, down to the bins whose pairs are linked a third as often as at best."""
    is_link = np.zeros(len(bins.index), dtype=bool)
    is_link[links] = True
    share = bins.means(is_link)
    is_high = np.logical_and.accumulate(share >= np.maximum.accumulate(share) / 3)
    return np.asarray(is_link & is_high[bins.index])


def _free_by_chance(
    side: Side, lost: dict[Side, Array], linked: dict[Side, float], bins: ScoreBins
) -> tuple[Array, Array]:
    """For each bin n (1 - p) / p, and its variance as an estimate.

    The n pairs have lost in both files. Where they are few, their share among those that have lost
    in this file is shrunk towards the linked share of the other.
    """
    here, both = bins.totals(lost[side]), bins.totals(lost["a"] & lost["b"])
    p, steadied = linked[side], both + _BORROWED * linked[OTHER[side]]
    mean = (here + 0.5) * steadied / (here + _BORROWED) * (1 - p) / p
    misfit = _MISFIT if bins.scored else 0
    return mean, mean**2 * (1 / steadied + misfit**2)


def _posterior(free: Array, mean: Array, variance: Array, links: Array) -> Array:
    """The probability of each d in `_RATES`, if each bin's ``free`` are negative binomial."""
    means = mean + _RATES[:, None] * links
    size = means**2 / variance
    log_likelihood = (
        size * np.log(size / (size + means))
        + free * np.log(means / (size + means))
        - betaln(size, free + 1)
        - np.log(size + free)
    )
    return np.asarray(softmax(log_likelihood.sum(axis=1) + np.log(_PRIOR)))


def _median_and_error(posterior: Array) -> tuple[float, float]:
    """The median of d up to `MOST_COPIES`, and the root of the mean squared distance from it."""
    rates = np.minimum(_RATES, MOST_COPIES)
    median = rates[np.searchsorted(posterior.cumsum(), 0.5)]
    return median, np.sqrt(posterior @ (rates - median) ** 2)


def _sample_by_bin(among: Array, share: Array, bins: ScoreBins) -> Array:
    """The places of a systematic sample of some pairs, with a share for each bin."""
    places = np.flatnonzero(among)
    places = places[np.argsort(bins.index[places], kind="stable")]
    return np.asarray(places[systematic(share[bins.index[places]])])
