"""Counts that say little of p get wide limits or are refused, and no fit gives up in silence."""

import numpy as np
import pytest
from scipy.stats import norm, poisson

import linkcorr as lc
from benchmarks.error_rates import KEYS, RARE_OUTCOME, KeyedFiles, coverage, even_keys, names
from linkcorr.common import limits
from linkcorr.neighbours import newton
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.mixture import Mixture
from linkcorr.neighbours.profile import Profile, group_sizes
from linkcorr.neighbours.search import best_fit

SPLINK = [462, 3656, 692, 138, 28, 17, 5, 1, 1]


def exact_histogram(size, p, lam, alpha=None):
    """The expected histogram of the model, rounded."""
    k = np.arange(40)[:, None]
    laws = (1 - p) * poisson.pmf(k, lam) + p * poisson.pmf(k - 1, lam)
    return np.round(size * np.average(laws, axis=1, weights=alpha))


def profile_of(histogram):
    data = Histogram.of(histogram)
    return Profile(data, best_fit(data, None, True)[0].mixture, rho=1)


@pytest.mark.parametrize(
    "files",
    [*(KeyedFiles(20_000, 20_000, KEYS["uneven"], x) for x in (0.05, 0.2)), RARE_OUTCOME],
    ids=["5% overlap", "20% overlap", "rare outcome"],
)
def test_few_matches_among_uneven_names_are_refused_with_the_cause_or_answered_rightly(files):
    for linkage in files.linkages(4):
        try:
            found = lc.estimate_errors(linkage.counts, other_size=linkage.other_size).conf_int()
        except ValueError as refusal:
            assert "the files overlap little or an outcome is rare" in str(refusal)
        else:
            assert found.low.fnr <= linkage.expected.fnr <= found.high.fnr


@pytest.mark.parametrize(
    "files",
    [
        KeyedFiles(5000, 5000, even_keys(50_000), 0.09),
        KeyedFiles(2000, 2000, names(50_000, 1000), 0.2),
    ],
    ids=["even keys", "uneven names"],
)
def test_limits_cover_among_the_weak_fits_that_are_answered(files):
    found = coverage(files.linkages(80))
    assert 0.2 < found["answered"] < 0.9
    assert min(found["FNR"], found["FPR"], found["PPV"]) >= 0.9


def test_little_overlap_with_good_keys_is_answered_closely():
    (linkage,) = KeyedFiles(20_000, 20_000, KEYS["even"], 0.2).linkages(1)
    low, high = lc.estimate_errors(linkage.counts).conf_int().loc["fnr"]
    assert low < linkage.expected.fnr < high < low + 0.04


def test_with_strong_evidence_the_profile_and_the_sandwich_agree():
    histogram = exact_histogram(100_000, 0.8, [0.1, 1], [4, 1])
    profile, fnr = (
        profile_of(histogram),
        lc.estimate_errors(histogram=histogram).to_frame().loc["fnr"],
    )
    assert profile.best == pytest.approx(0.8, abs=1e-3)
    low, high = profile.limits(0.9)
    assert [profile.distance(low), profile.distance(high)] == pytest.approx([1.645] * 2, abs=0.01)
    assert high - low == pytest.approx(2 * 1.645 * fnr.se, rel=0.1)


def test_the_lower_limit_of_p_allows_for_the_fit_having_been_answered():
    profile = profile_of(exact_histogram(20_000, 0.09, [0.1]))
    low, _ = profile.limits(0.95)
    z, z_at_0 = profile.distance(low), profile.distance(0)
    assert low > 0 and z > 2
    answered = norm.sf(1.96, loc=z_at_0 - z)
    assert norm.sf(z) / answered == pytest.approx(0.025, rel=0.01)


def test_the_limits_of_a_weak_fit_are_the_profiles_and_move_the_three_rates_together():
    histogram = exact_histogram(5000, 0.3, [0.05, 0.5], [4, 1])
    fit = lc.estimate_errors(histogram=histogram, G=1)
    low, high = profile_of(histogram).limits(0.95)
    rates = fit.to_frame()
    assert rates.low.fnr == pytest.approx(1 - high, abs=2e-3)
    assert rates.high.fnr >= 1 - low

    links = Histogram.of(histogram).mean(Histogram.of(histogram).k)
    assert rates.high.ppv == pytest.approx(high / links, abs=0.02)
    assert rates.low.fpr * 4999 == pytest.approx(links - high, abs=0.01)
    assert rates.se.fnr > (fit.fnr - rates.low.fnr) / 1.96 / 2
    assert "the FNR would be 0.7" in fit.summary()


