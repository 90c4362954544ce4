"""From a linker's pairs, the commands give what the library gives."""

import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import linkcorr as lc

A, B = (file.astype(str) for file in lc.example_files())
A["w"], A["stratum"] = 10.0 + A.index % 7, A.index % 3
A["sex"] = np.where(A.index % 2, "f", "m")
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A, B)
FILES = "pairs.csv --a a.csv --b b.csv"
CORRECT = f"correct {FILES} --rows education --cols income"


@pytest.fixture(autouse=True)
def _files(command):
    A.to_csv("a.csv"), B.to_csv("b.csv"), IDS.to_csv("pairs.csv", index=False)


@pytest.fixture
def run(command):
    """What a command that must succeed prints."""

    def succeed(line):
        status, out, err = command(line)
        assert (status, err) == (0, "")
        return out

    return succeed


def assert_wrote(expected):
    found = pd.read_csv("out.csv")
    np.testing.assert_allclose(found[["estimate", "se"]], expected[["estimate", "se"]], atol=1e-6)


def matches_table(rows="education", cols="income", many=None, **options):
    return PAIRS.calibrate(many=many).correct(rows, cols, **options)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", matches_table),
        ("--weights w --strata stratum", lambda: matches_table(weights="w", strata="stratum")),
        ("--many a", lambda: matches_table(many="a")),
        (
            "--many a --select random",
            lambda: lc.Pairs(IDS, A, B, many="a").select("random").correct("education", "income"),
        ),
        ("--recall 0.92", lambda: matches_table(recall=0.92)),
        (
            "--recall f=0.97 m=95% --recall-by sex",
            lambda: matches_table(recall={"f": 0.97, "m": 0.95}, recall_by="sex"),
        ),
        ("--complete a --reweight-by sex", lambda: matches_table(complete="a", reweight_by="sex")),
        ("--select random", lambda: PAIRS.select("random").correct("education", "income")),
        (
            "--q 0.9 --no-kappa",
            lambda: PAIRS.select("all").correct("education", "income", q=0.9, adjust=False),
        ),
    ],
)
def test_each_option_reaches_the_library(run, options, expected):
    assert "Ids: 'id_a' is 'id_a' of file a" in run(f"{CORRECT} {options} --out out.csv")
    assert_wrote(expected().to_frame())


def test_a_cohorts_adjusted_ratio_and_the_other_figures(run):
    out = run(
        f"correct {FILES} --rows sex education --matched --percent row --risk-ratio --odds-ratio "
        "--reference education=low --adjust sex --cramers-v --test --sensitivity high "
        "--statement --level 0.9 --out out.json --plot out.svg"
    )
    table = matches_table(["sex", "education"], lc.MATCHED)
    ratio = {"reference": "low", "event": "matched", "adjust": "sex"}
    figures = [table.proportions("row"), table.odds_ratio(**ratio), table.risk_ratio(**ratio)]
    for figure in [*figures, table.cramers_v()]:
        assert figure.summary(0.9) in out
    assert table.test().summary() in out
    assert figures[2].sensitivity("high", level=0.9).summary() in out
    assert len(json.loads(Path("out.json").read_text())["results"]) == 6


def test_the_sensitivity_of_a_percentage_in_a_workbook(run):
    out = run(
        f"correct {FILES} --rows sex education --cols income --percent col --out out.xlsx "
        "--sensitivity f low high --error-rates 0.05 0.1 --compare-with 0.02"
    )
    shares = matches_table(["sex", "education"]).proportions("col")
    expected = shares.sensitivity(("f", "low"), "high", rates=[0.05, 0.1], threshold=0.02)
    assert expected.summary() in out
    assert len(openpyxl.load_workbook("out.xlsx").worksheets) > 2


