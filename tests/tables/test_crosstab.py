import numpy as np
import pandas as pd
import pytest

from linkcorr.tables.crosstab import Variable, crosstab


@pytest.mark.parametrize(
    "labels",
    [
        ["under 500", "500-999", "1,000-4,999", "5,000+"],
        ["(0,500]", "(500,1e+03]", "(1e+03,5e+03]"],
        ["(-Inf,-2]", "(-2,0.5]", "(0.5,Inf]"],
        ["<5", "5", ">5", "10 and over"],
        ["-3", "0,5", "2", "10"],
    ],
)
def test_labels_are_ordered_by_their_numbers(labels):
    assert Variable.of(pd.Series(labels[::-1]), ordered=True).labels.tolist() == labels


@pytest.mark.parametrize(
    "labels", [["low", "middle", "high"], ["500", "2k", "10k"], ["0-499", "500-1.499", "1.500+"]]
)
def test_an_order_that_the_numbers_do_not_settle_is_refused(labels):
    with pytest.raises(ValueError, match="is not clear from its labels"):
        Variable.of(pd.Series(labels), ordered=True)


def test_several_columns_are_tabulated_as_pandas_does():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["p", "q", None], (300, 3)), columns=["x", "y", "z"])
    rows, cols = (Variable.of_columns(frame, x, "frame", "drop") for x in (["x", "y"], "z"))
    table, left_out = crosstab(rows, cols)
    expected = pd.crosstab([frame.x, frame.y], frame.z)
    assert table.rows.tolist() == expected.index.tolist()
    np.testing.assert_array_equal(table.counts[0], expected)
    assert left_out == frame.isna().any(axis=1).sum()


def test_a_table_past_the_limit_is_refused_before_it_is_built():
    thousand = Variable.of(pd.Series(np.arange(1000)))
    with pytest.raises(ValueError, match="600 blocks of 1,000 x 1,000"):
        crosstab(thousand, thousand, Variable.of(pd.Series(np.arange(1000) % 600)))


def test_ids_are_refused_as_a_variable():
    with pytest.raises(ValueError, match="'id' has 20,000 categories among 20,000 records"):
        Variable.of(pd.Series(range(20_000), name="id"))
