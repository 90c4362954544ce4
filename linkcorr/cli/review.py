"""``linkcorr review``."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from linkcorr.cli import options

PURPOSE = "draw a sheet of pairs for clerical review"

EXAMPLES = """examples:
  linkcorr review pairs.csv --a survey.csv --b register.csv --size 100 --out first.xlsx
  linkcorr review pairs.csv --a survey.csv --b register.csv --size 100 --out second.xlsx \\
      --done first.xlsx

Fill in the column 'correct' with yes, no or unsure. Then give the sheets to linkcorr calibrate,
correct, regress, errors or export, with --review first.xlsx second.xlsx."""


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
    add("--size", type=int, help="the number of pairs (default: 300)")
    options.add_sheets(add, "--done", "earlier sheets, which steer the draw and are not repeated")
    add(
        "--disagreements",
        action="store_true",
        help="draw nothing, and write the pairs on which those sheets disagree",
    )
    add("--fields", nargs="+", metavar="COLUMN", help="what to show of the records (default: all)")
    add("--seed", type=int, default=0, help="for the random draw (default: 0)")
    options.add_files(command, required=True)


def run(args: Namespace) -> None:
    from linkcorr.cli import reading, writing
    from linkcorr.files.linked_file import LinkedFile
    from linkcorr.files.review_sheet import check_new_review

    if args.disagreements:
        options.refuse(args, ["size"], "cannot go with --disagreements")
        if not args.done:
            raise ValueError("--disagreements needs the reviewers' sheets, as --done")
    check_new_review(args.out)
    shown: set[str] = set()

    def ask(*files: LinkedFile) -> None:
        for name in args.fields or ():
            if not any(file.has(name) for file in files):
                raise ValueError(f"--fields names {name!r}, which neither file has")
        for file in files:
            file.want_fields([file.own_name(x) for x in args.fields or file.named if file.has(x)])
            shown.update(file.wanted)

    source = reading.source_of(args, ask)
    pairs = source.pairs
    hide = [name for name in (*pairs.a, *pairs.b) if name not in shown]  # read to know the files by
    if args.disagreements and source.review:
        sheet = pairs.disagreements(source.review, path=args.out, hide=hide)
    else:
        size = 300 if args.size is None else args.size
        sheet = pairs.review_sample(
            size, done=source.review, path=args.out, hide=hide, rng=args.seed
        )
    wrote = f"Wrote {len(sheet):,} of the {len(pairs):,} pairs to {args.out}."
    sheets = shlex.join(map(str, [*(args.done or ()), args.out]))
    to = "" if source.saved is None else " with the pairs to linkcorr calibrate"
    then = f"Fill in its column 'correct' with yes, no or unsure, and pass --review {sheets}{to}."
    writing.show("\n".join([wrote, *pairs.notes, *source.notes, then]))
