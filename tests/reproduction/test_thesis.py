"""The printed values are those of linkcorr/reproduction/published."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import linkcorr as lc
from linkcorr.reproduction import example_checks
from linkcorr.reproduction.examples import EXAMPLES, draw_examples
from linkcorr.reproduction.published import printed
from linkcorr.reproduction.study_checks import StudyChecks, cramers_v, sd_range
from linkcorr.reproduction.thesis_figures import plot_study
from linkcorr.reproduction.thesis_tables import entries
from linkcorr.studies.design import Design
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import thesis_estimators

KEYS = ["attributes", "measure", "method", "q"]


@pytest.fixture(scope="module")
def study():
    return lc.run_study()


@pytest.fixture(scope="module")
def checks(study):
    return StudyChecks(study)


def with_print_changed(check, entry, mean=0.0, sd=0.0):
    """What the judge of a table would say of an entry, had it been printed otherwise."""
    means, sds = (frame.copy() for frame in check.judge.theirs)
    means.loc[entry] += mean
    sds.loc[entry] += sd
    return replace(check.judge, theirs=type(check.judge.theirs)(means, sds))(entry)


def test_every_entry_of_the_four_tables_is_accounted_for(study, checks):
    assert study.design == Design()
    assert cramers_v(study).verdict == "reproduced: all 6 entries match print"
    assert checks.counts().to_numpy().tolist() == [
        [12, 108, 6, 0],
        [115, 0, 11, 0],
        [48, 78, 0, 0],
        [125, 1, 0, 0],
        [300, 187, 17, 0],
    ]
    states = [check.verdict.split(":")[0] for check in checks.tables.values()]
    assert states == ["close", "close", "reproduced", "reproduced"]
    assert "11 close (at most 0.016 away)" in checks.tables["E.12"].verdict
    assert "E1 at q = 0.7 by 0.015" in checks.tables["E.12"].evidence


def test_the_ties_that_rounding_loses_give_the_printed_digits(checks):
    differences = [x for t in ("E.11", "E.13") for x in checks.tables[t].differences.values()]
    assert sum("to the printed digit" in x.reason for x in differences) >= 113
    assert (checks.ties.lost <= checks.ties.at_expected).all()
    assert (checks.ties.at_expected <= checks.study.tied.mean(axis=(-2, -1)) + 1e-9).all()


def test_ties_explain_no_more_than_there_are(checks):
    table, entry = checks.tables["E.11"], ("Qinv", "q = 0.5")
    assert with_print_changed(table, entry).status == "explained"
    # Qinv also ties where it is clipped to an observed 0, but no rounding can tip those ties.
    for change in ({"mean": 0.4}, {"mean": -0.4}, {"sd": 0.9}, {"sd": -0.9}):
        assert with_print_changed(table, entry, **change).status == "not reproduced"


def test_only_a_posterior_mean_can_be_close_and_only_if_it_is_near(checks):
    table = checks.tables["E.12"]
    assert with_print_changed(table, ("E1", "q = 0.5"), mean=0.05).status == "close"
    assert with_print_changed(table, ("E1", "q = 0.5"), mean=0.2).status == "not reproduced"
    assert with_print_changed(table, ("Q", "q = 0.5"), mean=0.02).status == "not reproduced"


def test_a_misprint_repeats_a_neighbour_that_is_itself_right(checks):
    table, entry = checks.tables["E.14"], ("W_MSE2", "q = 0.6")
    assert table.differences[entry].reason == "A misprint: it repeats the entry for q = 0.7."
    assert table.computed.loc[entry] == "-3.39 (0.92)"
    ours = table.judge.ours._replace(mean=table.judge.ours.mean + 1)
    assert replace(table.judge, ours=ours)(entry).status == "not reproduced"


def test_wrong_seeds_lose_every_verdict():
    study = lc.run_study(replicate_seeds=range(101, 110))
    assert study.design != Design()
    for check in StudyChecks(study).tables.values():
        assert check.verdict.startswith("NOT reproduced")


def test_a_wrong_formula_loses_every_verdict(study, checks):
    wrong = StudyChecks(study.with_formulas("corrected"))
    vars(wrong)["ties"] = checks.ties  # the draws are the same
    assert wrong.study.design != Design()
    for check in wrong.tables.values():
        assert check.verdict.startswith("NOT reproduced")
        failed = [entry for entry, x in check.differences.items() if x.status == "not reproduced"]
        assert {method for method, _ in failed} == {"W_MSE1", "W_MSE2", "W_MSE3"}


@given(arrays(float, (3, 5), elements=st.floats(0, 1)))
def test_the_range_of_a_standard_deviation_holds_every_case(numbers):
    low, width, share = 3 * numbers[0], numbers[1], numbers[2]
    least, greatest = sd_range(low, low + width)
    assert least - 1e-4 <= np.std(low + share * width, ddof=1) <= greatest + 1e-12
    assert sd_range(low, low) == pytest.approx([np.std(low, ddof=1)] * 2)


def test_a_figure_shows_every_curve_unless_it_is_given_limits():
    study = lc.run_study(n_sim=20, n_tab=1, n_cat1=9, n_cat2=9, q=[0.9, 0.1])
    means = entries(study.to_frame(), "E.12").mean
    assert means.loc["Qinv"].max() > 30
    low, high = plot_study(study, "E.12").axes[0].get_ylim()
    assert low < means.loc["Reg_opt_true"].min() < means.loc["Qinv"].max() < high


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
        example_checks.quoted(examples),
        example_checks.example_1_tables(),
        example_checks.figure_1(),
    ):
        assert check.verdict.startswith("reproduced: all")


def test_wrong_examples_lose_their_verdicts():
    examples = draw_examples()
    verdicts = [check.verdict for *_, check in example_checks.example_tables(examples, "F.15")]
    assert verdicts == [
        "reproduced: all 25 entries match print",
        "close: 24 of 25 entries match print, 1 close (at most 0.048 away)",
    ]
    other_draws = draw_examples(seed=1)
    for *_, check in example_checks.example_tables(other_draws, "3", "5", "9", "F.15", "F.16"):
        assert check.verdict.startswith("NOT reproduced")


def test_a_small_difference_in_an_example_is_close_only_for_a_posterior_mean():
    examples = draw_examples()
    nudged = replace(examples, observed={q: 1.001 * x for q, x in examples.observed.items()})
    x = next(x for x in EXAMPLES if x.method == "Q")
    check = example_checks._example(nudged, x)
    assert 0 < max(difference.distance for difference in check.differences.values()) < 0.1
    assert check.verdict.startswith("NOT reproduced")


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
