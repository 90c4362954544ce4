"""``linkcorr correct``."""

import argparse
from argparse import Namespace
from pathlib import Path
from typing import Any

import linkcorr
from linkcorr.cli import shared

PURPOSE = "correct a table for wrong links, with intervals"

EXAMPLES = """examples:
  a table of counts      linkcorr correct table.csv --q 0.9
  one row for each link  linkcorr correct links.csv --rows state --cols band --audit 186/200
  a q for each block     linkcorr correct links.csv --rows state --cols band \\
                             --block region --q-column q --out cells.csv
  a linker's pairs       linkcorr correct pairs.csv --a survey.csv --b register.csv \\
                             --rows state --cols band --plot moves.png"""

_FOR_RECORDS = ("block", "count", "q_column", "row_order", "col_order")


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE", help="CSV, TSV, Parquet, xlsx or Stata")
    add = command.add_argument_group("the table").add_argument
    add("--rows", metavar="COLUMN", help="the row variable; for pairs, a column of --a")
    add("--cols", metavar="COLUMN", help="the column variable; for pairs, a column of --b")
    add("--block", metavar="COLUMN", help="blocks, within which the wrong links stay")
    add("--count", metavar="COLUMN", help="the number of links that each row stands for")
    add(
        "--missing",
        choices=["category", "drop"],
        default="category",
        help="what an empty cell is (default: a category)",
    )
    add("--ordered", action="store_const", const=True, help="both variables have an order")
    for axis in ("row", "col"):
        add(
            f"--{axis}-order",
            nargs="+",
            metavar="LABEL",
            help="the labels in order, if they are not numbers",
        )
    add("--no-totals", action="store_true", help="no line of a table of counts holds totals")

    accuracy = command.add_argument_group(
        "the probability q of a correct link (pairs can do without)"
    )
    add = accuracy.add_mutually_exclusive_group().add_argument
    add("--q", metavar="NUMBER", help="such as 0.9")
    add("--audit", metavar="CORRECT/CHECKED", help="a clerical review, such as 186/200")
    add("--q-column", metavar="COLUMN", help="a column with the q of each --block")

    add = shared.pair_options(command).add_argument
    add(
        "--select",
        choices=["all", "single", "random", "best", "one_to_one"],
        help="the links to analyse (default: all); the last two need --audit or --q",
    )
    add("--seed", type=int, default=0, help="for random choices among pairs (default: 0)")
    add(
        "--no-kappa",
        action="store_true",
        help="do not allow for variables tied to the linking keys",
    )

    add = command.add_argument_group("the method").add_argument
    add("--method", default="adaptive", help="adaptive (default), Qinv, Q, E3, ...")
    add("--rake", action="store_true", help="scale a thesis estimate to the observed margins")
    shared.file_options(command).add_argument(
        "--out-blocks", type=Path, metavar="FILE", help="each block's cells, as .csv or .tsv"
    )


def run(args: Namespace) -> None:
    from linkcorr.files.reader import q_by_block

    reader, q = shared.open_reader(args), _stated_q(args)
    options = {"method": args.method, "ordered": args.ordered, "rake": args.rake}
    if bool(args.rows) != bool(args.cols) or (args.a and not args.rows):
        raise ValueError("name both variables, with --rows and --cols")
    if not args.block:
        shared.refuse(args, ["q_column", "out_blocks"], "needs --block")
    if args.a:
        shared.refuse(args, ["count"], "is not for pairs")
        pairs = shared.read_pairs(
            args, reader, {args.rows: args.row_order}, {args.cols: args.col_order}
        )
        if args.q_column:
            q = q_by_block(pairs.a if args.block in pairs.a else pairs.b, args.block, args.q_column)
        links = pairs.select(args.select or "all", rng=args.seed)
        options |= {"blocks": args.block, "missing": args.missing, "adjust": not args.no_kappa}
        result = links.correct(args.rows, args.cols, q=q, **options)
    elif q is None and not args.q_column:
        raise ValueError(
            "say how good the links are, with --q, --audit or --q-column; "
            "or give a linker's pairs with --a and --b"
        )
    elif args.rows:
        table, by_block = reader.links(
            args.file,
            args.rows,
            args.cols,
            block=args.block,
            q_column=args.q_column,
            count=args.count,
            missing=args.missing,
            ordered=args.ordered,
            orders=(args.row_order, args.col_order),
        )
        result = linkcorr.correct(table, by_block or q, **options)
    else:
        shared.refuse(args, _FOR_RECORDS, "needs --rows and --cols")
        table = reader.table(args.file, no_totals=args.no_totals, missing=args.missing)
        result = linkcorr.correct(table, q, **options)
    shared.deliver(args, result.noting(reader.notes))


def _stated_q(args: Namespace) -> Any:
    from linkcorr.common import checks
    from linkcorr.files.numbers import read_number

    if args.audit is None:
        return None if args.q is None else checks.link_probability(read_number(args.q, "--q"))
    correct, _, checked = args.audit.partition("/")
    if not (correct.strip().isdecimal() and checked.strip().isdecimal()):
        raise ValueError(f"--audit must be CORRECT/CHECKED, such as 186/200, not {args.audit!r}")
    return linkcorr.Audit(int(correct), int(checked))
