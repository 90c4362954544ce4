"""The claims of docs/accuracy.md, on fewer draws."""

import numpy as np
import pytest

import linkcorr as lc
from benchmarks import bare_tables
from linkcorr.studies.adaptive_study import compare_methods, overview
from linkcorr.tables.estimators import USABLE_METHODS

TABLES = bare_tables.real_tables()
COUNTS = TABLES.counts
SMALL = TABLES[COUNTS.map(np.sum) <= 5000]  # the others are slow to link, and left to the benchmark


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
    held_out = SMALL[SMALL.use == "held out"]
    logs = np.log(bare_tables.errors_on_real_tables(held_out, 12)[list(USABLE_METHODS)]).mean()
    assert logs.idxmin() == "adaptive"


def test_on_real_tables_adaptive_does_no_harm_and_its_intervals_cover():
    assert bare_tables.errors_on_real_tables(SMALL, 100, ("adaptive",)).max(axis=None) <= 1.2
    results = bare_tables.intervals_on_real_tables(SMALL, 10)
    assert 0.93 <= results.coverage.mean() <= 0.98
    assert results.coverage.groupby("table").mean().min() >= 0.88


@pytest.mark.parametrize("method", ["naive", "Q", "Qinv", "E3", "W_MSE2"])
def test_intervals_and_standard_errors_allow_for_each_methods_bias(method):
    truth = COUNTS["caithness"]
    results = [lc.correct(x, 0.7, method=method) for x in bare_tables.linked(truth, 0.7, 60)]
    assert bare_tables.coverage(results, truth) > 0.93
    error = np.sqrt(np.mean([(x.table - truth) ** 2 for x in results]))
    assert np.sqrt(np.mean([x.se**2 for x in results])) == pytest.approx(error, rel=0.2)


@pytest.mark.parametrize(("q", "checked"), [(0.93, 200), (0.99, 100)])
def test_the_uncertainty_of_an_audit_reaches_the_intervals(q, checked):
    coverage = bare_tables.with_audit(COUNTS["hauser_mobility"], q, checked, 300)
    assert coverage["as an audit"] > 0.92 > 0.88 > coverage["as if known"]


@pytest.mark.parametrize("kind", ["mild", "nearly diagonal"])
def test_large_tables_with_uneven_margins(kind):
    found = bare_tables.large_table(kind, 30_000, 0.5, 30)
    assert found["adaptive"] < 1.1 * min(found["Qinv"], 1)


def test_the_total_of_many_small_blocks_is_not_shrunk_with_them():
    found = bare_tables.with_blocks(COUNTS["hair_eye"], 300, 10, 0.8, 20)
    assert found["adaptive"] < 0.4 < 0.8 < found["adaptive, blocks apart"]
    assert found["coverage"] > 0.9


def test_a_sparse_multi_way_table_gains_in_its_cells_and_in_its_sums():
    found = bare_tables.multi_way(bare_tables.jobs_table("strong", 5000), 0.7, 5)
    assert found["cells"] < 0.85 < found["cells, levels ignored"]
    assert found["summed"] < 0.5 < 1 < found["summed, levels ignored"]
    assert found["coverage"] > 0.93


def test_a_sparse_multi_way_table_with_no_association_is_not_harmed():
    assert bare_tables.multi_way(bare_tables.jobs_table("none", 5000), 0.7, 5)["cells"] < 0.9
