"""Files that hold a person more than once, by mistake or by design."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import linkcorr as lc
from benchmarks import populations
from benchmarks.labelled import Labelled
from benchmarks.reviews import judged, with_copies
from linkcorr.common.ends import End
from linkcorr.matching.graph import Graph


@pytest.fixture(scope="module")
def register():
    """3,000 of a survey's 10,000 people are in a register, and they are linked on one key."""
    rng, n = np.random.default_rng(0), 67_000
    people = pd.DataFrame(
        {"entity": range(n), "key": rng.integers(12_000_000, size=n), "x": rng.integers(3, size=n)}
    )
    a, b = people[:10_000].rename_axis("a"), people[7000:].rename_axis("b")
    return Labelled(a.reset_index().merge(b.reset_index(), on="key")[["a", "b"]], a, b, ())


@pytest.fixture(scope="module")
def scored():
    return populations.households(5000, np.random.default_rng(2), overlap=0.8)


@given(st.lists(st.floats(-4, 6), min_size=2, max_size=5), st.floats(0.001, 1))
@settings(deadline=None, derandomize=True)
def test_one_record_s_probabilities_are_those_of_all_its_sets_of_matches(log_odds, again):
    n = len(log_odds)
    sets = np.array(list(product((0, 1), repeat=n)))
    weight = np.exp(sets @ log_odds) * again ** np.maximum(sets.sum(axis=1) - 1, 0)
    graph = Graph.of(End(np.zeros(n, dtype=int), 1), End(np.arange(n), n), "a")
    beliefs = graph.with_copies(np.array([again, 0]), np.array([0])).beliefs(np.array(log_odds))
    assert beliefs.true == pytest.approx(weight @ sets / weight.sum())
    assert beliefs.probability[0] == pytest.approx(beliefs.true[0])
    assert beliefs.probability.sum() == pytest.approx(1 - weight[0] / weight.sum())


@pytest.mark.parametrize("rate", [0, 0.02, 0.05])
@pytest.mark.parametrize("reviewed", [False, True])
def test_a_person_in_a_register_twice_counts_once(register, rate, reviewed):
    linkage = with_copies(register, "b", rate, np.random.default_rng(1))
    held = []
    for review in map(linkage.rounds, range(4)) if reviewed else [None]:
        matches = linkage.pairs.calibrate(review)
        low, high = (
            x.iloc[0, 0] for x in matches.correct("x", lc.MATCHED).sum_over("x").conf_int()
        )
        assert 2850 < low < high < 3150
        assert ("File b seems to hold duplicates" in matches.summary()) == (rate > 0)
        held.append(low < 3000 < high and judged(linkage, matches)["precision"])
    assert np.mean(held) >= 0.75


def test_duplicates_in_both_files(scored):
    rng = np.random.default_rng(1)
    linkage = with_copies(with_copies(scored, "a", 0.03, rng), "b", 0.03, rng)
    judgement = judged(linkage, linkage.pairs.calibrate(linkage.rounds(0)))
    assert judgement["error"] < 0.03
    assert judgement["precision"]


def test_a_link_to_either_copy_is_as_good(register, tmp_path):
    linkage = with_copies(register, "b", 0.05, np.random.default_rng(1))
    matches = linkage.pairs.calibrate()
    usual, other = (matches.quality(linkage.pairs.select("one_to_one", rng=x)) for x in (0, 1))
    assert other.values == pytest.approx(usual.values, abs=1e-3)
    every = matches.quality(linkage.pairs.select("all"))
    assert every.precision == pytest.approx(linkage.is_match(linkage.candidates).mean(), abs=0.02)
    assert every.recall == pytest.approx(1)

    matches.save(tmp_path / "saved.linkcorr")
    loaded = lc.load(tmp_path / "saved.linkcorr", linkage.pairs.a, linkage.pairs.b)
    assert loaded.to_frame().equals(matches.to_frame())
    assert loaded.summary() == matches.summary()


@pytest.mark.parametrize("many", [None, "b"])
@pytest.mark.parametrize("reviewed", [False, True])
def test_episodes_are_refused_until_the_right_file_is_named(scored, many, reviewed):
    linkage = replace(with_copies(scored, "b", 0.7, np.random.default_rng(1)), many=many)
    with pytest.raises(ValueError, match=r'episodes.*many="a"') as refusal:
        linkage.pairs.calibrate(linkage.rounds(0) if reviewed else None)
    assert not isinstance(refusal.value, lc.NeedsReview)


def test_episodes_are_counted_once_they_are_named(scored):
    linkage = replace(with_copies(scored, "b", 0.7, np.random.default_rng(1)), many="a")
    matches = linkage.pairs.calibrate(linkage.rounds(0))
    assert matches.probability.sum() == pytest.approx(len(linkage.found_matches), rel=0.03)


def test_a_review_shows_episodes_where_no_pair_is_false(register):
    sure = replace(register, candidates=register.found_matches)
    linkage = with_copies(sure, "a", 0.7, np.random.default_rng(1))
    with pytest.raises(ValueError, match=r'review says yes to too many rivals.*many="b"'):
        linkage.pairs.calibrate(linkage.rounds(0))
