"""What the commands that run notebooks share."""

import argparse
import ast
from argparse import Namespace
from pathlib import Path
from typing import Any


def add_options(command: argparse.ArgumentParser, default: str) -> None:
    add = command.add_argument
    add(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a parameter of the notebooks that declare it",
    )
    add("--out", type=Path, metavar="DIR", help=f"where to write (default: {default})")


def parameters(args: Namespace) -> dict[str, Any]:
    def literal(text: str) -> Any:
        try:
            return ast.literal_eval(text)
        except (ValueError, SyntaxError):
            return text

    return {name: literal(text) for name, text in args.parameter}
