"""The cell as one more mark of a pair.

Adding up the probabilities by cell would be biased towards independence, as the thesis's Q is: they
were worked out without looking at the cell. So EM multiplies each pair's odds by

    the association of its cell among the true pairs / that among the false pairs

and by a mark for each margin (see `margins`). The false pairs' own table is thus learnt from the
many pairs that are surely false. If a variable is tied to the linking keys, they share the true
pairs' association, and the two cancel. Each band of scores keeps its number of matches.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.progress import steps_of
from linkcorr.linkage.table.margins import Margin
from linkcorr.linkage.table.smoothing import association, smoothed, towards
from linkcorr.linkage.table.strata import Strata
from linkcorr.matching.graph import Beliefs, chosen, message

_STEPS_WITH_SCORES = 5
"""With scores the model holds only roughly, and further steps would mostly follow its errors."""

_LEAST_STEPS = 10
_MOST_STEPS = 50
_STILL = 0.001
"""With exact keys, EM goes on while a step still changes the table by this share of its total."""

_STEPS_WITHOUT_SHRINKAGE = 5
_STEPS_FOR_A_DOUBT = 2

_TRUE_PRIOR = {"counts": 2, "share": 0.5}
"""How closely a band's true pairs follow the association of all the true pairs."""

_FALSE_PRIOR = {"counts": 10, "share": 0.15}
"""How closely false pairs follow the band below, and the open ones their whole band."""

_NEVER_EMPTY = 1e-3
"""Added to every count, so that each cell has an association."""


class Fit(NamedTuple):
    """The probabilities of the live pairs, given their cells.

    ``moves`` holds, for each of the calibration's doubts, the change that one standard error makes
    to ``unshrunk``.
    """

    shrunk: Array
    unshrunk: Array
    moves: list[Array]


class _Start(NamedTuple):
    """The live pairs' odds r and messages nu before any mark, and the matches in each band."""

    r: Array
    nu: Array
    matches: Array


@dataclass(frozen=True, eq=False)
class _State:
    """Where EM started from, and where it has got to.

    ``offset`` [band] is the shift in the log odds that keeps a band's number of matches.
    ``log_row`` and ``log_col`` [band, category] are the logs of the margins' marks, and
    ``cell_mark`` is a stack [band, open or lost, row, column].
    """

    start: _Start
    w: Array
    offset: Array
    log_row: Array
    log_col: Array
    cell_mark: Array


def fit_marks(strata: Strata) -> Fit:
    """EM with shrinkage, then without, and then again for each doubt about the calibration.

    With MATCHED the margins' marks are themselves the answer, so they are never shrunk.
    """
    em, alternatives = _EM(strata), strata.calibration.alternatives
    state = em.without_marks()
    most_steps = _MOST_STEPS if len(strata.calibration.bins) == 1 else _STEPS_WITH_SCORES
    for step in steps_of(range(1, most_steps + 1), "Tabulating"):
        before, state = state.w, em.step(state, shrink=strata.layout.counted is None)
        if step < _LEAST_STEPS:
            continue
        if np.abs(strata.table(state.w - before)).sum() < _STILL * before.sum():
            break
    shrunk = state.w
    for _ in steps_of(range(_STEPS_WITHOUT_SHRINKAGE), "Tabulating"):
        state = em.step(state, shrink=False)

    def carried_on(state: _State) -> Array:
        state = em.expect(state)
        for _ in range(_STEPS_FOR_A_DOUBT):
            state = em.step(state, shrink=False)
        return state.w

    unshrunk = carried_on(state)
    moves = []
    for beliefs, distance in steps_of(alternatives, "Intervals"):
        w = carried_on(replace(state, start=em.start(beliefs)))
        moves.append(((w - unshrunk) / distance).astype(np.float32))
    return Fit(shrunk, unshrunk, moves)


