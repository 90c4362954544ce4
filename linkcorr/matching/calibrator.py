"""`Calibrator`: the ways to calibrate one set of pairs, and whether the pairs alone will do.

The model learns how often a candidate is false from the records that have several. So there must
be such records; the answer must rest on the counts, and not on the odds that the model gave them;
and it must survive a change of the model.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import End
from linkcorr.common.loops import one_thread
from linkcorr.matching import reviewed
from linkcorr.matching.answers import Review
from linkcorr.matching.calibration import Calibration
from linkcorr.matching.graph import Graph
from linkcorr.matching.label_free import NUDGE, LabelFree
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.matching.selection import Seed, Selection, choose_accepted
from linkcorr.matching.views import telling_ends

LEAST_ANSWERS = 30
"""Of a review, where the pairs alone cannot support a calibration."""

_REMEDY = (
    "Review a few hundred pairs: fill in the column 'correct' of pairs.review_sample(300), and "
    "pass it as review="
)

LEAST_CONTESTED = 10
"""Records with rival candidates. Fewer may be what a resolution to one link each left over."""

_ONLY_TIES = 0.95
"""The share of the records with rivals at which all the rivals have one score."""

_GREATEST_ELASTICITY = 0.2
"""The relative change in the number of matches, over that in the odds. It is the share of the
information on that number which is missing for want of labels."""

_WIDEST_MARGIN = 0.2
"""Half the width of the 95% interval for the number of matches, as a share of that number."""

_WIDEST_MARGIN_OF_THE_MODEL = 0.1
"""The part of that margin which larger files would not narrow."""

PRECISION_ERROR = 0.03
"""Two figures for the precision of some links disagree if they are further apart than this."""

_AS_GOOD_AS_CERTAIN = 6
"""Added to all the log odds, it leaves a pair no doubt but that which comes from its rivals."""

_MOST_MISSING = 0.9
"""Of the information on a table's association."""

_CLEARLY_LIKELIER = 20
"""In log-likelihood."""


class NeedsReview(ValueError):
    """The pairs cannot support an answer until more of them have been reviewed."""


