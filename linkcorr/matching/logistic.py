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

CAREFUL, HURRIED, UNRELATED, INVERTED = 0.003, 0.03, 0.15, 0.97
_REVIEWERS = {CAREFUL: 0.49, HURRIED: 0.49, UNRELATED: 0.01, INVERTED: 0.01}
"""The shares of wrong answers that a review may have, with their prior probabilities."""

_NODES, _WEIGHTS = hermegauss(9)
_WEIGHTS /= _WEIGHTS.sum()

_MOST_STEPS = 30
_SETTLED = 1e-3
"""The squared length of a step, in standard errors."""


class Posterior(NamedTuple):
    """Of the coefficients, with the log of the marginal likelihood, at some share of ``slips``."""

    mean: Array
    covariance: Array
    evidence: float
    slips: float


def likeliest(offset: Array, x: Array, review: Review, sd: Array, beta: Array) -> Posterior:
    """The posterior at the likeliest share of wrong answers. The logits are offset + x @ beta."""
    fits = [_posterior(offset, x, review, sd, beta, slips) for slips in _REVIEWERS]
    return max(fits, key=lambda fit: fit.evidence + np.log(_REVIEWERS[fit.slips]))


def _posterior(
    offset: Array, x: Array, review: Review, sd: Array, beta: Array, slips: float
) -> Posterior:
    """By Fisher scoring from ``beta``. Each answer is wrong with the chance ``slips``.

    A pair's answers come down to that of their majority, which is the surer for its lead.
    """
    lead = review.lead[:, None]
    wrong, spread = expit(np.abs(lead) * logit(slips)), np.zeros(len(x))
    for _ in range(_MOST_STEPS):
        w = expit((offset + x @ beta)[:, None] + spread[:, None] * _NODES)  # [pair, node]
        says_yes = wrong + (1 - 2 * wrong) * w
        slope = (1 - 2 * wrong) * w * (1 - w)
        weight = slope / np.maximum(says_yes * (1 - says_yes), 1e-12)
        score = x.T @ (((lead > 0) - says_yes) * weight @ _WEIGHTS) - beta / sd**2
        information = x.T * (slope * weight @ _WEIGHTS) @ x + np.diag(1 / sd**2)
        covariance = np.linalg.inv(information)
        step = covariance @ score
        beta = beta + step / max(1, 2 * np.abs(x @ step).mean())  # a long step can overshoot
        if step @ score < _SETTLED and spread.any():
            break
        spread = np.sqrt(np.sum(x @ covariance * x, axis=1))

    if_true = (1 - slips) ** review.yes * slips**review.no
    if_false = slips**review.yes * (1 - slips) ** review.no
    log_likelihood = np.log(w * if_true[:, None] + (1 - w) * if_false[:, None]) @ _WEIGHTS
    scaled = covariance / np.outer(sd, sd)
    divergence = np.sum((beta / sd) ** 2 + np.diag(scaled) - 1) - np.linalg.slogdet(scaled)[1]
    return Posterior(beta, covariance, float(log_likelihood.sum() - divergence / 2), slips)
