import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc

A, B = lc.example_files()
PAIRS = (
    A.reset_index().merge(B.reset_index(), on="birth_date").rename(columns={"region_x": "region"})
)
BOTH = "--a a.csv --b b.csv"
VARIABLES = "--rows education --cols income"
LINKS = f"correct links.csv {VARIABLES}"
ORDER = "--row-order low middle high --col-order low middle high"


@pytest.fixture(autouse=True)
def _files(command):
    A.to_csv("a.csv"), B.to_csv("b.csv")
    PAIRS[["id_a", "id_b"]].to_csv("pairs.csv", index=False)
    PAIRS.assign(q=PAIRS.region.map({"north": 0.9, "south": 0.75})).to_csv("links.csv", index=False)


def table(links=PAIRS):
    return pd.crosstab(links.education, links.income)


def assert_wrote(expected, file="out.csv"):
    found = pd.read_csv(file)
    assert list(found) == list(expected)
    np.testing.assert_allclose(found.select_dtypes("number"), expected.select_dtypes("number"))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--q 0.85", lambda: lc.correct(table(), 0.85)),
        ("--q 85% --method E3 --rake", lambda: lc.correct(table(), 0.85, method="E3", rake=True)),
        ("--audit 170/200", lambda: lc.correct(table(), lc.Audit(170, 200))),
        (
            "--block region --q-column q",
            lambda: lc.correct(
                {k: table(x) for k, x in PAIRS.groupby("region")}, {"north": 0.9, "south": 0.75}
            ),
        ),
    ],
)
def test_links_give_what_the_library_gives(command, options, expected):
    status, out, _ = command(f"{LINKS} {ORDER} {options} --out out.csv")
    said = expected().noting(["Counts: each row of links.csv is one link."]).summary()
    assert (status, out) == (0, f"{said}\n")
    assert_wrote(expected().to_frame())


def test_pairs_give_what_the_library_gives(command):
    pairs = lc.Pairs(PAIRS[["id_a", "id_b"]], A, B)
    command(
        f"correct pairs.csv {BOTH} {VARIABLES} {ORDER} --select single --block region --out out.csv"
    )
    assert_wrote(pairs.select("single").correct("education", "income", blocks="region").to_frame())
    command(f"errors pairs.csv {BOTH} --out out.csv --plot fit.pdf")
    assert_wrote(pairs.estimate_errors().to_frame().reset_index())
    assert Path("fit.pdf").read_bytes().startswith(b"%PDF")


def test_splinks_predictions_are_oriented_and_thresholded(command):
    ids = {"unique_id_l": PAIRS.id_b, "unique_id_r": PAIRS.id_a, "match_probability": 0.9}
    frame = pd.DataFrame(ids).assign(source_dataset_l="register", source_dataset_r="survey")
    frame.loc[len(frame)] = [1, 2, 0.01, "register", "survey"]
    frame.to_parquet("splink.parquet")
    line = f"errors splink.parquet {BOTH} --a-name survey"
    assert "Left out: 1 pairs" in command(f"{line} --threshold 0.5 --out splink.csv")[1]
    command(f"errors pairs.csv {BOTH} --out plain.csv")
    assert Path("splink.csv").read_text() == Path("plain.csv").read_text()


def test_counted_rows_and_dropped_missing_values(command):
    Path("tidy.csv").write_text("y,z,n\na,x,30\na,w,10\nb,x,15\nb,w,45\n,w,7\n")
    out = command("correct tidy.csv --rows y --cols z --count n --missing drop --q 0.9")[1]
    assert "2 x 2 table of 100 links" in out
    assert "Left out for a missing value: 7" in out


def test_json_and_blocks(command):
    command(f"{LINKS} --block region --q 0.9 --out out.json --out-blocks blocks.csv")
    result = json.loads(Path("out.json").read_text())
    blocks = pd.read_csv("blocks.csv").groupby(["row", "col"]).estimate.sum()
    np.testing.assert_allclose(blocks, [cell["estimate"] for cell in result["cells"]])
    command("errors --histogram 475 3968 532 25 --out out.json")
    assert json.loads(Path("out.json").read_text())["fnr"] == pytest.approx(0.108, abs=1e-3)


