"""What a user sees, in a real kernel."""

import json
import os
import subprocess
import sys
from copy import deepcopy

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from linkcorr.reproduction import catalogue, document, kernels

CELLS = {
    "first plot": (
        "import linkcorr as lc\nresult = lc.correct([[90, 30], [45, 135]], q=0.8)\nresult.plot()"
    ),
    "own plot": "import matplotlib.pyplot as plt\nplt.plot([1, 2]);",
    "silenced plot": "result.plot();",
    "plot on own axes": "figure, axes = plt.subplots()\nresult.plot(ax=axes)",
    "result": "result",
    "summary": "result.summary()",
    "limits": "result.conf_int()",
    "frame": "result.table",
    "printed": "print('# not a heading ```')",
    "passing bar": (
        "from linkcorr.common import loops\n"
        "loops._PATIENCE = 0\n"
        "print('sum', sum(loops.steps_of([1, 2], 'adding')))"
    ),
    "study with progress": (
        "import os\n"
        "del os.environ['LINKCORR_IN_TERMINAL']  # from here on, as in JupyterLab\n"
        "from linkcorr.studies import tasks\n"
        "tasks.QUIET_SECONDS = 0\n"
        "study = lc.run_study(n_sim=10, n_tab=2, q=[0.9, 0.5])"
    ),
    "study": "study",
    "study plot": "study.plot()",
    "neighbour study": "lc.run_neighbour_study(repetitions=5, G=1)",
    "report figure": (
        "from linkcorr.reproduction.report import Report\n"
        "Report('~/x').figure('moves', result.plot(), 'The moves')"
    ),
    "own plot again": "plt.plot([2, 1]);",
}


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return tmp_path_factory.mktemp("kernel")


@pytest.fixture(scope="module")
def executed(place):
    cells = [new_code_cell(code) for code in CELLS.values()]
    text = new_markdown_cell("# Title\n\n```\n# a comment\n```")
    notebook = new_notebook(cells=[*cells, text], metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, place / "lesson.ipynb")
    jobs = {place / "lesson.ipynb": {}}
    return kernels.execute_all(jobs, place, {"HOME": str(place / "home")})[place / "lesson.ipynb"]


@pytest.fixture
def shown(executed):
    """The outputs of a cell that are of some type."""

    def of_type(cell, kind):
        outputs = executed["cells"][list(CELLS).index(cell)]["outputs"]
        if kind in ("stdout", "stderr"):
            return "".join(output["text"] for output in outputs if output.get("name") == kind)
        return [output["data"][kind] for output in outputs if kind in output.get("data", {})]

    return of_type


@pytest.mark.parametrize("cell", [name for name in CELLS if "plot" in name or "figure" in name])
def test_each_plot_is_drawn_once(shown, cell):
    assert len(shown(cell, "image/png")) == 1


@pytest.mark.parametrize("cell", ["result", "summary", "limits", "study", "neighbour study"])
def test_results_display_as_tables(shown, cell):
    (html,) = shown(cell, "text/html")
    assert "<table" in html


@pytest.mark.parametrize(
    ("cell", "label"),
    [("study with progress", "simulation study"), ("neighbour study", "neighbour study")],
)
def test_a_progress_bar_has_a_label_and_is_no_error(shown, cell, label):
    assert f"{label}: 100%" in shown(cell, "stdout")
    assert shown(cell, "stderr") == ""


def test_under_the_runner_a_bar_goes_to_the_terminal(shown):
    assert "adding:" in shown("passing bar", "stderr")
    assert shown("passing bar", "stdout") == "sum 3\n"


def test_a_tilde_is_the_home_folder(executed, place):
    assert (place / "home/x/figures/moves.png").is_file()
    assert not (place / "~").exists()


def test_a_plain_notebook_is_rendered_with_its_code_tables_and_figures(executed):
    files = document.report({"lesson": deepcopy(executed)}, {}, with_code=["lesson"])
    page = files["README.md"].decode()
    assert "```python\nresult.conf_int()\n```\n\n<table" in page
    assert "![Figure 2 of lesson](figures/lesson_2.png)" in page
    assert files["figures/lesson_2.png"].startswith(b"\x89PNG")
    assert "````text\n# not a heading ```\n````" in page
    assert "## Title\n\n```\n# a comment\n```" in page
    assert "```text\nsum 3\n```" in page
    assert "<style" not in page
    assert "adding:" not in page + files["lesson.ipynb"].decode()
    nbformat.validate(nbformat.reads(files["lesson.ipynb"].decode(), as_version=4))

    without_code = document.report({"lesson": deepcopy(executed)}, {})
    assert b"```python" not in without_code["README.md"]


def papermill(name, folder, *arguments, **environment):
    """Run a notebook with the papermill command, and return its outputs."""
    target = folder / "executed.ipynb"
    subprocess.run(
        [sys.executable, "-m", "papermill", catalogue.NOTEBOOKS[name].path, target, *arguments],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
    )
    cells = json.loads(target.read_bytes())["cells"]
    return [output for cell in cells for output in cell.get("outputs", ())]


def test_plain_papermill_takes_a_list_as_text(tmp_path):
    settings = {"q": "[0.9, 0.5]", "n_sim": "5", "n_tab": "1", "window": "None", "out": "out"}
    arguments = [word for name, value in settings.items() for word in ("-p", name, value)]
    outputs = papermill("thesis_study", tmp_path, *arguments)
    assert set(pd.read_csv(tmp_path / "out/thesis_study.csv").q) == {0.9, 0.5}
    assert "Table E.11" not in json.dumps(outputs)


def test_the_validation_notebook_lists_the_missing_steps_without_a_traceback(tmp_path):
    (error,) = papermill("validation", tmp_path, "-p", "r_repo", "nowhere", R_HOME=str(tmp_path))
    assert error["traceback"][0] == "The comparison with R cannot start."
    assert error["traceback"][1].startswith("(1) R_HOME is")
    assert "There is no Functions.R in nowhere" in error["traceback"][-1]
