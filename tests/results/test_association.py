import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import linkcorr as lc
from linkcorr.results import pearson
from linkcorr.results.pearson import Pearson


@pytest.mark.parametrize("shape", [(2, 2), (4, 3), (30, 25)])
@pytest.mark.parametrize("q", [0.9, 0.5])
def test_exchangeable_errors_leave_the_test_of_the_observed_table_valid(shape, q):
    table = np.random.default_rng(0).poisson(2000, shape)
    test, expected = lc.correct(table, q).test(), stats.chi2_contingency(table, correction=False)
    assert_allclose([test.statistic, test.df], [expected.statistic, expected.dof], rtol=0.005)
    assert f"accounts for {1 - q**2:.0%} of the variance" in test.summary()


def test_random_vectors_find_the_traces_of_a_design(monkeypatch):
    rng, n = np.random.default_rng(0), 40_000
    links = pd.DataFrame({"y": rng.integers(20, size=n), "z": rng.integers(15, size=n)})
    links["w"] = 1 + 5 * (links["y"] < 5) + rng.exponential(size=n)
    result = lc.correct_links(links, "y", "z", 0.8, weights="w", method="Qinv")
    exact = result.test()
    monkeypatch.setattr(pearson, "_EXACT_UP_TO", 0)
    found = result.test()
    assert found.df != exact.df
    assert_allclose([found.statistic, found.df], [exact.statistic, exact.df], rtol=0.03)


def test_a_strong_association_is_found_despite_empty_cells_and_a_small_audit():
    assert lc.correct([[480, 20], [20, 480]], lc.Audit(45, 50)).test().pvalue < 1e-10


def test_a_sparse_table_is_called_rough():
    assert "p-value is rough" in lc.correct([[3, 2], [1, 4]], 0.9).test().summary()
    assert "rough" not in lc.correct([[30, 20], [10, 40]], 0.9).test().summary()


def test_the_slopes_of_phi_squared():
    table = np.array([[9.0, 4, 7], [2, 8, 3]])
    steps = 1e-6 * np.eye(6).reshape(6, 2, 3)
    phi2 = [Pearson(x).statistic / x.sum() for x in (table, *(table + steps))]
    slopes = (np.array(phi2[1:]) - phi2[0]) / 1e-6
    assert_allclose(Pearson(table).phi_squared_slopes().ravel(), slopes, atol=1e-7)


def test_the_limits_of_cramers_v_cover():
    rng, q, n = np.random.default_rng(0), 0.6, 1500
    shares = (np.ones((6, 6)) + np.eye(6)) / 42
    observed = rng.multinomial(n, (q * shares + (1 - q) / 36).ravel(), 150).reshape(-1, 6, 6)
    found = [lc.correct(table, q, method="Qinv").cramers_v() for table in observed]
    truth = stats.contingency.association((42 * shares).round().astype(int))
    low, high = np.array([v.conf_int(0.8) for v in found]).reshape(-1, 2).T
    assert 0.72 < np.mean((low <= truth) & (truth <= high)) < 0.93
    assert found[0].observed.iloc[0] == pytest.approx(stats.contingency.association(observed[0]))


def test_under_independence_the_limits_of_v_exclude_0_about_as_often_as_they_may():
    tables = np.random.default_rng(0).poisson(50, (300, 6, 6))
    found = [lc.correct(table, 1, method="naive").cramers_v() for table in tables]
    assert 0.06 < np.mean([v.conf_int(0.8).low.iloc[0] > 0 for v in found]) < 0.14


def test_cells_that_are_estimated_near_0_do_not_upset_the_test_of_a_survey():
    def mean_of_null_law(strangers):
        links = pd.DataFrame({"y": [0] * 200 + [1] * 200, "w": 5.0})
        links["z"] = np.where(np.arange(400) % 200 < strangers, 1 - links["y"], links["y"])
        links.loc[0, "w"] = 5.001
        result = lc.correct_links(links, "y", "z", 0.8005, weights="w")
        return pearson.null_law(Pearson(result.unshrunk), result.linkage, result.sampling).mean

    # With 20 strangers in each row, the corrected cells off the diagonal are all but 0.
    assert mean_of_null_law(21) == pytest.approx(mean_of_null_law(20), rel=0.5)
    assert mean_of_null_law(19) == pytest.approx(mean_of_null_law(20), rel=0.5)


def test_cramers_v_of_an_exactly_independent_table_can_be_above_0():
    low, high = lc.correct([[50, 50], [50, 50]], 0.9).cramers_v().conf_int()
    assert low.iloc[0] == 0 < 0.15 < high.iloc[0] < 0.4


@pytest.mark.parametrize("measure", [lc.Correction.test, lc.Correction.cramers_v])
def test_one_filled_row_has_no_association(measure):
    with pytest.raises(ValueError, match="two rows and two columns that are not empty"):
        measure(lc.correct([[5, 9], [0, 0]], 0.9))
