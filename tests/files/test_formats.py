"""What workbooks, Parquet and the statistical packages' files hold beyond plain cells."""

import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from linkcorr.files.reader import Reader
from linkcorr.files.records import Records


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


def save_with_xlsxwriter(rows, more=lambda sheet: None):
    with xlsxwriter.Workbook("x.xlsx") as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(rows):
            sheet.write_row(place, 0, row)
        more(sheet)


@pytest.mark.parametrize(
    "write",
    [
        lambda sheet: sheet.write_formula("C3", "=400+50"),
        lambda sheet: sheet.write_array_formula("C2:C3", "{=B2:B3*2}"),
    ],
)
def test_the_zero_that_xlsxwriter_stores_for_a_formula_is_no_count(command, write):
    save_with_xlsxwriter([["", "x", "w"], ["a", 3, 1], ["b", 1]], write)
    assert "with no stored value" in command("correct x.xlsx --q 1")[2]


def test_a_zero_that_excel_calculated_is_read_and_so_is_a_value_that_was_given(cells):
    rows = [["", "x", "w"], ["a", 3, 1], ["b", 1]]
    save_with_xlsxwriter(rows, lambda sheet: sheet.write_formula("C3", "=4+5", None, 9))
    assert ("b", "w", 9) in cells("x.xlsx")
    save_with_xlsxwriter(rows, lambda sheet: sheet.write_formula("C3", "=4-4"))
    with zipfile.ZipFile("x.xlsx") as saved, zipfile.ZipFile("excel.xlsx", "w") as calculated:
        for name in saved.namelist():
            calculated.writestr(name, saved.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert len(cells("excel.xlsx")) == 3


def test_a_formula_without_a_value_is_no_cluster(command):
    save_workbook([["y", "z", "home"], ["a", "x", 1], ["b", "x", "=C2"]])
    assert "no stored value" in command("correct x.xlsx --rows y --cols z --clusters home --q 1")[2]


def test_escaped_white_space_splits_no_category(cells):
    labels = ["a", "a\r\n", "a\v", "b\r\nc", "b\nc", "tile_x0041_"]
    save_with_xlsxwriter([["y", "z\r"], *([label, "x"] for label in labels)])
    found = cells("x.xlsx --rows y --cols z")
    assert sorted(found) == [("a", "x", 3), ("b\nc", "x", 2), ("tile_x0041_", "x", 1)]


PART = pd.DataFrame({"y": ["a", "b"], "z": "x"})


def save_parts(*names, frame=PART):
    for name in names:
        (path := Path("links", name)).parent.mkdir(parents=True, exist_ok=True)
        (frame.to_parquet if "parquet" in name else frame.to_csv)(path, index=False)


@pytest.mark.parametrize("ending", ["parquet", "csv", "csv.gz"])
def test_only_a_folders_parts_are_its_data(cells, command, ending):
    hidden = ["_temporary/0/part-0", ".part-0", "_old", ".ipynb_checkpoints/part-0"]
    save_parts(*(f"{name}.{ending}" for name in ["part-0", "more/part-1", *hidden]), "README.md")
    line = "links --rows y --cols z"
    assert cells(line) == [("a", "x", 2), ("b", "x", 2)]
    assert "Skipped in links: 'README.md'" in command(f"correct {line} --q 1")[1]
    assert "would write into" in command(f"correct {line} --q 1 --out links/part-0.csv")[2]


@pytest.mark.parametrize(
    ("names", "folder", "message"),
    [
        (["0.parquet", "_delta_log/0.json"], "links", "Delta"),
        (["k=1/0.parquet", "_delta_log/0.json"], "links/k=1", "Delta"),
        (["t/0.parquet", "t/_delta_log/0.json"], "links", "Delta"),
        (["data/0.parquet", "metadata/v1.metadata.json"], "links/data", "Iceberg"),
        (["0.parquet", ".hoodie/hoodie.properties"], "links", "Hudi"),
        (["0.parquet", "1.csv"], "links", "has '0.parquet', '1.csv'"),
        (["k=1/0.csv"], "links", "partitions of CSV"),
        (["_SUCCESS"], "links", "has nothing"),
    ],
)
def test_a_folder_whose_data_are_unclear_is_refused(command, names, folder, message):
    save_parts(*names)
    assert message in command(f"correct {folder} --rows y --cols z --q 1")[2]


@pytest.mark.parametrize(("ending", "message"), [("csv", "same header"), ("parquet", "different")])
def test_parts_with_other_columns_are_refused(command, ending, message):
    save_parts(f"0.{ending}")
    save_parts(f"1.{ending}", frame=PART.assign(more=1))
    assert message in command("correct links --rows y --cols z --q 1")[2]


def test_a_later_part_is_not_rounded_to_the_type_of_the_first(cells):
    save_parts("0.parquet", frame=PART.assign(z=1))
    save_parts("1.parquet", frame=PART.assign(z=1.4))
    assert {z for _, z, _ in cells("links --rows y --cols z")} == {"1", "1.4"}


@given(st.lists(st.tuples(st.integers(-1, 3), st.sampled_from(["", "\n", "\r\n"])), max_size=3))
def test_csv_parts_are_read_as_one_file(tmp_path_factory, parts):
    """A part may be empty, have only its header, or lack its last line end."""
    folder, expected = tmp_path_factory.mktemp("parts"), []
    for part, (size, end) in enumerate([*parts, (1, "")]):
        expected += (values := [f"{part}-{row}" for row in range(size)])
        lines = ["\ufeffy,z", *(f"{value},x" for value in values)]
        (folder / f"{part}.csv").write_bytes(("\n".join(lines) + end).encode() * (size >= 0))
    with Reader() as reader:
        (records := Records(reader, folder, ["y", "z"])).load(["y"])
        assert list(records.texts("y")) == expected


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


@pytest.mark.parametrize("ending", ["sav", "dta"])
@pytest.mark.parametrize("options", ["--weights n --strata area --clusters home", "--count n"])
def test_value_labels_never_replace_the_numbers_of_a_design(command, ending, options):
    rows = pd.RangeIndex(48)
    frame = pd.DataFrame({"y": rows % 2, "z": rows % 5 // 3, "n": rows % 7})
    frame = frame.assign(area=rows // 24, home=rows // 4)
    labels = {"n": {0: "not in sample", 1: "20"}, "area": {0: "rural", 1: "rural"}}
    labels["home"] = dict.fromkeys(range(6), "withheld")
    results = []
    for own in (labels, {}):
        getattr(pyreadstat, f"write_{ending}")(frame, f"x.{ending}", variable_value_labels=own)
        line = f"correct x.{ending} --rows y --cols z --q 0.9 --percent row --out out.csv"
        assert command(f"{line} {options}")[::2] == (0, "")
        results.append(Path("out.csv").read_text())
    assert results[0] == results[1]


def test_a_date_that_cannot_be_read_does_no_harm_in_an_unused_column(cells, command):
    frame = pd.DataFrame({"y": ["a", "b"], "z": ["x", "x"], "day": [1.0, 2e9]})
    pyreadstat.write_dta(frame, "x.dta", variable_format={"day": "%td"})
    assert cells("x.dta --rows y --cols z") == [("a", "x", 1), ("b", "x", 1)]
    assert "cannot read x.dta" in command("correct x.dta --rows y --cols day --q 1")[2]


def test_a_tsv_file_is_split_on_tabs_only(cells):
    Path("x.tsv").write_text("y\tz\n" + "Ghent, BE\t1,000+\n" * 2)
    assert cells("x.tsv --rows y --cols z") == [("Ghent, BE", "1,000+", 2)]
