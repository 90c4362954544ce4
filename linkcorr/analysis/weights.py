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
from functools import cached_property
from itertools import chain, combinations, product
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import Basis, Regression, canonical, patterns, predictor
from linkcorr.analysis.columns import Source
from linkcorr.analysis.margins import Margin
from linkcorr.analysis.prior import Prior
from linkcorr.common.checks import Array
from linkcorr.common.ends import Ends, Side
from linkcorr.common.loops import steps_of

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

_MOST_MISSING = 0.9
"""Of the information on a coefficient."""


class Error(NamedTuple):
    """The error of a term's coefficients. They form a table, with an axis for each source.

    ``sd`` has their standard errors, and ``variance`` that of the number of matches in each.
    """

    term: Basis
    sd: Array
    variance: Array


class Fit(NamedTuple):
    """The weight ``w`` of each plausible pair, and the marks that give it.

    ``shift`` is the part of the log odds that keeps the number of matches.
    """

    w: Array
    margins: dict[Side, Margin]
    association: Regression
    shift: float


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
        self.prior, self.survey, self._by_record = prior, survey, terms
        self.named = named or terms
        pairs, rows = prior.pairs, len(prior.plausible)
        self._of_records = d = {side: np.ones(end.size) for side, end in pairs.ends.items()}
        self._as_true = np.ones(len(pairs))
        for side, weights in survey.items():
            # They then sum to Kish's effective size, so that a prior keeps its meaning.
            d[side] = weights * weights.sum() / (weights @ weights)
            self._as_true = d[side][pairs.ends[side].record]
        as_false = self._as_true * prior.likeness()

        margins, codes = {}, {}
        for side, end in pairs.ends.items():
            if terms[side]:
                pattern, example = patterns([term.codes for term in terms[side]], end.size)
                own = [term.take(example) for term in terms[side]]
                mimicked = ERROR_WITH_SCORES if prior.calibration.scored and side != kept else 0
                margins[side] = Margin(
                    prior, side, own, pattern, (d[side], self._as_true, as_false), mimicked
                )
                codes[side] = pattern[end.record]

        pattern, example = patterns(
            [*codes.values(), *(x.codes for x in terms["pair"])], len(pairs)
        )
        surely_false = np.bincount(pattern[rows:], as_false[rows:], len(example))
        self._surely_false, used = _thinned(surely_false, pattern[:rows].max() + 1)
        self.size, self.pattern, example = len(used), pattern[:rows].copy(), example[used]
        self._as_false = as_false[:rows].copy()
        self._in_margin = {side: own[example] for side, own in codes.items()}

        records: dict[Source, Array] = {
            "a": pairs.a.record[example],
            "b": pairs.b.record[example],
            "pair": example,
        }
        self._terms = {
            source: [term.take(records[source]) for term in own] for source, own in terms.items()
        }
        self._factors = [
            xy for two in combinations(self._terms.values(), 2) for xy in product(*two)
        ]
        products = [x * y for x, y in self._factors]
        # To shrink an association is to attenuate it, so only a large one may be shrunk far.
        association = Regression(products, self.size, [_FREEDOM / len(term) for term in products])
        self._start = Fit(prior.probability[:rows], margins, association, shift=0.0)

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
        return self._em(self.fit, probability, false_rates=False)

    @cached_property
    def moves(self) -> list[Array]:
        """The change in the weights with one standard error of each doubt about the calibration."""
        return [
            ((self.refit(self.prior.in_order(other)).w - self.fit.w) / distance).astype(np.float32)
            for other, distance in steps_of(self.prior.calibration.alternatives, "Intervals")
        ]

    def errors(self, fit: Fit) -> list[Error]:
        """Of the terms that no later one holds. The errors of the rest are part of theirs."""
        w = fit.w
        held = {x for own in self._terms.values() for x, y in combinations(own, 2) if y.holds(x)}
        of_pairs = self._totals(self._as_true[: len(w)] * w * (1 - w))
        errors = []
        for (x, y), term, known in zip(
            self._factors, fit.association.terms, fit.association.variances, strict=True
        ):
            if not {x, y} & held:
                shape = len(x), len(y)
                errors.append(
                    self._error(term, known.reshape(shape), term.totals(of_pairs).reshape(shape))
                )
        for side, margin in fit.margins.items():
            # In a margin it matters only whether a record has a match, and not which.
            matched = self.prior.plausible.ends[side].matched(w)
            of_records = self._of_records[side] * matched * (1 - matched)
            for term, by_record, known in zip(
                self._terms[side], self._by_record[side], margin.variances(), strict=True
            ):
                if term not in held:
                    variance = (
                        by_record.totals(of_records) if margin.single else term.totals(of_pairs)
                    )
                    errors.append(self._error(term, known, variance))
        return errors

    def _em(
        self, start: Fit, probability: Array, *, false_rates: bool, steps: int = _MOST_STEPS
    ) -> Fit:
        """Until the weights are still. The number of matches stays that of the probabilities."""
        fit, w0 = deepcopy(start), probability[: len(self.pattern)]
        fit = self._expect(fit, probability)
        for _ in range(steps):
            before = fit.w
            self._maximise(fit, false_rates=false_rates)
            fit = self._expect(fit, probability)
            if np.abs(fit.w - before).sum() <= _STILL * (w0 @ (1 - w0)):
                break
        return fit

    def _expect(self, fit: Fit, probability: Array) -> Fit:
        """The weights, given the marks."""
        pairs, rows = self.prior.plausible, len(self.pattern)
        mark = fit.shift + sum(x.mark()[self._in_margin[side]] for side, x in fit.margins.items())
        factor = np.exp(mark) * fit.association.factor
        w = _tilted(pairs, probability[:rows], factor[self.pattern])
        w, change = towards_a_total(
            pairs, w, self._as_true[:rows], float(self._as_true @ probability)
        )
        return fit._replace(w=w, shift=fit.shift + change)

    def _maximise(self, fit: Fit, *, false_rates: bool) -> None:
        """A step for each regression of the fit, given its weights."""
        true = self._totals(self._as_true[: len(fit.w)] * fit.w)
        false = self._surely_false + self._totals(self._as_false * (1 - fit.w))
        overall = (true.sum() + 0.5) / (false.sum() + 0.5)
        apart = np.full(self.size, overall)
        for side, margin in fit.margins.items():
            at = self._in_margin[side]
            matched = true if side in self.survey or not self.survey else self._totals(fit.w)
            own_true, own_false, matched = (
                np.bincount(at, x, len(margin.records)) for x in (true, false, matched)
            )
            margin.fit_matches(own_true, matched)
            if false_rates:
                margin.fit_false_pairs(own_false)
            apart *= margin.true_over_false.logistic(own_true, own_false, overall)[at]
        fit.association.logistic(true, false, apart)

    def _with_indices(self) -> dict[Source, list[Basis]]:
        """The terms, with each file's leading canonical variate under some early weights."""
        w = self._em(
            self._start, self.prior.probability, false_rates=True, steps=_STEPS_FOR_INDICES
        ).w
        true, used = _thinned(self._totals(self._as_true[: len(w)] * w), 0)
        sample = [[term.take(used) for term in self._terms[side]] for side in self.prior.pairs.ends]
        terms = dict(self._by_record)
        for side, own in zip(self.prior.pairs.ends, canonical(sample, true), strict=True):
            if len(own) > 1:
                index = pd.Series(predictor(terms[side], own))
                terms[side] = [*terms[side], Basis.of_number(index)]
        return terms

    def _totals(self, values: Array) -> Array:
        return np.bincount(self.pattern, values, self.size)

    def _error(self, term: Basis, known: Array, variance: Array) -> Error:
        """The coefficients would have the variances ``known`` if the true pairs were known.

        The share of that information which is missing is ``variance`` times those (Louis 1982).
        """
        missing = np.minimum(variance * known, _MOST_MISSING)
        of_the_model = ERROR_WITH_SCORES if self.prior.calibration.scored else ERROR_WITH_KEYS
        return Error(term, np.sqrt(known / (1 - missing) + of_the_model**2), variance)


