"""The options that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Hashable, Sequence
from pathlib import Path

FORMATS = "CSV, TSV, xlsx, Parquet, Stata, SPSS or SAS"
PAIRS_OR_SAVED = f"the pairs, as {FORMATS}; or saved matches"

FOR_LINKERS_OUTPUT = (
    *("pair_ids", "row_numbers", "score", "lower_is_better", "threshold"),
    *("no_score", "flag", "many", "comparisons", "a_name", "source_column", "cluster_column"),
)
FOR_PAIRS = ("a_id", "b_id", *FOR_LINKERS_OUTPUT)

FOR_MATCHES = ("matched", "recall", "recall_by", "complete", "reweight_by")

SELECTIONS = ("all", "single", "random", "best", "one_to_one")


def add_files(command: ArgumentParser, *, required: bool = False) -> None:
    """What a linker's output holds, the two files that it links, and how all were saved."""
    group = command.add_argument_group("when FILE lists a linker's pairs or clusters")
    add = group.add_argument
    for side in "ab":
        add(
            f"--{side}",
            type=Path,
            required=required,
            metavar="FILE",
            help=f"file {side}, with all its records",
        )
        add(
            f"--{side}-id",
            metavar="COLUMN",
            help=f"the ids of file {side} (default: named as in FILE, or id, or the first column)",
        )
    add(
        "--pair-ids",
        nargs=2,
        metavar="COLUMN",
        help="the ids in FILE, of a and then of b (default: by their names, or the first two)",
    )
    add(
        "--row-numbers",
        action=BooleanOptionalAction,
        help="whether those are row numbers from 1 (default: only from reclin2 and fastLink)",
    )
    add_score = group.add_mutually_exclusive_group().add_argument
    add_score("--score", metavar="COLUMN", help="the scores (default: score, or a known linker's)")
    add_score("--no-score", action="store_true", help="no column holds a score")
    add("--lower-is-better", action="store_true", help="the score is a distance or a rank")
    add(
        "--threshold",
        type=float,
        metavar="SCORE",
        help="leave out the pairs with a worse score; for match_weight, a match probability",
    )
    flags = group.add_mutually_exclusive_group()
    flags.add_argument(
        "--flag",
        metavar="COLUMN",
        help="says which pairs the linker accepted (default: by its name)",
    )
    flags.add_argument(
        "--no-flag", action="store_true", help="no column says so, in pairs or in a list of links"
    )
    add(
        "--many",
        choices=["a", "b"],
        help="a file whose records may have several matches, as a person has hospital episodes",
    )
    add(
        "--comparisons",
        nargs="*",
        metavar="COLUMN",
        help="how far each pair agrees on a field (default: a known linker's)",
    )
    add("--a-name", metavar="NAME", help="what Splink's predictions, or clusters, call file a")
    add("--source-column", metavar="COLUMN", help="the column with that name, less _l and _r")
    add("--cluster-column", metavar="COLUMN", help="numbers the clusters (default: by its name)")

    add = command.add_argument_group("reading").add_argument
    add("--encoding", default="utf-8", help="of text files (default: utf-8)")
    add("--separator", metavar="CHAR", help="of text files (default: tab, ;, | or a comma)")
    add("--sheet", metavar="NAME", help="of a workbook that has several")
    add("--na", nargs="+", metavar="LABEL", help="labels that mean a missing value, such as NA")
    add(
        "--exact-labels",
        action="store_true",
        help="every label is a category as typed, even north beside North, or 1 beside 1.0",
    )


def add_review(add: Callable[..., object]) -> None:
    """Sheets that have been filled in."""
    add_sheets(add, "--review", "filled in, from linkcorr review or the screen; or Splink's labels")


def add_sheets(add: Callable[..., object], flag: str, meaning: str) -> None:
    """An option that takes review sheets, after one flag or after several."""
    add(flag, type=Path, nargs="+", action="extend", metavar="SHEET", help=meaning)


def add_survey(command: ArgumentParser) -> None:
    """How one of the files was sampled."""
    add = command.add_argument_group("a survey's design").add_argument
    add(
        "--weights",
        metavar="COLUMN",
        help="survey weights: the people that a record stands for. It is still one observation",
    )
    add("--strata", metavar="COLUMN", help="the strata of the sample")
    add("--clusters", metavar="COLUMN", help="its primary sampling units")
    add("--sampled", choices=["a", "b"], help="the file that is the sample, if both have those")


def add_matches(command: ArgumentParser, title: str) -> None:
    """How to calibrate, and what is known of the matches that were missed."""
    add = command.add_argument_group(title).add_argument
    add_review(add)
    add(
        "--recall",
        nargs="+",
        metavar="SHARE",
        help="the share of the true matches that is among the pairs; by group, LABEL=SHARE ...",
    )
    add("--recall-by", metavar="COLUMN", help="the column with those groups")
    add(
        "--complete",
        choices=["a", "b"],
        help="a file of which every record has a match; the result is reweighted to all of it",
    )
    add("--reweight-by", nargs="+", metavar="COLUMN", help="further columns of that file for this")


def add_rows_and_types(add: Callable[..., object]) -> None:
    """Which rows a linked data set has, and how its columns are read."""
    add(
        "--keep",
        choices=["a", "b"],
        help="a file whose unmatched records are kept too, with a column 'matched'",
    )
    add("--categories", nargs="+", metavar="COLUMN", help="columns to read as text, as typed")
    add(
        "--date-format",
        metavar="FORMAT",
        help="of dates that are not written as 2024-12-31, such as %%d/%%m/%%Y",
    )


def add_writing(command: ArgumentParser, out: str) -> Callable[..., object]:
    """A result's files, of which ``out`` describes the main one. More can be added to the group."""
    add = command.add_argument_group("writing").add_argument
    add("--level", type=float, default=0.95, help="of the intervals (default: 0.95)")
    add("--out", type=Path, metavar="FILE", help=out)
    add("--plot", type=Path, metavar="FILE", help="a figure, as .png, .pdf or .svg")
    return add


def given(args: Namespace, options: Sequence[str]) -> list[str]:
    """The flags of those options that were given."""
    values = {option: getattr(args, option, None) for option in options}
    present = [
        option for option, value in values.items() if value is not None and value is not False
    ]
    return [f"--{option.replace('_', '-')}" for option in present]


def refuse(args: Namespace, options: Sequence[str], reason: str) -> None:
    """An option that would be ignored is an error."""
    if flags := given(args, options):
        raise ValueError(f"{flags[0]} {reason}")


def named(*columns: Hashable | None) -> list[str]:
    """The columns that options name, less the options that were not given."""
    return [str(name) for name in columns if name]
