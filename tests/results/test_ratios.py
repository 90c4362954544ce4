from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

import linkcorr as lc

OPTIONS = {"reference": "no", "event": "matched"}


@pytest.mark.parametrize("adjust", [None, "age"])
@pytest.mark.parametrize("kind", ["risk_ratio", "odds_ratio"])
def test_the_variances_are_those_of_the_delta_method(result, kind, adjust, delta_method):
    def ratios_of(table):
        return getattr(replace(result, values=table), kind)(**OPTIONS, adjust=adjust).values

    result = replace(result, values=result.unshrunk)
    ratios = getattr(result, kind)(**OPTIONS, adjust=adjust)
    linkage = delta_method(ratios_of, result, result.linkage)
    assert_allclose(ratios.linkage.times(np.eye(2)), linkage, rtol=1e-5)
    # For counts in strata the usual formula differs from the delta method in small terms.
    tolerance = 0.05 if adjust and result.weights is None else 1e-5
    total = linkage + delta_method(ratios_of, result, result.sampling_covariance)
    assert_allclose(ratios.covariance(), total, rtol=tolerance)


@pytest.mark.parametrize("weights", [None, "w"])
def test_each_of_many_ratios_is_as_precise_as_if_the_other_rows_were_merged(weights):
    rng, n = np.random.default_rng(0), 20_000
    links = pd.DataFrame(rng.integers([450, 3, 5], size=(n, 3)), columns=["y", "z", "w"])
    links["merged"] = links["y"].where(links["y"].isin([0, 7, 449]), 1)
    many, few = (
        lc.correct_links(links, y, "z", 0.9, weights=weights).odds_ratio(reference=0, event=1)
        for y in ("y", "merged")
    )
    assert_allclose(many.log_se[[7, 449]], few.log_se[[7, 449]])


def test_the_limits_hold_both_variances(counts):
    ratios = lc.correct(counts, 0.8).risk_ratio(**OPTIONS)
    assert (ratios.linkage_share > 0.3).all()
    assert_allclose(np.log(ratios.conf_int().high / ratios.unshrunk), 1.959964 * ratios.log_se)


def test_shrinkage_moves_the_limits_of_a_ratio_only_to_hold_its_estimate(counts):
    plain, shrunk, far = (
        lc.correct(counts, 0.8, method=x).risk_ratio(**OPTIONS) for x in ("Qinv", "adaptive", "Q")
    )
    assert_allclose(shrunk.conf_int(), plain.conf_int())
    assert_allclose(far.conf_int(), [far.table, plain.conf_int().high])
    assert_allclose(far.log_se, plain.log_se)
    assert list(shrunk.to_frame()) == ["estimate", "se", "low", "high"]
    assert shrunk.table.index.tolist() == ["some", "much"]
    assert_allclose(shrunk.observed, lc.correct(counts, 1).risk_ratio(**OPTIONS).table)


def test_a_crude_ratio_is_that_of_the_summed_table(result):
    crude, summed = result.risk_ratio(**OPTIONS), result.sum_over("age").risk_ratio(**OPTIONS)
    pd.testing.assert_frame_equal(crude.to_frame(), summed.to_frame())
    assert "Crude; summed over age" in crude.summary()


def test_the_sides_and_the_order_of_the_levels_do_not_matter(counts):
    def adjusted(table):
        ratios = lc.correct(table, 1).risk_ratio(**OPTIONS, adjust=["age"])
        return ratios.to_frame().sort_index()

    for other in (counts.T, counts.swaplevel().sort_index(), counts.unstack("age")):
        pd.testing.assert_frame_equal(adjusted(other), adjusted(counts))


@given(arrays(np.int64, (2, 2), elements=st.integers(0, 60)), st.floats(0.6, 1))
def test_changing_the_reference_inverts_the_ratio(table, q):
    table[0, 0] += 4
    result = lc.correct(table, q)
    one, other = (result.odds_ratio(reference=x, event=0).to_frame().iloc[0] for x in (0, 1))
    assert not one["low"] > one["estimate"]
    assert not one["high"] < one["estimate"]
    assume(1e-6 < one["estimate"] < 1e6)
    assert_allclose(one[["estimate", "low"]], 1 / other[["estimate", "high"]], atol=1e-300)


def test_an_empty_cell_gives_no_limits_and_says_so():
    result = lc.correct([[0, 50], [10, 40], [20, 30]], 1)
    frame = result.risk_ratio(reference=1, event=0).to_frame()
    assert frame.loc[0, ["estimate", "low", "high"]].tolist() == [0, 0, np.inf]
    assert frame.loc[2, "estimate"] == pytest.approx(2)
    assert "No limits for 1, 2" in result.risk_ratio(reference=0, event=0).summary()


def test_labels_can_be_merged_named_by_their_level_or_given_as_text(counts):
    result = lc.correct(counts.rename({"young": "no", "old": 65}, level="age"), 1)
    merged = result.risk_ratio(reference=["no", "some"], event="matched")
    assert merged.table["much"] == pytest.approx((270 / 850) / (360 / 2350))
    by_age = result.risk_ratio(reference={"age": "no"}, event="matched").table[65]
    assert result.risk_ratio(reference="65", event="matched").table["no"] == pytest.approx(
        1 / by_age
    )
    with pytest.raises(ValueError, match=r"of age and exposure; say which, as in reference=\{"):
        result.risk_ratio(**OPTIONS)


def test_a_label_on_both_sides_is_a_row_as_reference_and_a_column_as_event():
    table = pd.DataFrame([[90, 10], [60, 40]], ["no", "yes"], ["no", "yes"])
    assert lc.correct(table, 1).risk_ratio(reference="no", event="yes").table["yes"] == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "No"}, "reference must be a category .*exposure has .*'no'"),
        ({"event": "dead"}, "event must be a category"),
        ({"event": ["matched", "unmatched"]}, "leaves none to compare"),
        ({"adjust": "sex"}, "adjust names 'sex'.* the levels are 'age', 'exposure'"),
        ({"adjust": "exposure"}, "not otherwise in use"),
        ({"reference": {"age": "old", "exposure": "no"}}, "must name one level"),
    ],
)
def test_bad_options_name_their_cause(result, options, message):
    with pytest.raises(ValueError, match=message):
        result.risk_ratio(**OPTIONS | options)


def test_adjusting_for_blocks_needs_them_in_the_rows(people):
    result = lc.correct_links(people, "school", "job", 0.9, blocks="sex")
    with pytest.raises(ValueError, match="among the rows as well as the blocks"):
        result.risk_ratio(reference="a", event="z", adjust="sex")
