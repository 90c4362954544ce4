"""Files as people really save them give the result of a clean one, or a message with the cause."""

import csv
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linkcorr as lc
from linkcorr.files import sheet
from linkcorr.files.reader import Reader

TABLE = pd.DataFrame(
    [[30, 4, 2], [5, 21, 6], [3, 8, 40]],
    pd.Index(["01", "NA", "Zürich"], name="state"),
    pd.Index(["high", "low", "mid"], name="band"),
)
LINKS = (
    TABLE.stack()
    .pipe(lambda x: x.index.repeat(x))
    .to_frame(index=False)
    .rename_axis("id")
    .reset_index()
)
A, B = (x.astype(str) for x in lc.example_files())
PAIRS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]].assign(score=0.5)

KINDS = {
    "links": (LINKS, "correct {} --rows state --cols band --q 0.9"),
    "table": (TABLE.reset_index(), "correct {} --q 0.9"),
    "pairs": (PAIRS, "correct {} --a a.csv --b b.csv --rows education --cols income"),
    "file a": (
        A.reset_index(),
        "correct pairs.csv --a {} --b b.csv --rows education --cols income",
    ),
    "histogram": (
        pd.DataFrame({"neighbours": range(4), "records": [475, 3968, 532, 25]}),
        "errors {}",
    ),
}


def text(change=str, name="x.csv", encoding="utf-8", **options):
    def write(frame):
        Path(name).write_bytes(change(frame.to_csv(**{"index": False} | options)).encode(encoding))
        return name

    return write


def saved(name, how):
    return lambda frame: how(frame, name) or name


def workbook(frame, name):
    with pd.ExcelWriter(name) as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="notes", header=False, index=False)
        frame.to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "A title"


VARIANTS = {
    "semicolons": text(sep=";", decimal=","),
    "tabs": text(name="x.TSV", sep="\t"),
    "windows": text(encoding="utf-8-sig", lineterminator="\r\n"),
    "mixed line ends": text(lambda x: x.replace("\n", "\r\n", 2)),
    "quoted": text(quoting=csv.QUOTE_ALL),
    "spaces": text(lambda x: x.replace(",", " , ")),
    "title": text(lambda x: "Linked file, 2020\n\n" + x),
    "padded title": text(lambda x: "Linked file;\n;\n" + x, sep=";"),
    "comments": text(lambda x: "# Exported today\nsep=,\n" + x),
    "empty rows": text(lambda x: x.replace("\n", "\n\n,\n  \n", 2) + "\n\n"),
    "trailing separator": text(lineterminator=",\n"),
    "footnote": text(lambda x: x + "\nSource: the register\n"),
    "odd name": text(name="x[1]*'.csv"),
    "parquet": saved("x.parquet", lambda x, name: x.to_parquet(name)),
    "stata": saved("x.dta", lambda x, name: x.to_stata(name, write_index=False, version=118)),
    "xlsx": saved("x.xlsx", workbook),
}


@pytest.fixture
def result(command):
    """The output file of a command."""
    A.to_csv("a.csv"), B.to_csv("b.csv"), PAIRS.to_csv("pairs.csv", index=False)

    def run(line):
        status, _, err = command(line, "--out", "out.csv")
        assert (status, err) == (0, "")
        return Path("out.csv").read_text()

    return run


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kind", KINDS)
def test_ordinary_variants_give_the_clean_result(result, kind, variant):
    frame, line = KINDS[kind]
    clean = result(line.format(text(name="clean.csv")(frame)))
    assert result(line.format(VARIANTS[variant](frame))) == clean


@pytest.mark.parametrize(
    ("kind", "write"),
    [
        ("links", text(lambda x: x.replace("state,band", "STATE,Band"))),
        ("links", text(index=True)),
        ("links", text(lambda x: x + "Source: the register, 2020\n")),
        ("links", text(lambda x: x + "Total,,119\n")),
        ("links", text(lambda x: x + "id,state,band\n")),
        ("table", lambda _: text(index=True)(pd.crosstab(LINKS.state, LINKS.band, margins=True))),
        ("table", text(lambda x: x + "Total,38,33,48\n")),
        ("table", text(lambda x: x.removeprefix("state,"))),
        ("table", text(lambda x: "band,high,low,mid\nstate,,,\n" + x.partition("\n")[2])),
        ("table", lambda _: saved("x.parquet", pd.DataFrame.to_parquet)(TABLE)),
    ],
)
def test_totals_and_layouts_do_not_change_the_table(result, kind, write):
    frame, line = KINDS[kind]
    found = result(line.format(write(frame)))
    assert found == lc.correct(TABLE, 0.9).to_frame().to_csv(index=False)


