"""A simulation study: true tables, random linkage errors, estimators (thesis, section 4)."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.loops import one_thread
from linkcorr.results.display import Displayed, Summary
from linkcorr.studies import engine, measures
from linkcorr.studies.design import Design, Formulas, Window
from linkcorr.studies.measures import MEASURES, Measure
from linkcorr.studies.methods import Methods
from linkcorr.studies.outcomes import LOSSES
from linkcorr.studies.summary import summarise
from linkcorr.studies.tasks import run_all
from linkcorr.tables.model import cramers_v

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Study(Displayed):
    """The result of `run_study`. It displays as its `summary`.

    `tables` holds the true tables, indexed [kind, table, row, column]. `bias`, `variance`, `rmse`,
    `naive_better` and `tied` are indexed [q, method, kind, table, row, column], in the order of
    ``design.q``, `methods` and `kinds`. Where tables differ in shape or number, the arrays are
    padded with NaN.

    Examples
    --------
    >>> run_study(n_tab=2, q=[0.9, 0.5], methods=["Q", "E3"], exact=True).by_method().shape
    (8, 11)
    """

    design: Design
    _scores: Sequence[engine.Scores]  # at each q

    @property
    def methods(self) -> tuple[str, ...]:
        """The labels of the methods. The first is "naive", the observed table."""
        return tuple(self.design.methods)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of the kinds of table, which the frames give as ``attributes``."""
        return tuple(self.design.sizes)

    def with_formulas(self, formulas: Formulas) -> Self:
        """The same draws under the published or the corrected formulas."""
        design = replace(self.design, formulas=formulas)
        return type(self)(design, [engine.score(design, x.linkages) for x in self._scores])

    @cached_property
    def tables(self) -> Floats:
        """The true tables."""
        tables = np.full(self.design.shape, np.nan)
        for files, *_ in self._scores[0].linkages:
            tables[*files.place, *map(slice, files.shape)] = files.tables
        return tables

    def _mean(self, loss: str) -> Array:
        """The mean of one of the `LOSSES` over the replicates."""
        return np.stack([scores.of_cells[:, LOSSES.index(loss)] for scores in self._scores])

    @property
    def bias(self) -> Floats:
        """The mean error of each cell."""
        return self._mean("error")

    @property
    def rmse(self) -> Floats:
        """The root mean squared error of each cell."""
        return np.sqrt(self._mean("squared error"))

    @property
    def variance(self) -> Floats:
        """The variance of each cell's estimate, with n_sim in the denominator."""
        return np.maximum(self._mean("squared error") - self.bias**2, 0)

    @property
    def naive_better(self) -> Floats:
        """The percentage of replicates in which the observed count is closer to the truth."""
        return 100 * self._mean("naive is closer")

    @property
    def tied(self) -> Floats:
        """The percentage of replicates in which the observed count is just as close."""
        return 100 * self._mean("tied with naive")

    @property
    def relative_mse(self) -> Floats:
        """The squared error summed over cells and tables, over naive's, indexed [q, method, kind].

        NaN where naive makes no error and the method does, as at q = 1 with a lower q assumed.
        """
        mean, _, _ = self._statistics
        return mean[MEASURES.index("relative_mse")].transpose(2, 1, 0).copy()

    @cached_property
    def _statistics(self) -> Array:
        """The mean over the tables, their sd and the mean's se, each [measure, kind, method, q]."""
        design, terms = self.design, np.stack([scores.of_tables for scores in self._scores])
        terms = terms.transpose(4, 3, 2, 1, 0, 5)  # [kind, sample, measure, method, q, table]
        drawn = {"replicates_drawn": not design.exact, "tables_drawn": design.tables is None}
        by_kind = [
            measures.statistics(of_kind[..., : len(sizes.records)], **drawn)
            for of_kind, sizes in zip(terms, design.sizes.values(), strict=True)
        ]
        return np.stack(by_kind, axis=2)

    def to_frame(self) -> pd.DataFrame:
        """The thesis's two measures, laid out as its Tables E.11 to E.14.

        Returns
        -------
        DataFrame
            One row for each kind of table (``attributes``), measure, method other than naive,
            and q, with the ``mean`` and ``sd`` over tables. ``sd`` is NaN for a single table.
        """
        mean, sd, _ = self._statistics[:, 1:, :, 1:].swapaxes(1, 2)
        axes = {"measure": MEASURES[1:], "method": self.methods[1:], "q": self.design.q}
        return _tidy({"attributes": self.kinds, **axes}, {"mean": mean, "sd": sd})

    def by_method(self) -> pd.DataFrame:
        """All three measures side by side.

        Returns
        -------
        DataFrame
            One row for each kind of table (``attributes``), method other than naive, and q. It has
            `relative_mse`, the mean and sd over tables of the thesis's two measures, and the
            Monte Carlo standard error of each of the three, as in ``relative_mse_se``.
        """
        mean, sd, se = (dict(zip(MEASURES, x, strict=True)) for x in self._statistics[..., 1:, :])
        columns = {"relative_mse": mean["relative_mse"]}
        for measure in MEASURES[1:]:
            columns |= {measure: mean[measure], f"{measure}_sd": sd[measure]}
        columns |= {f"{measure}_se": se[measure] for measure in MEASURES}
        axes = {"attributes": self.kinds, "method": self.methods[1:], "q": self.design.q}
        return _tidy(axes, columns)

    def _by_kind(self, measure: Measure) -> dict[str, tuple[pd.DataFrame, pd.DataFrame]]:
        """For each kind of table, a measure and its se, with the methods down and q across."""
        place = MEASURES.index(checks.choice("measure", measure, MEASURES))
        mean, _, se = self._statistics[:, place, :, 1:]
        axes = pd.Index(self.methods[1:], name="method"), pd.Index(self.design.q, name="q")
        return {
            kind: (pd.DataFrame(mean[i], *axes), pd.DataFrame(se[i], *axes))
            for i, kind in enumerate(self.kinds)
        }

    def summary(self, measure: Measure = "relative_mse") -> Summary:
        """The design in words, and one measure of each method at each q, with its standard error.

        Parameters
        ----------
        measure
            "relative_mse", "percent_naive_better" or "total_relative_rmse". Lower is better.

        Returns
        -------
        str
            Text, which a notebook shows with tables.
        """
        return summarise(self.design, measure, self._by_kind(measure))

    def plot(
        self,
        measure: Measure = "relative_mse",
        *,
        methods: Sequence[str] | None = None,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> "Figure":
        """One measure against q, with a line for each method and a panel for each kind of table.

        Parameters
        ----------
        measure
            As for `summary`.
        methods
            The labels of the methods to draw. By default, all.
        ax
            Axes to draw on: one for each kind of table, or a single one for all the kinds.

        Returns
        -------
        Figure
            The figure that holds the axes.
        """
        from linkcorr.studies.plot import plot_panels  # loads matplotlib

        shown = self.methods[1:] if methods is None else checks.several("methods", methods)
        if not shown:
            raise ValueError("the study has no method but naive, so there is nothing to draw")
        for label in shown:
            checks.choice("a method to draw", label, self.methods[1:])
        panels = {
            str(kind): frame.loc[list(dict.fromkeys(shown))].T.sort_index()
            for kind, (frame, _) in self._by_kind(measure).items()
        }
        names = {label: x for label, x in self.design.methods.items() if isinstance(x, str)}
        if ax is not None and np.size(np.asarray(ax, dtype=object)) == 1 and len(panels) > 1:
            names = {f"{x}, {kind}": names.get(x, "") for kind in panels for x in shown}
            together = pd.concat(panels.values(), axis=1).set_axis(list(names), axis=1)
            panels = {"": together}
        return plot_panels(panels, measure, methods=names, ax=ax)

    def cell_frame(self) -> pd.DataFrame:
        """The errors of single cells.

        Returns
        -------
        DataFrame
            One row for each q, method and cell of each table, which are numbered from 1. It has
            ``truth``, ``bias``, ``variance``, ``rmse`` and ``percent_naive_better``.
        """
        tables, rows, cols = (range(1, size + 1) for size in self.tables.shape[1:])
        axes = {"q": self.design.q, "method": self.methods, "attributes": self.kinds}
        columns = {
            "truth": np.broadcast_to(self.tables, self.bias.shape),
            "bias": self.bias,
            "variance": self.variance,
            "rmse": self.rmse,
            "percent_naive_better": self.naive_better,
        }
        frame = _tidy({**axes, "table": tables, "row": rows, "col": cols}, columns)
        return frame.dropna(subset="truth", ignore_index=True)

    def cramers_v(self) -> pd.DataFrame:
        """The mean, least and greatest Cramer's V of the true tables (section 4.1)."""
        values = np.full(self.tables.shape[:2], np.nan)
        for files, *_ in self._scores[0].linkages:
            values[files.place] = cramers_v(files.tables)
        by_table = pd.DataFrame(values, index=pd.Index(self.kinds, name="attributes"))
        return by_table.agg(["mean", "min", "max"], axis=1)


def _tidy(axes: Mapping[str, Sequence[object]], columns: Mapping[str, Array]) -> pd.DataFrame:
    """A row for each entry of some arrays, with its labels on their ``axes``."""
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame({name: x.ravel() for name, x in columns.items()}, index).reset_index()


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
        The errors of each method, with `Study.summary`, `Study.plot` and frames of them.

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
    >>> study.by_method()[["method", "relative_mse"]].round(2)
        method  relative_mse
    0       E3          0.40
    1  stretch          0.18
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
        methods=methods,
        formulas=formulas,
        exact=exact,
    )
    task = partial(engine.run, design, design.all_files())
    with one_thread():
        return Study(design, run_all(task, design.runs, executor, progress))
