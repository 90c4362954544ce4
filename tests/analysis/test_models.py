"""Models, curves and means on the data that users bring."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import example, given, settings
from hypothesis import strategies as st

import linkcorr as lc
from linkcorr.analysis.estimation import LEARNT
from linkcorr.linkage.simulated import HAZARD_RATIO

SIZE = 1200
TIMES = {"time": "time", "event": "ill"}
rng = np.random.default_rng(0)
A = pd.DataFrame(
    {
        "x": rng.normal(size=SIZE),
        "group": rng.choice(list("abc"), SIZE),
        "year": rng.integers(1998, 2003, SIZE),
    }
)
B = pd.DataFrame(
    {
        "cost": A.x + (A.group == "b") + rng.normal(size=SIZE),
        "ill": rng.logistic(size=SIZE) < A.x,
        "time": rng.exponential(np.exp(-A.x / 2)),
        "job": rng.choice(["yes", "no"], SIZE),
    }
)


@pytest.fixture(scope="module")
def link(certain):
    """The files above with further columns in a."""

    def linked(more=None, w=1 - 1e-14):
        a = A.copy()
        for name, values in (more or {}).items():
            a[name] = values
        return certain(a, B, w).link(list(a), list(B))

    return linked


@pytest.fixture(scope="module")
def faulty(link):
    return link(
        {
            "twice": 2 * A.x + 1,
            "never": False,
            "site": A.index % 400,
            "well": np.where(~B.ill & (A.x > 0), "a", "b"),
            "sick": np.where(B.ill & (A.x > 1), "b", "a"),
            "tell": B.ill + rng.random(SIZE),
            "nothing": np.nan,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(A.year, "D"),
        }
    )


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        (lambda d: d.regress("ill ~ x + well", family="binomial"), r"well\[T.b\]' has no finite"),
        (lambda d: d.regress("ill ~ x + sick", family="binomial"), r"of 'sick\[T.b\]' has no fin"),
        (lambda d: d.regress("ill ~ x + tell", family="binomial"), "'tell' has no finite"),
        (lambda d: d.regress("ill ~ x + well", family="poisson"), r"well\[T.b\]' has no finite"),
        (lambda d: d.cox("x + well", **TIMES), r"of 'well\[T.b\]' has no finite"),
        (lambda d: d.cox("well", **TIMES), r"of 'well\[T.b\]' has no finite"),
        (lambda d: d.cox("time", **TIMES), "'time' has no finite"),
        (lambda d: d.regress("cost ~ x + twice"), "'twice' is collinear"),
        (lambda d: d.cox("x + twice", **TIMES), "'twice' is collinear"),
        (lambda d: d.cox("x + log(year)", **TIMES, strata="year"), r"year\)' is collinear"),
        (lambda d: d.regress("never ~ x", family="binomial"), "no events"),
        (lambda d: d.regress("never ~ x", family="poisson"), "no events"),
        (lambda d: d.cox("x", time="time", event="never"), "no events"),
        (lambda d: d.survival(time="time", event="never"), "no events"),
        (lambda d: d.cox("group", time="x", event="ill"), "'x' is negative"),
        (lambda d: d.survival(**TIMES, entry="year"), "before the entry"),
        (lambda d: d.survival(time="time", event="year"), "must be 0 or 1"),
        (lambda d: d.survival(**TIMES, times=[]), "times"),
        (lambda d: d.regress("cost ~ x", family="binomial"), "must be 0 or 1"),
        (lambda d: d.regress("cost ~ x", family="poisson"), "cannot be negative"),
        (lambda d: d.regress("ill ~ 1", family="poisson", exposure="x"), "must be above 0"),
        (lambda d: d.regress("ill ~ x", exposure="time"), 'needs family="poisson"'),
        (lambda d: d.regress("job ~ x"), "'job' must hold numbers"),
        (lambda d: d.mean("job"), "'job' must hold numbers"),
        (lambda d: d.regress("cost ~ day"), "'day' holds dates"),
        (lambda d: d.survival(time="day", event="ill"), "'day' holds dates"),
        (lambda d: d.regress("x ~ C(cost)"), "too many for a category"),
        (lambda d: d.mean("x", by="cost"), "too many for a category"),
        (lambda d: d.cox("x", **TIMES, strata="cost"), "too many for a category"),
        (lambda d: d.correct("group", "cost"), "use mean"),
        (lambda d: d.regress("cost ~ nothing"), "every row has a missing value"),
        (lambda d: d.regress("cost ~ log(x)"), "not a finite number"),
        (lambda d: d.regress("cost ~ log(age)"), "no column 'age'"),
        (lambda d: d.regress("matched ~ x"), 'give keep="a"'),
        (lambda d: d.cox("x", time="time", event=lc.MATCHED), 'the column "matched"'),
        (lambda d: d.survival(**TIMES, by=["site", "group"]), "curves, past the limit"),
        (lambda d: d.regress("cost ~ 0 + I(1)"), "cannot be read"),
        (lambda d: d.regress("cost ~ ."), "must name its terms"),
        (lambda d: d.regress("cost ~ 0"), "no terms"),
        (lambda d: d.regress("cost ~ (x"), "cannot be read"),
        (lambda d: d.regress("cost ~ I(x == '\\x')"), "cannot be read"),
        (lambda d: d.regress("cost ~ C(group, contr.treatment('z'))"), "cannot be read.*z"),
        (lambda d: d.regress("cost + time ~ x"), "one outcome"),
        (lambda d: d.regress("poly(cost, 2) ~ x"), "one outcome"),
        (lambda d: d.cox("time ~ x", **TIMES), "has no outcome"),
    ],
)
def test_what_has_no_answer_is_refused_with_its_cause(faulty, analysis, message):
    with pytest.raises(ValueError, match=message):
        analysis(faulty)


def test_a_table_of_an_amount_points_to_its_mean(linkage):
    with pytest.raises(ValueError, match=r"mean\('cost'"):
        linkage.matches.correct("smoker", "cost")


@settings(max_examples=8)
@given(st.text(st.sampled_from("ab '\"\\.(){}~+|1"), min_size=2))
@example("1 / 0")
@example("__import__('sys').exit()")
@example("'+__import__('sys').exit()+'")
@example('"), __import__("sys").exit(), ("')
@example("center")
def test_a_name_and_a_label_are_never_run(link, text):
    labels = A.group.replace("b", f"`{text}")
    linked = link({text: A.x, "label": labels, "`__import__('sys').exit()`": 1})
    expected = smf.ols("cost ~ x + I(group == 'b')", A.join(B)).fit().params
    for x in (f"`{text}`", f"center(`{text}`)", f"I(2 * `{text}` - `{text}`)"):
        params = linked.regress(f"cost ~ {x} + center(label == {'`' + text!r})").params
        np.testing.assert_allclose(params.iloc[1:], expected.iloc[[2, 1]])
        assert text in params.index[1]
    assert f"label[`{text}]" in linked.regress("cost ~ 0 + label").params


def test_a_column_can_have_the_name_of_a_function_or_a_dot(link):
    fit = link({"scale": A.x, "bmi.z": A.year}).regress("cost ~ exp(scale) + bmi.z")
    expected = smf.ols("cost ~ np.exp(x) + year", A.join(B)).fit().params
    np.testing.assert_allclose(fit.params, expected)


@pytest.mark.parametrize(
    ("values", "dtype", "term"),
    [
        (A.year, "Int16", "I(v ** 2)"),
        (A.year, "Int64", "C(v)"),
        (A.x, "Float64", "bs(v, df=4)"),
        (A.x > 0, "boolean", "v"),
        (A.x > 0, object, "v"),
        (A.group, "string", "v"),
        (A.group, pd.StringDtype(na_value=np.nan), "v"),
        (A.group, pd.CategoricalDtype(["unused", "a", "b", "c"]), "v"),
    ],
)
def test_missing_values_of_any_type_are_left_out_and_counted(link, values, dtype, term):
    fit = link({"v": values.astype(dtype).where(A.index >= 50)}).regress(f"cost ~ {term}")
    expected = smf.ols(f"cost ~ {term}", B.assign(v=values)[50:]).fit()
    np.testing.assert_allclose(fit.params, expected.params)
    assert (fit.left_out, fit.n) == (50, SIZE - 50)
    assert "missing value: 50 of" in str(fit.summary())


def test_a_date_can_be_read_in_a_formula(link):
    linked = link({"day": pd.to_datetime(A.year.astype(str))})
    by_date, by_year = (linked.regress(f"cost ~ {x}").params for x in ("I(day.dt.year)", "year"))
    np.testing.assert_allclose(by_date, by_year)


def test_the_reference_category_can_be_chosen(faulty):
    first = faulty.regress("cost ~ group").params
    second = faulty.regress("cost ~ C(group, contr.treatment('b'))").params
    assert second["C(group, contr.treatment('b'))[T.a]"] == pytest.approx(-first["group[T.b]"])


@pytest.mark.parametrize(
    "model",
    [
        lambda d, terms: d.regress(f"cost ~ {terms}"),
        lambda d, terms: d.regress(f"ill ~ {terms}", family="binomial"),
        lambda d, terms: d.regress(f"ill ~ {terms}", family="poisson", exposure="time"),
        lambda d, terms: d.cox(terms, **TIMES),
    ],
)
def test_the_units_of_the_terms_do_not_matter(link, model):
    linked = link({"income": 1e6 * (5 + A.x), "t": A.year - 2000})
    raw, neat = model(linked, "year + I(year**2) + income"), model(linked, "t + I(t**2) + x")
    for figure in ("params", "bse"):
        found, expected = (getattr(x, figure).iloc[-2:] for x in (raw, neat))
        np.testing.assert_allclose(found * [1, 1e6], expected, rtol=1e-6)


def test_a_heavy_tail_is_not_taken_for_separation(link):
    x = A.x.mask(A.index == B.ill.idxmax(), 1e5)
    fit = link({"far": x}).regress("ill ~ far", family="binomial")
    usual = x < 1e5  # the other row is fitted exactly
    expected = sm.Logit(B.ill[usual], sm.add_constant(x[usual])).fit(disp=0).params
    np.testing.assert_allclose(fit.params, expected, rtol=1e-6)


def test_a_category_that_only_unlikely_pairs_have_is_left_out(link):
    rare = A.index < 2
    linked = link({"kind": A.group.mask(rare, "A")}, w=np.where(rare, 0.01, 1 - 1e-9))
    fit = linked.regress("ill ~ kind", family="binomial")
    assert list(fit.params.index) == ["Intercept", "kind[T.b]", "kind[T.c]"]
    assert "only unlikely pairs" in str(fit.summary())
    assert list(linked.mean("cost", by="kind").table.index) == ["a", "b", "c"]
    by_kind, total = linked.total("cost", by="kind"), linked.total("cost")
    assert by_kind.table.sum() == pytest.approx(total.table["all"])


def test_the_uncorrected_model_may_fail_alone(link):
    unlinked = A.index < 100
    linked = link({"unlinked": unlinked}, w=np.where(unlinked, 0.4, 0.99))
    fit = linked.regress("ill ~ x + unlinked", family="binomial")
    assert fit.observed.isna().all()
    assert np.isfinite(fit.to_frame()[["estimate", "low", "high"]]).all(axis=None)
    assert fit.plot().axes


def test_a_person_s_episodes_belong_together():
    person = np.repeat(np.arange(200), 4)
    a, b = A[:200], B.iloc[person].reset_index(drop=True)
    ids = pd.DataFrame({"a": person, "b": b.index})
    pairs = lc.Pairs(ids, a.rename_axis("a"), b.rename_axis("b"))
    fit = pairs.calibrate(ids.assign(correct=True), many="a").link("x", "cost").regress("cost ~ x")
    once = smf.ols("cost ~ x", a.join(B)).fit(cov_type="HC0")
    # Independent episodes would halve the errors.
    np.testing.assert_allclose(fit.bse, once.bse, rtol=1e-3)


def test_labels_stay_text_in_a_notebook_and_a_figure(link):
    name, label = "<img src=x>", r"<script>$\oops$"
    linked = link({name: A.group.replace("b", label)})
    fit, curves = linked.regress(f"cost ~ 0 + `{name}`"), linked.survival(**TIMES, by=name)
    for result in (fit, curves, linked.mean("cost", by=name)):
        html = result._repr_html_()
        assert "&lt;script&gt;" in html
        assert "<script" not in html and "<img" not in html
    fit.plot().canvas.draw()
    curves.plot().canvas.draw()


def test_a_curve_ends_with_its_follow_up(link):
    linked = link({"short": np.where(A.group == "a", 1.0, 3.0)})
    curves = linked.survival(time="short", event="ill", by="group", times=[0, 2]).table
    assert np.isnan(curves["a", 2])
    assert list(curves.drop(("a", 2))) == [1] * 5


@pytest.mark.parametrize(
    ("formula", "term"),
    [
        ("cost ~ smoker + age", "smoker[T.yes]"),
        ("age ~ cost", "cost"),
        ("either ~ smoker * sex", "smoker[T.yes]:sex[T.m]"),
        ("retired ~ I(age > 65)", "I(age > 65)"),
        ("I(job == 1) ~ I(school == 'middle')", "I(school == 'middle')"),
    ],
)
def test_a_slope_is_not_attenuated(linkage, formula, term):
    """Even that of an interaction or a step, which the weights had not seen."""
    a, b = ["age", "smoker", "sex", "school"], ["cost", "either", "retired", "job"]
    fit = linkage.matches.link(a, b).regress(formula)
    truth = linkage.truth.astype({"either": int, "retired": int})
    true = smf.ols(formula.replace("I(job == 1)", "I(1 * (job == 1))"), truth).fit().params.iloc[1:]
    true = true.iloc[-1] if term not in true else true[term]
    assert abs(fit.params[term] - true) < abs(fit.observed[term] - true) / 3
    assert (LEARNT in fit.remarks) == formula.startswith(("either", "retired"))


@pytest.mark.parametrize("term", ["center(x)", "scale(x)", "standardize(x)", "poly(x, 2)"])
def test_unlikely_pairs_do_not_move_a_centre_or_a_scale(certain, term):
    """The last half of the pairs are unlikely, and lie far from the rest on the same line."""
    x = np.append(np.random.default_rng(0).normal(size=200), np.linspace(5, 9, 200))
    a, b = pd.DataFrame({"x": x}), pd.DataFrame({"y": 1 + 2 * x})
    with_them, without = (
        matches.link("x", "y").regress(f"y ~ {term}").params
        for matches in (certain(a, b, np.repeat([1 - 1e-9, 2e-4], 200)), certain(a[:200], b[:200]))
    )
    pd.testing.assert_series_equal(with_them, without, atol=1e-6)


def test_a_name_of_both_files_needs_its_file(linkage):
    linked = linkage.matches.link(["sex"], ["sex"])
    assert linked.regress("I(a_sex == 'f') ~ b_sex").params.iloc[1] < -0.95
    with pytest.raises(ValueError, match="write 'a_sex' or 'b_sex'"):
        linked.regress("I(sex == 'f') ~ 1")


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w", "clusters": "town"}, {"recall": 0.95}, {"complete": "a"}]
)
def test_means_totals_models_and_tables_agree(linkage, options):
    linked = linkage.matches.link("school", "retired", **options)
    table = linked.correct("school", "retired")
    shares, fit = table.proportions("row"), linked.regress("retired ~ 0 + school")
    np.testing.assert_allclose(linked.total("retired", by="school").table, table.table[True])
    for result in (fit, linked.mean("retired", by="school")):
        np.testing.assert_allclose(result.table, shares.table[True])
        np.testing.assert_allclose(result.se, shares.se[True], rtol=1e-6)


@pytest.fixture(scope="module")
def cohort():
    a, b = lc.example_files("follow-up")
    pairs = a.reset_index().merge(b.reset_index(), on="key").query("death > entry")
    linked = lc.Pairs(pairs, a, b).calibrate().link(["age", "exposure", "entry"], "death", keep="a")
    truth = a.assign(matched=a.index.isin(b.index), years=b.death.reindex(a.index).fillna(2020))
    truth["years"] -= truth.entry
    return linked.assign(years=lambda d: d.death.fillna(2020) - d.entry), truth


FOLLOWED = {"time": "years", "event": "matched"}
OF_A_COHORT = {
    "rates": lambda d: d.regress("matched ~ age + exposure", family="poisson", exposure="years"),
    "cox": lambda d: d.cox("age + exposure", **FOLLOWED),
    "odds": lambda d: d.regress("matched ~ age + exposure", family="binomial"),
    "curves": lambda d: d.survival(**FOLLOWED, by="exposure", times=[5, 15]),
    "mean": lambda d: d.mean("matched", by="exposure"),
}


@pytest.mark.parametrize("name", OF_A_COHORT)
def test_a_cohort_s_figures_come_closer_to_those_of_perfect_links(cohort, certain, name):
    linked, truth = cohort
    dead_first = truth.sort_values("matched", ascending=False, ignore_index=True)
    deaths = dead_first.loc[dead_first.matched, []]
    perfect = certain(dead_first, deaths).link(["age", "exposure", "years"], [], keep="a")
    result = OF_A_COHORT[name](linked)
    true = OF_A_COHORT[name](perfect).table
    errors = ((x - true) / result.se for x in (result.table, result.observed))
    corrected, observed = (np.linalg.norm(x) for x in errors)
    assert corrected < observed / 2
    if name in ("rates", "cox"):
        low, high = result.conf_int()
        assert low.iloc[-1] < np.log(HAZARD_RATIO) < high.iloc[-1]


@pytest.mark.parametrize("name", ["cox", "curves", "rates", "mean"])
def test_a_result_can_be_pickled_and_tried_at_other_error_rates(cohort, name):
    result = OF_A_COHORT[name](cohort[0])
    copy = pickle.loads(pickle.dumps(result))
    pd.testing.assert_frame_equal(copy.assuming(result.error_rate).to_frame(), result.to_frame())
    np.testing.assert_allclose(result.assuming(0).table, result.observed, rtol=0.02)


def test_sensitivity_follows_a_coefficient_and_a_point_of_a_curve(link):
    linked = link(w=np.full(SIZE, 0.9))
    slopes = linked.regress("cost ~ x").sensitivity("x", rates=[0, 0.3]).to_frame().estimate
    assert slopes.is_monotonic_increasing and slopes.is_unique
    curves = linked.survival(**TIMES, by="group", times=[1])
    at_its_own = curves.sensitivity(("b", 1), rates=[0.1], threshold=0).to_frame().estimate
    assert at_its_own[0] == pytest.approx(curves.table["b", 1])
