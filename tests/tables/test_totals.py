"""A line of totals is never silently a category, and real categories stay usable."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linkcorr.tables.labelled import stack
from linkcorr.tables.totals import Belief, find_totals


def random_table(seed, rows=4, cols=4):
    counts = np.random.default_rng(seed).integers(100, 3000, (rows, cols))
    return pd.DataFrame(counts).rename(index="r{}".format, columns="c{}".format)


@given(st.integers(0, 10**6), st.integers(2, 4), st.sampled_from([1, 5, 10]), st.booleans())
def test_an_unlabelled_subtotal_is_refused_even_if_rounded(seed, terms, base, transposed):
    table = random_table(seed, rows=5)
    table.loc["more"] = table.iloc[:terms].sum()
    table = (table.sample(frac=1, random_state=seed) / base).round() * base
    with pytest.raises(ValueError, match=r"'more' of the table is the sum"):
        stack(table.T if transposed else table)
    assert stack(table, drop="more").counts.shape == (1, 5, 4)
    assert stack(table, keep="more").counts.shape == (1, 6, 4)


@given(st.integers(0, 10**6), st.integers(2, 15), st.integers(2, 15))
def test_tables_without_totals_are_accepted(seed, rows, cols):
    assert stack(random_table(seed, rows, cols)).counts.shape == (1, rows, cols)


def test_margins_are_refused_until_they_are_dropped():
    table = random_table(0)
    with_margins = table.assign(All=table.sum(axis=1))
    with_margins.loc["All"] = with_margins.sum()
    with pytest.raises(ValueError, match=r"drop=\['All'\]"):
        stack(with_margins)
    rest = stack(with_margins, drop="All")
    np.testing.assert_array_equal(rest.counts[0], table)
    assert rest.notes == ("Left out as asked: row 'All', column 'All'.",)


def test_a_block_of_totals_and_a_label_on_other_numbers_are_refused():
    north, south = random_table(1), random_table(2)
    with pytest.raises(ValueError, match="block 'country'"):
        stack({"north": north, "south": south, "country": north + south})
    with pytest.raises(ValueError, match="despite its label"):
        stack(north.rename(index={"r3": "Total"}))


def test_small_categories_that_add_up_by_chance_are_kept_and_named():
    table = pd.DataFrame([[3, 1], [1, 2], [4, 3]], ["a", "b", "c"], ["x", "y"])
    found = stack(table)
    assert found.counts.sum() == 14
    assert "'c' is the sum of other lines" in found.notes[0]


def beliefs(table):
    found = find_totals(table.to_numpy(float), [("row", table.index), ("column", table.columns)])
    return {x.label: x.belief for x in found}


@pytest.mark.parametrize("place", [0, 3, 20])
def test_a_subtotal_is_found_before_or_after_its_terms_in_a_long_table(place):
    table = random_table(3, rows=20)
    terms = table.iloc[:3] if place < 20 else table
    total = terms.sum().to_frame("more").T
    assert beliefs(pd.concat([table[:place], total, table[place:]])) == {"more": Belief.LIKELY}


def test_a_total_of_lines_around_it_and_totals_of_subtotals_are_found():
    table = random_table(4, rows=20)
    total = table.sum().to_frame("more").T
    assert beliefs(pd.concat([table[:9], total, table[9:]])) == {"more": Belief.LIKELY}

    north, south = table[:10].copy(), table[10:].copy()
    north.loc["north"], south.loc["south"] = north.sum(), south.sum()
    assert set(beliefs(pd.concat([north, south, total]))) == {"north", "south", "more"}


def test_a_label_or_a_margin_on_both_axes_makes_a_sum_certain():
    table = random_table(5)
    table.loc["All persons"] = table.sum() + 1
    assert beliefs(table) == {"All persons": Belief.CERTAIN}
    table = random_table(5).assign(u=lambda x: x.sum(axis=1))
    table.loc["v"] = table.sum()
    assert beliefs(table) == {"u": Belief.CERTAIN, "v": Belief.CERTAIN}


def test_a_category_with_the_word_total_is_suspect_only_if_it_is_large():
    table = random_table(6)
    table.loc["Total loss"] = 7
    assert beliefs(table) == {}
    table.loc["Total loss"] = 90_001
    assert beliefs(table) == {"Total loss": Belief.POSSIBLE}


def test_a_sum_in_two_columns_or_a_near_one_in_a_small_table_is_not_beyond_chance():
    table = random_table(7, cols=2)
    table.loc["more"] = table.sum()
    assert beliefs(table) == {"more": Belief.POSSIBLE}
    assert beliefs(pd.DataFrame([[11, 7], [6, 12], [18, 20]])) == {}


@pytest.mark.parametrize("gap", [-3, 3])
def test_the_rounding_of_many_terms_may_add_up(gap):
    table = random_table(8, rows=20)
    total = (table[5:14].sum() + gap).to_frame("more").T
    assert beliefs(pd.concat([table[:14], total, table[14:]])) == {"more": Belief.LIKELY}


def test_small_counts_add_up_by_chance_except_at_the_margin():
    rows = [[4, 9, 7], [8, 5, 6], [70, 41, 50], [33, 90, 24]]
    assert beliefs(pd.DataFrame([*rows, [12, 14, 13]])) == {}
    assert beliefs(pd.DataFrame([*rows[:2], [12, 14, 13]])) == {2: Belief.POSSIBLE}
    assert beliefs(pd.DataFrame([[14, 19], [18, 15], [33, 35]])) == {2: Belief.POSSIBLE}
    assert beliefs(pd.DataFrame([[2, 1], [1, 3], [4, 4]], ["a", "b", "All other"])) == {}


def test_a_copy_of_one_line_is_a_total_only_by_its_label():
    table = random_table(9)
    table.loc["copy"] = table.loc["r3"]
    assert beliefs(table) == {}
    assert beliefs(table.rename({"copy": "All r3"})) == {"All r3": Belief.CERTAIN}


def test_blocks_past_the_limit_are_refused_before_they_are_copied():
    block = np.broadcast_to(1, (1000, 1000))
    with pytest.raises(ValueError, match="600 blocks"):
        stack(dict.fromkeys(range(600), block))
