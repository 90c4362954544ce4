import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import linkcorr as lc
from linkcorr.tables.estimators import USABLE_METHODS

TABLE = pd.DataFrame(
    [[120, 30, 0], [40, 90, 20], [0, 0, 0], [5, 25, 70]],
    pd.Index(["low", "mid", "none", "high"], name="education"),
    pd.Index(["x", "y", "z"], name="income"),
)
counts = st.one_of(st.integers(0, 3), st.integers(0, 200), st.integers(0, 10**8))
tables = arrays(np.int64, array_shapes(min_dims=2, max_dims=2, max_side=5), elements=counts)
tables = tables.filter(lambda x: x.sum() >= 4)
shares = st.floats(0.3, 1)


@given(tables, shares, st.booleans())
def test_adaptive_is_non_negative_and_keeps_the_margins(table, q, ordered):
    fit = lc.correct(table, q, ordered=ordered).table.to_numpy()
    assert (fit >= 0).all()
    np.testing.assert_allclose(fit.sum(0), table.sum(0), rtol=1e-9)
    np.testing.assert_allclose(fit.sum(1), table.sum(1), rtol=1e-9)


@given(tables, shares, st.randoms())
def test_the_order_of_unordered_categories_does_not_matter(table, q, random):
    rows, cols = (random.sample(range(k), k) for k in table.shape)
    fit = lc.correct(table, q).table.to_numpy()
    shuffled = lc.correct(table[np.ix_(rows, cols)].T, q).table.to_numpy()
    np.testing.assert_allclose(shuffled.T, fit[np.ix_(rows, cols)], rtol=1e-6, atol=1e-3)


@given(tables, shares, st.sampled_from(USABLE_METHODS), st.booleans())
def test_every_method_gives_finite_nested_intervals(table, q, method, audited):
    q = lc.Audit(round(50 * q), 50) if audited else q
    result = lc.correct(table, q, method=method, rake=True)
    (low, high), (lower, higher) = result.conf_int(0.8), result.conf_int(0.99)
    assert np.isfinite(result.to_frame().iloc[:, 2:]).all(axis=None)
    steps = np.diff([0 * low, lower, low, result.table, high, higher], axis=0)
    assert (steps >= -1e-10 * table.sum()).all()
    np.testing.assert_allclose(result.table.sum(), table.sum(0), rtol=1e-9)


@pytest.mark.parametrize("method", USABLE_METHODS)
def test_perfect_links_change_nothing(method):
    result = lc.correct(TABLE, 1, method=method)
    pd.testing.assert_frame_equal(result.table, TABLE.astype(float), check_exact=True)
    assert not result.se.any(axis=None)


def test_labels_and_empty_categories_are_kept_and_nothing_is_shared_with_the_input():
    table = TABLE.astype(float)
    result = lc.correct(table, 0.8)
    pd.testing.assert_frame_equal(table, TABLE.astype(float))
    table.iloc[0, 0] = 0
    pd.testing.assert_frame_equal(result.observed, TABLE)
    assert result.table.loc["none"].tolist() == [0, 0, 0]
    assert list(result.to_frame()) == ["row", "col", "observed", "estimate", "se", "low", "high"]


def test_adaptive_tends_to_the_unbiased_estimate():
    base = np.array([[30, 10, 8], [15, 45, 12]])
    gaps = [
        np.abs(
            lc.correct(base * k, 0.8).table - lc.correct(base * k, 0.8, method="Qinv").table
        ).max(axis=None)
        / k**0.5
        for k in (1, 100, 10**4, 10**6)
    ]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] < 0.01


def test_one_odd_cell_in_a_large_table_is_not_shrunk_away():
    table = np.full((40, 40), 100)
    table[0, 0] = 220
    result, unbiased = lc.correct(table, 0.7), lc.correct(table, 0.7, method="Qinv")
    assert result.table.iloc[0, 0] > unbiased.table.iloc[0, 0] - 3.5 * unbiased.se.iloc[0, 0]


