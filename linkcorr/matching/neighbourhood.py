"""The fit of a review's coefficients through the propagation, on the pairs near those reviewed."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from linkcorr.common.checks import Array
from linkcorr.matching.answers import Review
from linkcorr.matching.graph import Beliefs, Graph
from linkcorr.matching.guesses import Guess, Guesses
from linkcorr.matching.logistic import Logistic, Posterior

_STEPS_AWAY = 3
"""Pairs that are further than this from every reviewed pair hardly bear on the fit."""

_UNLIKELY = 0.05
"""Beyond the first step, pairs with a lower probability are sampled, at a rate of at least this."""

_MOST_LINEARISATIONS = 8
_SETTLED = 0.05
"""The squared length, in standard errors, of a step that ends the linearisations."""

_NUDGE = 0.01
"""The change in a coefficient by which the propagation is linearised."""


class Fit(NamedTuple):
    """The coefficients that a review adds to a guess, and its logits' ``slope`` [pair, term].

    ``evidence`` is the log of the marginal likelihood.
    """

    guess: Guess
    posterior: Posterior
    slope: Array
    evidence: float


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """The ``graph`` of the pairs at some ``places``, with their terms x [pair, term].

    Each ``stands_for`` so many pairs, and has the odds of them all. The ``review`` indexes these.
    """

    graph: Graph
    places: Array
    stands_for: Array
    x: Array
    review: Review

    @classmethod
    def of(cls, review: Review, guesses: Guesses) -> Self:
        """The fit with no labels says which pairs are unlikely, and need only be roughly right."""
        fit, graph = guesses.fit, guesses.fit.graph

        def with_rivals(some: Array) -> Array:
            return np.logical_or.reduce([end.touches(some) for end in graph.single_ends])

        near = with_rivals(review.pairs)
        chance = np.where(near, 1, np.clip(fit.probability / _UNLIKELY, _UNLIKELY, 1))
        drawn = np.random.default_rng(0).random(len(graph)) < chance
        for _ in range(_STEPS_AWAY - 1):
            near = with_rivals(near) & drawn
        places = np.flatnonzero(near)
        return cls(
            graph.subgraph(places, fit.log_odds),
            places,
            1 / chance[places],
            guesses.matrix(places),
            review._replace(pairs=np.searchsorted(places, review.pairs)),
        )

    def with_copies(self, again: Array) -> Self:
        """The same with other odds of a second match. Which pair is counted does not matter."""
        return replace(self, graph=self.graph.with_copies(again, self.places[:0]))

    def refit(self, fit: Fit) -> Fit:
        """The same guess and slips, after a change of the answers or the graph."""
        return self.fit(fit.guess, fit.posterior.slips, like=fit)

    def fit(self, guess: Guess, slips: float, like: Fit | None = None) -> Fit:
        """Linearise, fit and repeat until beta stays put. ``like`` lends its start and slope."""
        log_odds = guess.log_odds[self.places] + np.log(self.stands_for)

        def beliefs_at(beta: Array, start: Array | None) -> Beliefs:
            return self.graph.beliefs(log_odds + self.x @ beta.astype(np.float32), start)

        def linearised(beta: Array, beliefs: Beliefs, slope: Array) -> Logistic:
            return Logistic(self._logits(beliefs) - slope @ beta, slope, guess.sd, self.review)

        beta = np.zeros(len(guess.sd)) if like is None else like.posterior.mean
        beliefs = beliefs_at(beta, None)
        for _ in range(_MOST_LINEARISATIONS):
            slope = self._slope(beliefs) if like is None else like.slope
            posterior = linearised(beta, beliefs, slope).posterior(slips, beta)
            step = posterior.mean - beta
            beta = beta + step / max(1, np.abs(slope @ step).mean() / 2)
            beliefs = beliefs_at(beta, beliefs.nu)
            if step @ np.linalg.solve(posterior.covariance, step) < _SETTLED:
                break
        posterior = posterior._replace(mean=beta)
        return Fit(guess, posterior, slope, linearised(beta, beliefs, slope).evidence(posterior))

    def _slope(self, at: Beliefs) -> Array:
        """The derivatives [pair, term] of the reviewed pairs' logits, with the cycles ignored."""
        graph = replace(self.graph, groups=())
        centre, *nudged = (
            self._logits(graph.beliefs(at.log_odds + _NUDGE * x, start=at.nu))
            for x in (0, *self.x.T)
        )
        return np.asarray((np.array(nudged) - centre).T / _NUDGE)

    def _logits(self, beliefs: Beliefs) -> Array:
        return np.asarray(logit(np.clip(beliefs.true[self.review.pairs], 1e-9, 1 - 1e-9)))
