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
    from r_compat.original import Original, find

    parameters = notebooks.parameters(args)
    published_out = None if parameters else Path("reports", "validation")
    file = parameters["r_repo"] = find(args.r_repo or parameters.get("r_repo"))
    print(f"Comparing with {Original(file).stamp}", flush=True)
    report = reproduce(["validation"], parameters, args.out, published_out=published_out)
    print(f"linkcorr agrees with R, or is right where they differ. The report is {report}")