def test_ordered_categories_imply_their_order():
    plain = pd.DataFrame([[40, 30, 15], [25, 45, 20], [20, 30, 40]], list("lmh"), list("xyz"))
    rows, cols = (pd.CategoricalIndex(x, x, ordered=True) for x in plain.axes)
    table = plain.set_axis(rows).set_axis(cols, axis=1)
    expected = lc.correct(plain, 0.5, ordered=True).table.to_numpy()
    np.testing.assert_allclose(lc.correct(table.iloc[[1, 0, 2]], 0.5).table, expected[[1, 0, 2]])
    assert not np.allclose(lc.correct(table, 0.5, ordered=False).table, expected, atol=0.5)
    assert not lc.correct(plain.set_axis(rows), 0.5).ordered


def test_qinv_says_what_it_clipped():
    result = lc.correct(TABLE, 0.8, method="Qinv")
    assert result.clipped.stack().loc[lambda x: x].index.tolist() == [("low", "z"), ("high", "x")]
    assert result.table.loc["low", "z"] == 0
    assert "Clipped at 0: 2 of the cells ('low / z', 'high / x')" in result.summary()


def test_the_corrected_formulas_are_used():
    n, q, t, r, s = 400, 0.8, 120, 150, 165
    a, d, var = (n * q - 1) / (n - 1), t - r * s / n, lc.var_fun(n, q, t, r, s)
    mu = 1 - var / (a * (1 - a) * d**2)
    found = lc.correct(TABLE, q, method="Reg2_opt_obs").table.iloc[0, 0]
    assert found == pytest.approx(t - d + d / (mu * a + 1 - mu))

    d2, var = a * d, lc.var_fun(n, q, t - d + a * d, r, s)
    errors = [((1 - a) * d2) ** 2 + var, ((1 - a * a) * d2) ** 2 + a * a * var, var / a**2]
    expected = np.average(t - d + d * np.array([1, a, 1 / a]), weights=1 / np.array(errors))
    assert lc.correct(TABLE, q, method="W_MSE2").table.iloc[0, 0] == pytest.approx(expected)


def test_blocks_have_their_own_q_and_are_aligned_on_their_labels():
    blocks = {
        "north": TABLE,
        "south": TABLE.iloc[[3, 1, 0], [2, 1]],
        "isle": TABLE.iloc[:1, :1] // 120,
    }
    q = {"isle": 0.9, "south": lc.Audit(80, 100), "north": 0.95}
    result = lc.correct(blocks, q, method="E3")
    south = lc.correct(blocks["south"], q["south"], method="E3")
    pd.testing.assert_frame_equal(
        result.blocks["south"].table.reindex_like(south.table), south.table
    )
    pd.testing.assert_frame_equal(result.table, sum(x.table for x in result.blocks.values()))
    assert result.uncorrected == ["isle"]
    assert result.blocks["isle"].table.sum().sum() == 1
    assert (
        "Too small to correct, and passed through unchanged: 1 block ('isle')" in result.summary()
    )


@given(
    st.lists(arrays(np.int64, (2, 3), elements=st.integers(0, 9)), min_size=1, max_size=30), shares
)
def test_each_block_keeps_its_margins(blocks, q):
    blocks[0][0, 0] += 1
    result = lc.correct(dict(enumerate(blocks)), q)
    assert np.isfinite(result.to_frame().iloc[:, 2:]).all(axis=None)
    for block, part in zip(blocks, result.blocks.values(), strict=True):
        np.testing.assert_allclose(part.table.sum(), block.sum(0), atol=1e-8)
        np.testing.assert_allclose(part.table.sum(axis=1), block.sum(1), atol=1e-8)


def test_an_audit_widens_the_intervals_even_when_it_finds_no_errors():
    def width(q):
        low, high = lc.correct(TABLE * 50, q).conf_int()
        return (high - low).iloc[0, 0]

    assert width(lc.Audit(45, 50)) > width(lc.Audit(450, 500)) > width(0.9)
    assert width(lc.Audit(50, 50)) > 50 > width(1) == 0


