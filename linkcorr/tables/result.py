"""From the estimates of a bare table's blocks to a `Correction`, with its remarks."""

from collections.abc import Callable, Hashable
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
from linkcorr.tables.accuracy import on_average
from linkcorr.tables.estimators import ROUNDING
from linkcorr.tables.fitting import BlockFit

Amend = Callable[[Correction, BlockFit, Array | None], Correction]
"""What a survey design makes of the correction of the blocks at some places, given their fit."""


def correction_of(
    whole: BlockFit, places: Array | None = None, amend: Amend | None = None
) -> Correction:
    """The total of the blocks at these places. By default, of all."""
    fit = whole if places is None else whole.of_blocks(places)
    stack = fit.stack
    names = stack.blocks or ()
    small = [name for name, usable in zip(names, fit.evidence.usable, strict=False) if not usable]
    result = Correction(
        rows=stack.rows,
        cols=stack.cols,
        values=fit.estimates.sum(axis=0),
        unshrunk=fit.evidence.unbiased,
        observed_values=stack.counts.sum(axis=0).astype(np.int64),
        linkage=Covariance.on_request(fit.evidence.covariance),
        intervals=fit.evidence,
        n=round(stack.counts.sum()),
        q=fit.evidence.accuracy.q,
        method=fit.settings.name,
        describes="the true table of the linked records",
        remarks=_remarks(fit, small),
        caveat="The limits and se allow for the method's bias. Missed links are not repaired.",
        account=partial(account_of, fit),
        blocks=Blocks(pd.Index(names), partial(correction_of, whole, amend=amend)),
        at_error_rate=partial(_at_error_rate, whole, places, amend),
        clipped_cells=np.any(fit.clipped, axis=0),
        uncorrected=small,
        ordered=fit.used_order,
        raked=fit.settings.rake,
    )
    return result if amend is None else amend(result, fit, places)


def _at_error_rate(
    whole: BlockFit, places: Array | None, amend: Amend | None, error_rate: float
) -> Correction:
    """The blocks are pooled, so that some of them cannot be fitted again without the others."""
    return correction_of(whole.at_error_rate(error_rate, places), places, amend)


def _remarks(fit: BlockFit, small: list[Hashable]) -> list[str]:
    """Where q came from, and whatever was left out, passed through or clipped."""
    mean, over = fit.evidence.accuracy, on_average(fit.evidence.accuracies)
    lines = [f"q = {mean.q:.4g}{over}, {mean.source}.", *fit.stack.notes]
    if fit.stack.blocks is not None:
        lines.append(f"The table is the total of {len(fit.stack.blocks):,} blocks.")
    if small:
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


def _listed(fit: BlockFit, marked: Array) -> str:
    rows, cols = fit.stack.rows, fit.stack.cols
    where = (f"{label_text(rows[i])} / {label_text(cols[j])}" for i, j in np.argwhere(marked))
    return f"{marked.sum():,} of the cells ({checks.examples(where, 5)})"
