from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import linkcorr as lc


def test_a_sum_adds_up_the_cells_and_their_covariances(result):
    summed = result.sum_over("age")
    for figure in ("table", "observed"):
        expected = getattr(result, figure).groupby("exposure", sort=False).sum()
        pd.testing.assert_frame_equal(getattr(summed, figure), expected)
    adder = np.tile(np.eye(6), 2)
    assert_allclose(
        summed.covariance(), adder @ result.covariance().to_numpy() @ adder.T, atol=1e-6
    )
    assert "Summed over age." in summed.summary()
    assert_allclose(summed.assuming(0.2).table, result.assuming(0.2).sum_over("age").table)


def test_a_sum_has_the_intervals_of_the_smaller_table(counts):
    q, smaller = lc.Audit(180, 200), counts.groupby("exposure", sort=False).sum()
    summed = lc.correct(counts, q, method="Qinv").sum_over("age")
    direct = lc.correct(smaller, q, method="Qinv")
    pd.testing.assert_frame_equal(summed.to_frame(), direct.to_frame())
    pd.testing.assert_frame_equal(summed.proportions().to_frame(), direct.proportions().to_frame())


def test_swaps_leave_the_margins_certain(counts):
    totals = lc.correct(counts, 0.8).sum_over(["age", "exposure"])
    assert totals.table.index.tolist() == ["all"]
    assert_allclose(totals.conf_int(), [[counts.sum()]] * 2)


def test_bounds_and_clipped_cells_are_merged(counts):
    result = lc.correct(counts, 0.6, method="Qinv")
    assert result.sum_over("exposure").clipped["matched"].tolist() == [True, False]
    bounded = replace(result, intervals=None, most=result.values + 1)
    summed = bounded.sum_over("exposure")
    assert_allclose((summed.conf_int().high - summed.table).loc["old"], 3)


def test_levels_of_the_columns_and_of_the_blocks(people):
    options = {"q": 0.9, "method": "Qinv", "weights": "w"}
    result = lc.correct_links(
        people, "school", ["job", "sex"], blocks=["stratum", "sex"], **options
    )
    assert list(result.to_frame())[:3] == ["row", "job", "sex"]
    summed = result.sum_over("sex")
    assert list(summed.blocks) == [1, 2, 3]
    both = result.blocks[2, "f"].sum_over("sex").table + result.blocks[2, "m"].sum_over("sex").table
    pd.testing.assert_frame_equal(summed.blocks[2].table, both)
    assert not summed.sum_over("stratum").blocks


def test_a_table_that_is_no_full_product_and_has_missing_labels(counts):
    table = counts.iloc[1:].rename({"some": np.nan}, level="exposure")
    summed = lc.correct(table, 0.9).sum_over("age")
    assert summed.observed["matched"].tolist() == [210, 270, 90]


def test_unknown_levels(counts):
    with pytest.raises(ValueError, match=r"names 'sex'.* the levels are 'age', 'exposure'"):
        lc.correct(counts, 0.9).sum_over("sex")
    with pytest.raises(ValueError, match="have no names; give them some with rename_axis"):
        lc.correct(counts.rename_axis([None, None]), 0.9).sum_over(0)
    with pytest.raises(ValueError, match="at least one level"):
        lc.correct(counts, 0.9).sum_over()
