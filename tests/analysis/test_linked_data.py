"""One set of weights behind every result."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import linkcorr as lc
from benchmarks.labelled import misallocated


def crosstab(frame, rows, cols):
    return frame.pivot_table("weight", rows, cols, "sum", fill_value=0, observed=True)


def slopes(frame, formula="cost ~ age + smoker"):
    return smf.wls(formula, frame, weights=frame.get("weight", 1.0)).fit().params.iloc[1:]


def gain(result, truth, rows, cols):
    """The result's error, over that of the usual links."""
    true = pd.crosstab([truth[x] for x in rows], truth[cols]).reindex_like(result.table).to_numpy()
    return misallocated(result.table.to_numpy(), true) / misallocated(
        result.observed.to_numpy(), true
    )


@pytest.mark.parametrize(
    "options", [{}, {"weights": "w"}, {"recall": 0.95}, {"complete": "a", "weights": "w"}]
)
def test_tables_agree_with_each_other_and_with_the_frame(linkage, options):
    linked = linkage.matches.link(
        [["smoker", "school"], "age"], ["job", "either", "cost"], **options
    )
    by_job, by_either = (linked.correct("school", x).table for x in ("job", "either"))
    np.testing.assert_allclose(by_job.sum(axis=1), by_either.sum(axis=1))
    three_way = linked.correct(["smoker", "school"], "job")
    np.testing.assert_allclose(three_way.sum_over("smoker").table, by_job)
    in_blocks = linked.correct("school", "job", blocks="smoker")
    np.testing.assert_allclose(in_blocks.blocks["yes"].table, three_way.table.loc["yes"])
    np.testing.assert_allclose(linked.correct("job", "school").table.T, by_job)
    np.testing.assert_allclose(crosstab(linked.to_frame(), "school", "job"), by_job)


def test_correct_is_short_for_link_and_correct(linkage):
    short = linkage.matches.correct(["smoker", "sex"], "either")
    long = linkage.matches.link([["smoker", "sex"]], "either").correct(["smoker", "sex"], "either")
    pd.testing.assert_frame_equal(short.to_frame(), long.to_frame())


@pytest.mark.parametrize("scale", ["age", "born", "skewed"])
def test_the_weights_undo_the_attenuation_of_a_slope(linkage, scale):
    """The probabilities alone leave it all. The scale of a number is of no account."""
    a = linkage.a.assign(skewed=np.exp(linkage.a.age / 5))
    matches = lc.Pairs(linkage.ids, a, linkage.b).calibrate()
    frame = matches.link([scale, "smoker"], ["cost"]).to_frame()
    if scale != "age":
        frame["age"] = frame[scale].map(a.groupby(scale).age.mean())
    true = slopes(linkage.truth)
    np.testing.assert_allclose(slopes(frame), true, rtol=0.03)

    w = matches.probability.rename("weight").reset_index()
    blind = w.join(a[["age", "smoker"]], on="a").join(linkage.b.cost, on="b")
    assert (slopes(blind) < 0.85 * true).all()


def test_missing_values_stay_missing_and_keep_their_rows(linkage):
    a = linkage.a.assign(age=linkage.a.age.where(linkage.a.index % 5 > 0))
    b = linkage.b.assign(job=linkage.b.job.astype("Int64").where(linkage.b.index % 4 > 0))
    frame = lc.Pairs(linkage.ids, a, b).calibrate().link(["age"], ["job"]).to_frame()
    assert frame.weight.sum() == pytest.approx(linkage.matches.probability.sum())
    shares = np.average(frame[["age", "job"]].isna(), axis=0, weights=frame.weight)
    np.testing.assert_allclose(shares, [0.2, 0.25], atol=0.01)


def test_a_nullable_column_gives_what_its_floats_do(linkage):
    years = linkage.a.age.round().where(linkage.a.index % 5 > 0)
    matches = lc.Pairs(
        linkage.ids, linkage.a.assign(x=years, y=years.astype("Int64")), linkage.b
    ).calibrate()
    one, other = (np.sort(matches.link(name, "cost").to_frame().weight) for name in "xy")
    np.testing.assert_array_equal(one, other)


