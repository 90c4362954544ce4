"""The true tables of a study, and the records that they count."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.tables import swaps
from linkcorr.tables.labelled import Stack, stack
from linkcorr.tables.model import swap_rate


@dataclass(frozen=True, eq=False)
class Files:
    """The categories of the records: ``y[table]`` in file A and ``z[kind, table]`` in file B.

    ``ranks`` is the order of the rows and of the columns, if they have one. ``place`` says where
    these tables stand in an array [kind, table] of the whole study.
    """

    y: Array
    z: Array
    shape: tuple[int, int]
    ranks: tuple[Array, Array] | None = None
    place: tuple[slice, slice] = (slice(None), slice(None))

    @property
    def n(self) -> int:
        """The records in each file."""
        return self.y.shape[-1]

    @cached_property
    def tables(self) -> Array:
        """The true tables, indexed [kind, table, row, column]."""
        unchanged = np.arange(self.n)[None]
        return swaps.tabulate(unchanged, self.y, self.z, self.shape)[0].astype(float)

    def replicates(self, q: float, size: int, rng: RStream) -> Iterator[Array]:
        """Batches of observed tables, indexed [replicate, kind, table, row, column]."""
        rate = float(swap_rate(self.n, q))
        return swaps.replicates(self.y, self.z, self.shape, rate, size, rng)


def checked_tables(tables: object) -> dict[str, list[Stack]]:
    """The tables under each name. A name holds one table, or a list of tables of one kind."""
    if not isinstance(tables, Mapping) or not tables:
        raise ValueError("tables must map names to tables of counts, as in {'mine': counts}")
    kinds = {
        name: [_checked_table(f"tables[{name!r}]", table) for table in _listed(given)]
        for name, given in tables.items()
    }
    records = sum(int(table.counts.sum()) for kind in kinds.values() for table in kind)
    checks.whole("the number of records in all the tables", records, high=limits.STUDY_RECORDS)
    return kinds


def _listed(given: Any) -> Iterable[object]:
    """A list of tables as it is, and a single table in a list."""
    first = given[0] if isinstance(given, list | tuple | np.ndarray) and len(given) else None
    is_list = isinstance(first, Stack) or np.asarray(first, dtype=object).ndim == 2
    return given if is_list else [given]


def _checked_table(name: str, table: object) -> Stack:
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
    return checked


def files_of(kinds: Mapping[str, Iterable[Stack]], seed: int) -> Iterator[Files]:
    """The records of each table, in an order that depends on the seed and on no other table."""
    order = cache(lambda n: RStream(seed).sample(n) - 1)
    for kind, tables in enumerate(kinds.values()):
        for number, table in enumerate(tables):
            counts = table.counts[0]
            y, z = (categories[order(len(categories))] for categories in swaps.records_of(counts))
            place = slice(kind, kind + 1), slice(number, number + 1)
            yield Files(y[None], z[None, None], counts.shape, table.ranks(None), place)
