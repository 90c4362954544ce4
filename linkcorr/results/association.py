"""The test of independence and Cramer's V, for a corrected table."""

from dataclasses import dataclass
from operator import methodcaller

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from linkcorr.common.checks import Array, Numbers
from linkcorr.results.covariance import Grouping
from linkcorr.results.display import Displayed, Summary, Table
from linkcorr.results.estimate import Estimate, quotient
from linkcorr.results.intervals import ONE_SIGMA, score_reach
from linkcorr.results.pearson import NullLaw, Pearson, null_law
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
    pearson, law, sampling_df = _association(source)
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
class CramersV(Estimate):
    """The result of `Correction.cramers_v`. ``float()`` gives its value.

    The covariances are those of V^2 without shrinkage. Under independence that has the mean
    ``noise`` and the variance ``at_zero``.
    """

    noise: float
    at_zero: float

    def __float__(self) -> float:
        return float(self.values[0])

    def _standard_errors(self) -> Array:
        low, high = self._interval(ONE_SIGMA)
        return (high - low) / 2

    def _limits(self, level: float) -> tuple[Array, Array]:
        """Score limits for V^2 less its noise, whose variance grows with its value.

        A table that is no further from independence than chance has no direction to go by, and
        takes the slope of a noncentral chi-squared.
        """
        t, z = self._quantiles(level)
        widening, square = (t / z) ** 2, self.unshrunk**2
        slope: Numbers = 2 * self.at_zero / (self.noise or 1)
        if square > self.noise:
            slope = sum(self._variances) / square
        square = np.maximum(square - self.noise, 0)
        down, up = score_reach(widening * (self.at_zero + slope * square), widening * slope, level)
        low, high = np.sqrt(np.clip([square - down, square + up], 0, 1))
        return low, high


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
    pearson, law, sampling_df = _association(source)
    sides = min(pearson.shape) - 1
    most = pearson.expected.sum() * sides  # X^2 at V = 1
    return source.derive(
        CramersV,
        _plain_v,
        methodcaller("through", pearson.phi_squared_slopes().reshape(1, -1) / sides),
        cramers_v,
        rows=pd.Index(["Cramer's V"]),
        sampling_df=sampling_df,
        title="Cramer's V",
        noise=law.mean / most,
        at_zero=2 * law.half_variance / most**2,
    )


def _plain_v(table: Array) -> Array:
    pearson = Pearson(table.astype(float))
    most = pearson.expected.sum() * (min(pearson.shape) - 1)
    return np.sqrt(quotient(np.array([pearson.statistic]), most))


def _association(source: CorrectedTable) -> tuple[Pearson, NullLaw, float]:
    """X^2 without shrinkage, its law, and the degrees of freedom of the table as a domain."""
    pearson = Pearson(source.unshrunk)
    if min(pearson.shape) < 2:
        raise ValueError("an association needs two rows and two columns that are not empty")
    df = source.degrees_of_freedom_of(Grouping.lines("all", source.values.shape)).item()
    return pearson, null_law(pearson, source.linkage, source.sampling), df
