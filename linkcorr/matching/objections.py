"""Reasons not to trust a calibration. Each function gives one as a clause, or None.

With no labels, the model learns how often a candidate is false from the records that have several.
So there must be such records; the answer must rest on the counts, and not on the odds that the
model gave them; and it must survive a change of the model.

A review must be likelier with few wrong answers than with many. Either way, the pairs must not be
far likelier if a file has episodes.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc, betaln

from linkcorr.common.checks import Array
from linkcorr.common.ends import OTHER, End, Side
from linkcorr.matching.answers import Review
from linkcorr.matching.calibration import Alternative, Calibration, margin_of_the_matches
from linkcorr.matching.duplicates import MOST_COPIES, Duplicates, may_have_copies
from linkcorr.matching.graph import Graph
from linkcorr.matching.label_free import LabelFree
from linkcorr.matching.perturbation import NUDGE
from linkcorr.matching.reviewed import CAREFUL, HURRIED, LIKELIER, Reviewed
from linkcorr.matching.views import telling_ends

_LEAST_CONTESTED = 10
"""Records with rival candidates. Fewer may be what a resolution to one link each left over."""

_ONLY_TIES = 0.95
"""The share of the records with rivals at which all the rivals have one score."""

_ENOUGH_PAIRS = 20_000
"""The pairs that are enough to read the linker's weights from."""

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
"""The share of the information on a table's association that may be missing; see `tangled`."""

_CLEARLY_LIKELIER = 10
"""In log-likelihood."""

_CARELESS = 0.15
"""A share of wrong answers at which a review is of no use."""

_FEW_BLANKS = 0.1
"""As a share of the pairs that were shown."""


def resolved(graph: Graph, scores: Array | None) -> str | None:
    """Why the pairs look as if rivals had been removed from them, or None."""
    for name, end in telling_ends(graph).items():
        contested = np.count_nonzero(end.counts() > 1)
        if contested < _LEAST_CONTESTED:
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
    if np.mean(best[contested] == worst[contested]) <= _ONLY_TIES:
        return False
    _, alike = np.unique(best[np.isfinite(best)], return_counts=True)
    by_chance = np.sum((alike / alike.sum()) ** 2)
    return bool(by_chance < 0.5)


def reversed_scores(fit: LabelFree) -> str | None:
    """Why the scores look as if lower were better, or None."""
    view = next(iter(fit.crude_views.by_file.values()))
    if not fit.bins.scored or view.gain_by_reversing() < _CLEARLY_LIKELIER:
        return None
    return (
        "the pairs with the lower scores look like the true ones. If the score is a distance or a "
        "rank, pass lower_is_better=True"
    )


