"""`Pairs`: what can be done with the pairs that a linker proposed."""

from collections.abc import Hashable, Sequence
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.ends import End, Side
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.sheet import blank_sheet, hidden_fields
from linkcorr.linkage.archive import as_path
from linkcorr.linkage.links import Links
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.reviews import File, Reviews, Sheets, as_list, handed_over
from linkcorr.matching.calibrator import Calibrator
from linkcorr.matching.graph import Graph
from linkcorr.matching.objections import PRECISION_ERROR
from linkcorr.matching.selection import DESCRIPTIONS, Seed, Selection, describe
from linkcorr.neighbours.error_rates import ErrorRates
from linkcorr.neighbours.estimation import estimate_errors

if TYPE_CHECKING:
    from linkcorr.linkage.screen import Screen


class Pairs(Candidates):
    __doc__ = Candidates.__doc__

    def calibrate(self, review: Sheets | None = None, *, many: Side | None = None) -> Matches:
        """Give each pair its probability of being a true match.

        With no review, the probabilities come from how many candidates the records have at each
        score: the neighbour model of Dasylva and Goussanou (2020), with the score as a mark. Only
        the order of the scores is used, and there need be none. If the linker gave probabilities,
        they set a ceiling on the matches among the low scores.

        Parameters
        ----------
        review
            A sheet with its column ``correct`` filled in, as a frame or a path, or a list of
            these. They come from `review`, `review_sample` or `Links.audit_sample`. Any other with
            the columns ``a``, ``b`` and ``correct`` will do, and so will Splink's table of labels,
            if the pairs were chosen without looking at the truth.
        many
            In place of the ``many`` of these pairs.

        Returns
        -------
        Matches
            With the ``probability`` of each pair, ``correct`` for tables, and ``quality`` for
            precision and recall.

        Raises
        ------
        NeedsReview
            If the pairs cannot support an answer until more of them have been reviewed.
        ValueError
            If the review is of other pairs.

        Examples
        --------
        >>> import linkcorr as lc
        >>> a, b = lc.example_files()
        >>> ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
        >>> round(lc.Pairs(ids, a, b).calibrate().quality().precision, 2)
        0.89
        """
        calibrator = self._calibrator(many)
        answers = None if review is None else Reviews.of(review, self).review
        usual = describe(calibrator.usual_selection, self.scores)
        return Matches(self._with(many), calibrator.of(answers), calibrator.usual_links, usual)

    def review(
        self,
        path: File,
        size: int = 300,
        *,
        reviewer: str = "",
        hide: Sequence[Hashable] = (),
        done: Sheets | None = None,
        again: Sheets | None = None,
        rng: Seed = 0,
    ) -> "Screen":
        """A screen for clerical review in a notebook, which saves each answer at once.

        It shows two records side by side, without their score. The keys Y, N and U answer yes, no
        and unsure, and B goes back. The pairs come in rounds of 100, each drawn from the answers so
        far.

        Parameters
        ----------
        path
            The .csv file of the answers, to pass to `calibrate`. If it exists, the review resumes.
        size
            The number of pairs to answer in all, with those that the file has already.
        reviewer
            Who answers. By default the screen asks.
        hide, done, rng
            As in `review_sample`.
        again
            Sheets whose pairs are to be shown in place of new ones, in random order and without
            their answers: for a second opinion, or to settle `disagreements`.

        Returns
        -------
        Screen
            A widget, which a notebook shows if it ends a cell.
        """
        from linkcorr.linkage.rounds import Rounds
        from linkcorr.linkage.screen import Screen

        generator, repeated = np.random.default_rng(rng), None
        if again is not None:
            if done is not None:
                raise ValueError("give done= or again=, and not both")
            repeated = generator.permutation(Reviews.of(again, self).to_repeat)
        rounds = Rounds(
            self,
            self._calibrator(),
            as_path(path).absolute(),
            checks.whole("size", size, 1),
            as_list(done),
            repeated,
            hidden_fields(self, hide),
            generator,
        )
        return Screen(rounds, str(reviewer))

    def review_sample(
        self,
        size: int = 300,
        *,
        done: Sheets | None = None,
        path: File | None = None,
        hide: Sequence[Hashable] = (),
        rng: Seed = 0,
        many: Side | None = None,
    ) -> pd.DataFrame:
        """A sheet for clerical review, of the pairs whose answers would teach most.

        Those are mainly the doubtful pairs, so the share of yeses is not the linker's precision.
        The scores are left off and the order is random, so as not to sway the reviewer.

        Parameters
        ----------
        size
            The number of pairs.
        done
            The earlier sheets, as in `calibrate`. Their answers steer the draw, and none of their
            pairs is drawn again, whether it has an answer or not.
        path
            A new file to write the sheet to: .xlsx, .csv or .tsv. One that exists is never
            replaced, and a spreadsheet will leave the ids in it as they are.
        hide
            Columns of the two files that the reviewer is not to see.
        rng
            Seeds the draw.
        many
            As in `calibrate`.

        Returns
        -------
        DataFrame
            The ids in the columns ``a`` and ``b``, both records' fields side by side, and the empty
            column ``correct``. Text that a spreadsheet would run has an apostrophe before it.
        """
        earlier = Reviews.of(done, self).handed_out if as_list(done) else None
        places = self._calibrator(many).most_telling(size, np.random.default_rng(rng), earlier)
        return handed_over(blank_sheet(self, places, hide), path)

    def disagreements(
        self, review: Sheets, *, path: File | None = None, hide: Sequence[Hashable] = ()
    ) -> pd.DataFrame:
        """The pairs of which one reviewer said yes and another no, as a sheet for a third.

        Its columns ``said_yes`` and ``said_no`` name the reviewers, or else their sheets. The
        parameters are those of `calibrate` and `review_sample`.
        """
        return handed_over(Reviews.of(review, self).disagreements(hide), path)

    def select(self, how: Selection = "all", *, rng: Seed = 0) -> Links:
        """Choose links among the pairs that the linker did not reject.

        Parameters
        ----------
        how
            "all"; "single", for the records with one such pair; "random" or "best", for one pair
            of each record; or "one_to_one", for pairs in order of score with each record once.
        rng
            Seeds random choices and the breaking of ties.

        Returns
        -------
        Links
            With their ``index``, their share ``q`` of correct ones, and ``correct`` for tables.
        """
        checks.choice("how", how, DESCRIPTIONS)
        calibrator = self._calibrator()
        return Links(how, self, calibrator, calibrator.select(how, rng))

    def estimate_errors(self, *, G: int | None = None, common_p: bool = True) -> ErrorRates:
        """The error rates of the pairs that the linker did not reject, from their counts alone.

        This is `linkcorr.estimate_errors`, which has the parameters. It refuses where `calibrate`
        does, and where that finds another precision.
        """
        calibrator = self._calibrator()
        if not self.accepted.any():
            raise ValueError("the linker rejected every pair; see pairs.calibrate() instead")
        precision = calibrator.without_labels().probability[self.accepted].mean()
        graph = calibrator.graph.take(np.flatnonzero(self.accepted))
        fit = estimate_errors(
            graph.own.counts(), other_size=graph.other.size, G=G, common_p=common_p
        )
        if G is None and abs(fit.ppv - precision) > PRECISION_ERROR:
            raise ValueError(
                f"the counts alone give the pairs a precision of {fit.ppv:.2f}, against "
                f"{precision:.2f} with the scores and both files. Finding the true match seems to "
                "depend on having false neighbours; use pairs.calibrate().quality() instead"
            )
        return fit.noting(self.notes)

    def _with(self, many: Side | None) -> Self:
        """These pairs, or a copy of them under another rule."""
        if many is None:
            return self
        pairs = copy(self)
        pairs._assume(many)
        return pairs

    def _calibrator(self, many: Side | None = None) -> Calibrator:
        many = self._with(many).many
        if many not in self._calibrators:
            ends = End(self.in_a, len(self.a)), End(self.in_b, len(self.b))
            graph = Graph.of(*ends, self.side, many)
            self._calibrators[many] = Calibrator(
                graph, self.scores, self.linker_probability, self.accepted, self.levels
            )
        return self._calibrators[many]

    @cached_property
    def _calibrators(self) -> dict[Side | None, Calibrator]:
        return {}
