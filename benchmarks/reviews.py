"""How well a review counts the matches, and what becomes of spoilt linkages and reviews."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import linkcorr as lc
from benchmarks.groups import groups
from benchmarks.labelled import ROUND, ROUNDS, Labelled
from benchmarks.linkages import REVIEWS, WRONG_ANSWERS
from benchmarks.pages import write_table
from linkcorr.common.ends import Side

IN_ROUNDS, AT_ONCE = f"{ROUNDS} rounds of {ROUND}", f"{ROUNDS * ROUND} at once"
HURRIED = f"{IN_ROUNDS}, with {WRONG_ANSWERS:.0%} of the answers wrong"

VERDICTS = ["right", "refused for it", "refused otherwise", "wrong"]

_NO_CAUSE = "duplicates are to be answered"


def judged(linkage: Labelled, matches: lc.Matches) -> dict[str, float]:
    """Against the truth, in which a person counts once."""
    people = linkage.a.entity[linkage.found_matches.a].nunique()
    correct = linkage.a.entity[linkage.naive_links.a][linkage.is_match(linkage.naive_links)]
    truth = {
        "precision": len(correct) / len(linkage.naive_links),
        "recall": correct.nunique() / people,
    }
    quality = matches.quality().to_frame()
    return {
        "error": abs(np.log(matches.probability.sum() / people)),
        **{name: float(quality.low[name] <= x <= quality.high[name]) for name, x in truth.items()},
    }


def honest_reviews(linkage: Labelled) -> Iterator[dict[str, object]]:
    """A record for each way of reviewing, and each seed."""
    for seed in range(REVIEWS):
        reviews = {
            IN_ROUNDS: linkage.rounds(seed),
            HURRIED: linkage.rounds(seed, WRONG_ANSWERS),
            AT_ONCE: [linkage.reviewed(linkage.pairs.review_sample(ROUNDS * ROUND, rng=seed))],
        }
        for name, sheets in reviews.items():
            try:
                yield {"review": name, **judged(linkage, linkage.pairs.calibrate(sheets))}
            except ValueError as refusal:
                print(f"  refused: {refusal}")
                yield {"review": name}


def counting(scored: pd.DataFrame) -> pd.Series:
    """The measures of some records of `honest_reviews`."""
    return pd.Series(
        {
            "error in the number of matches": scored.error.mean(),
            "in the worst linkage": scored.groupby("linkage").error.mean().max(),
            "in the worst review": scored.error.max(),
            "coverage of precision": scored.precision.mean(),
            "coverage of recall": scored.recall.mean(),
            "refused": f"{scored.error.isna().sum()} of {len(scored)}",
        }
    )


def with_copies(linkage: Labelled, side: Side, rate: float, rng: np.random.Generator) -> Labelled:
    """Each record of one file gets a Poisson number of copies, with the pairs that it has."""
    file, pairs = getattr(linkage, side), linkage.candidates
    originals = file.index.repeat(rng.poisson(rate, len(file)))
    copies = pd.Series(file.index.max() + 1 + np.arange(len(originals)), originals, name="copy")
    copied = pairs.merge(copies, left_on=side, right_index=True)
    copied[side] = copied.pop("copy")
    longer = pd.concat([file, file.loc[originals].set_axis(pd.Index(copies, name=file.index.name))])
    candidates = pd.concat([pairs, copied], ignore_index=True)
    return replace(linkage, candidates=candidates, **{side: longer})


class Spoilt(NamedTuple):
    """A linkage, a way to come by its review, and the words by which a refusal names the cause."""

    linkage: Labelled
    review: Callable[[], list[pd.DataFrame] | None]
    cause: str = _NO_CAUSE


def spoilt(linkage: Labelled, seed: int) -> Iterator[tuple[str, Spoilt]]:
    """The linkage, or its review, spoilt in each way."""
    rng = np.random.default_rng(seed)

    def reviewed(other: Labelled, cause: str = _NO_CAUSE) -> Spoilt:
        return Spoilt(other, lambda: other.rounds(seed), cause)

    in_one = with_copies(linkage, "b", 0.05, rng)
    in_both = with_copies(with_copies(linkage, "a", 0.02, rng), "b", 0.02, rng)
    for name, other in (("5% duplicates in one file", in_one), ("2% in both", in_both)):
        yield name, reviewed(other)
        if _answers_alone(linkage):
            yield f"{name}, with no review", Spoilt(other, lambda: None)
    episodes = with_copies(linkage, "b", 1, rng)
    yield "episodes", reviewed(episodes, 'many="a"')
    yield "episodes, on the wrong side", reviewed(replace(episodes, many="b"), 'many="a"')
    unnamed = linkage.candidates[["a", "b", "match_weight"]].set_axis(["a", "b", "fit"], axis=1)
    yield "a score that is not named", reviewed(replace(linkage, candidates=unnamed), "score=")

    sheet = linkage.reviewed(linkage.pairs.review_sample(ROUNDS * ROUND, rng=seed))
    weights = linkage.candidates.set_index(["a", "b"]).match_weight
    weight = weights[pd.MultiIndex.from_frame(sheet[["a", "b"]])].to_numpy()
    hard = sheet.correct & (weight < np.median(weight[sheet.correct]))
    answers = {
        "the harder half of the true pairs blank": (sheet.correct.mask(hard), "blank"),
        "only the yeses typed": (sheet.correct.where(sheet.correct), "blank"),
        "answers inverted": (~sheet.correct, "inverted"),
        "answers one row off": (sheet.correct.shift(), "own row"),
    }
    for name, (correct, cause) in answers.items():
        yield name, Spoilt(linkage, [sheet.assign(correct=correct)].copy, cause)


def _answers_alone(linkage: Labelled) -> bool:
    try:
        linkage.pairs.calibrate()
    except lc.NeedsReview:
        return False
    return True


def verdict(case: Spoilt) -> str:
    """Whether the limits of precision and recall both hold the truth, or the kind of refusal."""
    try:
        judgement = judged(case.linkage, case.linkage.pairs.calibrate(case.review()))
    except ValueError as refusal:
        return "refused for it" if case.cause in str(refusal) else "refused otherwise"
    return "right" if judgement["precision"] and judgement["recall"] else "wrong"


def measure(page: Path, folder: Path | None) -> None:
    """Write the tables ``counting`` and ``spoilt``."""
    honest, verdicts = [], []
    for group, linkages in groups(folder).items():
        for seed, (name, linkage) in enumerate(linkages.items()):
            honest += [{"linkages": group, "linkage": name, **x} for x in honest_reviews(linkage)]
            verdicts += [(group, how, verdict(case)) for how, case in spoilt(linkage, seed)]
    by_review = pd.DataFrame(honest).groupby(["linkages", "review"], sort=False)
    write_table(page, "counting", by_review.apply(counting, include_groups=False), "{:.3f}")
    cases = pd.DataFrame(verdicts, columns=["linkages", "spoilt by", "verdict"])
    counts = pd.get_dummies(cases.set_index(["linkages", "spoilt by"]).verdict)
    counts = counts.reindex(columns=VERDICTS, fill_value=False)
    write_table(page, "spoilt", counts.groupby(level=[0, 1], sort=False).sum(), "{:.0f}")
