import ast
import os
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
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


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions count, and so do those that are only for the type checker."""
    graph = grimp.build_graph("linkcorr", "r_compat", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    TopologicalSorter(imports).prepare()  # raises a CycleError that lists the circle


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


USERS_SCRIPT = """
import linkcorr as lc

lc.corect(1, nonsense=2).tabel
lc.correct([[3, 1], [1, 3]], 0.9, nonsense=2).tabel
matches = lc.Pairs(*lc.example_files(), None).calibrate()
reveal_type(matches.quality().precision)
reveal_type(matches.correct("age", lc.MATCHED))
reveal_type(lc.__version__)
"""


def test_a_type_checker_sees_a_users_mistakes_and_the_real_types(tmp_path):
    """On PYTHONPATH, mypy takes linkcorr for an installed package, which needs its py.typed."""
    (tmp_path / "script.py").write_text(USERS_SCRIPT)
    arguments = [sys.executable, "-m", "mypy", "script.py"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    said = subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True, text=True)
    for mistake in ('no attribute "corect"', 'argument "nonsense"', 'no attribute "tabel"'):
        assert mistake in said.stdout
    revealed = re.findall(r'Revealed type is "(?:[\w.]+\.)?(\w+)"', said.stdout)
    assert revealed == ["float", "Correction", "str"]
