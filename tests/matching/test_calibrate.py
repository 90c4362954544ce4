"""Probabilities with no labels: right, or refused with the cause."""

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
from benchmarks import linkages, populations
from benchmarks.labelled import Labelled
from benchmarks.reviews import judged
from linkcorr.matching.objections import PRECISION_ERROR, fragile

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
TRUE = (IDS.id_a == IDS.id_b).to_numpy()


def scored(separation, seed=0):
    return IDS.assign(score=separation * TRUE + np.random.default_rng(seed).normal(size=len(IDS)))


def on_keys(key_a, key_b, rng):
    a, b = (pd.DataFrame({"entity": np.arange(len(key)), "key": key}) for key in (key_a, key_b))
    return populations.joined(a, b, (), rng)


@pytest.fixture(scope="module")
def households():
    return populations.households(6000, np.random.default_rng(0), overlap=0.9)


@pytest.mark.parametrize("separation", [0, 1, 4])
def test_probabilities_are_calibrated_however_much_the_score_says(separation):
    pairs = lc.Pairs(scored(separation), A, B)
    w = pairs.calibrate().probability
    true = w.index.get_level_values("a") == w.index.get_level_values("b")
    for _, band in pd.DataFrame({"w": w, "true": true}).groupby(np.digitize(w, [0.2, 0.6, 0.9])):
        spread = np.sqrt((band.w * (1 - band.w)).sum())
        assert abs(band.w.sum() - band.true.sum()) < 4 * spread + 3
    assert max(w.groupby("a").sum().max(), w.groupby("b").sum().max()) < 1.01


def test_only_the_order_of_the_scores_counts_and_not_that_of_the_pairs():
    frame = scored(2)
    other = frame.assign(score=np.exp(frame.score)).sample(frac=1, random_state=1)
    first, second = (lc.Pairs(x, A, B).calibrate() for x in (frame, other))
    pd.testing.assert_series_equal(first.probability, second.probability, check_exact=True)
    tables = (x.correct("education", "income").to_frame() for x in (first, second))
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_swapping_the_files_gives_the_same_probabilities():
    frame = scored(2)
    forwards = lc.Pairs(frame, A, B).calibrate().probability
    backwards = lc.Pairs(frame, B, A).calibrate().probability.swaplevel()
    # The propagation starts at one end, and stops once its messages move by under 0.005.
    np.testing.assert_allclose(backwards[forwards.index], forwards, atol=0.005)


def test_a_household_linkage_is_answered_well_with_labels_and_without(households):
    scores = linkages.scores(households, reviews=8)
    for route in (linkages.NO_LABELS, linkages.REVIEWED, linkages.HURRIED):
        rows = scores[scores.route == route]
        assert len(rows)
        assert not rows.harmed.any()
        assert rows["precision error"].max() < 0.03
    # One review in twenty misjudges the number of matches, and then most cells miss together.
    assert scores[scores.route == linkages.REVIEWED].coverage.mean() >= 0.9
    assert scores[scores.route == linkages.LINKER].harmed.any()  # so the measure can fail


def test_quality_holds_the_truth_and_falls_with_the_threshold(households):
    matches = households.pairs.calibrate(households.reviewed(households.pairs.review_sample()))
    links = households.pairs.select("all")
    correct = households.is_match(links.index.to_frame()).sum()
    truth = np.array([correct / len(links), correct / len(households.found_matches)])
    quality = matches.quality(links)
    low, high = quality.conf_int(0.99)
    assert ((low <= truth) & (truth <= high) & (high - low < 0.1)).all()
    for same in (links.index, links.index.to_frame()):
        pd.testing.assert_frame_equal(matches.quality(same).to_frame(), quality.to_frame())

    curve = matches.to_frame()
    assert curve.recall.is_monotonic_increasing
    assert curve.links.iloc[-1] == len(households.pairs)
    threshold, point = curve.index[20], curve.iloc[20]
    above = households.candidates.query(
        "match_weight >= @threshold", local_dict={"threshold": threshold}
    )
    alone = matches.quality(above).to_frame()
    assert (point.precision, point.recall) == pytest.approx(tuple(alone.estimate))
    assert point.recall_high == pytest.approx(alone.high["recall"], abs=0.002)
    assert [line.get_label() for line in matches.plot().axes[0].lines] == ["precision", "recall"]


