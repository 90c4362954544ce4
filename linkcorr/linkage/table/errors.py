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
from linkcorr.linkage.candidates import Side
from linkcorr.linkage.probabilities.label_free import ODDS_ERROR
from linkcorr.linkage.table.noise import Noise, adder, matching_noise
from linkcorr.linkage.table.strata import Strata

_MOST_MISSING = 0.9
_PRIOR, _BORROWED = 0.25, 2
"""The counts that a cell has from its prior, and that its false pairs borrow from each band."""

_TINY = 1e-9


class MarkErrors:
    """The noise that the marks add to the sums, by cell, of the true matches' values."""

    def __init__(self, strata: Strata, w: Array, value: Array) -> None:
        self.strata, self.layout, self.w = strata, strata.layout, w
        ones, doubt = np.ones(len(w)), w * (1 - w)
        self.counted = matching_noise(strata.graph, w, strata.cell, self.layout.size, ones)
        # [band, cell]
        self.true = strata.tables(w).sum(axis=1).reshape(strata.bands, -1)
        self.false = (strata.hopeless + strata.tables(1 - w)).sum(axis=1).reshape(strata.bands, -1)
        by_stratum = strata.tables(doubt).reshape(2 * strata.bands, -1)
        self.doubt = by_stratum[::2] + by_stratum[1::2] + _TINY
        # [cell]
        self.doubt_value = strata.table(doubt * value)
        self.doubt_value_squared = strata.table(doubt * value**2)
        # [stratum, cell] and [stratum]
        false = strata.hopeless + strata.tables((1 - w) * strata.weight)
        self.false_by_stratum = false.reshape(len(by_stratum), -1) + _TINY
        self.doubt_by_stratum = by_stratum.sum(axis=1) + _TINY

    def of_cells(self, within: Side) -> Noise:
        """That of the association, which leaves the totals of one file's categories as they are."""
        if min(self.layout.shape) == 1:  # there is no association
            return Noise.independent(np.zeros(self.layout.size))
        line, doubt = self.layout.category(within), self.doubt.sum(axis=0)
        share = doubt / np.bincount(line, doubt)[line]
        v = _free_variance(doubt, self.counted, share)
        with_labels = 1 / (self.true.sum(axis=0) + _PRIOR) + _one_over_false(self.doubt, self.false)
        estimation = v * _growth(v * with_labels) * self.doubt_value_squared / doubt

        of_margins = sum(self._change(self._by(name, self.false_by_stratum)) for name in ("a", "b"))
        tau2 = self._tau2(self._change(self.false_by_stratum) - of_margins)
        # A mark that wrongly empties a cell takes the cell's doubt with it. So use the greater.
        w0 = self.strata.calibration.probability[self.strata.live]
        reach = v * np.maximum(self.strata.table(w0 * (1 - w0)) / doubt, 1)
        return Noise.within(estimation + tau2 * (reach * self.doubt_value / doubt) ** 2, line)

    def of_margin(self, name: Side) -> Noise:
        """That of one file's categories, which leaves the table's total as it is."""
        axis, end = self.layout.axes[name], self.strata.graph.ends[name]
        category = self.layout.category(name)
        doubt_by_band, matched = self._by(name, self.doubt), end.matched(self.w)
        doubt = doubt_by_band.sum(axis=0)
        most = axis.totals(matched * (1 - matched)) + _TINY if end.single else doubt
        v = _free_variance(most, self.counted.through(adder(category)), most / most.sum())
        with_labels = 1 / (self._by(name, self.true).sum(axis=0) + _PRIOR)
        with_labels += _one_over_false(doubt_by_band, self._by(name, self.false))
        if end.single:
            with_labels += 1 / (axis.totals(1 - matched) + _PRIOR)
        squared = self._by(name, self.doubt_value_squared)
        estimation = v * _growth(v * with_labels) * squared / doubt

        tau2 = self._tau2(self._change(self._by(name, self.false_by_stratum)))
        variances = estimation + tau2 * (v * self._by(name, self.doubt_value) / doubt) ** 2
        of_categories = Noise.within(variances, np.zeros(len(axis), dtype=np.intp))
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

    def _tau2(self, change: float) -> float:
        has_scores = len(self.strata.calibration.bins) > 1
        return max(change, 0) + (ODDS_ERROR**2 if has_scores else 0)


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
