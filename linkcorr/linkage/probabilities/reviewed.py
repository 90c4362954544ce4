"""Odds for each pair from a clerical review.

The log odds are a first guess plus a linear function of what is known about a pair. The
coefficients are fitted to the reviewed pairs through the propagation, so rivals count as they do
everywhere else. Any way of drawing the pairs will do that did not look at their truth.

There are two first guesses, and the one with the greater marginal likelihood is kept. One is the
fit with no labels, under a tight prior. The other trusts nothing much, under a wide prior.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from linkcorr.common.checks import Array
from linkcorr.common.progress import steps_of
from linkcorr.linkage.probabilities.calibration import Alternative, Calibration
from linkcorr.linkage.probabilities.graph import Graph
from linkcorr.linkage.probabilities.label_free import LabelFree

_SLIPS = (0.003, 0.03)
"""The share of wrong answers of a careful reviewer and of a hurried one. The likelier is taken."""

_EXTREME = 10
"""Log odds beyond this say no more than it does."""

_CHECK_ON_THE_SURE = 0.03
"""Even a pair that is surely true is drawn as often as one with this chance of being false."""

_HOPS = 3
"""Pairs more steps than this from every reviewed pair hardly bear on the fit."""

_DIRECTIONS = 5
"""Of the coefficients' doubts, only so many are carried on to the tables."""

_ENOUGH_PAIRS = 200_000
"""To find those doubts."""

_ROUNDS, _INNER_STEPS = 8, 25


class Review(NamedTuple):
    """The places of the reviewed ``pairs``, and whether each was found ``correct``."""

    pairs: Array
    correct: Array


class Term(NamedTuple):
    """A value for each pair, and the prior standard deviations of its coefficient."""

    values: Array
    tight: float
    wide: float

    @classmethod
    def of(cls, values: Array, tight: float, wide: float) -> Self:
        """In single precision, since there are a dozen."""
        return cls(values.astype(np.float32), tight, wide)


class Guesses:
    """What can be said about the pairs before a review."""

    def __init__(self, fit: LabelFree, linker_probability: Array | None) -> None:
        self.fit = fit
        self.hidden = fit.hidden.astype(np.float32)[fit.bins.index]
        self.label_free = np.clip(fit.beliefs.log_odds + self.hidden / 2, -_EXTREME, _EXTREME)
        # By rank alone, the odds are even at 0.6 of the greatest possible number of matches.
        self.by_rank = -3 * (fit.bins.depth + 0.5) if len(fit.bins) > 1 else 1 - fit.bins.depth
        self.linker = self.by_rank
        if linker_probability is not None:
            self.linker = np.clip(logit(linker_probability), -_EXTREME, _EXTREME)

    @property
    def blend(self) -> Array:
        """The mean of the three guesses at the log odds."""
        return np.asarray((self.label_free + self.linker + self.by_rank) / 3)

    @cached_property
    def probability(self) -> Array:
        """The mean of the probabilities that the three guesses give."""
        graph = self.fit.graph
        guesses = self.label_free + self.hidden / 2, self.linker, self.by_rank
        return np.asarray(sum(graph.beliefs(guess).probability for guess in guesses) / 3)

    def terms(self) -> list[Term]:
        """The terms of the linear function."""
        graph, bins = self.fit.graph, self.fit.bins
        single = graph.single_ends
        crowd = sum(np.log(end.counts()[end.record]) for end in single)
        of_the_bin = bins.means(self.label_free)[bins.index]
        terms = [
            Term.of(np.ones(len(graph)), 0.5, 3),
            Term.of(crowd - np.average(crowd, weights=expit(self.by_rank)), 0.15, 0.5),
            Term.of(self.label_free - of_the_bin, 0.2, 0.4),
        ]
        if len(bins) > 1:
            terms += [Term.of(of_the_bin, 0.1, 0.5), Term.of(bins.depth, 0.5, 2)]
            terms += [
                Term.of(np.maximum(bins.depth - knot, 0), 0.5, 1.5) for knot in (-0.7, 0, 0.7)
            ]
            # How far a pair is behind its records' best says more than the propagation makes of it.
            behind = np.sum([bins.depth - end.least(bins.depth)[end.record] for end in single], 0)
            terms += [Term.of(behind > 0, 0.3, 1), Term.of(np.minimum(behind, 1), 0.3, 1.5)]
        if self.hidden.any():
            terms.append(Term.of(self.hidden, 0.5, 0.5))
        if self.linker is not self.by_rank:
            terms.append(Term.of(self.linker, 0.1, 0.4))
        return terms


