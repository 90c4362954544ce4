"""What workbooks, Parquet and the statistical packages' files hold beyond plain cells."""

import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest


@pytest.fixture
def cells(command):
    """The observed cells that are not 0, in the order of the output."""

    def run(line):
        status, _, err = command(f"correct {line} --q 1 --out out.csv")
        assert (status, err) == (0, "")
        frame = pd.read_csv("out.csv", dtype={"row": str, "col": str}).query("observed > 0")
        return list(zip(frame.row, frame.col, frame.observed, strict=True))

    return run


def save_workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save("x.xlsx")


def test_a_label_merged_down_a_column_belongs_to_each_row(cells):
    rows = [["Title"], ["y", "z", "n"], ["a", "x", 3], [None, "w", 4], ["b", "x", 5]]
    save_workbook(rows, ["A1:C1", "A3:A4"])
    found = cells("x.xlsx --rows y --cols z --count n")
    assert found == [("a", "w", 4), ("a", "x", 3), ("b", "x", 5)]


@pytest.mark.parametrize(
    ("last", "merged", "message"),
    [
        (["b", "x", None], ["C2:C3"], "merged cells C2:C3"),
        (["b", None, 5], ["A3:B3"], "merged cells A3:B3"),
        (["=A2", "x", 5], [], "formula in A3 with no stored value"),
        (["#REF!", "x", 5], [], "#REF!"),
    ],
)
def test_a_cell_without_a_value_of_its_own_is_never_a_missing_one(command, last, merged, message):
    save_workbook([["y", "z", "n"], ["a", "x", 3], last], merged)
    assert message in command("correct x.xlsx --rows y --cols z --count n --q 1")[2]


def test_a_formula_is_read_as_its_stored_value_and_an_unused_one_does_no_harm(cells):
    save_workbook([["y", "z", "other"], ["a", "x", "=1/0"], ["b", "=1+1", 0]])
    with zipfile.ZipFile("x.xlsx") as saved, zipfile.ZipFile("stored.xlsx", "w") as stored:
        for name in saved.namelist():
            content = saved.read(name).replace(b"<v />", b"<v></v>").replace(b"<v/>", b"<v></v>")
            stored.writestr(name, content.replace(b"1+1</f><v>", b"1+1</f><v>2"))
    assert cells("stored.xlsx --rows y --cols z") == [("a", "x", 1), ("b", "2", 1)]


def test_a_partitioned_parquet_folder_has_its_partitions_as_a_column(cells):
    frame = pd.DataFrame({"y": ["a", "b", "b"], "z": [1.0, 2.0, None]})
    frame.to_parquet("links", partition_cols=["y"])
    Path("links/_SUCCESS").touch()
    assert cells("links --rows y --cols z") == [("a", "1", 1), ("b", "2", 1), ("b", "(missing)", 1)]


def write_stata(frame, labels):
    frame = frame.assign(y=frame.y.astype(object).where(frame.y != 9, "a"))
    labels["y"]["a"] = labels["y"].pop(9)
    pyreadstat.write_dta(
        frame, "x.dta", variable_value_labels=labels, missing_user_values={"y": ["a"]}
    )
    return "x.dta"


def write_spss(frame, labels):
    pyreadstat.write_sav(frame, "x.sav", variable_value_labels=labels, missing_ranges={"y": [9]})
    return "x.sav"


@pytest.mark.parametrize("write", [write_stata, write_spss])
def test_value_labels_keep_their_order_and_their_missing_values(cells, write):
    frame = pd.DataFrame({"y": [3, 1, 2, 9, None], "z": 1, "unused": [1, 2, 1, 2, 1]})
    labels = {"y": {1: "low", 2: "middle", 3: "high", 9: "refused"}, "unused": {1: "x", 2: "x"}}
    line = f"{write(frame, labels)} --rows y --cols z"

    def rows(options=""):
        return [row for row, _, _ in cells(f"{line} {options}")]

    assert rows() == ["low", "middle", "high", "refused", "(missing)"]
    assert rows("--ordered") == ["low", "middle", "high", "(missing) refused", "(missing)"]
    assert rows("--missing drop") == ["low", "middle", "high"]


def test_a_date_that_cannot_be_read_does_no_harm_in_an_unused_column(cells, command):
    frame = pd.DataFrame({"y": ["a", "b"], "z": ["x", "x"], "day": [1.0, 2e9]})
    pyreadstat.write_dta(frame, "x.dta", variable_format={"day": "%td"})
    assert cells("x.dta --rows y --cols z") == [("a", "x", 1), ("b", "x", 1)]
    assert "cannot read x.dta" in command("correct x.dta --rows y --cols day --q 1")[2]


def test_a_tsv_file_is_split_on_tabs_only(cells):
    Path("x.tsv").write_text("y\tz\n" + "Ghent, BE\t1,000+\n" * 2)
    assert cells("x.tsv --rows y --cols z") == [("Ghent, BE", "1,000+", 2)]
