"""``linkcorr errors``."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

import linkcorr
from linkcorr.cli import options

PURPOSE = "estimate a linkage's error rates"

EXAMPLES = """examples:
  linkcorr errors pairs.csv --a survey.csv --b register.csv --plot fit.png
  linkcorr errors pairs.csv --a survey.csv --b register.csv --review sheet.xlsx
  linkcorr errors matches.linkcorr --a survey.csv --b register.csv
  linkcorr errors histogram.csv --other-size 20000 --out rates.json
  linkcorr errors --histogram 475 3968 532 25"""

_FOR_QUALITY = ("review", "many", "select")
_FOR_MODEL = ("G", "p_per_class")


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument(
        "file",
        type=Path,
        nargs="?",
        metavar="FILE",
        help="pairs, saved matches, or a histogram with the columns neighbours and records",
    )
    add = command.add_argument_group("precision and recall, in place of the model").add_argument
    options.add_review(add)
    add(
        "--select", choices=options.SELECTIONS, help="the links to assess (default: the usual ones)"
    )
    add = command.add_argument_group("the neighbour model").add_argument
    add("--histogram", nargs="+", metavar="N", help="records with 0, 1, 2, ... neighbours")
    add(
        "--other-size",
        type=int,
        metavar="N",
        help="for a histogram, records in the other file (default: as many)",
    )
    add("--G", type=int, help="the number of classes (default: chosen by BIC)")
    add("--p-per-class", action="store_true", help="fit a p for each class; weakly identified")
    options.add_files(command)
    options.add_writing(command, "the rates, as .csv, .tsv, .json or .xlsx")


def run(args: Namespace) -> None:
    from linkcorr.cli import reading, writing
    from linkcorr.files.histogram import read_histogram
    from linkcorr.files.numbers import read_count

    if bool(args.file) == bool(args.histogram):
        raise ValueError("give either FILE or --histogram, and FILE before --review")
    writing.check(args)
    if args.a or args.b:
        return _of_pairs(args)
    options.refuse(args, [*_FOR_QUALITY, "no_flag"], "needs pairs, with --a and --b")
    with reading.reader_of(args) as reader:
        typed = [read_count(text, "a value of --histogram") for text in args.histogram or ()]
        counts = typed or read_histogram(reader, args.file)
    fit = linkcorr.estimate_errors(
        histogram=counts, other_size=args.other_size, G=args.G, common_p=not args.p_per_class
    )
    _deliver_model(args, fit.noting(reader.notes))


def _of_pairs(args: Namespace) -> None:
    """The neighbour model's rates. Where it cannot give them, precision and recall may be had."""
    from linkcorr.cli import reading, writing
    from linkcorr.files.exports import frame_file
    from linkcorr.linkage.archive import is_saved

    options.refuse(args, ["histogram", "other_size"], "is not for pairs")
    for_quality = ["saved matches"] if is_saved(args.file) else options.given(args, _FOR_QUALITY)
    if for_quality:
        options.refuse(args, _FOR_MODEL, f"cannot go with {for_quality[0]}")
    source = reading.source_of(args)
    pairs, notes = source.pairs, source.notes
    if not for_quality:
        try:
            fit = pairs.estimate_errors(G=args.G, common_p=not args.p_per_class)
        except ValueError:
            if options.given(args, _FOR_MODEL):
                raise
            notes.append(
                "The counts of neighbours alone do not support the neighbour model's rates."
            )
        else:
            return _deliver_model(args, fit.noting(notes))

    matches = source.matches()
    quality = matches.quality(pairs.select(args.select) if args.select else None)
    rates = quality.to_frame(args.level).reset_index(names="rate")
    if args.select:
        notes.append(f"\n{quality.summary(args.level)}")
    summary, plot = (
        "\n".join([matches.summary(args.level), *notes]),
        partial(matches.plot, args.level),
    )
    writing.deliver(args, summary, lambda _, path: frame_file(rates, path.suffix.lower()), plot)


def _deliver_model(args: Namespace, fit: "linkcorr.ErrorRates") -> None:
    from linkcorr.cli import writing
    from linkcorr.files.exports import rates_file

    content = partial(rates_file, fit, args.level)
    writing.deliver(args, fit.summary(args.level), lambda _, path: content(path), fit.plot)
