"""What the commands that read a linkage share."""

import argparse
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linkcorr.common.output import write_all

if TYPE_CHECKING:
    from linkcorr.files.reader import Reader

_FOR_PAIRS = ("a_id", "b_id", "pair_ids", "score", "threshold", "a_name", "select", "no_kappa")


def pair_options(command: argparse.ArgumentParser) -> Any:
    group = command.add_argument_group("when FILE lists pairs")
    add = group.add_argument
    for side in "ab":
        add(f"--{side}", type=Path, metavar="FILE", help=f"file {side}, with all its records")
        add(
            f"--{side}-id",
            metavar="COLUMN",
            help=f"the ids of file {side} (default: id, or its first column)",
        )
    add(
        "--pair-ids",
        nargs=2,
        metavar="COLUMN",
        help="the ids in FILE (default: its first two columns)",
    )
    add("--score", metavar="COLUMN", help="the scores, if not named score, weight or the like")
    add(
        "--threshold",
        type=float,
        help="the least score of a link; required for Splink's predictions",
    )
    add("--a-name", metavar="NAME", help="what Splink's predictions call file a")
    return group


def file_options(command: argparse.ArgumentParser) -> Any:
    group = command.add_argument_group("reading and writing")
    add = group.add_argument
    add("--encoding", default="utf-8", help="of text files (default: utf-8)")
    add("--separator", metavar="CHAR", help="of text files (default: detected)")
    add("--exact-labels", action="store_true", help="labels that differ only in case are different")
    add("--sheet", metavar="NAME", help="of a workbook that has several")
    add("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    add("--out", type=Path, metavar="FILE", help="the result, as .csv, .tsv or .json")
    add("--plot", type=Path, metavar="FILE", help="a figure, as .png, .pdf or .svg")
    return group


def open_reader(args: Namespace) -> "Reader":
    """Check the options that both commands share, before any file is read."""
    from linkcorr.common import checks
    from linkcorr.files.exports import check_outputs
    from linkcorr.files.reader import Reader
    from linkcorr.files.sheet import Reading

    if bool(args.a) != bool(args.b):
        raise ValueError("pairs need both their files, --a and --b")
    if not args.a:
        refuse(args, _FOR_PAIRS, "needs pairs, with --a and --b")
    checks.confidence(args.level)
    check_outputs(_outputs(args), [args.file, args.a, args.b])
    return Reader(Reading(args.encoding, args.sheet, args.separator), args.exact_labels)


def refuse(args: Namespace, options: Sequence[str], reason: str) -> None:
    """An option that would be ignored is an error."""
    for option in options:
        if (value := getattr(args, option, None)) is not None and value is not False:
            raise ValueError(f"--{option.replace('_', '-')} {reason}")


def read_pairs(
    args: Namespace, reader: "Reader", in_a: dict[str, Any], in_b: dict[str, Any]
) -> Any:
    blocking = [x for x in (getattr(args, name, None) for name in ("block", "q_column")) if x]
    a = reader.records(args.a, args.a_id, in_a, optional=blocking)
    if blocking and args.block not in a:
        in_b = dict.fromkeys(blocking) | in_b
    b = reader.records(args.b, args.b_id, in_b)
    options = {"score": args.score, "a_name": args.a_name, "threshold": args.threshold}
    return reader.pairs(args.file, a, b, ids=args.pair_ids, **options)


def _outputs(args: Namespace) -> dict[str, Path]:
    paths = {
        "--out": args.out,
        "--out-blocks": getattr(args, "out_blocks", None),
        "--plot": args.plot,
    }
    return {option: path for option, path in paths.items() if path}


def deliver(args: Namespace, result: Any, notes: Sequence[str] = ()) -> None:
    from linkcorr.files.exports import render

    os.environ["MPLBACKEND"] = "agg"
    summary = "\n".join([result.summary(args.level), *notes])
    write_all({path: render(x, path, result, args.level) for x, path in _outputs(args).items()})
    encoding = sys.stdout.encoding or "utf-8"
    print(summary.encode(encoding, "backslashreplace").decode(encoding), flush=True)
