"""A line of totals is never silently a category, and real categories stay usable."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linkcorr.tables.labelled import stack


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


def test_blocks_past_the_limit_are_refused_before_they_are_copied():
    block = np.broadcast_to(1, (1000, 1000))
    with pytest.raises(ValueError, match="600 blocks"):
        stack(dict.fromkeys(range(600), block))
