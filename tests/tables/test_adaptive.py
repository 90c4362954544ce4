"""The defining properties of `adaptive` and its parts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import softmax
from scipy.stats import hypergeom, multivariate_normal, norm

import linkcorr as lc
from benchmarks.bare_tables import jobs_table, linked
from linkcorr.results.covariance import Grouping
from linkcorr.tables import adaptive as module
from linkcorr.tables import averaging, table_models
from linkcorr.tables.adaptive import adaptive
from linkcorr.tables.cells import Cells
from linkcorr.tables.latent_normal import latent_normal_tables, nearest_strengths
from linkcorr.tables.model import margins, variance
from linkcorr.tables.pooling import pool
from linkcorr.tables.raking import KnownMargin
from linkcorr.tables.table_models import STRENGTHS

EFFECTS = table_models.EFFECTS.ravel()
TABLE = np.array([[30.0, 14, 6, 2], [21, 25, 19, 9], [5, 12, 20, 37]])
RANKS = np.arange(3.0), np.arange(4.0)
BATCH = Cells.of_tables(TABLE[None, None], np.full((1, 1, 1, 1), 0.7), RANKS)
MODELS = table_models.models_of(BATCH, BATCH.expected)


def by_the_book(model):
    """The log-weight and the posterior mean at each effect size, as the methods page gives them."""
    n, r, s = margins(TABLE)
    P, E, a, df = MODELS.smooth[model, 0, 0], r * s / n, (n * 0.7 - 1) / (n - 1), 2 * 3
    h = 1 / (1 / P + 1 / (r - P) + 1 / (s - P) + 1 / (n - r - s + P))
    c = (1 - r / n) * (1 - s / n)
    relative = P / np.average(P, weights=c) if model == 0 else 1
    for w, prior in zip(EFFECTS, MODELS.prior[model].ravel(), strict=True):
        v = h * (1 + n * w**2 / df * relative)
        m, V = E + a * (P - E), a**2 * v + variance(n, 0.7, P, r, s)
        log_likelihood = -np.sum(c * ((TABLE - m) ** 2 / V + np.log(V))) / 2
        yield np.log(prior) + log_likelihood, P + a * v / V * (TABLE - m)


@pytest.mark.parametrize("cells_at_once", [5, 12])
def test_the_average_is_that_of_the_methods_page(monkeypatch, cells_at_once):
    monkeypatch.setattr(averaging, "_AT_ONCE", cells_at_once * MODELS.prior.size)
    found = [x for model in range(len(MODELS.prior)) for x in by_the_book(model)]
    log_weights, means = zip(*found, strict=True)
    expected = np.average(means, axis=0, weights=softmax(log_weights))
    np.testing.assert_allclose(averaging.average(BATCH, MODELS)[0, 0], expected, rtol=1e-10)


def test_the_prior_is_that_of_the_methods_page():
    proportional, plain, *trends = MODELS.prior[:, 0, :, 0]
    assert [proportional.sum(), plain.sum(), np.sum(trends)] == pytest.approx(
        [1 / 16, 3 / 16, 0.75]
    )
    assert proportional[0] / proportional.sum() == pytest.approx(0.1)
    assert np.average(EFFECTS[1:], weights=proportional[1:]) == pytest.approx(0.3, rel=0.01)
    assert np.average(EFFECTS[1:], weights=trends[0][1:]) == pytest.approx(0.1, rel=0.01)
    # The grid starts at z = 0.1 and so stands for w > 0.05, whose mean is 0.05 + 0.3.
    w = np.sinh(np.abs(STRENGTHS) / 10)
    assert np.average(w, weights=np.sum(trends, axis=1)) == pytest.approx(0.35, rel=0.01)

    faint = (plain / plain.sum() - proportional / proportional.sum() / 2)[1:]
    tau = TABLE.sum() * EFFECTS[1:] ** 2 / 6
    moments = [np.average((tau / (1 + tau)) ** power, weights=faint) for power in (1, 2)]
    assert moments == pytest.approx([1 / 2, 1 / 3], rel=0.01)  # of a uniform share


def test_the_sampling_variance_is_hypergeometric_under_independence():
    n, r, s = 10_000, 3000, 500
    e = r * s / n
    h = averaging._sampling_variance(e, r - e, s - e, n - r - s + e)
    assert h == pytest.approx(hypergeom(n, r, s).var(), rel=2 / n)


@pytest.mark.parametrize("strength", [-12, 1, 7])
def test_a_trend_is_a_bivariate_normal_cut_at_the_margins(strength):
    n, r, s = margins(TABLE)
    (table,) = latent_normal_tables(r, s, RANKS, np.array([strength]))
    rho = np.tanh(strength / 10)
    law = multivariate_normal(cov=[[1, rho], [rho, 1]], seed=0)
    corner = law.cdf(norm.ppf([r[:2].sum() / n.item(), s[:, :1].sum() / n.item()]))
    assert table[:2, :1].sum() / n.item() == pytest.approx(corner, abs=1e-4)


def test_a_trend_follows_the_ranks_and_leaves_out_a_category_that_has_none():
    _, r, s = margins(TABLE)
    (plain,) = latent_normal_tables(r, s, RANKS, np.array([9]))
    order = [2, 0, 1]
    ranks = np.array([np.nan, *order]), RANKS[1]
    (table,) = latent_normal_tables(np.vstack([[200], r[order]]), 2 * s, ranks, np.array([9]))
    np.testing.assert_allclose(table, np.vstack([s, plain[order]]))


@given(
    st.integers(2, 30), st.integers(20, 60), st.sampled_from(STRENGTHS[10:30]), st.integers(0, 9)
)
def test_the_trends_that_a_large_table_tries_include_its_own(rows, cols, strength, seed):
    rng = np.random.default_rng(seed)
    ranks = 1.0 * rng.permutation(rows), 1.0 * rng.permutation(cols)
    _, r, s = margins(rng.gamma(4, 2, (rows, 1)) * rng.gamma(4, 2, cols))
    (table,) = latent_normal_tables(r, s, ranks, np.array([strength]))
    assert strength in STRENGTHS[nearest_strengths(table, ranks, STRENGTHS)[:3]]


def test_a_table_gets_the_same_estimate_alone_and_in_any_stack():
    replicates = linked(TABLE, 0.7, 3)
    for stack, q in [
        (replicates, [0.7] * 3),
        (replicates, [0.7, 0.8, 1]),
        ([TABLE, TABLE + 1], [0.7] * 2),
    ]:
        together = adaptive(Cells.of_tables(np.array(stack), np.reshape(q, (-1, 1, 1)), RANKS))
        alone = [adaptive(Cells.of_tables(x, y, RANKS)) for x, y in zip(stack, q, strict=True)]
        np.testing.assert_allclose(together, alone)


def test_empty_categories_change_nothing():
    padded = adaptive(Cells.of_tables(np.pad(TABLE, 1), 0.7))
    np.testing.assert_allclose(padded, np.pad(adaptive(Cells.of_tables(TABLE, 0.7)), 1))


@pytest.mark.parametrize("strength", [-15, 4])
def test_a_large_table_loses_nothing_by_trying_only_its_nearest_trends(monkeypatch, strength):
    rng = np.random.default_rng(0)
    ranks = rng.permutation(np.append(np.arange(59.0), np.nan)), np.arange(50.0)
    _, r, s = margins(rng.gamma(2, 2, (60, 1)) * rng.gamma(2, 1, 50))
    (smooth,) = latent_normal_tables(r, s, ranks, np.array([strength]))
    cells = Cells.of_tables(linked(rng.poisson(smooth), 0.7, 2), 0.7, ranks)
    with_all = adaptive(cells)
    for each in (module, table_models):
        monkeypatch.setattr(each, "LARGE_TABLE", 1000)
    np.testing.assert_allclose(adaptive(cells), with_all, atol=1e-4)
    assert np.abs(adaptive(replace(cells, ranks=None)) - with_all).max() > 1


@pytest.mark.parametrize("kept", ["education", "sex", "region"])
def test_a_two_way_margin_of_a_multi_way_estimate_is_the_estimate_of_that_margin(kept):
    table = jobs_table("strong", 20_000)
    summed = lc.correct(table, 0.8).table.groupby(kept).sum()
    direct = lc.correct(table.groupby(kept).sum(), 0.8).table
    np.testing.assert_allclose(summed, direct, atol=0.05)


def test_variables_may_stand_on_either_side_and_in_any_order():
    table = jobs_table("strong", 5000).query("region < 5")
    fit = lc.correct(table, 0.8).table
    turned = table.sample(frac=1, random_state=0).reorder_levels([2, 0, 1]).T
    again = lc.correct(turned, 0.8).table.T.reorder_levels([1, 2, 0]).sort_index()
    np.testing.assert_allclose(again, fit, atol=0.02)


@settings(max_examples=30)
@given(
    arrays(int, (2, 6, 4), elements=st.sampled_from([0, 0, 0, 1, 3, 1000])),
    st.sampled_from([0.6, 0.95, 1]),
    st.booleans(),
)
def test_multi_way_blocks_are_non_negative_and_keep_their_margins(counts, q, ordered):
    counts[:, 0, 0] += 5
    rows = pd.MultiIndex.from_product([["f", "m"], [1, 2, np.nan]])
    cols = pd.MultiIndex.from_product([["a", "b"], ["x", "y"]])
    blocks = {i: pd.DataFrame(block, rows, cols) for i, block in enumerate(counts)}
    result = lc.correct(blocks, {0: q, 1: 0.8}, ordered=ordered)
    fits = np.array([block.table for block in result.blocks.values()])
    assert fits.min() >= 0
    for axis in (1, 2):
        np.testing.assert_allclose(fits.sum(axis), counts.sum(axis), atol=1e-6)


def test_pooling_moves_the_total_by_the_james_stein_factor():
    stack = linked(np.array([[8.0, 2], [2, 8]]), 0.8, 100)
    q = np.array([1.0, *[0.8] * 99])[:, None, None]
    blocks = Cells.of_tables(stack, q)
    gap = (blocks.unbiased - stack).sum(axis=0)
    noise = (variance(blocks.n, q, stack, blocks.r, blocks.s) / blocks.a**2).sum(axis=0)
    factor = 1 - 2 * 4 / np.sum(gap**2 / noise)
    pooled = pool(blocks, stack)
    np.testing.assert_allclose((pooled - stack).sum(axis=0), factor * gap, rtol=1e-3)
    np.testing.assert_array_equal(pooled[0], stack[0])


def test_pooling_leaves_a_total_that_noise_explains():
    blocks = Cells.of_tables(linked(TABLE, 0.9, 2), 0.9)
    np.testing.assert_array_equal(pool(blocks, blocks.observed), blocks.observed)


def test_no_cell_strays_over_three_standard_errors_and_a_link_from_its_unbiased_estimate():
    table = np.full((60, 60), 100.0)
    table[0, 0] = 160
    cells = Cells.of_tables(table, 0.5)
    fit = adaptive(cells)
    se = np.sqrt(variance(cells.n, 0.5, fit, cells.r, cells.s)) / cells.a
    limit = cells.unbiased - 3 * se - 1 / cells.a
    assert fit[0, 0] == pytest.approx(limit[0, 0], abs=2)  # raking moves it a little


def test_an_interaction_of_two_row_variables_survives_the_sum_over_a_third():
    rows = pd.MultiIndex.from_product([range(2), range(2), range(200)], names=["x", "y", "region"])
    alike = rows.get_level_values("x") == rows.get_level_values("y")
    truth = np.random.default_rng(0).poisson(np.where(alike[:, None], [6, 4], [4, 6]))
    observed = pd.DataFrame(linked(truth, 0.7, 1)[0], rows)
    summed = lc.correct(observed, 0.7).table.groupby(["x", "y"]).sum()
    direct = lc.correct(observed.groupby(["x", "y"]).sum(), 0.7).table
    np.testing.assert_allclose(summed, direct, atol=0.05)


def test_cells_are_shrunk_to_the_table_that_has_the_known_margins():
    """Rows are as their group's margin predicts, but for two. So w is near 0, and v near h."""
    observed = np.repeat([[80.0, 20], [20, 80]], 500, axis=0)
    observed[:2] += [[-5, 5], [5, -5]]
    cells = Cells.of_tables(observed, 0.7)
    grouping = Grouping(np.repeat([0, 1], 500), np.arange(2))
    known = KnownMargin(grouping.add_up(cells.unbiased), grouping.add_up, grouping.spread)
    fit = adaptive(cells, [known])
    P, a = 50 + 30 / 0.7, 0.7
    h = 1 / (1 / P + 1 / (100 - P))
    gain = a * h / (a**2 * h + variance(100_000, 0.7, P, 100, 50_000))
    assert fit[0, 0] == pytest.approx(P - 5 * gain, abs=0.05)


