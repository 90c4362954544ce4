from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
from linkcorr.reproduction import thesis_checks
from linkcorr.reproduction.examples import draw_examples
from linkcorr.reproduction.published import printed
from linkcorr.studies import tasks
from linkcorr.studies.design import Design
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import thesis_estimators

KEYS = ["attributes", "measure", "method", "q"]


@pytest.fixture(scope="module")
def study():
    return lc.run_study()


def test_the_full_study_matches_print(study):
    both = printed("thesis_study").merge(study.to_frame(), on=KEYS, suffixes=("", "_ours"))
    gap = np.maximum((both["mean"] - both.mean_ours).abs(), (both.sd - both.sd_ours).abs())
    misprint = (both.table == "E.14") & (both.method == "W_MSE2") & (both.q == 0.6)
    relative = both.table.isin(["E.12", "E.14"])
    assert (len(both), relative.sum()) == (504, 252)
    assert (gap[relative] <= 0.005).sum() >= 240
    assert gap[relative & ~misprint].max() <= 0.02
    assert gap[~relative].max() <= 0.35
    assert both.loc[misprint, ["mean_ours", "sd_ours"]].round(2).to_numpy().tolist() == [
        [-3.39, 0.92]
    ]
    assert thesis_checks.cramers_v(study).verdict == "reproduced: all 6 entries match print"


def test_the_examples_match_print_but_for_one_cell_and_one_caption():
    examples = draw_examples()
    both = (
        printed("thesis_examples")
        .fillna("")
        .merge(examples.to_frame(), on=["table", "part", "row", "col"])
    )
    assert len(both) == 350
    different = both[both.value_x != both.value_y.round(2)]
    assert different.iloc[:, :4].to_numpy().tolist() == [["F.15", "right", 5, 2]]
    assert different.value_y.item() == pytest.approx(12.58, abs=0.005)
    relabelled = both[both.value_y != both.as_labelled]
    assert set(zip(relabelled.table, relabelled.part, strict=True)) == {("F.17", "left")}
    for check in (
        thesis_checks.quoted(examples),
        thesis_checks.example_1_tables(),
        thesis_checks.figure_1(),
    ):
        assert check.verdict.startswith("reproduced: all")


def test_a_difference_without_a_known_cause_is_not_called_reproduced(study):
    assert thesis_checks.study_table(study, "E.12").verdict.startswith("reproduced")
    assert thesis_checks.study_table(study.with_formulas("corrected"), "E.12").verdict.startswith(
        "NOT"
    )
    examples = draw_examples()
    _, check = next(thesis_checks.example_tables(replace(examples, truth=examples.truth + 1), "3"))
    assert check.verdict.startswith("NOT")


def test_equation_29_changes_the_finding(study):
    means = study.with_formulas("corrected").to_frame().set_index(KEYS)["mean"]
    assert means["dependent", "total_relative_rmse", "W_MSE3", 0.9] == pytest.approx(
        -0.36, abs=0.005
    )
    assert means["independent", "total_relative_rmse", "W_MSE3", 0.1] == pytest.approx(
        -5.35, abs=0.005
    )


def test_exact_measures_are_the_formulas_and_the_limit_of_the_simulation(study):
    exact = lc.run_study(exact=True)
    t = exact.tables
    R, S = np.broadcast_arrays(t.sum(-1, keepdims=True), t.sum(-2, keepdims=True))
    np.testing.assert_allclose(exact.bias[0, 0], -0.1 / 299 * (300 * t - R * S), atol=1e-9)  # (11)
    np.testing.assert_allclose(exact.variance[0, 0], lc.var_fun(300, 0.9, t, R, S), atol=1e-9)
    assert (exact.to_frame()["mean"] - study.to_frame()["mean"]).abs().max() < 0.2


def test_histograms_give_what_replicate_by_replicate_gives():
    design = {"n": 40, "n_tab": 2, "n_sim": 30, "n_cat1": 8, "n_cat2": 3, "seed": -7, "q": [0.6]}
    study, files = lc.run_study(**design, replicate_seeds=[9]), Design(**design).draw_files()
    observed = next(files.replicates(0.6, 30, lc.RStream(9))).astype(float)
    cells = Cells.of_tables(observed, 0.6)
    estimators = thesis_estimators(window=19, published=True)
    for i, method in enumerate(study.methods):
        errors = estimators[method](cells, files.tables).values - files.tables
        np.testing.assert_allclose(study.bias[0, i], errors.mean(0), atol=1e-10)
        np.testing.assert_allclose(study.rmse[0, i] ** 2, (errors**2).mean(0), atol=1e-10)
    assert len(study.methods) == 21
    assert np.isfinite(study.to_frame()[["mean", "sd"]]).all(axis=None)
    assert study.cell_frame().rmse.tolist() == study.rmse.ravel().tolist()


def test_without_a_window_e2_and_q_are_one_method():
    frame = lc.run_study(n_sim=50, n_tab=2, q=[1, 0.3], window=None).to_frame().set_index("method")
    pd.testing.assert_frame_equal(*(frame.loc[x].reset_index(drop=True) for x in ("E2", "Q")))


def test_a_long_run_shows_progress(monkeypatch, capsys):
    lc.run_study(n_sim=10, q=0.5)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(tasks, "QUIET_SECONDS", 0)
    lc.run_study(n_sim=10, q=0.5)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    "bad",
    [
        {"n": 2},
        {"n": 10**9},
        {"n_sim": 0},
        {"n_sim": 10**12},
        {"n_tab": 1.5},
        {"n_cat1": 1},
        {"seed": "one"},
        {"q": [0.5, 0.5]},
        {"q": []},
        {"q": [0.001]},
        {"replicate_seeds": [1]},
        {"formulas": "right"},
        {"exact": "no"},
    ],
)
def test_impossible_designs_are_named(bad):
    with pytest.raises(ValueError, match=f"^{next(iter(bad))} "):
        lc.run_study(**bad)
