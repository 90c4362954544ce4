"""What percentages, ratios and measures of association share: they describe the population."""

from collections.abc import Callable
from dataclasses import dataclass, field

from linkcorr.results.covariance import Covariance
from linkcorr.results.estimate import Estimate
from linkcorr.results.table import CorrectedTable


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PopulationEstimate(Estimate):
    """A function of a corrected table, whose uncertainty is that of sampling and linkage together.

    ``source`` is the table, and ``recipe`` works the same function out on another.
    """

    sampling: Covariance = field()
    source: CorrectedTable
    recipe: Callable[[CorrectedTable], "PopulationEstimate"]

    @property
    def error_rate(self) -> float:
        """The share of wrong links for which the table was corrected."""
        return self.source.error_rate

    def assuming(self, error_rate: float) -> "PopulationEstimate":
        """The same figures had the evidence pointed to that share of wrong links."""
        return self.recipe(self.source.assuming(error_rate))
