"""The neighbour model with marks: each candidate carries the bin of its score.

A record of class g has its true match in bin k with probability t_gk, and none among its
candidates with probability 1 - sum of t_gk. It has Poisson(lambda_gk) false candidates in bin k.
Its counts n_k then have the likelihood

    sum_g  pi_g  prod_k Poisson(n_k; lambda_gk)  (1 - sum_k t_gk + sum_k m_k t_gk / lambda_gk)

With one bin and m = n this is equation 11 of Dasylva and Goussanou (2020). What identifies it is
that a record has at most one true match. That holds for the candidate too, so m may count each one
by its availability: a candidate that another record has taken can only be false.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import logsumexp, softmax

from linkcorr.common.checks import Array
from linkcorr.common.loops import one_thread
from linkcorr.common.sampling import systematic

_BORROWED_RECORDS = 20
"""Each class's t is shrunk towards that of all records, as if it had this many of those."""

_GREATEST_TILT = 0.3
"""In log-likelihood for each true match; see `MarkedMixture.pushed`."""

_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Patterns:
    """The ``counts`` [pattern, bin], and the number of ``records`` that each pattern stands for.

    ``available`` are the same counts with each candidate weighted by its availability: the chance
    that no other record has taken it, over the mean of that chance among the bin's false pairs.
    ``design_effect`` says how much `thinned` has raised the variance of a fit.
    """

    counts: Array
    available: Array
    records: Array
    design_effect: float = 1.0

    @classmethod
    def of(
        cls, record: Array, size: int, bin_: Array, availability: Array | None = None
    ) -> tuple[Self, Array]:
        """From each pair's record and bin. It also returns the pattern of each of the records.

        With ``availability``, the candidates above 1 and those below are counted apart in pooling.
        """
        bins = int(bin_.max()) + 1
        kind = bin_ if availability is None else 2 * bin_ + (availability > 1)
        pattern = _pooled(record, size, kind)
        records = np.bincount(pattern).astype(float)
        place = pattern[record] * bins + bin_

        def mean(values: Array | None) -> Array:
            sums = np.bincount(place, values, len(records) * bins)
            return np.asarray(sums.reshape(-1, bins) / records[:, None])

        counts = mean(None)
        available = counts if availability is None else mean(availability)
        return cls(counts, available, records), pattern.astype(np.int32)

    def reversed(self) -> Self:
        """With the bins in the opposite order."""
        return replace(self, counts=self.counts[:, ::-1], available=self.available[:, ::-1])

    def thinned(self, most: int) -> Self:
        """About ``most`` patterns: all the frequent ones, and a weighted sample of the rare ones.

        The sample is systematic, in order of the best bin and then of the number of candidates.
        """
        if len(self.records) <= most:
            return self
        # One record in ``step`` is drawn, and brings its pattern with it.
        step = 1.0
        while np.minimum(self.records / step, 1).sum() > most:
            step *= 1.1
        best_bin = (self.counts > 0).argmax(axis=1)
        order = np.lexsort((self.counts.sum(axis=1), best_bin))
        chance = np.minimum(self.records[order] / step, 1)
        drawn = systematic(chance)

        kept, stands_for = order[drawn], 1 / chance[drawn]
        records = self.records[kept] * stands_for
        design_effect = float(np.average(stands_for, weights=records))
        return type(self)(self.counts[kept], self.available[kept], records, design_effect)


def _pooled(record: Array, size: int, kind: Array) -> Array:
    """A number for each record, which it shares with those that have as many pairs of each kind."""
    # A sum of random 64-bit words names a pattern without a matrix of all records by all kinds.
    words = np.random.default_rng(0).integers(2**64, size=int(kind.max()) + 1, dtype=np.uint64)
    name = np.zeros(size, dtype=np.uint64)
    np.add.at(name, record, words[kind])
    return np.asarray(pd.factorize(name, sort=True)[0])


