"""Simulated people, and files of them with an imperfect key to link on.

They serve the examples, the tests and the accuracy figures. The column ``entity`` numbers the
people, so it gives the true matches.
"""

import numpy as np
import pandas as pd
from scipy.special import softmax

from linkcorr.common.checks import Array

EDUCATION = np.array(["basic", "middle", "higher"])
JOBS = np.array(["manual", "service", "office", "professional", "none"])
AGES = np.array(["40-54", "55-69", "70-84"])
KEY_ERRORS = 0.08
RISK_RATIO = 2.5
"""Of death, for the exposed against the unexposed of the same age, in `cohort_files`."""
HAZARD_RATIO = 2.0
"""The same in `follow_up_files`."""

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
    key, wrong_key = 2 * uneven(2 * size, size, spread=0.6, rng=rng).reshape(2, size) + woman
    columns = {
        "sex": np.where(woman, "f", "m"),
        "education": EDUCATION[education],
        "job": JOBS[_draw(chances, rng)],
        "region": rng.integers(regions, size=size),
        "key": key,
        "wrong_key": wrong_key,
    }
    return pd.DataFrame(columns).rename_axis("entity").reset_index()


def survey_files(
    people: pd.DataFrame, size: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A sample with unequal chances and the weights ``w``, and a register of all the people.

    The higher educated are four times as likely to be drawn as the others, and women half as
    likely again as men. So the survey's mix of jobs is not the register's.
    """
    rate = np.where(people.education == "higher", 4, 1) * np.where(people.sex == "f", 1.5, 1)
    chance = size * rate / rate.sum()
    drawn = rng.random(len(people)) < chance
    survey = people.loc[drawn, ["entity", "sex", "education", "region"]].assign(
        key=key_as_written(people[drawn], rng), w=1 / chance[drawn]
    )
    return survey, people[["entity", "job", "region", "key"]]


def cohort_files(
    size: int,
    rng: np.random.Generator,
    *,
    outsiders: float = 1.0,
    names: int = 30,
    spread: float = 0.6,
    risk_ratio: float = RISK_RATIO,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A cohort, and the deaths among it and among other people. The key is a name and an age.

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
        "key": 3 * uneven(everyone, names * everyone // 20, spread, rng) + age,
    }
    people = pd.DataFrame(columns).rename_axis("entity").reset_index()
    deaths = people.loc[rng.random(everyone) < risk, ["entity", "key"]]
    return people[:size], deaths


def follow_up_files(size: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A cohort with a year of ``entry``, and the ``death`` of its members and of as many others.

    People enter from 2000 to 2005, and the register ends in 2020. The hazard is constant in time,
    and rises by 7% for each year of age at entry. The old are more often exposed.
    """
    everyone = 2 * size
    age, entry = rng.uniform(40, 80, everyone).round(1), rng.uniform(2000, 2005, everyone).round(2)
    exposed = rng.random(everyone) < age / 200
    hazard = 0.008 * 1.07 ** (age - 60) * np.where(exposed, HAZARD_RATIO, 1)
    columns = {
        "age": age,
        "exposure": np.where(exposed, "yes", "no"),
        "entry": entry,
        "key": uneven(everyone, 4 * everyone, 0.6, rng),
    }
    people = pd.DataFrame(columns).rename_axis("entity").reset_index()
    deaths = people[["entity", "key"]].assign(death=entry + rng.exponential(1 / hazard))
    return people[:size], deaths[deaths.death < 2020]


def key_as_written(people: pd.DataFrame, rng: np.random.Generator) -> Array:
    """Each person's key, or now and then the wrong one."""
    return np.where(rng.random(len(people)) < KEY_ERRORS, people.wrong_key, people.key)


def _draw(chances: Array, rng: np.random.Generator) -> Array:
    """One category for each row of chances."""
    return np.asarray((rng.random((len(chances), 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1))


def uneven(size: int, values: int, spread: float, rng: np.random.Generator) -> Array:
    """Draws from values whose frequencies are lognormal, as those of names are."""
    frequency = rng.lognormal(0, spread, values)
    return rng.permutation(
        np.repeat(np.arange(values), rng.multinomial(size, frequency / frequency.sum()))
    )
