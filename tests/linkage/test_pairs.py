import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linkcorr as lc

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A, B)

scored_pairs = st.dictionaries(
    st.tuples(st.integers(1, 8), st.integers(1, 8)), st.floats(0, 1), min_size=1
).filter(lambda x: len(set(x.values())) == len(x))


def test_every_form_of_pairs_gives_the_same_counts_with_the_unlinked_records():
    index = pd.MultiIndex.from_frame(IDS)
    for form in (
        index,
        pd.Series(0.5, index),
        pd.DataFrame({"x": "text"}, index),
        IDS[::-1].assign(region=2),
    ):
        pd.testing.assert_series_equal(lc.Pairs(form, A, B).counts, PAIRS.counts)
    assert (len(PAIRS.counts), PAIRS.counts.sum()) == (3000, len(IDS))
    assert (PAIRS.counts == 0).sum() == 3000 - IDS.id_a.nunique()


@pytest.mark.parametrize("how", ["all", "random", "single"])
def test_q_from_the_neighbours_is_the_share_of_correct_links(how):
    links = PAIRS.select(how)
    ids = links.index.to_frame()
    assert links.q == pytest.approx((ids.a == ids.b).mean(), abs=0.015)  # 3 standard errors
    assert links.index.equals(lc.Pairs(IDS.sample(frac=1, random_state=0), A, B).select(how).index)


def test_the_correction_undoes_most_of_the_error_and_carries_the_uncertainty_of_q():
    links = PAIRS.select("all")
    result = links.correct("education", "income")
    truth = pd.crosstab(A.education[IDS.id_a].array, B.income[IDS.id_a].array).to_numpy()
    assert (
        np.abs(result.table - truth).sum().sum() < np.abs(result.observed - truth).sum().sum() / 3
    )
    assert result.se.iloc[0, 0] > links.correct("education", "income", q=links.q).se.iloc[0, 0]


def test_the_model_goes_on_the_side_of_a_much_smaller_file():
    pairs = lc.Pairs(IDS[IDS.id_b <= 600], A, B.loc[:600])
    assert (pairs.side, len(pairs.counts)) == ("b", 600)
    assert pairs.estimate_errors().fnr == pytest.approx(0.08, abs=0.03)
    assert pairs.select("random").index.get_level_values("b").is_unique


@given(scored_pairs)
def test_best_and_one_to_one_follow_the_scores(scores):
    pairs, best, greedy = lc.Pairs(pd.Series(scores), A[:8], B[:8]), {}, {}
    for a, b in sorted(scores, key=scores.get, reverse=True):
        best.setdefault(a, b)
        if a not in greedy and b not in greedy.values():
            greedy[a] = b
    assert set(pairs.select("best").index) == set(best.items())
    assert set(pairs.select("one_to_one").index) == set(greedy.items())


@pytest.mark.parametrize("how", ["best", "one_to_one"])
def test_links_chosen_by_score_need_no_audit_and_take_one(how):
    noise = np.random.default_rng(0).normal(size=len(IDS))
    links = lc.Pairs(IDS.assign(score=(IDS.id_a == IDS.id_b) + noise), A, B).select(how)
    ids = links.index.to_frame()
    assert links.correct("education", "income").q == pytest.approx(
        (ids.a == ids.b).mean(), abs=0.02
    )
    sheet = links.audit_sample(200)
    assert sheet.set_index(["a", "b"]).index.intersection(links.index).size == 200
    assert sheet.b_income.tolist() == B.income[sheet.b].tolist()
    assert sheet.correct.isna().all()
    audit = lc.Audit((sheet.a == sheet.b).sum(), 200)
    assert links.correct("education", "income", q=audit).q == pytest.approx(audit.q)


def test_links_are_judged_alike_in_every_form():
    matches, links = PAIRS.calibrate(), PAIRS.select("random")
    frame = links.index.to_frame(index=False)
    forms = links.index, links.index.swaplevel(), frame[::-1], frame.add_prefix("id_")
    for form in forms:
        assert matches.quality(form).to_frame().equals(matches.quality(links).to_frame())
    with pytest.raises(ValueError, match=r"1 of the links are not among .* \(1, 9999\)"):
        matches.quality(pd.DataFrame({"a": [1], "b": [9999]}))
    with pytest.raises(ValueError, match="in the columns 'a' and 'b'"):
        matches.quality(frame[["a"]])


def test_the_audit_sheet_holds_no_formulas():
    sheet = lc.Pairs(IDS, A.assign(note="=1+1"), B).select("all").audit_sample(2)
    assert sheet.a_note.tolist() == ["'=1+1"] * 2


