"""What the statement of linkage quality says of a bare table, and of a q that was given."""

from collections.abc import Sequence

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.results.statement import CORRECTED, Account, with_interval
from linkcorr.tables.accuracy import Accuracy, jeffreys_limits, on_average, overall
from linkcorr.tables.fitting import BlockFit

PRECISION = "precision, the share of the links that are true matches,"
MISSED_LINKS = "True matches that are not among the links were not recovered."


def account_of(fit: BlockFit, level: float) -> Account:
    """Of the total of some blocks."""
    settings, evidence = fit.settings, fit.evidence
    estimator = f"by its {settings.name} estimator"
    if callable(settings.method):
        estimator = f"by the analyst's own estimator, {settings.name}"
    if fit.used_order:
        estimator += " for ordered categories"
    if settings.rake:
        estimator += ", raked to the observed margins"
    within = "" if fit.stack.blocks is None else " of its block"
    method = [
        f"{CORRECTED}, {estimator}.",
        f"This assumes that a wrong link is as likely to go to one record{within} as to any other, "
        "whatever the variables of the table.",
    ]
    if kappa := evidence.accuracies[0].kappa:
        method.append(f"An estimated {kappa:.0%} of the wrong links were taken to do no harm.")
    if small := np.count_nonzero(~evidence.usable):
        which = "The table was" if fit.stack.blocks is None else f"Of the blocks, {small:,} proved"
        method.append(f"{which} too small to correct, and stayed as observed.")
    if evidence.contradicts_q:
        method.append("Some cells were too empty for that many wrong links, against the model.")
    if clipped := np.any(fit.clipped, axis=0).sum():
        method.append(f"In {clipped:,} of the cells a negative estimate was set to zero.")
    links = fit.stack.counts.sum(axis=(1, 2))
    quality = given_precision(evidence.accuracies, links, level, shared=evidence.shared)
    return Account(linkage=[quality], method=[*method, MISSED_LINKS])


def given_precision(
    known: Sequence[Accuracy], links: Array, level: float, *, shared: bool = False
) -> str:
    """From the accuracy of each group of so many ``links``. They may have ``shared`` one audit."""
    mean, over = overall(known, links, shared=shared), on_average(known)
    if np.isinf(mean.evidence):
        return f"The links' {PRECISION} was taken to be {mean.q:.1%}{over}, with no uncertainty."
    low, high = jeffreys_limits(np.array(mean.q), np.array(mean.evidence), level)
    precision = with_interval(mean.q, low, high, level)
    return f"The links' {PRECISION} was {precision}{over}, {mean.source}."
