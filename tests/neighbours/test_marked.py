from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from linkcorr.neighbours.marked import MarkedMixture, Patterns
from linkcorr.neighbours.mixture import Mixture

TRUTH = MarkedMixture(
    pi=np.array([0.7, 0.3]),
    t=np.array([[0.6, 0.2, 0.05], [0.3, 0.35, 0.2]]),
    lam=np.array([[0.01, 0.05, 0.3], [0.05, 0.5, 2.5]]),
)


def draw(model, records, rng):
    g = rng.choice(len(model.pi), records, p=model.pi)
    true = rng.multinomial(1, np.c_[model.t, model.unmatched][g])[:, :-1]
    counts = true + rng.poisson(model.lam[g])
    record, bin_ = np.divmod(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape[1])
    return Patterns.of(record, records, bin_), counts, true


def test_patterns_pool_the_records_that_have_equal_counts():
    (patterns, pattern), counts, _ = draw(TRUTH, 2000, np.random.default_rng(0))
    np.testing.assert_array_equal(patterns.counts[pattern], counts)
    assert len(patterns.records) == len(np.unique(counts, axis=0))


def test_thinning_keeps_the_totals_and_says_what_it_costs():
    (patterns, _), counts, _ = draw(TRUTH, 20_000, np.random.default_rng(1))
    thinned = patterns.thinned(100)
    assert len(thinned.records) <= 101 < len(patterns.records)
    np.testing.assert_allclose(thinned.records @ thinned.counts, counts.sum(axis=0), rtol=0.02)
    assert thinned.design_effect > 1


def test_with_one_bin_it_is_the_paper_s_model():
    model = MarkedMixture(np.array([0.6, 0.4]), np.full((2, 1), 0.8), np.array([[0.2], [3.0]]))
    paper = Mixture(model.pi, model.t[:, 0], model.lam[:, 0])
    for k in range(5):
        log_likelihood = model.log_likelihood(
            Patterns(np.array([[k]]), np.array([[k]]), np.ones(1))
        )
        factorial = stats.poisson.pmf(k, 1) * np.e  # 1 / k!
        assert np.exp(log_likelihood) * factorial == pytest.approx(paper.pmf(np.array([k]))[0])


def test_the_odds_give_each_bin_its_true_matches():
    (patterns, _), _, true = draw(TRUTH, 50_000, np.random.default_rng(2))
    odds = TRUTH.odds(patterns.counts)[0] * patterns.counts
    expected = patterns.records @ (odds / (1 + odds.sum(axis=1, keepdims=True)))
    np.testing.assert_allclose(expected, true.sum(axis=0), atol=200)  # 3 standard errors


def test_the_fit_finds_the_matches_and_its_limits_hold_them():
    rng, z = np.random.default_rng(3), []
    for _ in range(12):
        (patterns, _), _, true = draw(TRUTH, 4000, rng)
        fit = MarkedMixture.start(patterns, 3).fit(patterns, 200)
        low, found, high = (
            4000 * model.matched_by_bin.sum()
            for model in (fit.pushed(patterns, -2, 80), fit, fit.pushed(patterns, 2, 80))
        )
        assert low < found < high
        z.append((found - true.sum()) / ((high - low) / 4))
    assert 0.4 < np.sqrt(np.mean(np.square(z))) < 1.6


def test_a_design_effect_of_four_doubles_the_standard_error():
    (patterns, _), _, _ = draw(TRUTH, 2000, np.random.default_rng(5))
    fit = MarkedMixture.start(patterns, 2).fit(patterns, 50)
    one_error = fit.pushed(replace(patterns, design_effect=4), 1, 20)
    np.testing.assert_allclose(one_error.t, fit.pushed(patterns, 2, 20).t)


def test_a_worse_score_never_has_better_odds():
    rising = MarkedMixture(np.ones(1), np.array([[0.1, 0.7]]), np.array([[0.5, 0.1]]))
    (patterns, _), _, _ = draw(rising, 3000, np.random.default_rng(4))
    ratio = MarkedMixture.start(patterns, 2).fit(patterns, 20).ratio
    assert (ratio[:, 1] <= ratio[:, 0] * (1 + 1e-9)).all()


def test_patterns_keep_the_availability_and_pool_only_like_candidates():
    record, bin_ = np.array([0, 1, 2, 2]), np.array([0, 0, 0, 1])
    patterns, pattern = Patterns.of(record, 3, bin_, np.array([2.0, 0.1, 2.0, 0.5]))
    np.testing.assert_allclose(patterns.counts[pattern], [[1, 0], [1, 0], [1, 1]])
    np.testing.assert_allclose(patterns.available[pattern], [[2, 0], [0.1, 0], [2, 0.5]])


def test_availability_finds_matches_that_a_crowd_hides_from_the_counts():
    """Half the records have a match among about 8 false candidates, a fifth of which are free."""
    rng, records = np.random.default_rng(0), 4000
    false = np.repeat(np.arange(records), rng.poisson(rng.gamma(4, 2, records)))
    record = np.concatenate([np.arange(records // 2), false])
    free = np.concatenate([np.ones(records // 2), rng.random(len(false)) < 0.2])

    def matched(availability):
        patterns, _ = Patterns.of(record, records, np.zeros(len(record), dtype=int), availability)
        return MarkedMixture.start(patterns, 4).fit(patterns, 1000).matched_by_bin.sum()

    assert matched(free / 0.2) == pytest.approx(0.5, abs=0.08)
    assert matched(None) != pytest.approx(0.5, abs=0.08)
