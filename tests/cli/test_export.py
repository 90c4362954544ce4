"""An export holds the library's draws, with each column in its type, and a note that works."""

import re
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import statsmodels.formula.api as smf

import linkcorr as lc

A, B = lc.example_files()
A["education"] = A.education.astype(str)
A["x"] = np.random.default_rng(0).normal(size=len(A)).round(4)
A["w"], A["area"], A["home"] = 10 + A.index % 7, A.index % 3, A.index // 6 * 3 + A.index % 3
A["code"] = np.array(["007", "012", "120", None])[A.index % 4]
A["smoker"], A["remark"] = A.index % 5 == 0, np.where(A.index % 2, "=1+1", "Zoë")
B["y"] = np.where(B.index % 9, (100 * A.x).round(), np.nan)
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
MATCHES = lc.Pairs(IDS, A, B).calibrate()
EXPORT = "export pairs.csv --a a.csv --b b.csv"
XY = f"{EXPORT} --a-columns x --b-columns y"


@pytest.fixture(autouse=True)
def _files(command):
    A.to_csv("a.csv"), B.to_csv("b.csv"), IDS.to_csv("pairs.csv", index=False)


@pytest.fixture
def run(command):
    """What a command that must succeed prints."""

    def succeed(line, *more):
        status, out, err = command(line, *more)
        assert (status, err) == (0, "")
        return out

    return succeed


def assert_same_rows(found, expected):
    """The order of the rows depends on their types, and the numbers of the clusters on that."""
    assert list(found) == list(expected)
    names = [name for name in found if name != "cluster"]
    found, expected = (x[names].sort_values(names, ignore_index=True) for x in (found, expected))
    pd.testing.assert_frame_equal(found, expected, check_dtype=False)


def stacked(files):
    return pd.concat([x.assign(draw=i + 1)[["draw", *x]] for i, x in enumerate(files)])


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("", {}),
        ("--keep a", {"keep": "a"}),
        (
            "--weights w --strata area --clusters home",
            {"weights": "w", "strata": "area", "clusters": "home"},
        ),
        (
            "--recall 0=0.95 1=0.97 2=0.99 --recall-by area",
            {"recall": {0: 0.95, 1: 0.97, 2: 0.99}, "recall_by": "area"},
        ),
        ("--complete a --reweight-by area", {"complete": "a", "reweight_by": ["area"]}),
    ],
)
def test_the_draws_and_the_weighted_rows_are_the_librarys(run, options, arguments):
    line = (
        f"{EXPORT} --a-columns x w area region --cross area region --b-columns y region {options}"
    )
    of_a = ["x", "w", "area", "region", ["area", "region"]]
    linked = MATCHES.link(of_a, ["y", "region"], **arguments)
    run(f"{line} --draws 3 --seed 5 --out out.csv")
    assert_same_rows(pd.read_csv("out.csv"), stacked(linked.draws(3, rng=5)))
    assert "except area by region" in " ".join(Path("out.csv.txt").read_text().split())
    run(f"{line} --weighted --out out.tsv")
    assert_same_rows(pd.read_csv("out.tsv", sep="\t"), linked.to_frame())


def test_a_saved_file_gives_the_same_export(run):
    run("calibrate pairs.csv --a a.csv --b b.csv --out m.linkcorr")
    run(f"{XY} --draws 2 --out first.csv")
    A.sample(frac=1, random_state=0).to_csv("a.csv")
    run(f"{XY.replace('pairs.csv', 'm.linkcorr')} --draws 2 --out second.csv")
    assert Path("first.csv").read_bytes() == Path("second.csv").read_bytes()


@pytest.mark.parametrize("source", ["csv", "parquet", "xlsx"])
def test_every_format_has_the_same_values_in_their_types(run, source):
    a = A.assign(seen=A.birth_date + pd.Timedelta(seconds=3723), remark=A.remark.str.lstrip("="))
    getattr(a, f"to_{source.replace('xlsx', 'excel')}")(f"a.{source}")
    line = f"export pairs.csv --a a.{source} --b b.csv --keep b --draws 2 --b-columns y --a-columns"
    for ending in ("csv", "parquet", "dta"):
        out = run(f"{line} x code smoker remark birth_date seen --out out.{ending}")
    assert re.findall(r"Read '(\w+)' as ([\w ]+)", out) == [
        ("x", "numbers"),
        ("code", "codes"),
        ("smoker", "true or false"),
        ("remark", "categories"),
        ("birth_date", "dates"),
        ("seen", "dates with times"),
        ("y", "whole numbers"),
    ]
    text = pd.read_csv("out.csv", dtype={"code": str}, parse_dates=["birth_date", "seen"])
    known = text[text.matched].merge(a, on=["x", "birth_date", "seen", "remark"])
    assert len(known) == text.matched.sum() < len(text) == 2 * len(B)
    assert known.code_x.fillna("").equals(known.code_y.fillna(""))
    assert (known.smoker_x == known.smoker_y).all()

    parquet, stata = pd.read_parquet("out.parquet"), pd.read_stata("out.dta")
    assert stata.remark.dtype == "category"
    assert type(parquet.birth_date.dropna().iloc[0]).__name__ == "date"
    for found in (parquet, stata):
        for name in ("draw", "x", "y", "smoker", "matched"):
            np.testing.assert_array_equal(found[name].astype(float), text[name].astype(float))
        for name in ("birth_date", "seen"):
            np.testing.assert_array_equal(pd.to_datetime(found[name]), text[name])
        for name in ("code", "remark"):
            assert list(found[name].astype(object).fillna("")) == list(text[name].fillna(""))


