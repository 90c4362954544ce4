"""Odds for each pair from a clerical review.

The log odds are a first guess plus a linear function of what is known about a pair. The
coefficients are fitted to the reviewed pairs through the propagation, so rivals count as they do
everywhere else. Any way of drawing the pairs will do that did not look at their truth.

Each first guess is fitted for a careful reviewer and for a hurried one, and the most probable fit
is kept. The fit with no labels and the linker's own odds have a tight prior. A blend that trusts
nothing much has a wide one.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import expit, logit

from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.common.loops import steps_of
from linkcorr.matching.answers import Review
from linkcorr.matching.calibration import Alternative, Calibration, margin_of_the_matches
from linkcorr.matching.duplicates import Duplicates, may_have_copies
from linkcorr.matching.graph import Beliefs
from linkcorr.matching.guesses import Guesses
from linkcorr.matching.neighbourhood import Fit, Neighbourhood
from linkcorr.matching.perturbation import NUDGE, Perturbation

_DIRECTIONS = 5
"""Only so many directions of the coefficients' posterior are carried on to the tables."""

_ENOUGH_PAIRS = 200_000
"""The pairs that are enough to find those directions."""

_COPIES = (0.0, 0.01, 0.05)
"""The numbers of copies for each person that a review can choose between."""

LIKELIER = 3
"""In log units: the evidence, of 20 to 1, at which another account of the answers is taken."""

CAREFUL, HURRIED = 0.003, 0.03
"""A reviewer's share of wrong answers."""

_PRIOR = {CAREFUL: 0.8, HURRIED: 0.2}
"""Noes among likely pairs could be slips or false pairs. In doubt they are taken at their word."""


