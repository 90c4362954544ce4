"""`Matches`: a probability for each candidate pair, and what follows from those."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.lookup import ids_of, places_of_ids
from linkcorr.linkage.links import Links
from linkcorr.linkage.quality import Quality, by_threshold, quality_of
from linkcorr.linkage.table.beyond import CompleteFile, Recall, StatedRecall
from linkcorr.linkage.table.layout import Layout
from linkcorr.linkage.table.result import Tabulation
from linkcorr.linkage.table.sample import Sample
from linkcorr.linkage.table.tally import Tally
from linkcorr.matching.calibration import Calibration
from linkcorr.matching.calibrator import Calibrator
from linkcorr.matching.guard import tangled
from linkcorr.matching.selection import describe
from linkcorr.results.correction import Correction
from linkcorr.results.display import Displayed, Summary
from linkcorr.tables.crosstab import Columns, Missing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WORTH_A_REMARK = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Displayed):
    """The probability that each candidate pair is a true match. `Pairs.calibrate` returns it."""

    _pairs: Candidates
    _calibrator: Calibrator
    _calibration: Calibration

    @cached_property
    def probability(self) -> pd.Series:
        """For each pair, on a MultiIndex of its ids in ``a`` and ``b``."""
        index = ids_of(self._pairs, slice(None))
        return pd.Series(self._calibration.probability, index, name="probability", copy=True)

    def correct(
        self,
        rows: Columns,
        cols: Columns,
        *,
        blocks: Columns | None = None,
        missing: Missing = "category",
        ordered: bool | None = None,
        weights: Hashable | None = None,
        strata: Hashable | None = None,
        clusters: Hashable | None = None,
        sampled: Side | None = None,
        recall: Recall | None = None,
        recall_by: Columns | None = None,
        complete: Side | None = None,
        reweight_by: Columns | None = None,
    ) -> Correction:
        """Estimate the table of the true matches.

        Each pair counts by its probability, once its cell has been taken as further evidence. That
        removes wrong links and recovers missed ones, so the margins and the total may move.

        Parameters
        ----------
        rows, cols
            A column or a list of columns: of file a for the rows, and of file b for the columns.
            Either can be `linkcorr.MATCHED`, to count the other file's records with and without a
            match.
        blocks
            Columns of a, or else of b, for whose values the result also has separate tables. Pairs
            may cross them.
        missing
            "category" keeps missing values as a category; "drop" leaves those matches out.
        ordered
            True sorts labels such as "5-9" by their numbers, and refuses labels that have no order.
        weights, strata, clusters
            The columns of a survey design, in one file. A weight is the number of people that a
            record stands for; the record still counts as one observation.
        sampled
            Which file that is, if both have such columns.
        recall, recall_by
            The share of the true matches that is among the candidates: a number, or a mapping from
            the categories of the column ``recall_by``. The table is then of all the true matches.
        complete, reweight_by
            A file of which every record has a match, as a survey has in a full register. The table
            is reweighted to that whole file, by its own categories and by any further columns.

        Returns
        -------
        Correction
            The table with its intervals, from which come percentages, ratios and tests. Its
            ``observed`` is the table of the usual links, and ``q`` their precision.

        Examples
        --------
        >>> import linkcorr as lc
        >>> a, b = lc.example_files()
        >>> ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
        >>> lc.Pairs(ids, a, b).calibrate().correct("education", "income").table.round()
        income       low  middle   high
        education
        low        518.0   235.0    6.0
        middle     244.0   785.0  234.0
        high        10.0   208.0  512.0
        """
        if (reason := tangled(self._calibration.probability)) is not None:
            raise ValueError(
                f"the table of the true pairs cannot be told from that of the false: {reason}. "
                "Link on one more variable, or correct the table of the links that select gives"
            )
        pairs = self._pairs
        layout = Layout.of(pairs, rows, cols, blocks, missing, ordered)
        sample = Sample.of(pairs, weights, strata, clusters, sampled)
        if sample is not None and layout.counted not in (None, sample.file):
            raise ValueError(
                f"lc.MATCHED counts the records of file {layout.counted}, so the survey design "
                f"must be of that file, and not of file {sample.file}"
            )
        if complete is None:
            if reweight_by is not None:
                raise ValueError('reweight_by= needs complete="a" or complete="b"')
            beyond: StatedRecall | CompleteFile = StatedRecall.of(pairs, layout, recall, recall_by)
        elif recall is not None or recall_by is not None:
            raise ValueError("give recall= or complete=, and not both")
        else:
            graph = self._calibrator.graph
            beyond = CompleteFile.of(pairs, graph, layout, sample, complete, reweight_by)
        return self._tabulation(layout, sample, beyond).correction()

    def quality(self, links: Links | pd.MultiIndex | pd.DataFrame | None = None) -> Quality:
        """The precision and the recall of a set of links, with intervals.

        Parameters
        ----------
        links
            The result of `Pairs.select`; or the ids of some candidate pairs, as a MultiIndex or in
            the columns ``a`` and ``b`` of a frame. By default the usual links.

        Returns
        -------
        Quality
            With ``precision``, ``recall``, ``conf_int()`` and ``to_frame()``. Recall is the share
            of the true matches among the candidates.
        """
        calibrator = self._calibrator
        if links is None:
            return quality_of(self._calibration, calibrator.usual_links, self._usual)
        if isinstance(links, Links):
            places, description = places_of_ids(self._pairs, links.index), links.description
        else:
            places, description = places_of_ids(self._pairs, links), "as given"
        return quality_of(self._calibration, places, description)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """Precision and recall, with their limits, of all the pairs at or above each threshold.

        The thresholds are scores, or probabilities where the pairs have no score.
        """
        return by_threshold(self._calibration, self._ranking, checks.confidence(level))

    def plot(self, level: float = 0.95, *, ax: "Axes | None" = None) -> "Figure":
        """Draw `to_frame`: precision and recall against the threshold. The figure is returned."""
        from linkcorr.linkage.plot import plot_quality

        pairs = self._pairs
        name = "probability" if pairs.scores is None else pairs.score_name
        return plot_quality(self.to_frame(level), name, level, ax)

    def summary(self, level: float = 0.95) -> Summary:
        """What was read, how many matches there are, and how good the usual links are."""
        pairs, w = self._pairs, self._calibration.probability
        title = f"About {w.sum():,.0f} true matches among {len(pairs):,} candidate pairs"
        quality = self.quality().listing(level) if len(self._calibrator.usual_links) else []
        return Summary.of(title, *pairs.notes, self._source, self._changes, *quality)

    @property
    def _ranking(self) -> Array:
        scores = self._pairs.scores
        return self._calibration.probability.round(2) if scores is None else scores

    @property
    def _usual(self) -> str:
        return describe(self._calibrator.usual_selection, self._pairs.scores)

    @property
    def _source(self) -> str:
        return f"The probabilities come from {self._calibration.source}."

    @property
    def _changes(self) -> str:
        w, links = self._calibration.probability, self._calibrator.usual_links
        correct = w[links].sum()
        return (
            f"Against the {len(links):,} usual links ({self._usual}), about "
            f"{w.sum() - correct:,.0f} matches are added and {len(links) - correct:,.0f} wrong "
            "links are dropped."
        )

    def _tabulation(
        self, layout: Layout, sample: Sample | None, beyond: StatedRecall | CompleteFile
    ) -> Tabulation:
        calibration, links = self._calibration, self._calibrator.usual_links
        tally = Tally.of(calibration, layout, sample, links, lambda x: beyond.target(x, sample))
        beyond.check(tally)
        if calibration.unchecked:
            tally = tally.held_back()

        def at_error_rate(rate: float) -> Tabulation:
            assumed = Matches(
                self._pairs, self._calibrator, calibration.given(links, np.array([1 - rate]))
            )
            return assumed._tabulation(layout, sample, beyond)

        remarks = [*self._pairs.notes, self._source, self._changes]
        if tally.held >= _WORTH_A_REMARK:
            remarks.append(
                f"{tally.held:.0%} of the correction is held back, since the model's own error "
                "could be a large part of it. A review would show how large."
            )
        return Tabulation(
            tally,
            correct_links=tally.of_links(calibration.probability[links]),
            linked=(tally.strata.live, tally.fit.shrunk),
            describes=beyond.describes,
            remarks=remarks,
            quality=[
                f"The linker proposed {len(calibration.graph):,} candidate pairs.",
                self._source,
            ],
            caveat=beyond.caveat,
            at_error_rate=at_error_rate,
        )
