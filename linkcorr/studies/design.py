"""The design of a simulation study. The defaults are those of the thesis (section 4.1)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.common.r_random import LARGEST_SEED, RStream
from linkcorr.studies.methods import checked_methods, estimators_of
from linkcorr.studies.true_tables import Files, checked_tables, files_of
from linkcorr.tables.chain import THESIS_N, THESIS_WINDOW
from linkcorr.tables.estimators import Estimator

KINDS = ("dependent", "independent")
Q_VALUES = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)
BATCHES = 20
OF_DRAWN_TABLES = ("n", "n_tab", "n_cat1", "n_cat2")

Window = int | Literal["auto"] | None
Formulas = Literal["published", "corrected"]


class Sizes(NamedTuple):
    """Of each true table of one kind."""

    records: Array
    rows: Array
    cols: Array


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
    tables: Mapping[str, Any] | None = None
    methods: Any = None  # once checked, a mapping from the labels
    formulas: Formulas = "published"
    exact: bool = False

    def __post_init__(self) -> None:
        self._set("n_sim", checks.whole("n_sim", self.n_sim, 1, limits.REPLICATES))
        self._set("seed", checks.whole("seed", self.seed, -LARGEST_SEED, LARGEST_SEED))
        checks.choice("formulas", self.formulas, get_args(Formulas))
        self._set("exact", checks.flag("exact", self.exact))
        self._set("methods", checked_methods(self.methods, exact=self.exact))
        self._check_tables()
        self._check_q(min(sizes.records.min() for sizes in self.sizes.values()))
        self._check_seeds()
        self._check_window()
        if prod(self.shape) * len(self.q) > limits.STUDY_CELLS:
            raise ValueError(
                f"the study has {prod(self.shape):,} cells at each of {len(self.q)} values of q, "
                f"past the limit of {limits.STUDY_CELLS:,} in all; take fewer tables or values of q"
            )

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_tables(self) -> None:
        self._set("n", checks.whole("n", self.n, 3, limits.STUDY_N))
        self._set("n_tab", checks.whole("n_tab", self.n_tab, 1, limits.STUDY_RECORDS // self.n))
        for name in ("n_cat1", "n_cat2"):
            self._set(name, checks.whole(name, getattr(self, name), 2, limits.STUDY_CATEGORIES))
        if self.tables is not None:
            self._set("tables", checked_tables(self.tables))
        for records, rows, cols in self.sizes.values():
            for name, size in zip(OF_DRAWN_TABLES, (records, len(rows), rows, cols), strict=True):
                given = getattr(self, name)
                if given != getattr(Design, name) and np.any(given != size):
                    raise ValueError(f"{name} = {given} does not fit your tables; leave it out")

    def _check_q(self, n: int) -> None:
        self._set("q", tuple(checks.link_probability(x, n) for x in checks.several("q", self.q)))
        if len(set(self.q)) < len(self.q):
            raise ValueError(f"q must not repeat a value, but is {list(self.q)}")
        listed = checks.several("q_assumed", self.q if self.q_assumed is None else self.q_assumed)
        assumed = tuple(checks.link_probability(x, n, "q_assumed") for x in listed)
        if len(assumed) == 1:
            assumed *= len(self.q)
        if len(assumed) != len(self.q):
            raise ValueError(
                f"q_assumed must be one number, or one for each q, but has {len(assumed)} values "
                f"where q has {len(self.q)}"
            )
        self._set("q_assumed", None if assumed == self.q else assumed)

    def _check_seeds(self) -> None:
        seeds: Sequence[int] = range(1, len(self.q) + 1)
        if self.replicate_seeds is not None:
            seeds = checks.several("replicate_seeds", self.replicate_seeds)
        if len(seeds) != len(self.q):
            raise ValueError(f"replicate_seeds must have {len(self.q)} values, one for each q")
        checked = (checks.whole("replicate_seeds", x, -LARGEST_SEED, LARGEST_SEED) for x in seeds)
        self._set("replicate_seeds", tuple(checked))

    def _check_window(self) -> None:
        if isinstance(self.window, str) and self.window != "auto":
            raise ValueError(f"window must be 'auto', None or a whole number, not {self.window!r}")
        if self.window not in ("auto", None):
            self._set("window", checks.whole("window", self.window, 1))
        elif self.tables is None:
            self._set("window", self.window_at(self.n))

    def window_at(self, n: int) -> int | None:
        """The window for a table of n records. The thesis's would cut off a larger one's mean."""
        if self.window != "auto":
            return self.window
        return THESIS_WINDOW if n <= THESIS_N else None

    @property
    def runs(self) -> list[tuple[float, int]]:
        """Each q with the seed of its linkage errors."""
        return list(zip(self.q, self.replicate_seeds or (), strict=True))

    @cached_property
    def batches(self) -> Array:
        """The replicates in each of the batches that show the Monte Carlo error."""
        replicates = 1 if self.exact else self.n_sim
        batches = min(BATCHES, replicates)
        return np.diff(np.ceil(np.arange(batches + 1) * replicates / batches))

    def assumed(self, q: float) -> float:
        """The q that the estimators are told, where the true one is ``q``."""
        return q if self.q_assumed is None else self.q_assumed[self.q.index(q)]

    @cached_property
    def sizes(self) -> dict[str, Sizes]:
        """Those of the true tables, under the name of their kind."""
        if self.tables is None:
            each = [[self.n], [self.n_cat1], [self.n_cat2]]
            return dict.fromkeys(KINDS, Sizes(*np.tile(each, self.n_tab)))
        return {
            kind: Sizes(*np.array([[x.counts.sum(), *x.counts[0].shape] for x in tables], int).T)
            for kind, tables in self.tables.items()
        }

    @property
    def shape(self) -> tuple[int, ...]:
        """That of an array [kind, table, row, column] with room for all the true tables."""
        each = [(len(x.records), x.rows.max(), x.cols.max()) for x in self.sizes.values()]
        return len(each), *np.max(each, axis=0).tolist()

    def estimators(self, n: int) -> dict[str, Estimator]:
        """The methods as they apply to a table of n records, which sets the window."""
        published = self.formulas == "published"
        return estimators_of(self.methods, window=self.window_at(n), published=published)

    def all_files(self) -> list[Files]:
        """The records behind every true table."""
        return list(files_of(self.tables, self.seed)) if self.tables else [self.draw_files()]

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
