"""A linker's output with its two files, as `Pairs`.

The library decides from the first rows which columns matter, and only those are then read.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from linkcorr.common import checks
from linkcorr.common.ends import Side
from linkcorr.files.labels import Treatment
from linkcorr.files.linked_file import LinkedFile, as_codes, as_integers
from linkcorr.files.reader import Reader
from linkcorr.files.records import Records
from linkcorr.intake import linkers
from linkcorr.intake.columns import ROW_NUMBERS, Columns, Fields, find_columns
from linkcorr.intake.comparisons import find_comparisons, is_comparison, levels_of
from linkcorr.intake.ids import cluster_column_of, find_ids, splink_stems
from linkcorr.intake.unnamed import refuse_unnamed_score
from linkcorr.linkage.pairs import Pairs


@dataclass(frozen=True)
class Stated:
    """What the user said about the linker's output, under the names that `Pairs` has for it."""

    ids: Sequence[str] | None = None
    score: str | Literal[False] | None = None
    lower_is_better: bool = False
    threshold: float | None = None
    flag: str | Literal[False] | None = None
    many: Side | None = None
    comparisons: Sequence[str] | None = None
    row_numbers: bool | None = None
    a_name: str | None = None
    source_column: str | None = None

    def refuse(self, options: Sequence[str], layout: str) -> None:
        """An option that would be ignored is an error."""
        for option in options:
            if (value := getattr(self, option)) is not None and value is not False:
                raise ValueError(f"{option}= does not apply, since the file is read as {layout}")


def read_pairs(reader: Reader, path: Path, a: LinkedFile, b: LinkedFile, stated: Stated) -> Pairs:
    """The pairs in a list of them, in Splink's predictions, or in clusters."""
    named = [stated.score, stated.flag, *(stated.ids or ()), *(stated.comparisons or ())]
    records = reader.records(path, [name for name in named if name])
    checks.number_of_pairs(records.sheet.length - len(records.layout.above))
    ids = [records.own_name(name) for name in stated.ids or ()]

    if not ids or ids[0].endswith("_l"):
        stem = ids[0].removesuffix("_l") if ids else None
        if stems := splink_stems(records.sample, stem, stated.source_column):
            return _from_splink(records, a, b, stated, *stems)
    if not ids and cluster_column_of(records.sample) is not None:
        return _from_clusters(records, a, b, stated)
    return _from_list(records, a, b, stated, ids)


def _from_list(
    records: Records, a: LinkedFile, b: LinkedFile, stated: Stated, ids: Sequence[str]
) -> Pairs:
    stated.refuse(["a_name", "source_column"], "a plain list of pairs")
    columns = _columns(records, a, b, stated)
    ids = ids or _id_columns(records, a, b, columns)
    compared = _comparisons(records, a, b, stated, ids, columns)
    numbered = stated.row_numbers
    if numbered is None:
        numbered = tuple(ids) in ROW_NUMBERS.values()
    a.load(ids[0], row_numbers=numbered)
    b.load(ids[1], row_numbers=numbered)
    frames = _frames(records, a, b, ids, columns, compared=compared, row_numbers=numbered)
    return Pairs(
        *frames,
        ids=ids,
        lower_is_better=stated.lower_is_better,
        row_numbers=stated.row_numbers,
        **_options(frames[0], stated, columns, compared, _fields(a, b)),
    )


def _from_splink(
    records: Records, a: LinkedFile, b: LinkedFile, stated: Stated, own_id: str, source: str
) -> Pairs:
    stated.refuse(["row_numbers", "lower_is_better"], "Splink's predictions")
    columns = _columns(records, a, b, stated)
    ids, sources = ([f"{stem}_l", f"{stem}_r"] for stem in (own_id, source))
    compared = _comparisons(records, a, b, stated, ids, columns)
    a.load(own_id, row_numbers=False)
    b.load(own_id, row_numbers=False)
    frames = _frames(records, a, b, ids, columns, compared=compared, labels=sources)
    return Pairs.from_splink(
        *frames,
        a_name=stated.a_name,
        id_column=own_id,
        source_column=source,
        **_options(frames[0], stated, columns, compared, _fields(a, b)),
    )


def _options(
    frame: pd.DataFrame, stated: Stated, columns: Columns, compared: list[str], fields: Fields
) -> dict[str, Any]:
    """What the library is told of the columns that were read. It finds a known score again."""
    if stated.comparisons is None:  # so far only the first rows have spoken
        compared = [name for name in compared if is_comparison(frame[name], fields)]
    return {
        "score": False if columns.score is None else stated.score and columns.score,
        "flag": columns.flag or False,
        "comparisons": compared,
        "threshold": stated.threshold,
        "many": stated.many,
    }


