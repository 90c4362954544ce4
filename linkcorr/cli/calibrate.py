"""``linkcorr calibrate``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from linkcorr.cli import options

PURPOSE = "give each pair its probability, and save those for the other commands"

EXAMPLES = """examples:
  linkcorr calibrate pairs.csv --a survey.csv --b register.csv --review sheet.xlsx \\
      --out matches.linkcorr
  linkcorr correct matches.linkcorr --a survey.csv --b register.csv --rows education --cols job

The saved file holds the ids of the records, and none of their other fields."""


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE", help=f"the pairs: {options.FORMATS}")
    add = command.add_argument_group("the calibration").add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="the saved matches, as .linkcorr")
    options.add_review(add)
    options.add_files(command, required=True)


def run(args: Namespace) -> None:
    from linkcorr.cli import reading, writing
    from linkcorr.cli.saved_file import ask_for_identity
    from linkcorr.linkage.archive import ENDING, is_saved

    if is_saved(args.file):
        raise ValueError(f"{args.file} is calibrated already; to calibrate again, give the pairs")
    writing.check_files(args, {"--out": args.out}, {"--out": [ENDING]})
    source = reading.source_of(args, ask_for_identity)
    matches = source.matches()
    matches.save(args.out)
    writing.show("\n".join([matches.summary(), *source.notes, f"Saved to {args.out}."]))
