"""``linkcorr validate``."""

import argparse
from argparse import Namespace
from pathlib import Path

from linkcorr.cli import notebooks

PURPOSE = "compare linkcorr with the thesis's R code"

EXAMPLES = """example:
  linkcorr validate --r-repo master_thesis

It needs R, gtools, rpy2 and your own clone of github.com/sjarai/master_thesis."""


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("--r-repo", metavar="DIR", help="the clone (default: $LINKCORR_R_REPO)")
    notebooks.add_options(command, "reports/validation, or with -p a new folder under runs")


def run(args: Namespace) -> None:
    from linkcorr.reproduction.runner import reproduce
    from r_compat.original import VARIABLE, Original, find

    file = find(args.r_repo)
    print(f"Comparing with {Original(file).stamp}", flush=True)
    out = args.out or (None if args.parameter else Path("reports", "validation"))
    settings = {VARIABLE: str(file), "PYTHONWARNINGS": "ignore:This is a Functions.R"}
    report = reproduce(["validation"], notebooks.parameters(args), out, settings)
    print(f"linkcorr agrees with R, or is right where they differ. The report is {report}")
