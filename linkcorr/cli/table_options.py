"""The options of ``linkcorr correct`` that hold for any input, as the library takes them."""

from argparse import Namespace
from typing import Any

from linkcorr.cli.options import refuse
from linkcorr.common import checks
from linkcorr.files.links import Variables
from linkcorr.files.numbers import read_number
from linkcorr.tables.accuracy import Audit, Q

DESIGN = ("weights", "strata", "clusters")


def variables_of(args: Namespace) -> Variables:
    """The columns of the table, and how to treat them."""
    if not args.blocks:
        refuse(args, ["q_column", "out_blocks"], "needs --blocks")
    for names, order in ((args.rows, "row_order"), (args.cols, "col_order")):
        if len(names or ()) != 1:
            refuse(args, [order], "needs one variable on that side, named with --rows or --cols")
    return Variables(
        args.rows or (),
        args.cols or (),
        args.blocks or (),
        args.missing,
        args.ordered,
        args.row_order,
        args.col_order,
    )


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