class Reviewed:
    """The ``fits`` to a review, and the ``duplicates`` that it shows."""

    def __init__(self, guesses: Guesses, review: Review) -> None:
        self.guesses, self.label_free, self.review = guesses, guesses.fit, review
        self.neighbourhood = Neighbourhood.of(review, guesses)
        self.firsts = guesses.firsts()
        accounts = list(product(self.firsts, (CAREFUL, HURRIED)))
        self.fits = [self.neighbourhood.fit(*x) for x in steps_of(accounts, "Fitting")]

        self.graph, self.duplicates = self.label_free.graph, self.label_free.duplicates
        if any(self.duplicates.copies.values()):
            ranking = self._log_odds(self.best, review)
            self.duplicates = self.duplicates.at_most_by(ranking, self.graph, self.label_free.bins)
        for side in may_have_copies(self.graph):
            self.duplicates = self._likeliest_copies(side)
        if self.graph.again.any() or any(self.duplicates.copies.values()):
            log_odds = self._log_odds(self.best, review)
            self.graph = self.duplicates.allowed_in(self.graph, log_odds).minding_cycles(log_odds)
            self.neighbourhood = self.neighbourhood.with_copies(self.graph.again)
            self.fits = [self.neighbourhood.refit(fit) for fit in self.fits]

    def _likeliest_copies(self, side: Side) -> Duplicates:
        """Yeses for rival pairs show duplicates, even where the keys are too weak to."""
        others = [x for x in _COPIES if x != self.duplicates.copies[side]]
        accounts = [self.duplicates, *(self.duplicates.having(side, x) for x in others)]
        with_copies = (self.neighbourhood.with_copies(x.odds_of_copies()) for x in accounts)
        evidence = np.array([x.refit(self.best).evidence for x in with_copies])
        evidence[0] += LIKELIER
        return accounts[np.argmax(evidence)]

    def evidence_of_episodes(self, side: Side) -> float:
        """Under the wide prior, if a file has two records for each person on average."""
        near = self.neighbourhood.with_copies(self.duplicates.having(side, 1).odds_of_copies())
        return max(near.fit(self.firsts[-1], slips).evidence for slips in (CAREFUL, HURRIED))

    @property
    def best(self) -> Fit:
        """The most probable fit."""
        return max(self.fits, key=_log_posterior)

    @property
    def evidence(self) -> float:
        """The log of the answers' marginal likelihood, by the honest account that fits best."""
        return max(fit.evidence for fit in self.fits)

    def beliefs(self) -> Beliefs:
        """The beliefs by the best fit."""
        return self.graph.beliefs(self._log_odds(self.best, self.review))

    @cached_property
    def _perturbation(self) -> Perturbation:
        return Perturbation(self.graph, self.beliefs())

    @cached_property
    def _curable_doubts(self) -> list[Alternative]:
        """The doubts that more answers would lessen: of the coefficients, and of the best fit."""
        moved = self.guesses.times(self._steps)
        for change in steps_of(moved, "Calibrating"):
            change[:] = self._perturbation.moved(change)  # now probabilities, in the same memory
        guess, slips = self.best.guess, self.best.posterior.slips
        rivals = (
            [fit for fit in self.fits if fit.guess is not guess],
            [fit for fit in self.fits if fit.posterior.slips != slips],
        )
        other = self._furthest(self._by_another(max(x, key=_log_posterior)) for x in rivals if x)
        return [*map(Alternative, moved), other]

    def _by_another(self, fit: Fit) -> Alternative:
        """No model is exact, so the evidence against it counts half."""
        chance = max(expit((_log_posterior(fit) - _log_posterior(self.best)) / 2), 1e-9)
        w = self._perturbation.at(self._log_odds(fit, self.review))
        return Alternative(w, 1 / np.sqrt(chance * (1 - chance)))

    def _furthest(self, doubts: Iterable[Alternative]) -> Alternative:
        w = self._perturbation.probability
        return max(doubts, key=lambda doubt: np.abs(doubt.probability - w).sum() / doubt.distance)

    def calibration(self) -> Calibration:
        """The calibration that the review supports."""
        lasting = self._hidden_by_the_undecided()
        lasting += self.duplicates.doubts(self.graph, self._perturbation.log_odds)
        return Calibration(
            self.graph,
            self.label_free.classes,
            self._perturbation.log_odds,
            self._perturbation.probability,
            (*self._curable_doubts, *lasting),
            self.review.description,
            scored=self.label_free.bins.scored,
            remarks=(*self.review.remarks, *self.duplicates.remarks, self._gain_from(100, lasting)),
        )

    def _log_odds(self, fit: Fit, review: Review) -> Array:
        """By a fit, for all the pairs. A reviewed pair also takes its answers as evidence."""
        log_odds = fit.guess.log_odds + self.guesses.times([fit.posterior.mean])[0]
        log_odds[review.pairs] -= review.lead * logit(fit.posterior.slips)
        return np.asarray(log_odds)

    def _hidden_by_the_undecided(self) -> list[Alternative]:
        """A pair may be undecided because it is true, or because it is false. So fit it both ways.

        Either may well be the truth, and the further one counts as a standard error.
        """
        if self.review.lead.all():
            return []
        bounds = []
        for correct in (True, False):
            as_if = replace(self.neighbourhood, review=self.neighbourhood.review.deciding(correct))
            fit = max(map(as_if.refit, self.fits), key=_log_posterior)
            bounds.append(self._perturbation.at(self._log_odds(fit, self.review.deciding(correct))))
        return [self._furthest(map(Alternative, bounds))]

    @cached_property
    def _steps(self) -> list[Array]:
        """Independent steps of one standard error in the coefficients.

        The first holds all the doubt in the number of matches, and the second the rest of that in
        the number of correct links. The others are those that move w most.

        Each points to the side on which it moves w further. Many unlikely pairs can hold far more
        matches than was thought, and hardly fewer; with many likely ones it is the other way round.
        """
        w = self._perturbation.probability
        some = slice(None, None, len(w) // _ENOUGH_PAIRS + 1)
        x, variance = self.guesses.matrix(some), (w[some] * (1 - w[some])).astype(np.float32)
        # The derivatives of w by the log odds are a covariance, and so symmetric. The gradient of
        # a sum over some pairs is therefore the response of w to the odds of those pairs.
        links = self.duplicates.usual_links
        of_the_links = NUDGE * (np.bincount(links, minlength=len(w)) > 0)
        responses = [
            self._perturbation.moved(change)[some] - w[some] for change in (NUDGE, of_the_links)
        ]
        gradients = np.array(responses, dtype=np.float32) @ x

        root = np.linalg.cholesky(self._with_model_error(self.best.posterior.covariance))
        _, principal = np.linalg.eigh(root.T @ (x.T * variance @ x) @ root)
        directions = np.linalg.qr(np.hstack([root.T @ gradients.T, principal[:, ::-1]])).Q
        steps = (root @ directions[:, :_DIRECTIONS]).T
        # The curvature of w in the log odds is w (1 - w) (1 - 2 w).
        change = steps.astype(np.float32) @ x.T
        bend = (change * np.abs(change)) @ (variance * (1 - 2 * w[some]))
        return list(steps * np.where(bend < 0, -1, 1)[:, None])

    def _with_model_error(self, covariance: Array) -> Array:
        """The coefficients' covariance, with the model's error added to the intercept."""
        error = np.eye(len(covariance))[0] * self.label_free.odds_error
        return np.asarray(covariance + np.outer(error, error))

    def _gain_from(self, answers: int, lasting: list[Alternative]) -> str:
        """What further answers would gain, if each told as much as one of these did."""
        w = self._perturbation.probability
        curable = margin_of_the_matches(w, self._curable_doubts)
        rest = margin_of_the_matches(w, lasting)
        covariance = self.best.posterior.covariance
        information = np.linalg.inv(covariance)
        by_answers = information - np.diag(self.best.guess.sd**-2.0)
        more = information + by_answers * answers / self.review.answered.sum()
        gradient = np.linalg.solve(self._with_model_error(covariance), self._steps[0])
        # The share of the variance that is left. The gradient is scaled so that it is 1 now.
        left = gradient @ self._with_model_error(np.linalg.inv(more)) @ gradient
        now, then = np.hypot(curable, rest), np.hypot(curable * np.sqrt(left), rest)
        return (
            f"The review fixes the expected number of matches to within {now:.1%}. Another "
            f"{answers} answers would narrow that to about {then:.1%}."
        )


def _log_posterior(fit: Fit) -> float:
    return fit.evidence + float(np.log(_PRIOR[fit.posterior.slips]))
