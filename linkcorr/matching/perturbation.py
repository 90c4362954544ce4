"""The probabilities at odds near those of some beliefs, without propagating through every pair.

Most pairs are hopeless, or have only hopeless rivals. Such a pair's probability follows its own
odds. So the propagation is repeated among the others alone, and only its change is used.
"""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.matching.graph import Beliefs, Graph

NUDGE = 0.1
"""A change in the log odds, by which to see how the probabilities respond."""

_NEGLIGIBLE = 1e-3
"""A pair is hopeless if it has under this share of the mean probability."""

_GREATEST_CHANGE = 30


class Perturbation:
    """How the ``probability`` at some ``log_odds`` responds to a change in them."""

    def __init__(self, graph: Graph, beliefs: Beliefs) -> None:
        self.log_odds, self.probability = beliefs.log_odds, beliefs.probability
        plausible = np.flatnonzero(beliefs.true >= _NEGLIGIBLE * beliefs.true.mean())
        has_rival = [end.shared() for end in graph.take(plausible).single_ends]
        self._contested = plausible[np.any(has_rival, axis=0)]
        self._graph = graph.subgraph(self._contested, self.log_odds)
        self._nu = beliefs.nu[self._contested]
        self._centre = self._propagated(np.zeros(len(self._contested)))

    def moved(self, change: Array | float) -> Array:
        """The probabilities after a change in the log odds. Single precision is enough for them."""
        change = np.clip(
            change, -_GREATEST_CHANGE, _GREATEST_CHANGE, out=np.empty(len(self.log_odds), "f4")
        )
        w = with_odds_times(np.exp(change), self.probability.astype(np.float32))
        response = self._propagated(change[self._contested]) - self._centre
        w[self._contested] = np.clip(self.probability[self._contested] + response, 0, 1)
        return w

    def at(self, log_odds: Array) -> Array:
        """The same, given the new log odds."""
        return self.moved(log_odds - self.log_odds)

    def _propagated(self, change: Array) -> Array:
        """Half of a change is a good start for the messages: the rivals take up the rest."""
        nu = self._nu * np.exp(np.clip(change, -5, 5) / 2)
        return self._graph.beliefs(self.log_odds[self._contested] + change, start=nu).probability


def with_odds_times(factor: Array | float, p: Array) -> Array:
    """Probabilities, after their odds are multiplied by a factor."""
    more = factor * p
    return np.asarray(more / (more + (1 - p)))
