"""The simulation study of Dasylva and Goussanou (2020, section 7)."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.neighbours.estimators import blakely_salmond, fellegi_sunter, neighbour_model
from linkcorr.studies.registers import Reading, Registers, Scenario
from linkcorr.studies.tasks import Advance, run_all

MEASURES = ("FNR", "FPR", "PPV")
ESTIMATORS = ("blakely_salmond", "neighbour", "fellegi_sunter")

_BATCH = 1000


@dataclass(frozen=True)
class NeighbourDesign:
    """The parameters of the study, checked. The paper gives no seed; the rest are its own."""

    repetitions: int = 1000
    seed: int = 2020
    scenarios: Sequence[int] = (1, 2, 3, 4)
    G: int = 2
    reading: Reading = "inferred"

    def __post_init__(self) -> None:
        listed = checks.several("scenarios", self.scenarios)
        checked = {
            "repetitions": checks.whole("repetitions", self.repetitions, 2, limits.REPETITIONS),
            "seed": checks.whole("seed", self.seed),
            "scenarios": tuple(sorted({checks.whole("scenarios", t, 1, 4) for t in listed})),
            "G": checks.whole("G", self.G, 1, limits.CLASSES),
            "reading": checks.choice("reading", self.reading, get_args(Reading)),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def truth(self) -> Array:
        """The expected rates, indexed [measure, scenario]."""
        return np.array([Scenario.number(t, self.reading).rates for t in self.scenarios]).T

    def draw(self, start: int = 0) -> Registers:
        """The batch of repetitions from ``start``, of one scenario after another."""
        size = min(_BATCH, self.repetitions - start)
        parts = [
            Scenario.number(t, self.reading).draw(
                size, np.random.default_rng([self.seed, t, start])
            )
            for t in self.scenarios
        ]
        return Registers(np.vstack([x.a for x in parts]), np.vstack([x.b for x in parts]))


@dataclass(frozen=True, eq=False)
class NeighbourStudy:
    """The result of `run_neighbour_study`.

    ``estimates`` is indexed [estimator, measure, scenario, repetition], and ``realised``, the rates
    that the repetitions really had, likewise without the estimator.
    """

    design: NeighbourDesign
    estimates: Array = field(repr=False)
    realised: Array = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        """Table 2: each mean squared error with its Monte Carlo standard error."""
        squares = (self.estimates - self.design.truth[..., None]).swapaxes(0, 1) ** 2
        index = pd.MultiIndex.from_product(
            [MEASURES, ESTIMATORS, self.design.scenarios],
            names=["measure", "estimator", "scenario"],
        )
        by_repetition = pd.DataFrame(squares.reshape(len(index), -1), index)
        columns = {"mse": by_repetition.mean(axis=1), "se": by_repetition.sem(axis=1)}
        return pd.DataFrame(columns).reset_index()


def _batch(design: NeighbourDesign, start: int, advance: Advance) -> Array:
    registers = design.draw(start)
    histograms = registers.histograms
    rates = [
        blakely_salmond(histograms),
        neighbour_model(histograms, design.G),
        fellegi_sunter(registers.patterns),
        registers.realised,
    ]
    advance(1)
    return np.reshape(rates, (len(rates), len(MEASURES), len(design.scenarios), -1))


def run_neighbour_study(
    *,
    repetitions: int = NeighbourDesign.repetitions,
    seed: int = NeighbourDesign.seed,
    scenarios: Sequence[int] = NeighbourDesign.scenarios,
    G: int = NeighbourDesign.G,
    reading: Reading = "inferred",
    executor: Executor | None = None,
    progress: bool = True,
) -> NeighbourStudy:
    """Estimate the error rates of simulated linkages of 129 records with all three estimators.

    ``reading`` is "printed" for the scenarios as the paper prints them, with the step (2t - 1)/7,
    or "inferred" for (2t - 2)/7, which fits its table. An ``executor`` gets one task for each
    1,000 repetitions, and gives the same results. Errors are taken against the expected rates.

    >>> run_neighbour_study(repetitions=20, scenarios=[4]).to_frame().shape
    (9, 5)
    """
    design = NeighbourDesign(repetitions, seed, scenarios, G, reading)
    starts = range(0, design.repetitions, _BATCH)
    rates = np.concatenate(run_all(partial(_batch, design), starts, executor, progress), axis=-1)
    return NeighbourStudy(design, rates[:-1], rates[-1])
