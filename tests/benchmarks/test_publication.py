"""The claims of docs/methods/results.md, on fewer draws and with room for their noise."""

from benchmarks import publication


def test_a_surveys_percentages_and_ratios_are_repaired_and_covered():
    figures = publication.survey_figures(60)
    allowed = figures["bias, uncorrected"] / 10 + 3 * figures["Monte Carlo error"]
    assert (figures["bias"] < allowed).all()
    assert 0.92 < figures["coverage"].mean() < 0.98


def test_a_cohorts_ratios_are_repaired_and_covered():
    figures = publication.cohort_figures(100)
    assert (figures["bias"] < figures["bias, uncorrected"] / 4).all()
    assert figures["coverage"].between(0.9, 0.99).all()


def test_the_test_keeps_its_size_where_pearsons_does_not():
    sizes = publication.sizes_of_the_test(100).mean()
    assert 0.025 < sizes["test()"] < 0.075
    assert sizes["plain Pearson"] > 0.25