def towards_a_total(pairs: Ends, w: Array, weight: Array, total: float) -> tuple[Array, float]:
    """One step of a shift in all the log odds, towards a weighted number of matches, and its size.

    No record is left with more than its one match.
    """
    w = pairs.capped(w)
    slope = w * np.minimum.reduce([(1 - end.matched(w))[end.record] for end in pairs.single_ends])
    change = float(np.clip((total - weight @ w) / (weight @ slope + 1e-12), -1, 1))
    return w + change * slope, change


def _thinned(counts: Array, first: int) -> tuple[Array, Array]:
    """The counts and places of the ``first`` patterns, and of a systematic sample of the rest."""
    rest = counts[first:]
    if len(rest) > _SAMPLE:
        unit = rest.sum() / _SAMPLE + 1e-300
        rest = unit * np.diff(np.round(np.cumsum(rest) / unit), prepend=0)
    used = np.concatenate([np.arange(first), first + np.flatnonzero(rest)])
    return np.concatenate([counts[:first], rest])[used], used


def _tilted(pairs: Ends, w: Array, factor: Array) -> Array:
    """The probabilities once each pair's odds are multiplied by its factor.

    The factors reach a pair's rivals at one end, and then theirs at the other. Round a cycle, more
    propagation would count them again and again.
    """
    tilted, false = w * factor, 1 - w + 1e-9
    tilted *= false / np.maximum(false + pairs.other.rivals(tilted - w), 1e-12)
    return np.asarray(
        tilted / np.maximum(1 + pairs.own.totals(tilted - w), 1e-300)[pairs.own.record]
    )
