"""Each part of the linkage's variance by itself, where the answer is known.

The pairs here have no rivals, and their probabilities are given and not estimated. So every
expected value follows from a formula in docs/methods/linked-data.md.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import logit

import linkcorr as lc
from linkcorr.analysis.variance import at_fixed_totals
from linkcorr.analysis.weights import ERROR_WITH_KEYS, ERROR_WITH_SCORES
from linkcorr.matching.calibration import Alternative, Calibration, Classes


def given(w, a, b, **changes):
    """Record i of a and record i of b are a pair, with the probability w[i]."""
    places = np.arange(len(w))
    pairs = lc.Pairs(pd.MultiIndex.from_arrays([places, places]), a, b)
    calibrator = pairs._calibrator(None)
    classes = {"a": Classes.single(len(a)), "b": Classes.single(len(b))}
    calibration = Calibration(calibrator.graph, classes, logit(w), w, (), "a test", scored=False)
    return lc.Matches(pairs, replace(calibration, **changes), places, "every pair")


def even_files(records):
    """Their pairs fill the four cells of a table in turn."""
    place = np.arange(records)
    return pd.DataFrame({"y": place % 2}), pd.DataFrame({"z": place // 2 % 2})


def variance_of_the_total(result):
    return result.covariance().to_numpy().sum()


@pytest.mark.parametrize("recall", [1, 0.8])
def test_the_total_varies_as_the_true_pairs_and_the_missed_ones_do(recall):
    """The number found is binomial among the pairs, and binomial among all the true matches."""
    result = given(np.full(400, 0.7), *even_files(400)).correct("y", "z", recall=recall)
    among_the_pairs = 400 * 0.7 * 0.3
    among_the_matches = 400 * 0.7 * (1 - recall)
    expected = (among_the_pairs + among_the_matches) / recall**2
    assert variance_of_the_total(result) == pytest.approx(expected)


def test_a_doubt_about_the_calibration_adds_the_square_of_its_move():
    higher = Alternative(np.full(400, 0.8), distance=2)
    without, with_it = (
        variance_of_the_total(
            given(np.full(400, 0.7), *even_files(400), alternatives=x).correct("y", "z")
        )
        for x in ((), (higher,))
    )
    assert with_it - without == pytest.approx((400 * (0.8 - 0.7) / 2) ** 2, rel=1e-3)


def test_a_complete_file_has_the_variance_of_weighting_for_non_response():
    """Half of the records have no candidate, and the matches of the others are certain."""
    result = given(np.full(2000, 1 - 1e-8), *even_files(4000)).correct("y", "z", complete="a")
    in_a_row, found, share = 2000, 1000, 0.5
    expected = in_a_row**2 * (1 - found / in_a_row) * share * (1 - share) / found
    np.testing.assert_allclose(result.se**2, expected, rtol=0.01)


@pytest.mark.parametrize(("scored", "tau"), [(True, ERROR_WITH_SCORES), (False, ERROR_WITH_KEYS)])
def test_the_model_s_error_does_not_shrink_as_the_files_grow(scored, tau):
    def variance_of_the_association(records):
        result = given(np.full(records, 0.7), *even_files(records), scored=scored).correct("y", "z")
        return result.linkage.through(np.array([[1, -1, -1, 1]])).variances()[0]

    # It is c n + 4 (tau V)^2, with V a cell's own variance. The replicates know that to 14%.
    v = 8000 / 4 * 0.7 * 0.3
    quadratic_part = (
        variance_of_the_association(16_000) - 2 * variance_of_the_association(8000)
    ) / 2
    assert quadratic_part == pytest.approx(4 * (tau * v) ** 2, rel=3 * 0.14)


def test_records_with_next_to_no_weight_teach_the_marks_nothing():
    """They are sure matches, so it must not matter whether they share the others' association."""
    rng, size = np.random.default_rng(0), 2000
    heavy = np.arange(size) < size / 2
    w = np.where(heavy, rng.choice([0.1, 0.5, 0.9], size), 1 - 1e-8)
    y, by_chance = rng.integers(2, size=(2, size))
    b = pd.DataFrame({"z": np.where(rng.random(size) < w, y, by_chance)})

    def table(y_of_the_light):
        a = pd.DataFrame({"y": np.where(heavy, y, y_of_the_light), "w": np.where(heavy, 1, 1e-6)})
        return given(w, a, b).correct("y", "z", weights="w").table

    np.testing.assert_allclose(table(1 - y), table(y), atol=0.01)


def test_a_crowd_of_hopeless_pairs_does_not_speak_for_the_false_ones():
    """They all agree, as the residents of one home do, but the doubtful false pairs do not."""
    rng = np.random.default_rng(0)
    w = np.repeat([0.9, 0.5, 0.1, 1e-9], [1000, 1000, 1000, 9000])
    true = rng.random(len(w)) < w
    y, by_chance = rng.integers(2, size=(2, len(w)))
    z = np.where(true | (w < 0.01), y, by_chance)
    table = (
        given(w, pd.DataFrame({"y": y}), pd.DataFrame({"z": z}), scored=True)
        .correct("y", "z")
        .table
    )
    assert np.trace(table) > 0.97 * table.sum().sum()


def test_the_covariance_at_fixed_totals_is_that_of_the_linear_map():
    rng, lines = np.random.default_rng(0), np.eye(2)[[0, 0, 0, 1, 1]]
    sources = rng.normal(size=(5, 5)) * (lines @ lines.T)
    shares, covariance = lines.T * [0.2, 0.3, 0.4, 0.6, 0.4], sources.T @ sources
    parts = lines.T @ covariance @ lines, lines.T @ covariance, shares
    added = at_fixed_totals(*map(sparse.csr_array, parts)).times(np.eye(5))
    mapped = sources @ (np.eye(5) - lines @ shares)
    np.testing.assert_allclose(covariance + added, mapped.T @ mapped, atol=1e-12)
