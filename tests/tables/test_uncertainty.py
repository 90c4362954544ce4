"""What defines each part of a bare table's uncertainty."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import linkcorr as lc
from linkcorr.tables.accuracy import Accuracy, overall
from linkcorr.tables.model import attenuation, margins, variance

TABLE = np.array([[300.0, 100], [150, 450]])


def unbiased(table, q):
    return lc.correct(table, q, method="Qinv")


def test_in_a_large_table_an_audit_gives_the_delta_method_variance():
    table, q, checked = 10**5 * TABLE, 0.9, 10_000
    n, r, s = margins(table)
    expected = np.abs(table - r * s / n) / q**2 * np.sqrt(q * (1 - q) / checked)
    result = unbiased(table, lc.Audit(9_000, checked))
    assert_allclose(result.se, expected, rtol=0.03)
    assert_allclose(np.sqrt(result.linkage.variances()), expected.ravel(), rtol=0.01)


def test_an_audit_with_no_errors_leaves_the_noise_of_one_more():
    independent = np.full((2, 2), 250.0)  # so that q moves nothing, and only noise is left
    assert_allclose(
        unbiased(independent, lc.Audit(99, 99)).se, unbiased(independent, 0.99).se, 0.02
    )


def test_a_limit_is_z_standard_deviations_away_if_it_is_the_true_count():
    table, q = np.array([[400.0, 600], [600, 98_400]]), 0.9
    (n, r, s), result = margins(table), unbiased(table, q)
    for limit in result.conf_int():
        at_limit = variance(n, q, limit.to_numpy(), r, s) / attenuation(n, q) ** 2
        assert_allclose(np.abs(limit - result.table), 1.96 * np.sqrt(at_limit), rtol=0.002)


def test_the_links_of_a_block_that_passes_through_count_as_random():
    small = np.array([[2.0, 1], [1, 2]])
    result = unbiased({"sure": TABLE, "small": small}, {"sure": 1, "small": 0.2})
    at_random = stats.hypergeom(6, 3, 3).var()
    assert_allclose(result.se**2, at_random)
    assert_allclose(result.linkage.variances(), at_random)
    assert_allclose(result.intervals.beyond_swaps(unit=3).variances(), 9 * at_random)
    assert_allclose(result.conf_int(), [TABLE, TABLE + 3])


def test_audits_in_proportion_to_their_blocks_know_the_mean_as_one_audit_of_them_all():
    known = [Accuracy.of(lc.Audit(9 * k, 10 * k)) for k in (1, 3, 6)]
    mean = overall(known, np.array([100, 300, 600]), shared=False)
    assert (mean.q, mean.evidence) == pytest.approx((0.9, 100))


def test_a_loose_margin_adds_its_drift_to_the_lines_in_proportion():
    table, q = np.outer([9, 1], [500.0, 500]), 0.9
    fixed, loose = (unbiased(table, Accuracy(q, loose=x)).se ** 2 for x in (None, "cols"))
    drift = 2 * (1 - q) * 10_000 / 4  # each wrong link gives up one category and draws another
    assert_allclose(loose - fixed, drift * np.outer([0.9**2, 0.1**2], [1, 1]))
    assert_allclose(unbiased(table.T, Accuracy(q, loose="rows")).se ** 2, loose.T)


def test_kappa_is_the_share_of_wrong_links_that_does_no_harm():
    result = unbiased(TABLE, Accuracy(0.8, kappa=0.25))
    assert_allclose(result.table, unbiased(TABLE, 0.85).table)
    assert_allclose(result.assuming(0.4).table, unbiased(TABLE, 0.7).table)
    assert result.q == pytest.approx(0.8)
