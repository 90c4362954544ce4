"""From a command's options to the reading of its files."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

import pandas as pd

from linkcorr.cli import options
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.pairs import Stated, read_pairs
from linkcorr.files.reader import Reader, open_reader
from linkcorr.files.review_sheet import read_review
from linkcorr.files.saved import read_saved
from linkcorr.files.workspace import Reading
from linkcorr.linkage.archive import is_saved
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.pairs import Pairs
from linkcorr.linkage.saved import Saved

_FIELDS_TO_COMPARE = 3


@dataclass(frozen=True)
class Source:
    """The ``pairs`` of a command's FILE, and how to calibrate them unless that was ``saved``."""

    pairs: Pairs
    review: pd.DataFrame | None = None
    saved: Matches | None = None

    def matches(self) -> Matches:
        """Call it once the reader is closed, which frees that one's memory."""
        return self.saved or self.pairs.calibrate(self.review)


def reader_of(args: Namespace) -> AbstractContextManager[Reader]:
    """A reader for the command's files."""
    if bool(args.a) != bool(args.b):
        raise ValueError("pairs need both their files, --a and --b")
    if not args.a:
        if args.file and is_saved(args.file):
            raise ValueError("saved matches need both their files, --a and --b")
        options.refuse(args, options.FOR_PAIRS, "needs pairs, with --a and --b")
    labels = args.exact_labels, args.na or ()
    date_format = getattr(args, "date_format", None)
    return open_reader(Reading(args.encoding, args.sheet, args.separator, *labels, date_format))


def linked_files(
    args: Namespace, reader: Reader, in_a: Sequence[str] = (), in_b: Sequence[str] = ()
) -> tuple[LinkedFile, LinkedFile]:
    """The two files, of which no column is asked for yet. Their headers have these names."""
    a = reader.records(args.a, [*options.named(args.a_id), *in_a])
    b = reader.records(args.b, [*options.named(args.b_id), *in_b])
    return LinkedFile(args.a, a, args.a_id), LinkedFile(args.b, b, args.b_id)


def source_of(args: Namespace, reader: Reader, a: LinkedFile, b: LinkedFile) -> Source:
    """The command's FILE, with the columns that have been asked of the two files."""
    if not is_saved(args.file):
        review = _review_of(args, reader, a, b)
        return Source(pairs_of(args, reader, a, b), review)
    settled = (
        f"was settled when {args.file} was calibrated; to change it, calibrate the pairs again"
    )
    options.refuse(args, [*options.FOR_LINKERS_OUTPUT, "no_flag", "review"], settled)
    if args.row_numbers is False:
        raise ValueError(f"--no-row-numbers {settled}")
    saved = Saved.read(args.file)
    pairs, matches, _ = read_saved(args.file, saved, a, b)  # the doubts are among the notes too
    return Source(pairs, saved=matches)


def _review_of(
    args: Namespace, reader: Reader, a: LinkedFile, b: LinkedFile
) -> pd.DataFrame | None:
    """The sheet of --review, if there is one.

    A few of its fields are asked of each file too, by which a sheet of other records is known.
    """
    if getattr(args, "review", None) is None:
        return None
    sheet = read_review(reader, args.review)
    shown = {name.casefold() for name in sheet.columns}
    for side, file in (("a", a), ("b", b)):
        fields = [name for name in file.records.named if f"{side}_{name}".casefold() in shown]
        file.texts += fields[:_FIELDS_TO_COMPARE]
    return sheet


def pairs_of(args: Namespace, reader: Reader, a: LinkedFile, b: LinkedFile) -> Pairs:
    """The pairs in the command's FILE."""
    stated = Stated(
        ids=args.pair_ids,
        score=False if args.no_score else args.score,
        lower_is_better=args.lower_is_better,
        threshold=args.threshold,
        flag=False if args.no_flag else args.flag,
        many=args.many,
        comparisons=args.comparisons,
        row_numbers=args.row_numbers,
        a_name=args.a_name,
        source_column=args.source_column,
    )
    return read_pairs(reader, args.file, a, b, stated)
