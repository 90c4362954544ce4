"""`Matches`: a probability for each candidate pair, and what follows from those."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from linkcorr.analysis.columns import Columns, counted_file
from linkcorr.analysis.linked_data import LinkedData
from linkcorr.analysis.options import Recall, sample_of, scope_of
from linkcorr.analysis.rows import Rows
from linkcorr.analysis.scope import Sample, against_the_links
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.lookup import ids_of, places_of_ids
from linkcorr.linkage import saved
from linkcorr.linkage.archive import as_path
from linkcorr.linkage.evaluation import estimated
from linkcorr.linkage.links import Links
from linkcorr.linkage.quality import Quality, by_threshold, quality_of
from linkcorr.matching.calibration import Calibration
from linkcorr.matching.objections import tangled
from linkcorr.results.correction import Correction
from linkcorr.results.display import Displayed, Summary
from linkcorr.tables.crosstab import Missing, Names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Matches(Displayed):
    """The probability that each candidate pair is a true match. `Pairs.calibrate` returns it."""

    _pairs: Candidates
    _calibration: Calibration
    _links: Array  # the places of the usual links
    _usual: str  # how those were chosen

    @cached_property
    def probability(self) -> pd.Series:
        """For each pair, on a MultiIndex of its ids in ``a`` and ``b``.

        A person counts once: of the pairs with a record and its duplicate, the usual link has it.
        """
        index = ids_of(self._pairs, slice(None))
        return pd.Series(self._calibration.probability, index, name="probability", copy=True)

    def link(
        self,
        a: Names = (),
        b: Names = (),
        *,
        keep: Side | None = None,
        weights: Hashable | None = None,
        strata: Hashable | None = None,
        clusters: Hashable | None = None,
        sampled: Side | None = None,
        recall: Recall | None = None,
        recall_by: Names | None = None,
        complete: Side | None = None,
        reweight_by: Names | None = None,
    ) -> LinkedData:
        """One weighted data set of some columns of both files, from which every result comes.

        Each plausible pair is weighted by its probability, once its columns have been taken as
        further evidence. That removes wrong links and recovers missed ones.

        Parameters
        ----------
        a, b
            The columns of each file: categories, numbers or dates, with missing values or not.
            A list within the list, as in ``[["sex", "age"], "region"]``, also crosses its columns,
            which a table by both of them needs. A name that is in both lists becomes ``a_NAME``
            and ``b_NAME``.
        keep
            A file whose unmatched records are kept too, with a column ``matched``.
        weights, strata, clusters
            The columns of a survey design, in one file. A weight is the number of people that a
            record stands for; the record still counts as one observation.
        sampled
            Which file that is, if both have such columns.
        recall, recall_by
            The share of the true matches that is among the candidates: a number, or a mapping from
            the categories of the column ``recall_by``. Results are then of all the true matches.
        complete, reweight_by
            A file of which every record has a match, as a survey has in a full register. The rows
            are reweighted to that whole file, by its named columns and by any further ones.

        Returns
        -------
        LinkedData
            With ``correct`` for tables, ``to_frame`` for the weighted rows, and ``draws`` for
            whole linked files.

        Examples
        --------
        >>> import linkcorr as lc
        >>> a, b = lc.example_files()
        >>> ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
        >>> linked = lc.Pairs(ids, a, b).calibrate().link(["education", "region"], ["income"])
        >>> list(linked.to_frame().columns)
        ['education', 'region', 'income', 'weight']
        """
        files = self._pairs.files
        columns = Columns.of(files, {"a": a, "b": b})
        if not columns.by_name:
            raise ValueError("name some columns of file a, of file b, or of both")
        return self._link(
            columns,
            sample_of(files, weights, strata, clusters, sampled),
            keep=keep,
            recall=recall,
            recall_by=recall_by,
            complete=complete,
            reweight_by=reweight_by,
        )

    def correct(
        self,
        rows: Names,
        cols: Names,
        *,
        blocks: Names | None = None,
        missing: Missing = "category",
        ordered: bool | None = None,
        weights: Hashable | None = None,
        strata: Hashable | None = None,
        clusters: Hashable | None = None,
        sampled: Side | None = None,
        recall: Recall | None = None,
        recall_by: Names | None = None,
        complete: Side | None = None,
        reweight_by: Names | None = None,
    ) -> Correction:
        """Estimate the table of the true matches. This is short for `link` and then ``correct``.

        Each call fits weights of its own. For several tables that agree, call `link` once.

        Parameters
        ----------
        rows, cols
            A column or a list of columns: of file a for the rows, and of file b for the columns.
            Either can be `linkcorr.MATCHED`, to count the other file's records with and without a
            match.
        blocks
            Names of a, or else of b, for whose values the result also has separate tables. Pairs
            may cross them.
        missing
            "category" keeps missing values as a category; "drop" leaves those matches out.
        ordered
            True sorts labels such as "5-9" by their numbers, and refuses labels that have no order.
        weights, strata, clusters, sampled, recall, recall_by, complete, reweight_by
            As in `link`.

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
        low        517.0   235.0    6.0
        middle     244.0   785.0  234.0
        high        10.0   208.0  511.0
        """
        files = self._pairs.files
        linked = self._link(
            Columns.of_table(files, rows, cols, blocks),
            sample_of(files, weights, strata, clusters, sampled),
            keep=counted_file(rows, cols),
            recall=recall,
            recall_by=recall_by,
            complete=complete,
            reweight_by=reweight_by,
        )
        return linked.correct(rows, cols, blocks=blocks, missing=missing, ordered=ordered)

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
        if links is None:
            return quality_of(self._calibration, self._links, self._usual)
        ids, rule = (links.index, links.description) if isinstance(links, Links) else (links, None)
        return quality_of(self._calibration, places_of_ids(self._pairs, ids), rule or "as given")

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """Precision and recall, with their limits, of all the pairs at or above each threshold.

        The thresholds are scores, or probabilities where the pairs have no score.
        """
        scores = self._pairs.scores
        ranking = self._calibration.probability.round(2) if scores is None else scores
        return by_threshold(self._calibration, ranking, checks.confidence(level))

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
        links = self._links
        quality = self.quality().listing(level) if len(links) else []
        changes = against_the_links(w.sum() - w[links].sum(), 1 - w[links])
        return Summary.of(title, *pairs.notes, *self._sources, changes, *quality)

    def save(self, path: str | PathLike[str]) -> None:
        """Keep the calibration in a file, which `linkcorr.load` and the command line read.

        It holds the ids of the records, and none of their other fields.

        Parameters
        ----------
        path
            By custom it ends in ``.linkcorr``. Earlier saved matches are replaced.
        """
        saved.write(as_path(path), self._pairs, self._calibration, self._links, self._usual)

    @property
    def _sources(self) -> list[str]:
        calibration = self._calibration
        return [f"The probabilities come from {calibration.source}.", *calibration.remarks]

    def _link(self, columns: Columns, sample: Sample | None, **beyond: Any) -> LinkedData:
        """``beyond`` are the options of `scope_of`."""
        calibration, pairs, links = self._calibration, self._pairs, self._links
        if (reason := tangled(calibration.probability)) is not None:
            raise ValueError(
                f"the table of the true pairs cannot be told from that of the false: {reason}. "
                "Link on one more variable, or correct the table of the links that select gives"
            )
        scope = scope_of(pairs.files, calibration.graph, sample, **beyond)
        notes = [*pairs.notes, *self._sources, f"The usual links are {self._usual}."]
        evaluation = partial(estimated, calibration, links, self._usual)
        return LinkedData(Rows.of(calibration, links, columns, scope, sample, notes, evaluation))