def unconverged(scores: Array | None, levels: Sequence[Array]) -> str | None:
    """Why the linker's EM seems to have found some other class than the matches, or None.

    The weight of each level of each field is read from the scores by least squares.
    """
    if scores is None or not levels:
        return None
    some = np.flatnonzero(np.isfinite(scores))[:: len(scores) // _ENOUGH_PAIRS + 1]
    is_level = [np.unique(level[some]) == level[some, None] for level in levels]
    weights = np.linalg.lstsq(np.hstack(is_level), scores[some])[0]
    noticeable = scores[some].std() / 10
    for of_a_field in np.split(weights, np.cumsum([x.shape[1] for x in is_level])[:-1]):
        if len(of_a_field) > 1 and of_a_field[-1] < of_a_field[:-1].min() - noticeable:
            return (
                "the linker's estimation seems not to have converged, since agreement on one of "
                "the fields lowers its score"
            )
    return None


def tangled(w: Array) -> str | None:
    """Why even the right probabilities could not part the true pairs' table from the false pairs'.

    That is so where the matches are mostly in doubt, and few of the false pairs are surely false.
    """
    variance = np.sum(w * (1 - w))
    # The shares of the information on each table that are missing for want of labels.
    of_the_true = variance / w.sum()
    of_the_false = variance / max(np.sum(1 - w), 1e-9)
    if of_the_true < 0.5 or of_the_true + of_the_false < _MOST_MISSING:
        return None
    return "the keys are so weak that nearly every record has several candidates that look alike"


def weak(fit: LabelFree) -> str | None:
    """Why the counts say too little of the number of matches, or None."""
    if MOST_COPIES in fit.duplicates.copies.values():
        return "many rivals may be duplicates, or else episodes, for which there is many="
    if (tangle := tangled(fit.probability)) is not None:
        return tangle

    elasticity = (
        np.log(fit.perturbation.moved(NUDGE).sum(dtype=float) / fit.probability.sum()) / NUDGE
    )
    if elasticity > _GREATEST_ELASTICITY:
        return (
            "too many matches look like false pairs, as with weak keys or little overlap. If the "
            f"odds were twice what the model says, there would be {2**elasticity - 1:.0%} more "
            f"matches (at most {2**_GREATEST_ELASTICITY - 1:.0%} is accepted)"
        )
    margin = margin_of_the_matches(fit.probability, fit.calibration.alternatives)
    if margin > _WIDEST_MARGIN:
        return (
            f"they fix the number of matches only to within {margin:.1%} "
            f"(at most {_WIDEST_MARGIN:.0%} is accepted), as when many lie among crowds of false "
            "pairs with the same low score"
        )
    return None


def uncertain_low_scores(fit: LabelFree) -> str | None:
    """Why the number of matches depends too much on the form of the model, or None.

    Each doubt counts in full, however unlikely. Where the ceiling takes much away, the counts and
    the linker contradict each other, and what is left is not to be trusted either.
    """
    if not fit.bins.scored:
        return None
    in_full = (Alternative(doubt.probability, distance=1) for doubt in fit.doubts_of_the_model)
    margin = margin_of_the_matches(fit.probability, in_full)
    if margin <= _WIDEST_MARGIN_OF_THE_MODEL:
        return None
    return (
        "many pairs with low scores could be matches, or coincidences between records that have "
        f"none. That leaves the number of matches in doubt by {margin:.0%} "
        f"(at most {_WIDEST_MARGIN_OF_THE_MODEL:.0%} is accepted)"
    )


def fragile(fit: LabelFree) -> str | None:
    """Why the precision of the usual links depends on the form of the model, or None.

    The model errs by taking true matches for false neighbours. So the error is at most the share of
    the links that it doubts although no rival contradicts them.
    """
    links = fit.duplicates.usual_links
    if not len(links):
        return None
    precision, crude = fit.probability[links].mean(), fit.crudely_correct / len(links)
    if abs(precision - crude) <= PRECISION_ERROR:
        return None
    if_only_rivals_counted = fit.graph.beliefs(fit.log_odds + _AS_GOOD_AS_CERTAIN)
    if if_only_rivals_counted.probability[links].mean() - precision <= PRECISION_ERROR:
        return None
    return (
        f"the precision of the links is {precision:.2f} by one form of the model and {crude:.2f} "
        "by another, as happens where the members of a household are each other's candidates"
    )


def episodes(duplicates: Duplicates) -> str | None:
    """Why the pairs look as if one file had a record for each episode, or None."""
    if duplicates.episodes is None:
        return None
    return _has_episodes(duplicates.episodes, "too many rivals are linked to nobody else")


def _has_episodes(side: Side, sign: str) -> str:
    other = OTHER[side]
    return (
        f"file {side} seems to have several records for each person ({sign}), so that a record of "
        f"file {other} can have several matches. If those are episodes, such as visits or jobs, "
        f'pass many="{other}". If they are duplicates, remove them before linking'
    )


def one_sided(review: Review) -> str | None:
    """Why the blanks look like the answer that was never typed, or None."""
    blank = ~review.answered
    if blank.mean() <= _FEW_BLANKS or (review.yes.any() and review.no.any()):
        return None
    typed, missing = ("yes", "no") if review.yes.any() else ("no", "yes")
    return (
        f"every answer of the review is {typed}, and {blank.sum():,} of its {len(blank):,} pairs "
        f"are blank. A blank means undecided, so write {missing} where that is meant"
    )


def to_the_review(reviewed: Reviewed) -> str | None:
    """Why the answers are far likelier if a file has episodes, or if the review is a bad one."""
    sign, if_bad = max(_evidence_of_bad_reviews(reviewed).items(), key=lambda item: item[1])
    evidence = {x: reviewed.evidence_of_episodes(x) for x in may_have_copies(reviewed.graph)}
    side, if_episodes = max(evidence.items(), key=lambda item: item[1])
    if if_episodes > max(reviewed.evidence + _CLEARLY_LIKELIER, if_bad - LIKELIER):
        return _has_episodes(side, "the review says yes to too many rivals")
    if reviewed.duplicates.episodes is None and if_bad > reviewed.evidence + LIKELIER:
        return (
            f"the review contradicts the scores: {sign}. Check that yes or 1 means a match, that "
            "every answer stands on its own row, as it may not after pasting or sorting, and that "
            "a higher score is a better one"
        )
    return episodes(reviewed.duplicates)


def far_from(fit: LabelFree, reviewed: Calibration) -> str | None:
    """A remark that a review and the fit with no labels cannot both be right, or None."""
    by_review, alone = reviewed.probability.sum(), fit.probability.sum()
    margin = margin_of_the_matches(reviewed.probability, reviewed.alternatives)
    if abs(alone / by_review - 1) <= np.hypot(margin, _WIDEST_MARGIN_OF_THE_MODEL):
        return None
    return (
        f"The review gives {by_review:,.0f} matches, but the pairs alone give {alone:,.0f}. The "
        "intervals allow for both. Check that the reviewer was neither too strict with true pairs "
        "that look imperfect, nor too lenient."
    )


def _evidence_of_bad_reviews(reviewed: Reviewed) -> dict[str, float]:
    """The log of the answers' marginal likelihood, by what could have gone wrong."""
    near, best, review = reviewed.neighbourhood, reviewed.best, reviewed.review
    yes, no = review.yes.sum(), review.no.sum()
    careless = near.fit(best.guess, _CARELESS, like=best)
    evidence = {
        "too many of its answers would have to be wrong": careless.evidence,
        "its answers do not depend on how alike the records are": _if_unrelated(yes, no),
    }
    if yes and no:
        inverted = (near.fit(guess, 1 - HURRIED).evidence for guess in reviewed.firsts)
        evidence["its answers look inverted"] = max(inverted)
    return evidence


def _if_unrelated(yes: int, no: int) -> float:
    """Every answer is yes with one chance, which is uniform as far as slips leave room for it."""
    few, many = sorted((yes + 1, no + 1))  # in this order the difference keeps its digits
    within = betainc(many, few, 1 - CAREFUL) - betainc(many, few, CAREFUL)
    with np.errstate(divide="ignore"):
        return float(betaln(many, few) + np.log(within))
