"""The probabilities of the pairs against a list of every possible matching."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from linkcorr.analysis.rivals import Choice
from linkcorr.common.ends import End
from linkcorr.matching.graph import _SETTLED, Graph
from linkcorr.matching.perturbation import Perturbation
from linkcorr.matching.score_bins import ScoreBins
from linkcorr.results.covariance import adder


def graph_of(pairs, many=False):
    i, j = np.array(list(pairs)).T
    return Graph(End(i, 9), End(j, 9, single=not many), "a")


def matchings(graph, log_odds):
    """Each set of pairs that the rule allows, as zeros and ones, and its probability."""
    sets = []
    for size in range(len(graph) + 1):
        for chosen in map(list, combinations(range(len(graph)), size)):
            if all(len(set(end.record[chosen])) == size for end in graph.single_ends):
                sets.append(np.isin(np.arange(len(graph)), chosen))
    weight = np.exp(np.array(sets) @ log_odds)
    return np.array(sets, dtype=float), weight / weight.sum()


def exact(graph, log_odds):
    sets, chance = matchings(graph, log_odds)
    return chance @ sets


def pairs_with_odds(records, least):
    ends = st.integers(0, records - 1)
    return st.dictionaries(st.tuples(ends, ends), st.floats(least, 12), min_size=1, max_size=9)


@given(st.lists(st.floats(-6, 8), min_size=6, max_size=6))
def test_propagation_is_exact_on_a_tree(log_odds):
    tree = graph_of([(0, 0), (0, 1), (1, 1), (2, 1), (2, 2), (3, 3)])
    log_odds = np.array(log_odds)
    np.testing.assert_allclose(tree.beliefs(log_odds).probability, exact(tree, log_odds), atol=1e-9)


@given(pairs_with_odds(4, least=0.01))
def test_small_groups_with_cycles_are_exact(pairs):
    log_odds = np.array(list(pairs.values()))
    graph = graph_of(pairs).minding_cycles(log_odds)
    error = np.abs(graph.beliefs(log_odds).probability - exact(graph, log_odds))
    i, j = np.array(list(pairs)).T
    _, of_record = connected_components(coo_array((np.ones(len(i)), (i, 4 + j)), shape=(8, 8)))
    group = of_record[i]
    has_cycle = np.bincount(group)[group] >= np.bincount(of_record)[group]
    # A tree is left to the propagation, which ends once it has settled.
    assert (error <= np.where(has_cycle, 1e-7, _SETTLED)).all()


def test_a_slight_lead_between_twins_is_not_taken_for_certain():
    twins, log_odds = graph_of([(0, 0), (0, 1), (1, 0), (1, 1)]), np.array([10.2, 10, 10, 10.2])
    assert twins.beliefs(log_odds).probability[0] > 0.9
    minded = twins.minding_cycles(log_odds).beliefs(log_odds).probability[0]
    assert minded == pytest.approx(1 / (1 + np.exp(-0.4)), abs=1e-3)


def test_a_weak_pair_outside_a_group_still_competes():
    graph = graph_of([(0, 0), (0, 1), (1, 0), (1, 1), (1, 2)])
    log_odds = np.array([0.5, 0.2, 0.3, 0.4, -0.1])
    w = graph.minding_cycles(log_odds).beliefs(log_odds).probability
    np.testing.assert_allclose(w[:4], exact(graph, log_odds)[:4], atol=1e-9)


@given(pairs_with_odds(3, least=-5))
def test_without_the_rule_at_one_end_each_record_chooses_alone(pairs):
    graph, log_odds = graph_of(pairs, many=True), np.array(list(pairs.values()))
    np.testing.assert_allclose(
        graph.beliefs(log_odds).probability, exact(graph, log_odds), atol=1e-9
    )


@pytest.mark.parametrize("star", [[(0, 0), (0, 1), (0, 2)], [(0, 0), (1, 0), (2, 0)]])
def test_the_noise_of_the_matching_is_exact_where_rivals_share_one_record(star):
    graph, log_odds = graph_of([*star, (5, 5)]), np.array([1.0, 0.3, -0.2, 0.7])
    cell, value = np.array([0, 1, 1, 0]), np.array([2.0, 1.0, 3.0, 5.0])
    sets, chance = matchings(graph, log_odds)
    tables = (sets * value) @ np.eye(2)[cell]
    noise = Choice.among(graph, chance @ sets).covariance(adder(cell, 2, value))
    np.testing.assert_allclose(noise.times(np.eye(2)), np.cov(tables.T, aweights=chance, ddof=0))


@given(st.lists(st.integers(-40, 40), min_size=1, max_size=400), st.integers(1, 400))
def test_bins_follow_the_order_of_the_scores_and_nothing_else(scores, most_matches):
    scores = np.array(scores, dtype=float)
    bins = ScoreBins.of(scores, len(scores), most_matches)
    assert (np.diff(bins.index[np.argsort(scores)]) <= 0).all()
    assert np.bincount(bins.index).all()
    np.testing.assert_array_equal(
        ScoreBins.of(scores**3, len(scores), most_matches).index, bins.index
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_change_among_the_contested_pairs_is_that_of_the_whole_propagation(seed):
    rng, records = np.random.default_rng(seed), 2000
    a, b = np.hstack([[np.arange(1500)] * 2, rng.integers(records, size=(2, 3000))])
    graph = Graph(End(a, records), End(b, records), "a")
    log_odds = np.append(rng.normal(7, 4, 1500), rng.normal(-3, 3, 3000))
    change, beliefs = rng.normal(0.3, 0.3, 4500), graph.beliefs(log_odds)
    perturbation = Perturbation(graph, beliefs)
    whole = graph.beliefs(log_odds + change).probability - beliefs.probability
    np.testing.assert_allclose(perturbation.moved(0), beliefs.probability, atol=1e-6)
    error = perturbation.moved(change) - beliefs.probability - whole
    assert np.linalg.norm(error) < 0.1 * np.linalg.norm(whole)
