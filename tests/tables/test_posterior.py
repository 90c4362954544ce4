from dataclasses import replace

import numpy as np
import pytest

import linkcorr as lc
from linkcorr.tables import expected_values, model, posterior
from linkcorr.tables.chain import Chains


def hard_cells(count):
    """Cells of all sizes, at and near their bounds, that fit or contradict q."""
    rng = np.random.default_rng(5)
    while count:
        n, q = np.round(10 ** rng.uniform(2.5, 10)), rng.choice([0.05, 0.2, 0.5, 0.8, 0.95, 0.9999])
        r, s = np.round(n ** rng.uniform(0.2, 0.98, 2))
        r, a = rng.choice([r, n - r, s]), model.attenuation(n, q)
        low, high = model.frechet_bounds(n, r, s)
        t = rng.choice([low, high, r * s / n, rng.uniform(low, high)])
        observed = model.rescale(t, r * s / n, rng.choice([a, a, a, 1]))
        observed = np.round(observed + 2 * rng.normal() * np.sqrt(model.variance(n, q, t, r, s)))
        observed = np.clip(observed, low, high)
        chain = Chains.of(n, model.swap_rate(n, q), r, s, observed)
        wide = replace(
            chain,
            low=np.maximum(chain.low, observed - 1200),
            high=np.minimum(chain.high, observed + 1200),
        )
        if 60 < wide.moves[0] < 600:
            count -= 1
            yield q, chain, wide


@pytest.mark.parametrize("prior", ["uniform", "binomial"])
def test_beyond_the_exact_range_means_are_within_2_percent_of_a_standard_deviation(prior):
    errors = []
    for q, chain, wide in hard_cells(250):
        t, law = wide.states[:, 0], posterior.exact_posteriors(wide, [prior])[0, :, 0]
        mean = chain.count[0] + law @ (t - chain.count[0])
        sd = np.sqrt(law @ (t - mean) ** 2)
        cell = (np.repeat(x, 30) for x in (chain.n, q, chain.count, chain.r, chain.s))
        errors.append(abs(expected_values.posterior_means(prior, *cell)[0] - mean) / max(sd, 1e-3))
    assert max(errors) < 0.02
    assert np.count_nonzero(np.array(errors) > 1e-6) > 30  # the approximation was in use


@pytest.mark.parametrize(
    ("method", "expected"), [("E1", 3133.4066), ("E2", 2879.9880), ("E3", 3108.1965)]
)
def test_correct_uses_no_window(method, expected):
    result = lc.correct([[3000, 1000], [1500, 4500]], 0.9, method=method)
    assert result.table.iloc[0, 0] == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize("method", ["E1", "E3"])
def test_a_huge_table_that_contradicts_q_stays_at_its_bounds(method):
    table = np.diag([3 * 10**9, 7 * 10**9]) + np.array([[0, 1], [1, 0]])
    np.testing.assert_allclose(lc.correct(table, 0.05, method=method).table, table, rtol=0, atol=3)


def test_at_census_size_e1_is_unbiased_and_e3_lies_on_the_way_there():
    table = np.array([[3, 1], [1.5, 4.5]]) * 10**7
    naive, e3, e1, unbiased = (
        lc.correct(table, 0.9, method=m).table.iloc[0, 0] for m in ("naive", "E3", "E1", "Qinv")
    )
    assert e1 == pytest.approx(unbiased, abs=1)
    assert (e3 - naive) / (unbiased - naive) == pytest.approx(108.2 / 133.4, abs=0.005)


def test_the_reversed_chain_gives_bayes_rule_also_within_a_window():
    chain = Chains.of(300, model.swap_rate(300, 0.5), 120, 135, 90, window=5)
    expected = posterior.exact_posteriors(chain, ["hypergeometric"])[0]
    weights = chain.stationary_posterior()
    np.testing.assert_allclose(weights / weights.sum(), expected, rtol=1e-9)


def test_a_few_nodes_give_the_mean_of_a_posterior_that_a_bound_cuts_off():
    n, q, r, s = 40_000, 0.3, 12_000, 16_000
    at_zero = round(model.rescale(0, r * s / n, model.attenuation(n, q)))
    chain = Chains.of(n, model.swap_rate(n, q), r, s, at_zero - 60)
    every_term = posterior.posteriors(chain)[0, :, 0] @ chain.states[:, 0]
    found = expected_values.approximate_means(chain, "uniform")[0]
    assert found == pytest.approx(every_term, abs=0.01)
