"""Precision and recall of a set of links, from the probabilities of the pairs."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from linkcorr.analysis.rivals import Choice
from linkcorr.common.checks import Array
from linkcorr.matching.calibration import Calibration
from linkcorr.results.covariance import Covariance, adder
from linkcorr.results.display import Table
from linkcorr.results.estimate import Estimate
from linkcorr.results.proportions import wilson_limits

_THRESHOLDS = 100


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Quality(Estimate):
    """The share of some links that is correct, and the share of the matches that they hold."""

    calibration: Calibration
    links: Array
    description: str

    @property
    def precision(self) -> float:
        """The share of the links that are true matches."""
        return float(self.values[0])

    @property
    def recall(self) -> float:
        """The share of the true matches among the candidates that are links."""
        return float(self.values[1])

    @property
    def error_rate(self) -> float:
        """The share of wrong links."""
        return 1 - self.precision

    def assuming(self, error_rate: float) -> "Quality":
        """The same had the evidence pointed to that share of wrong links."""
        given = self.calibration.given(self.links, np.array([1 - error_rate]))
        other = quality_of(given, self.links, self.description)
        return replace(self, values=other.values, unshrunk=other.values)

    def listing(self, level: float) -> list[str | Table]:
        """The figures, and what they mean."""
        return [*self._listing(level), *self._meaning(level)]

    def _listing(self, level: float) -> list[str | Table]:
        return [Table(self.to_frame(level), "{:.4f}")]

    def _standard_errors(self) -> Array:
        return np.sqrt(self.linkage.variances())

    def _limits(self, level: float) -> tuple[Array, Array]:
        return _limits(self.values, self.linkage.variances(), level)

    def _joint(self) -> Covariance:
        return self.linkage

    def _under_independence(self) -> Array:
        return np.zeros(2)

    def _heading(self) -> str:
        return f"Quality of {len(self.links):,} links: {self.description}"

    def _meaning(self, level: float) -> list[str]:
        return [
            f"low and high are {100 * level:g}% limits. Precision is the share of the links that "
            "is correct. Recall is the share of the true matches among the candidates that they "
            "hold."
        ]


def quality_of(calibration: Calibration, links: Array, description: str) -> Quality:
    """Of the links at some places among the candidates."""
    if not len(links):
        raise ValueError("there are no links to judge")
    group = np.ones(len(calibration.graph), dtype=np.intp)
    group[links] = 0
    values, covariance = _cumulative(calibration, group, 2)
    # Of the four values, flat, the links' own precision and recall are the first and the third.
    of_the_links = covariance.through(np.eye(4)[[0, 2]])
    return Quality(
        rows=pd.Index(["precision", "recall"]),
        values=values[:, 0],
        unshrunk=values[:, 0],
        observed_values=np.ones(2),
        linkage=of_the_links,
        title="Quality of the links",
        remarks=[f"The probabilities come from {calibration.source}."],
        calibration=calibration,
        links=links,
        description=description,
    )


def by_threshold(calibration: Calibration, ranking: Array, level: float) -> pd.DataFrame:
    """Precision and recall, with their limits, of the pairs at or above each of some thresholds."""
    thresholds = _thresholds(calibration.probability, ranking)
    group = np.searchsorted(-thresholds, -ranking)
    values, covariance = _cumulative(calibration, group, len(thresholds))
    low, high = _limits(values, covariance.variances().reshape(values.shape), level)
    columns = {"links": np.cumsum(np.bincount(group))}
    for place, name in enumerate(("precision", "recall")):
        columns |= {name: values[place], f"{name}_low": low[place], f"{name}_high": high[place]}
    return pd.DataFrame(columns, pd.Index(thresholds, name="threshold"))


def _thresholds(w: Array, ranking: Array) -> Array:
    """From the highest down. Half spread evenly over the matches, and half over all the pairs."""
    order = np.argsort(-ranking)
    shares = np.linspace(0, 1, _THRESHOLDS // 2 + 1)[1:]
    found = np.cumsum(w[order])
    by_matches = np.searchsorted(found, shares * found[-1] * (1 - 1e-9))
    by_pairs = np.ceil(shares**2 * len(order)).astype(int) - 1  # closer together near the top
    places = order[np.concatenate([by_matches, by_pairs])]
    return np.unique(ranking[places])[::-1]


def _cumulative(calibration: Calibration, group: Array, groups: int) -> tuple[Array, Covariance]:
    """[precision or recall, k] of the pairs in the first k + 1 groups, and their covariance."""
    links = np.cumsum(np.bincount(group, minlength=groups))

    def matches(probability: Array) -> Array:
        return np.bincount(group, probability, groups)

    w = calibration.probability
    correct = found = np.cumsum(matches(w))
    if (as_copy := calibration.as_copy) is not None:
        # A link to a duplicate is correct. It finds the person, unless another link has done so.
        correct = correct + np.cumsum(matches(as_copy))
        first = calibration.graph.capped((w + as_copy) * (group == 0))
        found = np.minimum(np.maximum(found, first.sum()), found[-1])
    precision, recall = correct / links, found / found[-1]
    # The delta method: the derivatives of both by the number of matches in each group.
    is_in = np.triu(np.ones((groups, groups)))
    gradient = np.hstack([is_in / links, (is_in - recall) / found[-1]])
    covariance = Choice.among(calibration.graph, w).covariance(adder(group, groups))
    covariance += Covariance.of(calibration.deviations(matches))
    return np.stack([precision, recall]), covariance.through(gradient.T)


def _limits(share: Array, variance: Array, level: float) -> tuple[Array, Array]:
    """The wider of Wilson's and Wald's, on either side.

    Wilson's allow for a rare error being far commoner than was thought. But they shun 0 and 1 as a
    binomial count would, and the doubts about the odds do not. A share that lies within its
    standard error of 0 or 1 is taken to rest on as many trials as one at that distance.
    """
    z, se = ndtri((1 + level) / 2), np.sqrt(variance)
    one_over_trials = np.minimum(variance / np.maximum(share * (1 - share), 1e-12), se)
    low, high = wilson_limits(share, z**2 * one_over_trials, np.zeros(share.shape))
    return np.clip(share - z * se, 0, low), np.clip(share + z * se, high, 1)
