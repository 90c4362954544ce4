"""Against R itself. These need no copy of the thesis's code."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import linkcorr as lc
import r_compat
from linkcorr.studies.design import cut
from linkcorr.tables.swaps import compose
from r_compat.original import set_seed
from r_compat.study_slice import r_cut

seeds = st.integers(-(2**31) + 1, 2**31 - 1)


@given(seeds, st.floats(0, 30) | st.floats(0, 1e7), st.integers(1, 500), st.integers(1, 4 * 10**15))
def test_a_mixed_stream(r, seed, mean, small, large):
    set_seed(seed)
    rng = lc.RStream(seed)
    for ours, code, *arguments in (
        (lambda: rng.uniform(5, -1, 3), "runif", 5, -1, 3),
        (lambda: rng.poisson(mean, 300), "rpois", 300, mean),
        (lambda: rng.sample(small), "sample.int", small),
        (lambda: rng.sample(large, 40, replace=True), "sample.int", large, 40, True),
        (lambda: rng.sample(large, min(large, 9)), "sample.int", large, min(large, 9)),
    ):
        np.testing.assert_array_equal(ours(), r(code, *arguments))
    np.testing.assert_allclose(rng.normal(50, 20, 10), r("rnorm", 50, 20, 10), rtol=0, atol=1e-13)


@pytest.mark.parametrize("mean", [0, 0.3, 9.99, 10, 10.5, 15.8, 47, 348.8, 1e5])
def test_long_runs_of_poisson_variates(r, mean):
    set_seed(7)
    np.testing.assert_array_equal(lc.RStream(7).poisson(mean, 50_000), r("rpois", 50_000, mean))


@pytest.mark.parametrize("n", [1, 2, 2**15, 2**15 + 1, 2**16, 89_700, 2**31, 2**31 + 1, 2**32 + 1])
def test_poisson_many_samples_across_buffers_and_word_sizes(r, n):
    set_seed(3)
    code = "function(n) unlist(replicate(3000, sample.int(n, rpois(1, 20), TRUE), FALSE)) - 1"
    np.testing.assert_array_equal(
        np.concatenate(lc.RStream(3).poisson_samples(20, n, 3000)), r(code, n)
    )


def test_swaps_are_numbered_as_in_gtools(r):
    moved = compose(6, list(np.arange(30)[:, None])) != np.arange(6)
    pairs = np.sort(r("function() gtools::permutations(6, 2)") - 1)
    np.testing.assert_array_equal(np.argwhere(moved)[:, 1].reshape(30, 2), pairs)


@given(seeds, st.integers(2, 12), st.booleans())
def test_cut(r, seed, classes, on_the_breaks):
    x = np.arange(2.0 * classes + 1) if on_the_breaks else lc.RStream(seed).normal(60, 20, 15)
    np.testing.assert_array_equal(cut(x, classes), r_cut(x, classes))


@given(arrays(float, array_shapes(max_dims=4, min_side=2), elements=st.floats()))
def test_arrays_go_to_r_and_back(r, array):
    np.testing.assert_array_equal(r("identity", array), array)


def test_conversions_keep_positions_names_and_missing_values(r):
    assert r("function(x) x[1, 3]", np.arange(6).reshape(2, 3)) == 2
    assert r("function(x) x * x", np.int32(50_000)) == 2.5e9
    result = r("function(x) list(sum = x$a + x$b, gap = c(1L, NA))", {"a": 1, "b": 2})
    assert result["sum"] == 3
    np.testing.assert_array_equal(result["gap"], [1, np.nan])
    with pytest.raises(r_compat.RError, match="on purpose"):
        r('function() stop("on purpose")')


def test_another_file_is_flagged_kept_private_and_leaves_rpy2_as_it_was(r, tmp_path):
    from rpy2 import robjects

    (tmp_path / "Functions.R").write_text("v.prag_fun <- function(n, q) n + q\n")
    with pytest.warns(UserWarning, match="differs from commit"):
        original = r_compat.load(tmp_path)
    np.testing.assert_array_equal(original.v_prag_fun(q=np.array([1, 2]), n=3), [4, 5])
    assert not r('function() exists("v.prag_fun", globalenv())')
    assert isinstance(robjects.r("1:3"), robjects.IntVector)


def validate(folder, before="", **environment):
    code = f"import sys; {before}from linkcorr.cli import main; sys.exit(main())"
    kept = {k: v for k, v in os.environ.items() if k not in ("R_HOME", "LINKCORR_R_REPO")}
    arguments = [sys.executable, "-c", code, "validate", "--r-repo", "."]
    run = subprocess.run(
        arguments, cwd=folder, env=kept | environment, capture_output=True, text=True
    )
    *before, message = run.stderr.splitlines()
    assert run.returncode == 1
    assert message.startswith("linkcorr: error: ")
    assert all(re.search("A[PB]I mode", line) for line in before)  # rpy2 3.6 says how it loads
    return message


def test_whatever_is_missing_gives_one_message_that_says_how_to_get_it(r, tmp_path):
    assert "Clone github.com/sjarai/master_thesis" in validate(tmp_path)
    (tmp_path / "Functions.R").write_text("f <- function( {")
    assert "R cannot read" in validate(tmp_path)
    assert "apt-get install r-base-core" in validate(tmp_path, PATH=str(tmp_path))
    assert "not an installation of R" in validate(tmp_path, R_HOME=str(tmp_path))
    assert f"`{sys.executable} -m r_compat.install`" in validate(
        tmp_path, "sys.modules['rpy2'] = None; "
    )
    (tmp_path / "profile.R").write_text(".libPaths(character(), FALSE)\n")
    hidden = validate(tmp_path, R_PROFILE_USER=str(tmp_path / "profile.R"))
    assert 'install.packages("gtools")' in hidden


def test_all_the_missing_steps_come_in_one_message(tmp_path):
    message = validate(tmp_path, "sys.modules['rpy2'] = None; ", PATH=str(tmp_path))
    assert re.search(r"\(1\) Install R.*\(2\) .*r_compat.install.*\(3\) .*Clone github", message)


def test_a_functions_file_that_does_not_match_fails_the_command(r, tmp_path):
    (tmp_path / "Functions.R").write_text("var_fun <- function(n, q, freq, R, S) 0\n")
    assert "not settled in linkcorr's favour" in validate(tmp_path)
    assert not (tmp_path / "reports").exists()
