"""The design of the thesis's simulation study, and its true tables (section 4.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.common.r_random import LARGEST_SEED, RStream
from linkcorr.tables import swaps
from linkcorr.tables.model import swap_rate

KINDS = ("dependent", "independent")
Q_VALUES = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)


def cut(x: Array, classes: int) -> Array:
    """Classes 0, 1, ... of equal width over the range of x, closed on the right, as in R."""
    return np.searchsorted(np.linspace(x.min(), x.max(), classes + 1)[1:-1], x)


@dataclass(frozen=True)
class Files:
    """The categories of the records: ``y[table]`` in file A and ``z[kind, table]`` in file B."""

    y: Array
    z: Array
    shape: tuple[int, int]

    @cached_property
    def tables(self) -> Array:
        """The true tables, indexed [kind, table, row, column]."""
        unchanged = np.arange(self.y.shape[-1])[None]
        return swaps.tabulate(unchanged, self.y, self.z, self.shape)[0].astype(float)

    def replicates(self, q: float, size: int, rng: RStream) -> Iterator[Array]:
        """Batches of observed tables, indexed [replicate, kind, table, row, column]."""
        rate = float(swap_rate(self.y.shape[-1], q))
        return swaps.replicates(self.y, self.z, self.shape, rate, size, rng)


@dataclass(frozen=True)
class Design:
    """The parameters of a study, checked. The defaults are the published ones."""

    n: int = 300
    n_tab: int = 10
    n_sim: int = 10_000
    n_cat1: int = 5
    n_cat2: int = 5
    seed: int = 12345
    q: Sequence[float] = Q_VALUES
    replicate_seeds: Sequence[int] | None = None
    window: int | None = 19

    def __post_init__(self) -> None:
        n = checks.whole("n", self.n, 3, limits.STUDY_N)
        q = tuple(checks.link_probability(value, n) for value in checks.several("q", self.q))
        if len(set(q)) < len(q):
            raise ValueError(f"q must not repeat a value, but is {list(q)}")
        seeds = range(1, len(q) + 1) if self.replicate_seeds is None else self.replicate_seeds
        seeds = checks.several("replicate_seeds", seeds)
        if len(seeds) != len(q):
            raise ValueError(f"replicate_seeds must have {len(q)} values, one for each q")
        checked = {
            "n": n,
            "n_tab": checks.whole("n_tab", self.n_tab, 1, limits.STUDY_RECORDS // n),
            "n_sim": checks.whole("n_sim", self.n_sim, 1, limits.REPLICATES),
            "n_cat1": checks.whole("n_cat1", self.n_cat1, 2, limits.STUDY_CATEGORIES),
            "n_cat2": checks.whole("n_cat2", self.n_cat2, 2, limits.STUDY_CATEGORIES),
            "seed": checks.whole("seed", self.seed, -LARGEST_SEED, LARGEST_SEED),
            "q": q,
            "replicate_seeds": tuple(
                checks.whole("replicate_seeds", seed, -LARGEST_SEED, LARGEST_SEED) for seed in seeds
            ),
            "window": None if self.window is None else checks.whole("window", self.window, 1),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        cells = len(KINDS) * self.n_tab * self.n_cat1 * self.n_cat2 * len(q)
        checks.whole("2 x n_tab x n_cat1 x n_cat2 x len(q)", cells, high=limits.STUDY_CELLS)

    @property
    def runs(self) -> list[tuple[float, int]]:
        """Each q with the seed of its linkage errors."""
        return list(zip(self.q, self.replicate_seeds or (), strict=True))

    def draw_files(self, rng: RStream | None = None) -> Files:
        """Draw x, z, y and w, and cut each table's run of them into classes."""
        rng, size = rng or RStream(self.seed), self.n * self.n_tab
        x = rng.normal(size, 20, 10)
        z = rng.normal(size, 20, 15)
        y = 20 + 2 * x + z + rng.normal(size, 0, 4)
        w = rng.normal(size, 40, 30)

        def classes(values: Array, count: int) -> Array:
            return np.stack([cut(run, count) for run in values.reshape(self.n_tab, self.n)])

        second = np.stack([classes(z, self.n_cat2), classes(w, self.n_cat2)])
        return Files(classes(y, self.n_cat1), second, (self.n_cat1, self.n_cat2))
