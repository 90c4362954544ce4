"""From a command's options to the reading of its files."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from linkcorr.cli import options, writing
from linkcorr.cli.pairs_file import read_pairs
from linkcorr.cli.saved_file import read_saved
from linkcorr.common.text import printable
from linkcorr.files.linked_file import LinkedFile
from linkcorr.files.reader import Reader
from linkcorr.files.review_sheet import read_review
from linkcorr.linkage.archive import is_saved
from linkcorr.linkage.matches import Matches
from linkcorr.linkage.pairs import Pairs

_FIELDS_TO_COMPARE = 3
_DISAGREEMENTS_SHOWN = 20


class Source(NamedTuple):
    """The ``pairs`` of a command's FILE, their ``review`` or ``saved`` matches, and ``notes``."""

    pairs: Pairs
    review: list[pd.DataFrame] | None
    saved: Matches | None
    notes: list[str]

    def matches(self) -> Matches:
        """As they were saved, or else calibrated now."""
        return self.saved or self.pairs.calibrate(self.review)


def reader_of(args: Namespace) -> Reader:
    """A reader for the command's files."""
    if bool(args.a) != bool(args.b):
        raise ValueError("pairs need both their files, --a and --b")
    for path in filter(None, [args.a, args.b, *_named(args, "review", "done")]):
        if is_saved(path):
            raise ValueError(f"{path} holds saved matches, which only stand in place of the pairs")
    if not args.a:
        if args.file and is_saved(args.file):
            raise ValueError("saved matches need both their files, --a and --b")
        options.refuse(args, options.FOR_PAIRS, "needs pairs, with --a and --b")
    labels = args.exact_labels, args.na or ()
    date_format = getattr(args, "date_format", None)
    return Reader(args.encoding, args.sheet, args.separator, *labels, date_format)


def source_of(
    args: Namespace, ask: Callable[[LinkedFile, LinkedFile], object] | None = None
) -> Source:
    """The command's FILE, with the columns that ``ask`` marks as wanted of the two files.

    The library gets the frames once the database is closed, and nothing else keeps them.
    """
    with reader_of(args) as reader:
        a = LinkedFile(reader, args.a, args.a_id, _named(args, "rows", "a_columns"))
        b = LinkedFile(reader, args.b, args.b_id, _named(args, "cols", "b_columns"))
        if ask:
            ask(a, b)
        if is_saved(args.file):
            _refuse_settled(args)
            review = _review_of(args, a, b)
            pairs, matches = read_saved(args.file, a, b)
            return Source(pairs, review, matches, reader.notes)
        review = _review_of(args, a, b)
        make_pairs = read_pairs(args, a, b)
    pairs = make_pairs()
    if review is not None:
        _show_disagreements(pairs.disagreements(review))
    return Source(pairs, review, None, reader.notes)


def _named(args: Namespace, *alternatives: str) -> list[Any]:
    """The values of whichever of some options the command has."""
    return [value for option in alternatives for value in getattr(args, option, None) or ()]


def _refuse_settled(args: Namespace) -> None:
    why = f"was settled when {args.file} was calibrated; to change it, calibrate the pairs again"
    options.refuse(args, [*options.FOR_LINKERS_OUTPUT, "no_flag", "review"], why)
    if args.row_numbers is False:
        raise ValueError(f"--no-row-numbers {why}")


def _review_of(args: Namespace, a: LinkedFile, b: LinkedFile) -> list[pd.DataFrame] | None:
    """The sheets of --review or --done, if there are any.

    A few of their fields are asked of each file too, by which a sheet of other records is known.
    """
    sheets = [read_review(a.reader, path) for path in _named(args, "review", "done")]
    shown = {name.casefold() for sheet in sheets for name in sheet.columns}
    for side, file in (("a", a), ("b", b)):
        fields = [name for name in file.named if f"{side}_{name}".casefold() in shown]
        file.want_fields(fields[:_FIELDS_TO_COMPARE])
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
