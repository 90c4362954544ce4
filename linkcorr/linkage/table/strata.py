"""The pairs that bear on a table, with their cells, in strata of like pairs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.linkage.table.layout import Layout
from linkcorr.linkage.table.sample import Sample
from linkcorr.matching.calibration import Calibration
from linkcorr.matching.graph import Graph

_BANDS = 4
_HOPELESS = 1e-4
"""A pair under this probability is counted among the false ones, and otherwise left out."""

_LOST = 0.05
"""A pair under this probability has lost, mostly to a rival. The others are open."""


@dataclass(frozen=True, eq=False)
class Strata:
    """Bands of scores, each split into its open pairs and its lost ones.

    ``live`` are the places of the pairs that are not hopeless. ``graph`` holds only those, and
    ``cell``, ``slot`` and ``weight`` have an entry for each. A slot is a place in a stack
    of tables [band, open or lost, row, column]. ``hopeless`` is that stack for the other pairs.

    ``record_weights`` are a survey's weights for each file, scaled to its effective size,
    and ``weight_of_all`` has them for every pair. Where a pair is counted as false, in ``hopeless``
    too, its weight is multiplied by its ``likeness``; see `_likeness`.
    """

    calibration: Calibration
    layout: Layout
    sampled: Side | None
    record_weights: dict[Side, Array]
    weight_of_all: Array
    likeness: Array
    band_of_bin: Array
    live: Array | slice
    graph: Graph
    cell: Array
    slot: Array
    weight: Array
    weight_as_false: Array
    hopeless: Array

    @classmethod
    def of(cls, calibration: Calibration, layout: Layout, sample: Sample | None) -> Self:
        """For a table, with the survey design of one file if there is one."""
        graph, w = calibration.graph, calibration.probability
        record_weights = {name: ones(end.size) for name, end in graph.ends.items()}
        weight = ones(len(graph))
        if sample is not None:
            d = sample.design.weights
            # They then sum to Kish's effective size, so that priors in counts keep their meaning.
            record_weights[sample.file] = d * d.sum() / (d**2).sum()
            weight = record_weights[sample.file][graph.ends[sample.file].record]

        band_of_bin = _bands(calibration)
        band = band_of_bin[calibration.bins.index]
        likeness = _likeness(calibration, band)
        slot = (2 * band + (w < _LOST)) * layout.size + layout.cells_of(graph)
        shape = (band_of_bin.max() + 1, 2, *layout.shape)

        is_live = w > _HOPELESS
        for alternative in calibration.alternatives:
            is_live |= alternative.beliefs.probability > _HOPELESS
        as_false = weight * likeness
        hopeless = np.bincount(slot[~is_live], as_false[~is_live], np.prod(shape)).reshape(shape)
        live = slice(None) if is_live.all() else np.flatnonzero(is_live)  # a slice copies nothing
        slot = slot[live]
        return cls(
            calibration=calibration,
            layout=layout,
            sampled=None if sample is None else sample.file,
            record_weights=record_weights,
            weight_of_all=weight,
            likeness=likeness,
            band_of_bin=band_of_bin,
            live=live,
            graph=graph.take(live),
            cell=slot % layout.size,
            slot=slot,
            weight=ones(len(slot)) if sample is None else weight[live],
            weight_as_false=as_false[live],
            hopeless=hopeless,
        )

    @property
    def bands(self) -> int:
        """The number of bands."""
        return len(self.hopeless)

    def tables(self, values: Array) -> Array:
        """The sums of the live pairs' values, as a stack [band, open or lost, row, column]."""
        return np.bincount(self.slot, values, self.hopeless.size).reshape(self.hopeless.shape)

    def false_tables(self, false: Array) -> Array:
        """The same for the false pairs, from each live pair's chance of being one."""
        return np.asarray(self.hopeless + self.tables(self.weight_as_false * false))

    def table(self, values: Array) -> Array:
        """The sums of the live pairs' values, as one flat table."""
        return np.bincount(self.cell, values, self.layout.size)

    def matches_by_band(self, probability: Array) -> Array:
        """From the probabilities of all the pairs, and with their weights."""
        by_bin = self.calibration.bins.totals(self.weight_of_all * probability)
        return np.bincount(self.band_of_bin, by_bin)


def _bands(calibration: Calibration) -> Array:
    """Runs of bins that hold equal numbers of doubtful matches."""
    w = calibration.probability
    doubt = calibration.bins.totals(w * np.sqrt(1 - w)) + 1e-9
    middle = (np.cumsum(doubt) - doubt / 2) / doubt.sum()
    return np.unique((middle * _BANDS).astype(int), return_inverse=True)[1]


def _likeness(calibration: Calibration, band: Array) -> Array:
    """Each pair's odds over those that are usual for the doubtful pairs of its band, up to 1.

    The false pairs' table is wanted for the pairs that are in doubt. A crowd, such as all the
    residents of one home, has far more false pairs than those, and they are of another kind.
    """
    if len(calibration.bins) == 1:
        return ones(len(band))
    log_odds, w = calibration.beliefs.log_odds, calibration.probability
    doubt = w * (1 - w) + 1e-12
    usual = np.bincount(band, doubt * log_odds) / np.bincount(band, doubt)
    return np.asarray(np.exp(np.minimum(log_odds - usual[band], 0), dtype=np.float32))


def ones(size: int) -> Array:
    """Ones that take no memory, and cannot be changed."""
    return np.broadcast_to(1.0, size)
