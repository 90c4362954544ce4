"""The weight of each pair: its probability of being a match, given its columns as well.

The calibration did not look at the columns, so an analysis weighted by its probabilities is biased
towards independence, as the thesis's Q is. EM therefore adds a mark to the log odds of a pair with
the columns x and y:

    mark = margin(x) + margin(y) + log(the true pairs' association / the false pairs' association)

The last part is a logistic regression that tells the true pairs from the false by the products of
one file's terms with the other's, beyond what each file's terms tell alone. The false pairs' own
association is thus learnt from the many that are surely false. If a column is tied to the linking
keys, they share the true pairs' association, and the two cancel.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, combinations, product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import (
    Basis,
    Regression,
    canonical,
    merged,
    narrow,
    patterns,
    predictor,
)
from linkcorr.analysis.columns import Source
from linkcorr.analysis.margins import Margin
from linkcorr.analysis.prior import Prior
from linkcorr.analysis.rivals import Rivals
from linkcorr.common.checks import Array
from linkcorr.common.ends import Ends, Side
from linkcorr.common.loops import steps_of
from linkcorr.common.sampling import systematic

ERROR_WITH_SCORES, ERROR_WITH_KEYS = 0.2, 0.08
"""The standard deviation of the model's own error in a mark. It does not shrink as files grow."""

_STILL = 0.003
"""EM ends when a step moves the weights by this share of their summed variance."""

_MOST_STEPS = 50
_STEPS_FOR_INDICES = 3

_FREEDOM = 90
"""Over its number of coefficients, the narrowest prior that a term of the association can have."""

_SAMPLE = 10_000
"""So many patterns are enough to describe the surely false pairs, or to find the indices."""


@dataclass(eq=False)
class Marks:
    """The regressions that give them, and the ``shift`` that keeps the number of matches."""

    margins: dict[Side, Margin]
    association: Regression
    shift: float = 0.0


class Fit(NamedTuple):
    """The weight ``w`` of each plausible pair, and the ``marks`` that give it."""

    w: Array
    marks: Marks


