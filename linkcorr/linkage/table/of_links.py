"""The table of some links if each went from its record to the true match."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.intake.candidates import Candidates
from linkcorr.linkage.quality import quality_of
from linkcorr.linkage.table.crossing import refuse_crossed_blocks
from linkcorr.linkage.table.kappa import agreement_of_rivals
from linkcorr.linkage.table.layout import Layout
from linkcorr.linkage.table.linked_share import linked_share, share_notes
from linkcorr.linkage.table.noise import Noise
from linkcorr.linkage.table.result import Tabulation
from linkcorr.linkage.table.sample import Sample
from linkcorr.linkage.table.strata import Strata
from linkcorr.linkage.table.tally import Tally
from linkcorr.linkage.table.targets import Whole
from linkcorr.matching.calibration import Calibration
from linkcorr.matching.calibrator import Calibrator
from linkcorr.matching.graph import Graph
from linkcorr.matching.guard import PRECISION_ERROR, tangled
from linkcorr.matching.reviewed import Review
from linkcorr.results.correction import Correction
from linkcorr.tables.accuracy import Accuracy, Margin, Q, accuracies_of_blocks
from linkcorr.tables.crosstab import Variable
from linkcorr.tables.fitting import Settings
from linkcorr.tables.linked_file import correct_variables
from linkcorr.tables.model import ratio

OR_STATE_Q = "; or give q=, as a number or as the Audit of links.audit_sample(200)"

_NEARLY_ALL = 1 - 1e-4
"""The greatest q that is fitted, since q = 1 would need infinite odds."""

_NO_RIVALS = (
    "The pairs have too few rivals to show the wrong links' own table. So the correction assumes "
    "that neither variable is tied to the linking keys."
)
_TANGLED = (
    "The keys are too weak to show the wrong links' own table. So the bare table is corrected, "
    "with kappa from how often rivals agree."
)


@dataclass(frozen=True, eq=False)
class LinksTable:
    """The links at some ``places`` among the pairs, and the table that is wanted of them."""

    pairs: Candidates
    calibrator: Calibrator
    places: Array
    description: str
    layout: Layout
    sample: Sample | None

    def correct(
        self,
        q: Q | None,
        review: Review | None,
        settings: Settings,
        *,
        adjust: bool,
    ) -> Correction:
        """By the model of the pairs, unless the settings or the pairs leave only the bare table."""
        if not len(self.places):
            raise ValueError("there are no links to tabulate")
        if q is None:
            calibration = self.calibrator.of(review, OR_STATE_Q)
            known, one_source = self._estimated(calibration), True
        else:
            calibration = None
            known, one_source = self._stated(q)

        def bare(kappa: float) -> Correction:
            return self._as_a_bare_table(known, one_source, settings, kappa)

        if not adjust:
            return bare(kappa=0)
        if calibration is not None:
            tabulation = self._tabulation(calibration, self._tally(calibration), known)
            result = tabulation.correction()
        elif self.calibrator.resolved:
            return bare(kappa=0).noting([_NO_RIVALS])
        else:
            tabulation = self._given(self.calibrator.best_guess(), known, one_source)
            result = tabulation.correction()
            result = result.noting(self._second_opinion(result.q))

        strata = tabulation.tally.strata
        if tangled(strata.calibration.probability):
            result = bare(agreement_of_rivals(strata, None)).noting([_TANGLED])
        elif settings.method != "adaptive" or settings.rake:
            result = bare(result.kappa)
        return result.noting(
            [f"kappa, the share of the association that wrong links keep, is {result.kappa:.2f}."]
        )

    def _second_opinion(self, q: float) -> list[str]:
        """A remark where the pairs themselves give another q than the one that was stated."""
        if self.calibrator.objection is not None:
            return []
        own = self.calibrator.without_labels().probability[self.places].mean()
        if abs(own - q) <= PRECISION_ERROR:
            return []
        return [f"The pairs themselves give q = {own:.3g}; leave q out to use that."]

    @cached_property
    def graph(self) -> Graph:
        """The graph of the links."""
        return self.calibrator.graph.take(self.places)

    @property
    def kept_file(self) -> Side:
        """The file whose records stay in the table, each with its true match."""
        return self.graph.side if self.sample is None else self.sample.file

    @cached_property
    def block(self) -> Array:
        """The block of each link."""
        return np.asarray(self.layout.block[self.layout.cells_of(self.graph)])

    def _block_means(self, values: Array) -> Array:
        """The mean over each block's links, or over all the links for a block that has none."""
        return _means(values, self.block, self.layout.block.max() + 1, if_empty=values.mean())

    def _stated(self, q: Q) -> tuple[list[Accuracy], bool]:
        """The accuracy of each block, and whether they all come from one source."""
        labels = self.layout.block_labels
        if isinstance(q, Mapping | pd.Series):
            if labels is None:
                raise ValueError("q has a value for each block, but blocks= names no column")
            return list(accuracies_of_blocks(dict(q.items()), labels)), False
        return [Accuracy.of(q)] * (1 if labels is None else len(labels)), True

    def _estimated(self, calibration: Calibration) -> list[Accuracy]:
        """The same from the probabilities, as certain as an audit with that variance would be."""
        quality = quality_of(calibration, self.places, "")
        q, se = quality.precision, float(quality.se["precision"])
        audit_size = q * (1 - q) / se**2 if se > 0 else np.inf
        source = f"from {calibration.source} (standard error {se:.2g})"
        by_block = self._block_means(calibration.probability[self.places])
        return [Accuracy(float(x), audit_size, source=source, joint=True) for x in by_block]

    def _tally(self, calibration: Calibration) -> Tally:
        file = self.kept_file
        times = self.graph.ends[file].counts().astype(float)
        weights = np.ones(len(times)) if self.sample is None else self.sample.design.weights

        def target(strata: Strata) -> Whole:
            return Whole(strata, file, weights, times)

        return Tally.of(calibration, self.layout, self.sample, self.places, target)

    def _given(self, guess: Calibration, known: list[Accuracy], one_source: bool) -> Tabulation:
        """With q as a constraint on the probabilities."""
        q = np.array([x.q for x in known])
        audited = np.array([x.evidence for x in known])
        of_link, of_cell = self.block, self.layout.block  # which of the q applies to each
        if one_source:  # one q is the mean over the blocks, which may differ among themselves
            q, audited = q[:1], audited[:1]
            of_link, of_cell = np.zeros_like(of_link), np.zeros_like(of_cell)

        def error_rate(w: Array) -> Array:
            return _means(1 - w, of_link, len(q), if_empty=1)

        # An audit with no wrong link still leaves room for some (Jeffreys's prior).
        fitted_q = np.minimum(q, np.minimum(1 - 0.5 / (audited + 1), _NEARLY_ALL))
        calibration = guess.given(self.places, fitted_q, of_cell[self.layout.cells_of(guess.graph)])
        tally = self._tally(calibration)

        # The marks move q a little, and links that exclude each other can put it out of reach. So
        # the correction is scaled to the error rate that was stated.
        fitted_rate = np.maximum(error_rate(tally.link_probability), 1 - _NEARLY_ALL)
        factor = (1 - q) / fitted_rate
        # The correction grows as (1 - q) / q, so this is its move for one standard error of q.
        se = np.sqrt(fitted_q * (1 - fitted_q) / audited)
        move = (tally.unshrunk - tally.observed) * (se / fitted_rate / fitted_q)[of_cell]
        tally = tally.rescaled(factor[of_cell], Noise.by_group(move, of_cell))

        # Each block's own q is scaled in the same way.
        w = calibration.probability[self.places]
        scale = (1 - q) / np.maximum(error_rate(w), 1e-12)
        by_block = self._block_means(1 - (1 - w) * scale[of_link])
        known = [replace(x, q=float(own)) for x, own in zip(known, by_block, strict=True)]
        return self._tabulation(calibration, tally, known)

    def _tabulation(
        self, calibration: Calibration, tally: Tally, known: list[Accuracy]
    ) -> Tabulation:
        q = np.array([x.q for x in known])
        source = f"q = {q[self.block].mean():.4g}, {known[0].source}."

        def at_error_rate(rate: float) -> Tabulation:
            return self._given(calibration, [Accuracy(1 - rate)] * len(known), one_source=True)

        return Tabulation(
            tally,
            correct_links=tally.of_links(q[self.block]),
            linked=(self.places, np.ones(len(self.places))),
            describes="the true table of the linked records",
            remarks=[source, self.description, *self.pairs.notes],
            quality=[self.description, source],
            caveat="Missed links are not repaired; pairs.calibrate().correct recovers them.",
            at_error_rate=at_error_rate,
        )

    def _as_a_bare_table(
        self, known: list[Accuracy], one_source: bool, settings: Settings, kappa: float
    ) -> Correction:
        """By the exchangeable model, in which a share kappa of the wrong links does no harm."""
        pairs, layout, graph = self.pairs, self.layout, self.graph
        refuse_crossed_blocks(pairs, layout, self.places)
        if self.sample is not None and self.sample.file == "b":
            raise ValueError(
                "the bare table of these links takes its survey weights from the file of the rows; "
                "make the sampled file a, and the other file b"
            )
        loose: Margin = "cols" if self.kept_file == "a" else "rows"
        known = [replace(x, kappa=kappa, loose=loose) for x in known]
        q: Q = known[0]
        if layout.block_labels is not None and (known[0].joint or not one_source):
            q = dict(zip(layout.block_labels, known, strict=True))
        design = None if self.sample is None else self.sample.design
        y, z = layout.a.variable.take(graph.a.record), layout.b.variable.take(graph.b.record)
        blocks = None if layout.block_labels is None else Variable(self.block, layout.block_labels)
        result = correct_variables(
            y, z, blocks, q, settings, design, graph.ends[self.kept_file].record
        )

        shares = linked_share(layout, graph, slice(None), np.ones(len(graph)), layout.places())
        result = replace(result, files=("a", "b"), kappa=kappa, linked_share=shares)
        return result.noting([self.description, *pairs.notes, *share_notes(shares, layout)])


def _means(values: Array, group: Array, groups: int, if_empty: float) -> Array:
    """The mean of the values in each group."""
    sums = np.bincount(group, values, groups)
    return np.asarray(ratio(sums, np.bincount(group, minlength=groups), if_empty))
