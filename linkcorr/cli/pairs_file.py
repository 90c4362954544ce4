"""A linker's output with its two files, as `Pairs`.

The library decides from the first rows which columns matter, and only those are then read.
"""

import re
from argparse import Namespace
from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import pandas as pd

from linkcorr.cli.options import named, refuse
from linkcorr.common import checks
from linkcorr.files.linked_file import LinkedFile, as_codes, as_integers
from linkcorr.files.reader import Reader
from linkcorr.files.records import Records
from linkcorr.intake import linkers
from linkcorr.intake.columns import ROW_NUMBERS, Fields
from linkcorr.intake.comparisons import find_comparisons, is_comparison, levels_of
from linkcorr.intake.flags import possible_flags
from linkcorr.intake.ids import cluster_column_of, find_ids, splink_stems
from linkcorr.intake.unnamed import refuse_unnamed_score
from linkcorr.intake.verdicts import Columns, find_columns
from linkcorr.linkage.pairs import Pairs

Frames: TypeAlias = tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]
"""The linker's output, file a and file b."""

_READ_AS = "does not apply, since the file is read as"


def pairs_of(args: Namespace, reader: Reader, a: LinkedFile, b: LinkedFile) -> Pairs:
    """The pairs in the command's FILE: a list of them, Splink's predictions, or clusters."""
    wanted = [*named(args.score, args.flag), *(args.pair_ids or ()), *(args.comparisons or ())]
    records = Records(reader, args.file, wanted)
    checks.number_of_pairs(records.sheet.length - len(records.layout.above))
    ids = [records.own_name(name) for name in args.pair_ids or ()]

    stem = re.sub("_[lL]$", "", ids[0]) if ids else None
    stems = splink_stems(records.sample, stem, args.source_column)
    if stems and all(records.has(f"{x}_l") for x in stems) and not args.cluster_column:
        return _from_splink(args, records, a, b, *stems)
    if args.cluster_column or (not ids and cluster_column_of(records.sample)):
        return _from_clusters(args, records, a, b)
    return _from_list(args, records, a, b, ids)


def _from_list(
    args: Namespace, records: Records, a: LinkedFile, b: LinkedFile, ids: Sequence[str]
) -> Pairs:
    refuse(args, ["source_column", "a_name"], f"{_READ_AS} a plain list of pairs")
    columns = _columns(args, records, a, b)
    ids = ids or _id_columns(records, a, b, columns)
    numbered = tuple(ids) in ROW_NUMBERS.values() if args.row_numbers is None else args.row_numbers
    a.load(ids[0], row_numbers=numbered)
    b.load(ids[1], row_numbers=numbered)
    frames, options = _scored(args, records, a, b, ids, columns, row_numbers=numbered)
    options |= {"lower_is_better": args.lower_is_better, "row_numbers": args.row_numbers}
    return Pairs(*frames, ids=ids, **options)


def _from_splink(
    args: Namespace, records: Records, a: LinkedFile, b: LinkedFile, own_id: str, source: str
) -> Pairs:
    refuse(args, ["row_numbers", "lower_is_better"], f"{_READ_AS} Splink's predictions")
    columns = _columns(args, records, a, b)
    ids, sources = ([records.own_name(f"{x}_{side}") for side in "lr"] for x in (own_id, source))
    a.load(own_id, row_numbers=False)
    b.load(own_id, row_numbers=False)
    frames, options = _scored(args, records, a, b, ids, columns, labels=sources)
    options |= {"a_name": args.a_name, "id_column": own_id, "source_column": source}
    return Pairs.from_splink(*frames, **options)


def _from_clusters(args: Namespace, records: Records, a: LinkedFile, b: LinkedFile) -> Pairs:
    of_pairs = ["pair_ids", "row_numbers", "lower_is_better", "score", "threshold", "flag"]
    refuse(args, [*of_pairs, "comparisons"], f"{_READ_AS} clusters")
    cluster, source = (x and records.own_name(x) for x in (args.cluster_column, args.source_column))
    try:
        found = linkers.cluster_columns(
            records.sample, cluster, None, source, (a.id_column, b.id_column)
        )
    except ValueError as error:
        raise ValueError(f"{error}. If it lists pairs, name their ids with --pair-ids") from None
    cluster, own_id, source = map(str, found)
    labels = [source, *map(str, possible_flags(records.sample)[0])]
    a.load(own_id, row_numbers=False)
    b.load(own_id, row_numbers=False)
    return Pairs.from_clusters(
        *_frames(records, a, b, [own_id], Columns(), labels=labels, groups=[cluster]),
        a_name=args.a_name,
        many=args.many,
        cluster_column=cluster,
        id_column=own_id,
        source_column=source,
    )


def _columns(args: Namespace, records: Records, a: LinkedFile, b: LinkedFile) -> Columns:
    score = False if args.no_score else args.score and records.own_name(args.score)
    flag = False if args.no_flag else args.flag and records.own_name(args.flag)
    return find_columns(records.sample, score, flag, Fields.of(a.records.named, b.records.named))


def _id_columns(records: Records, a: LinkedFile, b: LinkedFile, columns: Columns) -> list[str]:
    """The columns with the ids in a and in b. A file is known by its name and that of its ids."""
    known_as: list[list[Hashable]] = []
    for file in (a, b):
        shared = filter(file.could_be_ids, records.sample.columns[:3])
        known_as.append([file.path.name.partition(".")[0], file.id_column, *shared])
    return [str(name) for name in find_ids(records.sample, known_as, columns.names)]


def _scored(
    args: Namespace,
    records: Records,
    a: LinkedFile,
    b: LinkedFile,
    ids: Sequence[str],
    columns: Columns,
    **reading: Any,
) -> tuple[Frames, dict[str, Any]]:
    """The `_frames` of pairs with their scores and comparisons, and the options for `Pairs`."""
    used, fields = [*ids, *columns.names], Fields.of(a.records.named, b.records.named)
    if columns.score is None and not args.no_score:
        refuse_unnamed_score(records.sample, used, fields)
    found = find_comparisons(records.sample, args.comparisons, used, fields)
    compared = [records.own_name(str(name)) for name in found]
    for name in compared:
        levels_of(records.sample[name])  # which refuses text
    frames = _frames(records, a, b, ids, columns, compared=compared, **reading)
    if args.comparisons is None:  # so far only the first rows have spoken
        compared = [name for name in compared if is_comparison(frames[0][name], fields)]
    return frames, {
        "score": columns.score or False,
        "flag": columns.flag or False,
        "comparisons": compared,
        "threshold": args.threshold,
        "many": args.many,
    }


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
) -> Frames:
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
    read |= {name: records.cells(name) for name in labels}
    read |= {name: as_integers(records, name) for name in groups}
    read |= {name: records.fetch(records.column(name)) for name in compared if name not in read}
    for loaded in (records, a.records, b.records):
        loaded.unload()
    return pd.DataFrame(read, copy=False), frame_a, frame_b
