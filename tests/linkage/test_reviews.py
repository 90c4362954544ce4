"""The review sheet, as it is handed out and as people hand it back."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linkcorr as lc
from linkcorr.linkage.reviews import Reviews

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A, B)
BLANK = PAIRS.review_sample(100)
SHEET = BLANK.assign(correct=BLANK.a == BLANK.b)
SECOND = SHEET[:40].assign(correct=SHEET.correct[:40] ^ (np.arange(40) < 3))

# Written by audit_sample(3) of version 0.1.0 on the example files, saved as CSV and filled in.
VERSION_1 = """\
a,b,a_birth_date,b_birth_date,a_education,b_income,a_region,b_region,correct
1905,1905,1977-01-29,1977-01-29,low,middle,north,north,yes
1501,1501,1985-08-10,1985-08-10,low,low,south,south,yes
2540,2540,1981-01-27,1981-01-27,low,middle,north,north,yes
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(sheets, pairs=PAIRS):
    return Reviews.of(sheets, pairs).review


def answers(sheets, pairs=PAIRS):
    """The yeses and the noes of each pair that was shown, by its ids in the example files."""
    places, yes, no, _ = read(sheets, pairs)
    records = zip(A.index[pairs.in_a[places]], B.index[pairs.in_b[places]], strict=True)
    return dict(zip(records, zip(yes, no, strict=True), strict=True))


def truth(sheet):
    return {(a, b): (1 * (a == b), 1 * (a != b)) for a, b in zip(sheet.a, sheet.b, strict=True)}


def with_ids(form):
    a, b = (x.set_axis(x.index.map(form)) for x in (A, B))
    return lc.Pairs(IDS.map(form), a, b)


def through_excel(sheet):
    sheet.to_excel(file := io.BytesIO(), index=False)
    return pd.read_excel(file)


def through_csv(sheet):
    return pd.read_csv(io.StringIO(sheet.to_csv()), dtype=str)


def as_a_file(sheet):
    Path("sheet.csv").write_text("Review by Ann\n\n" + sheet.to_csv(sep=";", index=False))
    return "sheet.csv"


@settings(max_examples=15)
@given(
    st.sampled_from([("yes", "no"), ("Y", "n"), (1, 0), ("TRUE", "FALSE"), (" Yes ", "NO")]),
    st.sampled_from([None, " ", "unsure", "?", "Don't know"]),
    st.integers(0, 2**16),
    st.sampled_from([through_excel, through_csv, as_a_file]),
)
def test_a_sheet_comes_back_shuffled_retyped_and_partly_undecided(words, unsure, seed, saved):
    sheet = SHEET.sample(frac=1, random_state=seed)
    hard = np.append(np.random.default_rng(seed).random(len(sheet) - 1) < 0.2, False)
    expected = truth(sheet) | dict.fromkeys(truth(sheet[hard]), (0, 0))
    sheet["correct"] = [
        unsure if x else words[not yes] for x, yes in zip(hard, sheet.correct, strict=True)
    ]
    sheet = sheet.rename(columns=str.upper).assign(notes="")
    empty_rows = pd.DataFrame(np.nan, range(2), sheet.columns).astype(object)
    assert answers(saved(pd.concat([sheet.astype(object), empty_rows]))) == expected


