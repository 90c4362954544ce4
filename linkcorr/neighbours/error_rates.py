"""`ErrorRates`: a fitted neighbour model, as the user sees it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Numbers
from linkcorr.neighbours.intervals import uncertainty
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.mixture import Rates
from linkcorr.neighbours.profile import Profile
from linkcorr.results.display import Displayed, Summary, Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MEANINGS = (
    "FNR: the share of the records that are not linked to their true match. This includes\n"
    "     records that are absent from the other file, which no linker could find.",
    "FPR: the share of all pairs of different entities that are linked.",
    "PPV: the share of the links that are true matches.",
)

_LONGEST_RUN = 200
"""`ErrorRates.histogram` lists every count up to this one, and beyond it those that occur."""


@dataclass(frozen=True, eq=False, repr=False)
class ErrorRates(Displayed):
    """The error rates of a linkage, as `estimate_errors` returns them.

    Equation numbers are those of Dasylva and Goussanou (2020).

    Attributes
    ----------
    other_size
        The number of records in the other file.
    bic
        Schwarz's criterion for each number of classes that was tried.
    remarks
        What the summary adds about the input and the fit.
    """

    other_size: int
    bic: dict[int, float]
    _fit: Point
    _profile: Profile
    remarks: tuple[str, ...] = ()

    def noting(self, notes: Iterable[str]) -> Self:
        """The same fit, with further remarks for its summary, such as how a file was read."""
        return replace(self, remarks=(*self.remarks, *notes))

    @cached_property
    def _rates(self) -> Rates:
        return self._fit.mixture.rates(self.other_size)

    @property
    def fnr(self) -> float:
        """The false negative rate (12), which includes records absent from the other file."""
        return float(self._rates.fnr)

    @property
    def fpr(self) -> float:
        """The false positive rate (13), among all pairs of different entities."""
        return float(self._rates.fpr)

    @property
    def ppv(self) -> float:
        """The positive predictive value (14), among the links."""
        return float(self._rates.ppv)

    @property
    def G(self) -> int:
        """The number of classes."""
        return self._fit.G

    @property
    def log_likelihood(self) -> float:
        """The composite log-likelihood at its maximum."""
        return self._fit.log_likelihood

    @property
    def classes(self) -> pd.DataFrame:
        """alpha, p and lambda of each class (11)."""
        model = self._fit.mixture
        columns = {"alpha": model.alpha, "p": model.p, "lambda": model.lam}
        return pd.DataFrame(columns, pd.RangeIndex(1, self.G + 1, name="class"))

    @property
    def histogram(self) -> pd.DataFrame:
        """Observed and fitted numbers of records by number of neighbours, with t_k."""
        data, model = self._fit.data, self._fit.mixture
        k = np.union1d(data.k, np.arange(min(data.k[-1], _LONGEST_RUN) + 1))
        columns = {
            "observed": data.records_with(k).astype(np.int64),
            "fitted": data.size * model.pmf(k),
            "match_probability": model.match_probability(k),
        }
        return pd.DataFrame(columns, pd.Index(k.astype(int), name="neighbours"))

    def match_probability(self, k: Numbers = 1) -> Numbers:
        """The probability that a record with k neighbours has its true match among them."""
        k = checks.counts("k", k, limits.NEIGHBOURS)
        values, places = np.unique(k, return_inverse=True)
        return self._fit.mixture.match_probability(values)[places.reshape(k.shape)]

    def false_link_probability(self, k: Numbers = 1) -> Numbers:
        """The probability that one given link of a record with k neighbours is false.

        For k = 1 this is equation 16.
        """
        if checks.counts("k", k).min() < 1:
            raise ValueError("k must be at least 1: a record with no neighbour has no link")
        return 1 - self.match_probability(k) / np.asarray(k)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """Each rate with its standard error, and its limits at the confidence ``level``."""
        spread = uncertainty(self._fit, self._profile, self.other_size, checks.confidence(level))
        columns = {"estimate": self._rates, **spread}
        return pd.DataFrame(columns, pd.Index(Rates._fields, name="rate"))

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """Limits for the three rates, which allow for correlated counts and for any G."""
        return self.to_frame(level)[["low", "high"]]

    def summary(self, level: float = 0.95) -> Summary:
        """The rates with their intervals and definitions, and the fitted classes."""
        rates = self.to_frame(level).rename(index=str.upper).rename_axis(None)
        return Summary.of(
            f"Neighbour model for {self._fit.data.size:,} records, "
            f"linked to a file of {self.other_size:,} (G = {self.G})",
            Table(rates),
            *_MEANINGS,
            f"low and high are {100 * level:g}% limits that allow for correlated counts.",
            f"An only neighbour is false with probability {self.false_link_probability():.3g}.",
            *self.remarks,
            Table(self.classes.reset_index(), index=False),
        )

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the observed and the fitted numbers of records, on ``ax`` or on a new figure."""
        from linkcorr.neighbours.plot import plot_fit

        return plot_fit(self.histogram, self.G, ax)
