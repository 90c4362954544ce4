"""The verdicts on spoilt linkages can each come out."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import populations
from benchmarks.reviews import Spoilt, counting, judged, verdict, with_copies


@pytest.fixture(scope="module")
def linkage():
    return populations.households(3000, np.random.default_rng(2), overlap=0.8)


def test_a_copy_has_the_truth_and_the_pairs_of_its_original(linkage):
    longer = with_copies(linkage, "b", 1, np.random.default_rng(0))
    times = longer.b.entity.value_counts()
    assert times.mean() == pytest.approx(2, abs=0.1)
    assert len(longer.candidates) == times[linkage.b.entity[linkage.candidates.b]].sum()


def test_each_verdict(linkage):
    sheet = linkage.reviewed(linkage.pairs.review_sample(200))
    inverted = [sheet.assign(correct=~sheet.correct)]
    other_truth = replace(
        linkage, b=linkage.b.assign(entity=linkage.b.entity.mask(lambda x: x % 5 == 0))
    )
    assert verdict(Spoilt(linkage, [sheet].copy)) == "right"
    assert verdict(Spoilt(other_truth, [sheet].copy)) == "wrong"
    assert verdict(Spoilt(linkage, inverted.copy, "inverted")) == "refused for it"
    assert verdict(Spoilt(linkage, inverted.copy, "episodes")) == "refused otherwise"


def test_a_refusal_is_counted_and_leaves_the_coverage_alone(linkage):
    record = judged(linkage, linkage.pairs.calibrate(linkage.rounds(0)))
    measures = counting(pd.DataFrame([record, record, {}]).assign(linkage="one"))
    assert measures["refused"] == "1 of 3"
    assert measures["coverage of recall"] == record["recall"] == 1
