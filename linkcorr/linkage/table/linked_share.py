"""How many of each category's records are in a table, which shows the selection by the linkage."""

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.common.text import printable
from linkcorr.linkage.table.layout import Layout
from linkcorr.matching.graph import Graph
from linkcorr.results.levels import label_text
from linkcorr.tables.model import ratio

_MOST_LISTED = 10


def linked_share(
    layout: Layout, graph: Graph, pairs: Array | slice, counts_as: Array, places: Array
) -> pd.DataFrame:
    """The ``records``, those ``linked`` and their ``share``, on an index of file and category.

    Each of the ``pairs`` counts as a link so far as ``counts_as`` says, if its cell has a place.
    """
    graph = graph.take(pairs)
    counts_as = counts_as * (places[layout.cells_of(graph)] >= 0)
    frames = []
    for name, axis in layout.axes.items():
        if axis.is_outcome:
            continue
        kept = np.bincount(layout.category(name), places >= 0) > 0
        label, labels = axis.shown[kept], len(axis.labels)
        matched = graph.ends[name].matched(counts_as)
        records = np.bincount(label, axis.totals()[kept], labels)
        linked = np.bincount(label, axis.totals(matched)[kept], labels)
        columns = {
            "records": records.astype(np.int64),
            "linked": np.round(linked).astype(np.int64),
            "share": ratio(linked, records, np.nan),
        }
        category = pd.Series(list(axis.labels), dtype=object)
        frames.append(pd.DataFrame({"file": name, "category": category, **columns}))
    shares = pd.concat(frames)
    # The index is built from its levels, since only one file's categories may be tuples.
    of_file, files = pd.factorize(shares.pop("file").to_numpy())
    of_category, categories = pd.factorize(shares.pop("category").to_numpy())
    levels = [pd.Index(files), pd.Index(categories, dtype=object, tupleize_cols=False)]
    index = pd.MultiIndex(levels, [of_file, of_category], names=["file", "category"])
    return shares.set_axis(index)


def share_notes(shares: pd.DataFrame, layout: Layout) -> list[str]:
    """A sentence for each file, with the least and the most linked categories."""
    notes = []
    for file, own in shares.groupby(level="file", sort=False):
        rising = own.share.droplevel("file").dropna().sort_values(kind="stable")
        listed = [f"{label_text(label)} {share:.0%}" for label, share in rising.items()]
        if len(listed) > _MOST_LISTED:
            listed = [*listed[:3], "...", *listed[-3:]]
        names = " and ".join(map(printable, layout.axes[file].labels.names))
        linked, records = own.linked.sum(), own.records.sum()
        notes.append(
            f"Linked: {linked:,} of the {records:,} records of file {file} "
            f"({linked / max(records, 1):.1%}); by {names}: {', '.join(listed)}."
        )
    return notes
