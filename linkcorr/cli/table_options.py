"""The options of ``linkcorr correct`` that hold for any input, as the library takes them."""

from argparse import Namespace
from typing import Any

from linkcorr.cli.options import named, refuse
from linkcorr.common import checks
from linkcorr.files import columns
from linkcorr.files.labels import Treatment
from linkcorr.files.numbers import read_number
from linkcorr.tables.accuracy import Audit, Q

DESIGN = ("weights", "strata", "clusters")


def treatments_of(args: Namespace) -> tuple[dict[str, Treatment], ...]:
    """The columns of the blocks, of the rows and of the columns, and how to treat each."""
    if not args.blocks:
        refuse(args, ["q_column", "out_blocks"], "needs --blocks")
    axes = [dict.fromkeys(args.blocks or (), Treatment())]
    for names, order in ((args.rows or (), "row_order"), (args.cols or (), "col_order")):
        if len(names) != 1:
            refuse(args, [order], "needs one variable on that side, named with --rows or --cols")
        treatment = Treatment(args.missing, args.ordered, getattr(args, order))
        axes.append(dict.fromkeys(names, treatment))
    return tuple(axes)


def design_columns(args: Namespace) -> dict[str, Any]:
    """The columns of the survey design, each with the function that reads it."""
    groups = dict.fromkeys(named(args.strata, args.clusters), columns.groups)
    return groups | dict.fromkeys(named(args.weights), columns.numbers)


def design_of(args: Namespace) -> dict[str, Any]:
    """The columns of the survey design that were named."""
    return {option: getattr(args, option) for option in DESIGN if getattr(args, option)}


def method_of(args: Namespace) -> dict[str, Any]:
    """How to correct a table of links."""
    return {"method": args.method or "adaptive", "ordered": args.ordered, "rake": args.rake}


def stated_q(args: Namespace) -> Q | None:
    """The number of --q, or the tally of --audit."""
    if args.q is not None:
        return checks.link_probability(read_number(args.q, "--q"), name="--q")
    if args.audit is None:
        return None
    right, _, checked = args.audit.partition("/")
    if not (right.strip().isdecimal() and checked.strip().isdecimal()):
        raise ValueError(f"--audit must be CORRECT/CHECKED, such as 186/200, not {args.audit!r}")
    return Audit(int(right), int(checked))