@pytest.mark.parametrize(
    "form",
    ["{:06d}".format, "-x{}".format, "={}".format, "{}e1x".format, lambda x: 10**17 + 7 * x],
)
def test_ids_survive_a_spreadsheet_that_pandas_wrote(form):
    pairs = with_ids(form)
    sheet = pairs.review_sample(100).assign(correct=SHEET.correct)
    assert not sheet.a.str.startswith(("=", "-")).any()
    assert answers(pd.read_csv(io.StringIO(sheet.to_csv())), pairs) == truth(SHEET)
    sheet.to_excel("sheet.xlsx")
    assert answers("sheet.xlsx", pairs) == truth(SHEET)


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
@pytest.mark.parametrize(
    "form",
    [
        lambda x: f"{'aA'[x % 2]}{x // 2}",
        lambda x: "0" * (x % 2) + str(x // 2),
        lambda x: f"-x{x}",
        lambda x: 10**17 + 7 * x,
    ],
)
def test_ids_survive_the_file_that_is_written(form, ending):
    pairs, path = with_ids(form), f"sheet.{ending}"
    pairs.review_sample(100, path=path)
    if ending == "xlsx":
        pd.read_excel(path, dtype=str).assign(correct=SHEET.correct).to_excel(path, index=False)
    else:
        head, *rows = Path(path).read_text(encoding="utf-8").splitlines()
        rows = [f"{row}{said}" for row, said in zip(rows, SHEET.correct, strict=True)]
        Path(path).write_text("\n".join([head, *rows]), encoding="utf-8")
    assert answers(path, pairs) == truth(SHEET)


def test_a_review_can_be_a_series_or_use_the_files_own_names():
    assert answers(SHEET.set_index(["a", "b"]).correct) == truth(SHEET)
    assert answers(SHEET.set_index(["b", "a"])[["correct"]]) == truth(SHEET)
    assert answers(SHEET.rename(columns={"a": "id_a", "b": "id_b"})) == truth(SHEET)


def test_a_sheet_of_the_first_release_opens_whole():
    Path("old.csv").write_text(VERSION_1)
    stored = pd.read_csv("old.csv")
    assert answers(stored) == answers("old.csv") == truth(stored)
    today = PAIRS.select("all").audit_sample(3).assign(correct=stored.correct)
    assert today.to_csv(index=False) == VERSION_1


def test_rounds_in_frames_and_files_are_one_review():
    SHEET[40:70].to_excel("second.xlsx")
    SHEET[70:].to_csv("third.csv")
    sheets = [SHEET[:40], "second.xlsx", Path("third.csv")]
    assert answers(sheets) == truth(SHEET)
    assert PAIRS.calibrate(sheets).probability.equals(PAIRS.calibrate(SHEET).probability)
    links = PAIRS.select("all")
    whole, parts = (links.correct("education", "income", review=x) for x in (SHEET, sheets))
    assert whole.table.equals(parts.table)


def test_the_rows_that_were_not_reached_are_left_out_but_never_drawn_again():
    sheet = SHEET.assign(correct=SHEET.correct.mask((SHEET.index >= 60) | (SHEET.index == 5)))
    assert answers(sheet) == truth(SHEET[:60]) | dict.fromkeys(truth(SHEET[5:6]), (0, 0))
    assert "40 blank rows" in read(sheet).notes[0]
    assert len(Reviews.of(sheet, PAIRS).handed_out.pairs) == 100
    assert answers([SHEET[:60], BLANK[60:]]) == truth(SHEET[:60])


@pytest.mark.parametrize("left_blank", [SHEET.index % 4 == 0, ~SHEET.correct])
def test_blanks_that_sorting_sent_to_the_end_are_still_undecided(left_blank):
    review = read(SHEET.assign(correct=SHEET.correct.mask(left_blank)).sort_values("correct"))
    assert np.count_nonzero(~review.answered) == left_blank.sum()
    assert "Delete them" in review.notes[0]


def test_two_reviewers_answers_are_counted_and_their_disagreements_listed():
    named = pd.concat([SHEET.assign(reviewer="Ann"), SECOND.assign(reviewer="=Bo")])
    for sheets, names in ([SHEET, SECOND], {"sheet 1", "sheet 2"}), (named, {"Ann", "'=Bo"}):
        review, torn = read(sheets), PAIRS.disagreements(sheets)
        assert np.bincount(review.yes + review.no).tolist() == [0, 60, 40]
        assert truth(torn).keys() == truth(SHEET[:3]).keys()
        assert {*torn.said_yes, *torn.said_no} == names
    assert (torn.said_yes == "Ann").equals(torn.a == torn.b)
    third = torn.assign(correct=torn.a == torn.b)
    assert {sum(answers([named, third])[pair]) for pair in truth(torn)} == {3}
    assert PAIRS.disagreements(SHEET, path="none.xlsx").empty


def test_no_answer_counts_double():
    SHEET.to_csv("sheet.csv")
    early = SHEET.assign(correct=SHEET.correct.mask(SHEET.index >= 50))
    ann = SHEET.assign(reviewer="Ann")
    for sheets in (
        ["sheet.csv", "sheet.csv", SHEET[::-1]],
        [early, SHEET],
        pd.concat([SHEET, SHEET]),
        [ann, ann[:10].assign(reviewer=" ANN")],
    ):
        assert answers(sheets) == truth(SHEET)
    assert read([ann, SHEET.assign(reviewer="Bo")]).yes.max() == 2


def test_a_later_answer_on_the_screen_replaces_an_earlier_one():
    before = SECOND.assign(reviewer="Ann", answered_at="2024-05-01T09:00:00+00:00")
    after = SHEET.assign(reviewer="Ann", answered_at="2024-05-01T10:00:00+00:00")
    assert answers([after, before]) == answers([before, after]) == truth(SHEET)


def test_a_review_still_serves_with_a_higher_threshold():
    kept = IDS[IDS.id_a % 3 == 0]
    pairs, still = lc.Pairs(kept, A, B), SHEET.a % 3 == 0
    assert answers(SHEET, pairs) == truth(SHEET[still])
    said = f"{sum(~still)} pairs that are not among the candidates, of which "
    assert f"{said}{SHEET.correct[~still].sum()} were" in read(SHEET, pairs).notes[0]


@pytest.mark.parametrize("codes", [{"low": 1, "middle": 2, "high": 3}, {"middle": "low"}])
def test_a_review_still_serves_when_every_column_has_been_recoded(codes):
    a = A[["education"]].astype(str).map(lambda x: codes.get(x, x))
    pairs = lc.Pairs(IDS, a, B)
    assert answers(SHEET, pairs) == truth(SHEET)
    assert read(SHEET, pairs).notes == ("Changed since the review was made: 'a_education'.",)
    with pytest.raises(ValueError, match="differ from the records"):
        read(SHEET, lc.Pairs(IDS, a.sample(frac=1, random_state=0).set_axis(a.index), B))


def test_splinks_labels_are_a_review_whichever_dataset_is_on_the_left():
    def as_splink(a, b):
        sources = {"source_dataset_l": "survey", "source_dataset_r": "register"}
        return pd.DataFrame({**sources, "unique_id_l": a, "unique_id_r": b})

    pairs = lc.Pairs.from_splink(as_splink(IDS.id_a, IDS.id_b), A, B, a_name="survey")
    labels = as_splink(SHEET.a, SHEET.b).assign(clerical_match_score=0.1 + 0.8 * SHEET.correct)
    turned = labels[50:].rename(columns=lambda x: x[:-1] + {"l": "r", "r": "l"}.get(x[-1], x[-1]))
    within = labels[:1].assign(source_dataset_r="survey")
    labels.loc[0, "clerical_match_score"] = 0.5
    pd.concat([labels[:50], turned, within]).to_csv("labels.csv", index=False)
    assert answers("labels.csv", pairs) == truth(SHEET) | dict.fromkeys(truth(SHEET[:1]), (0, 0))
    with pytest.raises(ValueError, match="from_splink"):
        read(labels)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (BLANK, "is blank"),
        (BLANK[:0], "is blank"),
        (SHEET.drop(columns="correct"), "one column 'correct'"),
        (SHEET.drop(columns="b"), "columns 'a' and 'b'"),
        (SHEET.assign(correct="yse"), "holds 'yse'.*unsure"),
        ([SHEET, SHEET.assign(a=SHEET.a + 5000)], "sheet 2 does not belong.*not in file a"),
        (SHEET[["a", "correct"]].assign(b=SHEET.b[::-1].array), "does not belong.*not among them"),
        (SHEET.assign(a=SHEET.a[::-1].array), "does not belong.*differ from"),
        (pd.concat([SHEET, SECOND]), "both yes and no.*'reviewer'"),
        ("sheet.xlsx", "there is no file"),
        ([], "is empty"),
        (3, "must be a DataFrame"),
    ],
)
def test_a_sheet_that_cannot_be_used_is_refused(sheet, message):
    with pytest.raises(ValueError, match=message):
        PAIRS.calibrate(sheet)


