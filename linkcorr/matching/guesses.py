"""What can be said of the pairs before a review, and the terms by which a review may mend it.

No review can count the matches that lie thinly among many low scores. So no term carries a slope
from the likely pairs far out among those: there the first guess stands, give or take a factor.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from linkcorr.common.checks import Array
from linkcorr.matching.label_free import LabelFree
from linkcorr.matching.score_bins import ScoreBins

_HIGHEST, _LOWEST = 10, -8
"""The bounds of a guess's log odds. The lower falls with the depth, so that a crowd of hopeless
pairs holds no more matches for being larger."""

_UNLIKELY = -2
"""The log odds down to which a review may make a guess steeper or flatter."""

_KNOTS = (-1.4, -0.7, 0, 0.7, 2)
"""The depths at which the broken line in a pair's rank may bend. Beyond them it is level."""

_PAIRS_AT_ONCE = 2**16


class Term(NamedTuple):
    """A value for each of some pairs, and the prior standard deviations of its coefficient."""

    values: Array
    tight: float
    wide: float


class Guess(NamedTuple):
    """Log odds for all the pairs, and the prior standard deviations of what a review adds."""

    log_odds: Array
    sd: Array


class Guesses:
    """The log odds by the fit with no labels, by the ``linker``, and by a ``blend`` with the rank.

    Where the linker gave no probabilities, the rank stands in. ``levels`` has the level of every
    pair for each field that the linker compared. They give one more guess, which needs no training
    and so cannot share the linker's faults. Where the rivals were ``resolved``, the fit with no
    labels is sure of every pair for want of evidence, and is no guess by itself.
    """

    def __init__(self, fit: LabelFree, levels: Sequence[Array], *, resolved: bool) -> None:
        self.fit, self.levels, self.resolved = fit, levels, resolved
        self.hidden = fit.hidden.astype(np.float32)
        self.label_free = self._bounded(fit.log_odds + self.hidden[fit.bins.index] / 2)
        self._mean_of_each_bin = fit.bins.means(self.label_free).astype(np.float32)
        self._numbers_of_levels = [int(level.max()) + 1 for level in levels]
        by_rank = _by_rank(fit.bins)
        self.linker = by_rank if fit.linker is None else self._bounded(logit(fit.linker))
        self.blend = (self.label_free + self.linker + by_rank) / 3
        self.by_agreement = None
        if levels:
            ranks = ScoreBins.of(_surprise(levels), len(fit.graph), fit.graph.most_matches)
            self.by_agreement = self._bounded(_by_rank(ranks))

    def probability(self) -> Array:
        """A mean of the guesses' probabilities, by which to draw the first round.

        The fit with no labels counts twice, and has all its hidden matches here, not half.
        """
        perturbation = self.fit.perturbation
        others = [x for x in (self.blend, self.linker, self.by_agreement) if x is not None]
        w = 2 * perturbation.at(self.label_free + self.hidden[self.fit.bins.index] / 2)
        return np.asarray(sum(map(perturbation.at, others), start=w) / (2 + len(others)))

    def firsts(self) -> list[Guess]:
        """Guesses that may be nearly right with the tight prior, then the blend with the wide."""
        tight, wide = np.array([(term.tight, term.wide) for term in self._terms(slice(0))]).T
        firsts = []
        if self.fit.linker is not None:
            # The linker's odds hold the chance that both records are free, and r does not.
            both_free = self.fit.graph.both_unmatched(self.fit.probability)
            firsts.append(Guess(self.linker - float(np.log(both_free)), tight))
        if not self.resolved:
            firsts.append(Guess(self.label_free, tight))
        return [*firsts, Guess(self.blend, wide)]

    def matrix(self, pairs: Array | slice) -> Array:
        """The terms x [pair, term] of some of the pairs."""
        return np.array([term.values for term in self._terms(pairs)], dtype=np.float32).T

    def times(self, coefficients: Sequence[Array]) -> list[Array]:
        """x @ beta for all the pairs, at each of some vectors beta, without holding all of x."""
        totals = [np.empty_like(self.blend) for _ in coefficients]
        for start in range(0, len(self.blend), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            x = self.matrix(some)
            for total, beta in zip(totals, coefficients, strict=True):
                total[some] = x @ beta.astype(np.float32)
        return totals

    def _terms(self, pairs: Array | slice) -> list[Term]:
        bins = self.fit.bins
        of_the_bin = self._mean_of_each_bin[bins.index[pairs]]
        terms = [
            Term(np.ones_like(of_the_bin), tight=0.5, wide=3),
            Term(self._crowd[pairs], tight=0.15, wide=0.5),
            Term(self.label_free[pairs] - of_the_bin, tight=0.2, wide=0.4),
        ]
        if bins.scored:
            place = np.interp(bins.depth[pairs], _KNOTS, range(len(_KNOTS))).astype(np.float32)
            at_knots = (np.maximum(1 - np.abs(place - knot), 0) for knot in range(len(_KNOTS)))
            terms += [
                *(Term(share, tight=0.5, wide=1.5) for share in at_knots),
                Term(np.maximum(of_the_bin, _UNLIKELY), tight=0.1, wide=0.5),
                Term(self._behind[pairs] > 0, tight=0.3, wide=1),
                Term(np.minimum(self._behind[pairs], 1), tight=0.3, wide=1.5),
            ]
        if self.hidden.any():
            terms.append(Term(self.hidden[bins.index[pairs]], tight=0.5, wide=0.5))
        if self.fit.linker is not None:
            terms.append(Term(np.maximum(self.linker[pairs], _UNLIKELY), tight=0.1, wide=0.4))
        if self.by_agreement is not None:
            terms.append(Term(np.maximum(self.by_agreement[pairs], _UNLIKELY), tight=0.1, wide=0.4))
        for level, size in zip(self.levels, self._numbers_of_levels, strict=True):
            terms += [Term(level[pairs] == k, tight=0.3, wide=1) for k in range(size)]
        return terms

    @cached_property
    def _crowd(self) -> Array:
        """How many candidates a pair's records have, in logs, less what is usual for a match."""
        ends = self.fit.graph.single_ends
        crowd = sum(np.log(end.each(end.counts().astype(np.float32))) for end in ends)
        return np.asarray(crowd - np.average(crowd, weights=expit(_by_rank(self.fit.bins))))

    @cached_property
    def _behind(self) -> Array:
        """A pair's depth behind its records' best, which says more than the propagation allows."""
        depth, ends = self.fit.bins.depth, self.fit.graph.single_ends
        return np.asarray(sum(depth - end.each(end.least(depth)) for end in ends))

    def _bounded(self, log_odds: Array) -> Array:
        return np.clip(log_odds.astype(np.float32), _LOWEST - self.fit.bins.depth, _HIGHEST)


def _by_rank(bins: ScoreBins) -> Array:
    """Log odds from the depth alone. With scores they are even at 0.6 of the most matches."""
    return -3 * (bins.depth + 0.5) if bins.scored else 1 - bins.depth


def _surprise(levels: Sequence[Array]) -> Array:
    """Fisher's sum of -log p, where p is the share of the pairs that agree as well on a field."""
    total = np.zeros(len(levels[0]), dtype=np.float32)
    for level in levels:
        at_least = np.cumsum(np.bincount(level)[::-1])[::-1]
        total -= np.log(at_least / len(level), dtype=np.float32)[level]
    return total
