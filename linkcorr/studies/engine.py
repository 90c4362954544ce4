"""One q of a study: link the files many times, and score every estimator on the same draws."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.studies import measures
from linkcorr.studies.design import Design
from linkcorr.studies.methods import BASELINE
from linkcorr.studies.outcomes import LOSSES, Histograms, Outcomes, losses
from linkcorr.studies.tasks import Advance
from linkcorr.studies.true_tables import Files
from linkcorr.tables import swaps
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import swap_rate

_FEW_RECORDS = 1_000_000
"""Records in all the permutations at one q, up to which they are kept for the next study."""


class Linkages(NamedTuple):
    """What the replicates of some files at one q have shown.

    The ``outcomes`` serve any estimator of single cells. Those that need whole tables were run on
    each replicate, and ``sums`` holds their losses, [batch, loss, kind, table, row, column].
    """

    files: Files
    outcomes: Outcomes
    sums: Mapping[str, Array]


class Scores(NamedTuple):
    """How the methods did at one q. Where true tables differ, the arrays are padded with NaN."""

    of_cells: Array  # the means of the `LOSSES`, indexed [method, loss, kind, table, row, column]
    of_tables: Array  # `measures.of_tables`, indexed [method, measure, sample, kind, table]
    linkages: Sequence[Linkages]  # kept, so that other formulas need nothing drawn again


def run(
    design: Design, all_files: Sequence[Files], q_and_seed: tuple[float, int], advance: Advance
) -> Scores:
    """Link the files at one q, or work out what that would give, and score the methods."""
    q, seed = q_and_seed
    tallies = [_Tally(design, files, q) for files in all_files]
    if design.exact:
        for tally in tallies:
            tally.histograms.fill_exactly(lambda share: advance(share / len(tallies)))
    else:
        # Each size starts from the seed, so that no table's draws depend on the other tables.
        for n in {files.n for files in all_files}:
            of_that_size = [tally for tally in tallies if tally.files.n == n]
            for partner in permutations(n, q, design.n_sim, seed):
                for tally in of_that_size:
                    tally.add(partner)
                    advance(len(partner) / design.n_sim / len(tallies))
    linkages = [Linkages(x.files, x.histograms.outcomes(x.assumed), x.sums) for x in tallies]
    return score(design, linkages)


def score(design: Design, linkages: Sequence[Linkages]) -> Scores:
    """The scores of the design's methods on linkages that have been drawn."""
    methods, samples = len(design.methods), 1 + len(design.batches)
    of_cells = np.full((methods, len(LOSSES), *design.shape), np.nan)
    of_tables = np.full((methods, len(measures.MEASURES), samples, *design.shape[:2]), np.nan)
    for files, outcomes, sums in linkages:
        rows, cols = files.shape
        for method, (label, estimator) in enumerate(design.estimators(files.n).items()):
            summed = sums[label] if label in sums else outcomes.summed_losses(estimator)
            means = measures.sample_means(summed, design.batches)
            if label == BASELINE:  # which comes first
                naive = means
            of_cells[method, :, *files.place, :rows, :cols] = means[0]
            of_tables[method, :, :, *files.place] = measures.of_tables(means, naive)
    return Scores(of_cells, of_tables, linkages)


class _Tally:
    """Adds up the replicates of some files, batch by batch."""

    def __init__(self, design: Design, files: Files, q: float) -> None:
        batches = len(design.batches)
        self.files, self.assumed = files, design.assumed(q)
        self.ends, self.done = design.batches.cumsum(), 0
        self.histograms = Histograms(files.tables, files.n, q, batches)
        self.estimators = design.estimators(files.n)
        self.sums = {
            label: np.zeros((batches, len(LOSSES), *files.tables.shape))
            for label, estimator in self.estimators.items()
            if estimator.needs == "tables"
        }

    def add(self, partner: Array) -> None:
        """Link the files by each of some permutations."""
        files = self.files
        for observed in swaps.linked_tables(partner, files.y, files.z, files.shape):
            batch_of = self.ends.searchsorted(self.done + np.arange(len(observed)), "right")
            self.done += len(observed)
            self.histograms.count(observed, batch_of)
            batches, starts = np.unique(batch_of, return_index=True)
            for label, (kind, table) in product(self.sums, np.ndindex(files.tables.shape[:2])):
                seen, truth = observed[:, kind, table].astype(float, "C"), files.tables[kind, table]
                cells = Cells.of_tables(seen, self.assumed, ranks=files.ranks)
                each = np.stack(losses(self.estimators[label](cells, truth).values, seen, truth), 1)
                self.sums[label][batches, :, kind, table] += np.add.reduceat(each, starts)


def permutations(n: int, q: float, n_sim: int, seed: int) -> Iterable[Array]:
    """Batches of linkage errors. They do not depend on the tables, so a sweep can reuse them."""
    return (_kept if n * n_sim <= _FEW_RECORDS else _drawn)(n, q, n_sim, seed)


def _drawn(n: int, q: float, n_sim: int, seed: int) -> Iterable[Array]:
    return swaps.permutations(n, float(swap_rate(n, q)), n_sim, RStream(seed))


@lru_cache(maxsize=20)
def _kept(n: int, q: float, n_sim: int, seed: int) -> tuple[Array, ...]:
    return tuple(_drawn(n, q, n_sim, seed))