def test_classes_are_added_where_the_profile_rejects_the_choice_of_bic():
    histogram = exact_histogram(2000, 0.3, [0.05, 0.6], [5, 1])
    fit = lc.estimate_errors(histogram=histogram)
    assert min(fit.bic, key=fit.bic.get) == 1 < fit.G
    assert fit.fnr == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize(("size", "overlap"), [(10**6, 1), (200_000, 1), (10**6, 0.3)])
def test_group_sizes_are_those_of_files_linked_on_a_key(size, overlap):
    rng, lam = np.random.default_rng(0), 0.5
    a, b = rng.integers(2 * 10**6, size=size), rng.integers(2 * 10**6, size=10**6)
    b[: int(overlap * size)] = a[: int(overlap * size)]
    counts, sharing = np.bincount(b, minlength=2 * 10**6)[a], np.bincount(a)[a]
    model = Mixture(np.ones(1), np.array([overlap]), np.array([lam]))
    k = np.array([1.0, 2, 3])
    seen = [sharing[counts == x].mean() for x in k]
    np.testing.assert_allclose(group_sizes(model, size / 10**6, k), seen, rtol=0.03)


@pytest.mark.parametrize("p", [0.999, 0.99999, 1])
@pytest.mark.parametrize("lam", [[0.1, 0.05], [0.1, 3], [0.1, 1, 2]])
def test_a_p_at_or_next_to_1_is_found(p, lam):
    fit = lc.estimate_errors(histogram=exact_histogram(200_000, p, lam))
    assert fit.fnr == pytest.approx(1 - p, abs=1e-5)
    assert fit.ppv == pytest.approx(p / (p + np.mean(lam)), abs=1e-3)


def test_p_is_not_1_while_a_record_has_no_neighbour():
    point = Point(Histogram.of([1, 10**6, 10**5]), np.ones(1), np.array([0.1]), np.ones(1))
    assert point.log_likelihood == -np.inf


def test_a_fit_that_stops_short_is_an_error(monkeypatch):
    monkeypatch.setattr(newton, "_STEPS", 1)
    with pytest.raises(ValueError, match="did not converge"):
        lc.estimate_errors(histogram=SPLINK)


def test_a_search_that_runs_out_of_classes_says_so(monkeypatch):
    monkeypatch.setattr(limits, "CLASSES", 2)
    histogram = exact_histogram(100_000, 0.9, [0.1, 2, 10], [20, 2, 1])
    assert "the most classes that are tried" in lc.estimate_errors(histogram=histogram).summary()


def test_counts_that_a_linker_cut_off_are_refused():
    whole = exact_histogram(20_000, 0.8, [2])
    with pytest.raises(ValueError, match="only the best few candidates"):
        lc.estimate_errors(histogram=[*whole[:3], whole[3:].sum()])


def test_a_slight_misfit_is_let_pass_however_large_the_file():
    whole = exact_histogram(10**7, 0.8, [1])
    fit = lc.estimate_errors(histogram=[*whole[:5], whole[5:].sum()])
    assert fit.fnr == pytest.approx(0.2, abs=0.01)


def test_where_the_profile_reaches_further_it_sets_the_limits_and_the_standard_error():
    histogram = exact_histogram(5000, 0.2, [0.2])
    low, high = profile_of(histogram).limits(0.95)
    fnr = lc.estimate_errors(histogram=histogram).to_frame().loc["fnr"]
    assert (fnr.low, fnr.high) == pytest.approx((1 - high, 1 - low), abs=1e-9)
    reaches = np.array([fnr.estimate - fnr.low, fnr.high - fnr.estimate])
    assert fnr.se == pytest.approx(np.sqrt(np.mean(reaches**2)) / 1.96, rel=1e-3)


def test_with_no_missed_match_the_limit_is_wilsons_for_the_records_with_no_false_neighbour():
    histogram = exact_histogram(100_000, 1, [1.0])
    limit = lc.estimate_errors(histogram=histogram).conf_int().high.fnr
    assert limit == pytest.approx(1.96**2 / histogram[1], rel=0.01)
