import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from linkcorr.reproduction import catalogue

QUICK = "reproduce thesis_examples"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture
def edit_notebook(tmp_path, monkeypatch):
    """Have the runner use an edited copy of thesis_examples."""
    folder = shutil.copytree(catalogue.FOLDER, tmp_path / "notebooks")
    monkeypatch.setattr(catalogue, "FOLDER", folder)
    path = folder / "thesis_examples.ipynb"
    return lambda old, new: path.write_text(path.read_text().replace(old, new))


def test_the_plain_run_reproduces_everything(command):
    Path("reports").mkdir()
    Path("reports/mine.txt").write_text("mine")
    assert command("reproduce")[0] == 0
    report = Path("reports/README.md").read_text()
    assert "NOT" not in report
    assert "28 of 36 cells reproduced" in report
    figures = re.findall(r"\((figures/.*png)\)", report)
    assert {f"figures/figure_{x}.png" for x in (1, 2, 3, 4, 5, "E6", "E7")} <= set(figures)
    assert all(Path("reports", figure).stat().st_size > 10_000 for figure in figures)
    for name in ("thesis_study", "thesis_examples", "neighbour_table2"):
        theirs = pd.read_csv(Path(catalogue.__file__).with_name("published") / f"{name}.csv")
        assert set(theirs) <= set(pd.read_csv(f"reports/{name}.csv"))
    assert Path("reports/mine.txt").read_text() == "mine"
    assert not any(
        re.search(rb"/tmp/|site-packages", x)
        for k, x in contents("reports").items()
        if k.suffix == ".md"
    )


def test_an_experiment_goes_to_runs_and_is_not_compared_with_print(command):
    status, out, _ = command(
        "reproduce -p n_sim 20 -p n_tab 1 -p repetitions 10 -p q", "[0.9, 0.5]"
    )
    report = Path(out.removeprefix("The report is ").strip())
    assert status == 0
    assert report.parts[0] == "runs"
    assert not Path("reports").exists()
    assert not re.search(r"(?i)printed|verdict|reproduced", report.read_text())
    assert set(pd.read_csv(report.with_name("thesis_study.csv")).q) == {0.9, 0.5}


def test_the_tutorial(command):
    assert command("reproduce tutorial --out lesson")[0] == 0
    assert "| state x state | 9.0 | 1." in Path("lesson/README.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p nsim 5", "Did you mean 'n_sim'"),
        ("-p n_sim many", "n_sim must be one finite number"),
        ("-p q [90]", "q is a probability"),
        ("-p scenarios [5]", "scenarios must be at most 4"),
        ("-p out x", "no notebook in this run has a parameter 'out'"),
        ("thesis_examples -p repetitions 5", "no notebook in this run"),
        ("thesis", "a notebook must be one of"),
    ],
)
def test_a_bad_parameter_fails_before_anything_runs(command, monkeypatch, arguments, message):
    monkeypatch.delattr(subprocess, "Popen")
    status, _, err = command(f"reproduce {arguments}")
    assert (status, contents(".")) == (1, {})
    assert message in err


def test_a_file_that_is_not_ours_is_not_replaced(command):
    Path("README.md").write_text("mine")
    assert "was not written by linkcorr" in command(f"{QUICK} --out .")[2]
    assert contents(".") == {Path("README.md"): b"mine"}


def test_the_named_kernel_is_ignored_and_a_failure_leaves_the_report_whole(command, edit_notebook):
    edit_notebook('"name": "python3"', '"name": "no-such-kernel"')
    assert command(f"{QUICK} --out out")[0] == 0
    before = contents("out")
    edit_notebook("checks.quoted(examples)", "1 / 0")
    status, _, err = command(f"{QUICK} --out out -p seed 1")
    assert (status, err) == (1, "linkcorr: error: thesis_examples failed: division by zero\n")
    assert contents("out") == before


def test_an_interrupted_run_leaves_the_report_whole(command):
    command(f"{QUICK} --out out")
    before = contents("out")
    arguments = "-m linkcorr reproduce thesis_examples thesis_study -p n_sim 5000000 --out out"
    with subprocess.Popen(
        [sys.executable, *arguments.split()], stderr=subprocess.PIPE, text=True
    ) as run:
        while "thesis_examples: done" not in run.stderr.readline() and run.poll() is None:
            time.sleep(0.01)
        run.send_signal(signal.SIGTERM)
        assert "interrupted" in run.communicate(timeout=30)[1]
    assert (run.returncode, contents("out")) == (130, before)


@pytest.mark.parametrize("notebook", catalogue.NOTEBOOKS.values(), ids=lambda x: x.name)
def test_notebooks_are_stored_thin_and_without_outputs(notebook):
    code = [x for x in json.loads(notebook.path.read_text())["cells"] if x["cell_type"] == "code"]
    assert not any(cell["outputs"] or "def " in "".join(cell["source"]) for cell in code)
    assert notebook.is_unchanged_by(notebook.defaults)
