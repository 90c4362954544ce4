import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from linkcorr.common.ends import End
from linkcorr.matching.selection import choose

RECORD = st.integers(0, 6)
GRAPHS = st.lists(
    st.tuples(RECORD, RECORD, st.integers(0, 4)), min_size=1, unique_by=lambda pair: pair[:2]
)


def chosen(how, own, other, score, seed=0):
    ends = (End(records, records.max(initial=0) + 1) for records in (own, other))
    return choose(how, *ends, score, seed)


@given(GRAPHS)
def test_one_to_one_leaves_a_pair_out_only_for_a_rival_that_is_as_good(pairs):
    own, other, score = np.transpose(pairs)
    links = chosen("one_to_one", own, other, score)
    assert len(set(own[links])) == len(set(other[links])) == len(links)
    for i, j, value in pairs:
        shares_a_record = (own[links] == i) | (other[links] == j)
        assert score[links][shares_a_record].max() >= value


@given(GRAPHS)
def test_best_keeps_one_pair_of_each_record_and_that_with_its_highest_score(pairs):
    own, other, score = np.transpose(pairs)
    links = chosen("best", own, other, score)
    assert sorted(own[links]) == sorted(set(own))
    assert all(score[link] == score[own == own[link]].max() for link in links)


def test_ties_and_random_choices_favour_no_pair():
    own, other = np.repeat(np.arange(4000), 2), np.arange(8000)
    for how, score in (("one_to_one", np.zeros(8000)), ("random", other % 2)):
        assert 0.47 < np.mean(chosen(how, own, other, score) % 2) < 0.53


def test_a_long_chain_with_falling_scores_keeps_every_other_pair():
    place = np.arange(200_000)
    links = chosen("one_to_one", (place + 1) // 2, place // 2, -place)
    np.testing.assert_array_equal(links, place[::2])


def test_no_pairs_give_no_links():
    none = np.array([], dtype=np.intp)
    for how in ("all", "single", "random", "best", "one_to_one"):
        assert len(chosen(how, none, none, none)) == 0