def test_links_that_are_not_candidates_cannot_be_judged():
    with pytest.raises(ValueError, match=r"1 of the links are not among .* \(1, 2\)"):
        lc.Pairs(IDS, A, B).calibrate().quality(pd.MultiIndex.from_tuples([(1, 1), (1, 2)]))


def test_a_person_can_have_several_episodes():
    rng = np.random.default_rng(1)
    linkage = populations.episodes_and_persons(populations.population(20_000, rng), rng)
    matches = linkage.pairs.calibrate(many="b")
    assert matches.probability.sum() == pytest.approx(len(linkage.found_matches), rel=0.02)
    assert matches.probability.groupby("b").sum().max() > 2
    admitted = matches.correct(lc.MATCHED, "job").table.loc["matched"]
    truth = linkage.b.job[linkage.found_matches.b.unique()].value_counts()[admitted.index]
    np.testing.assert_allclose(admitted, truth, rtol=0.15)


def assert_refused_everywhere(pairs, reason):
    for call in (pairs.calibrate, pairs.estimate_errors, lambda: pairs.select("all").q):
        with pytest.raises(ValueError, match=f"{reason}.*review_sample"):
            call()


@pytest.mark.parametrize("ties", [0, 1, 5])
def test_a_resolved_file_with_a_few_ties_left_is_refused(ties):
    links = lc.Pairs(IDS, A, B).select("one_to_one").index.to_frame(index=False)
    links.columns = IDS.columns
    left = pd.concat([links, IDS]).drop_duplicates()[: len(links) + ties]
    assert_refused_everywhere(lc.Pairs(left, A, B), "one-to-one resolution")


def test_a_file_with_each_record_s_best_and_its_ties_is_refused():
    frame = scored(1).round({"score": 0})
    best = frame[frame.score == frame.groupby("id_a").score.transform("max")]
    assert best.id_a.duplicated().sum() > 50
    assert_refused_everywhere(lc.Pairs(best, A, B), "equal scores")


def test_a_distance_that_is_passed_as_a_score_is_refused():
    assert_refused_everywhere(lc.Pairs(scored(-3), A, B), "lower_is_better")
    lc.Pairs(scored(-3), A, B, score="score", lower_is_better=True).calibrate()


@pytest.mark.parametrize(
    ("overlap", "reason"), [(0.15, "only to within"), (0.5, "or coincidences")]
)
def test_households_that_overlap_little_are_refused(overlap, reason):
    linkage = populations.households(5000, np.random.default_rng(2), overlap=overlap)
    assert_refused_everywhere(linkage.pairs, f"cannot tell.*{reason}")


def test_a_precision_that_depends_on_the_form_of_the_model_is_objected_to(households):
    little_overlap = populations.households(5000, np.random.default_rng(2), overlap=0.15)
    assert "by one form of the model" in fragile(little_overlap.pairs._calibrator().fit)
    assert fragile(households.pairs._calibrator().fit) is None


@pytest.mark.parametrize("overlap", [0.7, 0.9])
def test_households_that_overlap_much_have_their_matches_counted(overlap):
    linkage = populations.households(5000, np.random.default_rng(0), overlap=overlap)
    matches = linkage.pairs.calibrate()
    assert judged(linkage, matches)["recall"]
    # Relatives break the model, so the precision is near the truth but need not be within limits.
    precision = linkage.is_match(linkage.naive_links).mean()
    assert matches.quality().precision == pytest.approx(precision, abs=PRECISION_ERROR)


def test_a_number_of_matches_that_rests_on_the_odds_is_refused():
    rng = np.random.default_rng(0)
    key = rng.integers(20_000, size=10_000)
    linkage = on_keys(key, key, rng)
    linkage = linkage.within(linkage.a.entity < 6000, linkage.b.entity >= 4000)
    assert_refused_everywhere(linkage.pairs, "If the odds were twice")


