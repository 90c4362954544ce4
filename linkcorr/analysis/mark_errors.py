"""The errors of the marks, and how they move the weights.

An error e reaches a pair's rivals at one end and then theirs at the other, as the marks do. With W
and V the covariances of the choices at those ends, the move is V diag(w (1 - w))^-1 W e. For a pair
with no rival, that is w (1 - w) e.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from linkcorr.analysis.basis import Basis
from linkcorr.analysis.rivals import Choice
from linkcorr.analysis.weights import ERROR_WITH_KEYS, ERROR_WITH_SCORES, Fit, Model
from linkcorr.common.checks import Array
from linkcorr.common.ends import End
from linkcorr.results.covariance import Matrix, adder, scale_rows

_REPLICATES = 100
"""They give this part of a standard error to about 7%."""

_MOST_MISSING = 0.9
"""Of the information on a coefficient."""


class _Error(NamedTuple):
    """The error of a term's coefficients. They form a table, with an axis for each source.

    ``sd`` has their standard errors, and ``variance`` that of the number of matches in each.
    """

    term: Basis
    sd: Array
    variance: Array

    def drawn(self, draws: int, rng: np.random.Generator) -> Array:
        """Errors [coefficient, draw] that leave the margins of their table as they are."""
        e, variance = self.sd * rng.standard_normal((draws, *self.sd.shape)), self.variance + 1e-12
        for axis in range(-variance.ndim, 0):
            e -= (e * variance).sum(axis, keepdims=True) / variance.sum(axis, keepdims=True)
        return np.ascontiguousarray(e.reshape(draws, -1).T)


@dataclass(frozen=True, eq=False)
class MarkErrors:
    """Those of one ``fit`` of a ``model``."""

    model: Model
    fit: Fit

    def moves(self, values: Matrix) -> Array:
        """Independent sources of error [source, value] in the totals of values [pair, value]."""
        pattern, size, rivals = self.model.pattern, self.model.size, self.model.rivals
        by_pattern = adder(pattern, size, rivals.alone(self.fit.w)).T @ values
        (own, other, one_over), at = self._choices(), rivals.contested
        by_pattern += other.between(
            adder(pattern[at], size), scale_rows(own.times(values[at]), one_over)
        )
        moves = np.zeros((_REPLICATES, values.shape[1]))
        for error, replicates in zip(self._errors, self._replicates, strict=True):
            by_level = adder(error.term.codes, error.term.levels).T @ by_pattern
            moves += ((error.term.functions.T @ by_level).T @ replicates).T
        return np.asarray(moves / np.sqrt(_REPLICATES))

    def random_move(self, rng: np.random.Generator) -> Array:
        """Of the weights."""
        errors = (error.term.values(error.drawn(1, rng)[:, 0]) for error in self._errors)
        e, rivals = sum(errors, np.zeros(self.model.size))[self.model.pattern], self.model.rivals
        own, other, one_over = self._choices()
        move = rivals.alone(self.fit.w) * e
        move[rivals.contested] = own.times(one_over * other.times(e[rivals.contested]))
        return np.asarray(move)

    def _choices(self) -> tuple[Choice, Choice, Array]:
        """V, W and 1 / (w (1 - w)), for the contested pairs."""
        pairs, w = self.model.rivals.pairs, self.fit.w[self.model.rivals.contested]
        other = pairs.other if pairs.other.single else End(np.arange(len(w)), len(w))
        return Choice(pairs.own, w), Choice(other, w), 1 / (w * (1 - w) + 1e-12)

    @cached_property
    def _replicates(self) -> list[Array]:
        rng = np.random.default_rng(0)
        return [error.drawn(_REPLICATES, rng) for error in self._errors]

    @cached_property
    def _errors(self) -> list[_Error]:
        """Of the terms that no later one holds. The errors of the rest are part of theirs."""
        model, (w, marks) = self.model, self.fit
        held = {x for own in model.terms.values() for x, y in combinations(own, 2) if y.holds(x)}
        of_pairs = model.by_pattern(model.as_true * w * (1 - w))
        errors = []
        for (x, y), term, known in zip(
            model.factors, marks.association.terms, marks.association.variances, strict=True
        ):
            if not {x, y} & held:
                shape = len(x), len(y)
                errors.append(
                    self._error(term, known.reshape(shape), term.totals(of_pairs).reshape(shape))
                )
        for side, margin in marks.margins.items():
            # In a margin it matters only whether a record has a match, and not which.
            matched = model.prior.plausible.ends[side].matched(w)
            of_records = model.of_records[side] * matched * (1 - matched)
            for term, by_record, known in zip(
                model.terms[side], model.by_record[side], margin.variances(), strict=True
            ):
                if term not in held:
                    variance = (
                        by_record.totals(of_records) if margin.single else term.totals(of_pairs)
                    )
                    errors.append(self._error(term, known, variance))
        return errors

    def _error(self, term: Basis, known: Array, variance: Array) -> _Error:
        """The coefficients would have the variances ``known`` if the true pairs were known.

        The share of that information which is missing is ``variance`` times those (Louis 1982).
        """
        missing = np.minimum(variance * known, _MOST_MISSING)
        of_the_model = ERROR_WITH_SCORES if self.model.prior.calibration.scored else ERROR_WITH_KEYS
        return _Error(term, np.sqrt(known / (1 - missing) + of_the_model**2), variance)
