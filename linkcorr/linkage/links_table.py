"""`Links.correct`: from what is known of q to a linked data set, or else to a bare table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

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
from linkcorr.matching.selection import Selection, describe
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


@dataclass(frozen=True, eq=False)
class LinksTable:
    """The links at some ``places`` among the pairs, and what `Links.correct` was asked of them."""

    pairs: Candidates
    calibrator: Calibrator
    places: Array
    how: Selection
    rows: Names
    cols: Names
    blocks: Names | None
    missing: Missing
    sample: Sample | None
    q: Q | None
    review: Review | None
    settings: Settings

    def adjusted(self) -> Correction:
        """By the weights, unless the settings or the pairs leave only the bare table."""
        if self.q is not None and self.calibrator.resolved:
            return self.bare(kappa=0).noting([_NO_RIVALS])
        rows = self._weighted_rows()
        if tangled(rows.prior.probability):
            result = self.bare(self._agreement_of_rivals()).noting([_TANGLED])
        else:
            result = LinkedData(rows).correct(
                self.rows,
                self.cols,
                blocks=self.blocks,
                missing=self.missing,
                ordered=self.settings.ordered,
            )
            if self.settings.method != "adaptive":
                result = self.bare(result.kappa)
        kept = f"kappa, the share of the association that wrong links keep, is {result.kappa:.2f}."
        return result.noting([*self._second_opinion(result.q), kept])

    def bare(self, kappa: float) -> Correction:
        """By the exchangeable model, in which a share kappa of the wrong links does no harm."""
        loose: Margin = "cols" if self._kept_file == "a" else "rows"
        known = [replace(x, kappa=kappa, loose=loose) for x in self._known]
        q: Q = known[0]
        links, block = self._links, None
        if self._block is not None:
            refuse_crossed_blocks(self.pairs, self.places, self._block)
            block = self._block.take(self.places)
            if len(known) > 1:
                q = dict(zip(block.labels, known, strict=True))
        if self.sample is not None and self.sample.file == "b":
            raise ValueError(
                "the bare table of these links takes its survey weights from the file of the rows; "
                "make the sampled file a, and the other file b"
            )
        design = None if self.sample is None else self.sample.design
        y, z = (x.take(links.ends[side].record) for side, x in self._variables.items())
        result = correct_variables(
            y, z, block, q, self.settings, design, links.ends[self._kept_file].record
        )

        diagnostics = LinkedShares(
            links, 1.0 * ((y.codes >= 0) & (z.codes >= 0)), self._variables, kappa
        )
        account = partial(_account, result, self._evaluation, diagnostics)
        result = replace(result, files=("a", "b"), diagnostics=diagnostics, account=account)
        return result.noting(self._notes)

    @property
    def _notes(self) -> list[str]:
        rule = describe(self.how, self.pairs.scores)
        return [f'The table describes the links chosen by "{self.how}": {rule}.', *self.pairs.notes]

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
        if (names := self.blocks) is None:
            return None
        side = file_with(self.pairs.files, names)
        blocks = Variable.of_columns(self.pairs.files[side], names, f"file {side}").in_use()
        return blocks.take(self.calibrator.graph.ends[side].record)

    @cached_property
    def _variables(self) -> dict[Side, Variable]:
        """Of the records of each file."""
        wanted = zip(self.pairs.files.items(), (self.rows, self.cols), strict=True)
        return {
            side: Variable.of_columns(x, names, f"file {side}", self.missing, self.settings.ordered)
            for (side, x), names in wanted
        }

    @cached_property
    def _calibration(self) -> Calibration:
        """With a stated q, it need only rank the pairs."""
        if self.q is None:
            return self.calibrator.of(self.review, OR_STATE_Q)
        return replace(self.calibrator.best_guess(), alternatives=())

    @cached_property
    def _known(self) -> list[Accuracy]:
        """One accuracy for all the links, or one for each block."""
        if self.q is None:
            return self._estimated()
        if not isinstance(self.q, Mapping | pd.Series):
            return [Accuracy.of(self.q)]
        if self._block is None:
            raise ValueError("q has a value for each block, but blocks= names no column")
        return list(accuracies_of_blocks(dict(self.q.items()), self._block.labels))

    def _estimated(self) -> list[Accuracy]:
        """The same from the probabilities, as certain as an audit with that variance would be."""
        calibration = self._calibration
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

    @cached_property
    def _group(self) -> Array:
        """For each pair, the place of its stated q among those known."""
        if self.q is not None and len(self._known) > 1 and self._block is not None:
            return self._block.codes
        return np.zeros(len(self.pairs), dtype=np.int8)

    @property
    def _evaluation(self) -> Callable[[float], Evaluation]:
        rule = describe(self.how, self.pairs.scores)
        if not self.pairs.accepted.all():
            rule += ", among the pairs that the linker accepted"
        if self.q is None:
            return partial(estimated, self._calibration, self.places, rule, with_matches=True)
        links = np.bincount(self._group[self.places], minlength=len(self._known))
        return partial(given, self.calibrator.graph, self._known, links, rule)

    def _second_opinion(self, q: float) -> list[str]:
        """A remark where the pairs themselves give another q than the one that was stated."""
        if self.q is None or self.calibrator.objection is not None:
            return []
        own = self._calibration.probability[self.places].mean()
        if abs(own - q) <= PRECISION_ERROR:
            return []
        return [f"The pairs themselves give q = {own:.3g}; leave q out to use that."]

    def _weighted_rows(self) -> Rows:
        known, group, stated = self._known, self._group, self.q is not None
        scope = OfLinks(
            whole=self._kept_file,
            times=self._links.ends[self._kept_file].counts().astype(float),
            bounded=all(end.counts().max() == 1 for end in self._links.single_ends),
            group=group,
            audited=np.array([x.evidence for x in known] if stated else [np.inf]),
            source=known[0].source,
        )
        columns = Columns.of_table(self.pairs.files, self.rows, self.cols, self.blocks)
        calibration, notes, evaluation = self._calibration, self._notes, self._evaluation
        rows = Rows.of(calibration, self.places, columns, scope, self.sample, notes, evaluation)
        if not stated:
            return rows
        # One q is the mean over links that differ among themselves, as their probabilities do.
        rate, of_link = 1 - np.array([x.q for x in known]), group[self.places]
        rows = rows.stating(rate[of_link])
        wrong = 1 - rows.prior.probability[rows.prior.links]
        wrong *= ratio(rate, scope.means(rows.prior, wrong))[of_link]
        return replace(rows, prior=replace(rows.prior, wrong=wrong))

    def _agreement_of_rivals(self) -> float:
        pairs = self.calibrator.graph
        y, z = (x.codes[pairs.ends[side].record] for side, x in self._variables.items())
        kept = np.flatnonzero((self._calibration.probability > NEGLIGIBLE) & (y >= 0) & (z >= 0))
        block = (
            np.zeros(len(kept), dtype=np.intp) if self._block is None else self._block.codes[kept]
        )
        return agreement_of_rivals(pairs.take(kept), y[kept], z[kept], block)


def _account(
    bare: Correction, evaluation: Callable[[float], Evaluation], links: LinkedShares, level: float
) -> Account:
    """That of a bare table, with what the pairs add to it."""
    every = np.ones(len(links.pairs))
    sentences, shares = selection(links.pairs, every, links.by_file.items(), of_links=True)
    linkage = evaluation(level).sentences
    return bare._account(level)._replace(linkage=linkage, selection=sentences, shares=shares)
