"""Simulated linkages with their truth, for the accuracy figures and the tests."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from benchmarks.labelled import Labelled
from linkcorr.common.checks import Array

EDUCATION = np.array(["basic", "middle", "higher"])
JOBS = np.array(["manual", "service", "office", "professional", "none"])
AGES = np.array(["40-54", "55-69", "70-84"])
KEY_ERRORS = 0.08
RISK_RATIO = 2.5
"""Of death, for the exposed against the unexposed of the same age, in `cohort_and_deaths`."""

_JOB_BY_EDUCATION = np.array(
    [[2.0, 1.2, 0, -1.5, 1.0], [1.0, 1.0, 1.2, 0, 0], [-1.0, 0, 1.2, 2.2, -0.5]]
)
_JOB_OF_WOMEN = np.array([-1.2, 0.6, 0.5, 0, 0.4])


def population(size: int, rng: np.random.Generator, regions: int = 4) -> pd.DataFrame:
    """People whose job depends on their sex and education, with a key that includes sex.

    ``wrong_key`` is what a slip would make of the key.
    """
    woman = rng.random(size) < 0.5
    education = rng.choice(3, size, p=[0.35, 0.45, 0.2])
    chances = softmax(_JOB_BY_EDUCATION[education] + np.outer(woman, _JOB_OF_WOMEN), axis=1)
    key, wrong_key = 2 * _uneven(2 * size, size, spread=0.6, rng=rng).reshape(2, size) + woman
    columns = {
        "sex": np.where(woman, "f", "m"),
        "education": EDUCATION[education],
        "job": JOBS[_draw(chances, rng)],
        "region": rng.integers(regions, size=size),
        "key": key,
        "wrong_key": wrong_key,
    }
    return pd.DataFrame(columns).rename_axis("entity").reset_index()


def survey_and_register(people: pd.DataFrame, size: int, rng: np.random.Generator) -> Labelled:
    """A sample with unequal chances, joined on the exact key to a register of all the people.

    The higher educated are four times as likely to be drawn as the others, and women half as
    likely again as men. So the survey's mix of jobs is not the register's.
    """
    rate = np.where(people.education == "higher", 4, 1) * np.where(people.sex == "f", 1.5, 1)
    chance = size * rate / rate.sum()
    drawn = rng.random(len(people)) < chance
    survey = people.loc[drawn, ["entity", "sex", "education", "region"]].assign(
        key=_key_as_written(people[drawn], rng), w=1 / chance[drawn]
    )
    register = people[["entity", "job", "region", "key"]]
    tables = ((["sex", "education"], "job"), ("education", "job"))
    return _joined(survey, register, tables, rng)


def cohort_and_deaths(
    size: int,
    rng: np.random.Generator,
    *,
    outsiders: float = 1.0,
    names: int = 30,
    spread: float = 0.6,
    risk_ratio: float = RISK_RATIO,
) -> Labelled:
    """A cohort, joined on name and age to the deaths among it and among other people.

    The old are more often exposed and more often die, so the ratio must be adjusted for age. There
    are ``outsiders`` other people for each member, and a name for each ``1 / names`` of them all.
    """
    everyone = round(size * (1 + outsiders))
    age = rng.choice(3, everyone, p=[0.45, 0.35, 0.2])
    exposed = rng.random(everyone) < np.array([0.2, 0.3, 0.45])[age]
    risk = np.array([0.03, 0.08, 0.2])[age] * np.where(exposed, risk_ratio, 1)
    columns = {
        "age": AGES[age],
        "exposure": np.where(exposed, "yes", "no"),
        "key": 3 * _uneven(everyone, names * everyone // 20, spread, rng) + age,
    }
    people = pd.DataFrame(columns).rename_axis("entity").reset_index()
    deaths = people.loc[rng.random(everyone) < risk, ["entity", "key"]]
    return _joined(people[:size], deaths, (), rng)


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
            "surname": _uneven(homes, homes // 3, 1.2, rng)[home],
            "given": _uneven(people, 300, 1.2, rng),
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
        key=_key_as_written(episodes, rng),
    )
    persons = people[["entity", "job", "key"]]
    return replace(_joined(episodes, persons, (("cause", "job"),), rng), many="b")


def _key_as_written(people: pd.DataFrame, rng: np.random.Generator) -> Array:
    return np.where(rng.random(len(people)) < KEY_ERRORS, people.wrong_key, people.key)


def _draw(chances: Array, rng: np.random.Generator) -> Array:
    """One category for each row of chances."""
    return np.asarray((rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1))


def _uneven(size: int, values: int, spread: float, rng: np.random.Generator) -> Array:
    """Draws from values whose frequencies are lognormal, as those of names are."""
    frequency = rng.lognormal(0, spread, values)
    return rng.permutation(
        np.repeat(np.arange(values), rng.multinomial(size, frequency / frequency.sum()))
    )


def _numbered(file: pd.DataFrame, name: str, rng: np.random.Generator) -> pd.DataFrame:
    """The file in random order, with ids that do not betray the entities."""
    return file.iloc[rng.permutation(len(file))].reset_index(drop=True).rename_axis(name)


def _join(a: pd.DataFrame, b: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    return a[keys].reset_index().merge(b[keys].reset_index(), on=keys)[["a", "b"]]


def _joined(a: pd.DataFrame, b: pd.DataFrame, tables: tuple, rng: np.random.Generator) -> Labelled:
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
