"""`Tally`: the estimate of a table in the model's cells, beside the table of some links."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.linkage.table.caution import share_held_back
from linkcorr.linkage.table.kappa import kappa
from linkcorr.linkage.table.layout import Layout
from linkcorr.linkage.table.marks import Fit, fit_marks
from linkcorr.linkage.table.noise import Noise
from linkcorr.linkage.table.sample import Sample
from linkcorr.linkage.table.strata import Strata, ones
from linkcorr.linkage.table.targets import Target
from linkcorr.matching.calibration import Calibration
from linkcorr.matching.graph import Graph


@dataclass(frozen=True, eq=False)
class Tally:
    """The fit of the marks, and the flat tables that follow from it.

    ``links`` are the places of the links that the estimate is compared with. ``held`` is the
    share of the correction that ``shrunk`` holds back.
    """

    target: Target
    fit: Fit
    sample: Sample | None
    links: Array
    shrunk: Array
    unshrunk: Array
    build_noise: Callable[[], Noise]
    held: float = 0.0

    @classmethod
    def of(
        cls,
        calibration: Calibration,
        layout: Layout,
        sample: Sample | None,
        links: Array,
        target_of: Callable[[Strata], Target],
    ) -> Self:
        """Fit the marks, and tabulate."""
        strata = Strata.of(calibration, layout, sample)
        fit, target = fit_marks(strata), target_of(strata)
        unshrunk = target.table(fit.unshrunk)
        shrunk = target.table(fit.shrunk) if layout.counted is None else unshrunk

        def noise() -> Noise:
            moves = [target.table(np.clip(fit.unshrunk + x, 0, 1)) - unshrunk for x in fit.moves]
            return target.noise(fit.unshrunk) + Noise.of(np.reshape(moves, (-1, layout.size)))

        return cls(target, fit, sample, links, shrunk, unshrunk, noise)

    @property
    def strata(self) -> Strata:
        """The pairs that bear on the table."""
        return self.target.strata

    @property
    def layout(self) -> Layout:
        """The cells."""
        return self.strata.layout

    @property
    def record_weights(self) -> Array | None:
        """The survey's weights, if there is a survey."""
        return None if self.sample is None else self.sample.design.weights

    @cached_property
    def noise(self) -> Noise:
        """Of ``unshrunk``."""
        return self.build_noise()

    @cached_property
    def link_cells(self) -> Array:
        """The cell of each link."""
        return self.layout.cells_of(self.strata.calibration.graph.take(self.links))

    def of_links(self, values: Array | None = None) -> Array:
        """The flat table of the links' values, or of their number."""
        return np.bincount(self.link_cells, values, self.layout.size)

    @cached_property
    def observed(self) -> Array:
        """The flat table of the links, with the survey's weights."""
        graph = self.strata.calibration.graph
        weight = pair_weights(self.sample, graph)[self.links]
        if (counted := self.layout.counted) is not None:  # a record is counted once
            record = graph.ends[counted].record[self.links]
            weight = weight / np.bincount(record)[record]
        return self.of_links(weight)

    @cached_property
    def link_probability(self) -> Array:
        """For each link, that it is correct, given its cell."""
        w = np.zeros(len(self.strata.calibration.graph))
        w[self.strata.live] = self.fit.shrunk
        return np.asarray(w[self.links])

    def kappa(self, blocks: Array | None) -> float:
        """The share of the association that the wrong links keep, within some blocks."""
        wrong, true = self.of_links(1 - self.link_probability), self.strata.table(self.fit.shrunk)
        return kappa(self.strata, wrong, true, blocks)

    def held_back(self) -> Self:
        """The same, with ``shrunk`` drawn towards the table of the links; see `caution`."""
        is_link = np.zeros(len(self.strata.calibration.graph))
        is_link[self.links] = 1
        is_link = is_link[self.strata.live]
        if self.layout.counted is not None or not is_link.any():
            return self
        share = share_held_back(self.strata, self.fit, is_link)
        of_links = self.target.table(is_link)
        of_links *= self.shrunk.sum() / of_links.sum()
        return replace(self, shrunk=(1 - share) * self.shrunk + share * of_links, held=share)

    def rescaled(self, factor: Array, doubt: Noise) -> Self:
        """The same with each cell's correction times its factor, and one more doubt."""
        observed = self.observed
        return replace(
            self,
            shrunk=observed + factor * (self.shrunk - observed),
            unshrunk=observed + factor * (self.unshrunk - observed),
            build_noise=lambda: self.noise.scaled(np.sqrt(factor)) + doubt,
        )


def pair_weights(sample: Sample | None, graph: Graph) -> Array:
    """The survey weight of each pair."""
    if sample is None:
        return ones(len(graph))
    return np.asarray(sample.design.weights[graph.ends[sample.file].record])