def _from_clusters(records: Records, a: LinkedFile, b: LinkedFile, stated: Stated) -> Pairs:
    of_pairs = ["row_numbers", "lower_is_better", "score", "threshold", "flag", "comparisons"]
    stated.refuse(of_pairs, "clusters")
    source = stated.source_column and records.own_name(stated.source_column)
    try:
        found = linkers.cluster_columns(
            records.sample, None, None, source, (a.id_column, b.id_column)
        )
    except ValueError as error:
        raise ValueError(f"{error}. If it lists pairs, name their ids with --pair-ids") from None
    cluster, own_id, source = map(str, found)
    a.load(own_id, row_numbers=False)
    b.load(own_id, row_numbers=False)
    unscored = Columns(score=None, probability=None, flag=None)
    return Pairs.from_clusters(
        *_frames(records, a, b, [own_id], unscored, labels=[source], groups=[cluster]),
        a_name=stated.a_name,
        many=stated.many,
        cluster_column=cluster,
        id_column=own_id,
        source_column=source,
    )


def _fields(a: LinkedFile, b: LinkedFile) -> Fields:
    return Fields.of(a.records.named, b.records.named)


def _columns(records: Records, a: LinkedFile, b: LinkedFile, stated: Stated) -> Columns:
    score = stated.score and records.own_name(stated.score)
    flag = stated.flag and records.own_name(stated.flag)
    return find_columns(records.sample, score, flag, _fields(a, b))


def _comparisons(
    records: Records,
    a: LinkedFile,
    b: LinkedFile,
    stated: Stated,
    ids: Sequence[str],
    columns: Columns,
) -> list[str]:
    """The columns that may be comparisons, by the first rows. None may be an unnamed score."""
    used, fields = [*ids, *columns.names], _fields(a, b)
    if stated.score is None and columns.score is None:
        refuse_unnamed_score(records.sample, used, fields)
    found = find_comparisons(records.sample, stated.comparisons, used, fields)
    compared = [records.own_name(str(name)) for name in found]
    for name in compared:
        levels_of(records.sample[name])  # which refuses text
    return compared


def _id_columns(records: Records, a: LinkedFile, b: LinkedFile, columns: Columns) -> list[str]:
    """The columns with the ids in a and in b. A file is known by its name and that of its ids."""
    known_as: list[list[Hashable]] = []
    for file in (a, b):
        shared = filter(file.could_be_ids, records.sample.columns[:3])
        known_as.append([file.path.name.partition(".")[0], file.id_column, *shared])
    return [str(name) for name in find_ids(records.sample, known_as, columns.names)]


def _frames(
    records: Records,
    a: LinkedFile,
    b: LinkedFile,
    ids: Sequence[str],
    columns: Columns,
    *,
    compared: Sequence[str] = (),
    labels: Sequence[str] = (),
    groups: Sequence[str] = (),
    row_numbers: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The columns of the linker's output that matter, and the two loaded files, as frames."""
    numbers = [str(name) for name in (columns.score, columns.probability) if name is not None]
    if columns.flag is not None:
        labels = [*labels, str(columns.flag)]

    ids_a, ids_b = a.whole_ids(), b.whole_ids()
    by_integers = row_numbers or (ids_a is not None and ids_b is not None)
    if ids_a is None or ids_b is None:
        ids_a, ids_b = a.text_ids(), b.text_ids()
    frame_a, frame_b = a.frame(ids_a), b.frame(ids_b)
    if all(name.isdecimal() or name in ids_a or name in ids_b for name in ids):
        raise ValueError(f"{records.sheet.name} needs a header that names its columns of ids")
    if by_integers:
        a.records.unload()
        b.records.unload()

    records.load([*ids, *numbers, *labels, *groups], compact=compared)
    read: dict[str, object] = {}
    files = [(a, ids_a), (b, ids_b)]
    for name in ids:
        read[name] = as_integers(records, name) if by_integers else as_codes(records, name, files)
        files.reverse()  # the second column most likely holds the ids of file b
    read |= {name: records.numbers(name) for name in dict.fromkeys(numbers)}
    read |= {name: records.labels(name, Treatment()) for name in labels}
    read |= {name: as_integers(records, name) for name in groups}
    read |= {name: records.fetch(records.column(name)) for name in compared if name not in read}
    for loaded in (records, a.records, b.records):
        loaded.unload()
    return pd.DataFrame(read, copy=False), frame_a, frame_b
