"""``linkcorr review``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from linkcorr.cli import options

PURPOSE = "draw a sheet of pairs for clerical review"

EXAMPLES = """examples:
  linkcorr review pairs.csv --a survey.csv --b register.csv --size 300 --out sheet.xlsx

Fill in the column 'correct' with yes or no, and leave a pair blank if you cannot tell. Then give
the sheet to linkcorr calibrate, correct, errors or export, with --review sheet.xlsx."""


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE", help=options.PAIRS_OR_SAVED)
    add = command.add_argument_group("the sheet").add_argument
    add(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help="a new file: .xlsx, or .csv or .tsv. One that exists is never replaced",
    )
    add("--size", type=int, default=300, help="the number of pairs (default: 300)")
    add("--fields", nargs="+", metavar="COLUMN", help="what to show of the records (default: all)")
    add("--seed", type=int, default=0, help="for the random draw (default: 0)")
    options.add_pairs(command, required=True)
    options.add_reading(command)


def run(args: Namespace) -> None:
    from linkcorr.cli import reading, writing
    from linkcorr.common.output import write_all
    from linkcorr.files.review_sheet import render_review

    _check_out(args.out)
    with reading.reader_of(args) as reader:
        a, b = reading.linked_files(args, reader)
        for name in args.fields or ():
            if not (a.records.has(name) or b.records.has(name)):
                raise ValueError(f"--fields names {name!r}, which neither file has")
        for file in (a, b):
            file.texts += filter(file.records.has, args.fields or file.records.named)
        shown = {f"{side}_{name}" for side, file in (("a", a), ("b", b)) for name in file.texts}
        source = reading.source_of(args, reader, a, b)

    pairs = source.pairs
    sheet = pairs.review_sample(args.size, rng=args.seed)
    # Further columns may have been read, to know the files by.
    sheet = sheet.loc[:, sheet.columns.isin(["a", "b", *shown, "correct"])]
    content = render_review(sheet, args.out)
    _check_out(args.out)  # again, since the work may have taken a while
    write_all({args.out: content})
    wrote = f"Wrote {len(sheet):,} of the {len(pairs):,} pairs to {args.out}."
    to = "" if source.saved is None else " with the pairs to linkcorr calibrate"
    then = f"Fill in its column 'correct' with yes or no, and pass --review {args.out}{to}."
    writing.show("\n".join([wrote, *pairs.notes, *reader.notes, then]))


def _check_out(path: Path) -> None:
    from linkcorr.files.review_sheet import ENDINGS

    if path.exists() or path.is_symlink():
        raise ValueError(
            f"{path} exists, and a review sheet never replaces a file; choose another name"
        )
    if path.suffix.lower() not in ENDINGS:
        raise ValueError(f"--out must end in {' or '.join(ENDINGS)}, unlike {path}")
