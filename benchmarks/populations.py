"""Simulated linkages with their truth, for the accuracy figures and the tests."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.labelled import Labelled
from linkcorr.common.checks import Array
from linkcorr.linkage.simulated import RISK_RATIO as RISK_RATIO
from linkcorr.linkage.simulated import cohort_files, key_as_written, survey_files, uneven
from linkcorr.linkage.simulated import population as population

HAZARD_RATIO, YEARS_FOLLOWED = 2.0, 10


def survey_and_register(people: pd.DataFrame, size: int, rng: np.random.Generator) -> Labelled:
    """The two files of `survey_files`, joined on the exact key."""
    survey, register = survey_files(people, size, rng)
    tables = ((["sex", "education"], "job"), ("education", "job"))
    return joined(survey, register, tables, rng)


def cohort_and_deaths(size: int, rng: np.random.Generator, **design: Any) -> Labelled:
    """The two files of `cohort_files`, which takes ``design``, joined on the exact key."""
    cohort, deaths = cohort_files(size, rng, **design)
    return joined(cohort, deaths, (), rng)


def followed_cohort(size: int, rng: np.random.Generator) -> Labelled:
    """A cohort, and the times of death among it and as many others, joined on a name and a decade.

    The old smoke more and die sooner, so the hazard ratio must be adjusted for age.
    """
    age = rng.uniform(40, 85, 2 * size)
    smoker = rng.random(2 * size) < expit((age - 75) / 20)
    death = rng.exponential(1 / (0.01 * np.exp(0.06 * (age - 60)) * HAZARD_RATIO**smoker))
    key = 10 * uneven(2 * size, 2 * size, 0.6, rng) + age // 10
    columns = {
        "entity": np.arange(2 * size),
        "key": key,
        "age": age,
        "smoker": smoker,
        "death": death,
    }
    people = pd.DataFrame(columns)
    deaths = people.loc[death < YEARS_FOLLOWED, ["entity", "key", "death"]]
    return joined(people[:size].drop(columns="death"), deaths, (), rng)


def households(size: int, rng: np.random.Generator, overlap: float = 0.8) -> Labelled:
    """Two surveys of households, scored on name, address, sex and year of birth.

    Members of a household share an address and mostly a surname, and couples are of like age. So
    the fields are not independent, as the scores take them to be, and the wrong pairs are alike
    in ``tenure`` and ``language``.
    """
    homes = round(size / 2.5 * (2 - overlap))
    home = np.repeat(np.arange(homes), 1 + rng.poisson(1.5, homes))
    people = len(home)
    place = np.arange(people) - np.searchsorted(home, home)
    child = place >= 2
    born = rng.integers(1940, 1985, homes)[home] + rng.integers(-2, 3, people)
    born = born + np.where(child, rng.integers(24, 34, people), 0)
    schooling = rng.normal(size=homes)[home] * 0.7 + rng.normal(size=people) * 0.7
    earning = np.where(child, -1, 0.7 * schooling) + 0.7 * rng.normal(size=people)
    frame = pd.DataFrame(
        {
            "entity": np.arange(people),
            "address": home,
            "surname": uneven(homes, homes // 3, 1.2, rng)[home],
            "given": uneven(people, 300, 1.2, rng),
            "sex": np.where(child, rng.integers(2, size=people), place),
            "born": born,
            "education": np.digitize(schooling, [-0.7, 0, 0.7]),
            "income": np.digitize(earning, [-0.8, 0, 0.8]),
            "tenure": rng.choice(3, homes, p=[0.5, 0.3, 0.2])[home],
            "role": np.minimum(place, 2),
        }
    )
    lot = rng.random(homes)[home] * (2 - overlap)
    a, b = _numbered(frame[lot < 1], "a", rng), _numbered(frame[lot > 1 - overlap], "b", rng)
    for field, rate in {"address": 0.25, "surname": 0.15, "given": 0.3, "born": 0.2}.items():
        slipped = rng.random(len(b)) < rate
        b[field] = np.where(slipped, rng.permutation(b[field].to_numpy()), b[field])
    blocks = (["address"], ["surname", "born"], ["surname", "given"], ["given", "born"])
    candidates = pd.concat([_join(a, b, keys) for keys in blocks]).drop_duplicates()
    agreement = {"address": 0.75, "surname": 0.85, "given": 0.7, "born": 0.8, "sex": 0.99}
    weight = np.log2(overlap / len(b)) + _log2_ratio(candidates, a, b, agreement)
    candidates = candidates.assign(match_weight=weight, match_probability=expit(weight * np.log(2)))
    tables = (("education", "income"), ("role", "role"), ("tenure", "tenure"), ("sex", "role"))
    return Labelled(candidates, a, b, tables)


def episodes_and_persons(people: pd.DataFrame, rng: np.random.Generator) -> Labelled:
    """Hospital episodes, several for some people, joined on the exact key to the people."""
    manual = (people.job == "manual").to_numpy()
    episodes = people.loc[people.index.repeat(rng.poisson(0.3 + 0.4 * manual))]
    injury = rng.random(len(episodes)) < np.where(episodes.job == "manual", 0.6, 0.1)
    episodes = episodes[["entity"]].assign(
        cause=np.where(injury, "injury", "illness"),
        key=key_as_written(episodes, rng),
    )
    persons = people[["entity", "job", "key"]]
    return replace(joined(episodes, persons, (("cause", "job"),), rng), many="b")


def _numbered(file: pd.DataFrame, name: str, rng: np.random.Generator) -> pd.DataFrame:
    """The file in random order, with ids that do not betray the entities."""
    return file.iloc[rng.permutation(len(file))].reset_index(drop=True).rename_axis(name)


def _join(a: pd.DataFrame, b: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return a[keys].reset_index().merge(b[keys].reset_index(), on=keys)[["a", "b"]]


def joined(a: pd.DataFrame, b: pd.DataFrame, tables: tuple, rng: np.random.Generator) -> Labelled:
    """Two files with an ``entity``, shuffled and joined on their exact ``key``."""
    a, b = _numbered(a, "a", rng), _numbered(b, "b", rng)
    return Labelled(_join(a, b, ["key"]), a, b, tables)


def _log2_ratio(
    candidates: pd.DataFrame, a: pd.DataFrame, b: pd.DataFrame, agreement: dict[str, float]
) -> Array:
    """Fellegi and Sunter's weight, adjusted for the frequency of each value."""
    weight = np.zeros(len(candidates))
    for field, m in agreement.items():
        left, right = a[field].to_numpy()[candidates.a], b[field].to_numpy()[candidates.b]
        frequency = np.bincount(b[field]) / len(b)
        u = (frequency**2).sum()
        weight += np.log2(np.where(left == right, m / frequency[right], (1 - m) / (1 - u)))
    return weight
