"""Scores as ranks, and in bins. Only their order is used, so any scale will do."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkcorr.common.checks import Array

_LEAST_PAIRS = 30
_BINS_AMONG_MATCHES = 8


@dataclass(frozen=True, eq=False)
class ScoreBins:
    """For each pair, its bin and its depth. Bin 0 has the best scores.

    The depth is the log of a pair's rank over the greatest possible number of matches. So it is
    negative where the scores are high enough to be nearly all true. ``is_one_score`` says of each
    bin whether most of its pairs have the same score.
    """

    index: Array
    depth: Array
    is_one_score: Array

    @classmethod
    def of(cls, scores: Array | None, pairs: int, most_matches: int) -> Self:
        """Equal scores share a bin and their middle rank. With no scores there is one bin."""
        if scores is None:
            return cls(
                np.zeros(pairs, dtype=np.int8), np.zeros(pairs, dtype=np.float32), np.ones(1, bool)
            )
        _, value, ties = np.unique(-scores, return_inverse=True, return_counts=True)
        rank = np.cumsum(ties) - ties / 2
        _, bin_ = np.unique(np.searchsorted(_edges(pairs, most_matches), rank), return_inverse=True)
        last = bin_[-1]
        if last > 0 and ties[bin_ == last].sum() < _LEAST_PAIRS:
            bin_ = np.minimum(bin_, last - 1)
        depth = np.log(rank / most_matches).astype(np.float32)
        is_one_score = np.bincount(bin_, ties > np.bincount(bin_, ties)[bin_] / 2) > 0
        return cls(bin_.astype(np.int8)[value], depth[value], is_one_score)

    def __len__(self) -> int:
        return int(self.index.max()) + 1

    def totals(self, values: Array) -> Array:
        """The sum over each bin."""
        return np.bincount(self.index, values)

    def means(self, values: Array) -> Array:
        """The mean over each bin."""
        return np.asarray(self.totals(values) / np.bincount(self.index))


def _edges(pairs: int, most_matches: int) -> list[float]:
    """Ranks at which the bins end: about 20 for any size of file.

    The bins double in width from the top, in case the matches are few. They are even down to the
    greatest possible number of matches, and double again through the false pairs below it.
    """
    even = most_matches / _BINS_AMONG_MATCHES
    edges, edge = [], max(even / 8, _LEAST_PAIRS)
    while edge < pairs:
        edges.append(edge)
        width = min(edge, even) if edge < most_matches else max(even, edge - most_matches)
        edge += max(width, _LEAST_PAIRS)
    return edges
