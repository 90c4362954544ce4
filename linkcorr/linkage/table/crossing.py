"""Whether the pairs stay within the blocks, as the exchangeable model needs them to."""

from collections.abc import Hashable

import numpy as np

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.candidates import Candidates
from linkcorr.linkage.table.layout import Layout

_MOST_CROSSING = 0.01


def refuse_crossed_blocks(pairs: Candidates, layout: Layout, links: Array) -> None:
    """Refuse blocks that the links cross, or that the rivals for one record cross."""
    if layout.block_labels is None:
        return
    names = list(layout.block_labels.names)
    if all(name in pairs.a.columns and name in pairs.b.columns for name in names):
        crossing, which = _links_between_blocks(pairs, names, links), "of the links"
    else:
        crossing, which = _rivals_in_other_blocks(pairs, layout), "of the rival pairs"
    if crossing > _MOST_CROSSING:
        raise ValueError(
            f"{crossing:.0%} {which} cross the blocks of {checks.examples(names)}, but a bare "
            "table is corrected as if wrong links stayed within them. Leave blocks= out, and put "
            "that column among the rows or the columns"
        )


def _links_between_blocks(pairs: Candidates, names: list[Hashable], links: Array) -> float:
    """The share of the links whose two records are known to differ in one of these columns."""
    in_a = pairs.a[names].iloc[pairs.in_a[links]]
    in_b = pairs.b[names].iloc[pairs.in_b[links]]
    differ = in_a.astype(str).to_numpy() != in_b.astype(str).to_numpy()
    known = in_a.notna().to_numpy() & in_b.notna().to_numpy()
    return float((differ & known).any(axis=1).mean())


def _rivals_in_other_blocks(pairs: Candidates, layout: Layout) -> float:
    """The share of the rival pairs whose block is not that of their record's first pair."""
    block = layout.block[layout.cells(pairs.in_a, pairs.in_b)]
    shared = pairs.in_b if layout.a.block.any() else pairs.in_a
    _, first, record = np.unique(shared, return_index=True, return_inverse=True)
    rivals = len(shared) - len(first)
    return float((block != block[first][record]).sum() / max(rivals, 1))
