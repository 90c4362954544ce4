"""From a `Tally` to a `Correction`: the cells that the user asked for, of some or all blocks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.linkage.table.linked_share import linked_share, share_notes
from linkcorr.linkage.table.sample import Sample
from linkcorr.linkage.table.tally import Tally
from linkcorr.results.blocks import Blocks
from linkcorr.results.correction import Correction
from linkcorr.results.covariance import Covariance
from linkcorr.results.grouping import adder
from linkcorr.results.survey import sampling_covariance
from linkcorr.tables.crosstab import left_out_note

METHOD = "match probabilities"


@dataclass(frozen=True, eq=False)
class Tabulation:
    """A tally with what is to be said of it.

    ``correct_links`` is the flat table of the links that are correct. ``linked`` has the places of
    some pairs, and how much each counts in the share of the files that is linked.
    ``at_error_rate`` tabulates again, as if that share of the links were wrong.
    """

    tally: Tally
    correct_links: Array
    linked: tuple[Array | slice, Array]
    describes: str
    remarks: list[str]
    quality: list[str]
    caveat: str
    at_error_rate: Callable[[float], "Tabulation"]

    def correction(self, blocks: Array | None = None) -> Correction:
        """The result for the blocks at these positions together. By default, for all."""
        tally, layout, sample = self.tally, self.tally.layout, self.tally.sample
        places = layout.places(blocks)
        shape = len(layout.a.labels), len(layout.b.labels)
        matrix, everyone = self._to_the_result(places, shape[0] * shape[1])

        def shown(table: Array) -> Array:
            return np.asarray(table @ matrix + everyone).reshape(shape)

        links, chosen = tally.of_links(), layout.in_blocks(blocks)
        n = int(links[places >= 0].sum())
        left_out = int(links[chosen & (places < 0)].sum())
        if blocks is None and not tally.unshrunk[places >= 0].any():
            raise ValueError("there are no links to tabulate: all have a missing value")
        naive = shown(tally.observed)
        shares = linked_share(layout, tally.strata.calibration.graph, *self.linked, places)
        sampling = None
        if sample is not None:
            sampling = Covariance.on_request(lambda: self._sampling(sample, places))
        return Correction(
            rows=layout.a.labels,
            cols=layout.b.labels,
            values=np.maximum(shown(tally.shrunk), 0),
            unshrunk=shown(tally.unshrunk),
            naive=np.round(naive).astype(np.int64) if sample is None else naive,
            linkage=Covariance.on_request(lambda: tally.noise.through(matrix).covariance()),
            sampling=sampling,
            sampling_df=np.inf if sample is None else sample.design.degrees_of_freedom,
            weights=None if sample is None else sample.design.description,
            bounds=self._bounds(everyone.reshape(shape)),
            n=n,
            q=round(float(self.correct_links[places >= 0].sum()) / n, 12) if n else 1.0,
            method=METHOD,
            describes=self.describes,
            remarks=[*self.remarks, *share_notes(shares, layout), *left_out_note(left_out)],
            quality=self.quality,
            caveat=self.caveat,
            files=("a", "b"),
            blocks=self._blocks() if blocks is None else Blocks(),
            at_error_rate=lambda rate: self.at_error_rate(rate).correction(blocks),
            kappa=tally.kappa(blocks),
            linked_share=shares,
            left_out=left_out,
        )

    def _blocks(self) -> Blocks:
        labels = self.tally.layout.block_labels
        return Blocks() if labels is None else Blocks(labels, self.correction)

    def _to_the_result(self, places: Array, size: int) -> tuple[sparse.csr_array, Array]:
        """The result is the model's table times this matrix, plus this flat table.

        With MATCHED, the unmatched are all the records less the matched.
        """
        layout, matrix = self.tally.layout, adder(places, size)
        if layout.counted is None:
            return matrix, np.zeros(size)
        unmatched = adder(layout.places_of_the_unmatched(places), size)
        records = layout.axes[layout.counted].totals(self.tally.record_weights)
        return matrix - unmatched, records @ unmatched

    def _bounds(self, everyone: Array) -> tuple[Array, Array] | None:
        """With MATCHED, a count lies between 0 and the number of its category's records."""
        counted = self.tally.layout.counted
        if counted is None:
            return None
        line = everyone.sum(axis=1 if counted == "a" else 0, keepdims=True)
        return np.zeros(everyone.shape), np.broadcast_to(line, everyone.shape)

    def _sampling(self, sample: Sample, places: Array) -> Covariance:
        """The covariance that the survey design gives the result's cells."""
        tally, layout = self.tally, self.tally.layout
        size = len(layout.a.labels) * len(layout.b.labels)
        end, w = tally.strata.graph.ends[sample.file], tally.fit.unshrunk
        if layout.counted is None:
            cell, expected = places[tally.strata.cell], w * tally.target.stands_for(w)
            return sampling_covariance(
                sample.design, cell, end.record, expected, size, one_match=end.single
            )
        # Every record lies in one of two cells. Matches beyond the candidates go to the unmatched.
        axis, weights, matched = layout.axes[sample.file], sample.design.weights, end.matched(w)
        beyond = np.maximum(tally.unshrunk - axis.totals(weights * matched), 0)
        chance = beyond / (axis.totals(weights * (1 - matched)) + 1e-300)
        matched = matched + (1 - matched) * np.minimum(chance, 1)[axis.codes]
        cell = np.concatenate(
            [places[axis.codes], layout.places_of_the_unmatched(places)[axis.codes]]
        )
        record = np.tile(np.arange(end.size), 2)
        expected = np.concatenate([matched, 1 - matched])
        return sampling_covariance(sample.design, cell, record, expected, size)
