"""What a review teaches, and the reviews that cannot be right."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linkcorr as lc
from benchmarks import populations
from benchmarks.labelled import Labelled, misallocated
from benchmarks.linkages import intervals
from benchmarks.reviews import judged

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A, B)
BLANK = PAIRS.review_sample(100)
SHEET = BLANK.assign(correct=BLANK.a == BLANK.b)


@pytest.fixture(scope="module")
def hard():
    linkage = populations.households(5000, np.random.default_rng(2), overlap=0.3)
    with pytest.raises(ValueError, match="cannot tell"):
        linkage.pairs.calibrate()
    return linkage


def test_the_sheet_shows_the_records_and_not_the_scores(hard):
    sheet = hard.pairs.review_sample(300, rng=1)
    assert (list(sheet)[:2], list(sheet)[-1], len(sheet)) == (["a", "b"], "correct", 300)
    assert not any("match" in column or "entity" in column for column in sheet)
    assert not sheet.duplicated(["a", "b"]).any()
    assert sheet.b_surname.tolist() == hard.b.surname[sheet.b].tolist()
    assert sheet.equals(hard.pairs.review_sample(300, rng=1))
    assert not sheet.equals(hard.pairs.review_sample(300, rng=2))
    score = hard.candidates.set_index(["a", "b"]).match_weight[zip(sheet.a, sheet.b, strict=True)]
    assert abs(np.corrcoef(score, np.arange(300))[0, 1]) < 0.2
    assert 0.2 < hard.is_match(sheet).mean() < 0.8
    assert hard.is_match(hard.candidates).mean() < 0.15


def test_a_sheet_can_hold_every_pair():
    few = lc.Pairs(IDS[:60], A, B)
    assert len(few.review_sample(60).drop_duplicates(["a", "b"])) == 60
    with pytest.raises(ValueError, match="at most 60"):
        few.review_sample(61)


def test_a_reviewed_pair_takes_its_answer():
    w = PAIRS.calibrate(SHEET).probability[zip(SHEET.a, SHEET.b, strict=True)].to_numpy()
    assert w[SHEET.correct].min() > 0.95
    assert np.median(w[~SHEET.correct]) < 0.05


def test_a_short_review_cannot_carry_a_hard_linkage(hard):
    with pytest.raises(ValueError, match="20 answers, and at least 30"):
        hard.pairs.calibrate(hard.reviewed(hard.pairs.review_sample(20)))


def by_bands(linkage):
    band = pd.cut(linkage.candidates.match_weight, [-np.inf, -8, -4, 0, 4, np.inf])
    return linkage.candidates.groupby(band, observed=True).sample(60, random_state=0)[["a", "b"]]


@pytest.mark.parametrize(
    "draw",
    [
        lambda x: x.pairs.review_sample(),
        by_bands,
        lambda x: x.pairs.select("all").audit_sample(300),
    ],
)
def test_any_honest_sample_makes_a_hard_linkage_usable(hard, draw):
    matches = hard.pairs.calibrate(hard.reviewed(draw(hard)))
    assert matches.quality().precision == pytest.approx(
        hard.is_match(hard.naive_links).mean(), abs=0.02
    )
    truth = hard.table(hard.found_matches, "education", "income")
    assert intervals(matches.correct("education", "income"), truth)["coverage"] >= 0.8


def test_the_doubt_of_a_review_is_of_the_right_size(hard):
    z, links = [], hard.pairs.select("one_to_one")
    recall = hard.is_match(hard.naive_links).sum() / len(hard.found_matches)
    for seed in range(24):
        sheet = hard.reviewed(hard.pairs.review_sample(150, rng=seed))
        quality = hard.pairs.calibrate(sheet).quality(links)
        z.append((quality.recall - recall) / quality.se["recall"])
    assert 0.5 < np.sqrt(np.mean(np.square(z))) < 1.8


def test_resolved_links_with_no_scores_are_corrected_by_a_review():
    rng = np.random.default_rng(3)
    survey = populations.survey_and_register(populations.population(20_000, rng), 4000, rng)
    resolved = replace(survey, candidates=survey.naive_links)
    matches = resolved.pairs.calibrate(resolved.reviewed(resolved.pairs.review_sample(600)))
    result, truth = (
        matches.correct("education", "job"),
        resolved.table(resolved.found_matches, "education", "job"),
    )
    assert misallocated(result.table.to_numpy(), truth) < 0.8 * misallocated(
        result.observed.to_numpy(), truth
    )
    assert intervals(result, truth)["coverage"] >= 0.8


def matches_within(matches):
    total = matches.correct("education", "income").sum_over("education", "income")
    return [limit.iloc[0, 0] for limit in total.conf_int()]


@given(st.lists(st.integers(1, 60), min_size=2, max_size=3), st.integers(0, 99), st.booleans())
@settings(max_examples=8, deadline=None, derandomize=True)
def test_no_round_repeats_a_pair(sizes, seed, answered):
    sheets = []
    for size in sizes:
        sheet = PAIRS.review_sample(size, done=sheets or None, rng=seed)
        sheets.append(sheet.assign(correct=sheet.a == sheet.b) if answered else sheet)
    assert len(pd.concat(sheets).drop_duplicates(["a", "b"])) == sum(sizes)


def test_the_answers_steer_the_next_round(hard):
    first = hard.pairs.review_sample(100)
    with_answers, without = (
        hard.pairs.review_sample(100, done=x, rng=1) for x in (hard.reviewed(first), first)
    )
    assert len(with_answers.merge(without, on=["a", "b"])) < 50


def weighted_by(weights, seed=0, *, with_levels=True):
    """Three fields agree for nine true pairs in ten. The linker gives them these weights."""
    rng, n = np.random.default_rng(seed), 3000
    columns = {"education": np.arange(n) % 2, "income": np.arange(n) % 3}
    files = [pd.DataFrame({"entity": np.arange(n) + start, **columns}) for start in (0, 1000)]
    ids = np.unique(np.c_[rng.integers(n, size=(2, 9000)), [np.r_[1000:n], np.r_[:2000]]], axis=1)
    agree = rng.random((3, ids.shape[1])) < np.where(ids[0] == ids[1] + 1000, 0.9, 0.1)
    scored = pd.DataFrame({"a": ids[0], "b": ids[1], "match_weight": weights @ agree - 4})
    levels = {f"gamma_{k}": 1 * agree[k] for k in range(3)} if with_levels else {}
    return Labelled(scored.assign(**levels), *files, ())


def test_a_linker_that_failed_to_converge_needs_a_review():
    assert judged(sound := weighted_by([3, 3, 3]), sound.pairs.calibrate())["error"] < 0.05
    with pytest.raises(lc.NeedsReview, match="not to have converged"):
        weighted_by([4, 3, -1]).pairs.calibrate()


def test_with_few_scores_a_review_s_limits_hold_the_truth():
    linkages = [weighted_by([4, 3, -1], seed) for seed in range(10)]
    judgements = [judged(x, x.pairs.calibrate(x.rounds(0))) for x in linkages]
    assert pd.DataFrame(judgements)[["precision", "recall"]].mean(axis=None) >= 0.8


def test_the_levels_tell_what_the_linker_ignored():
    errors = []
    for with_levels in (False, True):
        linkage = weighted_by([5, 2, 0], with_levels=with_levels)
        w = linkage.pairs.calibrate(linkage.rounds(0)).probability
        errors.append(np.mean((w - linkage.is_match(linkage.candidates)) ** 2))
    assert errors[1] < 0.7 * errors[0]


def with_matches_among_the_low_scores(share, rng):
    """A share of 1,000 true pairs is scored like the 40,000 false ones. Both files have 1,500."""
    files = (pd.DataFrame({"entity": np.arange(1500) + x}, np.arange(1500) + x) for x in (0, 500))
    true, false = np.tile(np.arange(500, 1500), (2, 1)), rng.integers(1500, size=(2, 40_000))
    a, b = np.hstack([true, false + np.array([[0], [500]])])
    score = rng.normal(size=len(a)) + 6 * (np.arange(len(a)) < 1000 * (1 - share))
    pairs = pd.DataFrame({"a": a, "b": b, "match_weight": score}).drop_duplicates(["a", "b"])
    return Labelled(pairs, *files, ())


def test_matches_that_no_review_can_find_are_not_taken_for_absent():
    linkage = with_matches_among_the_low_scores(0.05, np.random.default_rng(0))
    odds = (50 + 950 * np.exp(6 * linkage.candidates.match_weight - 18)) / 40_000
    pairs = linkage.candidates.assign(
        match_weight=np.log2(odds), match_probability=odds / (1 + odds)
    )
    linkage = replace(linkage, candidates=pairs)
    reviews = [judged(linkage, linkage.pairs.calibrate(linkage.rounds(x))) for x in range(3)]
    assert np.mean([review["error"] for review in reviews]) < 0.025  # half of those matches
    assert all(review["recall"] for review in reviews)


def test_a_review_finds_the_rare_agreement_that_the_linker_gave_no_weight():
    rng = np.random.default_rng(1)
    linkage = with_matches_among_the_low_scores(0.3, rng)
    pairs = linkage.candidates
    agrees = rng.random(len(pairs)) < np.where(pairs.a == pairs.b, 0.3, 0.0005)
    linkage = replace(linkage, candidates=pairs.assign(gamma_code=agrees.astype(int)))
    low = pairs[agrees & (pairs.match_weight < 2)]
    reviews = [linkage.pairs.calibrate(linkage.rounds(seed)) for seed in range(3)]
    found = [x.probability[pd.MultiIndex.from_frame(low[["a", "b"]])].mean() for x in reviews]
    assert np.mean(found) == pytest.approx(linkage.is_match(low).mean(), abs=0.15)


def test_the_limits_of_links_that_are_all_correct_reach_one():
    linkage = with_matches_among_the_low_scores(0, np.random.default_rng(2))
    best = linkage.candidates.nlargest(500, "match_weight")
    quality = linkage.pairs.calibrate(linkage.rounds(0)).quality(best[["a", "b"]])
    assert linkage.is_match(best).all()
    assert quality.to_frame().high["precision"] == 1 > quality.precision


def test_the_gain_from_another_hundred_answers_is_as_promised(hard):
    promised, gained = [], []
    for seed in range(4):
        sheets = hard.rounds(seed)
        before, after = (
            re.findall(
                r"([\d.]+)%\. Another .*? ([\d.]+)%", hard.pairs.calibrate(x).summary(), re.S
            )
            for x in (sheets[:2], sheets)
        )
        promised.append(float(before[0][1]) / float(before[0][0]))
        gained.append(float(after[0][0]) / float(before[0][0]))
    assert max(promised) < 1
    assert np.mean(gained) == pytest.approx(np.mean(promised), abs=0.2)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda x: ~x, "inverted"),
        (lambda x: x.shift(), "its own row"),
        (lambda x: x.where(x), "every answer of the review is yes"),
        (lambda x: x.mask(x), "every answer of the review is no"),
    ],
)
def test_a_review_that_cannot_be_right_is_refused(hard, spoil, cause):
    sheet = hard.reviewed(hard.pairs.review_sample(300))
    with pytest.raises(ValueError, match=cause) as refusal:
        hard.pairs.calibrate(sheet.assign(correct=spoil(sheet.correct)))
    assert not isinstance(refusal.value, lc.NeedsReview)


def test_an_inverted_review_of_households_is_never_accepted():
    linkage = populations.households(2500, np.random.default_rng(2), overlap=0.3)
    for seed in range(6):
        sheet = pd.concat(linkage.rounds(seed), ignore_index=True)
        with pytest.raises(ValueError, match="inverted"):
            linkage.pairs.calibrate(sheet.assign(correct=~sheet.correct))


def test_a_strict_reviewer_widens_the_limits_to_what_the_pairs_alone_say(tmp_path):
    linkage = weighted_by([3, 3, 3])
    sheet = linkage.reviewed(linkage.pairs.review_sample(300))
    weight = sheet[["a", "b"]].merge(linkage.candidates).match_weight
    matches = linkage.pairs.calibrate(sheet.assign(correct=sheet.correct & (weight > 2)))
    assert judged(linkage, matches)["error"] > 0.1
    assert matches_within(matches)[1] > len(linkage.found_matches)
    assert "but the pairs alone give" in " ".join(matches.summary().split())
    matches.save(tmp_path / "saved.linkcorr")
    loaded = lc.load(tmp_path / "saved.linkcorr", linkage.pairs.a, linkage.pairs.b)
    assert matches_within(loaded) == pytest.approx(matches_within(matches), rel=1e-3)
    assert "but the pairs" not in " ".join(linkage.pairs.calibrate(sheet).summary().split())


def resolved_links(size):
    file = pd.DataFrame(index=range(size))
    return lc.Pairs(pd.MultiIndex.from_arrays([file.index] * 2, names=["a", "b"]), file, file)


@pytest.mark.parametrize("size", [60, 5000])
def test_resolved_links_may_all_be_correct(size):
    pairs = resolved_links(5000)
    matches = pairs.calibrate(pairs.review_sample(size).assign(correct=True))
    assert matches.quality().precision > 1 - 1 / size


@pytest.mark.parametrize("precision", [0.9, 0.97])
def test_a_few_noes_among_resolved_links_are_not_all_taken_for_slips(precision):
    pairs = resolved_links(2000)
    sheet = pairs.review_sample(300).assign(correct=np.arange(300) < 300 * precision)
    estimate = pairs.calibrate(sheet).quality().to_frame().loc["precision"]
    assert estimate.iloc[0] == pytest.approx(precision, abs=0.015)
    assert precision - 0.1 < estimate.low < precision < estimate.high


def test_a_linker_that_ranks_badly_does_not_make_duplicates():
    linkages = [weighted_by([4, 3, -1], seed) for seed in range(4)]
    assert not any("duplicates" in x.pairs.calibrate(x.rounds(0)).summary() for x in linkages)


@pytest.mark.parametrize("seed", range(3))
def test_a_hurried_review_is_not_refused(hard, seed):
    assert judged(hard, hard.pairs.calibrate(hard.rounds(seed, wrong=0.03)))["error"] < 0.1


def test_undecided_pairs_widen_the_intervals_by_what_they_hide(hard):
    sheet = hard.reviewed(hard.pairs.review_sample(300))
    hidden = sheet.correct & (np.arange(300) % 4 > 0)
    blank = sheet.assign(correct=sheet.correct.mask(hidden))
    low, high = matches_within(hard.pairs.calibrate(blank))
    assert low < len(hard.found_matches) < high
    assert matches_within(hard.pairs.calibrate(sheet[~hidden]))[1] < len(hard.found_matches)


def test_disagreement_is_reported_and_makes_an_answer_count_for_less():
    first = SHEET.assign(reviewer="first")
    torn = np.arange(100) < 5
    doubts = []
    for correct in (SHEET.correct, SHEET.correct ^ torn):
        matches = PAIRS.calibrate([first, SHEET.assign(correct=correct, reviewer="second")[:60]])
        w = matches.probability[zip(SHEET.a, SHEET.b, strict=True)].to_numpy()[60:]
        doubts.append(np.abs(w - SHEET.correct[60:]).mean())
    assert "disagreed on 5 of the 60 pairs" in " ".join(matches.summary().split())
    assert doubts[1] > 3 * doubts[0]
