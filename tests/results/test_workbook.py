import json
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from openpyxl import load_workbook

import linkcorr as lc
from linkcorr.files.exports import frame_file, render

AWKWARD = ["=1+1", "#N/A", "007", "+a", "bell\x07"]


def figures(sheet):
    rows = ([x for x in row if isinstance(x, int | float)] for row in sheet.values)
    return np.array([row for row in rows if row])


def text(sheet):
    return " ".join(x for row in sheet.values for x in row if isinstance(x, str))


def further(result):
    ratio = result.risk_ratio(reference="no", event="matched")
    return [ratio, result.test(), result.cramers_v(), ratio.sensitivity("much", rates=[0, 0.1])]


def test_the_workbook_holds_the_table_its_percentages_and_their_intervals(result, tmp_path):
    result.to_excel(tmp_path / "t.xlsx", level=0.9, percentages="col", also=further(result))
    book, shares = load_workbook(tmp_path / "t.xlsx"), result.proportions("col")
    assert_allclose(figures(book["Table"])[:-1, :-1], result.table)
    assert_allclose(figures(book["Table"])[-1], [*result.table.sum(), result.values.sum()])
    assert_allclose(figures(book["Observed"])[:-1, :-1], result.observed)
    assert_allclose(figures(book["Percentages"]), shares.table)
    for name, estimate in (("Table intervals", result), ("Percentage intervals", shares)):
        expected = estimate.to_frame(0.9)[["estimate", "se", "low", "high"]]
        assert_allclose(figures(book[name]).reshape(-1, 4), expected)
        assert "90% limits" in text(book[name])
    assert ("age", "exposure", "matched", "unmatched", "Total") in book["Table"].values
    for title in ("Risk ratios", "Test of independence", "Cramer's V", "Sensitivity"):
        assert title in text(book["Further results"])
    assert "was 90.0% (90% confidence interval" in text(book["Linkage quality"])


def test_the_numbered_categories_of_a_further_table_stay_text(tmp_path):
    result = lc.correct([[30, 10], [5, 40]], 0.9)
    result.to_excel(tmp_path / "t.xlsx", also=result.assuming(0.2))
    found = figures(load_workbook(tmp_path / "t.xlsx")["Further results"])
    assert_allclose(found, result.assuming(0.2).to_frame().drop(columns=["row", "col"]))


def test_labels_stay_text_everywhere(tmp_path):
    labels = pd.Index(AWKWARD, name="=name")
    result = lc.correct(pd.DataFrame(np.eye(5) * 9 + 5, labels, labels), 0.9).noting(["=remark"])
    result.to_excel(tmp_path / "t.xlsx", also=result.risk_ratio(reference="007", event="=1+1"))
    book = load_workbook(tmp_path / "t.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n"}
    assert ("=name", *AWKWARD[:4], r"bell\x07", "Total") in book["Table"].values


@pytest.mark.parametrize("label", ["<r><t>a</t></r>", "<r>&</r>", "{=1+1}", "http://a", " a "])
def test_a_label_that_looks_like_markup_stays_as_typed(label):
    sheet = load_workbook(BytesIO(frame_file(pd.DataFrame({"x": [label]}), ".xlsx"))).active
    assert (sheet["A2"].value, sheet["A2"].data_type, sheet["A2"].quotePrefix) == (label, "s", True)


def test_each_kind_of_percentages_has_its_own_sheets(result, tmp_path):
    result.to_excel(tmp_path / "t.xlsx", percentages="row", also=result.proportions("col"))
    book = load_workbook(tmp_path / "t.xlsx")
    assert_allclose(figures(book["Percentages"]), result.proportions("row").table)
    assert_allclose(figures(book["Percentages1"]), result.proportions("col").table)
    assert book["Percentages"].cell(5, 3).number_format == "0.0%"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("t.xls", {}, "must end in .xlsx"),
        ("t.xlsx", {"level": 95}, "level must lie between"),
        ("t.xlsx", {"percentages": "rows"}, "percentages must be one of"),
        ("t.xlsx", {"also": ["test"]}, "takes results such as"),
    ],
)
def test_a_refusal_leaves_an_earlier_file_alone(counts, tmp_path, name, options, message):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(ValueError, match=message):
        lc.correct(counts, 0.9).to_excel(tmp_path / name, **options)
    assert (tmp_path / name).read_text() == "earlier"


def test_a_table_too_wide_for_a_sheet_is_refused(tmp_path):
    with pytest.raises(ValueError, match="does not fit on a sheet"):
        lc.correct(np.ones((2, 4096)), 1, method="naive").to_excel(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="does not fit on a sheet"):
        frame_file(pd.DataFrame({"x": np.zeros(2**20)}), ".xlsx")


def test_csv_has_the_levels_and_the_percentages(result):
    shares = result.proportions("row")
    frame = pd.read_csv(BytesIO(render("--out", Path("t.csv"), result, 0.9, [shares])))
    assert list(frame)[:4] == ["age", "exposure", "col", "observed"]
    assert_allclose(frame["row_share_low"], shares.to_frame(0.9)["low"])
    assert_allclose(frame["high"], result.to_frame(0.9)["high"])


def test_json_has_every_result_and_no_infinity(result):
    empty = lc.correct([[0, 5], [3, 4]], 1).risk_ratio(reference=0, event=0)
    contents = render("--out", Path("t.json"), result, 0.95, [*further(result), empty])
    described = json.loads(contents, parse_constant=pytest.fail)
    _, test, v, analysis, unbounded = described["results"]
    assert test["rows"][0]["pvalue"] == result.test().pvalue
    assert v["rows"][0]["estimate"] == float(result.cramers_v())
    assert "tipping_rate" in analysis
    assert unbounded["rows"][0]["high"] is None
    assert described["weights"] == result.weights


def test_blocks_of_several_columns_keep_their_levels(people):
    result = lc.correct_links(people, "school", "job", 0.9, blocks=["stratum", "sex"])
    frame = pd.read_csv(BytesIO(render("--out-blocks", Path("t.csv"), result, 0.95)))
    own = frame.query("stratum == 2 and sex == 'm'")
    assert_allclose(own["estimate"], result.blocks[2, "m"].values.ravel())


def test_a_plain_frame_keeps_its_headings_and_labels_as_text():
    frame = pd.DataFrame({"=h": ["=1+1", None], "x": [-1.5, np.nan]})
    assert frame_file(frame, ".csv").decode().split() == ["'=h,x", "'=1+1,-1.5", ","]
    sheet = load_workbook(BytesIO(frame_file(frame, ".xlsx"))).active
    assert list(sheet.values) == [("=h", "x"), ("=1+1", -1.5)]
    assert sheet["A2"].data_type == "s"


def test_a_table_of_having_a_match_gives_every_figure(tmp_path):
    a, b = lc.example_files()
    b = b.iloc[:1500]
    ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
    result = lc.Pairs(ids, a, b).calibrate().correct(["region", "education"], lc.MATCHED)
    ratios = result.risk_ratio(reference="low", event="matched", adjust="region")
    low, high = ratios.conf_int()
    assert ((low < 1) & (high > 1)).all()  # the first half of the ids is a random half
    analysis = ratios.sensitivity("high", rates=[0.05, 0.2])
    result.to_excel(tmp_path / "t.xlsx", also=[ratios, analysis, result.test(), result.cramers_v()])
    book = load_workbook(tmp_path / "t.xlsx")
    assert figures(book["Table"])[-1, -1] == pytest.approx(len(a))
    assert "the 3,000 records of file a" in text(book["Linkage quality"])
