"""A user's own estimators and true tables, from the files that ``reproduce`` is given."""

import runpy
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from linkcorr.common import checks
from linkcorr.common.text import printable
from linkcorr.files.count_table import read_count_table
from linkcorr.files.reader import Reader
from linkcorr.files.totals import Totals
from linkcorr.studies.methods import Method


def methods(words: Sequence[str]) -> dict[str, Method]:
    """Each is the name of an estimator, or FILE.py:FUNCTION, which takes the function's name."""
    found: dict[str, Method] = {}
    run_once = cache(_run)
    for word in words:
        file, _, name = word.rpartition(":")
        if word.endswith(".py"):
            raise ValueError(f"--methods needs the function too, as in {word}:my_estimator")
        if name in found:
            raise ValueError(f"--methods has two of the name {name!r}; rename one")
        found[name] = name
        if file:
            functions = run_once(Path(file).expanduser())
            found[name] = functions[checks.choice(f"the function of {file}", name, functions)]
    return found


def _run(file: Path) -> dict[str, Any]:
    """The functions of a file. Like a script, it can import the modules beside it."""
    if not file.is_file():
        raise ValueError(f"there is no file {file}")
    sys.path.append(str(file.resolve().parent))
    try:
        names = runpy.run_path(str(file))
    except (Exception, SystemExit) as error:
        raise ValueError(f"{file} fails with {type(error).__name__}: {error}") from None
    return {name: value for name, value in names.items() if callable(value)}


def tables(files: Sequence[Path]) -> dict[str, pd.DataFrame]:
    """The table of counts in each file, under the file's name. What was read is printed."""
    found = {}
    with Reader() as reader:
        for file in files:
            if file.stem in found:
                raise ValueError(f"--tables has two of the name {file.stem!r}; rename one")
            try:
                table = read_count_table(reader, file, Totals())
            except ValueError as error:
                if " --" not in str(error):
                    raise
                raise ValueError(
                    f"{error}. Those are options of linkcorr correct. For --tables, save the file "
                    "as UTF-8, with words as the labels of its rows and columns, and no totals"
                ) from None
            found[file.stem] = pd.DataFrame(table.to_numpy())
    for note in reader.notes:
        print(printable(note), file=sys.stderr)
    return found
