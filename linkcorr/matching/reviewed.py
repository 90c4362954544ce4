"""Odds for each pair from a clerical review.

The log odds are a first guess plus a linear function of what is known about a pair. The
coefficients are fitted to the reviewed pairs through the propagation, so rivals count as they do
everywhere else. Any way of drawing the pairs will do that did not look at their truth.

There are two first guesses, and the one with the greater marginal likelihood is kept. One is the
fit with no labels, under a tight prior. The other trusts nothing much, under a wide prior.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from linkcorr.common.checks import Array
from linkcorr.common.loops import steps_of
from linkcorr.matching.calibration import Alternative, Calibration
from linkcorr.matching.graph import Graph
from linkcorr.matching.label_free import LabelFree

_SLIPS = (0.003, 0.03)
"""The share of wrong answers of a careful reviewer and of a hurried one. The likelier is taken."""

_EXTREME = 10
"""Log odds beyond this say no more than it does."""

_CHECK_ON_THE_SURE = 0.015
"""Even a pair that is surely true is drawn as often as one with this chance of being false."""

_HOPS = 3
"""Pairs more steps than this from every reviewed pair hardly bear on the fit."""

_DIRECTIONS = 5
"""Of the coefficients' doubts, only so many are carried on to the tables."""

_ENOUGH_PAIRS = 200_000
"""To find those doubts."""

_MOST_ROUNDS = 8
"""Of linearising the propagation."""

_SETTLED = 0.05
"""The squared length, in standard errors, of a step that ends those rounds."""

_NUDGE = 0.01
"""The change in a coefficient by which the propagation is linearised."""

_SCORING_STEPS = 25

_KNOTS = (-0.7, 0, 0.7)
"""The depths at which the broken line in a pair's rank may bend."""


class Review(NamedTuple):
    """The places of the reviewed ``pairs``, whether each was found ``correct``, and how many more
    were left ``blank``."""

    pairs: Array
    correct: Array
    blank: int = 0


class Term(NamedTuple):
    """A value for each pair, and the prior standard deviations of its coefficient."""

    values: Array
    tight: float
    wide: float

    @classmethod
    def of(cls, values: Array, *, tight: float, wide: float) -> Self:
        """In single precision, since there are a dozen."""
        return cls(values.astype(np.float32), tight, wide)


class Guesses:
    """What can be said about the pairs before a review.

    There are three guesses at each pair's log odds: ``label_free``, ``by_rank``, and the
    ``linker``'s own, for which ``by_rank`` stands in if it gave none. ``hidden`` says by how much
    the fit with no labels may be too low.
    """

    def __init__(self, fit: LabelFree, linker_probability: Array | None) -> None:
        self.fit = fit
        self.hidden = fit.hidden.astype(np.float32)[fit.bins.index]
        self.label_free = np.clip(fit.beliefs.log_odds + self.hidden / 2, -_EXTREME, _EXTREME)
        if len(fit.bins) > 1:  # the odds are even at 0.6 of the greatest possible number of matches
            self.by_rank = -3 * (fit.bins.depth + 0.5)
        else:
            self.by_rank = 1 - fit.bins.depth
        self.linker = self.by_rank
        if linker_probability is not None:
            self.linker = np.clip(logit(linker_probability), -_EXTREME, _EXTREME)

    @property
    def blend(self) -> Array:
        """The mean of the three guesses at the log odds."""
        return np.asarray((self.label_free + self.linker + self.by_rank) / 3)

    def probability(self) -> Array:
        """A mean of the guesses' probabilities. Half of it is the fit with no labels."""
        guesses = self.label_free + self.hidden / 2, self.blend, self.linker
        label_free, blend, linker = (self.fit.graph.beliefs(x).probability for x in guesses)
        return np.asarray(label_free / 2 + blend / 4 + linker / 4)

    def terms(self) -> list[Term]:
        """The terms of the linear function."""
        graph, bins = self.fit.graph, self.fit.bins
        crowd = sum(np.log(end.counts()[end.record]) for end in graph.single_ends)
        usual_crowd = np.average(crowd, weights=expit(self.by_rank))
        of_the_bin = bins.means(self.label_free)[bins.index]
        terms = [
            Term.of(np.ones(len(graph)), tight=0.5, wide=3),
            Term.of(crowd - usual_crowd, tight=0.15, wide=0.5),
            Term.of(self.label_free - of_the_bin, tight=0.2, wide=0.4),
        ]
        if len(bins) > 1:
            terms.append(Term.of(of_the_bin, tight=0.1, wide=0.5))
            terms += self._terms_of_the_rank()
        if self.hidden.any():
            terms.append(Term.of(self.hidden, tight=0.5, wide=0.5))
        if self.linker is not self.by_rank:
            terms.append(Term.of(self.linker, tight=0.1, wide=0.4))
        return terms

    def _terms_of_the_rank(self) -> list[Term]:
        """A broken line in the depth, and how far a pair is behind the best of its records.

        Being behind says more than the propagation makes of it.
        """
        depth, ends = self.fit.bins.depth, self.fit.graph.single_ends
        behind = np.sum([depth - end.least(depth)[end.record] for end in ends], axis=0)
        return [
            Term.of(depth, tight=0.5, wide=2),
            *(Term.of(np.maximum(depth - knot, 0), tight=0.5, wide=1.5) for knot in _KNOTS),
            Term.of(behind > 0, tight=0.3, wide=1),
            Term.of(np.minimum(behind, 1), tight=0.3, wide=1.5),
        ]


