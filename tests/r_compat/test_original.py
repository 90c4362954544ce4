"""Against the thesis's Functions.R, live."""

import os
from pathlib import Path

import numpy as np
import pytest

import linkcorr as lc
import r_compat
from r_compat import validation
from r_compat.judge import answer, distance
from r_compat.record import recorded

REPO = os.environ.get("LINKCORR_R_REPO") and Path(os.environ["LINKCORR_R_REPO"]).resolve()
pytestmark = pytest.mark.skipif(
    not REPO, reason="set LINKCORR_R_REPO to your clone of github.com/sjarai/master_thesis"
)


@pytest.fixture(scope="module")
def original(r):
    return r_compat.load(REPO)


def test_a_comparison_is_two_lines(original):
    np.testing.assert_array_equal(original.drawC(9, 40, rng=5), lc.drawC(9, 40, rng=5))
    cell = (20, 3.0, np.array([[6, 2], [4, 8]]), [[8, 8], [12, 12]], [[10, 10], [10, 10]])
    theirs, ours = (x.rev_probabilities_fun(*cell, range=None) for x in (original, lc))
    for prior in ours:
        np.testing.assert_allclose(theirs[prior], ours[prior], atol=1e-12)


def test_fresh_random_tables(original):
    assert "linkcorr is right" in validation.verdict(validation.compare_values(original, 1, 5))


def test_the_recording_is_current(original, data):
    for call, then in recorded(data / "functions_r.npz"):
        if call.source == "Table 5" and not call.prior:  # posteriors vary between builds of R
            assert distance(answer(call, original), then) < 1e-9


def test_the_command(original, command):
    quick = "-p n_sim 1 -p n_random 1 -p posterior_q 0.7"
    assert command(f"validate {quick} --out checked --r-repo", os.path.relpath(REPO))[0] == 0
    report = Path("checked/README.md").read_text()
    assert original.stamp in report
    assert "| permutations | 3 | 3 |" in report
    assert "| E.12 | E1 | 0.7 | 1.92 (0.88) | 1.94 (0.89) |" in report
    assert report.count("| entry | R | Python | difference |") == len(lc.R_NAMES)
    assert all(f"`{name}(" in report for name in lc.R_NAMES)
    assert str(REPO) not in Path("checked/validation.ipynb").read_text()