def test_one_audit_for_all_blocks_errs_in_all_at_once():
    blocks, audit = dict.fromkeys("abcd", (TABLE + 20) * 500), lc.Audit(90, 100)
    shared, separate = (
        lc.correct(blocks, q).se.iloc[0, 0] for q in (audit, dict.fromkeys("abcd", audit))
    )
    assert shared / separate == pytest.approx(2, abs=0.1)


def test_a_table_that_contradicts_q_is_reported():
    assert "contradicts q" in lc.correct([[500, 0], [0, 500]], 0.8).summary()
    assert "contradicts q" not in lc.correct([[450, 50], [50, 450]], 0.8).summary()


def test_labels_stay_text_in_the_summary_and_the_plot():
    table = TABLE.set_axis(["$5^$10", r"\frac{$", "\x1b[31m", "<b>"])
    result = lc.correct(table, 0.9)
    assert "\x1b" not in result.summary()
    figure = result.plot()
    figure.canvas.draw()
    assert figure.axes[0].get_yticklabels()[0].get_text() == r"\$5^\$10"


def with_totals(name):
    table = TABLE.assign(**{name: TABLE.sum(axis=1)})
    table.loc[name] = table.sum()
    return table


@pytest.mark.parametrize(
    ("table", "q", "options", "message"),
    [
        (TABLE, 90, {}, "for 90% write 0.9"),
        (TABLE, 1 / 400, {}, "above 1/n"),
        (TABLE * 10**7, np.float32(1e-9), {"method": "E1"}, "too close to 1/n"),
        (TABLE, np.nan, {}, "q must be one finite number"),
        (TABLE, lc.Audit(0, 10), {}, "q must be above"),
        (-TABLE, 0.9, {}, "negative"),
        (TABLE + 0.5, 0.9, {}, "fractional"),
        (TABLE / 400, 0.9, {}, "proportions"),
        (TABLE.where(TABLE > 0), 0.9, {}, "missing"),
        (TABLE.astype("Int64").where(TABLE > 0), 0.9, {}, "missing"),
        (TABLE.reset_index(), 0.9, {}, "numbers only"),
        (0 * TABLE, 0.9, {}, "no links"),
        ([1, 2, 3], 0.9, {}, "rows and columns"),
        (with_totals("All"), 0.9, {}, "row 'All' .* totals"),
        (with_totals("Yhteensa"), 0.9, {}, "totals"),
        (with_totals("Total").iloc[:-1], 0.9, {}, "column 'Total' .* totals"),
        (TABLE.set_axis(list("aabc")), 0.9, {}, "more than one row labelled 'a'"),
        (np.broadcast_to(1, (10**5, 10**5)), 0.9, {}, "past the limit"),
        (TABLE, 0.9, {"method": "Reg_opt_true"}, "needs the true table"),
        (TABLE, 0.9, {"method": "e3"}, "method must be one of .*'E3'"),
        (TABLE, {"a": 0.9}, {}, "not a mapping of blocks"),
        ({"a": TABLE, "b": TABLE}, {"a": 0.9}, {}, "no value for block 'b'"),
        ({"a": TABLE}, {"a": 95}, {}, "q of block 'a'"),
        ({"a": np.eye(2), "b": np.eye(3)}, 0.9, {}, "one shape"),
    ],
)
def test_bad_input_names_its_cause(table, q, options, message):
    with pytest.raises(ValueError, match=message):
        lc.correct(table, q, **options)


def test_a_row_that_happens_to_be_a_sum_is_a_category():
    table = pd.DataFrame([[10, 20], [20, 40], [30, 60]], list("abc"), list("xy"))
    assert lc.correct(table, 0.9).n == 180


def test_an_impossible_audit():
    with pytest.raises(ValueError, match="cannot exceed"):
        lc.Audit(correct=201, checked=200)