def most_telling(guesses: Guesses, size: int, rng: np.random.Generator) -> Array:
    """The places of pairs drawn in proportion to w (1 - w), and evenly along the scores.

    That is what a pair's answer tells about its odds. They come in random order.
    """
    w = np.clip(guesses.probability, 1e-6, 1)
    worth = w * (1 - w) + _CHECK_ON_THE_SURE * w
    chance = np.zeros(len(w))
    while size - chance.sum() > 1e-6:  # what a pair's chance has above 1 goes to the others
        short = chance < 1
        chance[short] += (size - chance.sum()) * worth[short] / worth[short].sum()
        chance = np.minimum(chance, 1)
    order = np.lexsort((rng.random(len(w)), guesses.fit.bins.depth))
    ends = np.cumsum(chance[order])
    marks = (np.arange(size) + rng.uniform(0.001, 0.999)) * ends[-1] / size
    return rng.permutation(order[np.searchsorted(ends, marks)])


class Posterior(NamedTuple):
    """Laplace's approximation for the coefficients, and the log of the marginal likelihood."""

    mean: Array
    covariance: Array
    evidence: float
    slips: float


def calibrate(guesses: Guesses, review: Review, source: str) -> Calibration:
    """The calibration that the review supports."""
    fit, terms = guesses.fit, guesses.terms()
    near = _neighbourhood(fit.graph, review.pairs)
    among = Review(np.searchsorted(near, review.pairs), review.correct)
    around = fit.graph.take(near).compact().minding_cycles(guesses.label_free[near])
    problem = _Problem(around, _matrix(terms, near), among)
    priors = [
        (guesses.label_free, np.array([term.tight for term in terms])),
        (guesses.blend, np.array([term.wide for term in terms])),
    ]
    fits = [problem.posterior(guess[near], sd) for guess, sd in steps_of(priors, "Fitting")]
    worse, best = np.argsort([posterior.evidence for posterior in fits])

    def fitted(prior: int) -> Array:
        log_odds = priors[prior][0] + _combined(terms, fits[prior].mean)
        log_odds[review.pairs] += np.where(review.correct, 1, -1) * logit(1 - fits[best].slips)
        return np.asarray(log_odds)

    graph = fit.graph.minding_cycles(fitted(best))
    beliefs = graph.beliefs(fitted(best))
    alternatives = []
    for step in steps_of(_main_doubts(fits[best], terms, beliefs.probability), "Calibrating"):
        log_odds = beliefs.log_odds + _combined(terms, step)
        alternatives.append(Alternative.of(graph.beliefs(log_odds, near=beliefs.nu)))
    # The other guess is one more doubt. Neither model is exact, so the evidence counts half.
    chance = max(expit((fits[worse].evidence - fits[best].evidence) / 2), 1e-9)
    distance = 1 / np.sqrt(chance * (1 - chance))
    alternatives.append(Alternative.of(graph.beliefs(fitted(worse)), distance))
    return Calibration(graph, fit.bins, fit.classes, beliefs, tuple(alternatives), source)


def _neighbourhood(graph: Graph, pairs: Array) -> Array:
    """The places of the pairs within a few steps of these."""
    near = np.zeros(len(graph), dtype=bool)
    near[pairs] = True
    for _ in range(_HOPS):
        touched = [end.totals(near)[end.record] > 0 for end in graph.single_ends]
        near = np.logical_or.reduce(touched)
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
        for _ in range(_ROUNDS):
            log_odds = guess + self.x @ beta
            nu = self.graph.beliefs(log_odds, near=nu).nu
            eta, nudge = self._logits(log_odds, nu), 0.01
            slopes = [(self._logits(log_odds + nudge * x, nu) - eta) / nudge for x in self.x.T]
            slope = np.stack(slopes, axis=1)
            offset, correct = eta - slope @ beta, self.review.correct
            by_slips = [_logistic(offset, slope, correct, sd, beta, slips) for slips in _SLIPS]
            posterior = max(by_slips, key=lambda fit: fit.evidence)
            step = posterior.mean - beta
            if step @ np.linalg.solve(posterior.covariance, step) < 0.05:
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
    for _ in range(_INNER_STEPS):
        w = expit(offset + x @ beta)
        says_yes = slips + (1 - 2 * slips) * w
        slope, variance = (1 - 2 * slips) * w * (1 - w), says_yes * (1 - says_yes)
        score = x.T @ ((correct - says_yes) * slope / variance) - beta / sd**2
        information = x.T @ (x * (slope**2 / variance)[:, None]) + np.diag(1 / sd**2)
        step = np.linalg.solve(information, score)
        beta = beta + step / max(1, 2 * np.abs(x @ step).mean())  # a long step can overshoot
    fit = np.log(np.where(correct, says_yes, 1 - says_yes)).sum() - ((beta / sd) ** 2).sum() / 2
    occam = np.linalg.slogdet(information * np.outer(sd, sd)).logabsdet / 2
    return Posterior(beta, np.linalg.inv(information), float(fit - occam), slips)