def test_a_sheet_goes_out_and_comes_back_resorted_and_partly_blank(run):
    run(f"review {FILES} --size 120 --out sheet.xlsx")
    sheet = pd.read_excel("sheet.xlsx")
    drawn = PAIRS.review_sample(120)
    assert list(sheet) == list(drawn)
    assert sheet[["a", "b"]].to_numpy().tolist() == drawn[["a", "b"]].to_numpy().tolist()

    sheet["correct"] = np.where(sheet.a == sheet.b, "Yes", "no")
    sheet.loc[:9, "correct"] = None
    sheet.sort_values("a").to_excel("filled.xlsx", index=False)
    sheet.to_csv("filled.csv", sep=";", index=False)
    matches = PAIRS.calibrate(review=sheet)
    run(f"{CORRECT} --review filled.xlsx --out out.csv")
    assert_wrote(matches.correct("education", "income").to_frame())
    run(f"errors {FILES} --review filled.csv --select single --out out.csv --plot out.png")
    assert_wrote(matches.quality(PAIRS.select("single")).to_frame())


def test_several_sheets_and_their_disagreements(run, command):
    sheet = PAIRS.review_sample(100).assign(correct=lambda x: x.a == x.b)
    second = sheet[:30].assign(correct=lambda x: x.correct ^ (x.index == 7))
    sheet.to_csv("ann.csv"), second.to_excel("bo.xlsx")
    for review in ("--review ann.csv bo.xlsx", "--review ann.csv --review bo.xlsx"):
        out = run(f"errors {FILES} {review} --out out.csv")
        assert_wrote(PAIRS.calibrate([sheet, second]).quality().to_frame())
        assert re.search(rf"disagree on 1 .*\n.*\n *{sheet.a[7]} +{sheet.b[7]} ", out)

    run(f"review {FILES} --done ann.csv bo.xlsx --disagreements --fields region --out third.csv")
    third = pd.read_csv("third.csv")
    assert list(third)[:6] == ["a", "b", "a_region", "b_region", "said_yes", "said_no"]
    assert third.a.tolist() == [sheet.a[7]]
    assert "needs the reviewers'" in command(f"review {FILES} --disagreements --out x.csv")[2]

    run(f"review {FILES} --done ann.csv --size 50 --out next.csv")
    assert pd.read_csv("next.csv").a.tolist() == PAIRS.review_sample(50, done=sheet).a.tolist()


def test_its_own_sheet_serves_where_ids_differ_only_in_case(run):
    cased = {x: f"{'aA'[x % 2]}{x // 2}" for x in A.index}
    A.rename(index=cased).to_csv("a.csv")
    IDS.assign(id_a=IDS.id_a.map(cased)).to_csv("pairs.csv", index=False)
    run(f"review {FILES} --size 100 --out sheet.csv")
    sheet = pd.read_csv("sheet.csv")
    sheet.assign(correct=sheet.a == "'" + sheet.b.map(cased)).to_csv("sheet.csv", index=False)
    assert "a review of 100 pairs" in run(f"errors {FILES} --review sheet.csv")


def test_its_own_sheet_serves_beside_files_in_another_encoding(run):
    A.assign(town="Malmö").to_csv("a.csv", encoding="cp1252")
    run(f"review {FILES} --encoding cp1252 --size 50 --out sheet.csv")
    sheet = pd.read_csv("sheet.csv")
    sheet.assign(correct=sheet.a == sheet.b).to_csv("sheet.csv", index=False, encoding="utf-8-sig")
    assert "review of 50 pairs" in run(f"errors {FILES} --encoding cp1252 --review sheet.csv")


def test_pairs_whose_columns_are_run_together_are_told_the_option(command):
    IDS.to_csv("pairs.csv", sep=" ", index=False)
    assert "give --separator" in command(f"errors {FILES}")[2]


def test_a_review_that_takes_the_pairs_for_a_sheet_is_told_their_order(command):
    assert "FILE before --review" in command(f"errors --review sheet.csv {FILES}")[2]


