"""``linkcorr reproduce``."""

import argparse
import os
from argparse import Namespace
from pathlib import Path

from linkcorr.cli import notebooks
from linkcorr.reproduction.parameters import literal

PURPOSE = "recompute the published tables and figures"

EXAMPLES = """examples:
  linkcorr reproduce
  linkcorr reproduce thesis_study -p n_sim 500 -p q "[0.9, 0.5]"
  linkcorr reproduce --sweep n 100 300 1000 --sweep n_cat1 3 5 -p n_sim 1000 --out grid
  linkcorr reproduce --sweep q 0.9 0.7 --methods E3 mine.py:half_way --tables counts.csv

notebooks: thesis_examples, thesis_study, neighbour_model and adaptive run by default;
tutorial (needs recordlinkage) and validation (needs R) run by name.

A sweep runs thesis_study (the default), adaptive or neighbour_model at every combination of the
values, into sweep.csv and sweep.png. What --out holds already is not run again, so a sweep can be
resumed, or extended with more values, methods and tables."""


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("notebooks", nargs="*", metavar="NOTEBOOK")
    notebooks.add_options(command, "reports for the plain run, else a new folder under runs")
    command.add_argument(
        "--sweep",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="run a study at each of these values of a parameter; repeat it for a grid",
    )
    command.add_argument(
        "--methods",
        nargs="+",
        metavar="METHOD",
        help="a sweep's estimators: by name, or your own f(table, q) as FILE.py:FUNCTION",
    )
    command.add_argument(
        "--tables",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="a sweep's true tables, each a file of counts with labels",
    )


def run(args: Namespace) -> None:
    if args.sweep:
        _sweep(args)
    elif args.methods or args.tables:
        raise ValueError("--methods and --tables are for a sweep; add one, as in --sweep q 0.9 0.7")
    else:
        _report(args)


def _report(args: Namespace) -> None:
    from linkcorr.reproduction.runner import reproduce

    print(f"The report is {reproduce(args.notebooks, notebooks.parameters(args), args.out)}")


def _sweep(args: Namespace) -> None:
    os.environ["MPLBACKEND"] = "agg"

    from linkcorr.reproduction.sweep import complete
    from linkcorr.reproduction.sweep_grid import Grid

    if len(args.notebooks) > 1:
        raise ValueError(f"--sweep takes one notebook, not {len(args.notebooks)}")
    name = Path(args.notebooks[0]).stem if args.notebooks else "thesis_study"
    print(complete(Grid.of(name, _swept(args), _fixed(args)), args.out))


def _fixed(args: Namespace) -> dict[str, object]:
    """What -p, --methods and --tables set."""
    fixed = notebooks.parameters(args)
    for name in ("methods", "tables"):
        if given := getattr(args, name):
            from linkcorr.cli import own_study

            if name in fixed:
                raise ValueError(f"give --{name} or -p {name}, and not both")
            fixed[name] = own_study.methods(given) if name == "methods" else own_study.tables(given)
    return fixed


def _swept(args: Namespace) -> dict[str, list[object]]:
    """The values of each --sweep, given one by one or as one list."""
    swept: dict[str, list[object]] = {}
    for name, *texts in args.sweep:
        if name in swept:
            raise ValueError(f"--sweep {name} is given twice; give all its values at once")
        values = [literal(text) for text in texts]
        if len(values) == 1 and isinstance(values[0], list | tuple):
            values = list(values[0])
        swept[name] = values
    return swept
