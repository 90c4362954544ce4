"""What the commands that run notebooks share."""

import argparse
from argparse import Namespace
from pathlib import Path
from typing import Any

from linkcorr.reproduction.parameters import literal


def add_options(command: argparse.ArgumentParser, default: str) -> None:
    """Add -p, and --out with its ``default`` in words."""
    command.add_argument(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter of the notebooks that declare it",
    )
    command.add_argument(
        "--out", type=Path, metavar="DIR", help=f"where to write (default: {default})"
    )


def parameters(args: Namespace) -> dict[str, Any]:
    """What -p has set."""
    values: dict[str, Any] = {}
    for name, text in args.parameter:
        if values.setdefault(name, literal(text)) != literal(text):
            raise ValueError(f"-p {name} is given twice, with different values; give it once")
    return values
