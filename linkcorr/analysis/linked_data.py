"""`LinkedData`: some columns of two linked files, as one weighted data set."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from linkcorr.analysis import means
from linkcorr.analysis.draws import drawn_matches, random_weights
from linkcorr.analysis.rows import Rows
from linkcorr.analysis.survival import survival
from linkcorr.analysis.table import Tabulation
from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.common.loops import steps_of
from linkcorr.common.text import printable
from linkcorr.results.coefficients import Coefficients
from linkcorr.results.correction import Correction
from linkcorr.results.curves import Curves
from linkcorr.results.display import Displayed, Summary
from linkcorr.results.figures import Figures
from linkcorr.tables.crosstab import Missing, Names


@dataclass(frozen=True, eq=False, repr=False)
class LinkedData(Displayed):
    """A row for each plausible pair, and one weight that has seen all the columns.

    `Matches.link` returns it. Every result is a function of the same weights, so all agree.
    """

    _rows: Rows

    def __post_init__(self) -> None:
        self._rows.scope.check(self._rows.model, self._rows.fit.w, self._rows.expansion)

    @property
    def columns(self) -> list[Hashable]:
        """The names of the columns."""
        return list(self._rows.columns.by_name)

    def assign(self, **columns: Callable[[pd.DataFrame], Any]) -> Self:
        """Derive further columns, as `pandas.DataFrame.assign` does.

        The weights stay as they are if they have seen all that a new column holds, as for a
        logarithm or for merged categories. Otherwise they are fitted again with it, so derive
        every column before the first result.

        Parameters
        ----------
        columns
            For each name, a function of a frame of the columns so far. It must treat each row by
            itself, since the frame also has the pairs that are surely false.

        Examples
        --------
        >>> import linkcorr as lc
        >>> a, b = lc.example_files()
        >>> ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
        >>> linked = lc.Pairs(ids, a, b).calibrate().link(["education"], ["income"])
        >>> linked.assign(rich=lambda d: d.income == "high").columns
        ['education', 'income', 'rich']
        """
        rows, derived = self._rows, self._rows.columns
        for name, function in columns.items():
            derived = derived.deriving(name, function, rows.prior.pairs, rows.scope.keep)
        return type(self)(rows.with_columns(derived))

    def correct(
        self,
        rows: Names,
        cols: Names,
        *,
        blocks: Names | None = None,
        missing: Missing = "category",
        ordered: bool | None = None,
    ) -> Correction:
        """Estimate a table: the sum of the weights in each cell.

        Parameters
        ----------
        rows, cols
            A column or a list of columns. A name that both files have is that of file a in
            ``rows``, and of file b in ``cols``. With ``keep``, either can be `linkcorr.MATCHED`.
        blocks
            Columns of one file, for whose values the result also has separate tables.
        missing
            "category" keeps missing values as a category; "drop" leaves those rows out.
        ordered
            True sorts labels such as "5-9" by their numbers, and refuses labels that have no order.

        Returns
        -------
        Correction
            The table with its intervals, from which come percentages, ratios and tests. Its
            ``observed`` is the table of the usual links, and ``q`` their precision.

        Raises
        ------
        ValueError
            If the table has several columns of one file that were not crossed in `Matches.link`.
        """
        return Tabulation.of(self._rows, rows, cols, blocks, missing, ordered).correction()

    def mean(self, column: Hashable, *, by: Names | None = None) -> Figures:
        """The mean of a number, or the share of True, in the population.

        Parameters
        ----------
        column
            Rows in which it is missing are left out, and counted.
        by
            A column or a list of columns that make groups. Missing values are a group.

        Returns
        -------
        Figures
            ``to_frame()`` has a row for each group, with the uncorrected mean beside its own.

        Examples
        --------
        >>> import linkcorr as lc
        >>> a, b = lc.example_files()
        >>> ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
        >>> linked = lc.Pairs(ids, a, b).calibrate().link(["education"], ["income"])
        >>> rich = linked.assign(rich=lambda d: d.income == "high").mean("rich", by="education")
        >>> rich.table.round(2).to_dict()
        {'low': 0.01, 'middle': 0.19, 'high': 0.7}
        """
        return means.by_group(self._rows, column, by, mean=True)

    def total(self, column: Hashable, *, by: Names | None = None) -> Figures:
        """The total of a number, with the survey's weights if there are any. See `mean`."""
        return means.by_group(self._rows, column, by, mean=False)

    def regress(
        self,
        formula: str,
        *,
        family: Literal["gaussian", "binomial", "poisson"] = "gaussian",
        exposure: Hashable | None = None,
    ) -> Coefficients:
        """A linear, logistic or Poisson regression, as perfect linkage would give it.

        Parameters
        ----------
        formula
            Such as ``"cost ~ smoker * sex + log(age)"``, as formulaic reads it. The columns can be
            of either file. Rows with a missing value are left out, and counted. Its terms are run
            as Python, but for names between backticks and labels in quotation marks.
        family
            "gaussian", "binomial" or "poisson".
        exposure
            For "poisson": a column such as person-years, per unit of which the rates are.

        Returns
        -------
        Coefficients
            With ``params``, ``bse``, ``cov_params()``, ``to_frame()`` and ``plot()``. The standard
            errors are robust, and cover sampling and linkage.

        Raises
        ------
        ValueError
            If terms are collinear, or separate the outcomes so that no finite estimate exists.

        Examples
        --------
        >>> import linkcorr as lc
        >>> a, b = lc.example_files()
        >>> ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
        >>> linked = lc.Pairs(ids, a, b).calibrate().link(["education"], ["income"])
        >>> linked.regress("I(income == 'high') ~ education").params.round(2).to_dict()
        {'Intercept': 0.01, 'education[T.middle]': 0.18, 'education[T.high]': 0.69}
        """
        from linkcorr.analysis.glm import regress

        return regress(self._rows, formula, family, exposure)

    def cox(
        self,
        formula: str,
        *,
        time: Hashable,
        event: Hashable,
        entry: Hashable | None = None,
        strata: Names | None = None,
    ) -> Coefficients:
        """Cox's proportional hazards regression, with Efron's rule for ties.

        Parameters
        ----------
        formula
            The terms alone, such as ``"smoker + age"``.
        time, event
            The columns with the end of each row's follow-up, and whether it ends in the event. For
            deaths that are known only through the linkage, keep the cohort and name "matched".
        entry
            A column with the time at which each row comes to be at risk, on the scale of ``time``.
        strata
            Columns within whose values the baseline hazard is the same.

        Returns
        -------
        Coefficients
            As from `regress`. Its summary shows the hazard ratios.

        Examples
        --------
        >>> import linkcorr as lc
        >>> a, b = lc.example_files("follow-up")
        >>> pairs = a.reset_index().merge(b.reset_index(), on="key").query("death > entry")
        >>> matches = lc.Pairs(pairs, a, b).calibrate()
        >>> cohort = matches.link(["age", "exposure", "entry"], ["death"], keep="a")
        >>> cohort = cohort.assign(years=lambda d: d.death.fillna(2020) - d.entry)
        >>> cohort.cox("exposure + age", time="years", event="matched").params.round(1).to_dict()
        {'exposure[T.yes]': 0.7, 'age': 0.1}
        """
        from linkcorr.analysis.cox import cox

        return cox(self._rows, formula, time, event, entry, strata)

    def survival(
        self,
        *,
        time: Hashable,
        event: Hashable,
        entry: Hashable | None = None,
        by: Names | None = None,
        times: Sequence[float] | None = None,
    ) -> Curves:
        """Kaplan and Meier's curve for each group, with its band.

        Parameters
        ----------
        time, event, entry
            As in `cox`.
        by
            A column or a list of columns that make groups.
        times
            Where to give the curves. By default at each group's events, up to 1,000 in all.

        Returns
        -------
        Curves
            ``to_frame()`` has a row for each group and time, and ``plot()`` draws them.
        """
        return survival(self._rows, time, event, entry, by, times)

    def to_frame(self) -> pd.DataFrame:
        """The rows with their ``weight``, for point estimates by any tool that takes weights.

        A record can have several rows, so that tool's standard errors do not hold: use `draws`
        for those. There is no id, and the order of the rows tells nothing.
        """
        return self._frame(self._rows.counts, np.random.default_rng(0), weighted=True)

    def draws(
        self, number: int = 20, *, rng: int | np.random.Generator | None = 0
    ) -> list[pd.DataFrame]:
        """Whole linked files, each of which could be the true one.

        In each, no record has more matches than it can. Analyse each as an ordinary file, and
        combine the results with `linkcorr.pool`. They differ as much as the linkage is in doubt.

        Parameters
        ----------
        number
            How many files.
        rng
            Seeds the draws.

        Returns
        -------
        list of DataFrame
            With the named columns and no id, in an order that tells nothing. With survey weights,
            ``recall`` or ``complete`` they also have a ``weight``.

        Examples
        --------
        >>> import linkcorr as lc
        >>> a, b = lc.example_files()
        >>> ids = a.reset_index().merge(b.reset_index(), on="birth_date")[["id_a", "id_b"]]
        >>> files = lc.Pairs(ids, a, b).calibrate().link(["education"], ["income"]).draws(5)
        >>> len(files), list(files[0].columns)
        (5, ['education', 'income'])
        """
        rows, rng = self._rows, np.random.default_rng(rng)
        number = checks.whole("the number of draws", number, 1, limits.FILES_DRAWN)
        weighted = rows.sample is not None or rows.scope.reweights
        files = []
        for _ in steps_of(range(number), "Drawing"):
            matches = drawn_matches(rows.pairs, random_weights(rows, rng), rng)
            files.append(self._frame(rows.counts_if(matches.astype(float)), rng, weighted=weighted))
        return files

    def summary(self) -> Summary:
        """The columns, what the rows stand for, and where their weights come from."""
        rows = self._rows
        origin = {"a": "Of file a", "b": "Of file b", "pair": "Of both"}
        columns = [
            f"{words}: {', '.join(names)}."
            for source, words in origin.items()
            if (
                names := [
                    printable(x) for x, own in rows.columns.by_name.items() if own.source == source
                ]
            )
        ]
        design = (
            []
            if rows.sample is None
            else [f"Survey design of file {rows.sample.file}: {rows.sample.design.description}."]
        )
        size, total = np.count_nonzero(rows.counts), rows.counts @ rows.survey_weights
        return Summary.of(
            f"Linked data: {size:,} rows with a total weight of {total:,.0f}",
            f"They stand for {rows.scope.describes}.",
            *columns,
            *design,
            *rows.remarks,
            rows.scope.caveat,
        )

    def _frame(self, counts: Array, rng: np.random.Generator, *, weighted: bool) -> pd.DataFrame:
        """The rows that count at all. Their order depends on their values and ``rng`` alone."""
        rows, kept = self._rows, np.flatnonzero(counts > 0)
        frame = rows.columns.frame({source: x[kept] for source, x in rows.records.items()})
        if weighted:
            frame["weight"] = (counts * rows.survey_weights)[kept]
        by_value = np.argsort(
            pd.util.hash_pandas_object(frame, index=False).to_numpy(), kind="stable"
        )
        order = by_value[rng.permutation(len(frame))]
        frame = frame.iloc[order].reset_index(drop=True)
        if rows.sample is not None:  # numbered afresh, since a cluster's label may be an id
            file, design = rows.sample
            cluster = design.cluster[rows.records[file][kept[order]]]
            if design.stratum.any():
                frame["stratum"] = design.stratum[cluster] + 1
            if len(design.stratum) < len(design.cluster) or not rows.pairs.ends[file].single:
                frame["cluster"] = pd.factorize(cluster)[0] + 1
        return frame
