"""`correct` with the user's own function as its method."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import linkcorr as lc

TABLE = pd.DataFrame([[300, 100], [150, 450]], ["f", "m"], ["x", "y"])


def my_q(table, q):
    n = table.sum()
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / n
    return independent + (n * q - 1) / (n - 1) * (table - independent)


@settings(max_examples=20)
@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.integers(1, 30)),
    st.floats(0.6, 1),
    st.booleans(),
)
def test_a_function_gives_all_that_the_estimator_which_it_rewrites_gives(table, q, rake):
    mine, theirs = (lc.correct(table, q, method=x, rake=rake).to_frame() for x in (my_q, "Q"))
    pd.testing.assert_frame_equal(mine, theirs, atol=1e-6)


def test_each_block_is_estimated_with_its_own_q():
    blocks, q = {"north": TABLE, "south": TABLE.iloc[::-1] * 2}, {"north": 0.9, "south": 0.7}
    mine, theirs = (lc.correct(blocks, q, method=x) for x in (my_q, "Q"))
    pd.testing.assert_frame_equal(mine.table, theirs.table)
    pd.testing.assert_frame_equal(mine.assuming(0.1).table, theirs.assuming(0.1).table)


def test_the_result_names_the_function_and_does_not_claim_it():
    result = lc.correct(TABLE, 0.9, method=my_q)
    assert result.method == "my_q"
    assert "(method my_q)" in result.summary()
    assert "by the analyst's own estimator, my_q" in result.statement()
    assert lc.correct(TABLE, 0.9, method=partial(my_q)).method == "partial"
    negative = lc.correct(TABLE, 0.9, method=lambda table, q: table - 120)
    assert "Negative, as your function defines" in negative.summary()


def test_a_function_cannot_change_the_observed_table():
    def vandal(table, q):
        table[:] = 1
        return table

    assert lc.correct(TABLE, 0.9, method=vandal).observed.equals(TABLE)


def test_a_linked_file_takes_a_function_unless_it_has_weights():
    links = pd.DataFrame({"sex": [*"ffmm"] * 50, "job": [*"xxyyxyyx"] * 25, "w": 2})
    mine, theirs = (lc.correct_links(links, "sex", "job", 0.9, method=x) for x in (my_q, "Q"))
    pd.testing.assert_frame_equal(mine.table, theirs.table)
    with pytest.raises(ValueError, match="method 'my_q' is for counts"):
        lc.correct_links(links, "sex", "job", 0.9, method=my_q, weights="w")


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda table, q: table[0], "must return a table of shape"),
        (lambda table, q: table * np.nan, r"NaN or inf at q = 0.9 .* \[\[300, 100\], "),
        (lambda table, q: "done", "must hold numbers"),
    ],
)
def test_a_result_that_is_no_table_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        lc.correct(TABLE, 0.9, method=function)