def most_telling(guesses: Guesses, size: int, rng: np.random.Generator) -> Array:
    """The places of pairs drawn in proportion to w (1 - w), and evenly along the scores.

    That is what a pair's answer tells about its odds. They come in random order.
    """
    w = np.clip(guesses.probability(), 1e-6, 1)
    chance = _inclusion_chances(w * (1 - w) + _CHECK_ON_THE_SURE * w, size)

    # A systematic sample, in order of the scores and at random among those within 1% in rank.
    level = np.floor(100 * guesses.fit.bins.depth).astype(np.int16)
    shuffled = rng.permutation(len(w))
    order = shuffled[np.argsort(level[shuffled], kind="stable")]
    cumulative = np.cumsum(chance[order])
    points = (np.arange(size) + rng.uniform(0.001, 0.999)) * cumulative[-1] / size
    return rng.permutation(order[np.searchsorted(cumulative, points)])


def _inclusion_chances(worth: Array, size: int) -> Array:
    """Chances in proportion to worth that sum to ``size``. What exceeds 1 goes to the others."""
    chance = np.zeros(len(worth))
    while size - chance.sum() > 1e-6:
        short = chance < 1
        chance[short] += (size - chance.sum()) * worth[short] / worth[short].sum()
        chance = np.minimum(chance, 1)
    return chance


class Posterior(NamedTuple):
    """Laplace's approximation for the coefficients, and the log of the marginal likelihood."""

    mean: Array
    covariance: Array
    evidence: float
    slips: float


def calibrate(guesses: Guesses, review: Review, source: str) -> Calibration:
    """The calibration that the review supports."""
    fit, terms = guesses.fit, guesses.terms()
    worse, best = _fit_both_guesses(guesses, terms, review)
    answer = np.where(review.correct, 1, -1) * logit(1 - best.posterior.slips)

    def log_odds_by(fitted: _Fitted) -> Array:
        log_odds = fitted.guess + _combined(terms, fitted.posterior.mean)
        log_odds[review.pairs] += answer
        return np.asarray(log_odds)

    graph = fit.graph.minding_cycles(log_odds_by(best))
    beliefs = graph.beliefs(log_odds_by(best))
    alternatives = []
    for step in steps_of(_main_doubts(best.posterior, terms, beliefs.probability), "Calibrating"):
        log_odds = beliefs.log_odds + _combined(terms, step)
        alternatives.append(Alternative.of(graph.beliefs(log_odds, near=beliefs.nu)))
    # The other guess is one more doubt. Neither model is exact, so the evidence counts half.
    chance = max(expit((worse.posterior.evidence - best.posterior.evidence) / 2), 1e-9)
    distance = 1 / np.sqrt(chance * (1 - chance))
    alternatives.append(Alternative.of(graph.beliefs(log_odds_by(worse)), distance))
    return Calibration(
        graph,
        fit.classes,
        beliefs.log_odds,
        beliefs.probability,
        tuple(alternatives),
        source,
        scored=len(fit.bins) > 1,
    )


class _Fitted(NamedTuple):
    """A first guess at the log odds, and the coefficients that the review adds to it."""

    guess: Array
    posterior: Posterior


def _fit_both_guesses(guesses: Guesses, terms: list[Term], review: Review) -> list[_Fitted]:
    """Each under its own prior, on the pairs near the reviewed ones. The likelier comes last."""
    graph = guesses.fit.graph
    near = _neighbourhood(graph, review.pairs)
    problem = _Problem(
        graph=graph.take(near).compact().minding_cycles(guesses.label_free[near]),
        x=_matrix(terms, near),
        review=Review(np.searchsorted(near, review.pairs), review.correct),
    )
    priors = [
        (guesses.label_free, np.array([term.tight for term in terms])),
        (guesses.blend, np.array([term.wide for term in terms])),
    ]
    fits = [
        _Fitted(guess, problem.posterior(guess[near], sd))
        for guess, sd in steps_of(priors, "Fitting")
    ]
    return sorted(fits, key=lambda fitted: fitted.posterior.evidence)


