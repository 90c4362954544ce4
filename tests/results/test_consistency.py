"""What every estimate of a bare table promises, whatever its kind and the evidence on q."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import linkcorr as lc

AUDIT = lc.Audit(80, 100)
DESIGN = {"weights": "w", "strata": "stratum", "clusters": "cluster"}
RATIO = {"reference": "a", "event": "z"}
ROUTES = {
    "stated": {"q": 0.7},
    "perfect links": {"q": 1},
    "hardly better than chance": {"q": 0.009},
    "audit": {"q": AUDIT},
    "audit with no errors": {"q": lc.Audit(50, 50)},
    "thesis method": {"q": AUDIT, "method": "Q"},
    "one audit for the blocks": {"q": AUDIT, "blocks": "stratum"},
    "many small blocks": {"q": 0.7, "blocks": "cluster"},
    "blocks with their own q": {"q": {1: AUDIT, 2: lc.Audit(19, 20), 3: 1}, "blocks": "stratum"},
    "a block that passes through": {"q": {1: 0.005, 2: 0.9, 3: 0.8}, "blocks": "stratum"},
    "weighted": {"q": 0.7, **DESIGN},
    "weighted blocks": {"q": {1: AUDIT, 2: 0.9, 3: 0.6}, "blocks": "stratum", **DESIGN},
}


@pytest.fixture(params=ROUTES)
def table(request, people):
    return lc.correct_links(people, ["sex", "school"], "job", **ROUTES[request.param])


def estimates(table):
    """The table and each kind of estimate that comes from it."""
    summed = table.sum_over("sex")
    return [
        table,
        summed,
        *list(table.blocks.values())[:3],
        *list(summed.blocks.values())[:1],
        *(table.proportions(by) for by in ("row", "col", "all")),
        summed.proportions(),
        table.risk_ratio(**RATIO),
        table.odds_ratio(**RATIO, adjust="sex"),
        table.cramers_v(),
    ]


def assert_same(found, expected, rtol=1e-9):
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame(), rtol=rtol, atol=1e-9)


def assert_agree(estimate):
    matrix, se = estimate.covariance().to_numpy(), np.ravel(estimate.se)
    assert_allclose(np.diag(matrix), se**2)
    known = matrix[np.ix_(np.isfinite(se), np.isfinite(se))]
    assert_allclose(known, known.T, atol=1e-9 * known.max(initial=0))
    assert (np.linalg.eigvalsh(known) >= -1e-9 * known.max(initial=0)).all()


def test_ratios_and_v_are_those_of_the_table(table):
    cells = table.sum_over("sex").table
    risks = cells["z"] / cells.sum(axis=1)
    odds = risks / (1 - risks)
    assert_allclose(table.risk_ratio(**RATIO).table, risks[1:] / risks["a"])
    assert_allclose(table.odds_ratio(**RATIO).table, odds[1:] / odds["a"])
    x2 = stats.chi2_contingency(table.table).statistic
    assert float(table.cramers_v()) == pytest.approx(np.sqrt(x2 / table.values.sum() / 2))


def test_the_percentages_imply_the_risk_ratio():
    result = lc.correct([[30, 20], [20, 30]], q=0.7)
    risks = result.proportions("row").table[0]
    assert result.risk_ratio(reference=1, event=0).table[0] == pytest.approx(risks[0] / risks[1])


def test_limits_hold_their_estimate(table):
    for estimate in estimates(table):
        frame = estimate.to_frame(0.5)
        frame = frame[frame["estimate"].notna()]  # that of an empty line is not
        assert len(frame)
        assert (frame["low"] <= frame["estimate"] + 1e-9).all()
        assert (frame["high"] >= frame["estimate"] - 1e-9).all()


def test_the_covariance_is_positive_semi_definite_and_agrees_with_se(table):
    for estimate in estimates(table):
        assert_agree(estimate)


def test_the_covariance_agrees_with_se_in_sparse_tables():
    rng = np.random.default_rng(0)
    for _ in range(20):
        links = pd.DataFrame(rng.geometric(0.5, (25, 3)), columns=["y", "z", "w"])
        for weights in (None, "w"):
            result = lc.correct_links(links, "y", "z", lc.Audit(7, 10), weights=weights)
            for estimate in (result, result.proportions(), result.odds_ratio(reference=1, event=1)):
                assert_agree(estimate)


def test_the_covariance_of_a_table_leaves_its_margins_certain(counts):
    covariance = lc.correct(counts, lc.Audit(180, 200)).covariance().to_numpy()
    assert_allclose(covariance.reshape(12, 6, 2).sum(axis=2), 0, atol=1e-8)


def test_assuming_the_rate_in_use_gives_the_result_itself(table):
    for estimate in estimates(table):
        assert_same(estimate.assuming(estimate.error_rate), estimate)


@pytest.mark.parametrize("route", ["audit", "blocks with their own q", "weighted blocks"])
def test_nothing_jumps_at_the_rate_in_use(people, route):
    for estimate in estimates(lc.correct_links(people, ["sex", "school"], "job", **ROUTES[route])):
        if estimate.error_rate > 0:
            assert_same(estimate.assuming(estimate.error_rate + 1e-9), estimate, rtol=1e-5)


def test_assuming_another_rate_keeps_what_is_known_of_the_table(people):
    people.loc[0, "job"] = None
    result = lc.correct_links(people, "school", "job", AUDIT, blocks="sex", missing="drop")
    other = result.assuming(0.3)
    assert (other.q, other.left_out) == (pytest.approx(0.7), 1)
    assert not other.sum_over("sex").blocks
    assert "q = 0.7, as assumed, with the uncertainty of an audit of 100 links." in other.remarks


def test_every_estimate_works_after_pickling(table):
    for estimate in estimates(table):
        unused = pickle.loads(pickle.dumps(estimate))
        summary = estimate.summary()
        for copy in (unused, pickle.loads(pickle.dumps(estimate))):
            assert copy.summary() == summary
            assert_allclose(copy.covariance(), estimate.covariance())
        assert_same(unused.assuming(0.1), estimate.assuming(0.1))


def test_all_that_comes_from_a_table_comes_from_its_pickled_copy(table):
    copy = pickle.loads(pickle.dumps(table))
    for found, expected in zip(estimates(copy), estimates(table), strict=True):
        assert_same(found, expected)
    assert_same(copy.test(), table.test())
    assert copy.statement() == table.statement()


def test_the_other_results_can_be_pickled(result):
    rates = lc.estimate_errors(
        np.random.default_rng(0).poisson(0.3, 2000) + (np.arange(2000) < 1800)
    )
    study = lc.run_study(n_tab=2, n_sim=5, q=0.8, methods=["Qinv", "E3"], progress=False)
    of_rates = lc.run_neighbour_study(repetitions=2, scenarios=[4], progress=False)
    sensitivity = result.risk_ratio(reference="no", event="matched").sensitivity("some")
    of_the_table = result.test(), result.summary(), result.conf_int(), sensitivity
    for original in (*of_the_table, rates, study, of_rates):
        shown = repr(original), original._repr_html_()
        copy = pickle.loads(pickle.dumps(original))
        assert (repr(copy), copy._repr_html_()) == shown
        if hasattr(original, "to_frame"):
            assert_same(copy, original)


def test_a_weighted_total_covers_sampling_and_linkage(people):
    result = lc.correct_links(people, "school", "job", AUDIT, method="Qinv", **DESIGN)
    sampling, linkage = result.sampling.variances(), result.linkage.variances()
    assert_allclose(np.ravel(result.se) ** 2, sampling + linkage)
    t, z = stats.t.ppf(0.975, np.ravel(result.df)), stats.norm.ppf(0.975)
    reach = np.sqrt(t**2 * sampling + z**2 * linkage)
    assert_allclose(np.ravel(result.conf_int().high - result.table), reach)
    assert "sampling and linkage error together" in result.summary()
    assert "linkage error alone" not in result.summary()
    assert "sampling and linkage" in result.plot().axes[1].get_title("left")


def test_the_bounds_of_the_sample_do_not_bound_the_population(people):
    result = lc.correct_links(people, "school", "job", 1, **DESIGN)
    bounded = replace(result, most=result.values)
    assert_same(bounded, result)
