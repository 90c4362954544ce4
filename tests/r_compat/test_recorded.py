"""Against values recorded from the original. These need no R."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import linkcorr as lc
from r_compat import validation
from r_compat.judge import answer, judge
from r_compat.original import COMMIT
from r_compat.record import recorded


@pytest.fixture(scope="module")
def answers(data):
    return list(recorded(data / "functions_r.npz"))


def findings(answers, library=lc):
    return [judge(call, answer(call, library), theirs) for call, theirs in answers]


def linkcorr_with(**changed):
    return SimpleNamespace(**{name: getattr(lc, name) for name in lc.R_NAMES} | changed)


def test_every_function_agrees_with_r_or_is_right(answers):
    found = findings(answers)
    assert "linkcorr is right" in validation.verdict(found)
    assert {x.function.split(",")[0] for x in found if x.agrees} == set(lc.R_NAMES)
    ordinary = [x for x in found if x.source.startswith(("Table", "random"))]
    assert all(x.agrees for x in ordinary if not x.function.startswith("rev_probabilities_fun"))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("strong association, low q", "series stops too early"),
        ("Table 6", "ill-conditioned"),
        ("over a thousand links", "overflows"),
        ("a cell near its lower bound", "Frechet bound"),
        ("equal margins", "sizes an array wrongly"),
        ("q = 1", "divides 0 by 0"),
        ("q = 90", "does not check q"),
    ],
)
def test_each_fault_of_r_is_named(answers, source, cause):
    assert any(cause in x.cause for x in findings(x for x in answers if x[0].source == source))


def test_signatures(data):
    recording = np.load(data / "functions_r.npz")
    formals = json.loads(recording["formals"].item())
    assert COMMIT in recording["stamp"].item()
    assert validation.verdict(validation.compare_signatures(formals)) == "all 20 agree"
    swapped = linkcorr_with(lambdaExact=lambda q, n: 0)
    with pytest.raises(ValueError, match="lambdaExact"):
        validation.verdict(validation.compare_signatures(formals, swapped))


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        ("var_fun", lambda *args: lc.var_fun(*args) * (1 + 1e-8)),
        ("drawC", lambda *args, rng: lc.drawC(*args, rng=rng).T),
        ("rev_probabilities_fun", lambda *args: lc.rev_probabilities_fun(*args[:5], range=18)),
        ("prior_fun", lambda *args: lc.prior_fun(*args) * np.nan),
    ],
)
def test_a_wrong_python_function_is_caught(answers, name, wrong):
    found = findings((x for x in answers if x[0].function == name), linkcorr_with(**{name: wrong}))
    with pytest.raises(ValueError, match=f"not settled in linkcorr's favour: {name}"):
        validation.verdict(found)
