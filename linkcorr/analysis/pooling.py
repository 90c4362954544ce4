"""`pool`: one result from the analyses of several drawn files, by the rules of Rubin (1987)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.display import Displayed, Limits, Summary, Table


@dataclass(frozen=True, eq=False, repr=False)
class Pooled(Displayed):
    """The result of `pool`: the mean of the estimates, with the covariance W + (1 + 1 / m) B.

    ``within`` is W, the mean of the m covariances, and ``between`` is B, that of the estimates.
    ``complete_df`` are the degrees of freedom that one analysis has.
    """

    params: pd.Series
    within: Array
    between: Array
    draws: int
    complete_df: float

    def cov_params(self) -> pd.DataFrame:
        """The covariance matrix, for sampling and linkage together."""
        return pd.DataFrame(self.within + self._linkage, self.params.index, self.params.index)

    @property
    def bse(self) -> pd.Series:
        """The standard errors."""
        return pd.Series(np.sqrt(np.diag(self.cov_params())), self.params.index)

    @property
    def linkage_share(self) -> pd.Series:
        """The share of each variance that is due to the linkage."""
        return (np.diag(self._linkage) / self.bse**2).fillna(0)

    @property
    def df(self) -> pd.Series:
        """The degrees of freedom of Barnard and Rubin (1999)."""
        share, complete = self.linkage_share, self.complete_df
        observed = (
            complete * (1 - share) * (1 - 2 / (complete + 3)) if complete < np.inf else np.inf
        )
        return 1 / (share**2 / (self.draws - 1) + np.divide(1, observed))

    @property
    def pvalues(self) -> pd.Series:
        """Two-sided, against 0."""
        return 2 * stdtr(self.df, -(self.params / self.bse).abs())

    def conf_int(self, level: float = 0.95) -> Limits:
        """The lower and the upper limits. They unpack as ``low, high``."""
        reach = stdtrit(self.df, (1 + checks.confidence(level)) / 2) * self.bse
        return Limits(self.params - reach, self.params + reach)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """A row for each term: term, estimate, se, low, high, df, linkage_share."""
        columns = {"estimate": self.params, "se": self.bse, **self.conf_int(level)._asdict()}
        columns |= {"df": self.df, "linkage_share": self.linkage_share}
        return pd.DataFrame(columns).rename_axis("term").reset_index()

    def summary(self, level: float = 0.95) -> Summary:
        """The estimates with their intervals."""
        return Summary.of(
            f"Estimates pooled over {self.draws:,} draws, by Rubin's rules",
            Table(self.to_frame(level), index=False),
            f"low and high are {100 * level:g}% limits, for the analysis's own error and the "
            "linkage's together.",
        )

    @property
    def _linkage(self) -> Array:
        return (1 + 1 / self.draws) * self.between


def pool(results: Iterable[Any]) -> Pooled:
    """Combine the same analysis of each file of `LinkedData.draws`.

    Parameters
    ----------
    results
        One for each draw. Each is a fitted model with ``params`` and ``cov_params()``, as those of
        statsmodels have; or a tuple of the estimates and their variances or covariance matrix.
        The estimates should be on a scale where they are about normal, as a ratio's logarithm is.

    Returns
    -------
    Pooled
        With ``params``, ``bse``, ``cov_params()``, ``conf_int()`` and ``to_frame()``.

    Examples
    --------
    >>> pool([(1.0, 0.04), (1.2, 0.04), (1.1, 0.04)]).to_frame().round(2)
       term  estimate    se   low  high    df  linkage_share
    0     0       1.1  0.23  0.63  1.57  32.0           0.25
    """
    analyses = [_analysis(result) for result in results]
    if len(analyses) < 2:
        raise ValueError(f"pool needs the results of at least 2 draws, and has {len(analyses)}")
    estimates, covariances, df = zip(*analyses, strict=True)
    terms = estimates[0].index
    for other in estimates:
        if not other.index.equals(terms):
            odd = checks.examples(terms.symmetric_difference(other.index)) or "in their order"
            raise ValueError(
                f"the terms of the results differ: {odd}. "
                "Give every draw the same categories, and merge those that a draw can lack"
            )
    between = np.atleast_2d(np.cov(estimates, rowvar=False))
    mean = pd.Series(np.mean(estimates, axis=0), terms)
    return Pooled(mean, np.mean(covariances, axis=0), between, len(analyses), min(df))


def _analysis(result: Any) -> tuple[pd.Series, Array, float]:
    """The estimates, their covariance matrix, and its degrees of freedom."""
    df = np.inf
    if hasattr(result, "params") and hasattr(result, "cov_params"):
        estimates, covariance = result.params, result.cov_params()
        if getattr(result, "use_t", False):
            df = getattr(result, "df_resid_inference", result.df_resid)
    elif isinstance(result, tuple) and len(result) == 2:
        estimates, covariance = result
    else:
        raise ValueError(
            "pool takes fitted models with params and cov_params(), or tuples of estimates and "
            f"their variances, and not a {type(result).__name__}"
        )
    values = np.atleast_1d(checks.floats("the estimates", estimates))
    matrix = np.atleast_1d(checks.floats("the variances", covariance))
    if matrix.ndim == 1:
        matrix = np.diag(matrix)
    if values.ndim > 1 or matrix.shape != (len(values), len(values)):
        raise ValueError(
            f"the estimates must be a list with a variance for each, or their covariance matrix; "
            f"these have the shapes {values.shape} and {np.shape(covariance)}"
        )
    if not (
        np.isfinite(values).all() and np.isfinite(matrix).all() and (np.diag(matrix) >= 0).all()
    ):
        raise ValueError(
            "in one of the draws an estimate or its variance is missing, infinite or impossible"
        )
    return (
        pd.Series(values, estimates.index if isinstance(estimates, pd.Series) else None),
        matrix,
        float(df),
    )
