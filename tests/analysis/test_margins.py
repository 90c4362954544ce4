"""What a record's own columns say of whether it has a match."""

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
from benchmarks.populations import joined


def test_a_category_with_common_names_does_not_pay_for_them_twice():
    """One person in four has one of few names. Everyone has the same risk of being in file b."""
    rng, size, ratios = np.random.default_rng(0), 40_000, []
    for _ in range(4):
        common = rng.random(size) < 0.25
        key = np.where(
            common, rng.integers(size // 40, size=size), size + rng.integers(5 * size, size=size)
        )
        people = pd.DataFrame({"entity": np.arange(size), "key": key, "common": common})
        linkage = joined(people[: size // 2], people[rng.random(size) < 0.6], (), rng)
        sheet = linkage.reviewed(linkage.pairs.review_sample(600))
        result = linkage.pairs.calibrate(sheet).correct("common", lc.MATCHED)
        ratios.append(result.risk_ratio(reference=False, event="matched").values)
    assert np.mean(ratios) == pytest.approx(1, abs=0.1)
