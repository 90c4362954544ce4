"""What the statement of linkage quality says of a bare table, and of a q that was given."""

from collections.abc import Sequence

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.results.statement import CORRECTED, Account, with_interval
from linkcorr.tables.accuracy import Accuracy, jeffreys_limits
from linkcorr.tables.fitting import BlockFit

PRECISION = "precision, the share of the links that are true matches,"
MISSED_LINKS = "True matches that are not among the links were not recovered."


def account_of(fit: BlockFit, level: float) -> Account:
    """Of the total of some blocks."""
    settings, kappa = fit.settings, fit.accuracies[0].kappa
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
    if kappa > 0:
        method.append(f"An estimated {kappa:.0%} of the wrong links were taken to do no harm.")
    if small := np.count_nonzero(~fit.evidence.usable):
        which = "The table was" if fit.stack.blocks is None else f"Of the blocks, {small:,} proved"
        method.append(f"{which} too small to correct, and stayed as observed.")
    if fit.evidence.contradicts_q:
        method.append("Some cells were too empty for that many wrong links, against the model.")
    if clipped := np.any(fit.clipped, axis=0).sum():
        method.append(f"In {clipped:,} of the cells a negative estimate was set to zero.")
    links = fit.stack.counts.sum(axis=(1, 2))
    quality = given_precision(fit.accuracies, links, level, shared=fit.evidence.shared)
    return Account(linkage=[quality], method=[*method, MISSED_LINKS])


def given_precision(
    known: Sequence[Accuracy], links: Array, level: float, *, shared: bool = False
) -> str:
    """From the accuracy of each group of so many ``links``. They may have ``shared`` one audit."""
    q, sizes = np.array([x.q for x in known]), np.array([x.evidence for x in known])
    weights = links / links.sum() if links.any() else np.full(len(q), 1 / len(q))
    mean, audited = float(weights @ q), np.isfinite(sizes)
    subject = f"The links' {PRECISION}"
    over = " on average over the blocks" if np.ptp(q) > 0 else ""
    if not audited.any():
        return f"{subject} was taken to be {mean:.1%}{over}, with no uncertainty."

    size, source = sizes[0], known[0].source
    if not shared and len(known) > 1:  # the size of one audit that would know the mean as well
        variance = weights**2 @ (q * (1 - q) / sizes)
        size = mean * (1 - mean) / variance if variance > 0 else sizes[audited].sum()
        source = f"from audits of {sizes[audited].sum():,.0f} links in {audited.sum():,} of them"
        over = " on average over the blocks"
    low, high = jeffreys_limits(np.array(mean), np.array(size), level)
    return f"{subject} was {with_interval(mean, low, high, level)}{over}, {source}."
