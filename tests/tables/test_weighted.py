"""`correct_links`, and the exchangeable model for weighted links."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

import linkcorr as lc
from linkcorr.results.survey import Design


def sample(n=240, seed=0):
    rng = np.random.default_rng(seed)
    y, town = rng.integers(3, size=n), np.arange(n) % 12
    z = np.where(rng.random(n) < 0.4, y, rng.integers(4, size=n))
    columns = {"y": y, "z": z, "w": rng.integers(5, 60, n) * (1 + z), "town": town}
    return pd.DataFrame(columns | {"region": town % 3, "block": rng.integers(2, size=n)})


def test_without_a_design_it_is_correct_on_the_crosstab():
    links = sample()
    found = lc.correct_links(links, ["region", "y"], "z", 0.8)
    expected = lc.correct(pd.crosstab([links["region"], links["y"]], links["z"]), 0.8)
    pd.testing.assert_frame_equal(found.to_frame(), expected.to_frame())
    assert "counts of records, with no survey weights" in found.summary()


def test_weights_are_not_counts():
    links = sample(2000).assign(w=100)
    weighted, plain = (lc.correct_links(links, "y", "z", 0.8, weights=x) for x in ("w", None))
    assert_allclose(weighted.table, 100 * plain.table)
    assert_allclose(weighted.proportions().se, plain.proportions().se, rtol=0.03)
    assert weighted.n == 2000
    assert "weighted totals, not counts: weights 'w'" in weighted.summary()


@settings(max_examples=10)
@given(st.sampled_from([1e-4, 0.3, 1e6]), st.integers(0, 9))
def test_neither_the_scale_of_the_weights_nor_the_order_of_the_links_matters(scale, seed):
    def shares(links):
        options = {"weights": "w", "strata": "region", "clusters": "town", "blocks": "block"}
        result = lc.correct_links(links, "y", "z", lc.Audit(45, 50), **options)
        return result.proportions().to_frame(), result.test().pvalue

    links = sample(seed=seed)
    frame, pvalue = shares(links.assign(w=links["w"] * scale).sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(frame, shares(links)[0])
    assert pvalue == pytest.approx(shares(links)[1])


@pytest.mark.parametrize("clusters", [None, "town"])
def test_the_total_covariance_is_the_designs_for_the_linearised_estimate(clusters):
    links, q = sample(), {0: 0.9, 1: 0.6}
    options = {"weights": "w", "strata": "region", "clusters": clusters, "blocks": "block"}
    result = lc.correct_links(links, "y", "z", q, **options)

    weights = links["w"].to_numpy(float)
    block, y, z = links[["block", "y", "z"]].to_numpy().T
    size = np.bincount(block, weights) ** 2 / np.bincount(block, weights**2)
    a = ((size * [0.9, 0.6] - 1) / (size - 1))[:, None, None]

    def estimate(w):
        t = np.bincount(12 * block + 4 * y + z, w).reshape(2, 3, 4)
        e = t.sum(2, keepdims=True) * t.sum(1, keepdims=True) / t.sum((1, 2), keepdims=True)
        return (e + (t - e) / a).sum(axis=0).ravel()

    assert_allclose(result.unshrunk.ravel(), estimate(weights))
    steps = 1e-4 * np.diag(weights)
    influence = [(estimate(weights + h) - estimate(weights - h)) / 2e-4 for h in steps]
    design = Design.of(links["w"], links["region"], links[clusters] if clusters else None)
    expected = design.covariance(sparse.csr_array(np.array(influence))).times(np.eye(12))
    assert_allclose((result.sampling + result.linkage).times(np.eye(12)), expected, atol=0.01)


def test_the_linkage_variance_is_that_of_simulated_wrong_links():
    links, q, rng = sample(3000), 0.7, np.random.default_rng(1)
    truth = lc.correct_links(links, "y", "z", 1, weights="w").values
    errors, variances = [], []
    for _ in range(300):
        strangers = rng.choice(links["z"], len(links), p=links["w"] / links["w"].sum())
        linked = links.assign(z=np.where(rng.random(len(links)) < q, links["z"], strangers))
        result = lc.correct_links(linked, "y", "z", q, weights="w", method="Qinv")
        errors.append(result.unshrunk - truth)
        variances.append(result.linkage.variances())
    assert np.abs(np.mean(errors, axis=0) / np.std(errors, axis=0)).max() < 0.2
    assert np.mean(variances) == pytest.approx(np.mean(np.square(errors)), rel=0.08)


def test_an_audit_adds_the_same_doubt_to_weighted_totals_as_to_counts():
    def added(links, **design):
        audited, known = (
            lc.correct_links(links, "y", "z", q, blocks="block", **design).linkage.variances()
            for q in (lc.Audit(16, 20), 0.8)
        )
        return audited - known

    links = sample(20_000).assign(w=7)
    assert added(links, weights="w").sum() == pytest.approx(49 * added(links).sum(), rel=0.02)


def test_links_that_are_left_out_stay_in_the_design():
    links = sample().astype({"z": float})
    links.loc[links["town"] == 0, "z"] = np.nan
    options = {"q": 1, "weights": "w", "strata": "region", "clusters": "town"}
    dropped = lc.correct_links(links, "y", "z", missing="drop", **options)
    kept = lc.correct_links(links, "y", "z", **options)
    assert (dropped.left_out, dropped.n) == (20, 220)
    assert_allclose(
        dropped.sampling.variances(), kept.sampling.variances().reshape(3, 5)[:, :4].ravel()
    )
    assert "Left out for a missing value: 20" in dropped.summary()


def test_a_block_by_itself_and_one_too_small_to_correct():
    links = sample()
    links.loc[0, "block"] = 2
    result = lc.correct_links(links, "y", "z", 0.8, weights="w", blocks="block", method="Qinv")
    # A block is a domain: the other records stay in the design, and add nothing.
    domain = links.assign(w=links["w"].where(links["block"] == 1, 0))
    alone = lc.correct_links(domain, "y", "z", 0.8, weights="w", method="Qinv")
    pd.testing.assert_frame_equal(result.blocks[1].to_frame(), alone.to_frame())
    assert result.uncorrected == [2]
    assert np.isfinite(result.proportions().to_frame().iloc[:, 2:]).all(axis=None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "weight"}, "links must have one column 'weight'"),
        ({"weights": "w", "method": "E3"}, "'E3' is for counts"),
        ({"links": np.ones((3, 3))}, "must be a pandas DataFrame"),
        ({"cols": ["z", "y"]}, "'y' is in both rows and cols"),
        ({"strata": "town", "clusters": "region"}, "has one cluster"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        lc.correct_links(**{"links": sample(), "rows": "y", "cols": "z", "q": 0.9} | options)
