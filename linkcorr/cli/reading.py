"""From a command's options to the reading of its files."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from linkcorr.cli import options, writing
from linkcorr.cli.pairs_file import pairs_of
from linkcorr.cli.saved_file import read_saved
from linkcorr.common.text import printable
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.reader import Reader, Reading, open_reader
from linkcorr.files.records import Records
from linkcorr.files.review_sheet import read_review
from linkcorr.linkage.archive import is_saved
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.pairs import Pairs
from linkcorr.linkage.saved import Saved

_FIELDS_TO_COMPARE = 3
_DISAGREEMENTS_SHOWN = 20


@dataclass(frozen=True)
class Source:
    """The ``pairs`` of a command's FILE, and how to calibrate them unless that was ``saved``."""

    pairs: Pairs
    review: list[pd.DataFrame] | None = None
    saved: Matches | None = None

    def matches(self) -> Matches:
        """Call it once the reader is closed, which frees that one's memory."""
        return self.saved or self.pairs.calibrate(self.review)


def reader_of(args: Namespace) -> AbstractContextManager[Reader]:
    """A reader for the command's files."""
    if bool(args.a) != bool(args.b):
        raise ValueError("pairs need both their files, --a and --b")
    for path in filter(None, [args.a, args.b, *_sheets(args)]):
        if is_saved(path):
            raise ValueError(f"{path} holds saved matches, which only stand in place of the pairs")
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
    a = Records(reader, args.a, [*options.named(args.a_id), *in_a])
    b = Records(reader, args.b, [*options.named(args.b_id), *in_b])
    return LinkedFile(args.a, a, args.a_id), LinkedFile(args.b, b, args.b_id)


def source_of(args: Namespace, reader: Reader, a: LinkedFile, b: LinkedFile) -> Source:
    """The command's FILE, with the columns that have been asked of the two files."""
    if not is_saved(args.file):
        review = _review_of(args, reader, a, b)
        pairs = pairs_of(args, reader, a, b)
        if review is not None:
            _show_disagreements(pairs.disagreements(review))
        return Source(pairs, review)
    settled = (
        f"was settled when {args.file} was calibrated; to change it, calibrate the pairs again"
    )
    options.refuse(args, [*options.FOR_LINKERS_OUTPUT, "no_flag", "review"], settled)
    if args.row_numbers is False:
        raise ValueError(f"--no-row-numbers {settled}")
    review = _review_of(args, reader, a, b)
    saved = Saved.read(args.file)
    pairs, matches, _ = read_saved(args.file, saved, a, b)  # the doubts are among the notes too
    return Source(pairs, review, matches)


def _sheets(args: Namespace) -> list[Path]:
    return getattr(args, "review", None) or getattr(args, "done", None) or []


def _review_of(
    args: Namespace, reader: Reader, a: LinkedFile, b: LinkedFile
) -> list[pd.DataFrame] | None:
    """The sheets of --review or --done, if there are any.

    A few of their fields are asked of each file too, by which a sheet of other records is known.
    """
    sheets = [read_review(reader, path) for path in _sheets(args)]
    shown = {name.casefold() for sheet in sheets for name in sheet.columns}
    for side, file in (("a", a), ("b", b)):
        fields = [name for name in file.records.named if f"{side}_{name}".casefold() in shown]
        file.texts += fields[:_FIELDS_TO_COMPARE]
    return sheets or None


def _show_disagreements(sheet: pd.DataFrame) -> None:
    """They are printed and not noted, since a result that is handed over holds no ids."""
    if len(sheet):
        listed = sheet[["a", "b", "said_yes", "said_no"]].map(printable)
        writing.show(
            f"The reviewers disagree on {len(sheet):,} pairs, which linkcorr review writes as a "
            f"sheet, with --done and --disagreements:\n"
            f"{listed.to_string(index=False, max_rows=_DISAGREEMENTS_SHOWN)}\n"
        )
