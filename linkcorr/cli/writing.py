"""A command's output: the files that it writes, and what it prints."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from linkcorr.common import checks
from linkcorr.common.output import write_all
from linkcorr.files.exports import check_outputs, render
from linkcorr.files.review_sheet import is_review_sheet

if TYPE_CHECKING:
    from linkcorr.results.workbook import Further


def check(args: Namespace) -> None:
    """Refuse, before any work is done, an output that cannot or may not be written."""
    checks.confidence(args.level)
    inputs = [args.file, args.a, args.b, getattr(args, "review", None)]
    check_outputs(_outputs(args), inputs)
    _spare_review_sheets(args)


def deliver(args: Namespace, result: Any, summary: str, further: "Sequence[Further]" = ()) -> None:
    """Write the files that the options ask for, and print the summary."""
    os.environ["MPLBACKEND"] = "agg"
    files = {
        path: render(option, path, result, args.level, further)
        for option, path in _outputs(args).items()
    }
    _spare_review_sheets(args)
    write_all(files)
    show(summary)


def show(text: str) -> None:
    """Print, whatever characters the terminal lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def _outputs(args: Namespace) -> dict[str, Path]:
    paths = {
        "--out": args.out,
        "--out-blocks": getattr(args, "out_blocks", None),
        "--plot": args.plot,
    }
    return {option: path for option, path in paths.items() if path}


def _spare_review_sheets(args: Namespace) -> None:
    for option, path in _outputs(args).items():
        if is_review_sheet(path):
            raise ValueError(
                f"{option} {path} is a review sheet, which is never overwritten; "
                "choose another name"
            )