@pytest.mark.parametrize("corner", ["", "state"])
def test_a_title_with_a_comma_is_not_taken_for_the_header_of_a_small_table(command, corner):
    Path("x.csv").write_text(f"Links, 2020\n{corner},0,1\na,30,10\nb,15,45\n")
    assert "2 x 2 table of 100 links" in command("correct x.csv --q 0.9")[1]


def test_statas_value_labels_and_missing_values(command):
    y = pd.Categorical(["low", "high", None, "low"])
    pd.DataFrame({"y": y, "z": [1.0, 2.0, 1.0, None]}).to_stata("x.dta")
    command("correct x.dta --rows y --cols z --q 1 --out out.csv")
    cells = pd.read_csv("out.csv").query("observed > 0")
    assert (cells.row + " " + cells.col).tolist() == [
        "high 2",
        "low 1",
        "low (missing)",
        "(missing) 1",
    ]


def test_a_named_sheet_is_never_replaced_by_another(command):
    workbook(TABLE.reset_index(), "x.xlsx")
    assert command("correct x.xlsx --q 0.9 --sheet data")[0] == 0
    assert "choose one of 'notes', 'data'" in command("correct x.xlsx --q 0.9 --sheet 2021")[2]


def test_a_large_file_is_read_alike(result, monkeypatch):
    line = KINDS["links"][1].format(text(lambda x: "A title\n" + x)(LINKS))
    small = result(line)
    monkeypatch.setattr(sheet, "_LARGE", 0)
    assert result(line) == small


def test_another_encoding_is_an_option_that_the_message_names(command, result):
    line = KINDS["links"][1].format(text(encoding="cp1252")(LINKS))
    assert "--encoding cp1252" in command(line)[2]
    assert "Zürich" in result(f"{line} --encoding cp1252")


labels = st.text("aZ0 ,;'\"=$<#é\n", min_size=1, max_size=5).filter(lambda x: x == x.strip())


@given(st.lists(st.tuples(labels, labels), min_size=1, max_size=12))
def test_any_labels_are_counted_as_typed(tmp_path_factory, rows):
    path, frame = tmp_path_factory.mktemp("links") / "x.csv", pd.DataFrame(rows, columns=["y", "z"])
    frame.to_csv(path, index=False)
    table, _ = Reader(sheet.Reading(separator=",")).links(path, "y", "z")
    counts = table.frame(table.counts[0]).stack()
    assert counts[counts > 0].to_dict() == frame.value_counts().to_dict()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "id,state,band\n1,a,x\n",
            "--rows town --cols band",
            "its columns are 'id', 'state', 'band'",
        ),
        ("y,z\na,x\nb,x,x\nb,x\n", "--rows y --cols z", "more values than its header"),
        ("y,z\nNorth,x\nnorth,x\n", "--rows y --cols z", "--exact-labels"),
        ("y,z,n\na,x,5\nb,x,9\n", "--rows y --cols z", "pass --count n"),
        ("y,z\nlow,x\nmid,x\nhigh,x\n", "--rows y --cols z --ordered", "--row-order"),
        ("y,z,n\na,x,5\nb,x,9\nAll,x,14\n", "--rows y --cols z --count n", "'All' hold totals"),
        ("y,z\n", "--rows y --cols z", "no records"),
        ("", "", "is empty"),
        ("y,z\na,x\nb,x\n", "", "--rows and --cols"),
        ("30,10\n15,45\n", "", "needs labels"),
        ("x,y,z\n30,10,4\n15,45,2\n20,1,1\n", "", "needs labels"),
        (",x,y\na,3,\nb,1,2\n", "", "row 'a', column 'y' is empty"),
        (";x;y\na;1.234;5\nb;1;2\n", "", "a fraction or thousands"),
        (",x,y\na,0.3,0.2\nb,0.1,0.4\n", "", "proportions"),
        (",x,y\na,3,1\nb,1,2\nTotal,5,3\n", "", "row 'Total' is not the sum"),
        (",x,y\na,3,1\nb,1,2\nRazem,4,3\n", "", "row 'Razem' is the sum"),
    ],
)
def test_what_is_ambiguous_or_wrong_names_its_cause(command, content, options, message):
    Path("x.csv").write_text(content)
    status, _, err = command(f"correct x.csv --q 0.9 {options}")
    assert status == 1
    assert message in err


@pytest.mark.parametrize("name", ["x.xlsx", "x.dta", "x.parquet", "x.xls"])
def test_a_damaged_file_gets_a_message(command, name):
    Path(name).write_text("not what its name says")
    status, _, err = command(f"correct {name} --q 0.9")
    assert status == 1
    assert name in err