def test_a_cohort_too_small_to_fix_its_number_of_deaths_is_refused():
    linkage = populations.cohort_and_deaths(600, np.random.default_rng(3), names=15)
    assert_refused_everywhere(linkage.pairs, "fix the number of matches only to within")


def test_a_rare_outcome_with_very_uneven_names_is_refused():
    rng = np.random.default_rng(3)
    linkage = populations.cohort_and_deaths(10_000, rng, outsiders=8, spread=1.3)
    assert_refused_everywhere(linkage.pairs, "cannot tell")


def answers(linkages):
    """For each linkage, whether the limits hold its pairs' precision; or None if it is refused."""
    held = []
    for linkage in linkages:
        try:
            quality = linkage.pairs.calibrate().quality(linkage.pairs.select("all"))
        except lc.NeedsReview:
            held.append(None)
            continue
        low, high = quality.conf_int()
        held.append(low.precision <= linkage.is_match(linkage.candidates).mean() <= high.precision)
    return held


def test_files_that_overlap_in_part_come_out_right_or_are_refused():
    rng, size = np.random.default_rng(4), 10_000

    def linkage(overlap):
        frequency = rng.lognormal(0, 1, 30 * size)
        key = rng.choice(len(frequency), 2 * size, p=frequency / frequency.sum())
        whole, first = on_keys(key, key, rng), round(size * (1 - overlap))
        return whole.within(whole.a.entity < size, whole.b.entity.between(first, first + size))

    held = answers(map(linkage, np.linspace(0.05, 0.6, 18)))
    assert held[0] is None
    assert held.count(True) >= 6
    assert held.count(False) <= 2  # of 18 exact intervals, more miss once in 17 times


def test_keys_too_weak_for_a_table_are_refused_even_with_a_review():
    rng = np.random.default_rng(5)
    key = rng.integers(300, size=3000)
    linkage = on_keys(key, key, rng)
    assert_refused_everywhere(linkage.pairs, "cannot tell")
    matches = linkage.pairs.calibrate(linkage.reviewed(linkage.pairs.review_sample()))
    with pytest.raises(ValueError, match="one more variable"):
        matches.correct("key", "key")


def test_matches_that_hide_in_a_crowded_score_are_found():
    """Two fields that agree or not, with so few values that agreeing on one says little."""
    rng, size = np.random.default_rng(6), 3000
    a = pd.DataFrame({"entity": np.arange(size)}).rename_axis("a")
    b, found = a.rename_axis("b").copy(), []
    for field in ("surname", "postcode"):
        frequency = rng.lognormal(0, 1, 1500)
        true, wrong = rng.choice(1500, (2, size), p=frequency / frequency.sum())
        a[field], b[field] = true, np.where(rng.random(size) < 0.25, wrong, true)
        found.append(a.reset_index().merge(b.reset_index(), on=field)[["a", "b"]])
    candidates = pd.concat([found[0].assign(score=2), found[1].assign(score=3)])
    linkage = Labelled(candidates.groupby(["a", "b"], as_index=False).sum(), a, b, ())
    for review in (None, linkage.reviewed(linkage.pairs.review_sample())):
        matches = linkage.pairs.calibrate(review)
        assert matches.probability.sum() == pytest.approx(len(linkage.found_matches), rel=0.05)


def test_counts_alone_are_refused_where_the_scores_contradict_them():
    """A matched record has its relatives as false neighbours, so the two are not independent."""
    linkage = populations.households(6000, np.random.default_rng(1), overlap=0.95)
    pairs = lc.Pairs(linkage.candidates, linkage.a, linkage.b, threshold=0.01)
    links = pairs.select("all")
    assert links.q == pytest.approx(linkage.is_match(links.index.to_frame()).mean(), abs=0.03)
    with pytest.raises(ValueError, match="the counts alone give the pairs a precision of"):
        pairs.estimate_errors()
