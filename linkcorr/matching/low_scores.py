"""The matches among the low scores, where the counts of candidates say least.

The neighbour model can find too many there, by taking coincidences for matches: see `LowScores`.
It can also find too few, in a score that is crowded with false pairs: see `hidden_matches`.
"""

import numpy as np
from scipy.optimize import brentq

from linkcorr.common.checks import Array
from linkcorr.matching.graph import Graph
from linkcorr.matching.perturbation import with_odds_times
from linkcorr.matching.score_bins import ScoreBins

_HEADROOM = 1.5
"""The ceiling, as a multiple of the linker's odds."""

_DISTANCE_TO_THE_LINKER = 3
"""In standard errors, from the fit to the matches that the linker's odds would give."""

_MOST_IN_DOUBT = 0.8
"""As a share of the matches that could be coincidences."""

_GREATEST_LOG_FACTOR = 20
_NEWTON_STEPS = 3
_LONGEST_STEP = 3
_TINY = 1e-3

_LEAST_TAKEN = 20
"""The least sum of x y that `hidden_matches` divides by."""

_OVERSHOOT = 1.5
"""An estimate this far above the number of free records only shows that those cluster."""


class LowScores:
    """Changes in the log odds of the low bins, for the coincidences that w may take for matches.

    If the files overlap only in part, many a false pair joins two records that have no match. Such
    a coincidence looks just like a true pair. The neighbour model knows only how many there should
    be, and errs by chance. A score that rewards rare values misleads it further: a value is rarest
    when only these two records have it, so the coincidences gather at one score.

    The linker's own probabilities know what was compared. Among the high scores they are often far
    too sure, but among the low ones they are seldom far too small. So there they set a ceiling.

    The low bins begin with the first in which most pairs are false, and the high ones end with it.
    Each method gives a change for every bin, which is 0 above the low ones.
    """

    def __init__(self, graph: Graph, bins: ScoreBins, w: Array) -> None:
        self.bins, self.w, self.both_unmatched = bins, w, graph.both_unmatched(w)
        self.found = bins.totals(w)
        first_low = np.argmax(np.append(self.found < bins.pairs / 2, True))
        self.is_low = np.arange(len(bins)) >= first_low
        self.is_high = np.arange(len(bins)) <= first_low
        self.coincidences = self.both_unmatched * bins.pairs

    def under_the_ceiling(self, linker: Array) -> Array:
        """Take away what exceeds the linker's odds.

        If it finds fewer matches than we do among the high scores, its prior may be too low, or we
        may have taken coincidences for matches there too. So its odds are raised half-way.
        """
        factor = _HEADROOM * np.sqrt(max(self._factor_at_high_scores(linker), 1))
        return self._adding(np.minimum(self._gap(factor, linker), 0))

    def towards_the_linker(self, linker: Array) -> Array:
        """A doubt: the odds may fall as the linker's do, short of doubling these matches."""
        gap = self._gap(self._factor_at_high_scores(linker), linker)
        more, found = gap[self.is_low].sum(), self.found[self.is_low].sum()
        if more > found:
            gap *= found / more
        return self._adding(gap / _DISTANCE_TO_THE_LINKER)

    def with_more_coincidences(self) -> Array:
        """A doubt where there is no ceiling. It grows as the files overlap less."""
        share = min(2 * self.both_unmatched, _MOST_IN_DOUBT)
        return self._adding(-share * np.minimum(self.found, self.coincidences))

    def _gap(self, factor: float, linker: Array) -> Array:
        """The linker's matches less ours, as far as coincidences can explain it."""
        gap = self.bins.totals(with_odds_times(factor, linker)) - self.found
        return np.clip(gap, -self.coincidences, self.coincidences)

    def _factor_at_high_scores(self, linker: Array) -> float:
        """What the linker's odds must be multiplied by, to find as many matches there as we do."""
        p, matches = linker[self.is_high[self.bins.index]], self.found[self.is_high].sum()

        def excess(log_factor: float) -> float:
            return float(with_odds_times(np.exp(log_factor), p).sum() - matches)

        low, high = -_GREATEST_LOG_FACTOR, _GREATEST_LOG_FACTOR
        if excess(low) >= 0 or excess(high) <= 0:  # its probabilities were rounded to 0 or 1
            return 1.0
        return float(np.exp(brentq(excess, low, high, xtol=0.01)))

    def _adding(self, matches: Array) -> Array:
        """The change in the log odds that adds some matches to each low bin.

        It is found by Newton's method on the log of a bin's matches, which is all but linear in it.
        """
        wanted = self.found + np.where(self.is_low, matches, 0) + _TINY
        change = np.zeros(len(self.bins))
        for _ in range(_NEWTON_STEPS):
            w = with_odds_times(np.exp(change)[self.bins.index], self.w)
            got, slope = self.bins.totals(w) + _TINY, self.bins.totals(w * (1 - w)) + _TINY
            change += np.clip(np.log(wanted / got) * got / slope, -_LONGEST_STEP, _LONGEST_STEP)
        return np.where(self.is_low & (matches != 0), change, 0)


def hidden_matches(graph: Graph, bins: ScoreBins, w: Array) -> Array:
    """For each bin, how many more matches it may hold than w gives it.

    A linker that only asks whether fields agree has few scores, and a low one such as "the same
    surname" may hold many pairs for each record. A record's count there is mostly the frequency of
    its name, and one true match more cannot be seen in it. The neighbour model then finds too few.

    They show in another way. Let x and y be the chances that a pair's two records are taken by
    matches with better scores. For a false pair these are independent, and for a true pair both are
    0. So the share of true pairs in the bin is cov(x, y) / E(x y). That is too high where free
    records cluster, and so it serves as a doubt, and not as the answer.
    """
    found, more = bins.totals(w), np.zeros(len(bins))
    if not graph.other.single:
        return more
    crowded = bins.is_one_score & (bins.pairs > graph.most_matches)
    for k in np.flatnonzero(crowded):
        better = np.where(bins.index < k, w, 0)
        here = bins.index == k
        x, y = (end.totals(better)[end.record[here]] for end in (graph.a, graph.b))
        if x @ y >= _LEAST_TAKEN:
            share = 1 - x.mean() * y.mean() / np.mean(x * y)
            more[k] = max(share * len(x) - found[k], 0)
    room = graph.most_matches - found.sum()
    return more if more.sum() <= _OVERSHOOT * room else np.zeros(len(bins))
