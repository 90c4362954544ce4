"""A linker's output with its two files, as the frames and options that `Pairs` takes.

The library decides from the first rows which columns matter, and only those are then read.
"""

import re
from argparse import Namespace
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from linkcorr.cli.options import named, refuse
from linkcorr.common import checks
from linkcorr.files import columns
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.records import Records
from linkcorr.intake import linkers
from linkcorr.intake.columns import ROW_NUMBERS, Fields
from linkcorr.intake.comparisons import find_comparisons, is_comparison, levels_of
from linkcorr.intake.flags import possible_flags
from linkcorr.intake.ids import cluster_column_of, find_ids, splink_stems
from linkcorr.intake.unnamed import refuse_unnamed_score
from linkcorr.intake.verdicts import find_columns
from linkcorr.linkage.pairs import Pairs

_READ_AS = "does not apply, since the file is read as"


def read_pairs(args: Namespace, a: LinkedFile, b: LinkedFile) -> Callable[[], Pairs]:
    """Read the command's FILE. The function that is returned needs the reader no more."""
    wanted = [*named(args.score, args.flag), *(args.pair_ids or ()), *(args.comparisons or ())]
    records = Records(a.reader, args.file, wanted)
    checks.number_of_pairs(records.sheet.length - len(records.layout.above))
    ids = [records.own_name(name) for name in args.pair_ids or ()]

    stem = re.sub("_[lL]$", "", ids[0]) if ids else None
    stems = splink_stems(records.sample, stem, args.source_column)
    if stems and not all(records.has(f"{x}_l") for x in stems):
        stems = None
    if args.cluster_column or (not stems and not ids and cluster_column_of(records.sample)):
        return _clusters(args, records, a, b)
    return _scored_pairs(args, records, a, b, ids, stems)


def _scored_pairs(
    args: Namespace,
    records: Records,
    a: LinkedFile,
    b: LinkedFile,
    ids: list[str],
    stems: tuple[str, str] | None,
) -> Callable[[], Pairs]:
    """A plain list, or Splink's predictions with the ``stems`` of their ids and sources."""
    sample, fields = records.sample, Fields.of(a.named, b.named)
    score = False if args.no_score else args.score and records.own_name(args.score)
    flag = False if args.no_flag else args.flag and records.own_name(args.flag)
    found = find_columns(sample, score, flag, fields)
    labels, numbered = named(found.flag), False
    if stems:
        refuse(args, ["row_numbers", "lower_is_better"], f"{_READ_AS} Splink's predictions")
        ids, sources = ([records.own_name(f"{stem}_{side}") for side in "lr"] for stem in stems)
        labels += sources
        make = partial(
            Pairs.from_splink, a_name=args.a_name, id_column=stems[0], source_column=stems[1]
        )
    else:
        refuse(args, ["source_column", "a_name"], f"{_READ_AS} a plain list of pairs")
        ids = ids or list(map(str, find_ids(sample, _known_as(records, a, b), found.names)))
        numbered = args.row_numbers
        if numbered is None:
            numbered = tuple(ids) in ROW_NUMBERS.values()
        make = partial(
            Pairs, ids=ids, lower_is_better=args.lower_is_better, row_numbers=args.row_numbers
        )
    for file, name in zip((a, b), ids, strict=True):
        file.find_ids(stems[0] if stems else name, row_numbers=numbered)

    used = [*ids, *found.names]
    if found.score is None and not args.no_score:
        refuse_unnamed_score(sample, used, fields)
    comparisons = find_comparisons(sample, args.comparisons, used, fields)
    compared = [records.own_name(str(name)) for name in comparisons]
    for name in compared:
        levels_of(sample[name])  # which refuses text

    read: dict[str, Any] = dict.fromkeys(named(found.score, found.probability), columns.numbers)
    read |= dict.fromkeys(labels, Records.cells)
    frames = _frames(records, a, b, ids, read, compared, row_numbers=numbered)
    if args.comparisons is None:  # so far only the first rows have spoken
        compared = [name for name in compared if is_comparison(frames[0][name], fields)]
    options = {"score": found.score or False, "flag": found.flag or False, "comparisons": compared}
    return partial(make, *frames, threshold=args.threshold, many=args.many, **options)


def _clusters(
    args: Namespace, records: Records, a: LinkedFile, b: LinkedFile
) -> Callable[[], Pairs]:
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
    a.find_ids(own_id)
    b.find_ids(own_id)
    labels = [source, *map(str, possible_flags(records.sample)[0])]
    read: dict[str, Any] = dict.fromkeys(labels, Records.cells) | {cluster: _cluster_numbers}
    frames = _frames(records, a, b, [own_id], read)
    make = partial(Pairs.from_clusters, *frames, a_name=args.a_name, many=args.many)
    return partial(make, cluster_column=cluster, id_column=own_id, source_column=source)


def _known_as(records: Records, *files: LinkedFile) -> list[list[Hashable]]:
    """A file is known by its name and that of its ids."""
    first = records.sample.columns[:3]
    return [
        [file.path.name.partition(".")[0], file.id_column, *filter(file.could_be_ids, first)]
        for file in files
    ]


def _frames(
    records: Records,
    a: LinkedFile,
    b: LinkedFile,
    ids: Sequence[str],
    wanted: dict[str, Callable[[Records, str], Any]],
    compared: Sequence[str] = (),
    *,
    row_numbers: bool = False,
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The linker's output, file a and file b. The ids are integers if all are, or else text."""
    a.load_wanted(row_numbers=row_numbers)
    b.load_wanted(row_numbers=row_numbers)
    records.load([*ids, *wanted], compact=compared)

    read = {name: columns.integers(records, name) for name in ids}
    are_whole = all(values is not None for values in read.values())
    ids_a, ids_b = a.whole_ids(), b.whole_ids()
    if ids_a is None or ids_b is None or not are_whole:
        ids_a, ids_b = a.text_ids(), b.text_ids()
        files = [] if row_numbers else [(a, ids_a), (b, ids_b)]
        for name in () if row_numbers and are_whole else ids:
            read[name] = _text_ids(records, name, files)
            files.reverse()  # the second column most likely holds the ids of file b
    if all(name.isdecimal() or name in ids_a or name in ids_b for name in ids):
        raise ValueError(f"{records.sheet.name} needs a header that names its columns of ids")

    read |= {name: reading(records, name) for name, reading in wanted.items()}
    read |= {name: records.fetch(records.stored(name)) for name in compared if name not in read}
    return pd.DataFrame(read, copy=False), a.frame(ids_a), b.frame(ids_b)


def _cluster_numbers(records: Records, name: str) -> Any:
    numbers = columns.integers(records, name)
    return _text_ids(records, name, []) if numbers is None else numbers


def _text_ids(
    records: Records, name: str, files: Sequence[tuple[LinkedFile, pd.Index]]
) -> pd.Categorical:
    """They share the strings of the first file that has them all, if one does."""
    for file, ids in files:
        places = records.places(name, f"SELECT {file.text(str(ids.name))} FROM {file.table}")
        if (places >= 0).all():
            return pd.Categorical.from_codes(places, ids)
    na_is_an_id = any("NA" in ids for _, ids in files)
    return columns.without(records.texts(name), [""] if na_is_an_id else ["", "NA"])
