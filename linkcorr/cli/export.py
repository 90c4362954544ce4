"""``linkcorr export``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from linkcorr.cli import options

PURPOSE = "write linked data without ids, for analysis with any tool"

EXAMPLES = """examples:
  linkcorr export matches.linkcorr --a survey.csv --b register.csv \\
      --a-columns age sex education --b-columns cost job --cross age sex --out linked.dta
  linkcorr export pairs.csv --a cohort.csv --b deaths.csv \\
      --a-columns age smoker --b-columns died_on --keep a --out cohort.parquet

The file stacks several linked files, numbered in the column 'draw'. Analyse each by itself, and
pool the results. A note beside it says how."""

_DRAWS = 20


def add_arguments(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE", help=options.PAIRS_OR_SAVED)
    add = command.add_argument_group("the columns").add_argument
    for side in "ab":
        add(f"--{side}-columns", nargs="+", metavar="COLUMN", help=f"those of file {side}")
    add(
        "--cross",
        nargs="+",
        action="append",
        metavar="COLUMN",
        help="columns of one file whose interaction is to be analysed; repeat it for several",
    )
    options.add_rows_and_types(add)
    add = command.add_argument_group("writing").add_argument
    add("--out", type=Path, required=True, metavar="FILE", help="as .csv, .tsv, .parquet or .dta")
    add("--draws", type=int, help=f"the number of linked files (default: {_DRAWS})")
    add("--seed", type=int, help="for the random draws (default: 0)")
    add(
        "--weighted",
        action="store_true",
        help="in place of draws, each plausible pair with its weight: for point estimates only",
    )
    options.add_survey(command)
    options.add_matches(command, "the matches")
    options.add_files(command, required=True)


def run(args: Namespace) -> None:
    import pandas as pd

    from linkcorr.cli import linking, writing
    from linkcorr.cli.messages import advice_with_flags
    from linkcorr.common.output import write_all
    from linkcorr.files.analysts_note import analysts_note
    from linkcorr.files.data_sets import WRITERS

    draws = _number_of_draws(args)
    note = Path(f"{args.out}.txt")
    endings = {"--out": list(WRITERS), "the note": [note.suffix]}
    writing.check_files(args, {"--out": args.out, "the note": note}, endings)

    columns = linking.listed_columns(args)
    linked, notes = linking.linked_data(args, lambda *_: columns, args.cross or ())
    types = {column.heading: column.typed for column in columns}
    if draws is None:
        frame = linked.to_frame()
    elif "draw" in linked.columns:
        raise ValueError("the export numbers its draws in a column 'draw', so rename yours")
    else:
        files = linked.draws(draws, rng=args.seed or 0)
        frame = pd.concat(files, keys=range(1, draws + 1), names=["draw"]).reset_index("draw")
        frame = frame.reset_index(drop=True)

    summary = advice_with_flags(linked.summary())
    text = analysts_note(
        args.out, list(frame), types, draws=draws, crossed=args.cross or (), origin=summary
    )
    content = WRITERS[args.out.suffix.lower()](frame, types)
    write_all({args.out: content, note: text.encode()})

    what = "weighted rows" if draws is None else f"rows in {draws} draws"
    wrote = f"Wrote {len(frame):,} {what} to {args.out}, and how to use them to {note}."
    writing.show("\n".join([summary, *notes, wrote]))


def _number_of_draws(args: Namespace) -> int | None:
    """None for the weighted rows."""
    from linkcorr.common import checks, limits

    if args.weighted:
        options.refuse(args, ["draws", "seed"], "cannot go with --weighted, which draws nothing")
        return None
    if args.seed is not None and args.seed < 0:
        raise ValueError(f"--seed must be 0 or more, not {args.seed}")
    number = _DRAWS if args.draws is None else args.draws
    return checks.whole("--draws", number, 2, limits.FILES_DRAWN)
