"""The true tables of a study, and the records that they count."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.tables import swaps
from linkcorr.tables.labelled import stack
from linkcorr.tables.model import swap_rate


@dataclass(frozen=True, eq=False)
class Files:
    """The categories of the records: ``y[table]`` in file A and ``z[kind, table]`` in file B.

    ``ranks`` is the order of the rows and of the columns, if they have one. ``first`` is the kind
    and the number of the first table, among all those of the study.
    """

    y: Array
    z: Array
    shape: tuple[int, int]
    ranks: tuple[Array, Array] | None = None
    first: tuple[int, int] = (0, 0)

    @property
    def n(self) -> int:
        """The records in each file."""
        return self.y.shape[-1]

    @cached_property
    def tables(self) -> Array:
        """The true tables, indexed [kind, table, row, column]."""
        unchanged = np.arange(self.n)[None]
        return swaps.tabulate(unchanged, self.y, self.z, self.shape)[0].astype(float)

    @property
    def place(self) -> tuple[slice, ...]:
        """Where these tables stand in an array [kind, table, row, column] of the whole study."""
        starts = (*self.first, 0, 0)
        return tuple(
            slice(start, start + size)
            for start, size in zip(starts, self.tables.shape, strict=True)
        )

    def replicates(self, q: float, size: int, rng: RStream) -> Iterator[Array]:
        """Batches of observed tables, indexed [replicate, kind, table, row, column]."""
        rate = float(swap_rate(self.n, q))
        return swaps.replicates(self.y, self.z, self.shape, rate, size, rng)


@dataclass(frozen=True, eq=False)
class OwnTable:
    """A user's true table, checked."""

    counts: Array
    ranks: tuple[Array, Array] | None = field(repr=False)

    @property
    def n(self) -> int:
        """The records that it counts."""
        return int(self.counts.sum())

    def as_lists(self) -> list[object]:
        """All that a study's results depend on: the counts, and any order."""
        return [x.tolist() for x in (self.counts, *(self.ranks or ()))]


def checked_tables(tables: object) -> dict[str, tuple[OwnTable, ...]]:
    """The tables under each name. A name holds one table, or a list of tables of one kind."""
    if not isinstance(tables, Mapping) or not tables:
        raise ValueError("tables must map names to tables of counts, as in {'mine': counts}")
    kinds = {}
    for name, given in tables.items():
        listed = given if _is_list_of_tables(given) else [given]
        kinds[name] = tuple(_checked_table(f"tables[{name!r}]", table) for table in listed)
    records = sum(table.n for kind in kinds.values() for table in kind)
    checks.whole("the number of records in all the tables", records, high=limits.STUDY_RECORDS)
    return kinds


def _is_list_of_tables(given: object) -> bool:
    if isinstance(given, np.ndarray):
        return given.ndim == 3 and len(given) > 0
    if isinstance(given, list | tuple) and given:
        first = given[0]
        return isinstance(first, OwnTable) or np.asarray(first, dtype=object).ndim == 2
    return False


def _checked_table(name: str, table: object) -> OwnTable:
    if isinstance(table, OwnTable):
        return table
    if isinstance(table, Mapping):
        raise ValueError(f"{name} must be a table or a list of tables; a study has no blocks")
    try:
        checked = stack(table)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    counts = checked.counts[0]
    checks.whole(f"the number of records in {name}", int(counts.sum()), 3, limits.STUDY_N)
    checks.whole(f"the number of rows of {name}", counts.shape[0], 2, limits.STUDY_CATEGORIES)
    checks.whole(f"the number of columns of {name}", counts.shape[1], 2, limits.STUDY_CATEGORIES)
    return OwnTable(counts, checked.ranks(None))


def files_of(kinds: Mapping[str, tuple[OwnTable, ...]], seed: int) -> list[Files]:
    """The records of each table, in an order that depends on the seed and on no other table."""

    @cache
    def order(n: int) -> Array:
        return RStream(seed).sample(n) - 1

    files = []
    for kind, tables in enumerate(kinds.values()):
        for number, table in enumerate(tables):
            y, z = (categories[order(table.n)] for categories in swaps.records_of(table.counts))
            shape = table.counts.shape
            files.append(Files(y[None], z[None, None], shape, table.ranks, (kind, number)))
    return files
