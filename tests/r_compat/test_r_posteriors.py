"""With linkcorr's functions standing in for R's, so that these need no R."""

from types import SimpleNamespace

import pytest

import linkcorr as lc
from linkcorr.reproduction.thesis_tables import entries
from r_compat import r_posteriors


@pytest.mark.parametrize("shift", [0, 0.1])
def test_the_study_takes_its_posterior_means_from_the_other_side(shift):
    other = SimpleNamespace(
        lambdaExact=lc.lambdaExact,
        rev_probabilities_fun=lc.rev_probabilities_fun,
        expected_values_fun=lambda *args: lc.expected_values_fun(*args) + shift,
    )
    theirs = entries(r_posteriors.study_frame(other, [0.7]), "E.12").text["q = 0.7"]
    ours = entries(lc.run_study(q=0.7, replicate_seeds=[3]).to_frame(), "E.12").text["q = 0.7"]
    same = theirs == ours[theirs.index]
    assert same.all() if shift == 0 else not same[["E1", "E2", "E3", "Reg_opt_E1"]].any()
