"""Scores as ranks, and in bins. Only their order is used, so any scale will do."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from linkcorr.common.checks import Array

_LEAST_PAIRS_IN_A_BIN = 30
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
                index=np.zeros(pairs, dtype=np.int8),
                depth=np.zeros(pairs, dtype=np.float32),
                is_one_score=np.ones(1, dtype=bool),
            )
        # The work is done on the distinct scores, from the best down. Each has ``ties`` pairs.
        _, of_pair, ties = np.unique(-scores, return_inverse=True, return_counts=True)
        rank = np.cumsum(ties) - ties / 2
        depth = np.log(rank / most_matches).astype(np.float32)

        starts = np.unique(np.searchsorted(rank, [0, *_edges(pairs, most_matches)], side="right"))
        starts = starts[starts < len(rank)]
        if len(starts) > 1 and ties[starts[-1] :].sum() < _LEAST_PAIRS_IN_A_BIN:
            starts = starts[:-1]
        bin_ = np.repeat(np.arange(len(starts), dtype=np.int8), np.diff(starts, append=len(rank)))
        is_one_score = np.maximum.reduceat(ties, starts) > np.add.reduceat(ties, starts) / 2
        return cls(bin_[of_pair], depth[of_pair], is_one_score)

    def __len__(self) -> int:
        return len(self.is_one_score)

    @property
    def scored(self) -> bool:
        """Whether there are scores that part the pairs into bins."""
        return len(self) > 1

    @cached_property
    def pairs(self) -> Array:
        """The number of pairs in each bin."""
        return np.bincount(self.index)

    @cached_property
    def mean_depth(self) -> Array:
        """The mean depth of each bin."""
        return self.means(self.depth)

    def totals(self, values: Array) -> Array:
        """The sum over each bin."""
        return np.bincount(self.index, values)

    def means(self, values: Array) -> Array:
        """The mean over each bin."""
        return np.asarray(self.totals(values) / self.pairs)


def _edges(pairs: int, most_matches: int) -> list[float]:
    """Ranks at which the bins end: about 20 for any size of file.

    The bins double in width from the top, in case the matches are few. They are even down to the
    greatest possible number of matches, and double again through the false pairs below it.
    """
    even = most_matches / _BINS_AMONG_MATCHES
    edges, edge = [], max(even / 8, _LEAST_PAIRS_IN_A_BIN)
    while edge < pairs:
        edges.append(edge)
        width = min(edge, even) if edge < most_matches else max(even, edge - most_matches)
        edge += max(width, _LEAST_PAIRS_IN_A_BIN)
    return edges
