"""`compare`, against a made-up Functions.R whose answers are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linkcorr as lc
import r_compat

FUNCTIONS = """
v.prag_fun <- function(n, q) 0.25
minus_fun <- function(n, r, s, t_star) t_star * (n - r - s + t_star) / choose(n, 2)
drawPerm <- function(K, n) diag(n)
rev_probabilities_fun <- function(n, lambda, freq, R, S, range = 19) stop("not today")
"""


@pytest.fixture(scope="module")
def compare(r, tmp_path_factory):
    folder = tmp_path_factory.mktemp("thesis")
    (folder / "Functions.R").write_text(FUNCTIONS)
    original = r_compat.load(folder, warn=False)
    return lambda *args, **kwargs: r_compat.compare(*args, **kwargs, r_repo=original)


def test_both_values_their_difference_and_the_verdict_are_shown(compare):
    result, ours = compare("v.prag_fun", q=0.8, n=300), lc.v_prag_fun(300, 0.8)
    assert result.table.loc["value"].to_dict() == {
        "R": 0.25,
        "Python": ours,
        "difference": ours - 0.25,
    }
    assert not result.agrees
    for display in (repr(result), result._repr_html_()):
        for part in ("v_prag_fun(n=300, q=0.8)", "0.25", f"{ours:.15g}", "linkcorr is right"):
            assert part in display


@given(st.lists(st.integers(0, 30), min_size=1, max_size=12))
def test_every_entry_of_a_vector_has_its_row(compare, counts):
    result = compare("minus_fun", 100, r=30, s=40, t_star=counts)
    assert result.agrees
    np.testing.assert_array_equal(result.table.Python, lc.minus_fun(100, 30, 40, counts))
    assert len(result.shown) == min(len(counts), 6)


def test_the_entries_that_differ_are_those_shown(compare):
    result = compare("drawPerm", 1, 50, rng=1)
    assert "NOT shown to be right" in result.verdict
    assert sorted(result.shown.difference) == ["-1", "-1", "0", "0", "1", "1"]


def test_a_side_that_refuses_has_no_values(compare):
    ours = compare("v_prag_fun", 300, 90)
    assert ours.verdict.startswith("linkcorr refuses: q is a probability")
    assert ours.table.Python.isna().all() and ours.table.R.item() == 0.25
    margins = [[10, 10], [10, 10]]
    theirs = compare("rev_probabilities_fun", 20, 2.0, [[7, 3], [3, 7]], margins, margins)
    assert "not today" in theirs.verdict and theirs.table.R.isna().all()
    assert theirs.table.Python.groupby("prior").sum().to_list() == pytest.approx([4, 4, 4])


def test_bad_calls(compare):
    with pytest.raises(ValueError, match="must be one of lambdaExact"):
        compare("variance", 1)
    with pytest.raises(ValueError, match="such as rng=1"):
        compare("drawPerm", 1, 5, rng=None)
