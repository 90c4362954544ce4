"""Files as people really save them give the result of a clean one, or a message with the cause."""

import csv
from pathlib import Path

import pandas as pd
import pytest

import linkcorr as lc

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
A, B = (x[:200].astype(str) for x in lc.example_files())
PAIRS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]].assign(score=0.5)

KINDS = {
    "links": (LINKS, "correct {} --rows state --cols band --q 0.9"),
    "table": (TABLE.reset_index(), "correct {} --q 0.9"),
    "pairs": (PAIRS, "correct {} --a a.csv --b b.csv --rows education --cols income --q 0.9"),
    "file a": (
        A.reset_index(),
        "correct pairs.csv --a {} --b b.csv --rows education --cols income --q 0.9",
    ),
    "histogram": (
        pd.DataFrame({"neighbours": range(4), "records": [475, 3968, 532, 25]}),
        "errors {} --G 1",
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
    with pd.ExcelWriter(name, engine="openpyxl") as book:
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
    "gzip": saved("x.csv.gz", lambda x, name: x.to_csv(name, index=False)),
    "R's row names": text(index=True, index_label=False),
    "odd name": text(name="x[1]*'.csv"),
    "parquet": saved("x.parquet", lambda x, name: x.to_parquet(name)),
    "stata": saved("x.dta", lambda x, name: x.to_stata(name, write_index=False, version=118)),
    "xlsx": saved("x.xlsx", workbook),
}


CLEAN = {}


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
    if (kind, variant) == ("table", "R's row names"):
        frame = TABLE
    if kind not in CLEAN:
        CLEAN[kind] = result(line.format(text(name="clean.csv")(KINDS[kind][0])))
    assert result(line.format(VARIANTS[variant](frame))) == CLEAN[kind]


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


def test_a_named_sheet_is_never_replaced_by_another(command):
    workbook(TABLE.reset_index(), "x.xlsx")
    assert command("correct x.xlsx --q 0.9 --sheet data")[0] == 0
    assert "choose one of 'notes', 'data'" in command("correct x.xlsx --q 0.9 --sheet 2021")[2]


def test_another_encoding_is_an_option_that_the_message_names(command, result):
    line = KINDS["links"][1].format(text(encoding="cp1252")(LINKS))
    assert "--encoding cp1252" in command(line)[2]
    assert "Zürich" in result(f"{line} --encoding cp1252")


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
        ("y,z\n1,x\n1.0,x\n", "--rows y --cols z", "'1' and '1.0'"),
        ("y,z\nNA,x\na,x\n", "--rows y --cols z --missing drop", "--na NA"),
        ("y,z\n#N/A,x\na,x\n", "--rows y --cols z", "no value: '#N/A'"),
        ('y,z\na,x\n"b,x\nb,x\n', "--rows y --cols z", "line 3 of x.csv has a quote"),
        ("y,z\na,x\nNorth\nb,x\n", "--rows y --cols z", "North has no separator"),
        ("y,z\na,x\nb,x\n\nNB,counts were rounded\n", "--rows y --cols z", "stands apart"),
        ("y,z\na,x\nNorth total,x\nb,x\n", "--rows y --cols z", "--drop 'North total'"),
        ("y,z,aantal\na,x,5\nb,x,9\na,w,5\nb,w,2\n", "--rows y --cols z", "--count aantal"),
        ("y,z,n\na,x,5\nb,x,\n", "--rows y --cols z --count n", "row 'b, x' of x.csv"),
        ("y,z,weight\na,x,5\nb,x,9\n", "--rows y --cols z --count weight", "--weights"),
        ('y,z,w\na,x,"1,500"\nb,x,900\n', "--rows y --cols z --weights w", "thousands"),
        ("y;z;w\na;x;1.500\nb;x;900\n", "--rows y --cols z --weights w", "thousands"),
        ("y;z;w\na;x;1.5\nb;x;2,5\n", "--rows y --cols z --weights w", "one decimal mark"),
        ("a,638,280,11\nb,292,980,279\n", "", "--wide"),
        (",y,z\n0,1,1\n1,2,1\n2,1,2\n3,2,2\n4,1,1\n", "", "may be a list"),
        ("id_a,id_b\n1,7\n2,9\n3,8\n", "", "may be a list"),
        (",edu,lo,hi\n1,1,150,20\n2,2,25,140\n3,3,40,70\n", "", "may be a list"),
        (",x,y\na,150,20\nb,25,140\nof which c,5,40\n", "", "--drop 'of which c'"),
        ("y,z,OBS_VALUE\na,x,300\na,w,100\nb,x,150\n", "--rows y --cols z", "--count OBS_VALUE"),
        ("y,z\na,x\nb,x\nNB,Counts were rounded.\n", "--rows y --cols z", "stands apart"),
        ("y,z\n100000,x\n1e+05,x\n", "--rows y --cols z", "'100000' and '1e+05'"),
        ("x,y\na,0,1\nb,5,3\n", "", "could be the header"),
        (",x,y\na,3,1\nb,1,2\nc,..,..\n", "", "row 'c', column 'x' is '..'"),
        (",x,y\na,3,1\nb,1,2\n", "--drop c", "--drop names 'c'"),
        ("y,z,is_match\na,x,1\nb,x,0\nb,x,1\n", "--rows y --cols z", "'is_match', 1 rows"),
        ("y,z,match_probability\na,x,0.9\nb,x,1e-3\n", "--rows y --cols z", "are no links"),
        ("y,z,prediction\na,x,1\nb,x,0\n", "--rows y --cols z", "'prediction', 1 rows"),
        ("y,z,probability\na,x,0.9\nb,x,0.3\n", "--rows y --cols z", "'probability', 1 rows"),
        ("y,z,Match Weight\na,x,4.5\nb,x,-0.5\n", "--rows y --cols z", "'Match Weight', 1 rows"),
        ("y,z,clerical_match_score\na,x,0.8\nb,x,0.2\n", "--rows y --cols z", "score', 1 rows"),
        ("y,z,correct\na,x,yes\nb,x,no\nb,x,?\n", "--rows y --cols z", "'correct', 2 rows"),
        ("y,z,outcome\na,x,match\nb,x,non-match\n", "--rows y --cols z", "'outcome', 1 rows"),
        ("y,z,match_status\na,x,M\nb,x,U\n", "--rows y --cols z", "'match_status'"),
        ("y,z\na,x\na\u200b,x\n", "--rows y --cols z", "--exact-labels"),
        ("Count of id,income,\nedu,10,20\na,150,20\nb,25,140\n", "", "could be the header"),
        (",,Income\nedu,10,20\na,150,20\nb,25,140\n", "", "could be the header"),
        ("y,z,_merge\na,x,both\nb,,left_only\n", "--rows y --cols z", "'_merge', 1 rows"),
        ("id_a,y,z,id_b\n1,a,x,7\n2,b,,\n", "--rows y --cols z", "'id_b', 1 rows"),
        ("y,z\nyears,code\n" + "20,x\n30,w\n" * 3, "--rows y --cols z", "looks like units"),
        ("y,z,n\na,x,5\n,w,9\nb,x,7\n,w,3\n", "--rows y --cols z --count n", "Repeat the label"),
        ("y,z,n\na,x,5\na,w,9\nb,x,7\nUK,UK,21\n", "--rows y --cols z --count n", "--drop 'UK'"),
        ("y,z\n6 months,x\n1 year,x\n2 years,x\n", "--rows y --cols z --ordered", "--row-order"),
        ("y,z\n500k,x\n1m,x\n2m,x\n", "--rows y --cols z --ordered", "--row-order"),
        (",own,own (%)\na,101,25\nb,307,75\n", "", "--drop 'own (%)'"),
        ("y,2019,2020\na,30,10\n\ny,2019,2020\nb,15,45\n", "", "repeats its header"),
        ("y,area code,own,rent\na,11,30,10\nb,25,15,45\n", "", "may be a list"),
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


@pytest.mark.parametrize(
    "name", ["x.xlsx", "x.dta", "x.sav", "x.sas7bdat", "x.csv.gz", "x.parquet", "x.xls"]
)
def test_a_damaged_file_gets_a_message(command, name):
    Path(name).write_text("not what its name says")
    status, _, err = command(f"correct {name} --q 0.9")
    assert status == 1
    assert name in err


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        ("y,z\nNA,x\na,x\nb,x\n", "--rows y --cols z --missing drop --na NA", "2 x 1 table of 2"),
        ("y,z\n1,x\n1.0,x\n", "--rows y --cols z --exact-labels", "2 x 1 table of 2"),
        ("y,z,n\na,x,5\nb,x,9\n", "--rows y --cols z --no-count", "2 x 1 table of 2"),
        ("y,z\na,x\n,\nb,x\n", "--rows y --cols z", "1 rows in which every cell is empty"),
        ("y,z\nb,x\nb,x\nNew York,\n", "--rows y --cols z", "2 x 2 table of 3"),
        (
            "Births\ny,z\na,x\nb,x\nBy the office\n",
            "--rows y --cols z",
            "'Births'; 'By the office'",
        ),
        ("y,z,match\na,x,1\nb,x,0\n", "--rows y --cols z --no-flag", "2 x 1 table of 2"),
        ("y,z,match,prob\na,x,yes,0.01\nb,x,yes,0.02\n", "--rows y --cols z", "2 x 1 table of 2"),
        ("y,z\nunknown,x\n" + "20,x\n30,w\n" * 3, "--rows y --cols z", "3 x 2 table of 7"),
        ("y,z,status\na,x,1\nb,x,0\n", "--rows y --cols z", "2 x 1 table of 2"),
        ("Count,Column Labels,\nRow Labels,5,9\na,30,10\nb,15,45\n", "", "2 x 2 table of 100"),
        ("Count,Column Labels\nRow Labels,5,9\na,30,10\nb,15,45\n", "", "2 x 2 table of 100"),
        ("edu,low,\na,30,10\nb,15,45\n", "--wide", "columns 'low', '(missing)'"),
        (",0-50%,51-100%\na,30,10\nb,15,45\n", "", "2 x 2 table of 100"),
        ("age,10,20\n5,30,10\n15,15,45\n", "--wide", "2 x 2 table of 100"),
        ("edu,lo,hi,\nbasic,50,20,7\nuni,25,40,9\n", "", "columns 'lo', 'hi', '(missing)'"),
        ("z,0,1\ny,,\na,30,10\nb,15,45\n", "", "2 x 2 table of 100"),
        (",x,y\na, 30,10\nb,10,25\nc,5, 20\n", "", "3 x 2 table of 100"),
        ("Year,2020,\n,x,y\na,30,10\nb,15,45\n", "", "2 x 2 table of 100"),
        (",x,y\na,3,1\nb,1,2\nRazem,4,3\n", "--drop Razem", "as asked: row 'Razem'"),
        ("y,x,\na,3,1\nb,1,2\n,4,9\n", "--wide --missing drop", "missing value: 16 of"),
        (",x,y\na,3,1\nb,1,2\nRazem,4,3\n", "--keep Razem", "3 x 2 table of 14"),
        (",x,y\na,3,1\nb,1,2\nTotal,4,3\n", "--no-totals", "3 x 2 table of 14"),
        ("y,z,n\na,x,5\nb,x,9\nAll,x,14\n", "--rows y --cols z --count n", "as totals: y 'All'"),
    ],
)
def test_the_summary_says_what_was_read(command, content, options, said):
    Path("x.csv").write_text(content)
    assert said in command(f"correct x.csv --q 1 {options}")[1]


