"""What the marks leave unknown of a table, beyond which pairs are the true ones.

The marks are estimated from the same pairs, and the model holds only roughly. Both come down to an
error in the log odds of a cell, a row or a column. An error e moves a count by e times the count's
own variance V.

Estimation. If a share f of the information on a mark is missing for want of labels, the count's
variance grows from V to V / (1 - f). With labels the mark's variance would be 1 / true + 1 / false,
and for a margin also 1 / unmatched. f is V times that.

The model. It takes a pair's cell to be independent of its odds within a stratum. How far that fails
shows in how much the false pairs' table changes from one stratum to another, and e is given that
variance, tau^2. This part does not shrink as the files grow.
"""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.linkage.table.noise import Noise, matching_noise
from linkcorr.linkage.table.strata import Strata
from linkcorr.matching.label_free import ODDS_ERROR
from linkcorr.results.grouping import adder

_MOST_MISSING = 0.9
"""The greatest f."""

_PRIOR = 0.25
"""The counts that a cell has from its prior."""

_BORROWED = 2
"""The counts that a cell's false pairs borrow from each other band."""

_TINY = 1e-9


class MarkErrors:
    """The noise that the marks add to the sums, by cell, of the true matches' values.

    A pair's doubt is w (1 - w), and a cell's is the sum over its pairs.
    """

    def __init__(self, strata: Strata, w: Array, value: Array) -> None:
        self.strata, self.layout, self.w = strata, strata.layout, w
        doubt = w * (1 - w)
        self.of_counts = matching_noise(
            strata.graph, w, strata.cell, self.layout.size, np.ones(len(w))
        )

        # [cell]
        self.doubt_value = strata.table(doubt * value)
        self.doubt_value_squared = strata.table(doubt * value**2)

        # [band, cell]
        doubts = strata.tables(doubt)
        self.true = _by_band(strata.tables(w))
        self.false = _by_band(strata.hopeless + strata.tables(1 - w))
        self.doubt = _by_band(doubts) + _TINY

        # [stratum, cell] and [stratum]
        self.false_by_stratum = _by_stratum(strata.false_tables(1 - w)) + _TINY
        self.doubt_by_stratum = _by_stratum(doubts).sum(axis=1) + _TINY

    def of_all(self) -> Noise:
        """That of the association and of both margins."""
        return self.of_cells(self.strata.graph.side) + self.of_margin("a") + self.of_margin("b")

    def of_cells(self, within: Side) -> Noise:
        """That of the association, which leaves the totals of one file's categories as they are."""
        if min(self.layout.shape) == 1:  # there is no association
            return Noise.independent(np.zeros(self.layout.size))
        line, doubt = self.layout.category(within), self.doubt.sum(axis=0)
        share_of_line = doubt / np.bincount(line, doubt)[line]
        v = _free_variance(doubt, self.of_counts, share_of_line)

        with_labels = 1 / (self.true.sum(axis=0) + _PRIOR) + _one_over_false(self.doubt, self.false)
        of_estimation = v * _growth(v * with_labels) * self.doubt_value_squared / doubt

        of_margins = self._change_of_margin("a") + self._change_of_margin("b")
        tau2 = self._tau2(self._change(self.false_by_stratum) - of_margins)
        # A mark that wrongly empties a cell takes the cell's doubt with it. So use the greater.
        w0 = self.strata.calibration.probability[self.strata.live]
        reach = v * np.maximum(self.strata.table(w0 * (1 - w0)) / doubt, 1)
        of_the_model = tau2 * (reach * self.doubt_value / doubt) ** 2

        return Noise.within(of_estimation + of_the_model, line)

    def of_margin(self, name: Side) -> Noise:
        """That of one file's categories, which leaves the table's total as it is."""
        axis, end = self.layout.axes[name], self.strata.graph.ends[name]
        category = self.layout.category(name)
        doubt_by_band = self._by(name, self.doubt)
        doubt = doubt_by_band.sum(axis=0)

        with_labels = 1 / (self._by(name, self.true).sum(axis=0) + _PRIOR)
        with_labels += _one_over_false(doubt_by_band, self._by(name, self.false))
        if end.single:
            matched = end.matched(self.w)
            with_labels += 1 / (axis.totals(1 - matched) + _PRIOR)
            # It matters only whether a record has a match, and not which.
            of_records = axis.totals(matched * (1 - matched)) + _TINY
        else:
            of_records = doubt
        of_counts = self.of_counts.through(adder(category))
        v = _free_variance(of_records, of_counts, of_records / of_records.sum())

        squared = self._by(name, self.doubt_value_squared)
        of_estimation = v * _growth(v * with_labels) * squared / doubt
        tau2 = self._tau2(self._change_of_margin(name))
        of_the_model = tau2 * (v * self._by(name, self.doubt_value) / doubt) ** 2

        # A category's error is shared among its cells as its doubt is.
        one_group = np.zeros(len(axis), dtype=np.intp)
        of_categories = Noise.within(of_estimation + of_the_model, one_group)
        share_of_doubt = self.doubt.sum(axis=0) / doubt[category]
        return of_categories.through(adder(category).T).scaled(share_of_doubt)

    def _by(self, name: Side, cells: Array) -> Array:
        """The totals of one file's categories, for a flat table or each of a stack."""
        tables = cells.reshape(*cells.shape[:-1], *self.layout.shape)
        return np.asarray(tables.sum(axis=-1 if name == "a" else -2))

    def _change(self, counts: Array) -> float:
        """The relative variance of the shares of [stratum, category], beyond that of chance."""
        n = counts.sum(axis=1, keepdims=True)
        mean = np.average(counts / n, axis=0, weights=self.doubt_by_stratum)
        pearson = ((counts / n - mean) ** 2 / (mean + 1 / n)).sum(axis=1)
        by_chance = (counts.shape[1] - 1) / np.maximum(n[:, 0], 1)
        return max(float(np.average(pearson - by_chance, weights=self.doubt_by_stratum)), 0)

    def _change_of_margin(self, name: Side) -> float:
        return self._change(self._by(name, self.false_by_stratum))

    def _tau2(self, change: float) -> float:
        """The variance of the model's error in the log odds."""
        has_scores = len(self.strata.calibration.bins) > 1
        return max(change, 0) + (ODDS_ERROR**2 if has_scores else 0)


def _by_band(stack: Array) -> Array:
    """[band, cell], from [band, open or lost, row, column]."""
    return np.asarray(stack.sum(axis=1).reshape(len(stack), -1))


def _by_stratum(stack: Array) -> Array:
    """[stratum, cell], from [band, open or lost, row, column]."""
    return stack.reshape(2 * len(stack), -1)


def _free_variance(doubt: Array, counts: Noise, share: Array) -> Array:
    """V, as it would be if the counts' total were not fixed, which takes a ``share`` off it.

    That is the doubt itself, unless rivals tend to lie in one cell and trade places unseen.
    """
    return np.minimum(doubt, counts.covariance().variances() / np.maximum(1 - share, _TINY))


def _one_over_false(doubt: Array, false: Array) -> Array:
    """1 / false, for the bands in which the doubt lies."""
    share = doubt / doubt.sum(axis=0)
    return np.asarray((share**2 / (false + _PRIOR + _BORROWED * (len(false) - 1))).sum(axis=0))


def _growth(missing: Array) -> Array:
    """The variance that estimation adds, over V."""
    f = np.minimum(missing, _MOST_MISSING)
    return np.asarray(f / (1 - f))
