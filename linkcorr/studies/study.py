"""A simulation study: true tables, random linkage errors, estimators (thesis, section 4)."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.studies.design import Design, Window
from linkcorr.studies.engine import Experiment, Scores
from linkcorr.studies.methods import Methods, checked_methods, estimators_of
from linkcorr.studies.outcomes import LOSSES
from linkcorr.studies.tasks import run_all
from linkcorr.tables.model import cramers_v, ratio

Formulas = Literal["published", "corrected"]
MEASURES = ("percent_naive_better", "total_relative_rmse")


def total_relative_rmse(rmse: Array, naive_rmse: Array) -> Array:
    """(RMSE - naive RMSE) / naive RMSE, summed over the cells that wrong links can change."""
    return np.nansum(ratio(rmse - naive_rmse, naive_rmse), axis=(-2, -1))


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The result of `run_study`.

    `tables` holds the true tables, indexed [kind, table, row, column]. `bias`, `variance`, `rmse`,
    `naive_better` and `tied` are indexed [q, method, kind, table, row, column], in the order of
    ``design.q``, `methods` and `kinds`. Where tables differ in shape or number, the arrays are
    padded with NaN.
    """

    _experiment: Experiment
    _scores: list[list[Scores]] = field(repr=False)  # for each q, for each of the files

    @property
    def design(self) -> Design:
        """The parameters of the study."""
        return self._experiment.design

    @property
    def formulas(self) -> Formulas:
        """Whether (A.33) and the weights of (29) are as published or corrected."""
        return "published" if self._experiment.published else "corrected"

    @property
    def exact(self) -> bool:
        """Whether the measures are free of Monte Carlo error."""
        return self._experiment.exact

    @property
    def methods(self) -> tuple[str, ...]:
        """The labels of the methods. The first is "naive", the observed table."""
        return tuple(self._experiment.methods)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of the kinds of table, which the frames give as ``attributes``."""
        return self.design.kinds

    def with_formulas(self, formulas: Formulas) -> Self:
        """The same draws under the published or the corrected formulas."""
        checks.choice("formulas", formulas, get_args(Formulas))
        experiment = replace(self._experiment, published=formulas == "published")
        estimators = [experiment.estimators(files) for files in experiment.files]
        scores = [list(map(Scores.rescored, at_q, estimators)) for at_q in self._scores]
        return type(self)(experiment, scores)

    @cached_property
    def tables(self) -> Array:
        """The true tables."""
        all_files = self._experiment.files
        shape = np.max([[axis.stop for axis in files.place] for files in all_files], axis=0)
        tables = np.full(shape, np.nan)
        for files in all_files:
            tables[files.place] = files.tables
        return tables

    def _mean(self, loss: str) -> Array:
        """The mean of one of the `LOSSES` over the replicates."""
        means = np.full((len(self.design.q), len(self.methods), *self.tables.shape), np.nan)
        for means_at_q, scores_at_q in zip(means, self._scores, strict=True):
            for files, scores in zip(self._experiment.files, scores_at_q, strict=True):
                means_at_q[:, *files.place] = scores.means[:, LOSSES.index(loss)]
        return means

    @property
    def bias(self) -> Array:
        """The mean error of each cell."""
        return self._mean("error")

    @property
    def rmse(self) -> Array:
        """The root mean squared error of each cell."""
        return np.sqrt(self._mean("squared error"))

    @property
    def variance(self) -> Array:
        """The variance of each cell's estimate, with n_sim in the denominator."""
        return np.maximum(self._mean("squared error") - self.bias**2, 0)

    @property
    def naive_better(self) -> Array:
        """The percentage of replicates in which the observed count is closer to the truth."""
        return 100 * self._mean("naive is closer")

    @property
    def tied(self) -> Array:
        """The percentage of replicates in which the observed count is just as close."""
        return 100 * self._mean("tied with naive")

    @property
    def relative_mse(self) -> Array:
        """The squared error summed over cells and tables, over naive's, indexed [q, method, kind].

        NaN where naive makes no error and the method does, as at q = 1 with a lower q assumed.
        """
        squares = np.nansum(self._mean("squared error"), axis=(-3, -2, -1))
        return ratio(squares, squares[:, :1], np.where(squares == 0, 1, np.nan))

    def to_frame(self) -> pd.DataFrame:
        """The mean and standard deviation over tables of both measures, as in Tables E.11-E.14.

        One row for each kind of table (``attributes``), measure, method other than naive, and q.
        ``sd`` is NaN for a kind with one table.
        """
        cells = np.isfinite(self.tables).sum(axis=(-2, -1))
        percent = ratio(np.nansum(self.naive_better, axis=(-2, -1)), cells)
        rmse = self.rmse
        relative = total_relative_rmse(rmse, rmse[:, :1])
        values = np.where(
            cells > 0, [percent, relative], np.nan
        )  # [measure, q, method, kind, table]
        index = pd.MultiIndex.from_product(
            [self.kinds, MEASURES, self.methods[1:], self.design.q],
            names=["attributes", "measure", "method", "q"],
        )
        in_order = values[:, :, 1:].transpose(3, 0, 2, 1, 4)
        by_table = pd.DataFrame(in_order.reshape(len(index), cells.shape[1]), index)
        columns = {"mean": by_table.mean(axis=1), "sd": by_table.std(axis=1)}
        return pd.DataFrame(columns).reset_index()

    def cell_frame(self) -> pd.DataFrame:
        """Bias, variance and RMSE, one row for each cell of each table, method and q."""
        numbers = [range(1, size + 1) for size in self.tables.shape[1:]]
        index = pd.MultiIndex.from_product(
            [self.design.q, self.methods, self.kinds, *numbers],
            names=["q", "method", "attributes", "table", "row", "col"],
        )
        columns = {
            "truth": np.broadcast_to(self.tables, self.bias.shape),
            "bias": self.bias,
            "variance": self.variance,
            "rmse": self.rmse,
            "percent_naive_better": self.naive_better,
        }
        frame = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
        return frame.dropna(subset="truth").reset_index()

    def cramers_v(self) -> pd.DataFrame:
        """The mean, least and greatest Cramer's V of the true tables (section 4.1)."""
        values = np.full(self.tables.shape[:2], np.nan)
        for files in self._experiment.files:
            values[files.place[:2]] = cramers_v(files.tables)
        by_table = pd.DataFrame(values, index=pd.Index(self.kinds, name="attributes"))
        return by_table.agg(["mean", "min", "max"], axis=1)


