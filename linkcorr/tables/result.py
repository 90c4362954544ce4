"""From the estimates of a bare table's blocks to a `Correction`, with its remarks."""

from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.blocks import Blocks
from linkcorr.results.correction import Correction
from linkcorr.results.covariance import Covariance
from linkcorr.results.levels import label_text
from linkcorr.tables.account import account_of
from linkcorr.tables.estimators import ROUNDING
from linkcorr.tables.fitting import BlockFit


def correction_of(whole: BlockFit, places: Array | None = None) -> Correction:
    """The total of the blocks at these places. By default, of all."""
    fit = whole if places is None else whole.of_blocks(places)
    stack = fit.stack
    blocks: Blocks[Correction] = Blocks()
    if stack.blocks is not None:
        blocks = Blocks(pd.Index(stack.blocks), partial(correction_of, whole))
    return Correction(
        rows=stack.rows,
        cols=stack.cols,
        values=fit.estimates.sum(axis=0),
        unshrunk=fit.evidence.unbiased,
        observed_values=stack.counts.sum(axis=0).astype(np.int64),
        linkage=Covariance.on_request(fit.evidence.covariance),
        intervals=fit.evidence,
        n=round(stack.counts.sum()),
        q=fit.q,
        method=fit.settings.name,
        describes="the true table of the linked records",
        remarks=_remarks(fit),
        caveat="The limits and se allow for the method's bias. Missed links are not repaired.",
        account=partial(account_of, fit),
        blocks=blocks,
        at_error_rate=partial(_at_error_rate, whole, places),
        clipped_cells=np.any(fit.clipped, axis=0),
        uncorrected=_uncorrected(fit),
        ordered=fit.used_order,
        raked=fit.settings.rake,
    )


def _at_error_rate(whole: BlockFit, places: Array | None, error_rate: float) -> Correction:
    """The blocks are pooled, so that some of them cannot be fitted again without the others."""
    return correction_of(whole.at_error_rate(error_rate, places), places)


def _uncorrected(fit: BlockFit) -> list[Hashable]:
    if fit.stack.blocks is None:
        return []
    return [fit.stack.blocks[place] for place in np.flatnonzero(~fit.evidence.usable)]


def _remarks(fit: BlockFit) -> list[str]:
    """Where q came from, and whatever was left out, passed through or clipped."""
    lines = [_source_of_q(fit), *fit.stack.notes]
    if fit.stack.blocks is not None:
        lines.append(f"The table is the total of {len(fit.stack.blocks):,} blocks.")
    if small := _uncorrected(fit):
        noun = "block" if len(small) == 1 else "blocks"
        lines.append(
            f"Too small to correct, and passed through unchanged: {len(small):,} {noun} "
            f"({checks.examples(small, 5)})."
        )
    elif not fit.evidence.usable.any():
        lines.append("Too small to correct, and passed through unchanged.")
    if fit.evidence.contradicts_q:
        lines.append(
            "The table contradicts q: some cells are too empty for that many wrong links. "
            "Either q is too low, or a variable is tied to the linking keys."
        )
    if (clipped := np.any(fit.clipped, axis=0)).any():
        lines.append(f"Clipped at 0: {_listed(fit, clipped)}.")
    if (negative := fit.estimates.sum(axis=0) < -ROUNDING).any():
        source = "your function" if callable(fit.settings.method) else "the thesis"
        lines.append(f"Negative, as {source} defines this method: {_listed(fit, negative)}.")
    return lines


def _source_of_q(fit: BlockFit) -> str:
    first, sentence = fit.accuracies[0], f"q = {fit.q:.4g}"
    if any(accuracy.q != first.q for accuracy in fit.accuracies):
        sentence += " on average over the blocks"
    if fit.evidence.shared or len(fit.accuracies) == 1:
        sentence += f", {first.source}"
    elif audited := [x.evidence for x in fit.accuracies if np.isfinite(x.evidence)]:
        sentence += f", with audits of {sum(audited):,.0f} links in {len(audited):,} of the blocks"
    return sentence + "."


def _listed(fit: BlockFit, marked: Array) -> str:
    rows, cols = fit.stack.rows, fit.stack.cols
    where = (f"{label_text(rows[i])} / {label_text(cols[j])}" for i, j in np.argwhere(marked))
    return f"{marked.sum():,} of the cells ({checks.examples(where, 5)})"
