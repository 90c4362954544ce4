"""The scope of some links: each goes from its record to the true match.

A stated q is a constraint on the links' mean probability. Links that exclude each other can put it
out of reach, and a share of them is then left as it is: the correction is as large as q says.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from linkcorr.analysis.prior import Prior
from linkcorr.analysis.scope import MOST_WRONG, Expansion, Whole
from linkcorr.analysis.weights import Model
from linkcorr.common.checks import Array
from linkcorr.results.covariance import adder
from linkcorr.tables.model import ratio

_LEAST_WRONG = 1e-4
"""The least error rate that is fitted, since 0 would need infinite odds."""


@dataclass(frozen=True, eq=False, kw_only=True)
class OfLinks(Whole):
    """Each candidate pair has a ``group`` with a q of its own, from an audit of some size.

    ``audited`` is infinite for a q that is taken as exact. For each group, ``reached`` is the error
    rate of the probabilities, and ``as_is`` the share of the links that is left as it is.
    """

    group: Array
    audited: Array
    source: str
    reached: Array | float = 1.0
    as_is: Array | float = 0.0
    describes: str = "the linked records with their true matches"
    caveat: str = "Missed links are not repaired; pairs.calibrate().correct recovers them."

    def assuming(self, prior: Prior, wrong: Array) -> tuple[Self, Prior]:
        stated = self.means(prior, wrong)
        # An audit with no wrong link still leaves room for some (Jeffreys's prior).
        least = np.maximum(0.5 / (self.audited + 1), _LEAST_WRONG)
        prior = prior.stating(wrong, 1 - np.clip(stated, least, MOST_WRONG), self.group)
        reached = np.maximum(self.means(prior, 1 - prior.probability[prior.links]), _LEAST_WRONG)
        return replace(self, reached=reached, as_is=np.maximum(1 - stated / reached, 0)), prior

    def expansion(self, model: Model, w: Array) -> Expansion:
        prior = model.prior
        anyway = (
            prior.is_link * np.broadcast_to(self.as_is, len(self.audited))[self._of_pairs(prior)]
        )
        times = np.maximum(self.times - prior.plausible.ends[self.whole].totals(anyway), 0)
        return Whole.expansion(replace(self, times=times), model, w)._replace(anyway=anyway)

    def check(self, model: Model, w: Array, expansion: Expansion) -> None:
        """The links themselves have the totals that are wanted."""

    def moves(self, model: Model, w: Array) -> sparse.csr_array:
        """The correction grows as (1 - q) / q, which gives its move with each audit's error."""
        if np.isinf(self.audited).all():
            return super().moves(model, w)
        factor, times, _ = Whole.expansion(self, model, w)
        correction = w * factor * times - model.prior.is_link
        relative = 1 / np.sqrt(self.reached * (1 - self.reached) * self.audited)
        group = self._of_pairs(model.prior)
        return adder(group, len(self.audited), correction * relative[group]).T.tocsr()

    def linked(self, prior: Prior, w: Array) -> Array:
        return prior.is_link.astype(float)

    def remark(self, prior: Prior) -> str:
        return f"q = {1 - prior.wrong.mean():.4g}, {self.source}."

    def means(self, prior: Prior, of_links: Array) -> Array:
        """For each group, the mean over its links."""
        group, groups = self.group[prior.links], len(self.audited)
        return np.asarray(
            ratio(np.bincount(group, of_links, groups), np.bincount(group, minlength=groups))
        )

    def _of_pairs(self, prior: Prior) -> Array:
        return self.group.take(prior.rows, mode="clip")  # a stand-in has no group of its own
