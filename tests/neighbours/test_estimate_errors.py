from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import poisson

import linkcorr as lc
from benchmarks import error_rates
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.likelihood import Point

CASES = pd.read_csv(Path(__file__).parents[1] / "data" / "neighbour_histograms.csv")
SPLINK = [462, 3656, 692, 138, 28, 17, 5, 1, 1]


def simulate(p, lam, size=100_000, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.random(size) < p) + rng.poisson(rng.choice(lam, size))


@pytest.mark.parametrize("case", list(CASES.itertuples()), ids=lambda x: x.source[-24:])
def test_known_histograms(case):
    histogram = [int(x) for x in case.histogram.split()]
    if case.kind == "fit":
        fit = lc.estimate_errors(histogram=histogram, G=int(case.source.split("G = ")[1][0]))
        assert fit.fnr == pytest.approx(case.fnr, abs=1e-7)
        assert fit.fpr == pytest.approx(case.fpr, rel=1e-6)
    else:
        fit = lc.estimate_errors(histogram=histogram)
        assert (fit.fnr, fit.ppv) == pytest.approx((case.fnr, case.ppv), abs=0.01)


@settings(max_examples=20)
@given(st.floats(0.3, 1), st.lists(st.floats(0.05, 3), min_size=1, max_size=3), st.integers(0, 99))
def test_the_fit_matches_the_mean_count_and_ignores_the_order_of_records(p, lam, seed):
    counts = simulate(p, [0.1, *lam], 200_000, seed)
    fit = lc.estimate_errors(counts)
    assert 1 - fit.fnr + fit.fpr * (len(counts) - 1) == pytest.approx(counts.mean(), rel=1e-6)
    assert fit.fnr == pytest.approx(1 - p, abs=0.1)
    assert lc.estimate_errors(counts[::-1]).fnr == fit.fnr


@pytest.mark.parametrize("p", [[0.8], [0.8, 0.6]])
def test_derivatives_are_those_of_the_likelihood(p):
    point = Point(Histogram.of(SPLINK), np.array([0.7, 0.2]), np.array([0.3, 2.0]), np.array(p))
    scores, information = point.scores, point.information()
    for i, step in enumerate(1e-6 * np.eye(len(point.theta))):
        up, down = point.moved_by(step), point.moved_by(-step)
        slope = (up.log_likelihood - down.log_likelihood) / 2e-6
        assert slope == pytest.approx(SPLINK @ scores[:, i], rel=1e-5)
        bend = SPLINK @ (down.scores - up.scores) / 2e-6
        np.testing.assert_allclose(bend, information[i], rtol=1e-4)


def test_the_search_goes_on_while_bic_improves():
    fit = lc.estimate_errors(simulate(0.9, [0.1] * 10 + [3, 12, 40, 90, 200, 500, 1500]))
    assert fit.G == 8
    assert fit.bic[9] > fit.bic[8]
    assert fit.fnr == pytest.approx(0.1, abs=0.005)


def test_too_few_classes_are_an_error_and_not_an_fnr_of_1():
    counts = simulate(0.9, [0.1, 0.1, 6])
    with pytest.raises(ValueError, match="G = 1 is too few classes"):
        lc.estimate_errors(counts, G=1)
    assert lc.estimate_errors(counts).fnr == pytest.approx(0.1, abs=0.01)


def test_a_p_for_each_class_fits_at_least_as_well():
    free, common = (lc.estimate_errors(histogram=SPLINK, G=2, common_p=x) for x in (False, True))
    assert free.log_likelihood >= common.log_likelihood
    assert (free.classes.p.nunique(), common.classes.p.nunique()) == (2, 1)


def test_equation_16_and_its_extension():
    fit = lc.estimate_errors(histogram=SPLINK)
    alpha, p, lam = fit.classes.to_numpy().T
    weight = alpha * np.exp(-lam)
    assert fit.false_link_probability() == pytest.approx(
        1 - weight @ p / (weight @ (p + (1 - p) * lam))
    )
    found, missed = alpha * p @ poisson.pmf(2, lam), alpha * (1 - p) @ poisson.pmf(3, lam)
    np.testing.assert_allclose(fit.match_probability([3, 0]), [found / (found + missed), 0])
    assert fit.false_link_probability(3) == pytest.approx(1 - found / (found + missed) / 3)


