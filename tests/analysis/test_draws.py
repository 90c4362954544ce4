"""Files for analysts, and the pooling of what they find."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

import linkcorr as lc
from linkcorr.analysis.draws import drawn_matches
from linkcorr.common.ends import End, Ends

graphs = st.dictionaries(
    st.tuples(st.integers(0, 3), st.integers(0, 3)), st.floats(0.01, 1), min_size=1
)


@given(graphs, st.booleans())
def test_each_pair_is_drawn_with_its_probability_and_no_record_twice(weights, many):
    copies, (i, j) = 500, np.array(list(weights)).T
    a, b = ((x + 4 * np.arange(copies)[:, None]).ravel() for x in (i, j))
    pairs = Ends(End(a, 4 * copies), End(b, 4 * copies, single=not many), "a")
    w = pairs.capped(np.tile(list(weights.values()), copies))
    drawn = drawn_matches(pairs, w, np.random.default_rng(0))
    assert max(end.totals(drawn).max() for end in pairs.single_ends) <= 1
    five_standard_errors = 5 * 0.5 / np.sqrt(copies)
    np.testing.assert_allclose(
        drawn.reshape(copies, -1).mean(axis=0), w[: len(i)], atol=five_standard_errors
    )


def test_a_sure_pair_is_in_every_draw():
    each = End(np.arange(200_000), 200_000)
    w = np.full(200_000, 1 - 1e-9)
    assert drawn_matches(Ends(each, each, "a"), w, np.random.default_rng(0)).all()


@pytest.fixture(scope="module")
def numbered(partial):
    a, b = (x.assign(who=x.index) for x in (partial.a, partial.b))
    return lc.Pairs(partial.ids, a, b).calibrate()


def test_a_draw_is_a_linked_file_in_an_order_that_tells_nothing(numbered, partial):
    first, second = numbered.link(["who"], ["who", "job"], keep="a").draws(2)
    assert list(first) == ["a_who", "b_who", "job", "matched"]
    assert first.index.equals(pd.RangeIndex(len(partial.a)))
    assert sorted(first.a_who) == list(partial.a.index)
    assert first.b_who.dropna().is_unique
    assert first.b_who.isna().equals(~first.matched)
    assert abs(first.a_who.corr(pd.Series(first.index))) < 0.05
    assert abs(first.a_who.corr(second.a_who)) < 0.05


def test_the_order_of_the_rows_does_not_depend_on_that_of_the_records(partial):
    """Otherwise whoever knows the seed could undo the shuffle."""
    ids = partial.ids[partial.ids.a == partial.ids.b]

    def ages(a):
        sure = lc.Pairs(ids, a, partial.b).calibrate(ids.assign(correct=True))
        return sure.link(["age"], [], keep="a").draws(1)[0].age

    pd.testing.assert_series_equal(ages(partial.a), ages(partial.a[::-1]))


def test_a_design_comes_along_without_its_labels(partial):
    a = partial.a.assign(
        home="home " + (partial.a.index // 3).astype(str), part=partial.a.index // 3000
    )
    matches = lc.Pairs(partial.ids, a, partial.b).calibrate()
    (file,) = matches.link(
        "sex", "job", keep="a", weights="w", strata="part", clusters="home"
    ).draws(1)
    assert list(file) == ["sex", "job", "matched", "weight", "stratum", "cluster"]
    assert file.weight.sum() == pytest.approx(a.w.sum())
    assert (file.groupby(["stratum", "cluster"]).size() == 3).all()


@pytest.mark.parametrize("options", [{}, {"keep": "a"}, {"complete": "a"}])
def test_pooled_draws_give_the_table_s_own_shares_and_intervals(linkage, options):
    linked, draws = linkage.matches.link(["school"], ["job"], **options), 60
    own = linked.correct("school", "job").proportions("row")
    fits = [
        smf.wls(
            "first ~ 0 + school", d.assign(first=1.0 * (d.job == 0)), weights=d.get("weight", 1.0)
        ).fit(cov_type="HC0")
        for d in linked.draws(draws)
    ]
    pooled, se, share = lc.pool(fits), own.se[0].to_numpy(), own.linkage_share[0].to_numpy()
    assert share.min() > 0.1
    # Four Monte Carlo errors: of a mean, and of the part of a standard error that is drawn.
    assert (np.abs(pooled.params.to_numpy() - own.table[0]) < 4 * se * np.sqrt(share / draws)).all()
    assert (np.abs(pooled.bse.to_numpy() / se - 1) < 4 * share / np.sqrt(2 * draws)).all()


@pytest.mark.parametrize(
    ("family", "model", "formula"),
    [("gaussian", smf.ols, "cost ~ smoker + age"), ("binomial", smf.logit, "old ~ smoker + age")],
)
def test_pooled_draws_give_a_model_s_own_estimates_and_intervals(linkage, family, model, formula):
    linked = linkage.matches.link(["smoker", "age"], ["cost", "retired"])
    linked, draws = linked.assign(old=lambda d: 1 * d.retired), 20
    own = linked.regress(formula, family=family)
    pooled = lc.pool(model(formula, d).fit(cov_type="HC0", disp=0) for d in linked.draws(draws))
    share = own.linkage_share
    assert share.min() > 0.05
    assert pooled.to_frame().term.equals(own.to_frame().term)
    # Four Monte Carlo errors, as above.
    assert ((pooled.params - own.params).abs() < 4 * own.bse * np.sqrt(share / draws)).all()
    width, own_width = (x.conf_int().high - x.conf_int().low for x in (pooled, own))
    assert ((width / own_width - 1).abs() < 4 * share / np.sqrt(2 * draws)).all()


def test_rubin_s_rules_are_those_of_their_formulas():
    rng = np.random.default_rng(0)
    frames = [pd.DataFrame(rng.normal(size=(30, 2)), columns=["x", "y"]) for _ in range(5)]
    fits = [smf.ols("y ~ x", frame).fit() for frame in frames]
    pooled, slopes = lc.pool(fits), [fit.params.x for fit in fits]
    between = 1.2 * np.var(slopes, ddof=1)
    total = np.mean([fit.bse.x**2 for fit in fits]) + between
    old, observed = 4 / (between / total) ** 2, 29 / 31 * 28 * (1 - between / total)
    row = pooled.to_frame().set_index("term").loc["x"]
    assert (row.estimate, row.se**2) == pytest.approx((np.mean(slopes), total))
    assert row.df == pytest.approx(old * observed / (old + observed))
    as_tuples = lc.pool((fit.params, fit.bse**2) for fit in fits)
    pd.testing.assert_series_equal(as_tuples.bse, pooled.bse)


def test_with_equal_draws_the_interval_is_the_analysis_s_own():
    low, high = lc.pool([(2.0, 0.25)] * 3).conf_int()
    assert (low[0], high[0]) == pytest.approx((2 - 0.98, 2 + 0.98), abs=1e-4)


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ([(1, 1)], "at least 2"),
        ([1.0, 2.0], "not a float"),
        ([([1, 2], 1)] * 2, "a variance for each"),
        ([(1, 1), (np.nan, 1)], "missing, infinite or impossible"),
        ([(pd.Series({"x": 1}), 1), (pd.Series({"y": 1}), 1)], "differ: 'x', 'y'"),
    ],
)
def test_bad_results_name_their_cause(results, message):
    with pytest.raises(ValueError, match=message):
        lc.pool(results)
