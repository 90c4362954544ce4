"""The design of a simulation study. The defaults are those of the thesis (section 4.1)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.common.r_random import LARGEST_SEED, RStream
from linkcorr.studies.true_tables import Files, checked_tables, files_of
from linkcorr.tables.chain import THESIS_N, THESIS_WINDOW

KINDS = ("dependent", "independent")
Q_VALUES = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)

Window = int | Literal["auto"] | None
Formulas = Literal["published", "corrected"]


def cut(x: Array, classes: int) -> Array:
    """Classes 0, 1, ... of equal width over the range of x, closed on the right, as in R."""
    return np.searchsorted(np.linspace(x.min(), x.max(), classes + 1)[1:-1], x)


@dataclass(frozen=True)
class Design:
    """The parameters of `run_study`, checked and in one form, so that equal designs compare equal.

    >>> Design(window=19, replicate_seeds=range(1, 10)) == Design()
    True
    >>> Design(n=301).window is None
    True
    """

    n: int = THESIS_N
    n_tab: int = 10
    n_sim: int = 10_000
    n_cat1: int = 5
    n_cat2: int = 5
    seed: int = 12345
    q: Sequence[float] = Q_VALUES
    replicate_seeds: Sequence[int] | None = None
    window: Window = "auto"
    q_assumed: Sequence[float] | None = None
    tables: Mapping[str, ArrayLike] | None = None
    formulas: Formulas = "published"
    exact: bool = False

    def __post_init__(self) -> None:
        self._set("n_sim", checks.whole("n_sim", self.n_sim, 1, limits.REPLICATES))
        self._set("seed", checks.whole("seed", self.seed, -LARGEST_SEED, LARGEST_SEED))
        checks.choice("formulas", self.formulas, get_args(Formulas))
        self._set("exact", checks.flag("exact", self.exact))
        if self.tables is None:
            least_n, cells = self._check_drawn_tables()
        else:
            least_n, cells = self._check_own_tables()
        self._check_q(least_n)
        self._check_seeds()
        self._check_window()
        if cells * len(self.q) > limits.STUDY_CELLS:
            raise ValueError(
                f"the study has {cells:,} cells at each of {len(self.q)} values of q, past the "
                f"limit of {limits.STUDY_CELLS:,} in all; take fewer tables or fewer values of q"
            )

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_drawn_tables(self) -> tuple[int, int]:
        """Return the records in a table, and the cells of all the tables."""
        self._set("n", checks.whole("n", self.n, 3, limits.STUDY_N))
        self._set("n_tab", checks.whole("n_tab", self.n_tab, 1, limits.STUDY_RECORDS // self.n))
        for name in ("n_cat1", "n_cat2"):
            self._set(name, checks.whole(name, getattr(self, name), 2, limits.STUDY_CATEGORIES))
        return self.n, len(KINDS) * self.n_tab * self.n_cat1 * self.n_cat2

    def _check_own_tables(self) -> tuple[int, int]:
        """Return the records in the smallest table, and the cells of the arrays of results."""
        kinds = checked_tables(self.tables)
        self._set("tables", kinds)
        tables = [table for kind in kinds.values() for table in kind]
        sizes = {
            "n": {table.n for table in tables},
            "n_tab": {len(kind) for kind in kinds.values()},
            "n_cat1": {table.counts.shape[0] for table in tables},
            "n_cat2": {table.counts.shape[1] for table in tables},
        }
        for name, found in sizes.items():
            given = checks.whole(name, getattr(self, name))
            if given != getattr(Design, name) and {given} != found:
                raise ValueError(
                    f"{name} = {given} does not fit the tables given, which set it; leave it out"
                )
        cells = len(kinds) * max(sizes["n_tab"]) * max(sizes["n_cat1"]) * max(sizes["n_cat2"])
        return min(sizes["n"]), cells

    def _check_q(self, n: int) -> None:
        q = tuple(checks.link_probability(value, n) for value in checks.several("q", self.q))
        if len(set(q)) < len(q):
            raise ValueError(f"q must not repeat a value, but is {list(q)}")
        self._set("q", q)
        if self.q_assumed is None:
            return
        listed = checks.several("q_assumed", self.q_assumed)
        assumed = tuple(checks.link_probability(value, n, "q_assumed") for value in listed)
        if len(assumed) == 1:
            assumed *= len(q)
        if len(assumed) != len(q):
            raise ValueError(
                f"q_assumed must be one number, or one for each q, but has {len(assumed)} values "
                f"where q has {len(q)}"
            )
        self._set("q_assumed", None if assumed == q else assumed)

    def _check_seeds(self) -> None:
        seeds: Sequence[int] = range(1, len(self.q) + 1)
        if self.replicate_seeds is not None:
            seeds = checks.several("replicate_seeds", self.replicate_seeds)
        if len(seeds) != len(self.q):
            raise ValueError(f"replicate_seeds must have {len(self.q)} values, one for each q")
        checked = (checks.whole("replicate_seeds", x, -LARGEST_SEED, LARGEST_SEED) for x in seeds)
        self._set("replicate_seeds", tuple(checked))

    def _check_window(self) -> None:
        if isinstance(self.window, str):
            if self.window != "auto":
                raise ValueError(
                    f"window must be 'auto', None or a whole number, not {self.window!r}"
                )
            if self.tables is None:
                self._set("window", self.window_at(self.n))
        elif self.window is not None:
            self._set("window", checks.whole("window", self.window, 1))

    def window_at(self, n: int) -> int | None:
        """The window for a table of n records. The thesis's would cut off a larger one's mean."""
        if self.window != "auto":
            return self.window
        return THESIS_WINDOW if n <= THESIS_N else None

    @property
    def runs(self) -> list[tuple[float, int]]:
        """Each q with the seed of its linkage errors."""
        return list(zip(self.q, self.replicate_seeds or (), strict=True))

    def assumed(self, q: float) -> float:
        """The q that the estimators are told, where the true one is ``q``."""
        return q if self.q_assumed is None else self.q_assumed[self.q.index(q)]

    @property
    def kinds(self) -> tuple[str, ...]:
        """The names of the kinds of table."""
        return KINDS if self.tables is None else tuple(self.tables)

    def all_files(self) -> list[Files]:
        """The records behind every true table."""
        if self.tables is None:
            return [self.draw_files()]
        return files_of(checked_tables(self.tables), self.seed)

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
