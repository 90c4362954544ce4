"""``linkcorr regress`` gives the library's models, from the columns that its options name."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose
from openpyxl import load_workbook

import linkcorr as lc

SIZE, RNG = 1500, np.random.default_rng(0)
A = pd.DataFrame(
    {
        "key": RNG.integers(4 * SIZE, size=SIZE),
        "smoker": RNG.choice(["no", "yes"], SIZE),
        "sex": RNG.choice(["f", "m"], SIZE),
        "age": RNG.uniform(40, 80, SIZE).round(1),
        "entry": RNG.uniform(2000, 2005, SIZE).round(2),
        "w": RNG.choice([10.0, 30.0], SIZE),
    }
).rename_axis("id_a")
B = A[["key", "sex"]].rename_axis("id_b")
B["cost"] = (A.age + 20 * (A.smoker == "yes") + RNG.normal(0, 9, SIZE)).round(2)
B["visits"] = RNG.poisson(A.age / 30)
B["death"] = (2005.1 + RNG.exponential(np.where(A.smoker == "yes", 10, 20))).round(2)
B = B[B.death < 2025].copy()
A["entered"], B["died"] = (
    pd.Timestamp("2000-01-01") + pd.to_timedelta(((x - 2000) * 365.25).round(), "D")
    for x in (A.entry, B.death)
)
IDS = A.reset_index().merge(B.reset_index(), on="key")[["id_a", "id_b"]]
MATCHES = lc.Pairs(IDS, A, B).calibrate()
FILES = "pairs.csv --a a.csv --b b.csv"


@pytest.fixture
def run(command):
    A.to_csv("a.csv"), B.to_csv("b.csv"), IDS.to_csv("pairs.csv", index=False)
    return lambda options, name="regress": command(f"{name} {FILES}", *shlex.split(options))


def assert_fits(run, options, model):
    status, out, err = run(f"{options} --out out.csv")
    assert (status, err) == (0, "")
    found, expected = pd.read_csv("out.csv"), model.to_frame()
    figures = ["observed", "estimate"]
    assert_allclose(found[figures], expected[figures], rtol=2e-3)
    assert_allclose(found.se, expected.se, rtol=0.03)
    return out


def test_the_columns_come_from_the_formula_in_whichever_file_has_them(run):
    formula = "cost ~ smoker + log(age) + a_sex"
    model = MATCHES.link(["smoker", "sex", "age"], ["cost"], weights="w").regress(formula)
    out = assert_fits(run, f"--formula '{formula}' --weights w", model)
    assert "Read 'age' as numbers." in out
    assert "Read 'smoker' as categories; 2 values: 'no', 'yes'." in out


def test_value_labels_never_replace_the_numbers_of_a_model(command):
    a = A[["w"]].assign(smoker=1 * (A.smoker == "yes"), band=A.age // 10).reset_index()
    labels = {"smoker": {0: "no", 1: "yes"}, "band": {7: "70 or over"}, "w": {10: "town"}}
    B.to_csv("b.csv"), IDS.to_csv("pairs.csv", index=False)
    line = "regress pairs.csv --a a.sav --b b.csv --weights w --out out.csv --formula"
    results = []
    for own in ({}, labels):
        pyreadstat.write_sav(a, "a.sav", variable_value_labels=own)
        status, out, _ = command(line, "smoker ~ band + cost", "--family", "binomial")
        assert status == 0
        results.append(Path("out.csv").read_text())
    assert results[0] == results[1]
    assert "without its value labels" in out
    assert "smoker[T.yes]" in command(line, "cost ~ smoker", "--categories", "smoker")[1]

    bands = {"band": {code: f"{code}0s" for code in range(4, 9)}}
    pyreadstat.write_sav(a, "a.sav", variable_value_labels=bands)
    assert "--categories band; if they are numbers" in command(line, "cost ~ band")[2]
    assert command(line, "band ~ cost")[0] == command(line, "cost ~ I(band)")[0] == 0


def test_rates_take_an_exposure(run):
    linked = MATCHES.link(["smoker", "age"], ["visits"])
    model = linked.regress("visits ~ smoker", family="poisson", exposure="age")
    assert_fits(run, "--formula 'visits ~ smoker' --family poisson --exposure age", model)


def test_a_cohort_is_followed_until_a_time_and_later_deaths_do_not_count(run):
    cohort = MATCHES.link(["smoker", "entry", "sex"], ["death"], keep="a").assign(
        end=lambda d: d.death.fillna(2020).clip(upper=2020), dead=lambda d: d.death <= 2020
    )
    model = cohort.cox("smoker", time="end", event="dead", entry="entry", strata="sex")
    options = "--formula smoker --keep a --time death --entry entry --until 2020"
    assert_fits(run, f"{options} --baseline-by a_sex", model)


def test_dates_become_years_since_each_records_start(run):
    last = pd.Timestamp("2019-12-31")
    cohort = MATCHES.link(["smoker", "entered"], ["died"], keep="a").assign(
        days=lambda d: (d.died.fillna(last).clip(upper=last) - d.entered).dt.days,
        dead=lambda d: d.died <= last,
    )
    options = "--formula smoker --keep a --time died --since entered --until 2019-12-31"
    out = assert_fits(run, options, cohort.cox("smoker", time="days", event="dead"))
    assert "on the time since entered, in years" in out


def test_a_death_before_entry_is_no_event_and_a_late_entrant_is_left_out(run):
    options = "--formula smoker --keep a --time death --since entry --until 2020 --out out.csv"
    B.assign(death=B.death.mask(B.index < 40, 2030)).to_csv("b.csv")
    A.assign(entry=A.entry.mask(A.index >= SIZE - 7, 2021)).to_csv("a.csv")
    _, out, _ = run(options)
    assert "Left out for a missing value: 7 of" in out
    too_late = pd.read_csv("out.csv")
    B.assign(death=B.death.mask(B.index < 40, 1990)).to_csv("b.csv")
    assert "before follow-up begins" in run(options)[1]
    assert_allclose(pd.read_csv("out.csv").observed, too_late.observed)


def test_every_output_has_the_ratios_at_the_level_that_was_asked_for(run):
    options = "--formula 'matched ~ smoker' --keep a --family binomial --level 0.9"
    _, out, _ = run(f"{options} --statement --sensitivity --error-rates 0.2 --out m.json")
    written = json.loads(Path("m.json").read_text())
    term = written["terms"][1]
    assert term["high"] - term["estimate"] == pytest.approx(1.645 * term["se"], rel=1e-3)
    assert term["ratio_high"] == pytest.approx(np.exp(term["high"]))
    assert "90% confidence interval" in written["statement"]
    assert written["statement"] in out
    assert "smoker[T.yes]" in written["results"][0]["title"]
    run(f"{options} --out m.xlsx --plot m.svg")
    assert load_workbook("m.xlsx").sheetnames == ["Estimates", "Linkage quality"]
    assert "<svg" in Path("m.svg").read_text()


def test_amounts_are_not_tabulated_and_the_advice_gives_their_means(run):
    status, _, err = run("--rows smoker --cols cost", "correct")
    assert status == 1
    advice = (
        err.partition("linkcorr regress with ")[2].partition(". If")[0].replace("GROUP", "smoker")
    )
    assert_fits(run, advice, MATCHES.link(["smoker"], ["cost"]).mean("cost", by="smoker"))
    assert run("--rows age --cols visits --exact-labels --q 0.9 --no-kappa", "correct")[0] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--formula 'cost ~ sex'", "write a_sex or b_sex"),
        ("--formula 'cost ~ smokr'", "neither file has a column 'smokr'"),
        ("--formula 'cost ~ log(agee)'", "agee"),
        ("--formula 'cost ~ ('", "cannot be read"),
        ("--formula 'smoker ~ cost'", "in the formula"),
        ("--formula 'cost ~ entered'", "holds dates"),
        ("--formula 'matched ~ age'", "--keep a"),
        ("--formula 'cost ~ age' --until 2020", "needs --time"),
        ("--formula 'cost ~ age + smoker' --sensitivity", "needs one term"),
        ("--formula age --time death", "needs --event"),
        ("--formula age --time death --keep a", "with --until"),
        ("--formula age --time died --keep a --until 2020", "so --until must too"),
        ("--formula age --time smoker --keep a", "needs numbers or dates"),
        ("--formula 'cost ~ age' --time death --keep a --until 2020", "no outcome"),
    ],
)
def test_a_refusal_speaks_the_shells_language_and_spares_earlier_output(run, options, message):
    Path("out.csv").write_text("earlier")
    status, _, err = run(f"{options} --out out.csv")
    assert status == 1
    assert message in err
    assert not any(python in err for python in ("assign", "lambda", "matches.link"))
    assert Path("out.csv").read_text() == "earlier"
