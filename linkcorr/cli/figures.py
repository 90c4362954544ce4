"""What ``linkcorr correct`` works out from its table: percentages, ratios, tests, sensitivity."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

from linkcorr.cli.options import refuse

if TYPE_CHECKING:
    from linkcorr.results.correction import Correction
    from linkcorr.results.estimate import Estimate
    from linkcorr.results.ratios import Categories
    from linkcorr.results.sensitivity import Sensitivity
    from linkcorr.results.workbook import Further


def add_arguments(command: ArgumentParser) -> None:
    add = command.add_argument_group("figures for the population, from the table").add_argument
    add("--percent", choices=["row", "col", "all"], help="percentages, and what adds up to 100")
    add("--risk-ratio", action="store_true", help="of the --event, against the --reference")
    add("--odds-ratio", action="store_true", help="the same for the odds")
    add(
        "--reference",
        nargs="+",
        metavar="LABEL",
        help="the row to compare with; several are merged. COLUMN=LABEL names its variable too",
    )
    add("--event", nargs="+", metavar="LABEL", help="the column whose risk or odds is compared")
    add(
        "--adjust", nargs="+", metavar="COLUMN", help="variables of the table to adjust a ratio for"
    )
    add("--cramers-v", action="store_true", help="the strength of the association")
    add("--test", action="store_true", help="a test of independence")
    add(
        "--sensitivity",
        nargs="*",
        metavar="LABEL",
        help="follow one figure as the share of wrong links changes: the ratio of a category if "
        "ratios are asked for, or else the percentage or the cell with these labels",
    )
    add_rates_and_statement(add)


def add_rates_and_statement(add: Callable[..., object]) -> None:
    """The options that go with --sensitivity, and --statement."""
    add("--error-rates", nargs="+", type=float, metavar="RATE", help="the shares to try")
    add(
        "--compare-with",
        type=float,
        metavar="VALUE",
        help="the value that the figure's interval should exclude (default: independence)",
    )
    add("--statement", action="store_true", help="print a statement of linkage quality")


def check(args: Namespace) -> None:
    """Refuse options that do not go together, before any file is read."""
    if not (args.risk_ratio or args.odds_ratio):
        refuse(args, ["reference", "event", "adjust"], "needs --risk-ratio or --odds-ratio")
    elif not args.reference or not (args.event or args.matched):
        raise ValueError("a ratio needs --reference, a row's label, and --event, a column's")
    check_sensitivity(args)


def check_sensitivity(args: Namespace) -> None:
    """Refuse the options of a sensitivity analysis that is not asked for."""
    if args.sensitivity is None:
        refuse(args, ["error_rates", "compare_with"], "needs --sensitivity")


def work_out(args: Namespace, table: "Correction") -> "list[Further]":
    """The figures that the options ask for."""
    further: list[Further] = []
    followed: Estimate = table
    if args.percent:
        further.append(followed := table.proportions(args.percent))
    for wanted, ratio in ((args.odds_ratio, table.odds_ratio), (args.risk_ratio, table.risk_ratio)):
        if wanted:
            reference = _categories(args.reference, table.rows.names)
            event = _categories(args.event or ["matched"], table.cols.names)
            further.append(followed := ratio(reference=reference, event=event, adjust=args.adjust))
    if args.cramers_v:
        further.append(table.cramers_v())
    if args.test:
        further.append(table.test())
    if args.sensitivity is not None:
        further.append(sensitivity(args, followed, args.sensitivity))
    return further


def _categories(typed: list[str], variables: Sequence[Hashable]) -> "Categories":
    """Labels, which name their variable if the first is written as COLUMN=LABEL."""
    for variable in variables:
        if typed[0].startswith(f"{variable}="):
            labels: list[Hashable] = [label.removeprefix(f"{variable}=") for label in typed]
            return {variable: labels}
    return [*typed]


def sensitivity(args: Namespace, followed: "Estimate", typed: Sequence[Hashable]) -> "Sensitivity":
    """The labels are typed in one run: one for each variable of the rows, and then the columns."""
    labels = list(typed)
    if followed.cols is not None:
        rows, cols = followed.rows.nlevels, followed.cols.nlevels
        if len(labels) != rows + cols:
            raise ValueError(
                f"--sensitivity needs {rows + cols} labels, one for each variable of the rows and "
                "then of the columns"
            )
        sides = labels[:rows], labels[rows:]
        labels = [side[0] if len(side) == 1 else tuple(side) for side in sides]
    options = {"rates": args.error_rates, "threshold": args.compare_with, "level": args.level}
    return followed.sensitivity(*labels, **options)
