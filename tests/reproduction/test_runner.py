import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from linkcorr.reproduction import catalogue, folder, kernels

NAME = "thesis_examples"
QUICK = f"reproduce {NAME}"


def contents(place):
    return {path: path.read_bytes() for path in Path(place).rglob("*") if path.is_file()}


@pytest.fixture
def edit_notebook(tmp_path, monkeypatch):
    """Leave the runner one notebook, a copy of thesis_examples, to edit."""
    copy = shutil.copytree(catalogue.FOLDER, tmp_path / "notebooks")
    monkeypatch.setattr(catalogue, "FOLDER", copy)
    monkeypatch.setattr(catalogue, "NOTEBOOKS", {NAME: catalogue.NOTEBOOKS[NAME]})
    path = copy / f"{NAME}.ipynb"

    def edit(old, new):
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return edit


def test_the_plain_run_reproduces_everything(command):
    Path("reports").mkdir()
    Path("reports/mine.txt").write_text("mine")
    assert command("reproduce")[0] == 0
    report = Path("reports/README.md").read_text()
    assert "NOT" not in report
    assert "of 36 cells, 30 within Monte Carlo error, 6 within a factor of 1.5" in report
    assert "| all four | 300 | 187 | 17 | 0 |" in report
    assert "| FNR | fellegi_sunter, usual EM |" in report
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
        "reproduce -p n_sim 20 -p n_tab 1 -p repetitions 10 -p formulas corrected -p exact True",
        *("-p", "q", "[0.9, 0.5]"),
    )
    report = Path(out.removeprefix("The report is ").strip())
    assert status == 0
    assert report.parts[0] == "runs"
    assert not Path("reports").exists()
    assert not re.search(r"(?i)printed|verdict|reproduced", report.read_text())
    assert not re.search(r"(?m)^(#+ |\*|!\[).*(Table|Figure) [A-Z\d]", report.read_text())
    assert "nan" not in report.read_text().split()
    results = pd.read_csv(report.with_name("thesis_study.csv"))
    assert set(results.q) == {0.9, 0.5}
    assert results["mean"].equals(results.mean_corrected)
    assert results["mean"].equals(results.mean_exact)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed = 12345", "seed = 3 * 7", "is saved with `seed = 21`"),
        ("seed=seed", "seed=21", "changes the design in a later cell"),
    ],
)
def test_an_edited_notebook_leaves_the_published_report_alone(
    command, edit_notebook, old, new, message
):
    folder.publish(Path("reports"), {"README.md": b"published"})
    before = contents("reports")
    edit_notebook(old, new)
    status, out, err = command("reproduce")
    assert (status, contents("reports")) == (0, before)
    assert out.startswith("The report is runs")
    assert f"{NAME}.ipynb {message}. This run is therefore an experiment" in err


def test_changes_are_measured_from_the_published_design(edit_notebook):
    edit_notebook("seed = 12345", "seed = [n // x for x in [300]][0]")
    assert catalogue.NOTEBOOKS[NAME].changes({"n": 300.0}) == {"seed": 1}
    assert catalogue.NOTEBOOKS[NAME].changes({"seed": 12345}) == {}
    edit_notebook("seed = [n", "seed = [unknown")
    with pytest.raises(ValueError, match=r"the parameters cell of .* fails: name 'unknown'"):
        catalogue.NOTEBOOKS[NAME].changes({})


def test_the_same_design_in_other_words_is_no_change():
    study = catalogue.NOTEBOOKS["thesis_study"]
    assert study.changes({"window": 19, "replicate_seeds": list(range(1, 10))}) == {}
    assert study.changes({"exact": True, "n": 300}) == {"exact": True}


