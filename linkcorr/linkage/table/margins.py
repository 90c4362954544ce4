"""The mark that a record's own category puts on its pairs.

A category's pairs get higher odds if it holds more true pairs, fewer false pairs or fewer
unmatched records than its records' classes lead one to expect:

    mark = (true / expected) / (false / expected) / (unmatched / expected)

The expectations are by class because the odds allow for the classes already. A category with
common names must not pay for them twice.
"""

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.linkage.table.smoothing import relative_rates
from linkcorr.linkage.table.strata import Strata
from linkcorr.matching.label_free import ODDS_ERROR

_PRIOR_COUNTS = 30
"""The prior, in counts, by which a category's rates resemble those of the other categories."""

_COUNTS_WITHOUT_SHRINKAGE = 1

_BETWEEN_BANDS = 30
"""The prior, in counts, by which a band's rates resemble those of the other bands."""

_FALSE_SHARE = 0.5
"""The false pairs' prior also holds this share of their expected number. Otherwise a category of a
large file could trade its false pairs for true ones, with nothing to hold it back."""

_WITHOUT_RIVALS = 0.5
"""The share of their expected number that the false pairs of resolved links have as a prior."""


class Margin:
    """The expected numbers of true and false pairs and of unmatched records, for one file."""

    def __init__(self, strata: Strata, name: Side) -> None:
        calibration = strata.calibration
        self.axis, self.end = strata.layout.axes[name], strata.graph.ends[name]
        self.weights = strata.record_weights[name]
        self.records = self.axis.totals(self.weights)
        self.other_is_sampled = strata.sampled not in (None, name)
        self.summed_over = -1 if name == "a" else -2
        self.resolved = calibration.resolved
        self.has_scores = len(calibration.bins) > 1

        membership, pattern = calibration.classes[name]
        patterns = len(membership)
        records = sparse.coo_array(
            (self.weights, (self.axis.codes, pattern)), shape=(len(self.axis), patterns)
        )
        in_class = records @ membership  # [category, class]
        share_of_class = in_class / (in_class.sum(axis=0) + 1e-12)

        def expected(values: Array, pattern: Array, band: Array | int, bands: int) -> Array:
            """[band, category]: each class's total, shared out as its records are."""
            by_pattern = np.bincount(band * patterns + pattern, values, bands * patterns)
            return np.asarray(by_pattern.reshape(bands, -1) @ membership @ share_of_class.T)

        end, w = calibration.graph.ends[name], calibration.probability
        weight = strata.weight_of_all
        pattern_of_pair = pattern[end.record]
        band = strata.band_of_bin[calibration.bins.index]
        self.true = expected(weight * w, pattern_of_pair, band, strata.bands)
        false = weight * strata.likeness * (1 - w)
        self.false = expected(false, pattern_of_pair, band, strata.bands)
        unmatched = self.weights * (1 - end.matched(w))
        self.unmatched = expected(unmatched, pattern, band=0, bands=1)[0]

    def _matched(self, true: Array, w: Array) -> Array:
        """The matched records of each category. ``true`` has them, if by the right weights."""
        if self.other_is_sampled:
            return self.axis.totals(self.end.totals(w))
        return np.asarray(true.sum(axis=0))

    def log_mark(self, true: Array, false: Array, w: Array, *, shrink: bool) -> Array:
        """[band, category], from the tables [band, row, column] of true and of false pairs."""
        if len(self.axis) == 1:
            return np.zeros((len(true), 1))
        true, false = true.sum(self.summed_over), false.sum(self.summed_over)
        counts = _PRIOR_COUNTS if shrink else _COUNTS_WITHOUT_SHRINKAGE

        of_true = self._of_true(true, counts)
        of_unmatched = self._of_unmatched(true, w, counts)
        if self.resolved:
            # Only an unmatched record can have kept a false pair, and no rival shows how often. So
            # the false pairs follow the unmatched records, unless the scores say otherwise.
            prior = _PRIOR_COUNTS + _WITHOUT_RIVALS * self.false[-1].mean()
            mark = of_true / self._of_false(false, of_unmatched, prior)
        else:
            mark = of_true / self._of_false(false, np.ones(len(self.axis)), counts) / of_unmatched

        in_doubt = true * false / (true + false)
        log_mark = np.log(mark)
        log_mark -= np.average(log_mark, axis=1, weights=in_doubt, keepdims=True)
        if shrink and self.has_scores:
            # Scores that differ by category can mimic a small mark. So that fades out.
            square = np.average(log_mark**2, weights=in_doubt)
            log_mark *= square**2 / (square**2 + ODDS_ERROR**4)
        return np.asarray(log_mark)

    def _of_true(self, true: Array, counts: float) -> Array:
        """The relative rates of the true pairs, [band, category]. Each follows those of all."""
        levels = self.axis.levels
        overall = relative_rates(true.sum(axis=0), self.true.sum(axis=0), levels, counts)
        by_band = [
            overall * relative_rates(own, overall * expected, levels, _BETWEEN_BANDS)
            for own, expected in zip(true, self.true, strict=True)
        ]
        return np.array(by_band)

    def _of_unmatched(self, true: Array, w: Array, counts: float) -> Array:
        """The relative rates of the unmatched records, where a match uses its record up."""
        if not self.end.single:
            return np.ones(len(self.axis))
        unmatched = np.maximum(self.records - self._matched(true, w), 0)
        return relative_rates(unmatched, self.unmatched, self.axis.levels, counts)

    def _of_false(self, false: Array, guide: Array, counts: float) -> Array:
        """The relative rates of the false pairs, [band, category].

        The lowest band's follow ``guide``, with a prior of some counts. Each other band's follow
        those of the band below.
        """
        rates, levels = np.empty(false.shape), self.axis.levels
        rates[-1] = guide * relative_rates(false[-1], guide * self.false[-1], levels, counts)
        for band in reversed(range(len(false) - 1)):
            expected = rates[band + 1] * self.false[band]
            own = relative_rates(false[band], expected, levels, _BETWEEN_BANDS, _FALSE_SHARE)
            rates[band] = rates[band + 1] * own
        return rates