def test_labels_stay_text_in_every_output(command):
    labels = ["=SUM(A1)", "$5^$10", "<b>&", "-1", "@x"]
    pd.DataFrame(np.eye(5, dtype=int) * 50 + 9, labels, labels).to_csv("odd.csv")
    assert command("correct odd.csv --q 0.9 --out out.csv --plot out.svg")[0] == 0
    assert set(pd.read_csv("out.csv", dtype=str).row) == {
        "'=SUM(A1)",
        "$5^$10",
        "<b>&",
        "-1",
        "'@x",
    }
    assert "<b>" not in Path("out.svg").read_text()
    command("correct odd.csv --q 0.9 --out out.json")
    assert {cell["col"] for cell in json.loads(Path("out.json").read_text())["cells"]} == set(
        labels
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{LINKS} --q 0.9 --out ./links.csv", "would overwrite links.csv"),
        (f"{LINKS} --q 0.9 --out alias.csv", "would overwrite links.csv"),
        (f"errors pairs.csv {BOTH} --out b.csv", "would overwrite b.csv"),
        (f"{LINKS} --q 0.9 --out old.csv --plot folder.png", "is a folder"),
        (f"{LINKS} --q 0.9 --out old.csv --plot x.gif", "--plot must end in"),
        (f"{LINKS} --q 90 --out old.csv", "write 0.9"),
        (f"{LINKS} --q 0.9 --level 95", "level must"),
        (f"{LINKS} --audit 0.9", "CORRECT/CHECKED"),
        (LINKS, "--q, --audit or --q-column"),
        (f"{LINKS} --q-column q", "needs --block"),
        (f"{LINKS} --q-column q --block income", "varies within"),
        (f"{LINKS} --q 0.9 --select best", "needs pairs"),
        (f"{LINKS} --q 0.9 --method best", "method must be one of"),
        ("correct links.csv --rows id_a --cols id_b --q 0.9", "past the limit"),
        ("correct nothing.csv --q 0.9", "there is no file"),
        (f"correct pairs.csv --a a.csv {VARIABLES}", "both their files"),
        ("errors pairs.csv", "--a and --b"),
        ("errors --histogram 10 90", "one-to-one"),
        ("errors", "either FILE or --histogram"),
    ],
)
def test_bad_input_gives_one_message_and_changes_no_file(command, line, message):
    Path("old.csv").write_text("an earlier result")
    Path("alias.csv").hardlink_to("links.csv")
    Path("folder.png").mkdir()
    before = {path: path.read_bytes() for path in Path().glob("*.csv")}
    status, out, err = command(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


@pytest.mark.parametrize("name", ["correct", "review", "errors", "reproduce", "validate"])
def test_help_has_examples(command, capsys, name):
    with pytest.raises(SystemExit):
        command(f"{name} --help")
    assert f"linkcorr {name}" in capsys.readouterr().out.partition("example")[2]


def test_several_columns_and_survey_weights_on_a_file_of_links(command):
    links = PAIRS.astype(str).assign(w=10 + PAIRS.id_a % 7, sex=np.where(PAIRS.id_a % 2, "f", "m"))
    links.to_csv("links.csv", index=False)
    line = "correct links.csv --rows sex education --cols income --blocks region region_y --q 0.9"
    for flags, options in (("", {}), ("--weights w", {"weights": "w"})):
        command(f"{line} {flags} --out out.csv --out-blocks blocks.csv")
        expected = lc.correct_links(
            links, ["sex", "education"], "income", 0.9, blocks=["region", "region_y"], **options
        )
        assert_wrote(expected.to_frame())
        assert {"region", "region_y"} <= set(pd.read_csv("blocks.csv"))


def test_a_comma_in_a_typed_histogram_is_never_guessed_at(command):
    assert "thousands" in command("errors --histogram 475 3,968 532 25")[2]
    assert command("errors --histogram 475,3968,532,25")[0] == 1


def test_the_advice_on_an_ambiguous_reference_can_be_typed(command):
    cells = pd.MultiIndex.from_product([["not now", "yes"]] * 2 + [["ill", "well"]])
    frame = cells.to_frame(name=["smoker", "drinker", "health"])
    frame.assign(n=[11, 83, 29, 67, 17, 97, 41, 53]).to_csv("x.csv", index=False)
    line = "correct x.csv --rows smoker drinker --cols health --count n --q 0.9 --risk-ratio"
    advice = command(f"{line} --event ill --reference", "not now")[2].partition("as in ")[2]
    assert advice.strip() == "--reference 'smoker=not now'"
    assert command(f"{line} --event ill", *shlex.split(advice))[0] == 0
