"""What percentages, ratios and measures of association share: they describe the population."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Covariance
from linkcorr.results.estimate import Estimate

if TYPE_CHECKING:
    from linkcorr.results.correction import Correction


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PopulationEstimate(Estimate):
    """A function of a corrected table, whose uncertainty is that of sampling and linkage together.

    ``source`` is the table, and ``recipe`` works the same function out on another.
    """

    sampling: Covariance = field()
    source: "Correction"
    recipe: Callable[["Correction"], "PopulationEstimate"]

    @property
    def linkage_share(self) -> pd.DataFrame:
        """The share of each value's variance that is due to the linkage, labelled as `table`."""
        sampling, linkage = self._variances
        return self._labelled(quotient(linkage, sampling + linkage))

    @property
    def error_rate(self) -> float:
        """The share of wrong links for which the table was corrected."""
        return self.source.error_rate

    def assuming(self, error_rate: float) -> "PopulationEstimate":
        """The same figures if that share of the links were known to be wrong."""
        return self.recipe(self.source.assuming(error_rate))

    @cached_property
    def _variances(self) -> tuple[Array, Array]:
        """Those due to sampling, and those due to the linkage."""
        shape = self.values.shape
        return self.sampling.variances().reshape(shape), self.linkage.variances().reshape(shape)

    def _joint(self) -> Covariance:
        return self.sampling + self.linkage

    def _subject(self) -> str:
        return self.title

    def _heading(self) -> str:
        return f"{self.title}, corrected for linkage error"

    def _quantiles(self, level: float) -> tuple[float, float]:
        """Student's t for sampling, on the design's degrees of freedom, and z for the linkage."""
        z = float(ndtri((1 + level) / 2))
        if np.isinf(self.source.sampling_df):
            return z, z
        return float(stdtrit(self.source.sampling_df, (1 + level) / 2)), z

    def _meaning(self, level: float) -> list[str]:
        return [
            f"low and high are {100 * level:g}% limits for the population: sampling and linkage "
            "error together.",
            sampling_sentence(self.source),
            self._linkage_sentence(),
        ]

    def _linkage_sentence(self) -> str:
        shares = self.linkage_share.to_numpy().ravel()
        shares = shares[np.isfinite(shares)]
        if not shares.any():
            return "None of the variance is due to the linkage."
        typical = np.median(shares)
        spread = ""
        if len(shares) > 1:
            spread = f" (the median; from {shares.min():.0%} to {shares.max():.0%})"
        return (
            f"The linkage accounts for {typical:.0%} of the variance{spread}, so perfect links "
            f"would shorten an interval by about {1 - np.sqrt(1 - typical):.0%}."
        )


def sampling_sentence(source: "Correction") -> str:
    """How the sampling error was worked out."""
    if source.weights is None:
        return "The records are taken as a simple random sample, with no survey weights."
    return f"The sampling error follows the survey design: {source.weights}."


def quotient(numerator: Array, denominator: Array) -> Array:
    """A quotient that is NaN where the denominator is not positive, as for an empty row."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
