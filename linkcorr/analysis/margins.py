"""The mark that a record's own columns put on its pairs.

A record's pairs get higher odds if records like it have more true pairs, fewer false pairs or are
less often unmatched than their classes lead one to expect:

    mark = log(true / expected) - log(false / expected) - log(unmatched / expected)

The expectations are by class because the odds allow for the classes already. A category with
common names must not pay for them twice.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkcorr.analysis.basis import Basis, Regression, patterns
from linkcorr.analysis.prior import Prior
from linkcorr.common.checks import Array
from linkcorr.common.ends import Side


@dataclass(frozen=True, eq=False)
class Margin:
    """One file's ``records``, counted by their pattern of ``terms``, and what is expected of them.

    ``pattern`` has each record's. ``taken`` is the share of the false pairs whose record has
    another match. Marks of about the size ``mimicked`` could be errors of the model.
    """

    terms: list[Basis]
    pattern: Array
    records: Array
    true: Array
    false: Array
    unmatched: Array | None
    variance: Array
    taken: float
    mimicked: float

    @classmethod
    def of(
        cls,
        prior: Prior,
        file: Side,
        terms: list[Basis],
        weights: tuple[Array, Array, Array],
        mimicked: float,
    ) -> Self:
        """``weights`` has those of each record, and of each pair as a true and as a false one."""
        end, w = prior.pairs.ends[file], prior.probability
        d, as_true, as_false = weights
        pattern, example = patterns([term.codes for term in terms], end.size)
        membership, kind = prior.calibration.classes[file]
        in_class = np.bincount(kind, d, len(membership)) @ membership + 1e-12

        def expected(counts: Array) -> Array:
            """Each class's total, shared out as its records are."""
            rate = np.bincount(kind, counts, len(membership)) @ membership / in_class
            return np.bincount(pattern, d * (membership @ rate)[kind])

        false = end.totals(as_false * (1 - w))
        return cls(
            terms=[term.take(example) for term in terms],
            pattern=pattern,
            records=np.bincount(pattern, d),
            true=expected(end.totals(as_true * w)),
            false=expected(false),
            unmatched=expected(d * (1 - end.matched(w))) if end.single else None,
            variance=np.bincount(pattern, end.totals(as_true * w * (1 - w))) + 1e-12,
            taken=min(as_false @ end.rivals(w) / (false.sum() + 1e-12), 1),
            mimicked=mimicked,
        )


class Rates:
    """The fit of a margin's three rates. All counts are by the margin's patterns."""

    def __init__(self, margin: Margin) -> None:
        self.margin = margin
        self.true, self.false, self.unmatched = (
            Regression(margin.terms, len(margin.records)) for _ in range(3)
        )

    @property
    def variances(self) -> list[Array]:
        """Of the mark's coefficients in each term, if the true pairs were known."""
        fits = [self.true, self.false]
        if self.margin.unmatched is not None:
            fits.append(self.unmatched)
        return [np.sum(own, axis=0) for own in zip(*(fit.variances for fit in fits), strict=True)]

    def mark(self, true: Array, false: Array, matched: Array) -> Array:
        """Take a step, and return the mark. Where the scores could mimic it, it fades out."""
        margin = self.margin
        of_true = _log_rate(self.true, true, margin.true)
        if margin.unmatched is None:  # a match does not use its record up
            mark = of_true - _log_rate(self.false, false, margin.false)
        else:
            unmatched = np.maximum(margin.records - matched, 0)
            of_unmatched = _log_rate(self.unmatched, unmatched, margin.unmatched)
            expected = self._false_pairs(np.exp(of_true), np.exp(of_unmatched))
            mark = of_true - _log_rate(self.false, false, expected) - of_unmatched

        mark -= np.average(mark, weights=margin.variance)
        size = np.average(mark**2, weights=margin.variance)
        return np.asarray(mark * size**2 / (size**2 + margin.mimicked**4 + 1e-300))

    def _false_pairs(self, true: Array, unmatched: Array) -> Array:
        """Those to expect, given the other two rates.

        Some lie on matched records and the rest on unmatched ones, and each part follows its own
        kind. Where the rivals have been removed, only an unmatched record can have kept one.
        """
        margin = self.margin
        fitted = margin.false * np.exp(self.false.predictor) + 1e-300
        on_matched, on_unmatched = (x / np.average(x, weights=fitted) for x in (true, unmatched))
        return margin.false * (margin.taken * on_matched + (1 - margin.taken) * on_unmatched)


def _log_rate(fit: Regression, counts: Array, expected: Array) -> Array:
    """Relative to that of the whole file."""
    return fit.poisson(counts, expected * counts.sum() / (expected.sum() + 1e-300))
