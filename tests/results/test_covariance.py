import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import linkcorr as lc
from linkcorr.common.ends import End
from linkcorr.results.covariance import Between, Covariance, Grouping, adder
from linkcorr.results.survey import Design, sampling_covariance
from linkcorr.tables.fixed_margins import FixedMargins
from linkcorr.tables.model import attenuation, margins, swap_rate, variance
from linkcorr.tables.within_rows import WithinRows

GROUPING = Grouping(np.array([1, 0, 1, 2]), np.array([0, 1, 0]))


def matrix(covariance, cells):
    return covariance.times(np.eye(cells))


def diagonal(variances):
    return Covariance.of(sparse.diags_array(np.sqrt(variances)))


def terms():
    """Each kind of term for a 4 x 3 table, beside its full matrix."""
    rng = np.random.default_rng(0)
    dense, variances = rng.normal(size=(5, 12)), rng.random(12)
    thin = sparse.random(30, 12, density=0.2, random_state=1)
    noise, rho, sigma = rng.random((2, 4, 3)), rng.random((2, 4, 1)), rng.random((2, 1, 3))
    centring = [
        np.kron(np.eye(4) - r @ np.ones((1, 4)), np.eye(3) - s.T @ np.ones((1, 3)))
        for r, s in zip(rho, sigma, strict=True)
    ]
    swaps = sum(c @ np.diag(w.ravel()) @ c.T for c, w in zip(centring, noise, strict=True))
    totals = sparse.random(30, 8, density=0.3, random_state=2)
    spread = np.tile(np.kron(np.eye(4), np.ones(3)), (2, 1)) * rng.normal(size=(8, 12))
    filled = thin.toarray() + totals @ spread
    return {
        "within rows": (
            WithinRows(*map(sparse.csr_array, (thin, totals, spread)), rows=4),
            filled.T @ filled,
        ),
        "dense": (Covariance.of(dense), dense.T @ dense),
        "sparse": (Covariance.of(thin), (thin.T @ thin).toarray()),
        "no entries": (Covariance.of(sparse.csr_array((3, 12))), np.zeros((12, 12))),
        "diagonal": (diagonal(variances), np.diag(variances)),
        "fixed margins": (FixedMargins(noise, rho, sigma), swaps),
        "on request": (Covariance.on_request(lambda: Covariance.of(dense)), dense.T @ dense),
        "between": (
            Between(sparse.csr_array(thin)[:5], dense) + diagonal(np.full(12, 20.0)),
            (half := thin.toarray()[:5].T @ dense) + half.T + 20 * np.eye(12),
        ),
        "less a difference on request": (
            Covariance.of(3 * dense)
            - Covariance.on_request(lambda: Covariance.of(dense) - diagonal(variances)),
            8 * dense.T @ dense + np.diag(variances),
        ),
        "signed": (
            Covariance.of(dense) + diagonal(9 + variances) - Covariance.of(thin / 2),
            dense.T @ dense + np.diag(9 + variances) - (thin.T @ thin).toarray() / 4,
        ),
    }


@pytest.mark.parametrize("kind", terms())
def test_a_covariance_answers_as_its_full_matrix_would(kind):
    covariance, full = terms()[kind]
    adder, gradients = GROUPING.matrix.toarray(), np.random.default_rng(1).normal(size=(4, 12))
    merged = covariance.summed(GROUPING)
    np.testing.assert_allclose(matrix(covariance, 12), full, atol=1e-12)
    np.testing.assert_allclose(covariance.variances(), np.diag(full))
    np.testing.assert_allclose(
        covariance.through(gradients).variances(), np.diag(gradients @ full @ gradients.T)
    )
    np.testing.assert_allclose(matrix(merged, 6), adder.T @ full @ adder, atol=1e-12)
    np.testing.assert_allclose(merged.variances(), np.diag(adder.T @ full @ adder))
    for grouping in (GROUPING, *(Grouping.lines(by, (4, 3)) for by in ("row", "col", "all"))):
        same_group = (grouping.matrix @ grouping.matrix.T).toarray()
        np.testing.assert_allclose(covariance.with_totals(grouping), np.diag(full @ same_group))


@pytest.mark.parametrize("functions", [2, 30])
def test_many_sources_give_the_variances_of_few_functions_and_of_many(functions):
    rng = np.random.default_rng(0)
    factor = sparse.random_array((1_100_000, 8), density=0.3, format="csr", random_state=rng)
    jacobian = rng.normal(size=(functions, 8))
    expected = ((factor @ jacobian.T) ** 2).sum(axis=0)
    assert Covariance.of(factor).through(jacobian).variances() == pytest.approx(expected)