def test_an_interaction_is_refused_with_remedies_that_learn_it(linkage):
    linked = linkage.matches.link(["smoker", "sex"], ["either"])
    with pytest.raises(ValueError, match=r"not seen the combinations .*\[\['smoker', 'sex'\], "):
        linked.correct(["smoker", "sex"], "either")
    with pytest.raises(ValueError, match="not seen the combinations"):
        linked.correct("smoker", "either", blocks="sex")

    crossed = linkage.matches.link([["smoker", "sex"]], ["either"])
    assert (
        gain(
            crossed.correct(["smoker", "sex"], "either"), linkage.truth, ["smoker", "sex"], "either"
        )
        < 0.2
    )

    def kind(d):
        return d.smoker + d.sex

    derived = linked.assign(kind=kind).correct("kind", "either")
    assert gain(derived, linkage.truth.assign(kind=kind), ["kind"], "either") < 0.2


def test_classes_of_a_number_are_learnt_and_the_number_itself_is_not_tabulated(linkage):
    linked = linkage.matches.link(["age", "town"], ["retired"])
    with pytest.raises(ValueError, match=r"'town' has over 20 values.*astype\('category'\)"):
        linked.correct("town", "retired")
    assert (
        len(
            linked.assign(town=lambda d: d["town"].astype("category"))
            .correct("town", "retired")
            .table
        )
        == 40
    )

    def band(d):
        return pd.cut(d.age, [0, 60, 65, 70, 100])

    result = linked.assign(band=band).correct("band", "retired")
    assert gain(result, linkage.truth.assign(band=band), ["band"], "retired") < 0.2


def test_what_the_weights_have_seen_can_be_derived_without_moving_them(linkage):
    linked = linkage.matches.link(["school", "age"], ["job"])
    derived = linked.assign(higher=lambda d: d.school == "higher", log_age=lambda d: np.log(d.age))
    before = linked.correct("school", "job").table
    pd.testing.assert_frame_equal(derived.correct("school", "job").table, before)
    np.testing.assert_allclose(
        derived.correct("higher", "job").table.loc[True], before.loc["higher"]
    )
    frame = derived.to_frame()
    np.testing.assert_allclose(frame.log_age, np.log(frame.age))
    assert linked.columns == ["school", "age", "job"]


def test_a_column_of_both_files_is_learnt(linkage):
    def dear(d):
        return d.cost > 0.05 * d.age + 0.75

    linked = linkage.matches.link(["age", "smoker"], ["cost"]).assign(dear=dear)
    assert (
        gain(linked.correct("smoker", "dear"), linkage.truth.assign(dear=dear), ["smoker"], "dear")
        < 0.3
    )


def test_a_name_in_both_lists_gets_its_file_and_so_does_one_that_is_reserved(linkage):
    matches = lc.Pairs(linkage.ids, linkage.a.assign(weight=70), linkage.b).calibrate()
    linked = matches.link(["sex", "weight"], ["sex"])
    assert list(linked.to_frame()) == ["a_sex", "a_weight", "b_sex", "weight"]
    table = linked.correct("sex", "sex").table
    pd.testing.assert_frame_equal(linked.correct("a_sex", "b_sex").table, table)
    assert np.trace(table) > 0.99 * table.sum().sum()


@pytest.mark.parametrize("options", [{}, {"recall": 0.9}, {"weights": "w"}])
def test_a_kept_file_is_whole(partial, options):
    linked = partial.matches.link(["school"], ["job"], keep="a", **options)
    frame, d = linked.to_frame(), partial.a[options.get("weights", "w")] ** ("weights" in options)
    np.testing.assert_allclose(
        frame.groupby("school").weight.sum(), d.groupby(partial.a.school).sum()
    )
    assert frame.job.isna().equals(~frame.matched)

    outcome, jobs = linked.correct("school", lc.MATCHED), linked.correct("school", "job")
    np.testing.assert_allclose(outcome.table["unmatched"], jobs.table["(missing)"])
    np.testing.assert_allclose(outcome.se["unmatched"], jobs.se["(missing)"])
    np.testing.assert_allclose(
        outcome.table["matched"], linked.correct("school", "matched").table[True]
    )


def test_a_derived_column_sees_the_unmatched_rows(partial):
    linked = partial.matches.link(["age"], ["cost"], keep="a")
    frame = linked.assign(
        paid=lambda d: d.cost.fillna(0), died=lambda d: d.matched.astype(int)
    ).to_frame()
    assert frame.paid.equals(frame.cost.fillna(0))
    assert frame.died.equals(frame.matched.astype(int))


