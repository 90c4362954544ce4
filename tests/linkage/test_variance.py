"""Each part of a table's variance by itself, and the weights, where the answer is known.

The pairs here have no rivals, and their probabilities are given and not estimated. So every
expected value follows from a formula in docs/methods/matches.md.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import linkcorr as lc
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.table.caution import share_held_back
from linkcorr.linkage.table.errors import MarkErrors
from linkcorr.linkage.table.layout import Layout
from linkcorr.linkage.table.marks import Fit
from linkcorr.linkage.table.strata import Strata
from linkcorr.matching.calibration import Alternative, Calibration, Classes
from linkcorr.matching.label_free import ODDS_ERROR
from linkcorr.matching.score_bins import ScoreBins


def given(w, a, b, scores=None):
    """Record i of a and record i of b are a pair, with the probability w[i]."""
    places = np.arange(len(w))
    pairs = lc.Pairs(pd.MultiIndex.from_arrays([places, places]), a, b)
    calibrator = pairs._calibrator(None)
    graph = calibrator.graph
    classes = {"a": Classes.single(len(a)), "b": Classes.single(len(b))}
    bins = ScoreBins.of(scores, len(w), len(w))
    return (pairs, calibrator), Calibration(
        graph, bins, classes, graph.beliefs(logit(w)), (), "a test"
    )


def matches_given(w, a, b):
    both, calibration = given(w, a, b)
    return Matches(*both, calibration)


def even_files(records):
    """Their pairs fill the four cells of a table in turn."""
    place = np.arange(records)
    return pd.DataFrame({"y": place % 2}), pd.DataFrame({"z": place // 2 % 2})


def variance_of_the_total(result):
    return result.linkage.times(np.eye(4)).sum()


@pytest.mark.parametrize("recall", [1, 0.8])
def test_the_total_varies_as_the_true_pairs_and_the_missed_ones_do(recall):
    """The number found is binomial among the pairs, and binomial among all the true matches."""
    result = matches_given(np.full(400, 0.7), *even_files(400)).correct("y", "z", recall=recall)
    among_the_pairs = 400 * 0.7 * 0.3
    among_the_matches = 400 * 0.7 * (1 - recall)
    expected = (among_the_pairs + among_the_matches) / recall**2
    assert variance_of_the_total(result) == pytest.approx(expected)


def test_a_doubt_about_the_calibration_adds_the_square_of_its_move():
    calibrator, sure = given(np.full(400, 0.7), *even_files(400))
    higher = Alternative.of(sure.graph.beliefs(logit(np.full(400, 0.8))), distance=2)
    without, with_it = (
        variance_of_the_total(Matches(*calibrator, calibration).correct("y", "z"))
        for calibration in (sure, replace(sure, alternatives=(higher,)))
    )
    assert with_it - without == pytest.approx((400 * (0.8 - 0.7) / 2) ** 2, rel=1e-3)


def test_a_complete_file_has_the_variance_of_weighting_for_non_response():
    """Half of the records have no candidate, and the matches of the others are certain."""
    matches = matches_given(np.full(2000, 1 - 1e-8), *even_files(4000))
    result = matches.correct("y", "z", complete="a")
    in_a_row, found, share = 2000, 1000, 0.5
    expected = in_a_row**2 * (1 - found / in_a_row) * share * (1 - share) / found
    np.testing.assert_allclose(result.se**2, expected, rtol=0.01)


@pytest.mark.parametrize(("has_scores", "tau"), [(True, ODDS_ERROR), (False, 0)])
def test_with_scores_the_model_s_error_does_not_shrink_as_the_files_grow(has_scores, tau):
    def variance(records):
        w = np.full(records, 0.7)
        scores = np.arange(records) // (records / 2) if has_scores else None
        calibrator, calibration = given(w, *even_files(records), scores)
        strata = Strata.of(calibration, Layout.of(calibrator[0], "y", "z"), None)
        return MarkErrors(strata, w, np.ones(records)).of_cells("a").covariance().variances()

    # The variance is c n + (tau V)^2 / 2, where the half is for the fixed total of the row.
    v = 8000 / 4 * 0.7 * 0.3
    quadratic_part = (variance(16_000) - 2 * variance(8000)) / 2
    np.testing.assert_allclose(quadratic_part, (tau * v) ** 2 / 2, rtol=0.01, atol=1)


def test_records_with_next_to_no_weight_teach_the_marks_nothing():
    """They are sure matches, so it must not matter whether they share the others' association."""
    rng, size = np.random.default_rng(0), 2000
    heavy = np.arange(size) < size / 2
    w = np.where(heavy, rng.choice([0.1, 0.5, 0.9], size), 1 - 1e-8)
    y, by_chance = rng.integers(2, size=(2, size))
    b = pd.DataFrame({"z": np.where(rng.random(size) < w, y, by_chance)})

    def table(y_of_the_light):
        a = pd.DataFrame({"y": np.where(heavy, y, y_of_the_light), "w": np.where(heavy, 1, 1e-6)})
        return matches_given(w, a, b).correct("y", "z", weights="w").table

    np.testing.assert_allclose(table(1 - y), table(y), atol=0.01)


def test_a_correction_is_held_back_by_half_its_error_over_its_size_squared():
    """The correction moves matches between the rows, and so does the one doubt."""
    a, b = even_files(40_000)
    calibrator, calibration = given(np.full(40_000, 1 - 1e-6), a, b)
    strata = Strata.of(calibration, Layout.of(calibrator[0], "y", "z"), None)
    sure, towards_a_row = calibration.probability, np.where(a.y == 0, 1.0, -1.0)

    def held_back(correction, doubt):
        fit = Fit(0.8 + correction * towards_a_row, sure, [doubt * towards_a_row])
        return share_held_back(strata, fit, is_link=np.ones(40_000))

    assert held_back(0.1, 0.02) == pytest.approx(0.5 * 0.2**2, rel=0.01)
    assert held_back(0.01, 0.02) == 0.5


def test_only_an_unchecked_table_is_held_back_and_it_keeps_its_total():
    a, b = even_files(400)
    w = np.where(a.y == 0, 0.5, 0.9)
    calibrator, checked = given(w, a, b)
    higher = Alternative.of(checked.graph.beliefs(logit(w) + (a.y == 0).to_numpy()))
    checked = replace(checked, alternatives=(higher,))
    results = [
        Matches(*calibrator, x).correct("y", "z")
        for x in (checked, replace(checked, unchecked=True))
    ]
    assert ["held back" in str(result.summary()) for result in results] == [False, True]
    full, held = (result.table.to_numpy() for result in results)
    assert held.sum() == pytest.approx(full.sum())
    assert full[0].sum() + 1 < held[0].sum() < held.sum() / 2


def test_hopeless_pairs_count_among_the_false_as_far_as_they_are_like_the_doubtful():
    odds = np.repeat([1, 1e-6], 200)
    calibrator, calibration = given(odds / (1 + odds), *even_files(400), scores=odds)
    one_band = replace(calibration.bins, index=np.arange(400) % 2)
    layout = Layout.of(calibrator[0], "y", "z")
    strata = Strata.of(replace(calibration, bins=one_band), layout, None)
    np.testing.assert_allclose(strata.likeness, odds, rtol=1e-3)
    assert strata.false_tables(np.full(200, 0.5)).sum() == pytest.approx(100, abs=0.01)