def test_a_folder_of_the_first_release_is_still_recognised(tmp_path):
    """Its list has one name a line, with forward slashes, as written by commit 5c7ea8e."""
    (tmp_path / ".linkcorr-files").write_text("README.md\nadaptive.ipynb\nfigures/figure_1.png\n")
    (tmp_path / "figures").mkdir()
    for name in ("README.md", "adaptive.ipynb", "figures/figure_1.png"):
        (tmp_path / name).write_text("old")
    folder.publish(tmp_path, {"README.md": b"new", "figures/figure_1.png": b"new", "a.csv": b""})
    assert (tmp_path / "figures/figure_1.png").read_text() == "new"
    assert (tmp_path / "adaptive.ipynb").read_text() == "old"
    listed = (tmp_path / ".linkcorr-files").read_text()
    assert listed == "README.md\na.csv\nadaptive.ipynb\nfigures/figure_1.png\n"


def test_the_tutorial_with_another_key_and_seed(command):
    assert command("reproduce tutorial -p key date_of_birth -p seed 1 --out lesson")[0] == 0
    page = Path("lesson/README.md").read_text()
    assert "5,107 candidate pairs" in page  # so many agree on the date of birth
    assert "The probabilities come from the pairs alone" in page
    usual, corrected = map(float, re.findall(r": ([\d.]+)% in a wrong cell", page))
    assert corrected < usual


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p nsim 5", "Did you mean 'n_sim'"),
        ("-p n_sim many", "n_sim must be one finite number"),
        ("-p q [90]", "q is a probability"),
        ("-p scenarios [5]", "scenarios must be at most 4"),
        ("-p formulas right", "formulas must be one of"),
        ("-p exact yes", "exact must be True or False"),
        ("-p n 50 -p n 60", "-p n is given twice"),
        ("-p out x", "no notebook in this run has a parameter 'out'"),
        ("thesis_examples -p repetitions 5", "no notebook in this run"),
        ("thesis", "a notebook must be one of"),
    ],
)
def test_a_bad_parameter_fails_before_anything_runs(command, monkeypatch, arguments, message):
    monkeypatch.delattr(kernels, "execute_all")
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


def test_a_kernel_that_dies_is_an_error_with_a_message(command, edit_notebook):
    edit_notebook("from linkcorr.reproduction import example", "import os; os._exit(1)  # ")
    status, _, err = command(f"{QUICK} --out out")
    assert (status, err) == (1, f"linkcorr: error: {NAME} failed: Kernel died\n")


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_report_whole_and_no_kernel(tmp_path, interruption):
    """It is stopped at its progress bar, which must also get through where the output is ASCII."""
    folder.publish(tmp_path / "out", {"README.md": b"earlier"})
    before = contents(tmp_path / "out")
    (tmp_path / "temporary").mkdir()
    startup = tmp_path / "ipython/profile_default/startup"
    startup.mkdir(parents=True)
    (startup / "no_wait.py").write_text("import linkcorr.studies.tasks as t; t.QUIET_SECONDS = 0")
    environment = os.environ | {
        "PYTHONIOENCODING": "ascii",
        "IPYTHONDIR": str(tmp_path / "ipython"),
        "TMPDIR": str(tmp_path / "temporary"),
    }
    arguments = "-m linkcorr reproduce thesis_study -p n_sim 5000000 --out out"
    with subprocess.Popen(
        [sys.executable, *arguments.split()],
        cwd=tmp_path,
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            bar = next(line for line in run.stderr if "%|" in line)
            started = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.send_signal(interruption)
        rest = run.communicate(timeout=60)[1]
    assert bar.startswith("simulation study:")
    assert rest.endswith("linkcorr: interrupted\n")
    assert "Traceback" not in rest
    assert (run.returncode, contents(tmp_path / "out")) == (130, before)
    assert started
    assert not any(process.is_running() for process in started)
    assert not list((tmp_path / "temporary").iterdir())


@pytest.mark.parametrize("notebook", catalogue.NOTEBOOKS.values(), ids=lambda x: x.name)
def test_notebooks_are_stored_thin_and_without_outputs(notebook):
    code = [x for x in json.loads(notebook.path.read_text())["cells"] if x["cell_type"] == "code"]
    assert not any(cell["outputs"] or "def " in "".join(cell["source"]) for cell in code)
    assert notebook.changes({}) == {}
    rest = "".join("".join(cell["source"]) for cell in code[1:])
    assert all(re.search(rf"\b{name}\b", rest) for name in notebook.saved_parameters())
