"""The linker's ceiling on the matches among the low scores, where the answer is known.

There are three bins of 100 pairs without rivals: sure ones, doubtful ones and low ones.
"""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

from linkcorr.common.ends import End
from linkcorr.matching.graph import Graph
from linkcorr.matching.low_scores import LowScores
from linkcorr.matching.score_bins import ScoreBins

BIN = np.repeat([0, 1, 2], 100)
FIT = np.array([0.99, 0.4, 0.3])


def low_scores(records=100_000, fit=FIT):
    bins = ScoreBins(BIN, BIN.astype(float), np.ones(3, dtype=bool))
    end = End(np.arange(len(BIN)), records)
    return LowScores(Graph(end, end, "a"), bins, fit[BIN])


def after(change):
    return expit(logit(FIT) + change)


def test_the_ceiling_is_half_as_much_again_as_the_linker_s_odds():
    change = low_scores().under_the_ceiling(np.array([0.99, 0.4, 0.01])[BIN])
    assert after(change) == pytest.approx([0.99, 0.4, 0.015 / 1.005], rel=0.01)


def test_a_linker_whose_prior_is_too_low_is_raised_half_way():
    linker = logit(np.array([0.99, 0.4, 0.01]))[BIN]
    change = low_scores().under_the_ceiling(expit(linker - 2))
    assert logit(after(change)[2]) == pytest.approx(logit(0.01) - 1 + np.log(1.5), abs=0.02)


def test_no_more_is_taken_away_than_coincidences_can_explain():
    both_unmatched = (1 - 100 * FIT.sum() / 301) ** 2
    change = low_scores(records=300).under_the_ceiling(np.array([0.99, 0.4, 1e-6])[BIN])
    assert after(change)[2] == pytest.approx(0.3 - both_unmatched, rel=0.01)


def test_the_doubt_goes_a_third_of_the_way_to_the_linker():
    change = low_scores().towards_the_linker(np.array([0.99, 0.4, 0.15])[BIN])
    assert after(change) == pytest.approx([0.99, 0.4, 0.25], rel=0.01)


def test_without_a_ceiling_the_doubt_grows_as_the_files_overlap_less():
    much, little = (after(low_scores(n).with_more_coincidences())[2] for n in (300, 1000))
    assert little < much < FIT[2]


@given(st.lists(st.floats(0, 1), min_size=6, max_size=6))
def test_a_ceiling_never_raises_the_odds(probabilities):
    fit, linker = np.reshape(probabilities, (2, 3))
    change = low_scores(fit=fit).under_the_ceiling(linker[BIN])
    assert np.isfinite(change).all()
    assert (change <= 1e-9).all()
