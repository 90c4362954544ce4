"""The test of independence and Cramer's V, for a corrected table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance, Grouping
from linkcorr.results.display import Displayed, Summary, Table
from linkcorr.results.intervals import ONE_SIGMA, score_reach
from linkcorr.results.pearson import NullLaw, Pearson, null_law
from linkcorr.results.population import PopulationEstimate
from linkcorr.results.table import CorrectedTable

# Cochran's rule: no more than a fifth of the cells should expect under five records.
_SMALL_CELL, _MOST_SMALL_CELLS = 5, 0.2


@dataclass(frozen=True, eq=False, repr=False)
class IndependenceTest(Displayed):
    """The result of `Correction.test`.

    ``statistic`` is a chi-squared on ``df`` degrees of freedom, which need not be whole. Under a
    survey design it is an F, and ``denominator_df`` is finite.
    """

    statistic: float
    df: float
    denominator_df: float
    pvalue: float
    remarks: list[str]

    title = "Test of independence, allowing for linkage error"

    def to_frame(self) -> pd.DataFrame:
        """One row: statistic, df, pvalue, and for an F also denominator_df."""
        if np.isinf(self.denominator_df):
            name, degrees = "chi-squared", {"df": self.df}
        else:
            name, degrees = "F", {"df": self.df, "denominator_df": self.denominator_df}
        return pd.DataFrame({"statistic": self.statistic, **degrees, "pvalue": self.pvalue}, [name])

    def summary(self) -> Summary:
        """The test, and what it assumes."""
        return Summary.of(self.title, Table(self.to_frame()), *self.remarks)


def independence_test(source: CorrectedTable) -> IndependenceTest:
    """Test whether the rows and the columns are independent in the population.

    This is Pearson's test on the table without shrinkage, with Rao and Scott's second-order
    correction for the linkage and the survey design. With perfect links it is SciPy's
    ``chi2_contingency(correction=False)`` for counts, and R's ``svychisq`` for a survey.

    Returns
    -------
    IndependenceTest
        With ``statistic``, ``df`` and ``pvalue``.

    Examples
    --------
    >>> import linkcorr as lc
    >>> round(lc.correct([[30, 20], [20, 30]], q=0.9).test().pvalue, 2)
    0.05
    """
    pearson = _pearson(source)
    law = null_law(pearson, source.linkage, source.sampling)
    sampling_df = _degrees_of_freedom(source)
    if not sampling_df > 0:
        raise ValueError(
            "independence cannot be tested with no degrees of freedom: the table lies within one "
            "cluster, or has only one cluster in each of its strata"
        )
    if law.mean <= 0:
        raise ValueError("the design shows no sampling variance, so independence cannot be tested")
    f, df = pearson.statistic / law.mean, law.mean**2 / law.half_variance
    remarks = [
        "Pearson's statistic of the table without shrinkage, with Rao and Scott's correction.",
        source.sampling_sentence,
        f"The linkage accounts for {law.from_linkage / law.mean:.0%} of the variance.",
    ]
    small = np.mean(pearson.expected[pearson.live] < _SMALL_CELL * source.mean_weight)
    if small > _MOST_SMALL_CELLS:
        remarks.append(
            f"{small:.0%} of the cells expect under {_SMALL_CELL} records, so the p-value is rough."
        )
    if np.isinf(sampling_df):
        return IndependenceTest(f * df, df, np.inf, float(chdtrc(df, f * df)), remarks)
    denominator_df = df * sampling_df
    return IndependenceTest(f, df, denominator_df, float(fdtrc(df, denominator_df, f)), remarks)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CramersV(PopulationEstimate):
    """The result of `Correction.cramers_v`. ``float()`` gives its value.

    ``unshrunk`` is V^2 without shrinkage, less all that noise adds to it, and the covariances are
    those of V^2. Under independence V^2 has the variance ``at_zero``, which grows by ``slope`` with
    each unit of V^2.
    """

    at_zero: float
    slope: float

    def __float__(self) -> float:
        return float(self.values[0])

    def _standard_errors(self) -> Array:
        low, high = self._limits(ONE_SIGMA)
        return (high - low) / 2

    def _limits(self, level: float) -> tuple[Array, Array]:
        t, z = self._quantiles(level)
        widening = (t / z) ** 2
        square = np.maximum(self.unshrunk, 0)
        variance = self.at_zero + self.slope * square
        down, up = score_reach(widening * variance, widening * self.slope, level)
        low, high = np.sqrt(np.clip([square - down, square + up], 0, 1))
        return np.minimum(low, self.values), np.maximum(high, self.values)

    def _joint(self) -> Covariance:
        return Covariance.diagonal(self._standard_errors() ** 2)

    def _under_independence(self) -> Array:
        return np.zeros(1)


def cramers_v(source: CorrectedTable) -> CramersV:
    """Cramer's V, sqrt(X^2 / (n (k - 1))) with k the shorter side.

    V is that of ``table``. Its limits rest on the table without shrinkage, less what the noise of
    sampling and linkage adds to X^2.

    Returns
    -------
    CramersV
        ``float()`` gives the value, and ``to_frame()`` adds limits for the population.

    Examples
    --------
    >>> import linkcorr as lc
    >>> round(float(lc.correct([[300, 100], [150, 450]], q=0.9).cramers_v()), 3)
    0.546
    """
    pearson = _pearson(source)
    law = null_law(pearson, source.linkage, source.sampling)
    sides = min(pearson.shape) - 1
    most = pearson.expected.sum() * sides  # X^2 at V = 1
    gradient = pearson.phi_squared_slopes().reshape(1, -1) / sides
    linkage = source.linkage.through(gradient)
    sampling = source.sampling_covariance.through(gradient)
    return CramersV(
        rows=pd.Index(["Cramer's V"]),
        values=np.array([_plain_v(source.values)]),
        unshrunk=np.array([(pearson.statistic - law.mean) / most]),
        observed_values=np.array([_plain_v(source.observed_values)]),
        linkage=linkage,
        sampling=sampling,
        sampling_df=_degrees_of_freedom(source),
        at_zero=2 * law.half_variance / most**2,
        slope=_variance_slope((sampling + linkage).variances()[0], pearson, law, most),
        title="Cramer's V",
        sampling_sentence=source.sampling_sentence,
        source=source,
        recipe=cramers_v,
    )


def _variance_slope(variance: float, pearson: Pearson, law: NullLaw, most: float) -> float:
    """The variance of V^2 by the delta method, for each unit of V^2.

    A table that is no further from independence than chance has no direction to go by, and takes
    the slope of a noncentral chi-squared.
    """
    if pearson.statistic > law.mean:
        return variance * most / pearson.statistic
    return 4 * law.half_variance / (law.mean or 1) / most


def _degrees_of_freedom(source: CorrectedTable) -> float:
    """Of the whole table as a domain."""
    return float(source.degrees_of_freedom_of(Grouping.lines("all", source.values.shape)).item())


def _plain_v(table: Array) -> float:
    pearson = Pearson(table.astype(float))
    if min(pearson.shape) < 2:
        return np.nan
    return float(np.sqrt(pearson.statistic / table.sum() / (min(pearson.shape) - 1)))


def _pearson(source: CorrectedTable) -> Pearson:
    pearson = Pearson(source.unshrunk)
    if min(pearson.shape) < 2:
        raise ValueError("an association needs two rows and two columns that are not empty")
    return pearson
