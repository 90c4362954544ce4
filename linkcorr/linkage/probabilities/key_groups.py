"""Groups of records that share an exact key, for which the probabilities are known exactly.

If k records of one file and l of the other are all each other's candidates, with equal odds r, the
number m of true matches among them has a probability proportional to

    C(k, m) C(l, m) m! r^m

Belief propagation finds too few matches in such a group, since it is full of cycles. It gives each
pair the w that solves w (1 - w) = r (1 - k w) (1 - l w). So it is exact with another r.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln, softmax

from linkcorr.common.checks import Array
from linkcorr.linkage.probabilities.graph import Graph


def exact_in_groups(graph: Graph, log_odds: Array) -> Array:
    """Log odds with which the propagation is exact in each such group.

    Groups of one shape must have the same odds, as they do where there are no scores.
    """
    k, l = graph.b.counts()[graph.b.record], graph.a.counts()[graph.a.record]  # noqa: E741
    cyclic = np.flatnonzero((k > 1) & (l > 1) & (_size_of_component(graph) == k * l))
    _, first, shape = np.unique(
        k[cyclic] * (l.max() + 1) + l[cyclic], return_index=True, return_inverse=True
    )
    exact = np.array([_log_odds(k[i], l[i], log_odds[i]) for i in cyclic[first]])
    log_odds = log_odds.copy()
    log_odds[cyclic] = exact[shape]
    return log_odds


def _size_of_component(graph: Graph) -> Array:
    """For each pair, the number of pairs that are connected with it."""
    records = graph.a.size + graph.b.size
    ends = graph.a.record, graph.a.size + graph.b.record
    joined = sparse.coo_array((np.ones(len(graph), dtype=bool), ends), (records, records))
    component = connected_components(joined, directed=False)[1][graph.a.record]
    return np.bincount(component)[component]


def _log_odds(k: int, l: int, log_r: float) -> float:  # noqa: E741
    m = np.arange(min(k, l) + 1)
    chance = softmax(m * log_r - gammaln(m + 1) - gammaln(k - m + 1) - gammaln(l - m + 1))
    w = chance @ m / (k * l)
    free_a, free_b = chance @ (k - m) / k, chance @ (l - m) / l
    return float(np.log(w * (1 - w) / (free_a * free_b)))