def test_the_joint_covariance_of_a_bare_table_has_equation_14_on_its_diagonal():
    table = np.array([[120.0, 30, 14], [40, 90, 20], [15, 25, 70]])
    result, (n, r, s) = lc.correct(table, 0.8), margins(table)
    expected = variance(n, 0.8, result.unshrunk, r, s) / attenuation(n, 0.8) ** 2
    np.testing.assert_allclose(result.linkage.variances(), expected.ravel())


def test_the_joint_covariance_of_a_bare_table_is_that_of_simulated_swaps():
    truth, q, rng = np.array([[24, 4, 2], [3, 12, 5], [1, 2, 7]]), 0.7, np.random.default_rng(0)
    n, replicates = truth.sum(), 40_000
    row, col = np.divmod(np.repeat(np.arange(9), truth.ravel()), 3)
    linked, swaps = np.tile(col, (replicates, 1)), rng.poisson(swap_rate(n, q), replicates)
    for step in range(swaps.max()):
        active = np.flatnonzero(swaps > step)
        i = rng.integers(n, size=len(active))
        j = (i + rng.integers(1, n, size=len(active))) % n
        linked[active, i], linked[active, j] = linked[active, j], linked[active, i]
    tables = np.stack([(3 * row + linked == cell).sum(axis=1) for cell in range(9)])
    simulated = np.cov(tables) / attenuation(n, q) ** 2

    # The covariance is all but linear in the table, so its mean is the value at the truth.
    some = tables.T[:150].reshape(-1, 3, 3)
    stated = np.mean([matrix(lc.correct(x, q, method="Qinv").linkage, 9) for x in some], axis=0)
    np.testing.assert_allclose(stated, simulated, atol=0.04 * simulated.max())


@pytest.mark.parametrize("one_match", [True, False])
def test_the_sampling_covariance_is_the_mean_over_all_the_ways_that_pairs_can_match(one_match):
    design = Design.of(
        pd.Series([3.0, 1, 2, 5, 4, 2]), pd.Series([*"aaabbb"]), pd.Series([1, 1, 2, 1, 2, 3])
    )
    record, cell = np.array([0, 0, 1, 3, 3, 4]), np.array([0, 1, 1, 2, 2, 0])
    probability = np.array([0.5, 0.3, 0.9, 0.2, 0.6, 1.0])
    mean = np.zeros((3, 3))
    for matched in map(np.array, itertools.product([0.0, 1.0], repeat=6)):
        chance = np.prod(np.where(matched, probability, 1 - probability))
        if one_match:
            found, unmatched = np.bincount(record, matched), 1 - np.bincount(record, probability)
            chance = probability[matched > 0].prod() * unmatched[found == 0].prod()
            chance *= found.max() <= 1
        contributions = sparse.csr_array((design.weights[record] * matched, (record, cell)), (6, 3))
        mean += chance * matrix(design.covariance(contributions), 3)
    stated = sampling_covariance(
        design, adder(cell, 3), End(record, len(design.weights), one_match), probability
    )
    np.testing.assert_allclose(matrix(stated, 3), mean, atol=1e-12)


def test_a_table_of_counts_is_a_sample_with_equal_weights():
    counts = np.array([3, 0, 5, 2])
    cell, ones = np.repeat(np.arange(4), counts), np.ones(10)
    by_record = sampling_covariance(
        Design.of(pd.Series(ones)), adder(cell, 4), End(np.arange(10), 10), ones
    )
    multinomial = matrix(lc.correct(counts.reshape(2, 2), 1).sampling_covariance, 4)
    np.testing.assert_allclose(multinomial * 10 / 9, matrix(by_record, 4), atol=1e-12)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "needs weights, strata or clusters"),
        ({"weights": [1, None, 2]}, "weights 'x' is missing for 1 of"),
        ({"weights": [1, -1, 2]}, "must not be negative"),
        ({"weights": [1, np.inf, 2]}, "must be finite"),
        ({"weights": ["1", "heavy"]}, "numbers only"),
        ({"weights": [0, 0]}, "0 for every record"),
        ({"weights": [1, 1], "strata": [1, 1, 1]}, "one value for each record"),
        ({"strata": ["a", None, "a"]}, "strata 'x' is missing for 1 of"),
        ({"strata": [*"aab"]}, "stratum 'b' of 'x' has one record"),
        ({"strata": [*"aabb"], "clusters": [1, 2, 3, 3]}, "stratum 'b' of 'x' has one cluster"),
        ({"clusters": [7, 7]}, "the sample has one cluster"),
    ],
)
def test_a_bad_design_names_its_cause(columns, message):
    with pytest.raises(ValueError, match=message):
        Design.of(**{name: pd.Series(values, name="x") for name, values in columns.items()})
