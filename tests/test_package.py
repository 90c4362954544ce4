import ast
import subprocess
import sys
from pathlib import Path

import pytest

import linkcorr

ROOT = Path(linkcorr.__file__).parents[1]


def imported(path):
    """The modules that a file imports, wherever in the file."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{name.name}" for name in node.names)
        elif isinstance(node, ast.Import):
            yield from (name.name for name in node.names)


def test_one_module_imports_rpy2():
    files = [*ROOT.glob("linkcorr/**/*.py"), *ROOT.glob("r_compat/*.py")]
    assert [x.name for x in files if any(m.startswith("rpy2") for m in imported(x))] == [
        "session.py"
    ]


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import linkcorr.cli; linkcorr.cli.parser()", {"numpy", "pandas", "scipy"}),
        ("from linkcorr import *", {"matplotlib", "papermill", "rpy2", "duckdb"}),
    ],
)
def test_nothing_heavy_is_loaded_before_it_is_needed(code, unwanted):
    arguments = [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"]
    assert not unwanted & set(subprocess.check_output(arguments, text=True).split())
