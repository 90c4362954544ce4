"""Workloads of the studies and the sweep, for speed.py. No input is tuned to.

Each entry of `LIBRARY` takes a size and returns the call to time, as those of workloads.py do.
"""

from collections.abc import Callable

import numpy as np

import linkcorr as lc
from linkcorr.common.checks import Array
from linkcorr.studies.adaptive_study import compare_methods

Job = Callable[[], object]

THESIS_WORDS = 36_000_000
"""About the number of 32-bit words that the thesis study takes from the Mersenne Twister."""

_TABLE = np.array([[30, 10, 5], [15, 45, 20], [5, 20, 50]])


def sweep(designs: int) -> str:
    """The command line for that many designs of the thesis's size, at 1,000 replicates."""
    seeds = " ".join(str(seed) for seed in range(1, designs + 1))
    return f"reproduce -p n_sim 1000 --sweep seed {seeds}"


def _draw_words(words: int) -> None:
    """What no study with R's random numbers can do without."""
    twister, at_once = np.random.MT19937(0), 2**16
    for _ in range(words // at_once):
        twister.random_raw(at_once)


def _stretch(table: Array, q: float) -> Array:
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return independent + (table - independent) / q


def _own_function(replicates: int) -> Job:
    return lambda: lc.run_study(
        tables={"mine": _TABLE}, methods=["E3", _stretch], n_sim=replicates, progress=False
    ).summary()


def _own_table(links: int) -> Job:
    tables = {"mine": _TABLE * (links // _TABLE.sum())}
    return lambda: lc.run_study(
        tables=tables, q=[0.9, 0.7], methods=["E3", "adaptive"], n_sim=1000, progress=False
    ).summary()


LIBRARY: dict[str, Callable[[int], Job]] = {
    "random_words": lambda size: lambda: _draw_words(size),
    "study": lambda size: lambda: lc.run_study(n_sim=size, progress=False).to_frame(),
    "study_n": lambda size: lambda: lc.run_study(n=size, progress=False).to_frame(),
    "study_exact": lambda size: lambda: lc.run_study(n=size, exact=True, progress=False).to_frame(),
    "study_own_function": _own_function,
    "study_own_table": _own_table,
    "adaptive_study": lambda size: lambda: compare_methods(size, progress=False),
}
