"""The studies that are timed.

Each public function takes a size and returns the call to time, as those of workloads.py do.
"""

from collections.abc import Callable

import numpy as np

import linkcorr as lc
from linkcorr.common.checks import Array
from linkcorr.studies.adaptive_study import compare_methods

Job = Callable[[], object]

_TABLE = np.array([[30, 10, 5], [15, 45, 20], [5, 20, 50]])


def thesis(replicates: int) -> Job:
    return lambda: lc.run_study(n_sim=replicates, progress=False).to_frame()


def larger_files(n: int) -> Job:
    return lambda: lc.run_study(n=n, progress=False).to_frame()


def exact(n: int) -> Job:
    return lambda: lc.run_study(n=n, exact=True, progress=False).to_frame()


def _stretch(table: Array, q: float) -> Array:
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return independent + (table - independent) / q


def own_function(replicates: int) -> Job:
    return lambda: lc.run_study(
        tables={"mine": _TABLE}, methods=["E3", _stretch], n_sim=replicates, progress=False
    ).summary()


def own_table(links: int) -> Job:
    tables = {"mine": _TABLE * (links // _TABLE.sum())}
    return lambda: lc.run_study(
        tables=tables, q=[0.9, 0.7], methods=["E3", "adaptive"], n_sim=1000, progress=False
    ).summary()


def neighbours(repetitions: int) -> Job:
    return lambda: lc.run_neighbour_study(repetitions=repetitions, progress=False)


def adaptive(draws: int) -> Job:
    return lambda: compare_methods(draws, progress=False)
