"""The mark that a record's own columns put on its pairs.

A record's pairs get higher odds if records like it have more true pairs, fewer false pairs or are
less often unmatched than their classes lead one to expect:

    mark = log(true / expected) - log(false / expected) - log(unmatched / expected)

The expectations are by class because the odds allow for the classes already. A category with
common names must not pay for them twice.
"""

import numpy as np

from linkcorr.analysis.basis import Basis, Regression
from linkcorr.analysis.prior import Prior
from linkcorr.common.checks import Array
from linkcorr.common.ends import Side

_NARROWEST_PRIOR = 0.03
"""So a term that shows no more than chance would is all but left out."""


class Margin:
    """The fit of one file's three rates. Its records are counted by their ``pattern`` of terms.

    ``terms`` are those of the patterns. ``weights`` has those of each record, and of each pair as a
    true and as a false one. Marks of about the size ``mimicked`` could be errors of the model.
    """

    def __init__(
        self,
        prior: Prior,
        file: Side,
        terms: list[Basis],
        pattern: Array,
        weights: tuple[Array, Array, Array],
        mimicked: float,
    ) -> None:
        end, w = prior.pairs.ends[file], prior.probability
        d, as_true, as_false = weights
        membership, kind = prior.calibration.classes[file]
        in_class = np.bincount(kind, d, len(membership)) @ membership + 1e-12

        def expected(counts: Array) -> Array:
            """Each class's total, shared out as its records are."""
            rate = np.bincount(kind, counts, len(membership)) @ membership / in_class
            return np.bincount(pattern, d * (membership @ rate)[kind])

        self.records, self.single, self.mimicked = np.bincount(pattern, d), end.single, mimicked
        self.expected_true = expected(end.totals(as_true * w))
        self.expected_false = expected(end.totals(as_false * (1 - w)))
        self.expected_unmatched = expected(d * (1 - end.matched(w)))
        self.variance = np.bincount(pattern, end.totals(as_true * w * (1 - w))) + 1e-12
        # The share of the false pairs whose record has another match.
        self.taken = min(as_false @ end.rivals(w) / (self.expected_false.sum() + 1e-300), 1)

        narrowest = [_NARROWEST_PRIOR] * len(terms)
        self.true, self.false, self.unmatched, self.true_over_false = (
            Regression(terms, len(self.records), narrowest) for _ in range(4)
        )

    def fit_matches(self, true: Array, matched: Array) -> None:
        """Take a step for the true pairs, and for the unmatched records if a match uses one up."""
        _fit_rate(self.true, true, self.expected_true)
        if self.single:
            _fit_rate(
                self.unmatched, np.maximum(self.records - matched, 0), self.expected_unmatched
            )

    def fit_false_pairs(self, false: Array) -> None:
        """Take a step for the false pairs.

        Some lie on matched records and the rest on unmatched ones, and each part follows its own
        kind. Where the rivals have been removed, only an unmatched record can have kept one.
        """
        expected = self.expected_false
        if self.single:
            fitted = expected * self.false.factor + 1e-300
            rates = np.array([self.true.factor, self.unmatched.factor])
            rates /= np.average(rates, axis=1, weights=fitted, keepdims=True)
            expected = expected * ([self.taken, 1 - self.taken] @ rates)
        _fit_rate(self.false, false, expected)

    def mark(self) -> Array:
        """Of each pattern. Where the model's errors could mimic it, it fades out."""
        mark = np.log(self.true.factor / self.false.factor / self.unmatched.factor)
        mark -= np.average(mark, weights=self.variance)
        size = np.average(mark**2, weights=self.variance)
        return np.asarray(mark * size**2 / (size**2 + self.mimicked**4 + 1e-300))

    def variances(self) -> list[Array]:
        """Of the mark's coefficients in each term, if the true pairs were known."""
        fits = [self.true, self.false, self.unmatched] if self.single else [self.true, self.false]
        return [np.sum(own, axis=0) for own in zip(*(fit.variances for fit in fits), strict=True)]


def _fit_rate(fit: Regression, counts: Array, expected: Array) -> None:
    """Relative to that of the whole file."""
    fit.poisson(counts, expected * counts.sum() / (expected.sum() + 1e-300))
