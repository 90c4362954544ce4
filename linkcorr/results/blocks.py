"""The blocks of a corrected table."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NoReturn, TypeVar

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array

Result = TypeVar("Result", covariant=True)


def _no_total(places: Array) -> NoReturn:
    raise ValueError("the table has no blocks")


@dataclass(frozen=True, eq=False, repr=False)
class Blocks(Mapping[Hashable, Result]):
    """Each block's own result, by name, built on request. ``Blocks()`` has none.

    Parameters
    ----------
    labels
        The names of the blocks: a MultiIndex where several columns make the blocks.
    total
        Given an array of positions in ``labels``, the result of those blocks together.
    """

    labels: pd.Index = field(default_factory=partial(pd.Index, []))
    total: Callable[[Array], Result] = _no_total

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {name: place for place, name in enumerate(self.labels)}

    def __getitem__(self, name: Hashable) -> Result:
        return self.total(np.array([self._places[name]]))

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<{len(self):,} blocks: {checks.examples(self, 10)}>" if self else "<no blocks>"