def run_study(
    *,
    tables: Mapping[str, ArrayLike] | None = None,
    q: float | Sequence[float] = Design.q,
    q_assumed: float | Sequence[float] | None = None,
    methods: Methods | None = None,
    n: int = Design.n,
    n_tab: int = Design.n_tab,
    n_sim: int = Design.n_sim,
    n_cat1: int = Design.n_cat1,
    n_cat2: int = Design.n_cat2,
    seed: int = Design.seed,
    replicate_seeds: Sequence[int] | None = None,
    window: Window = "auto",
    formulas: Formulas = "published",
    exact: bool = False,
    executor: Executor | None = None,
    progress: bool = True,
) -> Study:
    """Score estimators on true tables with simulated linkage errors, all on the same draws.

    With no arguments this is the study of Eikenhout (2023, section 4), with R's random numbers.
    The errors are a Poisson number of random swaps of records (appendix B).

    Parameters
    ----------
    tables
        Your own true tables: a mapping from a name to a table of counts, or to a list of them.
        By default the thesis's "dependent" and "independent" tables are drawn.
    q
        The probabilities of a correct link with which the errors are drawn.
    q_assumed
        What the estimators are told that q is: one number, or one for each q. By default the truth.
    methods
        A list of names such as "E3" and "adaptive", or a mapping from labels to names and to
        functions. ``f(table, q)`` gets an observed table as an array of floats, and returns its
        estimate. "naive" is always run. By default, the thesis's 21 estimators.
    n, n_tab, n_cat1, n_cat2
        For drawn tables: records in a table, tables of each kind, rows and columns.
    n_sim
        Replicates at each q.
    seed, replicate_seeds
        R's seeds for the records, and for the errors at each q (1, 2, ... by default).
    window
        The limit on |t - t*| in the posterior means. "auto" is the thesis's 19 for tables of up
        to 300 records, and None, no limit, for larger ones.
    formulas
        "published" for (A.33) and the weights of (29) as the thesis computed them, or "corrected".
    exact
        Take the distribution of each cell from its chain, with no Monte Carlo error; n_sim plays
        no part. Only for estimators that look at one cell at a time, as the thesis's do.
    executor
        Any ``concurrent.futures`` executor, which gets one task for each q. Results are the same.
    progress
        Show progress once a run has lasted five seconds.

    Returns
    -------
    Study
        The bias, variance and RMSE of each cell, and the thesis's two measures of each table.

    Examples
    --------
    >>> study = run_study(n_sim=100, q=[0.8])
    >>> study.tables[0, 0, 0]   # the first row of Table 3
    array([4., 3., 1., 0., 0.])

    A function of your own beside E3, on your own table:

    >>> def stretch(table, q):
    ...     independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    ...     return independent + (table - independent) / q
    >>> study = run_study(
    ...     tables={"mine": [[90, 30], [45, 135]]},
    ...     q=[0.7],
    ...     methods={"E3": "E3", "stretch": stretch},
    ...     n_sim=500,
    ... )
    >>> study.to_frame().round(2)
      attributes               measure   method    q  mean  sd
    0       mine  percent_naive_better       E3  0.7  0.90 NaN
    1       mine  percent_naive_better  stretch  0.7  9.60 NaN
    2       mine   total_relative_rmse       E3  0.7 -1.46 NaN
    3       mine   total_relative_rmse  stretch  0.7 -2.31 NaN
    """
    design = Design(
        n=n,
        n_tab=n_tab,
        n_sim=n_sim,
        n_cat1=n_cat1,
        n_cat2=n_cat2,
        seed=seed,
        q=checks.several("q", q),
        replicate_seeds=replicate_seeds,
        window=window,
        q_assumed=None if q_assumed is None else checks.several("q_assumed", q_assumed),
        tables=tables,
    )
    labelled = checked_methods(methods)
    published = checks.choice("formulas", formulas, get_args(Formulas)) == "published"
    if checks.flag("exact", exact):
        for label, estimator in zip(labelled, estimators_of(labelled), strict=True):
            if estimator.needs == "tables":
                raise ValueError(
                    f"exact=True knows the distribution of single cells only, and method {label!r} "
                    "needs whole tables; leave out one or the other"
                )
    experiment = Experiment(design, design.all_files(), labelled, published, exact)
    return Study(experiment, run_all(experiment.run, design.runs, executor, progress))