def test_hidden_fields_are_not_in_the_file():
    PAIRS.select("all").audit_sample(5, path="sheet.csv", hide=["region", "income"])
    assert set(pd.read_csv("sheet.csv")) == set(BLANK) - {"a_region", "b_region", "b_income"}
    with pytest.raises(ValueError, match="'incom', which neither file has"):
        PAIRS.review_sample(hide="incom")


def test_nothing_is_written_over_a_sheet():
    SHEET.to_excel("sheet.xlsx")
    before, matches = Path("sheet.xlsx").read_bytes(), PAIRS.calibrate("sheet.xlsx")
    linked = matches.link("education", "income")
    table = linked.correct("education", "income")
    for write in (
        table.to_excel,
        linked.regress("I(1.0 * (income == 'high')) ~ education").to_excel,
        matches.save,
        lambda path: PAIRS.review_sample(path=path),
        lambda path: PAIRS.select("all").audit_sample(path=path),
    ):
        with pytest.raises(ValueError, match=r"never|not replaced"):
            write("sheet.xlsx")
    assert Path("sheet.xlsx").read_bytes() == before
    table.to_excel("table.xlsx"), table.to_excel("table.xlsx")
    assert {path.name for path in Path().iterdir()} == {"sheet.xlsx", "table.xlsx"}
