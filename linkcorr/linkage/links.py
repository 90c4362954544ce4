"""`Links`: the pairs chosen for analysis, and the correction of a table of them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from linkcorr.analysis.columns import MATCHED
from linkcorr.analysis.options import sample_of
from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import Side
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.lookup import ids_of
from linkcorr.intake.sheet import blank_sheet
from linkcorr.linkage.links_table import OR_STATE_Q, LinksTable
from linkcorr.linkage.reviews import File, Reviews, Sheets, handed_over
from linkcorr.matching.calibrator import Calibrator
from linkcorr.matching.selection import Seed, Selection, describe
from linkcorr.results.correction import Correction
from linkcorr.tables.accuracy import Q
from linkcorr.tables.crosstab import Missing, Names
from linkcorr.tables.fitting import Settings
from linkcorr.tables.own_estimator import Function


@dataclass(frozen=True, eq=False, repr=False)
class Links:
    """Some of the candidate pairs, as `Pairs.select` chose them."""

    how: Selection
    pairs: Candidates
    _calibrator: Calibrator
    _places: Array

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<{len(self):,} links: {self.description}>"

    @property
    def description(self) -> str:
        """How they were chosen."""
        return describe(self.how, self.pairs.scores)

    @property
    def index(self) -> pd.MultiIndex:
        """The ids of each link, in ``a`` and in ``b``."""
        return ids_of(self.pairs, self._places)

    @property
    def q(self) -> float:
        """The share of these links that is correct, where the pairs alone can tell."""
        if not len(self):
            raise ValueError("there are no links, so they have no q")
        calibration = self._calibrator.without_labels(OR_STATE_Q)
        return float(calibration.probability[self._places].mean())

    def audit_sample(
        self,
        size: int = 200,
        *,
        path: File | None = None,
        hide: Sequence[Hashable] = (),
        rng: Seed = 0,
    ) -> pd.DataFrame:
        """A sheet for clerical review: a simple random sample of links, with both records' fields.

        Fill in its column ``correct``, and pass the sheet as ``review``, or its tally as an
        `Audit`. `Pairs.review_sample` teaches more for the same work, and describes the options.
        """
        size = checks.whole("size", size, 1, len(self))
        drawn = np.random.default_rng(rng).choice(self._places, size, replace=False)
        return handed_over(blank_sheet(self.pairs, drawn, hide), path)

    def correct(
        self,
        rows: Names,
        cols: Names,
        *,
        q: Q | None = None,
        review: Sheets | None = None,
        blocks: Names | None = None,
        missing: Missing = "category",
        adjust: bool = True,
        method: str | Function = "adaptive",
        ordered: bool | None = None,
        rake: bool = False,
        weights: Hashable | None = None,
        strata: Hashable | None = None,
        clusters: Hashable | None = None,
        sampled: Side | None = None,
    ) -> Correction:
        """Estimate the table of these links if each went from its record to the true match.

        The total stays, and so does the margin of the file named by ``side``, or of the sampled
        file. To recover missed links as well, use `Matches.correct`.

        Parameters
        ----------
        rows, cols
            A column or a list of columns: of file a for the rows, and of file b for the columns.
        q
            The share of the links that is correct: a number or an `Audit`, or for blocks a mapping
            of these. By default it comes from `Pairs.calibrate`.
        review
            The sheets to calibrate with, as in `Pairs.calibrate`.
        adjust
            Learn the wrong links' own table from the pairs. False takes them to be exchangeable
            within the blocks, and corrects the bare table.
        method, rake
            An estimator of the thesis corrects the bare table, as in `linkcorr.correct`, with the
            ``adjusted_q`` that the pairs give. ``rake`` applies to those estimators only.
        blocks, missing, ordered, weights, strata, clusters, sampled
            As in `Matches.correct`.

        Returns
        -------
        Correction
            The table with its intervals, from which come percentages, ratios and tests.
        """
        if rows is MATCHED or cols is MATCHED:
            raise ValueError("lc.MATCHED needs all the candidates: use pairs.calibrate().correct")
        if q is not None and review is not None:
            raise ValueError("give q= or review=, and not both")
        if not len(self):
            raise ValueError("there are no links to tabulate")
        table = LinksTable(
            self.pairs,
            self._calibrator,
            self._places,
            self.how,
            rows,
            cols,
            blocks,
            missing,
            sample_of(self.pairs.files, weights, strata, clusters, sampled),
            q,
            None if review is None else Reviews.of(review, self.pairs).review,
            Settings(method, ordered, rake),
        )
        return table.adjusted() if checks.flag("adjust", adjust) else table.bare(kappa=0)