def _neighbourhood(graph: Graph, pairs: Array) -> Array:
    """The places of the pairs within a few steps of these."""
    near = np.zeros(len(graph), dtype=bool)
    near[pairs] = True
    for _ in range(_HOPS):
        near = np.logical_or.reduce([end.touches(near) for end in graph.single_ends])
    return np.flatnonzero(near)


def _matrix(terms: list[Term], pairs: Array | slice) -> Array:
    """x [pair, term] for some of the pairs."""
    return np.stack([term.values[pairs] for term in terms], axis=1, dtype=float)


def _combined(terms: list[Term], coefficients: Array) -> Array:
    """The linear function, for all the pairs."""
    total = np.zeros(len(terms[0].values), dtype=np.float32)
    for term, coefficient in zip(terms, coefficients.tolist(), strict=True):
        total += coefficient * term.values
    return total


def _main_doubts(posterior: Posterior, terms: list[Term], w: Array) -> list[Array]:
    """Independent steps of one standard error in the coefficients: those that move w most.

    Each points towards more matches. Many unlikely pairs can hold far more matches than was
    thought, and hardly fewer, so that is the side on which the doubt is greater.
    """
    some = slice(None, None, len(w) // _ENOUGH_PAIRS + 1)
    x, doubt = _matrix(terms, some), w[some] * (1 - w[some])
    root = np.linalg.cholesky(posterior.covariance)
    _, directions = np.linalg.eigh(root.T @ x.T @ (x * doubt[:, None]) @ root)
    steps = (root @ directions[:, -_DIRECTIONS:]).T
    return [step if doubt @ x @ step > 0 else -step for step in steps]


@dataclass(frozen=True, eq=False)
class _Problem:
    """The graph around the reviewed pairs, and the terms x [pair, term] there."""

    graph: Graph
    x: Array
    review: Review

    def posterior(self, guess: Array, sd: Array) -> Posterior:
        """Linearise the propagation, maximise, and repeat until the coefficients stay put."""
        beta, nu = np.zeros(len(sd)), None
        for _ in range(_MOST_ROUNDS):
            log_odds = guess + self.x @ beta
            nu = self.graph.beliefs(log_odds, near=nu).nu
            # The reviewed pairs' logits are about offset + slope @ beta.
            eta = self._logits(log_odds, nu)
            slopes = [(self._logits(log_odds + _NUDGE * x, nu) - eta) / _NUDGE for x in self.x.T]
            slope = np.stack(slopes, axis=1)
            offset = eta - slope @ beta

            correct = self.review.correct
            by_slips = [_logistic(offset, slope, correct, sd, beta, slips) for slips in _SLIPS]
            posterior = max(by_slips, key=lambda fit: fit.evidence)
            step = posterior.mean - beta
            if step @ np.linalg.solve(posterior.covariance, step) < _SETTLED:
                break
            beta = beta + step / max(1, np.abs(slope @ step).mean() / 2)
        return posterior

    def _logits(self, log_odds: Array, nu: Array) -> Array:
        w = self.graph.beliefs(log_odds, near=nu).probability[self.review.pairs]
        return np.asarray(logit(np.clip(w, 1e-9, 1 - 1e-9)))


def _logistic(
    offset: Array, x: Array, correct: Array, sd: Array, beta: Array, slips: float
) -> Posterior:
    """Logistic regression with a normal prior and some wrong answers, by Fisher scoring."""
    for _ in range(_SCORING_STEPS):
        w = expit(offset + x @ beta)
        says_yes = slips + (1 - 2 * slips) * w
        slope = (1 - 2 * slips) * w * (1 - w)
        variance = says_yes * (1 - says_yes)
        score = x.T @ ((correct - says_yes) * slope / variance) - beta / sd**2
        information = x.T @ (x * (slope**2 / variance)[:, None]) + np.diag(1 / sd**2)
        step = np.linalg.solve(information, score)
        beta = beta + step / max(1, 2 * np.abs(x @ step).mean())  # a long step can overshoot
    log_likelihood = np.log(np.where(correct, says_yes, 1 - says_yes)).sum()
    log_prior = -((beta / sd) ** 2).sum() / 2
    occam = np.linalg.slogdet(information * np.outer(sd, sd)).logabsdet / 2
    evidence = float(log_likelihood + log_prior - occam)
    return Posterior(beta, np.linalg.inv(information), evidence, slips)
