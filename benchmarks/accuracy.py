"""Measure accuracy and coverage, and write the tables of docs/accuracy.md.

A part is a module of this folder whose function ``measure`` takes the page and writes its
tables there. Those that score labelled linkages also take their folder.
"""

import argparse
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from benchmarks.pages import DOCS

ON_LINKAGES = ("linkages", "models", "reviews")
PARTS = (
    *ON_LINKAGES,
    *("designs", "publication", "bare_tables", "error_rates"),
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the parts that the command line names, or all of them."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="labelled linkages to score")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    parser.add_argument("--page", type=Path, default=DOCS / "accuracy.md", help="page to write in")
    options = parser.parse_args(arguments)
    if options.folder is not None and not options.folder.is_dir():
        parser.error(f"{options.folder} is not a folder")
    if not options.page.is_file():
        parser.error(f"there is no page {options.page}")

    for name in options.only:
        part = import_module(f"benchmarks.{name}")
        if name in ON_LINKAGES:
            part.measure(options.page, options.folder)
        else:
            part.measure(options.page)


if __name__ == "__main__":
    main()
