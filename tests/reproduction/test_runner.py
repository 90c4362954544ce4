import inspect
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from linkcorr.reproduction import catalogue, document, folder, kernels
from linkcorr.reproduction.changes import Line, edits
from linkcorr.reproduction.parameters import literal
from linkcorr.reproduction.report import Report

NAME = "thesis_examples"
QUICK = f"reproduce {NAME}"
EDITED = f"{NAME}.ipynb has been edited, so this run is an experiment.\n"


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


def change_cells(change):
    """Edit the copy of the notebook as Jupyter would."""
    path = catalogue.NOTEBOOKS[NAME].path
    assert path.is_relative_to(Path.cwd())
    notebook = nbformat.read(path, as_version=4)
    change(notebook.cells)
    nbformat.write(notebook, path)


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

    assert "**thesis_examples** was given `n_tab = 1`." in report.read_text()
    assert "**neighbour_model** was given `repetitions = 10`." in report.read_text()
    files = (report.parent / ".linkcorr-files").read_text()
    assert files.count(".png") == 7
    assert not re.search(r"\d", files)
    assert not re.search(r"(?m)^\| (table|[EF]\.\d+) ", report.read_text())
    for file in report.parent.glob("*.csv"):
        assert not {"table", "part", "as_labelled"} & set(pd.read_csv(file))
        assert not re.search(r"[EF]\.\d", file.read_text())
    cells = pd.read_csv(report.with_name("thesis_examples.csv"))
    assert not cells.duplicated(["attributes", "q", "method", "row", "col"]).any()


def test_an_edited_notebook_leaves_the_published_report_alone(command, edit_notebook):
    folder.publish(Path("reports"), {"README.md": b"published"})
    before = contents("reports")
    edit_notebook('"n = 300 ', '"%matplotlib inline\\n", "n = 300 ')
    change_cells(lambda cells: cells.append(new_code_cell('report.text(f"mine, at {n}")')))
    status, out, err = command("reproduce")
    assert (status, contents("reports")) == (0, before)
    assert out.startswith("The report is runs")
    assert f"{NAME}.ipynb has been edited, so this run is an experiment" in err
    report = Path(out.removeprefix("The report is ").strip()).read_text()
    assert '```python\n%matplotlib inline\nreport.text(f"mine, at {n}")\n```' in report
    assert "mine, at 300" in report
    assert "Verdict" not in report

    for published in ("reports", "runs/../reports/"):
        assert "is for the published report" in command(f"reproduce --out {published}")[2]
    assert contents("reports") == before


@pytest.mark.parametrize(
    ("change", "written", "deleted"),
    [
        (lambda cells: cells.insert(2, new_code_cell("n = 2000")), ["n = 2000"], 0),
        (lambda cells: cells.append(new_markdown_cell("My note")), ["My note"], 0),
        (lambda cells: cells.pop(), [], 1),
        (lambda cells: cells.append(new_code_cell("\n")), [], 0),
        (lambda cells: cells[-1].outputs.append(new_output("stream", text="saved")), [], 0),
    ],
)
def test_an_edit_is_named_but_running_and_saving_is_none(
    command, edit_notebook, change, written, deleted
):
    change_cells(change)
    changes = catalogue.NOTEBOOKS[NAME].changes({})
    assert (list(changes.written), changes.deleted) == (written, deleted)


def test_a_notebook_cannot_save_into_the_published_report_by_itself():
    with pytest.raises(ValueError, match="only linkcorr reproduce writes to"):
        Report(str(catalogue.FOLDER / ".." / "reports"))


def test_a_cell_that_is_switched_off_is_an_edit(command, edit_notebook):
    change_cells(lambda cells: cells[-1].metadata.update(tags=["skip-execution"]))
    assert catalogue.NOTEBOOKS[NAME].changes({}).edited


@given(*[st.lists(st.sampled_from("abcd"), max_size=8)] * 2)
def test_any_other_lines_are_an_edit(published, mine):
    written, deleted = edits(published, [Line(x, x) for x in mine])
    assert bool(written or deleted) == (mine != published)
    assert set(mine) - set(published) <= set(written)


def test_each_notebook_has_its_own_changes_in_the_report(edit_notebook):
    edit_notebook("n = 300 ", "n = 2000 ")
    changes = {
        NAME: catalogue.NOTEBOOKS[NAME].changes({"seed": 1, "repetitions": 5}),
        "adaptive": catalogue.Notebook("adaptive", dict).changes({}),
    }
    page = document.report({}, changes)["README.md"].decode()
    assert page.endswith(
        f"**{NAME}** ran with these lines, which are not in the published notebook:\n\n"
        "```python\nn = 2000  # records in a file\n```\n\n"
        f"**{NAME}** was given `seed = 1`.\n\n**adaptive** ran as published.\n"
    )


def test_the_same_design_in_other_words_is_no_change():
    study = catalogue.NOTEBOOKS["thesis_study"]
    assert not study.changes({"window": 19, "replicate_seeds": list(range(1, 10))})
    assert study.changes({"exact": True, "G": 1}).parameters == {"exact": True}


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
        ("-p n 50 --out reports", "reports is for the published report"),
        ("tutorial -p seed 1 --out reports/tutorial", "is for the published report"),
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
    assert (status, err) == (1, f"{EDITED}linkcorr: error: {NAME} failed: division by zero\n")
    assert contents("out") == before


def test_a_kernel_that_dies_is_an_error_with_a_message(command, edit_notebook):
    edit_notebook("from linkcorr.reproduction import example", "import os; os._exit(1)  # ")
    status, _, err = command(f"{QUICK} --out out")
    assert (status, err) == (1, f"{EDITED}linkcorr: error: {NAME} failed: Kernel died\n")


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
    assert not notebook.changes({}), "run python -m linkcorr.reproduction.catalogue"
    saved, declared = notebook.saved_parameters(), inspect.signature(notebook.design).parameters
    design = {name: literal(code) for name, code in saved.items() if name in declared}
    assert notebook.design(**design) == notebook.design()
    rest = "".join("".join(cell["source"]) for cell in code[1:])
    assert all(re.search(rf"\b{name}\b", rest) for name in notebook.saved_parameters())
