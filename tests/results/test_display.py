from dataclasses import replace

import matplotlib.pyplot as plt
import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import linkcorr as lc

CELLS = {
    "setup": "import linkcorr as lc; result = lc.correct([[300, 100], [150, 450]], q=0.9)",
    "the kernel's first plot": "result.plot()",
    "own plot": "import matplotlib.pyplot as plt; plt.plot([1, 2]);",
    "not the cell's value": "figure = result.plot()",
    "own axes": "figure, axes = plt.subplots(); result.plot(ax=axes)",
    "sensitivity": "result.sensitivity(0, 0, rates=[0, 0.1]).plot()",
}
TABLES = [
    "result",
    "result.summary(0.9)",
    "result.conf_int()",
    "result.proportions()",
    "result.odds_ratio(reference=0, event=0).conf_int()",
    "result.test()",
    "result.cramers_v()",
]


def test_in_a_kernel_each_plot_is_drawn_once_and_each_result_is_a_table():
    cells = [nbformat.v4.new_code_cell(source) for source in (*CELLS.values(), *TABLES)]
    notebook = NotebookClient(
        nbformat.v4.new_notebook(cells=cells), kernel_name="python3"
    ).execute()
    shown = {x.source: [out.data for out in x.outputs if "data" in out] for x in notebook.cells}
    for name, source in list(CELLS.items())[1:]:
        assert sum("image/png" in data for data in shown[source]) == 1, name
    for source in TABLES:
        [data] = shown[source]
        assert "<table" in data["text/html"], source


def test_a_plot_leaves_matplotlibs_settings_and_the_users_axes_alone(counts):
    result = replace(lc.correct(counts, 0.9), files=("cohort", "deaths"))
    figure, (left, right) = plt.subplots(1, 2)
    settings = dict(plt.rcParams)
    assert result.plot(ax=[left, right]) is figure
    assert plt.get_fignums() == [figure.number]
    assert left.get_ylabel() == "age, exposure (file cohort)"
    assert left.get_xlabel() == "column (file deaths)"
    result.plot()
    assert dict(plt.rcParams) == settings
    with pytest.raises(ValueError, match="ax must be matplotlib axes"):
        result.plot(ax=figure)


def test_limits_unpack_and_show_side_by_side(result):
    limits = result.conf_int()
    low, high = limits
    both = limits.to_frame()
    assert both.columns[:2].tolist() == [("matched", "low"), ("matched", "high")]
    assert both["unmatched", "low"].tolist() == low["unmatched"].tolist()
    assert both["matched", "high"].tolist() == high["matched"].tolist()


def test_labels_are_not_markup():
    labels = pd.Index(["<script>", "$x$"], name="<b>")
    result = lc.correct(pd.DataFrame([[30, 10], [5, 40]], labels, labels), 0.9).noting(["<i>"])
    for shown in (result, result.conf_int(), result.risk_ratio(reference="$x$", event="<script>")):
        html = shown._repr_html_()
        assert "&lt;script&gt;" in html
        assert not any(tag in html for tag in ("<script>", "<b>", "<i>"))


def test_levels_named_like_the_figures_do_not_replace_them(counts):
    frame = lc.correct(counts.rename_axis(["low", "col"]), 0.9).to_frame()
    assert list(frame)[:4] == ["row_low", "row_col", "col", "observed"]
