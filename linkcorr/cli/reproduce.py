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

notebooks: thesis_examples, thesis_study, neighbour_model and adaptive run by default;
tutorial (needs recordlinkage) and validation (needs R) run by name.

A sweep runs thesis_study (the default), adaptive or neighbour_model at every combination of the
values, into sweep.csv and sweep.png. If it is interrupted, the same --out runs the rest."""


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


def run(args: Namespace) -> None:
    if args.sweep:
        _sweep(args)
    else:
        _report(args)


def _report(args: Namespace) -> None:
    from linkcorr.reproduction.runner import reproduce

    print(f"The report is {reproduce(args.notebooks, notebooks.parameters(args), args.out)}")


def _sweep(args: Namespace) -> None:
    # The designs share the cores; threads within each would only get in one another's way.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    os.environ["MPLBACKEND"] = "agg"

    from linkcorr.reproduction.sweep import CSV, FIGURE, run_sweep
    from linkcorr.reproduction.sweep_grid import Grid

    if len(args.notebooks) > 1:
        raise ValueError(f"--sweep takes one notebook, not {len(args.notebooks)}")
    name = Path(args.notebooks[0]).stem if args.notebooks else "thesis_study"
    out = run_sweep(Grid(name, _swept(args), notebooks.parameters(args)), args.out)
    print(f"The results are {out / CSV} and {out / FIGURE}")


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