class _EM:
    """The steps of EM, and what they all share. ``w0`` are the probabilities before any mark."""

    def __init__(self, strata: Strata) -> None:
        self.strata = strata
        self.rows, self.cols = Margin(strata, "a"), Margin(strata, "b")
        self.w0 = strata.calibration.probability[strata.live]
        self.shape = strata.hopeless.shape

    def start(self, beliefs: Beliefs) -> _Start:
        live, matches = self.strata.live, self.strata.matches_by_band(beliefs.probability)
        return _Start(self.strata.calibration.graph.odds(beliefs)[live], beliefs.nu[live], matches)

    def without_marks(self) -> _State:
        bands, (rows, cols) = self.strata.bands, self.strata.layout.shape
        return _State(
            start=self.start(self.strata.calibration.beliefs),
            w=self.w0,
            offset=np.zeros(bands),
            log_row=np.zeros((bands, rows)),
            log_col=np.zeros((bands, cols)),
            cell_mark=np.ones(self.shape),
        )

    def step(self, state: _State, *, shrink: bool) -> _State:
        return self.expect(self.maximise(state, shrink=shrink))

    def maximise(self, state: _State, *, shrink: bool) -> _State:
        """The marks, from the tables of the true and of the false pairs."""
        strata, w = self.strata, state.w
        true = strata.tables(strata.weight * w) + _NEVER_EMPTY
        false = strata.false_tables(1 - w) + _NEVER_EMPTY
        # Weighted by the probabilities before the marks, so that the surest pairs teach most.
        sure_true = strata.tables(strata.weight * w * self.w0) + _NEVER_EMPTY
        sure_false = strata.false_tables((1 - w) * (1 - self.w0)) + _NEVER_EMPTY

        true_by_band, false_by_band = true.sum(axis=1), false.sum(axis=1)
        log_row = self.rows.log_mark(true_by_band, false_by_band, state.w, shrink=shrink)
        log_col = self.cols.log_mark(true_by_band, false_by_band, state.w, shrink=shrink)
        of_true = self._true_pairs(true_by_band, sure_true.sum(axis=(0, 1)), shrink=shrink)
        of_false = self._false_pairs(false, sure_false.sum(axis=1), shrink=shrink)
        return replace(
            state,
            # Half steps: a full one overshoots where nearly every record has a match.
            log_row=(state.log_row + log_row) / 2,
            log_col=(state.log_col + log_col) / 2,
            cell_mark=association(of_true)[:, None] / association(of_false),
        )

    def _true_pairs(self, by_band: Array, overall: Array, *, shrink: bool) -> Array:
        """Each band's table of true pairs, drawn towards that of them all."""
        layout = self.strata.layout
        overall = smoothed(overall, layout.a.levels, layout.b.levels, shrink=shrink)
        return towards(by_band, overall, **_TRUE_PRIOR)

    def _false_pairs(self, by_stratum: Array, by_band: Array, *, shrink: bool) -> Array:
        """Each stratum's table of false pairs, drawn towards its band and those below."""
        layout = self.strata.layout
        guides = np.empty(by_band.shape)
        guides[-1] = smoothed(by_band[-1], layout.a.levels, layout.b.levels, shrink=shrink)
        for band in reversed(range(len(by_band) - 1)):
            guides[band] = towards(by_band[band], guides[band + 1], **_FALSE_PRIOR)
        return towards(by_stratum, guides[:, None], **_FALSE_PRIOR)

    def expect(self, state: _State) -> _State:
        """The probabilities of the pairs, given the marks.

        The marks are not propagated to convergence: a cell's mark reaches only its pair's rivals
        and theirs. Round a cycle the propagation would count it again and again, and give two
        records with the same two candidates to the likelier cells with certainty.
        """
        graph = self.strata.graph
        # The margins' marks go through one sweep. With millions of pairs, it pays to work in place.
        of_a = np.exp(state.log_row)[:, None, :, None]
        of_b = np.exp(state.log_col)[:, None, None, :]
        r = self._of_pairs(of_a * of_b * np.exp(state.offset)[:, None, None, None])
        r *= state.start.r
        nu = self._of_pairs(of_b if graph.side == "a" else of_a)
        nu *= state.start.nu
        _, nu = graph.sweep(r, nu)

        # The cell's mark goes through half a sweep.
        mark = self._of_pairs(state.cell_mark)
        r *= mark
        nu *= mark
        w = chosen(graph.own, message(graph.other, r, nu))
        return self._keeping_the_matches(state, w)

    def _keeping_the_matches(self, state: _State, w: Array) -> _State:
        """One step of Newton's method on each band's offset, towards its number of matches."""
        strata = self.strata
        doubt = w * (1 - w)
        matches, slope = (strata.tables(strata.weight * x).sum(axis=(1, 2, 3)) for x in (w, doubt))
        change = np.clip((state.start.matches - matches) / (slope + 1e-9), -1, 1)
        doubt *= self._of_pairs(change[:, None, None, None])
        w += doubt
        return replace(state, w=w, offset=state.offset + change)

    def _of_pairs(self, tables: Array) -> Array:
        """Each live pair's entry of a stack [band, open or lost, row, column]."""
        return np.asarray(np.broadcast_to(tables, self.shape).ravel()[self.strata.slot])
