"""A list with a row for each link, or for each cell with its count."""

import math
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.files.columns import counts
from linkcorr.files.labels import Treatment, refuse_identifier
from linkcorr.files.layout import name_key
from linkcorr.files.numbers import count_up
from linkcorr.files.reader import Reader
from linkcorr.files.records import Records
from linkcorr.files.totals import Totals
from linkcorr.files.unlinked import refuse_unlinked_rows
from linkcorr.tables.crosstab import Variable
from linkcorr.tables.labelled import MISSING

COUNT_NAMES = ("n", "count", "counts", "freq", "frequency", "records", "links")
_WEIGHT = re.compile(r"(.* )?(p?w|wt|wgt|\w*weights?|\w*gewicht|poids|peso)\d*( .*)?")


def read_links(
    reader: Reader,
    path: Path,
    treatments: Mapping[str, Treatment],
    totals: Totals,
    *,
    count: str | None = None,
    no_count: bool = False,
    no_flag: bool = False,
    others: Mapping[str, Callable[[Records, str], Any]] = {},
    each_link: bool = False,
) -> tuple[pd.DataFrame, Array]:
    """The distinct rows of a list, and how many links each stands for.

    Beside the variables they have some ``others``, each with the function that reads it.
    ``count`` names the column of counts, and ``no_count`` says that no column is one. ``no_flag``
    says that every row is a link, whatever a column may suggest. Equal links share a row, unless
    ``each_link`` is to keep its own.
    """
    wanted = [*treatments, *others, *filter(None, [count])]
    records = Records(reader, path, wanted)
    if not no_flag:
        refuse_unlinked_rows(records, _unused(records, wanted))
    summed_over = _other_classifications(records, wanted) if count else []
    records.load([*wanted, *summed_over], grouped=not (count or each_link))
    if count:
        sizes = _counts(records, count)
        reader.notes.append(f"Counts: {records.title(count)} has each row's links.")
    elif each_link:
        sizes = np.ones(len(records))
    else:
        sizes = records.fetch("size::DOUBLE")
        if not no_count:
            _refuse_unnamed_counts(records, wanted)
        reader.notes.append(f"Counts: each row of {records.sheet.name} is one link.")

    for name in treatments:
        refuse_identifier(records, name, sizes.sum())
    cells = {name: records.cells(name) for name in [*treatments, *summed_over]}
    labels = pd.DataFrame(cells, dtype=object)
    labels = labels.mask(labels.isin(["", *reader.missing_labels]), MISSING)
    if count:
        _refuse_labels_written_once(labels, records.sheet.name)
    kept, notes = totals.kept(labels, [*treatments], sizes if count else None, records.sheet.name)
    reader.notes += notes
    frame = {name: read(records, name)[kept] for name, read in others.items()}
    for name, treatment in treatments.items():
        own = cells[name][kept].remove_unused_categories()
        frame[name] = treatment.categories(own, records, name)
    return pd.DataFrame(frame), sizes[kept]


def q_by_block(frame: pd.DataFrame, blocks: Sequence[str], name: str) -> dict[Hashable, float]:
    """Each block's q, from a column that must hold one value within a block."""
    if frame[name].hasnans:
        raise ValueError(f"a value of column {name!r} is empty, where a number is needed")
    block = Variable.of_columns(frame, list(blocks), "the file").in_use()
    found = frame[name].groupby(block.codes).agg(["min", "max"]).set_axis(block.labels)
    if len(varying := found.index[found["min"] != found["max"]]):
        raise ValueError(
            f"column {name!r} must hold one q for each block, but varies within "
            f"{checks.examples(varying)}"
        )
    return dict(found["min"].items())


def _counts(records: Records, name: str) -> Array:
    if _WEIGHT.fullmatch(name_key(name)):
        raise ValueError(
            f"column {name!r} is named like survey weights, which are not counts: a link with a "
            "weight of 20 is still one observation. Give weights with --weights, or rename the "
            "column if it does hold numbers of links"
        )
    return counts(records, name)


def _unused(records: Records, used: Sequence[str]) -> pd.DataFrame:
    """The sample of the columns that have a name of their own and are not used."""
    taken = {records.own_name(name) for name in used}
    return records.sample[[name for name in records.named if name not in taken]]


def _other_classifications(records: Records, used: Sequence[str]) -> list[str]:
    """The columns that the table sums over. Totals among their labels would double the counts."""
    sample = _unused(records, used)
    return [name for name, cells in sample.items() if 2 <= cells.nunique() <= len(cells) / 2]


def _refuse_labels_written_once(labels: pd.DataFrame, file: str) -> None:
    """A pivot table leaves a label blank where it is that of the row above."""
    for name, column in labels.items():
        blank = (column == MISSING).to_numpy()
        heads_blanks = not blank[0] and blank[-1] and (blank[:-1] | blank[1:]).all()
        if heads_blanks and column.nunique() > 2 and labels[blank].duplicated().any():
            raise ValueError(
                f"column {name!r} of {file} is empty below each of its labels. Repeat the label in "
                "every row, or write a word for a missing value"
            )


def _is_count(text: str) -> bool:
    return bool(re.fullmatch(r"(\d+([., ']\d{3})*(\.0)?)?", text))


def _refuse_unnamed_counts(records: Records, used: Sequence[str]) -> None:
    """Refuse a list of cells: a column could hold counts, and the categories hardly repeat.

    Unless the column is named so, the rows must also fill half of the table of all their
    categories, which links seldom do without repeating one another.
    """
    unused = _unused(records, used)
    classifying = [name for name, cells in unused.items() if cells.duplicated().any()]
    tabulated = list(dict.fromkeys(map(records.own_name, used)))
    for name, cells in unused.items():
        key = name_key(name)
        if not (all(map(_is_count, cells)) and any(cells)) or count_up(list(cells)):
            continue
        categories = records.sample[[*tabulated, *(x for x in classifying if x != name)]]
        repeats, distinct = categories.duplicated().mean(), categories.nunique()
        fills_table = len(cells) > distinct.max() and 2 * len(cells) >= math.prod(
            map(int, distinct)
        )
        by_name = key in COUNT_NAMES and repeats <= 0.25
        by_shape = fills_table and repeats == 0 and not key.endswith("id")
        if by_name or by_shape:
            raise ValueError(
                f"the rows of {records.sheet.name} look like the cells of a table. If column "
                f"{name!r} holds the counts, pass --count {name}; if each row is one link, pass "
                "--no-count"
            )
