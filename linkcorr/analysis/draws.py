"""Drawing a set of matches in which each pair has its probability, and no record is used twice.

The probabilities are rounded to 0 or 1, one binary digit at a time, from the last. The pairs that
have a 1 there are coupled two by two at each record. In each couple one goes up and the other down,
and a coin decides which for each chain of couples. So a pair keeps its mean, and a record's total
moves by at most that digit, which cannot take it past 1.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from linkcorr.analysis.rows import Rows
from linkcorr.common.checks import Array
from linkcorr.common.ends import Ends

_DIGITS = 14
"""The probabilities are first rounded to so many binary digits: by under 1 in 16,000."""

_STEPS_TO_A_TOTAL = 3


def random_weights(data: Rows, rng: np.random.Generator) -> Array:
    """Weights that the plausible pairs might have had.

    A doubt can take some weights past 0 or 1, as when many unlikely pairs may be likelier. The
    others then make up the number of matches, so that its mean stays.
    """
    moved = data.fit.w + data.mark_errors.random_move(rng)
    moved += sum(rng.normal() * move for move in data.model.moves)
    w = np.clip(moved, 0, 1)
    for _ in range(_STEPS_TO_A_TOTAL):
        data.model.rivals.shift(w, np.ones(len(w)), moved.sum())
    return w


def drawn_matches(pairs: Ends, w: Array, rng: np.random.Generator) -> Array:
    """Whether each pair is a match. No record's probabilities w may add up to more than 1."""
    # A record has at most one pair above 1/2, which can be rounded up. So sure pairs stay sure.
    units = np.where(w > 0.5, np.round(w * 2**_DIGITS), np.floor(w * 2**_DIGITS)).astype(np.int64)
    for _ in range(_DIGITS):
        odd = np.flatnonzero(units % 2)
        units[odd] += _up_or_down(pairs.take(odd), rng)
        units //= 2
    return np.asarray(units == 1)


def _up_or_down(pairs: Ends, rng: np.random.Generator) -> Array:
    """1 or -1 for each pair, with even chances, and opposite within each couple."""
    size = len(pairs)
    first, second = np.hstack([_couples(end.record) for end in pairs.single_ends])
    # Node k says that pair k goes up, and node size + k that it goes down. Chains join the nodes
    # that must hold together, and of each two opposite chains one is chosen.
    ties = np.concatenate([first, second]), np.concatenate([second, first]) + size
    graph = sparse.coo_array((np.ones(len(ties[0])), ties), shape=(2 * size, 2 * size))
    chains, chain = connected_components(graph, directed=False)
    lot = rng.random(chains)[chain]
    return np.where(lot[:size] > lot[size:], 1, -1)


def _couples(record: Array) -> Array:
    """[2, couple]: the pairs of each record, two by two. An odd one out has no partner."""
    order = np.argsort(record, kind="stable")
    in_order = record[order]
    place = np.arange(len(record)) - np.searchsorted(in_order, in_order)
    second = np.flatnonzero(place % 2)
    return np.stack([order[second - 1], order[second]])