@dataclass(frozen=True, eq=False)
class MarkedMixture:
    """The parameters: pi [class], and t and lambda [class, bin]. Bin 0 has the best scores."""

    pi: Array
    t: Array
    lam: Array

    @classmethod
    def start(cls, patterns: Patterns, classes: int) -> Self:
        """A first guess. Most best candidates are true, unless their bin is full of losers.

        The classes start as slices of the records, in order of their number of candidates.
        """
        n, records = patterns.counts, patterns.records
        is_best = (n > 0) & (np.cumsum(n > 0, axis=1) == 1)
        share_best = (records @ is_best) / (records @ n + _TINY)
        true = 0.9 * is_best * np.sqrt(share_best)

        # Nine tenths of a record go to its own slice, and the rest to all the classes.
        members = 0.9 * np.eye(classes)[_slices(patterns, classes)] + 0.1 / classes
        members *= records[:, None]
        size = members.sum(axis=0)
        t = np.tile(records @ true / records.sum(), (classes, 1))
        lam = (members.T @ (n - true) + 0.01) / size[:, None]
        return cls(size / size.sum(), t, lam)

    @cached_property
    def unmatched(self) -> Array:
        """For each class, the probability that the true match is not among the candidates."""
        return np.maximum(1 - self.t.sum(axis=1), _TINY)

    def _classes_if_unmatched(self, counts: Array) -> Array:
        """The class probabilities of records, with all their candidates taken to be false."""
        return np.asarray(softmax(self._log_pi_poisson(counts), axis=1))

    def _log_pi_poisson(self, counts: Array) -> Array:
        return np.asarray(np.log(self.pi) + counts @ np.log(self.lam).T - self.lam.sum(axis=1))

    def log_likelihood(self, patterns: Patterns) -> float:
        """Up to the factorials of the counts."""
        n, m = patterns.counts, patterns.available
        by_class = self._log_pi_poisson(n) + np.log(self.unmatched + m @ self.ratio.T)
        return float(patterns.records @ logsumexp(by_class, axis=1))

    def classes(self, counts: Array) -> Array:
        """The posterior class probabilities of records."""
        joint = self._classes_if_unmatched(counts) * (self.unmatched + counts @ self.ratio.T)
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    @cached_property
    def ratio(self) -> Array:
        """t / lambda [class, bin]: the odds that a candidate is true."""
        return np.asarray(self.t / self.lam)

    def odds(self, counts: Array) -> tuple[Array, Array]:
        """The odds [record, bin] of a candidate against no match, and the prior of no match."""
        classes = self._classes_if_unmatched(counts)
        unmatched = classes @ self.unmatched
        return classes @ self.ratio / unmatched[:, None], unmatched

    @property
    def matched_by_bin(self) -> Array:
        """The share of the records that have their true match in each bin."""
        return np.asarray(self.pi @ self.t)

    def step(self, patterns: Patterns, *, common_p: bool = False, tilt: float = 0.0) -> Self:
        """One step of EM. ``tilt`` is added to the log-likelihood for each true match.

        With ``common_p``, all classes have the same chance p of a match, the sum of their t.
        """
        size, true, false = self._expected_counts(patterns, tilt)
        everyone, bins = patterns.records.sum(), self.t.shape[1]
        t_of_all = (true.sum(axis=0) + 0.1) / (everyone + 1 + 0.1 * bins)
        lam_of_all = (false.sum(axis=0) + 0.5) / everyone
        t = (true + _BORROWED_RECORDS * t_of_all) / (size + _BORROWED_RECORDS)
        lam = (false + 0.5 * lam_of_all) / (size + 0.5)
        t, lam = _falling_with_the_score(t, lam)
        if common_p or bins == 1:  # one bin cannot tell the classes' p apart
            t = t * t_of_all.sum() / t.sum(axis=1, keepdims=True)
        return type(self)(size[:, 0] / size.sum(), t, lam)

    def _expected_counts(self, patterns: Patterns, tilt: float) -> tuple[Array, Array, Array]:
        """The E step: each class's records [class, 1], and true and false pairs [class, bin]."""
        n, m, records = patterns.counts, patterns.available, patterns.records
        ratio = self.ratio * np.exp(tilt)
        # The two factors of the likelihood, [pattern, class].
        if_unmatched = self._classes_if_unmatched(n)
        explanations = self.unmatched + m @ ratio.T
        weight = if_unmatched * (records / (if_unmatched * explanations).sum(axis=1))[:, None]
        members = weight * explanations
        true = ratio * (weight.T @ m)
        false = np.maximum(members.T @ n - true, 0)
        return members.sum(axis=0)[:, None] + _TINY, true, false

    def fit(
        self, patterns: Patterns, steps: int, *, common_p: bool = False, tolerance: float = 0.0
    ) -> Self:
        """Some steps of EM, or fewer if one moves under a share ``tolerance`` of the matches."""
        model = self
        with one_thread():
            for _ in range(steps):
                before, model = model.matched_by_bin, model.step(patterns, common_p=common_p)
                if np.abs(model.matched_by_bin - before).sum() < tolerance * before.sum():
                    break
        return model

    def pushed(self, patterns: Patterns, z: float, steps: int) -> Self:
        """The fit with z standard errors more matches than this one, or fewer if z is negative.

        A small tilt moves the number of matches by the tilt times its variance. So the move is z
        standard errors where move x tilt = z^2, and EM is led there. Where the likelihood is flat,
        it goes far.
        """
        everyone = patterns.records.sum()
        reach = z**2 * patterns.design_effect
        model = self
        with one_thread():
            for _ in range(steps):
                move = everyone * abs(model.matched_by_bin.sum() - self.matched_by_bin.sum())
                by_class = model.t * model.lam / (model.t + model.lam)
                variance = everyone * np.sum(model.pi @ by_class)  # of the E step's matches
                # A greater tilt than this would overshoot in one step.
                steady = min(2 * np.sqrt(reach / variance), _GREATEST_TILT)
                tilt = min(reach / (move + _TINY), steady)
                model = model.step(patterns, tilt=np.sign(z) * tilt)
        return model


def _slices(patterns: Patterns, count: int) -> Array:
    """Each pattern's slice, in order of its number of candidates. Busy ones get narrower slices."""
    candidates = patterns.counts.sum(axis=1)
    order = np.argsort(candidates, kind="stable")
    width = (patterns.records * np.sqrt(candidates + 0.5))[order]
    middle = np.empty(len(order))
    middle[order] = (np.cumsum(width) - width / 2) / width.sum()
    return (middle * count).astype(int)


def _falling_with_the_score(t: Array, lam: Array) -> tuple[Array, Array]:
    """Within a class, the share of true candidates must not rise as the score gets worse."""
    if t.shape[1] == 1:
        return t, lam
    candidates = t + lam
    share = np.array(
        [
            isotonic_regression(true / total, weights=total, increasing=False).x
            for true, total in zip(t, candidates, strict=True)
        ]
    )
    t = candidates * share
    # A record has at most one true match, so t must sum to less than 1.
    excess = np.maximum(t.sum(axis=1, keepdims=True) / (1 - 1e-4), 1)
    return t / excess, candidates - t / excess
