"""The sheet, as people hand it back."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linkcorr as lc
from benchmarks import populations
from benchmarks.labelled import misallocated
from benchmarks.linkages import intervals
from linkcorr.intake.sheet import read_sheet
from linkcorr.matching.reviewed import Review

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A, B)
BLANK = PAIRS.review_sample(100)
SHEET = BLANK.assign(correct=BLANK.a == BLANK.b)

# Written by audit_sample(3) of version 0.1.0 on the example files, saved as CSV and filled in.
VERSION_1 = """\
a,b,a_birth_date,b_birth_date,a_education,b_income,a_region,b_region,correct
1905,1905,1977-01-29,1977-01-29,low,middle,north,north,yes
1501,1501,1985-08-10,1985-08-10,low,low,south,south,yes
2540,2540,1981-01-27,1981-01-27,low,middle,north,north,yes
"""


@pytest.fixture(scope="module")
def hard():
    linkage = populations.households(5000, np.random.default_rng(2), overlap=0.3)
    with pytest.raises(ValueError, match="cannot tell"):
        linkage.pairs.calibrate()
    return linkage


def answers(sheet, pairs=PAIRS):
    review = Review(*read_sheet(sheet, pairs))
    return dict(zip(review.pairs.tolist(), review.correct.tolist(), strict=True))


def through_excel(sheet):
    file = io.BytesIO()
    sheet.to_excel(file, index=False)
    return pd.read_excel(file)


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


@settings(max_examples=15)
@given(
    st.sampled_from([("yes", "no"), ("Y", "n"), (1, 0), ("TRUE", "FALSE"), (" Yes ", "NO")]),
    st.integers(0, 2**16),
    st.sampled_from([through_excel, lambda x: pd.read_csv(io.StringIO(x.to_csv()), dtype=str)]),
)
def test_a_sheet_comes_back_sorted_retyped_and_partly_blank(words, seed, saved):
    blank = np.random.default_rng(seed).random(len(SHEET)) < 0.2
    sheet = SHEET.assign(correct=SHEET.correct.map({True: words[0], False: words[1]}).mask(blank))
    sheet = sheet.sample(frac=1, random_state=seed).rename(columns=str.upper).assign(notes="")
    empty_rows = pd.DataFrame(np.nan, range(2), sheet.columns).astype(object)
    sheet = saved(pd.concat([sheet.astype(object), empty_rows]))
    assert answers(sheet) == answers(SHEET[~blank])
    assert read_sheet(sheet, PAIRS)[2] == blank.sum()


@pytest.mark.parametrize("form", ["{:06d}", "-x{}", "={}", "{}e1x"])
def test_ids_survive_a_spreadsheet(form):
    a, b = (x.set_axis(x.index.map(form.format)) for x in (A, B))
    pairs = lc.Pairs(IDS.map(form.format), a, b)
    sheet = pairs.review_sample(100).assign(correct=lambda x: x.a == x.b)
    assert not sheet.a.str.startswith(("=", "-")).any()
    assert answers(pd.read_csv(io.StringIO(sheet.to_csv(index=False))), pairs) == answers(SHEET)


def test_a_review_can_be_a_series_or_use_the_files_own_names():
    assert answers(SHEET.set_index(["a", "b"]).correct) == answers(SHEET)
    assert answers(SHEET.set_index(["b", "a"])[["correct"]]) == answers(SHEET)
    assert answers(SHEET.rename(columns={"a": "id_a", "b": "id_b"})) == answers(SHEET)


def test_a_sheet_of_the_first_release_opens_whole():
    stored = pd.read_csv(io.StringIO(VERSION_1))
    assert list(answers(stored).values()) == (stored.sort_values("a").correct == "yes").tolist()
    today = PAIRS.select("all").audit_sample(3).assign(correct=stored.correct)
    assert today.to_csv(index=False) == VERSION_1


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (BLANK, "is blank"),
        (SHEET.drop(columns="correct"), "one column 'correct'"),
        (SHEET.drop(columns="b"), "columns 'a' and 'b'"),
        (SHEET.assign(correct="maybe"), "holds 'maybe'.*leave an undecided pair blank"),
        (SHEET.assign(a=SHEET.a + 5000), "does not belong.*not in file a"),
        (SHEET.assign(b=SHEET.b[::-1].to_numpy()), "does not belong.*not among them"),
        (SHEET.assign(a_region="east", a_education="none"), "does not belong.*differ from"),
        (pd.concat([SHEET, SHEET[:1].assign(correct=lambda x: ~x.correct)]), "both yes and no"),
        ("sheet.xlsx", "must be a DataFrame"),
    ],
)
def test_a_sheet_that_cannot_be_used_is_refused(sheet, message):
    with pytest.raises(ValueError, match=message):
        PAIRS.calibrate(sheet)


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
