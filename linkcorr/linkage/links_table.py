"""`Links.correct`: from what is known of q to a linked data set, or else to a bare table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from linkcorr.analysis.account import selection
from linkcorr.analysis.columns import Columns, file_with
from linkcorr.analysis.diagnostics import LinkedShares, agreement_of_rivals
from linkcorr.analysis.linked_data import LinkedData
from linkcorr.analysis.of_links import OfLinks
from linkcorr.analysis.prior import NEGLIGIBLE
from linkcorr.analysis.rows import Evaluation, Rows
from linkcorr.analysis.scope import Sample
from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.intake.candidates import Candidates
from linkcorr.linkage.crossing import refuse_crossed_blocks
from linkcorr.linkage.evaluation import estimated, given
from linkcorr.linkage.quality import quality_of
from linkcorr.matching.answers import Review
from linkcorr.matching.calibration import Calibration
from linkcorr.matching.calibrator import Calibrator
from linkcorr.matching.graph import Graph
from linkcorr.matching.objections import PRECISION_ERROR, tangled
from linkcorr.results.correction import Correction
from linkcorr.results.statement import Account
from linkcorr.tables.accuracy import Accuracy, Margin, Q, accuracies_of_blocks
from linkcorr.tables.crosstab import Missing, Names, Variable
from linkcorr.tables.fitting import Settings
from linkcorr.tables.linked_file import correct_variables
from linkcorr.tables.model import ratio

OR_STATE_Q = "; or give q=, as a number or as the Audit of links.audit_sample(200)"

_NO_RIVALS = (
    "The pairs have too few rivals to show the wrong links' own table. So the correction assumes "
    "that neither variable is tied to the linking keys."
)
_TANGLED = (
    "The keys are too weak to show the wrong links' own table. So the bare table is corrected, "
    "with kappa from how often rivals agree."
)


class Layout(NamedTuple):
    """The table that is wanted, as `LinkedData.correct` takes it."""

    rows: Names
    cols: Names
    blocks: Names | None
    missing: Missing
    ordered: bool | None


@dataclass(frozen=True, eq=False)
class LinksTable:
    """The links at some ``places`` among the pairs, and the table that is wanted of them."""

    pairs: Candidates
    calibrator: Calibrator
    places: Array
    how: str
    rule: str
    layout: Layout
    sample: Sample | None

    def correct(
        self, q: Q | None, review: Review | None, settings: Settings, *, adjust: bool
    ) -> Correction:
        """By the weights, unless the settings or the pairs leave only the bare table."""
        rule = self.rule
        if not self.pairs.accepted.all():
            rule += ", among the pairs that the linker accepted"
        if q is None:
            calibration = self.calibrator.of(review, OR_STATE_Q)
            known = self._estimated(calibration)
            evaluation = partial(estimated, calibration, self.places, rule, with_matches=True)
        else:
            known = self._stated(q)
            links = np.bincount(self._group(known)[self.places], minlength=len(known))
            evaluation = partial(given, self.calibrator.graph, known, links, rule)
        if not adjust:
            return self._bare(known, evaluation, settings, kappa=0)
        if q is not None:
            if self.calibrator.resolved:
                return self._bare(known, evaluation, settings, kappa=0).noting([_NO_RIVALS])
            calibration = replace(self.calibrator.best_guess(), alternatives=())

        rows = self._rows(calibration, known, evaluation, stated=q is not None)
        if tangled(rows.prior.probability):
            kappa = self._agreement(calibration.probability > NEGLIGIBLE)
            result = self._bare(known, evaluation, settings, kappa).noting([_TANGLED])
        else:
            result = LinkedData(rows).correct(**self.layout._asdict())
            if settings.method != "adaptive":
                result = self._bare(known, evaluation, settings, result.kappa)
        opinion = [] if q is None else self._second_opinion(result.q)
        kept = f"kappa, the share of the association that wrong links keep, is {result.kappa:.2f}."
        return result.noting([*opinion, kept])

    @property
    def description(self) -> str:
        """A remark on which links these are."""
        return f'The table describes the links chosen by "{self.how}": {self.rule}.'

    @cached_property
    def _links(self) -> Graph:
        return self.calibrator.graph.take(self.places)

    @property
    def _kept_file(self) -> Side:
        """The file whose records stay in the table, each with its true match."""
        return self._links.side if self.sample is None else self.sample.file

    @cached_property
    def _block(self) -> Variable | None:
        """Of each candidate pair."""
        if (names := self.layout.blocks) is None:
            return None
        side = file_with(self.pairs.files, names)
        blocks = Variable.of_columns(self.pairs.files[side], names, f"file {side}").in_use()
        return blocks.take(self.calibrator.graph.ends[side].record)

    @cached_property
    def _variables(self) -> dict[Side, Variable]:
        """Of the records of each file."""
        rows, cols, _, missing, ordered = self.layout
        return {
            side: Variable.of_columns(file, names, f"file {side}", missing, ordered)
            for (side, file), names in zip(self.pairs.files.items(), (rows, cols), strict=True)
        }

    def _stated(self, q: Q) -> list[Accuracy]:
        """One accuracy for all the links, or one for each block."""
        if not isinstance(q, Mapping | pd.Series):
            return [Accuracy.of(q)]
        if self._block is None:
            raise ValueError("q has a value for each block, but blocks= names no column")
        return list(accuracies_of_blocks(dict(q.items()), self._block.labels))

    def _estimated(self, calibration: Calibration) -> list[Accuracy]:
        """The same from the probabilities, as certain as an audit with that variance would be."""
        quality = quality_of(calibration, self.places, "")
        q, se = quality.precision, float(quality.se["precision"])
        audit_size = q * (1 - q) / se**2 if se > 0 else np.inf
        source = f"from {calibration.source} (standard error {se:.2g})"
        by_block = np.array([q])
        if self._block is not None:
            block, size = self._block.codes[self.places], len(self._block.labels)
            correct = np.bincount(block, calibration.probability[self.places], size)
            by_block = ratio(correct, np.bincount(block, minlength=size), q)
        return [Accuracy(float(x), audit_size, source=source, joint=True) for x in by_block]

    def _second_opinion(self, q: float) -> list[str]:
        """A remark where the pairs themselves give another q than the one that was stated."""
        if self.calibrator.objection is not None:
            return []
        own = self.calibrator.without_labels().probability[self.places].mean()
        if abs(own - q) <= PRECISION_ERROR:
            return []
        return [f"The pairs themselves give q = {own:.3g}; leave q out to use that."]

    def _group(self, known: list[Accuracy]) -> Array:
        """For each pair, the place of its accuracy among those known."""
        if self._block is not None and len(known) > 1:
            return self._block.codes
        return np.zeros(len(self.pairs), dtype=np.int8)

    def _rows(
        self,
        calibration: Calibration,
        known: list[Accuracy],
        evaluation: Callable[[float], Evaluation],
        *,
        stated: bool,
    ) -> Rows:
        group = self._group(known if stated else known[:1])
        scope = OfLinks(
            whole=self._kept_file,
            times=self._links.ends[self._kept_file].counts().astype(float),
            bounded=all(end.counts().max() == 1 for end in self._links.single_ends),
            group=group,
            audited=np.array([x.evidence for x in known] if stated else [np.inf]),
            source=known[0].source,
        )
        columns = Columns.of_table(self.pairs.files, *self.layout[:3])
        notes = [self.description, *self.pairs.notes]
        rows = Rows.of(calibration, self.places, columns, scope, self.sample, notes, evaluation)
        if not stated:
            return rows
        # One q is the mean over links that differ among themselves, as their probabilities do.
        rate, of_link = 1 - np.array([x.q for x in known]), group[self.places]
        rows = rows.stating(rate[of_link])
        wrong = 1 - rows.prior.probability[rows.prior.links]
        wrong *= ratio(rate, scope.means(rows.prior, wrong))[of_link]
        return replace(rows, prior=replace(rows.prior, wrong=wrong))

    def _agreement(self, plausible: Array) -> float:
        pairs = self.calibrator.graph
        y, z = (x.codes[pairs.ends[side].record] for side, x in self._variables.items())
        kept = np.flatnonzero(plausible & (y >= 0) & (z >= 0))
        block = (
            np.zeros(len(kept), dtype=np.intp) if self._block is None else self._block.codes[kept]
        )
        return agreement_of_rivals(pairs.take(kept), y[kept], z[kept], block)

    def _bare(
        self,
        known: list[Accuracy],
        evaluation: Callable[[float], Evaluation],
        settings: Settings,
        kappa: float,
    ) -> Correction:
        """By the exchangeable model, in which a share kappa of the wrong links does no harm."""
        links, block = self._links, None
        if self._block is not None:
            side = file_with(self.pairs.files, self.layout.blocks)
            refuse_crossed_blocks(self.pairs, self.places, side, self._block)
            block = self._block.take(self.places)
        if self.sample is not None and self.sample.file == "b":
            raise ValueError(
                "the bare table of these links takes its survey weights from the file of the rows; "
                "make the sampled file a, and the other file b"
            )
        loose: Margin = "cols" if self._kept_file == "a" else "rows"
        known = [replace(x, kappa=kappa, loose=loose) for x in known]
        q: Q = known[0]
        if block is not None and len(known) > 1:
            q = dict(zip(block.labels, known, strict=True))
        design = None if self.sample is None else self.sample.design
        y, z = (x.take(links.ends[side].record) for side, x in self._variables.items())
        result = correct_variables(
            y, z, block, q, settings, design, links.ends[self._kept_file].record
        )

        diagnostics = LinkedShares(
            links, 1.0 * ((y.codes >= 0) & (z.codes >= 0)), self._variables, kappa
        )
        account = partial(_account, result, evaluation, diagnostics)
        result = replace(result, files=("a", "b"), diagnostics=diagnostics, account=account)
        return result.noting([self.description, *self.pairs.notes])


def _account(
    bare: Correction, evaluation: Callable[[float], Evaluation], links: LinkedShares, level: float
) -> Account:
    """That of a bare table, with what the pairs add to it."""
    every = np.ones(len(links.pairs))
    sentences, shares = selection(links.pairs, every, links.by_file.items(), of_links=True)
    linkage = evaluation(level).sentences
    return bare._account(level)._replace(linkage=linkage, selection=sentences, shares=shares)