def test_text_that_a_spreadsheet_would_run_stays_text(run):
    run(f"{EXPORT} --a-columns remark --b-columns y --weighted --out out.csv")
    assert set(pd.read_csv("out.csv").remark) == {"'=1+1", "Zoë"}


def test_value_labels_keep_their_codes_and_stored_text_stays_text(run):
    a = A.reset_index().assign(sex=lambda d: d.id_a % 2 * 4 + 1, zip=lambda d: d.w.astype(str))
    a["pay"] = np.where(a.id_a % 10, a.id_a % 50, -9)
    labels = {"sex": {1: "male", 5: "female"}, "pay": {-9: "refused"}}
    columns = ["id_a", "sex", "zip", "pay"]
    pyreadstat.write_sav(
        a[columns], "a.sav", variable_value_labels=labels, missing_ranges={"pay": [-9]}
    )
    out = run("export pairs.csv --a a.sav --b b.csv --a-columns sex zip pay --weighted --out o.dta")
    found, about = pyreadstat.read_dta("o.dta")
    assert about.variable_value_labels == {"sex": labels["sex"]}
    assert set(found.zip) == set(a.zip)
    assert found.pay.min() == 1 and "'refused' read as missing" in out


@pytest.mark.parametrize("ending", ["csv", "tsv", "parquet", "dta"])
@pytest.mark.parametrize("design", ["", "--weights w --strata area --clusters home"])
def test_the_notes_python_runs_and_finds_the_true_slope(run, ending, design):
    run(f"{EXPORT} --a-columns x code --b-columns y {design} --draws 3 --out out.{ending}")
    note = Path(f"out.{ending}.txt").read_text()
    exec(textwrap.dedent(note.split("Python:")[1].split("R:")[0]), names := {})
    assert "007" in set(names["data"].code)
    merged = A.loc[IDS.id_a].assign(y=B.y[IDS.id_b].to_numpy())
    assert smf.ols("y ~ x", merged).fit().params.x < 90 < lc.pool(names["fits"]).params.x < 101


@pytest.mark.parametrize(
    ("added", "options", "message"),
    [
        ({}, "id_a --out o.csv", "identifies the records"),
        ({"copy": A.index}, "copy --out o.csv", "identifies the records"),
        ({"person_id": A.index * 7}, "person_id --out o.csv", "identifies the records"),
        ({"name": [f"n{x}" for x in A.index]}, "name --out o.csv", "identifies the records"),
        ({"draw": A.w}, "draw --out o.csv", "rename yours"),
        ({"2x": A.w}, "2x --out o.dta", "does not allow the name '2x'"),
        ({"long": A.w}, "long --out o.dta", "does not allow the name 'long'"),
        ({"end": "9999-12-31"}, "end --out o.dta", "Name it with --na"),
        ({"Y": A.w}, "Y --out o.parquet", "differ only in letter case"),
        ({}, "x x --out o.csv", "named twice"),
        ({}, "x --cross x y --out o.csv", "--cross needs"),
        ({}, "x --categories w --out o.csv", "--categories names 'w'"),
        ({}, "x --date-format %d/%m/%Y --out o.csv", "fits none"),
        ({}, "x --weighted --seed 0 --out o.csv", "--seed cannot go with --weighted"),
        ({}, "x --draws 1 --out o.csv", "--draws must"),
        ({}, "x --keep a --complete a --out o.csv", "no unmatched records"),
        ({}, "x --out o.xlsx", "must end in"),
        ({}, "x --out b.csv", "would overwrite"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(command, added, options, message):
    A.assign(**added).to_csv("a.csv")
    status, _, err = command(f"{EXPORT} --b-columns y --a-columns {options}")
    assert status == 1
    assert message in err
    assert not list(Path().glob("o.*"))


@pytest.mark.parametrize("name", ["o.csv", "o.csv.txt"])
def test_neither_the_data_nor_the_note_replaces_a_review_sheet(command, name):
    Path(name).write_text("a,b,correct\n1,1,yes\n")
    assert "is a review sheet" in command(f"{XY} --out o.csv")[2]