def test_the_margins_of_a_multi_way_table_use_the_order():
    rows = pd.MultiIndex.from_product([range(3), ["f", "m"]])
    table = pd.DataFrame(TABLE.repeat(2, axis=0), rows)
    summed = lc.correct(table, 0.7, ordered=True).table.groupby(level=0).sum()
    np.testing.assert_allclose(summed, lc.correct(2 * TABLE, 0.7, ordered=True).table, atol=0.05)


def test_the_margins_of_multi_way_blocks_are_pooled():
    rows = pd.MultiIndex.from_product([range(2), range(10)])
    rng = np.random.default_rng(0)
    means = np.repeat([[0.6, 0.4], [0.4, 0.6]], 10, axis=0)
    blocks = {i: pd.DataFrame(rng.poisson(means), rows) for i in range(60)}
    merged = {i: block.groupby(level=0).sum() for i, block in blocks.items()}
    summed = lc.correct(blocks, 0.7).table.groupby(level=0).sum()
    np.testing.assert_allclose(summed, lc.correct(merged, 0.7).table, atol=1)  # to a link


def test_removing_negative_cells_beats_leaving_them_to_raking(monkeypatch):
    truth = np.diag(np.random.default_rng(0).integers(5, 400, 20)).astype(float)
    cells = Cells.of_tables(linked(truth, 0.8, 20), 0.8)
    error = np.sum((adaptive(cells) - truth) ** 2)
    monkeypatch.setattr(module, "without_negatives", lambda tables, variances: tables)
    assert error < np.sum((adaptive(cells) - truth) ** 2)
