"""Logistic regression of reviewers' answers, with a normal prior and some wrong answers.

The posterior is far from symmetric: a hundred noes among unlikely pairs rule out high odds, and no
low ones. Its mode would therefore put too many matches there. So the normal that approximates it is
the variational one, in which score and information are averaged over the doubt in each logit.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit, logit

from linkcorr.common.checks import Array
from linkcorr.matching.answers import Review

_NODES, _WEIGHTS = hermegauss(9)
_WEIGHTS /= _WEIGHTS.sum()

_MOST_STEPS = 30
_SETTLED = 1e-3
"""The squared length of a step, in standard errors."""


class Posterior(NamedTuple):
    """The coefficients' normal posterior, if each answer is wrong with the chance ``slips``."""

    mean: Array
    covariance: Array
    slips: float


class Logistic(NamedTuple):
    """The reviewed pairs' logits are offset + x @ beta, and beta has the prior N(0, sd^2)."""

    offset: Array
    x: Array
    sd: Array
    review: Review

    def posterior(self, slips: float, beta: Array) -> Posterior:
        """The variational posterior, by Fisher scoring from ``beta``.

        A pair's answers come down to that of their majority, which is the surer for its lead.
        """
        x, lead = self.x, self.review.lead[:, None]
        wrong, covariance = expit(np.abs(lead) * logit(slips)), np.zeros((len(beta), len(beta)))
        for steps in range(_MOST_STEPS):
            w = self._at_nodes(beta, covariance)
            says_yes = wrong + (1 - 2 * wrong) * w
            slope = (1 - 2 * wrong) * w * (1 - w)
            weight = slope / np.maximum(says_yes * (1 - says_yes), 1e-12)
            score = x.T @ (((lead > 0) - says_yes) * weight @ _WEIGHTS) - beta / self.sd**2
            information = x.T * (slope * weight @ _WEIGHTS) @ x + np.diag(1 / self.sd**2)
            covariance = np.linalg.inv(information)
            step = covariance @ score
            beta = beta + step / max(1, 2 * np.abs(x @ step).mean())  # a long step can overshoot
            if steps and step @ score < _SETTLED:
                break
        return Posterior(beta, covariance, slips)

    def evidence(self, posterior: Posterior) -> float:
        """The variational bound on the log of the marginal likelihood."""
        beta, covariance, slips = posterior
        yes, no = self.review.yes[:, None], self.review.no[:, None]
        if_true, if_false = (1 - slips) ** yes * slips**no, slips**yes * (1 - slips) ** no
        w = self._at_nodes(beta, covariance)
        log_likelihood = np.sum(np.log(w * if_true + (1 - w) * if_false) @ _WEIGHTS)
        scaled = covariance / np.outer(self.sd, self.sd)
        squares = np.sum((beta / self.sd) ** 2 + np.diag(scaled) - 1)
        return float(log_likelihood - (squares - np.linalg.slogdet(scaled).logabsdet) / 2)

    def _at_nodes(self, beta: Array, covariance: Array) -> Array:
        """The probabilities [pair, node] for Gauss and Hermite's quadrature."""
        spread = np.sqrt(np.sum(self.x @ covariance * self.x, axis=1))
        return np.asarray(expit((self.offset + self.x @ beta)[:, None] + spread[:, None] * _NODES))
