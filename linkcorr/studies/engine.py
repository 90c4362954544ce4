"""One q of a study: link the files many times, and score every estimator on the same draws."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.studies.design import Design
from linkcorr.studies.methods import Method, estimators_of
from linkcorr.studies.outcomes import LOSSES, Histograms, Outcomes, losses
from linkcorr.studies.tasks import Advance
from linkcorr.studies.true_tables import Files
from linkcorr.tables import swaps
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import Estimator
from linkcorr.tables.model import swap_rate

_FEW_RECORDS = 1_000_000
"""Records in all the permutations at one q, up to which they are kept for the next study."""


@dataclass(frozen=True, eq=False)
class Scores:
    """How the methods did on the tables of one `Files` at one q.

    ``means`` holds the means of the `LOSSES`, indexed [method, loss, kind, table, row, column].
    ``outcomes`` is kept so that other formulas can be scored with nothing drawn again.
    """

    means: Array
    outcomes: Outcomes

    def rescored(self, estimators: Sequence[Estimator]) -> "Scores":
        """With new scores for those of the estimators that look at one cell at a time."""
        means = self.means.copy()
        for method, estimator in enumerate(estimators):
            if estimator.needs == "cells":
                means[method] = self.outcomes.mean_losses(estimator).reshape(means.shape[1:])
        return Scores(means, self.outcomes)


class _Tally:
    """What the replicates of one `Files` have shown so far."""

    def __init__(self, files: Files, estimators: list[Estimator], q: float, assumed: float) -> None:
        self.files, self.estimators, self.assumed = files, estimators, assumed
        self.histograms = Histograms(files.tables, files.n, q)
        self.sums = np.zeros((len(estimators), len(LOSSES), *files.tables.shape))

    def add(self, partner: Array, advance: Advance) -> None:
        """Link the files by each of a batch of permutations."""
        files = self.files
        for observed in swaps.linked_tables(partner, files.y, files.z, files.shape):
            self.histograms.count(observed)
            if any(estimator.needs == "tables" for estimator in self.estimators):
                for kind, table in np.ndindex(files.tables.shape[:2]):
                    self._score_tables(observed[:, kind, table], kind, table)
            advance(len(observed))

    def _score_tables(self, observed: Array, kind: int, table: int) -> None:
        """Run the estimators that need whole tables on the replicates of one table."""
        observed, truth = observed.astype(float, order="C"), self.files.tables[kind, table]
        cells = Cells.of_tables(observed, self.assumed, ranks=self.files.ranks)
        for method, estimator in enumerate(self.estimators):
            if estimator.needs == "tables":
                each = losses(estimator(cells, truth).values, observed, truth)
                self.sums[method, :, kind, table] += [loss.sum(axis=0) for loss in each]

    def scores(self, replicates: int) -> Scores:
        """The scores of all the estimators."""
        outcomes = self.histograms.outcomes(replicates, self.assumed)
        return Scores(self.sums / replicates, outcomes).rescored(self.estimators)


@dataclass(frozen=True, eq=False)
class Experiment:
    """True tables, an error process and methods: all that a worker needs to run one q."""

    design: Design
    files: Sequence[Files]
    methods: Mapping[str, Method]
    published: bool
    exact: bool

    def estimators(self, files: Files) -> list[Estimator]:
        """The methods as they apply to these files, whose size sets the window."""
        window = self.design.window_at(files.n)
        return estimators_of(self.methods, window=window, published=self.published)

    def run(self, q_and_seed: tuple[float, int], advance: Advance) -> list[Scores]:
        """The scores on each of `files`."""
        q, seed = q_and_seed
        assumed = self.design.assumed(q)
        tallies = [_Tally(files, self.estimators(files), q, assumed) for files in self.files]
        if self.exact:
            for tally in tallies:
                tally.histograms.fill_exactly(lambda share: advance(share / len(tallies)))
            return [tally.scores(1) for tally in tallies]

        # Each size starts from the seed, so that no table's draws depend on the other tables.
        n_sim = self.design.n_sim
        for n in sorted({files.n for files in self.files}):
            for partner in _permutations(n, q, n_sim, seed):
                for tally in tallies:
                    if tally.files.n == n:
                        tally.add(partner, lambda done: advance(done / n_sim / len(tallies)))
        return [tally.scores(n_sim) for tally in tallies]


def _permutations(n: int, q: float, n_sim: int, seed: int) -> Iterable[Array]:
    """Batches of linkage errors. They do not depend on the tables, so a sweep can reuse them."""
    if n * n_sim <= _FEW_RECORDS:
        return _kept(n, q, n_sim, seed)
    return _drawn(n, q, n_sim, seed)


def _drawn(n: int, q: float, n_sim: int, seed: int) -> Iterable[Array]:
    return swaps.permutations(n, float(swap_rate(n, q)), n_sim, RStream(seed))


@lru_cache(maxsize=20)
def _kept(n: int, q: float, n_sim: int, seed: int) -> tuple[Array, ...]:
    return tuple(_drawn(n, q, n_sim, seed))
