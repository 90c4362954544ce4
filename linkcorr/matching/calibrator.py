"""`Calibrator`: the ways to calibrate one set of pairs, each of which may refuse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.loops import one_thread
from linkcorr.matching import objections, rounds
from linkcorr.matching.answers import Review
from linkcorr.matching.calibration import Alternative, Calibration
from linkcorr.matching.duplicates import Duplicates, may_have_copies
from linkcorr.matching.graph import Graph
from linkcorr.matching.guesses import Guesses
from linkcorr.matching.label_free import LabelFree
from linkcorr.matching.reviewed import Reviewed
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.matching.selection import Seed, Selection, choose

LEAST_ANSWERS = 30
"""The answers that a review needs where the pairs alone cannot support a calibration."""

_REMEDY = (
    'Review a few hundred pairs: use pairs.review("review.csv") in Jupyter, or fill in '
    "pairs.review_sample(300), and pass it as review="
)


class NeedsReview(ValueError):
    """The pairs cannot support an answer until more of them have been reviewed."""


@dataclass(frozen=True, eq=False)
class Calibrator:
    """The pairs of a graph, with the linker's scores, its probabilities and those it accepted.

    ``levels`` has, for each field that the linker compared, the level of every pair, from 0.
    """

    graph: Graph
    scores: Array | None
    linker_probability: Array | None
    accepted: Array
    levels: Sequence[Array]

    @cached_property
    def bins(self) -> ScoreBins:
        """The bins of the scores."""
        return ScoreBins.of(self.scores, len(self.graph), self.graph.most_matches)

    @cached_property
    def duplicates(self) -> Duplicates:
        """The duplicates, as far as the pairs alone show them."""
        graph, links = self.graph, self.usual_links
        if self.usual_selection != "one_to_one" or not self.accepted.all():
            links = choose("one_to_one", graph.a, graph.b, self.scores, rng=0)
        # Where rivals have been removed, the pairs that are left say nothing of copies.
        files = [] if self.resolved else may_have_copies(graph)
        return Duplicates.of(graph, self.bins, links, self.usual_links, files)

    @cached_property
    def fit(self) -> LabelFree:
        """The fit with no labels, trusted or not."""
        return LabelFree(self.graph, self.bins, self.linker_probability, self.duplicates)

    def guesses(self) -> Guesses:
        """What can be said before a review."""
        return Guesses(self.fit, self.levels, resolved=self.resolved is not None)

    @property
    def usual_selection(self) -> Selection:
        """How links are usually chosen from such pairs."""
        if self.graph.other.single:
            return "one_to_one"
        return "random" if self.scores is None else "best"

    @cached_property
    def usual_links(self) -> Array:
        """The places of the links that an analysis without linkcorr would use."""
        return self.select(self.usual_selection, rng=0)

    def select(self, how: Selection, rng: Seed) -> Array:
        """The places of some links."""
        places = np.flatnonzero(self.accepted).astype(np.int32)
        graph, scores = self.graph.take(places), self.scores
        scores = None if scores is None else scores[places]
        return places[choose(how, graph.own, graph.other, scores, rng)]

    @cached_property
    def resolved(self) -> str | None:
        """Why the pairs look as if rivals had been removed from them, or None."""
        return objections.resolved(self.graph, self.scores)

    @cached_property
    def objection(self) -> str | None:
        """Why the pairs alone cannot support a calibration, or None."""
        return (
            self.resolved
            or objections.episodes(self.duplicates)
            or objections.reversed_scores(self.fit)
            or objections.unconverged(self.scores, self.levels)
            or objections.weak(self.fit)
            or objections.uncertain_low_scores(self.fit)
            or objections.fragile(self.fit)
        )

    def without_labels(self, also: str = "") -> Calibration:
        """The fit, if it can be trusted. ``also`` ends the refusal with a further remedy."""
        _refuse(objections.episodes(self.duplicates))
        if self.objection is not None:
            raise NeedsReview(
                f"the pairs alone cannot tell which are matches: {self.objection}. {_REMEDY}{also}"
            )
        return self.fit.calibration

    def with_review(self, review: Review) -> Calibration:
        """The calibration that a review supports."""
        _refuse(objections.one_sided(review))
        answers = review.answered.sum()
        if answers < LEAST_ANSWERS and self.objection is not None:
            raise NeedsReview(
                f"the review has {answers} answers, and at least {LEAST_ANSWERS} are needed, since "
                f"the pairs alone cannot tell which are matches: {self.objection}"
            )
        with one_thread():
            reviewed = Reviewed(self.guesses(), review)
            _refuse(objections.to_the_review(reviewed))
            calibration = reviewed.calibration()
        if (gap := objections.far_from(self.fit, calibration)) and self.objection is None:
            # Either could be right, so the limits must reach the other.
            return replace(
                calibration,
                alternatives=(*calibration.alternatives, Alternative(self.fit.probability, 2)),
                remarks=(gap, *calibration.remarks),
            )
        return calibration

    def of(self, review: Review | None, also: str = "") -> Calibration:
        """The calibration, with the review if there is one."""
        return self.without_labels(also) if review is None else self.with_review(review)

    def best_guess(self) -> Calibration:
        """A calibration that ranks the pairs well, for a q that is known from elsewhere."""
        if self.objection is None:
            return self.fit.calibration
        blend = self.guesses().blend
        graph = self.fit.graph.minding_cycles(blend)
        log_odds, w, *_ = graph.beliefs(blend)
        return Calibration(graph, self.fit.classes, log_odds, w, (), "the scores", self.bins.scored)

    def most_telling(
        self, size: int, rng: np.random.Generator, done: Review | None = None
    ) -> Array:
        """The places of the pairs whose answers would teach most, after those that are ``done``."""
        shown = np.zeros(0, dtype=int) if done is None else done.pairs
        size = checks.whole("size", size, 1, len(self.graph) - len(shown))
        if done is None or not done.answered.any():
            w = self.guesses().probability()
        else:
            with one_thread():
                w = Reviewed(self.guesses(), done).beliefs().true
        return rounds.most_telling(w, self.bins.depth, shown, size, rng)


def _refuse(reason: str | None) -> None:
    """Raise for a reason that no further review would cure, if there is one."""
    if reason is not None:
        raise ValueError(reason)
