"""The claims of docs/accuracy.md, on fewer draws."""

import numpy as np
import pytest

import linkcorr as lc
from benchmarks import accuracy
from linkcorr.studies.adaptive_study import compare_methods, overview
from linkcorr.tables.estimators import USABLE_METHODS

COUNTS = accuracy.real_tables().counts


def test_on_the_thesis_design():
    results = compare_methods(progress=False)
    squared, relative = (overview(results, x) for x in ("squared_error", "total_relative_rmse"))
    halved = squared.loc["dependent", "adaptive, ordered"] / squared.loc["dependent", "E3"]
    assert halved["q = 0.3":"q = 0.6"].max() <= 0.5
    assert (
        relative.loc["dependent", "adaptive, ordered"] < relative.loc["dependent", "Reg_opt_true"]
    ).all()
    assert (relative.loc["independent", "adaptive, ordered"] < 0).all()
    assert (squared.loc["dependent", "adaptive, unordered"] <= 1.1).all()
    assert (squared.loc["independent", "adaptive, unordered"] < 1).all()


def test_on_real_tables_adaptive_beats_every_thesis_method():
    logs = np.log(accuracy.on_real_tables(12).loc["held out", list(USABLE_METHODS)]).mean()
    assert logs.idxmin() == "adaptive"


def test_on_real_tables_adaptive_does_no_harm_and_its_intervals_cover():
    results = accuracy.on_real_tables(100, ("adaptive",))
    assert results[["adaptive", "adaptive, order used"]].max(axis=None) <= 1.2
    assert 0.93 <= results.coverage.mean() <= 0.98
    assert results.coverage.groupby("table").mean().min() >= 0.88


@pytest.mark.parametrize("method", ["naive", "Q", "Qinv", "E3", "W_MSE2"])
def test_intervals_and_standard_errors_allow_for_each_methods_bias(method):
    truth = COUNTS["caithness"]
    results = [lc.correct(x, 0.7, method=method) for x in accuracy.linked(truth, 0.7, 60)]
    assert np.mean([accuracy.covered(x, truth) for x in results]) > 0.93
    error = np.sqrt(np.mean([(x.table - truth) ** 2 for x in results]))
    assert np.sqrt(np.mean([x.se**2 for x in results])) == pytest.approx(error, rel=0.2)


@pytest.mark.parametrize(("q", "checked"), [(0.93, 200), (0.99, 100)])
def test_the_uncertainty_of_an_audit_reaches_the_intervals(q, checked):
    coverage = accuracy.with_audit(COUNTS["hauser_mobility"], q, checked, 300)
    assert coverage["as an audit"] > 0.92 > 0.88 > coverage["as if known"]


def test_intervals_from_pairs_allow_for_wrong_links_that_are_not_swaps():
    assert 0.92 < accuracy.from_pairs(np.ones((2, 2)), "single", 5000, 150)["coverage"] < 0.99


@pytest.mark.parametrize("kind", ["mild", "nearly diagonal"])
def test_large_tables_with_uneven_margins(kind):
    found = accuracy.large_table(kind, 30_000, 0.5, 30)
    assert found["adaptive"] < 1.1 * min(found["Qinv"], 1)


def test_the_total_of_many_small_blocks_is_not_shrunk_with_them():
    found = accuracy.with_blocks(COUNTS["hair_eye"], 300, 10, 0.8, 20)
    assert found["adaptive"] < 0.4 < 0.8 < found["adaptive, blocks apart"]
    assert found["coverage"] > 0.9