def test_totals_in_a_column_that_is_summed_over_do_not_double_the_counts(command):
    cells = TABLE.stack().rename("n").reset_index()
    parts = {"north": cells, "south": cells.assign(n=cells.n[::-1].to_numpy())}
    parts["Total"] = cells.assign(n=parts["north"].n + parts["south"].n)
    pd.concat(parts, names=["region"]).droplevel(1).to_csv("x.csv")
    out = command("correct x.csv --rows state --cols band --count n --q 0.9")[1]
    assert "table of 238 links" in out
    assert "Left out as totals: region 'Total'" in out


def test_a_long_file_has_its_notes_found_and_its_quoted_lines_kept(command):
    rows = 'a,x,"two\nlines"\nb,w,one\n' * 20_000
    Path("x.csv").write_text(f"A title\ny,z,remark\n{rows}\nSource: the register, 2020\n")
    out = command("correct x.csv --rows y --cols z --q 0.9")[1]
    assert "2 x 2 table of 40,000 links" in out
    assert "'A title'; 'Source: the register, 2020'" in out


def test_ids_are_refused_as_a_variable(command):
    pd.DataFrame({"id": range(100_000), "z": ["x", "w"] * 50_000}).to_csv("x.csv")
    assert "is it an identifier" in command("correct x.csv --rows id --cols z --q 0.9")[2]
