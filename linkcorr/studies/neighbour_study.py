"""The simulation study of Dasylva and Goussanou (2020, section 7)."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.neighbours.estimators import (
    blakely_salmond,
    fellegi_sunter,
    fellegi_sunter_by_moments,
    neighbour_rates,
)
from linkcorr.results.display import Displayed, Summary, Table
from linkcorr.studies.registers import N, Reading, Registers, Scenario
from linkcorr.studies.tasks import Advance, run_all

MEASURES = ("FNR", "FPR", "PPV")
ESTIMATORS = ("blakely_salmond", "neighbour", "fellegi_sunter")
USUAL_EM = "fellegi_sunter, usual EM"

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

    @property
    def batches(self) -> range:
        """The first repetition of each batch. A batch has seeds of its own."""
        return range(0, self.repetitions, _BATCH)

    def draw(self, start: int = 0) -> Registers:
        """The batch of repetitions from ``start``, of one scenario after another."""
        size = min(_BATCH, self.repetitions - start)
        drawn = []
        for t in self.scenarios:
            rng = np.random.default_rng([self.seed, t, start])
            drawn.append(Scenario.number(t, self.reading).draw(size, rng))
        return Registers(np.vstack([x.a for x in drawn]), np.vstack([x.b for x in drawn]))


@dataclass(frozen=True, eq=False, repr=False)
class NeighbourStudy(Displayed):
    """The result of `run_neighbour_study`.

    ``estimates`` is indexed [estimator, measure, scenario, repetition].
    """

    design: NeighbourDesign
    estimates: Array
    estimators: tuple[str, ...] = ESTIMATORS

    def to_frame(self) -> pd.DataFrame:
        """Table 2: each mean squared error (``mse``) with its Monte Carlo standard error."""
        errors = self.estimates - self.design.truth[..., None]
        index = pd.MultiIndex.from_product(
            [MEASURES, self.estimators, self.design.scenarios],
            names=["measure", "estimator", "scenario"],
        )
        squares = pd.DataFrame(errors.swapaxes(0, 1).reshape(len(index), -1) ** 2, index)
        return pd.DataFrame({"mse": squares.mean(axis=1), "se": squares.sem(axis=1)}).reset_index()

    def by_scenario(self) -> pd.DataFrame:
        """The same as text, with a column for each scenario and the standard errors in brackets."""
        frame = self.to_frame().set_index(["measure", "estimator", "scenario"])
        text = frame.mse.map("{:.2e}".format) + " (" + frame.se.map("{:.1e}".format) + ")"
        return text.unstack(sort=False).add_prefix("scenario ")

    def summary(self) -> Summary:
        """The mean squared errors, in words and a table."""
        return Summary.of(
            f"Neighbour study, {self.design.repetitions:,} repetitions",
            "Mean squared errors, with Monte Carlo standard errors in brackets.",
            Table(self.by_scenario()),
        )

    def usual_em(self, *, progress: bool = True) -> "NeighbourStudy":
        """The same draws, with Fellegi-Sunter fitted by the usual EM as their only estimator."""
        task = partial(_usual_em_batch, self.design)
        batches = run_all(task, self.design.batches, None, progress, "Fellegi-Sunter by EM")
        return NeighbourStudy(self.design, np.concatenate(batches, axis=-1), (USUAL_EM,))


def _batch(design: NeighbourDesign, start: int, advance: Advance) -> Array:
    registers = design.draw(start)
    histograms = registers.histograms
    rates = [
        blakely_salmond(histograms),
        neighbour_rates(histograms.T.copy(), design.G, advance),  # nearly all of the time
        fellegi_sunter_by_moments(registers.agreement_across, registers.agreement_within, N),
    ]
    return np.reshape(rates, (len(rates), len(MEASURES), len(design.scenarios), -1))


def _usual_em_batch(design: NeighbourDesign, start: int, advance: Advance) -> Array:
    rates = fellegi_sunter(design.draw(start).patterns)
    advance(1)
    return np.reshape(rates, (1, len(MEASURES), len(design.scenarios), -1))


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
    """Estimate the error rates of simulated linkages of 129 records with three estimators.

    This is the study of Dasylva and Goussanou (2020, section 7). Errors are taken against the
    expected rates. The paper does not spell out its Fellegi-Sunter estimator. Here it is fitted by
    moments, with u taken within the files, which is an inference from the paper's Table 2.

    Parameters
    ----------
    repetitions, seed
        Linkages in each scenario, and the seed of NumPy's generator.
    scenarios
        Which of the paper's scenarios 1 to 4 to run.
    G
        The classes of the neighbour model.
    reading
        "printed" for the scenarios as the paper prints them, with the step (2t - 1)/7, or
        "inferred" for (2t - 2)/7, which fits its table.
    executor
        Any ``concurrent.futures`` executor, which gets one task for each 1,000 repetitions.
        Results are the same.
    progress
        Show progress once a run has lasted five seconds.

    Returns
    -------
    NeighbourStudy
        Every estimate. Its ``to_frame()`` has the layout of the paper's Table 2.

    Examples
    --------
    >>> run_neighbour_study(repetitions=20, scenarios=[4]).to_frame().shape
    (9, 5)
    """
    design = NeighbourDesign(repetitions, seed, scenarios, G, reading)
    task = partial(_batch, design)
    batches = run_all(task, design.batches, executor, progress, "neighbour study")
    return NeighbourStudy(design, np.concatenate(batches, axis=-1))
