"""``linkcorr errors``."""

import argparse
from argparse import Namespace
from pathlib import Path

import linkcorr
from linkcorr.cli import shared

PURPOSE = "estimate a linkage's error rates, without labels"

EXAMPLES = """examples:
  linkcorr errors pairs.csv --a survey.csv --b register.csv --plot fit.png
  linkcorr errors histogram.csv --other-size 20000 --out rates.json
  linkcorr errors --histogram 475 3968 532 25"""


def add_arguments(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "file",
        type=Path,
        nargs="?",
        metavar="FILE",
        help="pairs, or a histogram: neighbours, records",
    )
    add("--histogram", nargs="+", metavar="N", help="records with 0, 1, 2, ... neighbours")
    add(
        "--other-size",
        type=int,
        metavar="N",
        help="for a histogram, records in the other file (default: as many)",
    )
    add("--G", type=int, help="the number of classes (default: chosen by BIC)")
    add("--p-per-class", action="store_true", help="fit a p for each class; weakly identified")
    shared.pair_options(command)
    shared.file_options(command)


def run(args: Namespace) -> None:
    from linkcorr.files.numbers import read_count

    reader, options = shared.open_reader(args), {"G": args.G, "common_p": not args.p_per_class}
    if bool(args.file) == bool(args.histogram):
        raise ValueError("give either FILE or --histogram")
    if args.a:
        shared.refuse(args, ["histogram", "other_size"], "is not for pairs")
        fit = shared.read_pairs(args, reader, {}, {}).estimate_errors(**options)
    else:
        typed = " ".join(args.histogram or ()).replace(",", " ").split()
        counts = [read_count(x, "a value of --histogram") for x in typed] or reader.histogram(
            args.file
        )
        fit = linkcorr.estimate_errors(histogram=counts, other_size=args.other_size, **options)
    shared.deliver(args, fit, reader.notes)
