"""What is known about q, the probability that a link is correct."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from linkcorr.common import checks
from linkcorr.common.checks import Array, Numbers

Margin = Literal["rows", "cols"]


@dataclass(frozen=True)
class Audit:
    """A clerical review: of ``checked`` links drawn at random, ``correct`` were right.

    Pass it as q, and the intervals allow for how little a sample of that size can tell.

    Examples
    --------
    >>> Audit(correct=186, checked=200).q
    0.93
    """

    correct: int
    checked: int

    def __post_init__(self) -> None:
        checked = checks.whole("checked", self.checked, 1)
        if checks.whole("correct", self.correct) > checked:
            raise ValueError(f"correct ({self.correct}) cannot exceed checked ({self.checked})")

    @property
    def q(self) -> float:
        """The share of correct links."""
        return self.correct / self.checked


@dataclass(frozen=True)
class Accuracy:
    """q, and the size of an audit that would know it as well.

    A share ``kappa`` of the wrong links does the table no harm. ``joint`` says that the q of all
    blocks come from the same evidence, and so err together. ``loose`` names a margin that
    wrong links can change, as they can unless every record is linked exactly once.
    """

    q: float
    evidence: float = math.inf
    kappa: float = 0.0
    source: str = "as stated"
    joint: bool = False
    loose: Margin | None = None

    @classmethod
    def of(cls, q: "float | Audit | Accuracy", name: str = "q") -> "Accuracy":
        """From a number or an audit."""
        if isinstance(q, Accuracy):
            return q
        if isinstance(q, Audit):
            source = f"from an audit, {q.correct:,.0f} correct of {q.checked:,.0f}"
            return cls(checks.link_probability(q.q, name=name), q.checked, source=source)
        return cls(checks.link_probability(q, name=name))

    def moved_to(self, q: float) -> "Accuracy":
        """As much evidence, for another q."""
        source = "as assumed"
        if math.isfinite(self.evidence):
            source += f", with the uncertainty of an audit of {self.evidence:,.0f} links"
        return replace(self, q=q, source=source)


OneQ: TypeAlias = float | Audit | Accuracy
Q: TypeAlias = OneQ | Mapping[str, OneQ] | Mapping[int, OneQ] | Mapping[Hashable, OneQ] | pd.Series
"""What is known of q: for the whole table, or for each block by name."""


def accuracies_of_blocks(
    q: Mapping[Hashable, OneQ], blocks: Collection[Hashable]
) -> tuple[Accuracy, ...]:
    """In the order of the blocks, each of which must have its q."""
    if absent := [name for name in blocks if name not in q]:
        raise ValueError(f"q has no value for block {checks.examples(absent)}")
    if unknown := q.keys() - set(blocks):
        raise ValueError(f"q names block {checks.examples(unknown)}, which table does not have")
    return tuple(Accuracy.of(q[name], f"q of block {name!r}") for name in blocks)


def overall(known: Sequence[Accuracy], links: Array, *, shared: bool) -> Accuracy:
    """The mean over groups of so many ``links``, which may have ``shared`` one audit."""
    q, sizes = np.array([(x.q, x.evidence) for x in known]).T
    weights, audited = links if links.any() else np.ones(len(q)), sizes[np.isfinite(sizes)]
    mean = float(np.average(q, weights=weights) if np.ptp(q) else q[0])
    if shared or len(known) == 1 or not len(audited):
        return replace(known[0], q=mean)
    variance = (weights / weights.sum()) ** 2 @ (q * (1 - q) / sizes)
    size = mean * (1 - mean) / variance if variance > 0 else audited.sum()
    source = f"from audits of {audited.sum():,.0f} links in {len(audited):,} of the blocks"
    return Accuracy(mean, size, source=source)


def on_average(known: Sequence[Accuracy]) -> str:
    """What a sentence adds to a q that is a mean."""
    return " on average over the blocks" if len({x.q for x in known}) > 1 else ""


def effective(q: Numbers, kappa: Numbers) -> Numbers:
    """The q to correct with: 1 - (1 - q)(1 - kappa)."""
    return q + kappa * (1 - q)


def jeffreys_limits(q: Array, evidence: Array, level: float) -> Array:
    """Lower and upper limits of q from Beta(correct + 1/2, wrong + 1/2), widened to hold q."""
    known = np.isinf(evidence)
    size = np.where(known, 1, evidence)
    tails = np.reshape([(1 - level) / 2, (1 + level) / 2], (2, *[1] * q.ndim))
    low, high = np.where(known, q, betaincinv(q * size + 0.5, (1 - q) * size + 0.5, tails))
    return np.stack([np.minimum(low, q), np.maximum(high, q)])