def test_no_record_has_more_than_one_match(linkage):
    a, b = (x.assign(who=x.index.astype(float)) for x in (linkage.a, linkage.b))
    frame = (
        lc.Pairs(linkage.ids, a, b)
        .calibrate()
        .link(["who", "age", "school"], ["who", "cost", "job"])
        .to_frame()
    )
    for file in ("a_who", "b_who"):
        assert frame.groupby(file).weight.sum().max() <= 1 + 1e-9


@pytest.mark.parametrize("options", [{}, {"recall": 0.91}, {"complete": "a"}, {"complete": "b"}])
def test_no_margin_exceeds_its_file_s_records(linkage, options):
    """Every record has a match, and 92% of those are candidates, so each margin is at its limit."""
    table = linkage.matches.correct("town", "job", **options).table
    assert (table.sum(axis=1) <= linkage.a.town.value_counts().sort_index() + 1e-3).all()
    assert (table.sum(axis=0) <= linkage.b.job.value_counts().sort_index() + 1e-3).all()


def test_a_recall_that_the_files_have_no_room_for_is_refused_at_once(linkage):
    with pytest.raises(ValueError, match="more matches than records"):
        linkage.matches.link(["school"], ["job"], recall=0.8)


def test_a_category_with_no_candidate_is_still_in_a_complete_file(linkage):
    lost = linkage.a.index.difference(linkage.ids.a)[:5]
    a = linkage.a.assign(rare=linkage.a.index.isin(lost))
    result = lc.Pairs(linkage.ids, a, linkage.b).calibrate().correct("rare", "job", complete="a")
    np.testing.assert_allclose(result.table.sum(axis=1), [len(a) - 5, 5], rtol=1e-4)
    assert (result.se.loc[True] > 0.5).all()
    assert result.linked_share.linked["a", True] == 0


def test_results_are_the_same_on_every_run_and_in_any_order_of_the_pairs(linkage):
    def results(ids):
        linked = (
            lc.Pairs(ids, linkage.a, linkage.b).calibrate().link(["age", "school"], ["cost", "job"])
        )
        return linked.to_frame(), linked.correct("school", "job").to_frame(), linked.draws(1)[0]

    shuffled = linkage.ids.sample(frac=1, random_state=0)
    for one, other in zip(results(linkage.ids), results(shuffled), strict=True):
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_results_can_be_pickled_and_hold_no_column_that_was_not_named(linkage):
    a = linkage.a.assign(name="Unnamed Column").set_axis(linkage.a.index.map("secret-id-{}".format))
    pairs = lc.Pairs(linkage.ids.assign(a=a.index[linkage.ids.a]), a, linkage.b, ids=("a", "b"))
    linked = (
        pairs.calibrate()
        .link([["school", "sex"]], ["job"], weights="w")
        .assign(x=lambda d: d.job > 0)
    )
    table = linked.correct("school", "job", blocks="sex")
    of_links = pairs.select("all").correct("school", "job", q=lc.Audit(140, 200))
    for result in (linked, table, table.proportions(), of_links):
        stored = pickle.dumps(result)
        assert b"Unnamed Column" not in stored
        assert b"secret-id" not in stored
        assert repr(pickle.loads(stored)) == repr(result)
    again = pickle.loads(pickle.dumps(table))
    assert repr(again.blocks["f"].assuming(0.3)) == repr(table.blocks["f"].assuming(0.3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.link(), "name some columns"),
        (lambda m: m.link(["cost"], []), "file a must have one column 'cost'"),
        (lambda m: m.link(["age", "age"], []), "named twice"),
        (lambda m: m.link("age", "job", keep="both"), "keep must be one of"),
        (lambda m: m.link("age", "job", keep="a", complete="a"), "moot"),
        (lambda m: m.link("age", "job", keep="b", weights="w"), "must be of that file"),
        (lambda m: m.link("sex", "job").correct("school", "job"), "name it in matches.link"),
        (lambda m: m.link("sex", "job").correct("sex", lc.MATCHED), 'keep="a"'),
        (lambda m: m.link("sex", "job").assign(x=lambda d: d.age), "The columns are 'sex', 'job'"),
        (lambda m: m.link("sex", "job").assign(x=[1, 2]), "must be a function"),
        (lambda m: m.link("sex", "job").assign(weight=lambda d: d.job), "choose another"),
        (lambda m: m.link("sex", "job").draws(0), "at least 1"),
    ],
)
def test_bad_input_names_its_cause(linkage, call, message):
    with pytest.raises(ValueError, match=message):
        call(linkage.matches)
