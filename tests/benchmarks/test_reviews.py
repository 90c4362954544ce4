"""The verdicts on spoilt linkages can each come out."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import populations
from benchmarks.reviews import Spoilt, verdict, with_copies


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