def test_the_size_of_the_other_file_scales_the_fpr_alone():
    same, larger = (lc.estimate_errors(histogram=SPLINK, other_size=x) for x in (None, 50_000))
    assert (larger.fnr, larger.ppv) == (same.fnr, same.ppv)
    assert larger.fpr == pytest.approx(same.fpr * 4999 / 49_999)


def test_a_histogram_may_come_from_value_counts():
    counts = pd.Series(np.repeat(np.arange(9), SPLINK))
    assert lc.estimate_errors(histogram=counts.value_counts()).fnr == lc.estimate_errors(counts).fnr


def test_the_variance_of_the_mean_count_is_twice_the_independent_one():
    fit = lc.estimate_errors(simulate(1, [1.0]))
    variance = (fit.to_frame().se.fpr * 99_999) ** 2  # with no missed match, that of the mean count
    assert variance * 100_000 == pytest.approx(2, rel=0.05)
    assert fit.fnr == 0 < fit.conf_int().high["fnr"]


def test_intervals_cover_when_counts_are_correlated():
    files = error_rates.KeyedFiles(2000, 2000, error_rates.even_keys(2000))
    coverage = error_rates.coverage(files.linkages(100))
    assert all(0.9 <= coverage[rate] < 1 for rate in ("FNR", "FPR", "PPV"))


def test_summary_and_plot():
    fit = lc.estimate_errors(histogram=SPLINK)
    assert "absent from the other file" in fit.summary()
    axes = fit.plot().axes[0]
    assert [bar.get_height() for bar in axes.patches] == SPLINK
    assert axes.lines[0].get_ydata().sum() == pytest.approx(5000, abs=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"counts": [0, 1, 1, 1]}, "one-to-one"),
        ({"histogram": [0, 0, 0, 50]}, "fixed number of candidates"),
        ({"histogram": np.round(5000 * poisson.pmf(range(12), 1.5))}, "do not identify"),
        ({"counts": np.arange(20_000)}, "counts and not ids"),
        ({"counts": [1, -1, 2]}, "negative"),
        ({"counts": [1, 1.5, 2]}, "fractional"),
        ({"counts": [1, None, 2]}, "missing"),
        ({"counts": []}, "empty"),
        ({"histogram": [0, 0]}, "empty"),
        ({"counts": [1, 10**12]}, "at most 1,000,000"),
        ({"counts": [1, 1, 5]}, "other_size"),
        ({"counts": [[1, 2]]}, "vector"),
        ({}, "either counts"),
        ({"histogram": SPLINK, "G": 0}, "G must"),
    ],
)
def test_bad_counts_name_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        lc.estimate_errors(**arguments)


def test_notes_reach_the_summary_of_a_copy():
    fit = lc.estimate_errors(histogram=SPLINK)
    noted = fit.noting(["Read 5,000 rows."]).noting(["Skipped a title."])
    assert "Read 5,000 rows.\nSkipped a title." in noted.summary()
    assert "Read" not in fit.summary()


def test_a_small_sample_of_a_large_file_has_less_correlated_counts():
    histogram = np.bincount(simulate(1, [1.0]))
    for other_size, expected in [(200_000, 1.5), (10**8, 1)]:
        fit = lc.estimate_errors(histogram=histogram, other_size=other_size)
        variance = (fit.to_frame().se.fpr * (other_size - 1)) ** 2
        assert variance * 100_000 == pytest.approx(expected, rel=0.05)


def test_limits_reach_further_towards_more_errors():
    rates = lc.estimate_errors(histogram=[30, 2000, 12]).to_frame()
    towards_1 = (rates.high - rates.estimate) / (rates.estimate - rates.low)
    assert towards_1.fnr > 1.2 and towards_1.fpr > 1.2 and towards_1.ppv < 1 / 1.2


def test_a_notebook_shows_tables_and_keeps_notes_as_text():
    html = lc.estimate_errors(histogram=SPLINK).noting(["Read <b>.csv"])._repr_html_()
    assert html.count("<table") == 2
    assert "&lt;b&gt;.csv" in html


def test_the_plot_goes_on_the_users_axes():
    figure, (left, right) = plt.subplots(1, 2)
    assert lc.estimate_errors(histogram=SPLINK).plot(ax=right) is figure
    assert (len(left.patches), len(right.patches)) == (0, len(SPLINK))
