"""Results at an error rate that is stated or assumed."""

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc

A, B = lc.example_files()
IDS = A.reset_index().merge(B.reset_index(), on="birth_date")[["id_a", "id_b"]]
PAIRS = lc.Pairs(IDS, A.assign(education=A.education.where(A.index > 30), w=1 + A.index % 3), B)
TABLE = "education", "income"


def diagonal(result):
    return np.diag(result.proportions("row").table)


@pytest.mark.parametrize("copies", [1, 20])
def test_a_higher_error_rate_strengthens_every_row(copies):
    """No cell takes the further wrong links for itself, in a small file or in a large one."""
    a, b = (pd.concat([x] * copies, ignore_index=True) for x in (A, B))
    pairs = lc.Pairs(pd.concat(IDS - 1 + len(A) * k for k in range(copies)), a, b)
    result, links = pairs.calibrate().correct(*TABLE), pairs.select("one_to_one")
    assumed = [diagonal(result.assuming(rate)) for rate in (0.11, 0.2, 0.3, 0.4)]
    stated = [diagonal(links.correct(*TABLE, q=q)) for q in (0.89, 0.8, 0.7, 0.6)]
    for shares in map(np.array, (assumed, stated)):
        assert (shares[1:] > shares[0]).all()
        assert (np.diff(shares.sum(axis=1)) > 0).all()


def test_a_strong_association_has_no_tipping_point():
    ratio = PAIRS.calibrate().correct(*TABLE).risk_ratio(reference="low", event="middle")
    assert ratio.sensitivity("middle").tipping_rate is None


def test_a_review_that_turns_down_true_pairs_empties_no_cell():
    sheet = PAIRS.review_sample(300)
    answers = (sheet.a == sheet.b) & (np.random.default_rng(0).random(300) > 0.3)
    harsh = PAIRS.calibrate(sheet.assign(correct=answers)).correct(*TABLE)
    assert (diagonal(harsh) > diagonal(PAIRS.calibrate().correct(*TABLE)) - 0.03).all()


@pytest.mark.parametrize(
    "result",
    [
        lambda: PAIRS.calibrate().correct(*TABLE),
        lambda: PAIRS.calibrate().correct(*TABLE, missing="drop", weights="w", complete="a"),
        lambda: PAIRS.calibrate().correct(*TABLE, blocks="region").blocks["north"],
        lambda: PAIRS.calibrate().correct("education", lc.MATCHED).proportions(),
        lambda: PAIRS.calibrate().quality(),
        lambda: PAIRS.select("all").correct(*TABLE),
        lambda: PAIRS.select("all").correct(*TABLE, q=0.95),
        lambda: PAIRS.select("random").correct(*TABLE, q=lc.Audit(170, 200)),
        lambda: PAIRS.select("all").correct(
            *TABLE, blocks="region", q={"north": 0.7, "south": 0.8}
        ),
        lambda: PAIRS.select("all").correct(*TABLE, method="Qinv"),
    ],
)
def test_at_its_own_error_rate_a_result_is_itself(result):
    result = result()
    same = result.assuming(result.error_rate)
    pd.testing.assert_frame_equal(same.to_frame(), result.to_frame(), rtol=1e-6)


def test_raking_changes_nothing_under_the_default_method():
    links = PAIRS.select("all")
    raked, plain = (links.correct(*TABLE, rake=x).to_frame() for x in (True, False))
    pd.testing.assert_frame_equal(raked, plain)
