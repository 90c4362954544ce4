"""The simulation study of the thesis (section 4), draw for draw."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.studies.design import KINDS, Design
from linkcorr.studies.outcomes import Outcomes, outcomes
from linkcorr.studies.tasks import run_all
from linkcorr.tables.estimators import THESIS_METHODS
from linkcorr.tables.model import cramers_v, ratio

Formulas = Literal["published", "corrected"]
MEASURES = ("percent_naive_better", "total_relative_rmse")


def total_relative_rmse(rmse: Array, naive_rmse: Array) -> Array:
    """(RMSE - naive RMSE) / naive RMSE, summed over the cells that wrong links can change."""
    return ratio(rmse - naive_rmse, naive_rmse).sum(axis=(-2, -1))


@dataclass(frozen=True, eq=False)
class Study:
    """The result of `run_study`.

    ``tables`` holds the true tables, indexed [kind, table, row, column]. `bias`, `variance`,
    `rmse` and `naive_better` are indexed [q, method, kind, table, row, column], with the methods
    in the order of `methods`.
    """

    design: Design
    formulas: Formulas
    exact: bool
    tables: Array = field(repr=False)
    _outcomes: list[Outcomes] = field(repr=False)

    methods = THESIS_METHODS

    def with_formulas(self, formulas: Formulas) -> Self:
        """The same draws under the published or the corrected formulas."""
        return replace(self, formulas=checks.choice("formulas", formulas, get_args(Formulas)))

    @cached_property
    def _measures(self) -> Array:
        by_q = [part.measures(published=self.formulas == "published") for part in self._outcomes]
        return np.stack(by_q, axis=1).reshape(3, len(by_q), len(self.methods), *self.tables.shape)

    @property
    def bias(self) -> Array:
        """The mean error of each cell."""
        return self._measures[0]

    @property
    def rmse(self) -> Array:
        """The root mean squared error of each cell."""
        return np.sqrt(self._measures[1])

    @property
    def variance(self) -> Array:
        """The variance of each cell's estimate, with n_sim in the denominator."""
        return np.maximum(self._measures[1] - self.bias**2, 0)

    @property
    def naive_better(self) -> Array:
        """The percentage of replicates in which the observed count is closer to the truth."""
        return 100 * self._measures[2]

    def to_frame(self) -> pd.DataFrame:
        """The mean and standard deviation over tables of both measures, as in Tables E.11-E.14."""
        percent = self.naive_better.mean(axis=(-2, -1))
        relative = total_relative_rmse(self.rmse, self.rmse[:, :1])
        values = np.stack([percent, relative])[:, :, 1:].transpose(3, 0, 2, 1, 4)
        index = pd.MultiIndex.from_product(
            [KINDS, MEASURES, self.methods[1:], self.design.q],
            names=["attributes", "measure", "method", "q"],
        )
        by_table = pd.DataFrame(values.reshape(len(index), -1), index)
        return pd.DataFrame(
            {"mean": by_table.mean(axis=1), "sd": by_table.std(axis=1)}
        ).reset_index()

    def cell_frame(self) -> pd.DataFrame:
        """Bias, variance and RMSE, one row for each cell of each table, method and q."""
        index = pd.MultiIndex.from_product(
            [self.design.q, self.methods, KINDS, *(range(1, k + 1) for k in self.tables.shape[1:])],
            names=["q", "method", "attributes", "table", "row", "col"],
        )
        columns = {
            "truth": np.broadcast_to(self.tables, self.bias.shape),
            "bias": self.bias,
            "variance": self.variance,
            "rmse": self.rmse,
            "percent_naive_better": self.naive_better,
        }
        return pd.DataFrame({k: x.ravel() for k, x in columns.items()}, index).reset_index()

    def cramers_v(self) -> pd.DataFrame:
        """The mean, least and greatest Cramer's V of the true tables (section 4.1)."""
        by_table = pd.DataFrame(cramers_v(self.tables), index=pd.Index(KINDS, name="attributes"))
        return by_table.agg(["mean", "min", "max"], axis=1)


def run_study(
    *,
    n: int = Design.n,
    n_tab: int = Design.n_tab,
    n_sim: int = Design.n_sim,
    n_cat1: int = Design.n_cat1,
    n_cat2: int = Design.n_cat2,
    seed: int = Design.seed,
    q: Sequence[float] = Design.q,
    replicate_seeds: Sequence[int] | None = None,
    window: int | None = Design.window,
    formulas: Formulas = "published",
    exact: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
) -> Study:
    """Run all 21 estimators on tables with simulated linkage errors. The defaults are the thesis's.

    Parameters
    ----------
    n, n_tab, n_sim, n_cat1, n_cat2
        Records in a table, tables of each kind, replicates, rows and columns.
    seed, replicate_seeds
        R's seeds for the tables, and for the errors at each q (1, 2, ... by default).
    q
        The probabilities of a correct link.
    window
        The limit on |t - t*| in the posterior means. The thesis's 19 suits n = 300; None lifts it.
    formulas
        "published" for (A.33) and the weights of (29) as the thesis computed them, or "corrected".
    exact
        Take the distribution of t* from the chain, with no Monte Carlo error; n_sim plays no part.
    executor
        Any ``concurrent.futures`` executor, which gets one task for each q. Results are the same.
    progress
        Show progress once a run has lasted five seconds.

    >>> study = run_study(n_sim=100, q=[0.8])
    >>> study.tables[0, 0, 0]   # the first row of Table 3
    array([4., 3., 1., 0., 0.])
    >>> list(study.to_frame().columns)
    ['attributes', 'measure', 'method', 'q', 'mean', 'sd']
    """
    design = Design(n, n_tab, n_sim, n_cat1, n_cat2, seed, q, replicate_seeds, window)
    checks.choice("formulas", formulas, get_args(Formulas))
    files = design.draw_files()
    task = partial(outcomes, design, files, checks.flag("exact", exact))
    return Study(
        design, formulas, exact, files.tables, run_all(task, design.runs, executor, progress)
    )
