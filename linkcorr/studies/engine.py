"""One q of a study: link the files many times, and score every estimator on the same draws."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.studies import measures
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


class Score(NamedTuple):
    """How one method did on the tables of one `Files` at one q."""

    of_cells: Array  # the means of the `LOSSES`, indexed [loss, kind, table, row, column]
    of_tables: Array  # see `measures.of_tables`


@dataclass(frozen=True, eq=False)
class Linkages:
    """What the replicates of one `Files` at one q have shown, in batches of these ``sizes``.

    The ``outcomes`` serve any estimator of single cells. Those that need whole tables were run on
    each replicate, and ``sums`` holds their losses under the number of the method.
    """

    sizes: Array
    outcomes: Outcomes
    sums: Mapping[int, Array]

    def scores(self, estimators: Sequence[Estimator]) -> list[Score]:
        """The score of each estimator. The first is naive."""
        scores: list[Score] = []
        for method, estimator in enumerate(estimators):
            ran = method in self.sums
            sums = self.sums[method] if ran else self.outcomes.summed_losses(estimator)
            means = measures.sample_means(sums, self.sizes)
            if not scores:
                naive = means
            scores.append(Score(means[0].copy(), measures.of_tables(means, naive)))
        return scores


Scored = tuple[Linkages, list[Score]]
"""The linkages are kept, so that other formulas can be scored with nothing drawn again."""


class _Tally:
    """Adds up the replicates of one `Files`."""

    def __init__(self, experiment: "Experiment", files: Files, q: float) -> None:
        self.files, self.assumed = files, experiment.design.assumed(q)
        self.n_sim = 1 if experiment.design.exact else experiment.design.n_sim
        self.batches, self.done = min(measures.BATCHES, self.n_sim), 0
        self.histograms = Histograms(files.tables, files.n, q, self.batches)
        self.estimators = experiment.estimators(files)
        self.sums = {
            method: np.zeros((self.batches, len(LOSSES), *files.tables.shape))
            for method, estimator in enumerate(self.estimators)
            if estimator.needs == "tables"
        }

    def add(self, partner: Array, advance: Advance) -> None:
        """Link the files by each of some permutations."""
        files = self.files
        for observed in swaps.linked_tables(partner, files.y, files.z, files.shape):
            batch_of = self._batch_of(self.done + np.arange(len(observed)))
            batches, starts = np.unique(batch_of, return_index=True)
            for batch, part in zip(batches, np.split(observed, starts[1:]), strict=True):
                self.histograms.count(part, batch)
            for method, kind, table in product(self.sums, *map(range, files.tables.shape[:2])):
                each = self._losses(method, observed[:, kind, table], files.tables[kind, table])
                self.sums[method][batches, :, kind, table] += np.add.reduceat(each, starts)
            self.done += len(observed)
            advance(len(observed))

    def _batch_of(self, replicates: Array) -> Array:
        return replicates * self.batches // self.n_sim

    def _losses(self, method: int, observed: Array, truth: Array) -> Array:
        """Of an estimator on the replicates of one table, [replicate, loss, row, column]."""
        observed = observed.astype(float, order="C")
        cells = Cells.of_tables(observed, self.assumed, ranks=self.files.ranks)
        return np.stack(losses(self.estimators[method](cells, truth).values, observed, truth), 1)

    def finish(self) -> Scored:
        """What was seen, and the scores of the estimators."""
        sizes = np.bincount(self._batch_of(np.arange(self.n_sim)))
        linkages = Linkages(sizes, self.histograms.outcomes(self.assumed), self.sums)
        return linkages, linkages.scores(self.estimators)


@dataclass(frozen=True, eq=False)
class Experiment:
    """True tables, an error process and methods: all that a worker needs to run one q."""

    design: Design
    files: Sequence[Files]
    methods: Mapping[str, Method]

    def estimators(self, files: Files) -> list[Estimator]:
        """The methods as they apply to these files, whose size sets the window."""
        window = self.design.window_at(files.n)
        published = self.design.formulas == "published"
        return estimators_of(self.methods, window=window, published=published)

    def run(self, q_and_seed: tuple[float, int], advance: Advance) -> list[Scored]:
        """The results on each of `files`."""
        q, seed = q_and_seed
        tallies = [_Tally(self, files, q) for files in self.files]
        if self.design.exact:
            for tally in tallies:
                tally.histograms.fill_exactly(lambda share: advance(share / len(tallies)))
            return [tally.finish() for tally in tallies]

        # Each size starts from the seed, so that no table's draws depend on the other tables.
        n_sim = self.design.n_sim
        for n in sorted({files.n for files in self.files}):
            for partner in _permutations(n, q, n_sim, seed):
                for tally in tallies:
                    if tally.files.n == n:
                        tally.add(partner, lambda done: advance(done / n_sim / len(tallies)))
        return [tally.finish() for tally in tallies]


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