class Calibrator:
    """The pairs of a graph, with the linker's scores, its probabilities and those it accepted.

    ``levels`` has, for each field that the linker compared, the level of every pair, from 0.
    """

    def __init__(
        self,
        graph: Graph,
        scores: Array | None,
        linker_probability: Array | None,
        accepted: Array,
        levels: Sequence[Array] = (),
    ) -> None:
        self.graph, self.scores, self.accepted = graph, scores, accepted
        self.linker_probability, self.levels = linker_probability, levels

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
        return _resolved(self.graph, self.scores)

    @cached_property
    def objection(self) -> str | None:
        """Why the pairs alone cannot support a calibration, or None."""
        return (
            self.resolved
            or reversed_scores(self.fit)
            or weak(self.fit)
            or uncertain_low_scores(self.fit)
            or fragile(self.fit, self.usual_links)
        )

    def without_labels(self, also: str = "") -> Calibration:
        """The fit, if it can be trusted. ``also`` ends the refusal with a further remedy."""
        if self.objection is not None:
            raise NeedsReview(
                f"the pairs alone cannot tell which are matches: {self.objection}. {_REMEDY}{also}"
            )
        return self.fit.calibration

    def with_review(self, review: Review) -> Calibration:
        """The calibration that a review supports."""
        said = review.answered
        review = reviewed.Review(review.pairs[said], (review.yes > 0)[said], (~said).sum())
        answers = len(review.pairs)
        if answers < LEAST_ANSWERS and self.objection is not None:
            raise NeedsReview(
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

    def most_telling(
        self, size: int, rng: np.random.Generator, done: Review | None = None
    ) -> Array:
        """The places of the pairs whose answers would teach most, after those that are ``done``."""
        size = checks.whole("size", size, 1, len(self.graph))
        return reviewed.most_telling(self.guesses, size, rng)


def _resolved(graph: Graph, scores: Array | None) -> str | None:
    """Why the pairs look as if rivals had been removed from them, or None."""
    for name, end in telling_ends(graph).items():
        contested = np.count_nonzero(end.counts() > 1)
        if contested < LEAST_CONTESTED:
            few = "no record" if contested == 0 else f"only {contested} of the records"
            return (
                f"{few} of file {name} {'has' if contested < 2 else 'have'} more than one "
                "candidate, as after a one-to-one resolution, and it is the rivals that show how "
                "often a pair is false"
            )
        if scores is not None and _only_ties_remain(end, scores):
            return (
                f"the rival candidates in file {name} nearly all have equal scores, as if each "
                "record had kept only its best, and it is the rivals that show how often a pair "
                "is false"
            )
    return None


def _only_ties_remain(end: End, scores: Array) -> bool:
    """Whether rivals tie nearly always, although the scores differ from record to record."""
    best, worst = -end.least(-scores), end.least(scores)
    contested = end.counts() > 1
    tied = np.mean(best[contested] == worst[contested])
    _, alike = np.unique(best[np.isfinite(best)], return_counts=True)
    by_chance = np.sum((alike / alike.sum()) ** 2)
    return bool(tied > _ONLY_TIES and by_chance < 0.5)


def reversed_scores(fit: LabelFree) -> str | None:
    """Why the scores look as if lower were better, or None."""
    view = next(iter(fit.counts_alone.by_file.values()))
    if len(fit.bins) == 1 or view.gain_by_reversing() < _CLEARLY_LIKELIER:
        return None
    return (
        "the pairs with the lower scores look like the true ones. If the score is a distance or a "
        "rank, pass lower_is_better=True"
    )


def tangled(w: Array) -> str | None:
    """Why even the right probabilities could not part the true pairs' table from the false pairs'.

    That is so where the matches are mostly in doubt, and few of the false pairs are surely false.
    """
    doubt = np.sum(w * (1 - w))
    # The shares of the information on each table that are missing for want of labels.
    of_the_true = doubt / w.sum()
    of_the_false = doubt / max(np.sum(1 - w), 1e-9)
    if of_the_true < 0.5 or of_the_true + of_the_false < _MOST_MISSING:
        return None
    return "the keys are so weak that nearly every record has several candidates that look alike"


def weak(fit: LabelFree) -> str | None:
    """Why the counts say too little of the number of matches, or None."""
    beliefs = fit.beliefs
    if (tangle := tangled(beliefs.probability)) is not None:
        return tangle

    matches, elasticity = beliefs.probability.sum(), _elasticity(fit)
    if elasticity > _GREATEST_ELASTICITY:
        return (
            "too many matches look like false pairs, as with weak keys or little overlap. If the "
            f"odds were twice what the model says, there would be {2**elasticity - 1:.0%} more "
            f"matches (at most {2**_GREATEST_ELASTICITY - 1:.0%} is accepted)"
        )
    moves = fit.calibration.deviations(lambda w: np.array([w.sum()]))
    margin = 2 * np.linalg.norm(moves) / matches
    if margin > _WIDEST_MARGIN:
        return (
            f"they fix the number of matches only to within {margin:.1%} "
            f"(at most {_WIDEST_MARGIN:.0%} is accepted), as when many lie among crowds of false "
            "pairs with the same low score"
        )
    return None


def _elasticity(fit: LabelFree) -> float:
    """Or a bound on it, where that is low enough: rivals can only hold each other back."""
    beliefs, w = fit.beliefs, fit.beliefs.probability
    if (without_rivals := w @ (1 - w) / w.sum()) <= _GREATEST_ELASTICITY:
        return float(without_rivals)
    # Both from the same messages, so that what is left of the propagation's own error cancels.
    matches, more = (
        fit.graph.beliefs(beliefs.log_odds + change, near=beliefs.nu).probability.sum()
        for change in (0, NUDGE)
    )
    return float(np.log(more / matches) / NUDGE)


def uncertain_low_scores(fit: LabelFree) -> str | None:
    """Why the number of matches depends too much on the form of the model, or None.

    Each doubt counts in full, however unlikely. Where the ceiling takes much away, the counts and
    the linker contradict each other, and what is left is not to be trusted either.
    """
    if len(fit.bins) == 1:
        return None
    matches = fit.beliefs.probability.sum()
    moves = [doubt.probability.sum() - matches for doubt in fit.doubts_of_the_model]
    margin = 2 * np.linalg.norm(moves) / matches
    if margin <= _WIDEST_MARGIN_OF_THE_MODEL:
        return None
    return (
        "many pairs with low scores could be matches, or coincidences between records that have "
        f"none. That leaves the number of matches in doubt by {margin:.0%} "
        f"(at most {_WIDEST_MARGIN_OF_THE_MODEL:.0%} is accepted)"
    )


def fragile(fit: LabelFree, links: Array) -> str | None:
    """Why the precision of the usual links depends on the form of the model, or None.

    The model errs by taking true matches for false neighbours. So the error is at most the share of
    the links that it doubts although no rival contradicts them.
    """
    if not len(links):
        return None
    precision = fit.beliefs.probability[links].mean()
    crude = fit.crude_probability[links].mean()
    if abs(precision - crude) <= PRECISION_ERROR:
        return None
    if_only_rivals_counted = fit.graph.beliefs(fit.beliefs.log_odds + _AS_GOOD_AS_CERTAIN)
    if if_only_rivals_counted.probability[links].mean() - precision <= PRECISION_ERROR:
        return None
    return (
        f"the precision of the links is {precision:.2f} by one form of the model and {crude:.2f} "
        "by another, as happens where the members of a household are each other's candidates"
    )
