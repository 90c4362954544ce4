"""What the linkage did to a table: whom it selected, and how much harm its wrong links do.

kappa is the share of a table's association that its wrong links keep. A wrong link joins records
that agree on the keys. If a variable is tied to the keys, the link therefore tends to land in the
right cell. kappa is the slope of the wrong links' departures from independence on those of the
true matches.

Where the table has little association, that slope is mostly noise. Records that compete for one
candidate then say more: if they always agree on a variable, no wrong link can change the table.
Their agreement is the slope's prior mean, and its least value.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Ends, Side
from linkcorr.common.text import printable
from linkcorr.results.levels import label_text
from linkcorr.tables.crosstab import Variable
from linkcorr.tables.model import margins, ratio

_MOST_LISTED = 10

_PRIOR_PRECISION = 25
"""Of kappa: a standard deviation of 0.2."""


@dataclass(frozen=True, eq=False)
class LinkedShares:
    """The ``pairs``, each of which ``counts`` so far as a link, and a category for each record."""

    pairs: Ends
    counts: Array
    by_file: Mapping[Side, Variable]
    kappa: float = 0.0

    @cached_property
    def linked_share(self) -> pd.DataFrame:
        """See `linked_shares`, by file and category."""
        shares = pd.concat(
            linked_shares(self.pairs.ends[file], self.counts, variable).assign(
                file=file, category=pd.Series(list(variable.labels), dtype=object)
            )
            for file, variable in self.by_file.items()
        )
        # The index is built from its levels, since only one file's categories may be tuples.
        of_file, files = pd.factorize(shares.pop("file").to_numpy())
        of_category, categories = pd.factorize(shares.pop("category").to_numpy())
        levels = [pd.Index(files), pd.Index(categories, dtype=object, tupleize_cols=False)]
        return shares.set_axis(
            pd.MultiIndex(levels, [of_file, of_category], names=["file", "category"])
        )

    @property
    def notes(self) -> list[str]:
        """A sentence for each file, with the least and the most linked categories."""
        notes = []
        for file, own in self.linked_share.groupby(level="file", sort=False):
            rising = own.share.droplevel("file").dropna().sort_values(kind="stable")
            listed = [f"{label_text(label)} {share:.0%}" for label, share in rising.items()]
            if len(listed) > _MOST_LISTED:
                listed = [*listed[:3], "...", *listed[-3:]]
            names = " and ".join(map(printable, self.by_file[file].labels.names))
            linked, records = own.linked.sum(), own.records.sum()
            notes.append(
                f"Linked: {linked:,} of the {records:,} records of file {file} "
                f"({linked / max(records, 1):.1%}); by {names}: {', '.join(listed)}."
            )
        return notes


def linked_shares(end: End, counts: Array, variable: Variable) -> pd.DataFrame:
    """For each category of a file: its ``records``, those ``linked``, and their ``share``."""
    kept, size = variable.codes >= 0, len(variable.labels)
    records = np.bincount(variable.codes[kept], minlength=size)
    linked = np.bincount(variable.codes[kept], end.matched(counts)[kept], size)
    share = ratio(linked, records, np.nan)
    return pd.DataFrame({"records": records, "linked": linked.round().astype(int), "share": share})


def kappa(pairs: Ends, w: Array, is_link: Array, y: Variable, z: Variable, block: Array) -> float:
    """Weighted least squares through the origin, with a prior around the rivals' agreement.

    Each argument has an entry for a pair.
    """
    shape = block.max(initial=0) + 1, len(y.labels), len(z.labels)
    cell = np.ravel_multi_index((block, y.codes, z.codes), shape)
    wrong, true = (
        np.bincount(cell, x, np.prod(shape)).reshape(shape) + 1e-12 for x in (is_link * (1 - w), w)
    )
    (of_wrong, n_wrong), (of_true, _) = _departures(wrong), _departures(true)
    least = agreement_of_rivals(pairs, y.codes, z.codes, block)
    n, r, s = margins(true + wrong)
    precision = n_wrong * n**2 / (r * s)
    products = (precision * of_wrong * of_true).sum() + _PRIOR_PRECISION * least
    squares = (precision * of_true**2).sum() + _PRIOR_PRECISION
    return float(np.clip(products / squares, least, 1))


def agreement_of_rivals(pairs: Ends, row: Array, col: Array, block: Array) -> float:
    """On the rows or on the columns, whichever is greater. Each array has an entry for a pair."""
    return max(_agreement(row, pairs.b.record, block), _agreement(col, pairs.a.record, block))


def _departures(tables: Array) -> tuple[Array, Array]:
    """Of each cell's share from independence, and each table's total."""
    n, r, s = margins(tables)
    return (tables - r * s / n) / n, n


def _agreement(category: Array, candidate: Array, block: Array) -> float:
    """The chance-corrected agreement among different records that share a candidate, from 0 up.

    The arguments have one entry for each pair: the category of its record in one file, its record
    in the other file, and its block.
    """
    rivals = _others(candidate)
    if not rivals.any():
        return 0.0
    categories, contested = np.intp(category.max()) + 1, rivals > 0
    together = pd.factorize(candidate[contested] * categories + category[contested])[0]
    observed = _others(together).sum() / rivals.sum()
    in_the_block = _others(block * categories + category) / np.maximum(_others(block), 1)
    chance = np.average(in_the_block, weights=rivals)
    return max(float((observed - chance) / (1 - chance)), 0) if chance < 1 else 0.0


def _others(key: Array) -> Array:
    """For each pair, how many other pairs have the same key."""
    return np.asarray(np.bincount(key)[key] - 1)
