"""A study's summary and figure show its numbers."""

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import linkcorr as lc

SQUARE = [[90, 30], [45, 135]]
MEASURES = ["relative_mse", "percent_naive_better", "total_relative_rmse"]


@pytest.fixture(scope="module")
def study():
    return lc.run_study(n_tab=2, n_sim=30, q=[0.9, 0.5, 0.7], methods=["Q", "E3", "Reg_opt_true"])


def curves(axes):
    return {x.get_label(): x.get_xydata() for x in axes.lines if x.get_marker() != "None"}


def test_by_method_holds_what_the_arrays_and_the_thesiss_layout_hold(study):
    wide = study.by_method().set_index(["attributes", "method", "q"])
    assert wide.relative_mse["independent", "Q", 0.7] == study.relative_mse[2, 1, 1]
    for row in study.to_frame().itertuples():
        found = wide.loc[row.attributes, row.method, row.q]
        assert (found[row.measure], found[f"{row.measure}_sd"]) == (row.mean, row.sd)


@pytest.mark.parametrize("measure", MEASURES)
def test_the_summary_and_the_figure_give_the_measure_of_each_kind(study, measure):
    frame = study.by_method().set_index(["attributes", "method", "q"]).sort_index()
    values, errors = frame[measure], frame[f"{measure}_se"]
    rows = [x.split() for x in study.summary(measure).splitlines() if x.startswith("E3 ")]
    for kind, row, axes in zip(study.kinds, rows, study.plot(measure).axes, strict=True):
        expected = values[kind, "E3"]
        assert row[1::2] == [f"{expected[q]:.3f}" for q in study.design.q]
        assert row[2::2] == [f"({errors[kind, 'E3', q]:.3f})" for q in study.design.q]
        np.testing.assert_array_equal(curves(axes)["E3"], expected.reset_index())
        low, high = axes.get_ylim()
        assert low < values[kind].min() < values[kind].max() < high


def test_the_summary_says_what_was_run(study):
    text = repr(study)
    assert "30 replicates" in text
    assert "independent: 2 tables of 5 x 5 cells and 300 links" in text
    assert "no use in practice: Reg_opt_true" in text
    assert "a window of 19, and the formulas as published" in text
    tables = {"small": SQUARE, "large": np.multiply(SQUARE, 2)}
    options = {"q": 0.7, "q_assumed": 0.8, "methods": ["E1"], "formulas": "corrected"}
    text = lc.run_study(tables=tables, exact=True, **options).summary()
    for part in ("exact", "large: 1 table", "600 links", "0.8 for 0.7", "300 only", "corrected"):
        assert part in text


def test_harm_to_a_perfect_linkage_is_not_shown_as_no_change():
    options = {"tables": {"t": SQUARE}, "q": 1, "n_sim": 2, "methods": ["Qinv"]}
    measures = ["relative_mse", "total_relative_rmse"]
    assert lc.run_study(**options).by_method().loc[0, measures].tolist() == [1, 0]
    assert lc.run_study(**options, q_assumed=0.8).by_method().loc[0, measures].isna().all()


def test_it_draws_on_the_axes_that_it_is_given(study):
    figure, (one, *two) = plt.subplots(1, 3)
    settings = dict(plt.rcParams)
    assert study.plot(ax=one, methods=["Q"]) is figure
    assert list(curves(one)) == ["Q, dependent", "Q, independent"]
    assert study.plot(ax=two) is figure
    np.testing.assert_array_equal(curves(one)["Q, independent"], curves(two[1])["Q"])
    assert plt.get_fignums() == [figure.number]
    assert dict(plt.rcParams) == settings


def test_labels_stay_text():
    label = r"_<b>$\oops$"
    tables = dict.fromkeys([label, "b", "c", "d"], SQUARE)
    study = lc.run_study(tables=tables, q=0.8, n_sim=3, methods={label: "Q"})
    assert "<b>" not in study._repr_html_()
    figure = study.plot()
    figure.canvas.draw()
    assert (len(figure.axes), len(figure.legends[0].texts)) == (4, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: study.summary("mse"), "measure must be one of 'relative_mse'"),
        (lambda study: study.plot(methods=["E1"]), "must be one of 'Q', 'E3'"),
        (lambda study: study.plot(ax=plt.subplots(3)[1]), "1 or 2 axes, not 3"),
    ],
)
def test_what_cannot_be_shown_is_refused(study, call, message):
    with pytest.raises(ValueError, match=message):
        call(study)


def test_in_a_kernel_it_is_a_table_and_its_figure_is_drawn_once(monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    sources = [
        "import linkcorr as lc\nstudy = lc.run_study(n_tab=1, n_sim=5, q=0.8)\nstudy",
        "study.plot()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(x) for x in sources])
    shown, drawn = NotebookClient(notebook, kernel_name="python3").execute().cells
    assert shown.outputs[-1].data["text/html"].count("<table") == 2
    assert sum("image/png" in output.get("data", {}) for output in drawn.outputs) == 1
