"""Estimating each block of a bare table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.tables import raking
from linkcorr.tables.accuracy import Accuracy, Q, accuracies_of_blocks
from linkcorr.tables.estimators import ESTIMATORS, ROUNDING, USABLE_METHODS, Estimator
from linkcorr.tables.labelled import Stack
from linkcorr.tables.multiway import outside_in
from linkcorr.tables.own_estimator import Function, own_estimator
from linkcorr.tables.uncertainty import Evidence

_LEAST_Q = 0.01


@dataclass(frozen=True)
class Settings:
    """The options of `correct`."""

    method: str | Function
    ordered: bool | None = None
    rake: bool = False

    def __post_init__(self) -> None:
        checks.flag("rake", self.rake)
        if callable(self.method):
            return
        if self.method in list(ESTIMATORS) and ESTIMATORS[self.method].oracle:
            raise ValueError(
                f"method {self.method!r} needs the true table, so only run_study can use it"
            )
        checks.choice("method", self.method, USABLE_METHODS)

    @property
    def name(self) -> str:
        """The method, for a reader."""
        if callable(self.method):
            return getattr(self.method, "__name__", type(self.method).__name__)
        return self.method

    @property
    def estimator(self) -> Estimator:
        """The method, to be run."""
        if callable(self.method):
            return own_estimator(self.name, self.method)
        return ESTIMATORS[self.method]


@dataclass(frozen=True, eq=False)
class BlockFit:
    """What `fit_blocks` worked out. ``estimates`` and ``clipped`` are [block, row, column]."""

    stack: Stack
    settings: Settings
    evidence: Evidence
    estimates: Array
    clipped: Array
    used_order: bool

    def of_blocks(self, places: Array) -> Self:
        """Some of the blocks, as one table."""
        return replace(
            self,
            stack=replace(self.stack, counts=self.stack.counts[places], blocks=None),
            evidence=self.evidence.of_blocks(places),
            estimates=self.estimates[places],
            clipped=self.clipped[places],
        )

    def at_error_rate(self, error_rate: float, places: Array | None = None) -> "BlockFit":
        """The fit had the evidence pointed to this mean error rate: an audit keeps its size.

        The blocks' rates keep their proportions. Given ``places``, only those blocks change, and
        the mean is theirs.
        """
        in_use = 1 - (self if places is None else self.of_blocks(places)).evidence.accuracy.q
        accuracies = list(self.evidence.accuracies)
        for place in range(len(accuracies)) if places is None else places:
            own, q = accuracies[place], 1 - error_rate
            if in_use > 0:
                q = own.q + (1 - own.q) * (1 - error_rate / in_use)
            accuracies[place] = own.moved_to(max(q, min(own.q, _LEAST_Q)))
        return _fit(self.stack, replace(self.evidence, accuracies=accuracies), self.settings)


def fit_blocks(blocks: Stack, q: Q, settings: Settings) -> BlockFit:
    """Estimate the true table of each block."""
    if isinstance(q, Mapping | pd.Series):
        if blocks.blocks is None:
            raise ValueError("q has a value for each block, but table is not a mapping of blocks")
        accuracies = accuracies_of_blocks(dict(q.items()), blocks.blocks)
        shared = accuracies[0].joint
    else:
        accuracies, shared = (Accuracy.of(q),) * len(blocks.counts), True
    if not blocks.counts.any():
        raise ValueError("table holds no links: every count is 0")
    evidence = Evidence(blocks.counts, accuracies, shared, alone=blocks.blocks is None)
    return _fit(blocks, evidence, settings)


def _fit(blocks: Stack, evidence: Evidence, settings: Settings) -> BlockFit:
    cells = replace(evidence.cells, ranks=blocks.ranks(settings.ordered))
    estimates, clipped = blocks.counts.copy(), np.zeros(blocks.counts.shape, dtype=bool)
    used_order = False
    if evidence.usable.any():
        if settings.method == "adaptive":
            usable = replace(blocks, counts=cells.observed)
            values, used_order = outside_in(usable, cells.q, settings.ordered)
        else:
            values, clipped[evidence.usable] = settings.estimator(cells)
        if settings.rake:
            clipped[evidence.usable] |= values < -ROUNDING
            values = raking.rake(values, cells.r, cells.s)
        estimates[evidence.usable] = np.where(cells.q == 1, cells.observed, values)
    return BlockFit(blocks, settings, evidence, estimates, clipped, used_order)
