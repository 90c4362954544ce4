"""`Calibrator`: the ways to calibrate one set of pairs, and the work that they share."""

from functools import cached_property

import numpy as np

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.threads import one_thread
from linkcorr.matching import guard, reviewed
from linkcorr.matching.calibration import Calibration
from linkcorr.matching.graph import Graph
from linkcorr.matching.label_free import LabelFree
from linkcorr.matching.reviewed import Review
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.matching.selection import Seed, Selection, choose_accepted

LEAST_ANSWERS = 30
"""Of a review, where the pairs alone cannot support a calibration."""

_REMEDY = (
    "Review a few hundred pairs: fill in the column 'correct' of pairs.review_sample(300), and "
    "pass it as review="
)


class Calibrator:
    """The pairs of a graph, with the linker's scores, its probabilities and those it accepted."""

    def __init__(
        self, graph: Graph, scores: Array | None, linker_probability: Array | None, accepted: Array
    ) -> None:
        self.graph, self.scores, self.accepted = graph, scores, accepted
        self.linker_probability = linker_probability

    @cached_property
    def fit(self) -> LabelFree:
        """The fit with no labels, trusted or not."""
        bins = ScoreBins.of(self.scores, len(self.graph), self.graph.most_matches)
        return LabelFree(self.graph, bins, self.linker_probability)

    @cached_property
    def guesses(self) -> reviewed.Guesses:
        """What can be said before a review."""
        return reviewed.Guesses(self.fit, self.linker_probability)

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
        return choose_accepted(self.graph, self.scores, self.accepted, how, rng)

    @cached_property
    def resolved(self) -> str | None:
        """Why the pairs look as if rivals had been removed from them, or None."""
        return guard.resolved(self.graph, self.scores)

    @cached_property
    def objection(self) -> str | None:
        """Why the pairs alone cannot support a calibration, or None."""
        return (
            self.resolved
            or guard.reversed_scores(self.fit)
            or guard.weak(self.fit)
            or guard.uncertain_low_scores(self.fit)
            or guard.fragile(self.fit, self.usual_links)
        )

    def without_labels(self, also: str = "") -> Calibration:
        """The fit, if it can be trusted. ``also`` ends the refusal with a further remedy."""
        if self.objection is not None:
            raise ValueError(
                f"the pairs alone cannot tell which are matches: {self.objection}. {_REMEDY}{also}"
            )
        return self.fit.calibration

    def with_review(self, review: Review) -> Calibration:
        """The calibration that a review supports."""
        answers = len(review.pairs)
        if answers < LEAST_ANSWERS and self.objection is not None:
            raise ValueError(
                f"the review has {answers} answers, and at least {LEAST_ANSWERS} are needed, since "
                f"the pairs alone cannot tell which are matches: {self.objection}"
            )
        source = f"a review of {answers:,} pairs, of which {review.correct.sum():,} were correct"
        if review.blank:
            source += f" ({review.blank:,} more were left blank, and are not used)"
        with one_thread():
            return reviewed.calibrate(self.guesses, review, source)

    def of(self, review: Review | None, also: str = "") -> Calibration:
        """With the review if there is one."""
        return self.without_labels(also) if review is None else self.with_review(review)

    def best_guess(self) -> Calibration:
        """A calibration that ranks the pairs well, for a q that is known from elsewhere."""
        fit = self.fit
        if self.objection is None:
            return fit.calibration
        graph = self.graph.minding_cycles(self.guesses.blend)
        log_odds, w, _ = graph.beliefs(self.guesses.blend)
        return Calibration(graph, fit.classes, log_odds, w, (), "the scores", len(fit.bins) > 1)

    def most_telling(self, size: int, rng: np.random.Generator) -> Array:
        """The places of the pairs whose answers would teach most."""
        size = checks.whole("size", size, 1, len(self.graph))
        return reviewed.most_telling(self.guesses, size, rng)
