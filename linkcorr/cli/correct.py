"""``linkcorr correct``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from linkcorr.cli import figures, options

PURPOSE = "correct a table for linkage errors, with intervals"

EXAMPLES = """examples:
  a linker's pairs       linkcorr correct pairs.csv --a survey.csv --b register.csv \\
                             --rows sex education --cols job --weights w --percent row \\
                             --review sheet.xlsx --out table.xlsx
  a cohort and deaths    linkcorr correct pairs.csv --a cohort.csv --b deaths.csv \\
                             --rows age smoker --matched --risk-ratio --reference no --adjust age
  saved matches          linkcorr correct matches.linkcorr --a survey.csv --b register.csv \\
                             --rows education --cols job
  a table of counts      linkcorr correct table.csv --q 0.9
  one row for each link  linkcorr correct links.csv --rows state --cols band --audit 186/200
  a q for each block     linkcorr correct links.csv --rows state --cols band \\
                             --blocks region --q-column q --out cells.csv"""


def add_arguments(command: ArgumentParser) -> None:
    command.usage = "%(prog)s FILE [options]"
    command.add_argument(
        "file", type=Path, metavar="FILE", help=f"{options.FORMATS}; or saved matches"
    )
    _add_table(command)
    options.add_survey(command)
    figures.add_arguments(command)
    options.add_files(command)
    options.add_matches(command, "for pairs: the table of the true matches")
    _add_links(command)
    _add_counts(command)
    out = "all the results, as .xlsx or .json; or cells and percentages, as .csv or .tsv"
    add = options.add_writing(command, out)
    add("--out-blocks", type=Path, metavar="FILE", help="each block's cells, as .csv or .tsv")


def _add_table(command: ArgumentParser) -> None:
    add = command.add_argument_group("the table").add_argument
    add("--rows", nargs="+", metavar="COLUMN", help="the row variables; for pairs, of file a")
    add("--cols", nargs="+", metavar="COLUMN", help="the column variables; for pairs, of file b")
    add(
        "--matched",
        action="store_true",
        help="for pairs, in place of --cols or --rows: whether a record has a match at all",
    )
    add(
        "--blocks",
        "--block",
        nargs="+",
        metavar="COLUMN",
        help="gives a table for each block too; without pairs, wrong links must stay in theirs",
    )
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


def _add_links(command: ArgumentParser) -> None:
    group = command.add_argument_group("a table of links that are correct with probability q")
    add = group.add_mutually_exclusive_group().add_argument
    add("--q", metavar="NUMBER", help="such as 0.9")
    add("--audit", metavar="CORRECT/CHECKED", help="a clerical review, such as 186/200")
    add("--q-column", metavar="COLUMN", help="a column with the q of each of the --blocks")
    add = group.add_argument
    add(
        "--select",
        choices=options.SELECTIONS,
        help="for pairs: the table of these links, not of the true matches. Any other option of "
        "this group implies --select all",
    )
    add("--seed", type=int, help="for random choices among pairs (default: 0)")
    add("--no-kappa", action="store_true", help="take wrong links to be unrelated to the variables")
    add("--method", help="adaptive (default), Qinv, Q, E3, ...")
    add("--rake", action="store_true", help="scale a thesis estimate to the observed margins")


def _add_counts(command: ArgumentParser) -> None:
    group = command.add_argument_group("when FILE holds links or counts")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--count",
        metavar="COLUMN",
        help="how many links each row stands for, in a list of cells. Never survey weights: "
        "as counts they make the intervals far too narrow",
    )
    add("--no-count", action="store_true", help="each row is one link, whatever its columns")
    add("--wide", action="store_true", help="the first row and column are labels, even if numbers")
    add = group.add_argument
    add("--drop", nargs="+", metavar="LABEL", help="lines to leave out, such as subtotals")
    add("--keep", nargs="+", metavar="LABEL", help="categories that only look like totals")
    add("--no-totals", action="store_true", help="keep every line that is not dropped")


def run(args: Namespace) -> None:
    from linkcorr.cli import from_counts, from_pairs, writing
    from linkcorr.linkage.archive import is_saved

    writing.check(args)
    figures.check(args)
    source = from_pairs if args.a or args.b or is_saved(args.file) else from_counts
    result = source.corrected_table(args)
    writing.deliver_estimate(args, result, figures.work_out(args, result))
