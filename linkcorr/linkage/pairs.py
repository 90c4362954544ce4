"""`Pairs`: what can be done with the pairs that a linker proposed."""

from typing import Any

import numpy as np

from linkcorr.common import checks
from linkcorr.linkage.candidates import Candidates
from linkcorr.linkage.links import Links
from linkcorr.linkage.selection import DESCRIPTIONS, Selection, choose
from linkcorr.neighbours.error_rates import ErrorRates
from linkcorr.neighbours.estimation import estimate_errors


class Pairs(Candidates):
    """The pairs that a linker proposed, before conflicts between them were resolved."""

    def estimate_errors(self, *, G: int | None = None, common_p: bool = True) -> ErrorRates:
        """The error rates of the pairs; see `linkcorr.estimate_errors`."""
        other_size = len(self.b if self.side == "a" else self.a)
        return estimate_errors(self.counts, other_size=other_size, G=G, common_p=common_p)

    def select(self, how: Selection = "all", *, rng: Any = 0) -> Links:
        """Choose the links to analyse.

        "all", "single" (records with one neighbour) and "random" (one neighbour each) take q from
        the neighbour model. "best" and "one_to_one" use the scores, and need an audit or a stated
        q. ``rng`` seeds random choices and the breaking of ties.
        """
        checks.choice("how", how, DESCRIPTIONS)
        accepted = np.flatnonzero(self.accepted)
        own, other = (records[accepted] for records in self.sides)
        scores = None if self.scores is None else self.scores[accepted]
        chosen = choose(how, own, other, scores, np.random.default_rng(rng))
        return Links(self, how, accepted[chosen])
