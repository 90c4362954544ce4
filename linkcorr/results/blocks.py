"""The blocks of a corrected table."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array

if TYPE_CHECKING:
    from linkcorr.results.correction import Correction


class Blocks(Mapping[Hashable, "Correction"]):
    """Each block's own `Correction`, by name, built on request. ``Blocks()`` has none.

    Parameters
    ----------
    labels
        The names of the blocks: a MultiIndex where several columns make the blocks.
    total
        Given an array of positions in ``labels``, the correction of those blocks together.
    """

    def __init__(
        self, labels: pd.Index | None = None, total: Callable[[Array], "Correction"] | None = None
    ) -> None:
        self.labels = pd.Index([]) if labels is None else labels
        self._total = total
        self._places = {name: place for place, name in enumerate(self.labels)}

    def total(self, places: Array) -> "Correction":
        """The correction of the blocks at these positions together."""
        if self._total is None:
            raise ValueError("the table has no blocks")
        return self._total(places)

    def __getitem__(self, name: Hashable) -> "Correction":
        return self.total(np.array([self._places[name]]))

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"<{len(self):,} blocks: {checks.examples(self, 10)}>" if self else "<no blocks>"