def test_kappa_finds_a_variable_tied_to_the_key():
    a, b = (x.assign(decade=x.birth_date.dt.year // 10) for x in (A, B))
    links = lc.Pairs(IDS, a, b).select("all")
    tied, free = links.correct("decade", "income"), links.correct("education", "income")
    assert (tied.kappa, tied.adjusted_q) == (1, 1)
    assert free.kappa < 0.05
    assert np.abs(tied.table - tied.observed).to_numpy().sum() / 2 < 0.01 * tied.n
    assert (tied.se > 0).all(axis=None)
    assert "kappa" in tied.summary()
    assert links.correct("decade", "income", adjust=False).kappa == 0


def test_within_blocks_a_variable_that_only_follows_the_block_is_not_tied():
    a = A.assign(town=A.region + (A.index % 2).astype(str))
    ids = IDS[A.region[IDS.id_a].to_numpy() == B.region[IDS.id_b].to_numpy()]
    links = lc.Pairs(ids, a, B).select("all")
    blocked = links.correct("town", "income", blocks="region")
    assert links.correct("town", "income").kappa > 0.25 > 0.1 > blocked.kappa
    assert list(blocked.blocks) == ["north", "south"]
    assert blocked.q == pytest.approx(links.q)
    stated = links.correct("town", "income", blocks="region", q={"north": 0.9, "south": 1})
    assert stated.blocks["north"].q == 0.9


def test_missing_values_are_a_category_or_are_counted_out():
    links = lc.Pairs(IDS, A.assign(education=A.education.where(A.index > 300)), B).select("all")
    kept, dropped = (links.correct("education", "income", missing=x) for x in ("category", "drop"))
    absent = (IDS.id_a <= 300).sum()
    assert (kept.n, kept.observed.loc["(missing)"].sum(), kept.left_out) == (len(IDS), absent, 0)
    assert (dropped.n, dropped.left_out) == (len(IDS) - absent, absent)
    assert f"{absent} of the links" in dropped.summary()


def test_the_result_says_what_share_of_each_category_was_linked():
    links = PAIRS.select("single")
    result = links.correct("education", "income")
    linked = A.index.isin(links.index.get_level_values("a"))
    expected = pd.Series(linked, A.index).groupby(A.education, observed=True).mean()
    np.testing.assert_allclose(result.linked_share.loc["a", "share"], expected)
    assert "the records with exactly one neighbour" in result.summary()


def splink_like(names=("survey", "register")):
    ids = {"unique_id_l": IDS.id_b, "unique_id_r": IDS.id_a, "match_probability": 0.5}
    return pd.DataFrame(ids).assign(source_dataset_l=names[1], source_dataset_r=names[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lc.Pairs(IDS, A.iloc[1:], B), "not in file a, such as 1"),
        (lambda: lc.Pairs(IDS.astype(str), A, B), r"such as '1'.* look like 1, 2, 3"),
        (
            lambda: lc.Pairs(pd.MultiIndex.from_tuples([(1, 5001)]), A.set_axis(A.index + 5000), B),
            "wrong way round",
        ),
        (
            lambda: lc.Pairs(IDS, A, pd.concat([B, B.loc[[7]]])),
            "file b repeats some ids, such as 7",
        ),
        (lambda: lc.Pairs(pd.concat([IDS, IDS[:1]]), A, B), r"more than once, such as \(1, 1\)"),
        (lambda: lc.Pairs(IDS[:0], A, B), "no pairs"),
        (lambda: lc.Pairs(IDS.assign(score=np.nan), A, B), "score 'score' is missing"),
        (lambda: lc.Pairs([(1, 1)], A, B), "two-level MultiIndex"),
        (lambda: lc.Pairs(splink_like(), A, B), "from_splink"),
        (
            lambda: lc.Pairs.from_splink(splink_like(), A, B, threshold=0.5),
            "a_name must be one of 'register', 'survey'",
        ),
        (
            lambda: lc.Pairs.from_splink(splink_like("aa"), A, B, a_name="a", threshold=0.5),
            "link_only",
        ),
        (lambda: PAIRS.select("best"), "needs a score"),
        (lambda: PAIRS.select("first"), "how must be one of"),
        (
            lambda: PAIRS.select("all").correct("income", "education"),
            "its columns are .*'education'",
        ),
        (lambda: lc.Pairs(IDS[IDS.id_a == IDS.id_b], A, B).select("all").q, "one-to-one"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
