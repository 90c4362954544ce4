from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose

import linkcorr as lc
from linkcorr.results.sensitivity import Point, _changes

TABLE = [[300, 100], [150, 450]]


def ratio(q):
    return lc.correct(TABLE, q).risk_ratio(reference=1, event=0)


def test_each_point_is_the_analysis_had_the_audit_found_that_rate():
    frame = ratio(lc.Audit(90, 100)).sensitivity(rates=[0.2, 0], level=0.9).to_frame()
    assert frame["error_rate"].tolist() == [0, 0.2]
    for point, correct in zip(frame.itertuples(), (100, 80), strict=True):
        expected = ratio(lc.Audit(correct, 100)).to_frame(0.9).iloc[0].drop("se")
        assert_allclose([point.estimate, point.low, point.high], expected)
        assert (point.threshold, point.conclusion) == (1, "above")


def test_at_the_tipping_rate_a_limit_meets_the_threshold():
    analysis = ratio(0.9).sensitivity(threshold=3)
    assert ratio(1 - analysis.tipping_rate).conf_int().low[0] == pytest.approx(3, abs=1e-3)
    assert "changes from 'undecided' to 'above'" in analysis.summary()
    assert ratio(0.9).sensitivity().tipping_rate is None
    assert "'above' at every rate tried, from 0.0% to 30.0%" in ratio(0.9).sensitivity().summary()


def test_the_tipping_rate_is_the_nearer_of_two():
    for q, conclusions in ((0.95, ("below", "undecided")), (0.7, ("undecided", "above"))):
        analysis = ratio(q).sensitivity(threshold=3.8, rates=[0, 0.4])
        assert len(analysis.changes) == 2
        assert (analysis.tipping_rate, *conclusions) in analysis.changes


def test_cells_and_percentages_are_compared_with_independence():
    result = lc.correct(TABLE, 0.75)
    cell = result.sensitivity(0, 1).to_frame()
    assert cell["error_rate"].tolist() == pytest.approx(np.linspace(0, 0.5, 11))
    assert_allclose(cell["threshold"], 400 * 550 / 1000)
    assert set(cell["conclusion"]) == {"below"}
    assert_allclose(result.proportions("row").sensitivity(0, 1).to_frame()["threshold"], 0.55)


def test_the_rate_in_use_gives_the_result_itself_when_blocks_differ():
    blocks = {"north": np.array(TABLE), "south": np.array(TABLE)[::-1] * 2}
    result = lc.correct(blocks, {"north": 0.7, "south": 0.95})
    frame = result.sensitivity(0, 0).to_frame().set_index("error_rate")
    assert frame.loc[1 - result.q, "estimate"] == pytest.approx(result.table.loc[0, 0])


def test_a_multi_way_percentage_and_its_figure(result):
    analysis = result.proportions().sensitivity(["old", "much"], "matched", rates=[0, 0.1, 0.2])
    _, axes = plt.subplots()
    assert analysis.plot(ax=axes) is axes.figure
    assert_allclose(axes.lines[0].get_ydata(), analysis.to_frame()["estimate"])
    assert axes.get_title() == "Row percentages: old, much / matched"


def test_a_value_that_cannot_be_estimated_decides_nothing():
    def at(rate):
        return Point(rate, *([2, 1.5, 3] if rate < 0.25 else [np.nan] * 3), 1)

    [change] = _changes(at, at(0), at(0.4))
    assert change == (pytest.approx(0.25, abs=1e-4), "above", "undecided")


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ((), {}, r"as in sensitivity\(0, 0\)"),
        ((0, 7), {}, "there is no column 7"),
        ((0, 0), {"rates": [0, 5]}, "under 1, such as 0.05, not 5"),
        ((0, 0), {"rates": [-0.1]}, "at least 0"),
        ((0, 0), {"threshold": "1"}, "threshold must be one finite number"),
    ],
)
def test_bad_options_name_their_cause(labels, options, message):
    with pytest.raises(ValueError, match=message):
        lc.correct(TABLE, 0.9).sensitivity(*labels, **options)


def test_a_result_that_cannot_be_redone_says_so():
    with pytest.raises(ValueError, match="cannot be worked out again"):
        replace(lc.correct(TABLE, 0.9), at_error_rate=None).sensitivity(0, 0)
