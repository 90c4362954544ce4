import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import linkcorr as lc
from linkcorr.matching.calibration import Calibration, Classes


def people(size, seed=0, keys=3, overlap=1.0):
    """Two files on an exact key that some people share. A person has the same id in both."""
    rng = np.random.default_rng(seed)
    key, wrong = rng.integers(keys * size, size=(2, size))
    age, smoker, woman = rng.uniform(20, 80, size), rng.random(size) < 0.3, rng.random(size) < 0.5
    school = rng.integers(3, size=size)
    columns = {
        "age": age,
        "smoker": np.where(smoker, "yes", "no"),
        "sex": np.where(woman, "f", "m"),
        "school": np.array(["basic", "middle", "higher"])[school],
        "born": pd.Timestamp("2020-01-01") - pd.to_timedelta(np.round(365 * age), "D"),
        "w": rng.choice([10.0, 30.0], size),
        "town": rng.integers(40, size=size),
    }
    a = pd.DataFrame({"key": key, **columns}).rename_axis("a")
    columns = {
        "key": np.where(rng.random(size) < 0.08, wrong, key),
        "cost": 0.05 * age + 1.5 * smoker + rng.standard_t(5, size),
        "job": np.where(rng.random(size) < 0.7, school, rng.integers(3, size=size)),
        "either": (smoker != woman) == (rng.random(size) < 0.9),  # follows neither alone
        "retired": (age > 65) == (rng.random(size) < 0.95),
        "sex": a.sex,
    }
    b = pd.DataFrame(columns).rename_axis("b")
    b = b[rng.random(size) < overlap]
    return a.reset_index().merge(b.reset_index(), on="key")[["a", "b"]], a, b


class Linkage:
    def __init__(self, *args, **kwargs):
        self.ids, self.a, self.b = people(*args, **kwargs)
        self.matches = lc.Pairs(self.ids, self.a, self.b).calibrate()
        found = self.ids.a[self.ids.a == self.ids.b]
        self.truth = self.a.loc[found].join(self.b.drop(columns=["key", "sex"]))


@pytest.fixture(scope="session")
def linkage_of():
    return Linkage


@pytest.fixture(scope="session")
def linkage():
    return Linkage(6000, keys=2)


@pytest.fixture(scope="session")
def partial():
    """Six records of file a in ten have a match."""
    return Linkage(6000, keys=3, overlap=0.6)


@pytest.fixture(scope="session")
def certain():
    """Record i of a and record i of b are a match, for sure or with the probability w[i]."""

    def matches(a, b, w=1 - 1e-14):
        places, w = np.arange(len(b)), np.broadcast_to(w, len(b))
        pairs = lc.Pairs(pd.MultiIndex.from_arrays([places, places]), a, b)
        classes = {"a": Classes.single(len(a)), "b": Classes.single(len(b))}
        graph = pairs._calibrator(None).graph
        calibration = Calibration(graph, classes, logit(w), w, (), "a test", scored=False)
        return lc.Matches(pairs, calibration, places[w > 0.5], "the likely pairs")

    return matches
