"""Matches that the commands or the library saved serve both."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc

A, B = lc.example_files()
A["height"] = np.random.default_rng(0).normal(170, 9, len(A))
A["children"] = np.where(A.index % 11, A.index % 4, np.nan)
A["change"] = ((A.height - 170) / 9).round()  # with both 0.0 and -0.0
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
FILES = "--a a.csv --b b.csv"
TABLE = "--rows education --cols income --out out.csv"
CALIBRATE = f"calibrate pairs.csv {FILES} --out m.linkcorr"


@pytest.fixture(autouse=True)
def _files(command):
    A.to_csv("a.csv"), B.to_csv("b.csv"), IDS.to_csv("pairs.csv", index=False)


@pytest.fixture
def run(command):
    """What a command that must succeed prints. It must find the two files as they were."""

    def succeed(line):
        status, out, err = command(line)
        assert (status, err) == (0, "")
        assert "were saved" not in out
        return out

    return succeed


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "m.linkcorr"
    lc.Pairs(IDS, A, B).calibrate().save(path)
    return path.read_bytes()


def shuffled(file):
    return file.sample(frac=1, random_state=0)


def assert_wrote(matches):
    found = pd.read_csv("out.csv").set_index(["row", "col"])
    expected = matches.correct("education", "income").to_frame().set_index(["row", "col"])
    np.testing.assert_allclose(found.estimate[expected.index], expected.estimate, rtol=1e-6)


@pytest.mark.parametrize("options", ["--many a", "--review sheet.csv"])
@pytest.mark.parametrize(
    "line", [f"correct {{}} {TABLE}", "errors {} --select single --out out.csv"]
)
def test_a_saved_file_gives_what_its_pairs_give(run, options, line):
    sheet = lc.Pairs(IDS, A, B).review_sample(80)
    sheet.assign(correct=sheet.a == sheet.b).to_csv("sheet.csv", index=False)
    printed = run(line.format(f"pairs.csv {FILES} {options}"))
    written = Path("out.csv").read_bytes()
    assert "true matches among" in run(f"{CALIBRATE} {options}")
    Path("m.linkcorr").rename("any_name")
    shuffled(A).assign(more=1).to_csv("a.csv")
    assert run(line.format(f"any_name {FILES}")) == printed
    assert Path("out.csv").read_bytes() == written


def test_a_sheet_from_a_saved_file_is_that_of_its_pairs_with_only_the_fields_named(run):
    run(f"{CALIBRATE} --many b")
    run(f"review pairs.csv {FILES} --many b --fields region --out first.csv")
    run(f"review m.linkcorr {FILES} --fields region --out second.csv")
    assert Path("second.csv").read_bytes() == Path("first.csv").read_bytes()


@pytest.mark.parametrize("form", [int, "p{}".format, "{:06d}".format])
@pytest.mark.parametrize("ending", ["csv", "parquet", "dta"])
def test_from_python_to_the_command_line_and_back(run, form, ending):
    a, b, ids = A.rename(index=form), B.rename(index=form), IDS.map(form)
    matches = lc.Pairs(ids, a, b).calibrate()
    matches.save("python.linkcorr")
    getattr(shuffled(a), f"to_{ending.replace('dta', 'stata')}")(f"a.{ending}")
    b.to_csv("b.csv"), ids.to_csv("pairs.csv", index=False)
    run(f"correct python.linkcorr --a a.{ending} --b b.csv {TABLE}")
    assert_wrote(matches)

    run(f"calibrate pairs.csv --a a.{ending} --b b.csv --out m.linkcorr")
    run(f"correct m.linkcorr --a a.{ending} --b b.csv {TABLE}")
    loaded = lc.load("m.linkcorr", a, pd.read_csv("b.csv"))
    assert "were saved" not in loaded.summary()
    assert_wrote(loaded)


def test_row_numbers_go_both_ways_and_a_resorted_file_is_refused(run, command):
    a, b = A.reset_index(drop=True), B.reset_index(drop=True)
    rows = IDS.set_axis([".x", ".y"], axis=1)
    matches = lc.Pairs.from_reclin2(rows, a, b).calibrate()
    matches.save("python.linkcorr")
    rows.to_csv("pairs.csv", index=False), b.to_csv("b.csv", index=False)
    shuffled(a).to_csv("a.csv")
    run(f"correct python.linkcorr {FILES} {TABLE}")
    assert_wrote(matches)

    a.to_csv("a.csv", index=False)
    run(CALIBRATE)
    assert_wrote(lc.load("m.linkcorr", shuffled(a), b))
    for name in ("python", "m"):
        a.to_csv("a.csv", index=False)
        run(f"correct {name}.linkcorr {FILES} {TABLE}")
        assert_wrote(matches)
        a.sort_values("height").to_csv("a.csv", index=False)
        assert "belong to other ids" in command(f"errors {name}.linkcorr {FILES}")[2]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *[
            (f"correct m.linkcorr {FILES} {TABLE} {option}", f"{option.split()[0]} was settled")
            for option in ("--score s", "--review s.csv", "--many a", "--threshold 0", "--no-flag")
        ],
        (f"errors m.linkcorr {FILES} --no-row-numbers", "--no-row-numbers was settled"),
        (f"correct m.linkcorr {FILES} {TABLE} --q 0.9", "--q is for a table of links"),
        (f"errors m.linkcorr {FILES} --G 2", "cannot go with saved matches"),
        (f"correct m.linkcorr {TABLE}", "need both their files"),
        ("errors m.linkcorr", "need both their files"),
        ("errors m.linkcorr --a b.csv --b a.csv", "wrong way round"),
        ("errors pairs.csv --a m.linkcorr --b b.csv", "in place of the pairs"),
        (f"errors absent.linkcorr {FILES}", "there is no file"),
        (f"calibrate m.linkcorr {FILES} --out n.linkcorr", "calibrated already"),
        (f"calibrate pairs.csv {FILES} --out a.csv", "would overwrite a.csv"),
        (f"calibrate pairs.csv {FILES} --out sheet.csv", "must end in .linkcorr"),
    ],
)
def test_mistakes_are_named(saved, command, line, message):
    Path("m.linkcorr").write_bytes(saved)
    status, _, err = command(line)
    assert status == 1
    assert message in err


def test_a_truncated_file_is_refused_and_a_failure_keeps_the_earlier_file(run, command):
    run(CALIBRATE)
    before = Path("m.linkcorr").read_bytes()
    Path("cut.linkcorr").write_bytes(before[:-100])
    assert "damaged or incomplete" in command(f"errors cut.linkcorr {FILES}")[2]
    IDS[IDS.id_a == IDS.id_b].to_csv("pairs.csv", index=False)
    assert "a sheet from linkcorr review" in command(CALIBRATE)[2]
    assert Path("m.linkcorr").read_bytes() == before
