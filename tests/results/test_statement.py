"""The statement is prose with the right numbers, and every list of figures has a workbook."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from openpyxl import load_workbook

import linkcorr as lc

A, B = lc.example_files()
A["w"], A["area"] = 10 + A.index % 7, A.index % 3
A["remark"] = np.where(A.index % 2, "=1+1", "plain")
B["cost"] = np.where(B.index % 9, B.index % 50 + 1, np.nan)
B["rich"], B["job"] = B.income == "high", B.income.where(B.index % 9 > 0)
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A, B)
SHEET = PAIRS.review_sample(200)
MATCHES = PAIRS.calibrate(SHEET.assign(correct=SHEET.a == SHEET.b))
LINKED = MATCHES.link(["education", "area", "remark"], ["cost", "rich"])
LINKS = PAIRS.select("all")
COUNTS = [[300, 100], [150, 450]]

RESULTS = {
    "table": lambda: MATCHES.correct("education", "job", weights="w", strata="area", recall=0.97),
    "cohort": lambda: MATCHES.correct("education", lc.MATCHED),
    "links": lambda: LINKS.correct("education", "income"),
    "audited links": lambda: LINKS.correct("education", "income", q=lc.Audit(150, 200)),
    "bare links": lambda: LINKS.correct("education", "income", method="Qinv"),
    "bare": lambda: lc.correct(COUNTS, 0.9),
    "total": lambda: LINKED.total("cost", by="education"),
    "model": lambda: LINKED.regress("I(cost > 9) ~ education", family="binomial"),
    "curves": lambda: LINKED.survival(time="cost", event="rich"),
}


def paragraph(result, level=0.95):
    return result.statement(level).splitlines()[2]


def numbers(pattern, text):
    return [float(x.replace(",", "")) for x in re.search(pattern, text).groups()]


@pytest.mark.parametrize("kind", RESULTS)
def test_every_result_has_a_paragraph_with_no_program_text(kind):
    result = RESULTS[kind]()
    text = paragraph(pickle.loads(pickle.dumps(result)))
    assert text == paragraph(result)
    assert not re.search(r"""[=_`"\[\]{}~]|(?<!\w)'|\bnan\b|Ids:""", text)
    assert all(words in text for words in ("precision", "analysed", "assumes", "intervals"))
    assert "For the authors" in result.statement()
    assert "authors" not in text


def test_the_stages_are_those_of_the_data():
    mean, w = LINKED.mean("cost"), LINKED.to_frame()
    text, quality = paragraph(mean, 0.9), MATCHES.quality()
    assert f"{len(A):,} records of file a to the {len(B):,} records of file b" in text
    assert f"{len(IDS):,} candidate pairs. Of these, {len(quality.links):,} were" in text
    assert "a review of 200 pairs" in text
    for _, x in quality.to_frame(0.9).iterrows():
        assert f"{x.estimate:.1%} (90% confidence interval {x.low:.1%} to {x.high:.1%})" in text
    stages = r"([\d,]+)(?: links)?, ([\d,]+) were left out for a missing value and ([\d,]+)"
    corrected = [w.weight.sum(), w.weight[w.cost.isna()].sum(), w.weight[w.cost.notna()].sum()]
    assert numbers(f"estimated {stages}", text) == pytest.approx(corrected, abs=1)
    assert numbers(f"of the {stages}", text) == [len(quality.links), mean.left_out, mean.n]


def test_the_selection_shows_a_group_that_the_linkage_misses():
    a = A.assign(group=np.where(A.index % 4, "kept", "missed"))
    ids = IDS[(IDS.id_a % 8 > 0)]
    result = lc.Pairs(ids, a, B).calibrate().link(["group"], ["cost"]).mean("cost")
    low, high = numbers(r"from ([\d.]+)% to ([\d.]+)% by group", paragraph(result))
    assert low == pytest.approx(high / 2, abs=3)
    shares = result.statement().parts[-1].frame
    assert shares.loc[("b", "cost", "(missing)"), "records"] == B.cost.isna().sum()


def test_an_assumed_error_rate_is_not_passed_off_as_the_estimate():
    table = MATCHES.correct("education", "income")
    assert "assumed to be" not in paragraph(table)
    assert "assumed to be 70.0% instead" in paragraph(table.assuming(0.3))


def test_a_bare_table_has_the_interval_of_its_audit_and_says_what_is_not_known():
    result = lc.correct(COUNTS, lc.Audit(186, 200))
    assert "93.0% (95% confidence interval 88.8% to 95.9%)" in paragraph(result)  # Jeffreys's
    assert "1,000 were analysed" in paragraph(result)
    assert "not known here" in result.statement()


def test_a_models_workbook_has_its_ratios_its_statement_and_labels_as_text(tmp_path):
    model, means = RESULTS["model"](), LINKED.mean("cost", by=["area", "remark"])
    model.to_excel(tmp_path / "m.xlsx", level=0.9, also=[means, RESULTS["curves"]()])
    terms = pd.read_excel(tmp_path / "m.xlsx", header=2, nrows=3, index_col=0)
    np.testing.assert_allclose(terms.estimate, model.params)
    np.testing.assert_allclose(terms.ratio_low, np.exp(model.conf_int(0.9).low))
    book = load_workbook(tmp_path / "m.xlsx")
    assert book["Linkage quality"]["A3"].value == paragraph(model, 0.9)
    labels = book["Further results"][4][:2]
    assert [(x.value, x.data_type) for x in labels] == [("0", "s"), ("=1+1", "s")]

    LINKED.correct("education", "rich").to_excel(tmp_path / "t.xlsx", level=0.9, also=[model])
    beside = pd.read_excel(tmp_path / "t.xlsx", "Further results", header=2, nrows=3, index_col=0)
    pd.testing.assert_frame_equal(beside, terms)


def test_only_a_table_has_percentages_in_its_workbook(tmp_path):
    with pytest.raises(ValueError, match="only a table has percentages"):
        RESULTS["total"]().to_excel(tmp_path / "t.xlsx", percentages="row")


def test_a_table_of_counts_says_how_many_links_had_no_label(command, tmp_path):
    (tmp_path / "t.csv").write_text("place,own,rent\ntown,300,100\nfarm,150,450\nNA,3,4\n")
    _, out, _ = command("correct t.csv --q 0.9 --na NA --missing drop --statement")
    assert "7 were left out for a missing value and 1,000 were analysed" in out
