"""A study of one's own tables and estimators."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import linkcorr as lc
from linkcorr.studies import engine
from linkcorr.studies.adaptive_study import BEST, compare_methods
from linkcorr.studies.design import Design
from linkcorr.tables import swaps
from linkcorr.tables.estimators import ESTIMATORS, Estimator

TABLE = np.array([[30, 10, 5], [15, 45, 20]])
SQUARE = np.array([[90, 30], [45, 135]])


def independent(table):
    return np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()


def attenuation(table, q):
    return (table.sum() * q - 1) / (table.sum() - 1)


def my_q(table, q):
    return independent(table) + attenuation(table, q) * (table - independent(table))


def unbiased(table, q):
    return independent(table) + (table - independent(table)) / attenuation(table, q)


class Recorder:
    """The naive estimator, with a record of what it was shown."""

    def __init__(self):
        self.tables, self.q = [], set()

    def __call__(self, table, q):
        self.tables.append(table.copy())
        self.q.add(q)
        return table


@settings(max_examples=15)
@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2, min_side=2), elements=st.integers(0, 30)),
    st.floats(0.4, 1),
)
def test_a_function_scores_as_the_estimator_that_it_rewrites(table, q):
    table[0, 0] += 3
    study = lc.run_study(tables={"t": table}, q=q, methods={"Q": "Q", "mine": my_q}, n_sim=30)
    for measure in (study.bias, study.rmse, study.naive_better, study.tied):
        np.testing.assert_allclose(measure[:, 2], measure[:, 1], atol=1e-9)


def test_the_measures_are_those_of_the_tables_that_a_function_saw():
    seen = Recorder()
    methods = {"seen": seen, "Q": "Q"}
    study = lc.run_study(tables={"t": TABLE}, q=0.6, methods=methods, n_sim=1100)
    observed = np.array(seen.tables)
    assert len(observed) == 1100
    assert (observed.sum(axis=1) == TABLE.sum(axis=0)).all()
    assert (observed.sum(axis=2) == TABLE.sum(axis=1)).all()

    error, naive = np.array([my_q(x, 0.6) for x in observed]) - TABLE, observed - TABLE
    rmse, naive_rmse = (np.sqrt((x**2).mean(axis=0)) for x in (error, naive))
    worse = 100 * (abs(error) > abs(naive) + 1e-9).mean(axis=0)
    np.testing.assert_allclose(study.bias[0, 2, 0, 0], error.mean(axis=0))
    np.testing.assert_allclose(study.variance[0, 2, 0, 0], error.var(axis=0))
    np.testing.assert_allclose(study.rmse[0, 2, 0, 0], rmse)
    np.testing.assert_allclose(study.naive_better[0, 2, 0, 0], worse)
    assert study.relative_mse[0, 2, 0] == pytest.approx((error**2).sum() / (naive**2).sum())
    assert (study.tied[0, 1] == 100).all()
    means = study.to_frame().set_index(["method", "measure"])["mean"]
    assert means["Q", "percent_naive_better"] == pytest.approx(worse.mean())
    assert means["Q", "total_relative_rmse"] == pytest.approx((rmse / naive_rmse - 1).sum())


@pytest.mark.parametrize("ordered", [False, True])
def test_adaptive_is_scored_as_correct_gives_it(ordered):
    rows, cols = (pd.CategoricalIndex(list(x), list(x), ordered=ordered) for x in ("ba", "xyz"))
    methods = {
        "adaptive": "adaptive",
        "correct": lambda table, q: lc.correct(table, q, ordered=ordered).table,
    }
    tables = {"t": pd.DataFrame(TABLE, rows, cols)}
    study = lc.run_study(tables=tables, q=0.7, methods=methods, n_sim=12)
    np.testing.assert_allclose(study.rmse[:, 1], study.rmse[:, 2], rtol=1e-6)


def test_a_new_entry_is_given_whole_tables_unless_it_says_otherwise(monkeypatch):
    def row_means(cells):
        return cells.observed.mean(axis=-1, keepdims=True) + 0 * cells.observed

    monkeypatch.setitem(ESTIMATORS, "flat", Estimator("new", "even rows", row_means))
    study = lc.run_study(tables={"t": TABLE}, q=0.8, methods=["flat"], n_sim=20)
    np.testing.assert_allclose(study.bias[0, 1, 0, 0], TABLE.mean(axis=1)[:, None] - TABLE)


def test_only_an_oracle_sees_the_truth():
    oracle = Estimator("new", "cheats", lambda cells, t: t + 0 * cells.observed, oracle=True)
    study = lc.run_study(q=0.8, methods={"oracle": oracle}, n_sim=5, n_tab=2)
    assert (study.rmse[0, 1] == 0).all()


def test_nothing_is_drawn_twice(monkeypatch):
    drawn, permutations = [], swaps.permutations

    def counted(n, rate, size, rng):
        drawn.append(size)
        return permutations(n, rate, size, rng)

    monkeypatch.setattr(swaps, "permutations", counted)
    engine._kept.cache_clear()
    compare_methods(7, n_tab=1, q=[0.9, 0.5])
    lc.run_study(tables={"a": TABLE, "b": TABLE.T}, q=0.8, methods=["E3", my_q], n_sim=9)
    lc.run_study(tables={"c": TABLE[::-1]}, q=0.8, n_sim=9)
    assert drawn == [7, 7, 9]


def test_the_best_usable_method_is_no_oracle_and_none_beats_it():
    results = compare_methods(20, n_tab=2, q=0.8).set_index(["attributes", "method"])
    errors = results.squared_error["dependent"]
    assert errors["Reg_opt_true"] < errors[BEST] <= errors[["Q", "Qinv", "E3", "W_MSE3"]].min()
    assert errors["adaptive, ordered"] < errors["adaptive, unordered"]


def test_the_best_usable_method_may_have_either_formulas(monkeypatch):
    monkeypatch.setattr("linkcorr.studies.adaptive_study.USABLE_METHODS", ["W_MSE3"])
    options = {"n_sim": 20, "n_tab": 2, "q": 0.9}
    study = lc.run_study(methods=["W_MSE3"], **options)
    published, corrected = (x.relative_mse[0, 1] for x in (study, study.with_formulas("corrected")))
    best = compare_methods(**options).set_index("method").squared_error[BEST]
    np.testing.assert_allclose(best, np.minimum(published, corrected))
    assert (corrected < published).any()


def test_an_empty_cell_counts_in_the_percentage_of_a_table():
    study = lc.run_study(tables={"t": [[20, 0], [5, 30]]}, q=0.7, methods=["Q"], n_sim=20)
    assert study.by_method().percent_naive_better[0] == pytest.approx(
        study.naive_better[0, 1].mean()
    )


def test_a_result_depends_on_no_other_method_or_table():
    def vandal(table, q):
        table[:] = 0
        return table

    alone = lc.run_study(tables={"t": TABLE}, q=0.7, methods=["E1", my_q], n_sim=40)
    tables = {"square": SQUARE, "t": TABLE, "turned": [TABLE.T, TABLE]}
    among = lc.run_study(tables=tables, q=0.7, methods=[vandal, "E1", my_q], n_sim=40)
    for frame in (lc.Study.to_frame, lc.Study.cell_frame):
        rows = frame(among).query("attributes == 't' and method != 'vandal'")
        pd.testing.assert_frame_equal(rows.reset_index(drop=True), frame(alone))
    assert among.rmse.shape == (1, 4, 3, 2, 3, 3)
    assert len(among.cell_frame()) == 4 * (4 + 6 + 12)
    assert among.to_frame().groupby("attributes").sd.count().tolist() == [0, 0, 6]
    assert among.cramers_v().loc["square", "mean"] == pytest.approx(
        np.sqrt(((SQUARE - independent(SQUARE)) ** 2 / independent(SQUARE)).sum() / 300)
    )


def test_the_thesis_tables_as_ones_own_give_its_exact_results():
    options = {"q": [0.8], "exact": True, "methods": ["E3", "W_MSE1"]}
    thesis = lc.run_study(n_tab=3, **options)
    own = lc.run_study(tables=dict(zip(thesis.kinds, thesis.tables, strict=True)), **options)
    pd.testing.assert_frame_equal(own.to_frame(), thesis.to_frame())
    assert own.design != thesis.design


@pytest.mark.parametrize("seeds", [{"seed": 1}, {"replicate_seeds": [7]}])
def test_either_seed_changes_the_draws_of_ones_own_table(seeds):
    first, again, other = (
        lc.run_study(tables={"t": TABLE}, q=0.7, methods=["Q"], n_sim=20, **options).bias
        for options in ({}, {}, seeds)
    )
    assert (first == again).all()
    assert (first != other).any()


def test_errors_follow_the_true_q_and_estimators_the_assumed_one():
    seen = Recorder()
    options = {"tables": {"t": SQUARE}, "q": [0.7, 0.5]}
    methods = {"Qinv": "Qinv", "mine": unbiased, "seen": seen}
    wrong = lc.run_study(**options, q_assumed=[0.9, 0.6], methods=methods, n_sim=50)
    right = lc.run_study(**options, methods=["Qinv"], n_sim=50)
    assert seen.q == {0.9, 0.6}
    np.testing.assert_array_equal(wrong.rmse[:, 0], right.rmse[:, 0])
    np.testing.assert_allclose(wrong.rmse[:, 1], wrong.rmse[:, 2])

    exact = lc.run_study(**options, q_assumed=0.9, methods=["Qinv"], exact=True)
    kept = attenuation(SQUARE, 0.5) / attenuation(SQUARE, 0.9)
    expected = (kept - 1) * (SQUARE - independent(SQUARE))
    np.testing.assert_allclose(exact.bias[1, 1, 0, 0], expected, atol=1e-4)


def test_an_assumed_q_is_part_of_the_design():
    assert Design(q=[0.8], q_assumed=[0.8]) == Design(q=[0.8]) != Design(q=[0.8], q_assumed=[0.9])


def test_other_formulas_leave_whole_table_estimators_as_they_were():
    options = {"q": 0.8, "n_tab": 1, "n_sim": 20, "methods": [my_q, "W_MSE3"]}
    published, corrected = lc.run_study(**options), lc.run_study(**options, formulas="corrected")
    np.testing.assert_array_equal(published.with_formulas("corrected").rmse, corrected.rmse)
    assert (published.rmse[:, 2] != corrected.rmse[:, 2]).any()


def test_the_window_is_the_thesiss_up_to_its_n_and_none_above():
    assert [Design(n=n).window for n in (50, 300, 301)] == [19, 19, None]
    assert Design(n=20_000, window=19).window == 19
    mixed = Design(tables={"small": SQUARE, "large": SQUARE * 10})
    assert (mixed.window_at(300), mixed.window_at(3000)) == (19, None)


@pytest.mark.parametrize("tables", [{"n": 20_000, "n_tab": 1}, {"tables": {"t": SQUARE * 60}}])
def test_e1_is_useful_on_a_large_table_unless_a_window_is_asked_for(tables):
    default, narrow = (
        lc.run_study(**tables, q=0.8, n_sim=10, methods=["E1"], **window).relative_mse[0, 1, 0]
        for window in ({}, {"window": 19})
    )
    assert default < 0.05
    assert narrow > 0.8


def test_an_error_in_a_function_says_which_and_where():
    with pytest.raises(ZeroDivisionError) as caught:
        lc.run_study(tables={"t": TABLE}, q=0.7, methods={"bad": lambda table, q: 1 / 0})
    assert "method 'bad', at q = 0.7" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"tables": TABLE}, "tables must map names"),
        ({"tables": {}}, "tables must map names"),
        ({"tables": {"t": TABLE / 125}}, r"tables\['t'\].*proportions"),
        ({"tables": {"t": -TABLE}}, "negative"),
        ({"tables": {"t": [1, 2, 3]}}, "rows and columns"),
        ({"tables": {"t": [[1, 2, 3]]}}, "rows of .* at least 2"),
        ({"tables": {"t": 0 * TABLE}}, "records .* at least 3"),
        ({"tables": {"t": TABLE * 10**6}}, "records .* at most"),
        ({"tables": {"t": {"north": TABLE}}}, "no blocks"),
        ({"tables": {"t": pd.crosstab(*swaps.records_of(TABLE), margins=True)}}, "total"),
        ({"tables": {"t": TABLE}, "n": 1000}, "n = 1000 does not fit"),
        ({"tables": {"t": [[2, 1], [1, 2]]}, "q": 0.1}, "q must be above 1/n"),
        ({"q_assumed": [0.9, 0.8]}, "q_assumed must be one number, or one for each q"),
        ({"q_assumed": 90}, "q_assumed is a probability"),
        ({"methods": ["E4"]}, "must be one of .*'E4'"),
        ({"methods": {"x": 3}}, "functions or names"),
        ({"methods": {}}, "methods is empty"),
        ({"methods": [lambda t, q: t, lambda t, q: 2 * t]}, "two of one name"),
        ({"methods": {"naive": my_q}}, "cannot relabel 'naive'"),
        ({"methods": {"x": lambda t, q: t.sum(axis=0)}}, "'x' must return a table of shape"),
        ({"methods": {"x": lambda t, q: None}}, "'x' must return a table .* NoneType"),
        ({"methods": {"x": lambda t, q: t * np.nan}}, "'x' returned NaN"),
        ({"methods": ["adaptive"], "exact": True}, "'adaptive' needs whole tables"),
        ({"window": "none"}, "window must be 'auto'"),
        ({"n_cat1": 100, "n_cat2": 100, "n_tab": 51}, "past the limit"),
    ],
)
def test_impossible_studies_are_refused_with_the_cause(bad, message):
    with pytest.raises(ValueError, match=message):
        lc.run_study(**{"q": 0.8, "n_sim": 3, **bad})
