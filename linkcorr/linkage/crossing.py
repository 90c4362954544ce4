"""Whether the pairs stay within the blocks, as the exchangeable model needs them to."""

from collections.abc import Hashable

import numpy as np

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.candidates import Candidates
from linkcorr.tables.crosstab import Variable

_MOST_CROSSING = 0.01


def refuse_crossed_blocks(pairs: Candidates, links: Array, blocks: Variable) -> None:
    """Refuse blocks of a file that the links cross, or that the rivals for one record cross.

    ``blocks`` has the block of each pair.
    """
    names = list(blocks.labels.names)
    in_a, in_b = (set(names) <= set(file.columns) for file in pairs.files.values())
    if in_a and in_b:
        crossing, which = _links_between_blocks(pairs, names, links), "of the links"
    else:
        shared = pairs.in_b if in_a else pairs.in_a
        crossing, which = _rivals_in_other_blocks(shared, blocks.codes), "of the rival pairs"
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


def _rivals_in_other_blocks(shared: Array, block: Array) -> float:
    """The share of the rival pairs whose block is not that of their record's first pair."""
    _, first, record = np.unique(shared, return_index=True, return_inverse=True)
    rivals = len(shared) - len(first)
    return float((block != block[first][record]).sum() / max(rivals, 1))
