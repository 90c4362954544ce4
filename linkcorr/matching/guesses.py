"""What can be said of the pairs before a review, and the terms by which a review may mend it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from linkcorr.common.checks import Array
from linkcorr.matching.label_free import LabelFree

_EXTREME = 10
"""Log odds beyond this say no more than it does."""

_KNOTS = (-0.7, 0, 0.7)
"""The depths at which the broken line in a pair's rank may bend."""

_LEVEL = (0.3, 1.0)
"""The tight and the wide standard deviation for a level of a comparison."""


class Term(NamedTuple):
    """A value for each pair, and the prior standard deviations of its coefficient."""

    values: Array
    tight: float
    wide: float

    @classmethod
    def of(cls, values: Array, *, tight: float, wide: float) -> Self:
        """In single precision, since there are a dozen."""
        return cls(values.astype(np.float32), tight, wide)


@dataclass(frozen=True, eq=False)
class Terms:
    """Some ``numbers``, and an indicator for each level of each field that the linker compared."""

    numbers: list[Term]
    levels: Sequence[Array]

    @cached_property
    def _sizes(self) -> list[int]:
        return [int(level.max()) + 1 for level in self.levels]

    @property
    def priors(self) -> Array:
        """The standard deviations [tight or wide, term]."""
        of_numbers = [(term.tight, term.wide) for term in self.numbers]
        return np.array(of_numbers + [_LEVEL] * sum(self._sizes)).T

    def matrix(self, pairs: Array | slice) -> Array:
        """x [pair, term] for some of the pairs."""
        columns = [term.values[pairs] for term in self.numbers]
        for level, size in zip(self.levels, self._sizes, strict=True):
            columns += list(level[pairs] == np.arange(size)[:, None])
        return np.array(columns, dtype=np.float32).T

    def times(self, coefficients: Array) -> Array:
        """The linear function, for all the pairs."""
        starts = np.cumsum([len(self.numbers), *self._sizes])[:-1]
        of_numbers, *of_levels = np.split(coefficients.astype(np.float32), starts)
        total = np.zeros(len(self.numbers[0].values), dtype=np.float32)
        for term, coefficient in zip(self.numbers, of_numbers, strict=True):
            total += coefficient * term.values
        for level, by_level in zip(self.levels, of_levels, strict=True):
            total += by_level[level]
        return total


class Guesses:
    """Three guesses at each pair's log odds.

    They are ``label_free``, ``by_rank``, and the ``linker``'s own, for which ``by_rank`` stands in
    if it gave none. ``hidden`` says by how much the fit with no labels may be too low.
    """

    def __init__(
        self, fit: LabelFree, linker_probability: Array | None, levels: Sequence[Array]
    ) -> None:
        self.fit, self.levels = fit, levels
        self.hidden = fit.hidden.astype(np.float32)[fit.bins.index]
        self.label_free = np.clip(fit.beliefs.log_odds + self.hidden / 2, -_EXTREME, _EXTREME)
        if len(fit.bins) > 1:  # the odds are even at 0.6 of the greatest possible number of matches
            self.by_rank = -3 * (fit.bins.depth + 0.5)
        else:
            self.by_rank = 1 - fit.bins.depth
        self.linker = self.by_rank
        if linker_probability is not None:
            self.linker = np.clip(logit(linker_probability), -_EXTREME, _EXTREME)

    @property
    def blend(self) -> Array:
        """The mean of the three guesses at the log odds."""
        return np.asarray((self.label_free + self.linker + self.by_rank) / 3)

    def probability(self) -> Array:
        """A mean of the guesses' probabilities. Half of it is the fit with no labels."""
        guesses = self.label_free + self.hidden / 2, self.blend, self.linker
        label_free, blend, linker = (self.fit.graph.beliefs(x).true for x in guesses)
        return np.asarray(label_free / 2 + blend / 4 + linker / 4)

    def terms(self) -> Terms:
        """The terms of the linear function."""
        graph, bins = self.fit.graph, self.fit.bins
        crowd = sum(np.log(end.counts()[end.record]) for end in graph.single_ends)
        usual_crowd = np.average(crowd, weights=expit(self.by_rank))
        of_the_bin = bins.means(self.label_free)[bins.index]
        terms = [
            Term.of(np.ones(len(graph)), tight=0.5, wide=3),
            Term.of(crowd - usual_crowd, tight=0.15, wide=0.5),
            Term.of(self.label_free - of_the_bin, tight=0.2, wide=0.4),
        ]
        if len(bins) > 1:
            terms.append(Term.of(of_the_bin, tight=0.1, wide=0.5))
            terms += self._terms_of_the_rank()
        if self.hidden.any():
            terms.append(Term.of(self.hidden, tight=0.5, wide=0.5))
        if self.linker is not self.by_rank:
            terms.append(Term.of(self.linker, tight=0.1, wide=0.4))
        return Terms(terms, self.levels)

    def _terms_of_the_rank(self) -> list[Term]:
        """A broken line in the depth, and how far a pair is behind the best of its records.

        Being behind says more than the propagation makes of it.
        """
        depth, ends = self.fit.bins.depth, self.fit.graph.single_ends
        behind = np.sum([depth - end.least(depth)[end.record] for end in ends], axis=0)
        return [
            Term.of(depth, tight=0.5, wide=2),
            *(Term.of(np.maximum(depth - knot, 0), tight=0.5, wide=1.5) for knot in _KNOTS),
            Term.of(behind > 0, tight=0.3, wide=1),
            Term.of(np.minimum(behind, 1), tight=0.3, wide=1.5),
        ]
