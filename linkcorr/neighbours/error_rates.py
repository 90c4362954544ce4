"""`estimate_errors`: a linkage's error rates from the number of neighbours of each record."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array, Numbers
from linkcorr.common.text import Text
from linkcorr.neighbours import sandwich
from linkcorr.neighbours.histogram import Histogram
from linkcorr.neighbours.likelihood import Point
from linkcorr.neighbours.mixture import Mixture, Rates
from linkcorr.neighbours.search import best_fit, is_degenerate
from linkcorr.results.intervals import score_reach

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEANINGS = (
    "FNR  share of the records that are not linked to their true match. This includes\n"
    "     records that are absent from the other file, which no linker could find.\n"
    "FPR  share of all pairs of different entities that are linked.\n"
    "PPV  share of the links that are true matches."
)


@dataclass(frozen=True, eq=False, repr=False)
class ErrorRates:
    """The fitted neighbour model. ``bic`` holds the criterion of each G that was tried."""

    other_size: int
    bic: dict[int, float]
    _fit: Point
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
        k = np.union1d(data.k, np.arange(min(data.k[-1], 200) + 1))
        observed = pd.Series(data.records, data.k).reindex(k, fill_value=0)
        columns = {
            "observed": observed.to_numpy(np.int64),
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

    def variance(self, quantity: Callable[[Mixture], Array]) -> Array:
        """The variance of a vector function of the model, allowing for correlated counts."""
        return sandwich.variance(self._fit, self._fit.data.size / self.other_size, quantity)

    def to_frame(self, level: float = 0.95) -> pd.DataFrame:
        """Each rate with its standard error and limits."""
        rates, model = np.array(self._rates), self._fit.mixture
        variance = self.variance(lambda mixture: np.array(mixture.rates(self.other_size)))
        # Errors are counted, so the variance grows with them. A missed match shows for certain
        # only in a record with no false neighbour.
        clean = self._fit.data.size * model.alpha @ np.exp(-model.lam)
        slope = [1 / max(clean, 1), *(variance[1:] / np.maximum([rates[1], 1 - rates[2]], 1e-300))]
        down, up = score_reach(variance, slope * np.array([1, 1, -1]), checks.confidence(level))
        low, high = np.clip([rates - down, rates + up], 0, 1)
        columns = {"estimate": rates, "se": np.sqrt(variance), "low": low, "high": high}
        return pd.DataFrame(columns, pd.Index(Rates._fields, name="rate"))

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """Limits for the three rates, allowing for the correlation between records' counts."""
        return self.to_frame(level)[["low", "high"]]

    def summary(self, level: float = 0.95) -> Text:
        """The rates with their intervals and definitions, and the fitted classes."""
        rates = self.to_frame(level).rename(index=str.upper).rename_axis(None)
        lines = [
            f"Neighbour model for {self._fit.data.size:,} records, "
            f"linked to a file of {self.other_size:,} (G = {self.G})",
            "",
            rates.to_string(float_format="{:.4g}".format),
            "",
            _MEANINGS,
            f"low and high are {100 * level:g}% limits that allow for correlated counts.",
            f"An only neighbour is false with probability {self.false_link_probability():.3g}.",
            *self.remarks,
            "",
            self.classes.reset_index().to_string(index=False, float_format="{:.4g}".format),
        ]
        return Text("\n".join(lines))

    def plot(self) -> "Figure":
        """Show the observed against the fitted numbers of records."""
        from linkcorr.neighbours.plot import plot_fit

        return plot_fit(self.histogram, self.G)

    def __repr__(self) -> str:
        return str(self.summary())


def estimate_errors(
    counts: Any = None,
    *,
    histogram: Any = None,
    other_size: int | None = None,
    G: int | None = None,
    common_p: bool = True,
) -> ErrorRates:
    """Estimate a linkage's error rates, without labels (Dasylva and Goussanou 2020).

    Count each record's neighbours before conflicts are resolved, and include the records that have
    none. The other file should be free of duplicates.

    Parameters
    ----------
    counts, histogram
        The number of neighbours of each record; or the numbers of records with 0, 1, 2, ...
        neighbours, as a list or as a mapping or Series indexed by the number of neighbours.
    other_size
        Records in the other file; by default as many as in this one.
    G
        The number of classes; by default BIC chooses it.
    common_p
        Whether all classes share one p. A p for each is only weakly identified.

    >>> fit = estimate_errors(histogram=[475, 3968, 532, 25])
    >>> round(fit.fnr, 3), round(fit.ppv, 3)
    (0.108, 0.873)
    """
    if (counts is None) == (histogram is None):
        raise ValueError("give either counts, one for each record, or histogram")
    data = Histogram.of(histogram) if counts is None else Histogram.of_counts(counts)
    _require_information(data)
    other_size = data.size if other_size is None else other_size
    if (other_size := checks.whole("other_size", other_size, 2, limits.LINKS)) < data.k[-1]:
        raise ValueError(
            f"a record has {data.k[-1]:,.0f} neighbours, more than the {other_size:,} records of "
            "the other file; give its size as other_size"
        )
    G = None if G is None else checks.whole("G", G, 1, limits.CLASSES)
    fit, bic = best_fit(data, G, checks.flag("common_p", common_p))
    if is_degenerate(fit):
        cause = (
            f"G = {G} is too few classes for their spread; leave G to be chosen"
            if G
            else "there are too few records, or false neighbours swamp the true ones; "
            "link more strictly, or audit a sample of the links"
        )
        raise ValueError(
            f"the counts do not identify the rates: they fit as well with no true links (FNR = 1). "
            f"Probably {cause}"
        )
    return ErrorRates(other_size, bic, fit)


def _require_information(data: Histogram) -> None:
    """Refuse counts that no fit could identify the rates from."""
    if data.k[-1] < 2:
        raise ValueError(
            "no record has more than one neighbour, so the counts cannot tell true links from "
            "false ones. Links resolved one-to-one look like this: count the pairs before that "
            "step, or audit a sample of the links"
        )
    if len(data.k) == 1:
        raise ValueError(
            f"every record has exactly {data.k[0]:g} neighbours, as when a linker keeps a fixed "
            "number of candidates; such counts say nothing about errors"
        )
    if data.mean(data.k <= 10) < 0.01:
        raise ValueError(
            "over 99% of the records have more than 10 neighbours, among which one true match "
            "cannot be detected; link more strictly, and check that these are counts and not ids"
        )