def test_a_sheet_of_other_records_with_the_same_ids_is_refused(command):
    sheet = PAIRS.review_sample(100).assign(correct="yes")
    sheet.to_csv("sheet.csv", index=False)
    A.sample(frac=1, random_state=0).set_axis(A.index).to_csv("a.csv")
    assert "does not belong" in command(f"errors {FILES} --review sheet.csv")[2]


@pytest.mark.parametrize("name", ["sheet.xlsx", "sheet.csv"])
def test_ids_and_fields_of_a_sheet_stay_text(run, name):
    long_ids, padded_ids = "{:d}123456789012345678".format, "{:06d}".format
    A.assign(remark="=1+1").rename(index=long_ids).to_csv("a.csv")
    B.rename(index=padded_ids).to_csv("b.csv")
    ids = IDS.assign(id_a=IDS.id_a.map(long_ids), id_b=IDS.id_b.map(padded_ids))
    ids.to_csv("pairs.csv", index=False)
    run(f"review {FILES} --size 100 --fields remark --out {name}")
    if name.endswith("xlsx"):
        book = openpyxl.load_workbook(name)
        for row in book.active.iter_rows(min_row=2):
            assert [cell.data_type for cell in row[:3]] == ["s"] * 3
            assert (len(row[1].value), row[2].value) == (6, "=1+1")
            row[3].value = int(row[0].value[:-18]) == int(row[1].value)
        book.save(name)
    else:
        sheet = pd.read_csv(name, dtype=str)
        assert sheet[["a", "b", "a_remark"]].map(lambda text: text[0] == "'").all(axis=None)
        sheet["correct"] = sheet.a.str[1:-18].astype(int) == sheet.b.str[1:].astype(int)
        sheet.to_csv(name, index=False)
    assert "a review of 100 pairs" in run(f"errors {FILES} --review {name}")


def test_review_replaces_no_file(command):
    Path("sheet.xlsx").write_text("days of work")
    assert "never replaces" in command(f"review {FILES} --out sheet.xlsx")[2]
    assert Path("sheet.xlsx").read_text() == "days of work"


@pytest.mark.parametrize("line", [CORRECT, f"errors {FILES}"])
def test_resolved_links_are_refused_with_the_command_that_helps(command, line):
    IDS[IDS.id_a == IDS.id_b].to_csv("pairs.csv", index=False)
    assert (
        "pairs: fill in a sheet from linkcorr review, and pass it as --review" in command(line)[2]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--matched", "name both sides"),
        ("--select all --recall 0.9", "--recall uses all the candidates"),
        ("--recall f=0.9", "--recall-by"),
        ("--reweight-by sex", '--reweight-by needs --complete "a"'),
        ("--weights nothing", "a.csv has no column 'nothing'"),
        ("--count w", "--count is not for pairs"),
        ("--risk-ratio", "needs --reference"),
        ("--adjust sex", "needs --risk-ratio"),
        ("--sensitivity low", "needs 2 labels"),
    ],
)
def test_options_that_do_not_go_together_are_named(command, options, message):
    status, _, err = command(f"{CORRECT} {options}")
    assert status == 1
    assert message in err


def test_a_review_of_splinks_pairs_with_integer_ids(command):
    Path("a.csv").write_text("unique_id,name\n7,ann\n3,bob\n")
    Path("b.csv").write_text("unique_id,name\n3,bob\n7,anne\n")
    header = "match_weight,source_dataset_l,source_dataset_r,unique_id_l,unique_id_r\n"
    Path("splink.csv").write_text(f"{header}5,a,b,7,7\n9,a,b,3,3\n-2,a,b,7,3\n")
    assert command("review splink.csv --a a.csv --b b.csv --size 3 --out sheet.csv")[0] == 0
    sheet = pd.read_csv("sheet.csv")
    assert list(sheet) == ["a", "b", "a_name", "b_name", "correct"]
    assert set(zip(sheet.a, sheet.b_name, strict=True)) == {(7, "anne"), (3, "bob"), (7, "bob")}
