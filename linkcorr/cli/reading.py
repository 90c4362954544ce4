"""From a command's options to the reading of its files."""

from argparse import Namespace
from contextlib import AbstractContextManager
from pathlib import Path

from linkcorr.cli import options
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.pairs import Stated, read_pairs
from linkcorr.files.reader import Reader, open_reader
from linkcorr.files.sheet import Reading
from linkcorr.linkage.pairs import Pairs


def reader_of(args: Namespace) -> AbstractContextManager[Reader]:
    """A reader for the command's files."""
    if bool(args.a) != bool(args.b):
        raise ValueError("pairs need both their files, --a and --b")
    if not args.a:
        options.refuse(args, options.FOR_PAIRS, "needs pairs, with --a and --b")
    reading = Reading(args.encoding, args.sheet, args.separator, args.exact_labels, args.na or ())
    return open_reader(reading)


def linked_file(
    reader: Reader, path: Path, id_column: str | None, wanted: list[str] | None = None
) -> LinkedFile:
    """One of the two files, of which no column is asked for yet. Its header has ``wanted``."""
    names = [*filter(None, [id_column]), *(wanted or [])]
    return LinkedFile(path, reader.records(path, names), id_column)


def pairs_of(args: Namespace, reader: Reader, a: LinkedFile, b: LinkedFile) -> Pairs:
    """The pairs in the command's FILE."""
    stated = Stated(
        ids=args.pair_ids,
        score=args.score,
        lower_is_better=args.lower_is_better,
        threshold=args.threshold,
        flag=False if args.no_flag else args.flag,
        row_numbers=args.row_numbers,
        a_name=args.a_name,
        source_column=args.source_column,
    )
    return read_pairs(reader, args.file, a, b, stated)