class Model:
    """The pairs of a prior, counted together wherever they have the same ``pattern`` of terms.

    ``survey`` has the survey weights of one file, if it is a sample. ``kept`` names a file for
    which having a match is itself a result, so that its marks must not fade. ``named`` are the
    terms of the user's own columns, if there are others too.
    """

    def __init__(
        self,
        prior: Prior,
        terms: Mapping[Source, list[Basis]],
        survey: Mapping[Side, Array],
        kept: Side | None,
        named: Mapping[Source, list[Basis]] | None = None,
    ) -> None:
        self.prior, self.survey, self.by_record = prior, survey, terms
        self.named = named or terms
        pairs, rows = prior.pairs, prior.rows
        self.of_records = {side: np.broadcast_to(1.0, x.size) for side, x in pairs.ends.items()}
        for side, weights in survey.items():
            # They then sum to Kish's effective size, so that a prior keeps its meaning.
            self.of_records[side] = weights * weights.sum() / (weights @ weights)
        as_true = self._weights(pairs)
        as_false = np.multiply(as_true, prior.likeness(), dtype=np.float32)

        margins, codes = {}, {}
        for side, end in pairs.ends.items():
            if terms[side]:
                pattern, own = merged(terms[side])
                mimicked = ERROR_WITH_SCORES if prior.calibration.scored and side != kept else 0
                margins[side] = Margin(
                    prior, side, own, pattern, (self.of_records[side], as_true, as_false), mimicked
                )
                codes[side] = pattern[end.record]

        pattern, example = patterns(
            [*codes.values(), *(x.codes for x in terms["pair"])], len(pairs)
        )
        self.as_true, self._as_false = self._weights(prior.plausible), as_false[rows]
        self.pattern, self._surely_false, used = _in_use(pattern, rows, as_false)
        self.size, example = len(used), example[used]
        self._in_margin = {side: own[example] for side, own in codes.items()}

        records: dict[Source, Array] = {
            "a": pairs.a.record[example],
            "b": pairs.b.record[example],
            "pair": example,
        }
        self.terms = {
            source: [term.take(records[source]) for term in own] for source, own in terms.items()
        }
        self.factors = [xy for two in combinations(self.terms.values(), 2) for xy in product(*two)]
        products = [x * y for x, y in self.factors]
        # To shrink an association is to attenuate it, so only a large one may be shrunk far.
        association = Regression(products, self.size, [_FREEDOM / len(term) for term in products])
        self._start = Marks(margins, association)

    @classmethod
    def of(
        cls,
        prior: Prior,
        terms: Mapping[Source, list[Basis]],
        survey: Mapping[Side, Array],
        kept: Side | None,
    ) -> Self:
        """With an index of each file's columns as one more number, if any column is a number.

        A pair is telling where an outcome is far from what all the other columns together foretell,
        and a sum over the columns, one at a time, cannot say that.
        """
        model = cls(prior, terms, survey, kept)
        own = [terms["a"], terms["b"]]
        if not all(own) or max(map(len, own)) == 1 or all(x.is_category for x in chain(*own)):
            return model
        return cls(prior, model._with_indices(), survey, kept, named=terms)

    def with_a_total(self, file: Side) -> list[Basis]:
        """The named terms of a file's records, after one that has them all."""
        everyone = np.zeros(self.prior.pairs.ends[file].size, dtype=np.intp)
        return [Basis.of_codes(everyone), *self.named[file]]

    @cached_property
    def rivals(self) -> Rivals:
        """Among the plausible pairs."""
        return Rivals.among(self.prior.plausible)

    def by_pattern(self, values: Array) -> Array:
        """The totals of some values of the plausible pairs."""
        return np.bincount(self.pattern, values, self.size)

    @cached_property
    def fit(self) -> Fit:
        """From the prior's own probabilities."""
        return self._em(self._start, self.prior.probability, false_rates=True)

    def refit(self, probability: Array) -> Fit:
        """From other probabilities of all the pairs.

        To be told that more pairs are false is to learn nothing of which records have them, so
        those rates stay. Otherwise EM could take one cell's true pairs for all the further ones.
        """
        if np.array_equal(probability, self.prior.probability):
            return self.fit
        return self._em(self.fit.marks, probability, false_rates=False)

    @cached_property
    def moves(self) -> list[Array]:
        """The change in the weights with one standard error of each doubt about the calibration."""
        return [
            ((self.refit(self.prior.extended(other)).w - self.fit.w) / distance).astype(np.float32)
            for other, distance in steps_of(self.prior.calibration.alternatives, "Intervals")
        ]

    def _em(
        self, start: Marks, probability: Array, *, false_rates: bool, steps: int = _MOST_STEPS
    ) -> Fit:
        """Until the weights are still. The number of matches stays that of the probabilities."""
        w0 = probability[self.prior.rows]
        total = float(self._weights(self.prior.pairs) @ probability)
        still = _STILL * (w0 @ (1 - w0))
        marks = deepcopy(start)
        w = self._expect(marks, w0, total)
        for _ in range(steps):
            self._maximise(marks, w, false_rates=false_rates)
            change, w = w, self._expect(marks, w0, total)
            change -= w
            if np.abs(change).sum() <= still:
                break
        return Fit(w, marks)

    def _expect(self, marks: Marks, w0: Array, total: float) -> Array:
        """The weights, given the marks. Their shift takes a step towards the total."""
        mark = sum(x.mark()[self._in_margin[side]] for side, x in marks.margins.items())
        factor = np.exp(marks.shift + mark) * marks.association.factor
        w = self.rivals.tilted(w0, factor[self.pattern])
        marks.shift += self.rivals.shift(w, self.as_true, total)
        return w

    def _maximise(self, marks: Marks, w: Array, *, false_rates: bool) -> None:
        """A step for each regression of the marks, given the weights."""
        true = self.by_pattern(self.as_true * w)
        false = self._surely_false + self.by_pattern(self._as_false * (1 - w))
        overall = (true.sum() + 0.5) / (false.sum() + 0.5)
        apart = np.full(self.size, overall)
        for side, margin in marks.margins.items():
            at = self._in_margin[side]
            matched = true if side in self.survey or not self.survey else self.by_pattern(w)
            own_true, own_false, matched = (
                np.bincount(at, x, len(margin.records)) for x in (true, false, matched)
            )
            margin.fit_matches(own_true, matched)
            if false_rates:
                margin.fit_false_pairs(own_false)
            apart *= margin.true_over_false.logistic(own_true, own_false, overall)[at]
        marks.association.logistic(true, false, apart)

    def _with_indices(self) -> dict[Source, list[Basis]]:
        """The terms, with each file's leading canonical variate under some early weights."""
        w = self._em(
            self._start, self.prior.probability, false_rates=True, steps=_STEPS_FOR_INDICES
        ).w
        true, used = _thinned(self.by_pattern(self.as_true * w))
        sample = [[term.take(used) for term in self.terms[side]] for side in self.prior.pairs.ends]
        terms = dict(self.by_record)
        for side, own in zip(self.prior.pairs.ends, canonical(sample, true), strict=True):
            if len(own) > 1:
                index = pd.Series(predictor(terms[side], own))
                terms[side] = [*terms[side], Basis.of_number(index)]
        return terms

    def _weights(self, pairs: Ends) -> Array:
        """Each pair has that of its sampled record."""
        for side in self.survey:
            return np.asarray(self.of_records[side][pairs.ends[side].record])
        return np.broadcast_to(1.0, len(pairs))


def _in_use(pattern: Array, rows: Array, as_false: Array) -> tuple[Array, Array, Array]:
    """The patterns of the rows are kept, and a sample of the others. ``as_false`` is used up.

    Returned are each row's place among those, their surely false pairs, and their old numbers.
    """
    place, of_rows = pd.factorize(pattern[rows])
    as_false[rows] = 0
    surely_false = np.bincount(pattern, as_false)
    with_rows = surely_false[of_rows]
    surely_false[of_rows] = 0
    without, others = _thinned(surely_false)
    return narrow(place), np.append(with_rows, without), np.append(of_rows, others)


def _thinned(counts: Array) -> tuple[Array, Array]:
    """A systematic sample of the patterns, if they are many: what each counts, and its place."""
    if np.count_nonzero(counts) > _SAMPLE:
        unit = counts.sum() / _SAMPLE
        counts = np.maximum(counts, unit) * systematic(np.minimum(counts / unit, 1))
    used = np.flatnonzero(counts)
    return counts[used], used
