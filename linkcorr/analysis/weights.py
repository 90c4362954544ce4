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
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from linkcorr.analysis.basis import Basis, Regression, patterns
from linkcorr.analysis.columns import Source
from linkcorr.analysis.margins import Margin, Rates
from linkcorr.analysis.prior import Prior
from linkcorr.common.checks import Array
from linkcorr.common.ends import Ends, Side
from linkcorr.common.loops import steps_of

ERROR_WITH_SCORES, ERROR_WITH_KEYS = 0.2, 0.08
"""The standard deviation of the model's own error in a mark. It does not shrink as files grow."""

_STILL = 0.003
"""EM ends when a step moves the weights by this share of their summed variance."""

_MOST_STEPS = 50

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
    """The weight ``w`` of each plausible pair, the ``errors`` of the marks, and the steps of EM."""

    w: Array
    errors: list[Error]
    steps: int


class Model:
    """The pairs of a prior, counted together wherever they have the same ``pattern`` of terms.

    ``survey`` has the survey weights of one file, if it is a sample. ``kept`` names a file for
    which having a match is itself a result, so that its marks must not fade.
    """

    def __init__(
        self,
        prior: Prior,
        terms: Mapping[Source, list[Basis]],
        survey: Mapping[Side, Array],
        kept: Side | None,
    ) -> None:
        self.prior, self.by_record, self.survey = prior, terms, survey
        pairs, rows = prior.pairs, len(prior.plausible)
        d = {side: np.ones(end.size) for side, end in pairs.ends.items()}
        self._as_true = np.ones(len(pairs))
        for side, weights in survey.items():
            # They then sum to Kish's effective size, so that a prior keeps its meaning.
            d[side] = weights * weights.sum() / (weights @ weights)
            self._as_true = d[side][pairs.ends[side].record]
        as_false = self._as_true * prior.likeness()
        self._record_weights = d

        mimicked = ERROR_WITH_SCORES if prior.calibration.scored else 0
        self._margins = {
            side: Margin.of(
                prior,
                side,
                terms[side],
                (d[side], self._as_true, as_false),
                0 if side == kept else mimicked,
            )
            for side in pairs.ends
            if terms[side]
        }
        codes = {side: x.pattern[pairs.ends[side].record] for side, x in self._margins.items()}
        pattern, example = patterns(
            [*codes.values(), *(x.codes for x in terms["pair"])], len(pairs)
        )
        self.size, self.pattern = len(example), pattern[:rows].copy()
        self._in_margin = {side: own[example] for side, own in codes.items()}
        self._as_false = as_false[:rows].copy()
        self._surely_false = np.bincount(pattern[rows:], as_false[rows:], self.size)

        records: dict[Source, Array] = {
            "a": pairs.a.record[example],
            "b": pairs.b.record[example],
            "pair": example,
        }
        self._terms = {
            source: [term.take(records[source]) for term in own] for source, own in terms.items()
        }
        self._products = {
            (x, y): x * y
            for one, other in combinations(self._terms.values(), 2)
            for x, y in product(one, other)
        }

    def with_a_total(self, file: Side) -> list[Basis]:
        """The terms of a file's records, after one that has them all."""
        everyone = np.zeros(self.prior.pairs.ends[file].size, dtype=np.intp)
        return [Basis.of_codes(everyone), *self.by_record[file]]

    @cached_property
    def own_fit(self) -> Fit:
        """From the prior's own probabilities."""
        return self.fit(self.prior.probability)

    @cached_property
    def moves(self) -> list[Array]:
        """The change in the weights with one standard error of each doubt about the calibration."""
        moves = []
        for other, distance in steps_of(self.prior.calibration.alternatives, "Intervals"):
            w, _, steps = self.own_fit
            moved = self._em(self.prior.in_order(other), steps)[0] - w
            moves.append((moved / distance).astype(np.float32))
        return moves

    def fit(self, probability: Array) -> Fit:
        """From other probabilities of all the pairs. The number of matches stays theirs."""
        w, association, rates, steps = self._em(probability)
        return Fit(w, self._errors(w, association, rates), steps)

    def _em(
        self, probability: Array, steps: int | None = None
    ) -> tuple[Array, Regression, dict[Side, Rates], int]:
        """Until the weights are still, or for some ``steps``."""
        pairs, rows = self.prior.plausible, len(self.pattern)
        w0, as_true = probability[:rows], self._as_true[:rows]
        matches, variance = self._as_true @ probability, w0 @ (1 - w0)
        # To be told that more pairs are false is to learn nothing of what false pairs are like.
        # Otherwise EM could take some cell's true pairs for all the further false ones.
        as_false = self._as_false * np.minimum(
            (1 - self.prior.probability[:rows] + 1e-9) / (1 - w0 + 1e-9), 1
        )
        rates = {side: Rates(margin) for side, margin in self._margins.items()}
        alone = {side: Regression(x.terms, len(x.records)) for side, x in self._margins.items()}
        association = Regression(list(self._products.values()), self.size)

        w, shift, step = w0, 0.0, 0
        while step < (steps or _MOST_STEPS):
            true = self._totals(as_true * w)
            false = self._surely_false + self._totals(as_false * (1 - w))
            overall = np.log((true.sum() + 0.5) / (false.sum() + 0.5))
            mark, offset = np.full(self.size, shift), np.full(self.size, overall)
            for side, at in self._in_margin.items():
                matched = true if side in self.survey or not self.survey else self._totals(w)
                counts = [
                    np.bincount(at, x, len(self._margins[side].records))
                    for x in (true, false, matched)
                ]
                mark += rates[side].mark(*counts)[at]
                offset += alone[side].logistic(counts[0], counts[1], overall)[at]
            mark += association.logistic(true, false, offset)

            before, w = w, pairs.capped(_tilted(pairs, w0, np.exp(mark)[self.pattern]))
            room = w * np.minimum.reduce(
                [(1 - end.matched(w))[end.record] for end in pairs.single_ends]
            )
            change = np.clip((matches - as_true @ w) / (as_true @ room + 1e-12), -1, 1)
            w, shift, step = w + change * room, shift + change, step + 1
            if steps is None and np.abs(w - before).sum() <= _STILL * variance:
                break
        return w, association, rates, step

    def _totals(self, values: Array) -> Array:
        return np.bincount(self.pattern, values, self.size)

    def _errors(self, w: Array, association: Regression, rates: dict[Side, Rates]) -> list[Error]:
        """Of the terms that no later one holds. The errors of the rest are part of theirs."""
        held = {x for own in self._terms.values() for x, y in combinations(own, 2) if y.holds(x)}
        of_pairs = self._totals(self._as_true[: len(w)] * w * (1 - w))
        errors = []
        for ((x, y), term), known in zip(
            self._products.items(), association.variances, strict=True
        ):
            if not {x, y} & held:
                shape = len(x), len(y)
                errors.append(
                    self._error(term, known.reshape(shape), term.totals(of_pairs).reshape(shape))
                )
        for side, own in rates.items():
            # In a margin it matters only whether a record has a match, and not which.
            end = self.prior.plausible.ends[side]
            of_records = self._record_weights[side] * end.matched(w) * (1 - end.matched(w))
            for term, by_record, known in zip(
                self._terms[side], self.by_record[side], own.variances, strict=True
            ):
                if term not in held:
                    variance = by_record.totals(of_records) if end.single else term.totals(of_pairs)
                    errors.append(self._error(term, known, variance))
        return errors

    def _error(self, term: Basis, known: Array, variance: Array) -> Error:
        """The coefficients would have the variances ``known`` if the true pairs were known.

        The share of that information which is missing is ``variance`` times those (Louis 1982).
        """
        missing = np.minimum(variance * known, _MOST_MISSING)
        of_the_model = ERROR_WITH_SCORES if self.prior.calibration.scored else ERROR_WITH_KEYS
        return Error(term, np.sqrt(known / (1 - missing) + of_the_model**2), variance)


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
