"""True matches that hide in a crowded level of the score.

A linker that only asks whether fields agree has few scores, and a low one such as "the same
surname" may hold many pairs for each record. A record's count there is mostly the frequency of its
name, and one true match more cannot be seen in it. The neighbour model then finds too few.

They show in another way. Let x and y be the chances that a pair's two records are taken by matches
with better scores. For a false pair these are independent, and for a true pair both are 0. So the
share of true pairs in the level is cov(x, y) / E(x y). That is too high where free records cluster,
and so it serves as a doubt, and not as the answer.
"""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.matching.graph import Graph
from linkcorr.matching.score_bins import ScoreBins

_LEAST_TAKEN = 20
"""Of the pairs between two taken records, by which the estimate is divided."""

_OVERSHOOT = 1.5
"""An estimate this far above the number of free records only shows that those cluster."""


def hidden_matches(graph: Graph, bins: ScoreBins, w: Array) -> Array:
    """For each bin, how many more matches it may hold than w gives it."""
    found, more = bins.totals(w), np.zeros(len(bins))
    if not graph.other.single:
        return more
    crowded = bins.is_one_score & (bins.pairs > graph.most_matches)
    for level in np.flatnonzero(crowded):
        better = np.where(bins.index < level, w, 0)
        here = bins.index == level
        x, y = (end.totals(better)[end.record[here]] for end in (graph.a, graph.b))
        if x @ y >= _LEAST_TAKEN:
            share = 1 - x.mean() * y.mean() / np.mean(x * y)
            more[level] = max(share * len(x) - found[level], 0)
    room = graph.most_matches - found.sum()
    if more.sum() <= _OVERSHOOT * room:
        return more
    return np.zeros(len(bins))
