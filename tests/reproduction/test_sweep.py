"""Sweeps, from the command line and in Python."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

import linkcorr as lc
from linkcorr.reproduction import sweep_workers
from linkcorr.reproduction.sweep_figure import plot_sweep
from linkcorr.reproduction.sweep_grid import Grid
from linkcorr.reproduction.sweep_studies import SWEEPABLE

SMALL = "reproduce -p n_tab 2 -p n_sim 20 -p q [0.9,0.5] -p methods ['Q','E3'] --out grid"


INLINE = "module://matplotlib_inline.backend_inline"
SQUARE, WIDE = [[90, 30], [45, 135]], [[30, 10, 5], [15, 45, 20]]
HALF_WAY = """
import numpy as np

def half_way(table, q):
    independent = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return (table + independent + (table - independent) / q) / 2
"""


@pytest.fixture
def in_this_process(monkeypatch):
    """Spare the start of worker processes."""
    monkeypatch.setattr(sweep_workers, "pool", lambda designs: ThreadPoolExecutor(1))


@pytest.fixture
def ran(in_this_process, monkeypatch, tmp_path):
    """The n and the methods of each design that is run."""
    study, designs = SWEEPABLE["thesis_study"], []

    def run(**parameters):
        designs.append((parameters["n"], *parameters["methods"]))
        return study.run(**parameters)

    monkeypatch.setitem(SWEEPABLE, "thesis_study", study._replace(run=run))
    monkeypatch.chdir(tmp_path)
    return designs


@pytest.fixture(autouse=True)
def _draw_once(monkeypatch, request):
    """Most tests of a folder need no figure in it."""
    if "ran" in request.fixturenames:
        monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *args, **options: None)


def results(folder="grid"):
    return pd.read_csv(Path(folder, "sweep.csv"), float_precision="round_trip")


def test_each_design_of_the_grid_is_the_study_of_its_parameters(command):
    status, out, progress = command(f"{SMALL} --sweep n 60 400 --sweep n_cat1 [2,3]")
    assert status == 0
    assert "sweep.csv" in out
    assert "4/4 designs" in progress
    assert Path("grid/sweep.png").read_bytes().startswith(b"\x89PNG")
    designs = results().groupby(["design", "n", "n_cat1"])
    assert list(designs.groups) == [(1, 60, 2), (2, 60, 3), (3, 400, 2), (4, 400, 3)]
    for (_, n, rows), found in designs:
        options = {"n_tab": 2, "n_sim": 20, "q": [0.9, 0.5], "methods": ["Q", "E3"]}
        expected = lc.run_study(n=n, n_cat1=rows, **options).by_method()
        pd.testing.assert_frame_equal(found[expected.columns].reset_index(drop=True), expected)
        assert found.window.isna().all() == (n > 300)
        assert found.replicate_seed.tolist() == [1, 2] * 4


@pytest.mark.usefixtures("in_this_process")
@pytest.mark.parametrize(
    ("line", "column", "count"),
    [
        ("adaptive -p n_sim 3 -p n_tab 1 --sweep q 0.9 0.7", "method", 22),
        ("neighbour_model -p repetitions 3 -p scenarios 4 --sweep G 1 2", "G", 2),
        ("-p q 0.8 -p n_tab 1 -p exact True --sweep window 19 None", "design", 2),
    ],
)
def test_each_study_can_be_swept(command, line, column, count):
    assert command(f"reproduce {line}")[0] == 0
    (folder,) = Path("runs").iterdir()
    assert results(folder)[column].nunique() == count


def test_the_figure_averages_over_the_other_swept_parameters():
    grid = Grid.of(
        "thesis_study", {"n": [40, 60], "seed": [1, 2]}, {"n_sim": 5, "n_tab": 1, "q": 0.8}
    )
    frames = [grid.study.run(**grid.parameters(i)).assign(design=i) for i in grid.points]
    frame = pd.concat(frames)
    figure = plot_sweep(grid, frame)
    assert figure.axes[1].get_xlabel() == "n (means over seed)"
    assert figure.axes[1].get_title("left") == "q = 0.8, independent"
    line = next(x for x in figure.axes[1].lines if x.get_label() == "E3")
    means = frame.query("attributes == 'independent' and method == 'E3'").groupby("n").relative_mse
    np.testing.assert_allclose(line.get_xydata(), means.mean().reset_index())


@pytest.mark.usefixtures("in_this_process")
def test_a_sweep_that_fails_keeps_its_designs_and_goes_on_from_them(command, monkeypatch):
    study, ran, broken = SWEEPABLE["thesis_study"], [], [70]

    def run(**parameters):
        ran.append(parameters["n"])
        if parameters["n"] in broken:
            raise ValueError("no good")
        return study.run(**parameters)

    monkeypatch.setitem(SWEEPABLE, "thesis_study", study._replace(run=run))
    line = f"{SMALL} --sweep n 70 50 60"
    status, _, message = command(line)
    assert status == 1
    assert "at n = 70: no good" in message
    assert "2 of 3 designs are kept" in message
    assert set(results().n) == {50, 60}

    broken.clear()
    assert command(line)[0] == 0
    assert ran == [70, 50, 60, 70]
    command(line.replace("grid", "whole"))
    assert Path("grid/sweep.csv").read_bytes() == Path("whole/sweep.csv").read_bytes()


@pytest.mark.skipif(sys.platform == "win32", reason="signals")
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_sweep_keeps_its_designs_and_leaves_no_worker(tmp_path, stop):
    line = "reproduce -p q 0.1 -p n_tab 1 --sweep n_sim 5 10000000 --out grid"
    process = subprocess.Popen(
        [sys.executable, "-m", "linkcorr", *line.split()],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
    )
    while process.poll() is None and not (tmp_path / "grid/.linkcorr-files").exists():
        time.sleep(0.05)
    time.sleep(0.3)  # signals are ignored while the files are moved into place
    process.send_signal(stop)
    _, message = process.communicate(timeout=60)  # the workers hold this pipe too
    assert set(results(tmp_path / "grid").n_sim) == {5}
    if stop == signal.SIGTERM:
        assert process.returncode == 130
        assert "1 of 2 designs are kept" in message
        assert message.endswith("linkcorr: interrupted\n")


@pytest.mark.usefixtures("in_this_process")
def test_no_earlier_results_are_lost(command):
    command(f"{SMALL} --sweep n 50")
    csv = Path("grid/sweep.csv")
    first = csv.read_bytes()
    for line, held in (
        (f"{SMALL} --sweep n 60", "with n = 50. To extend it"),
        (f"{SMALL} -p seed 1 --sweep n 50", "with seed = 12345."),
        ("reproduce neighbour_model --sweep G 1 --out grid", "of thesis_study"),
    ):
        assert f"holds another sweep, {held}" in command(line)[2]
    assert csv.read_bytes() == first
    csv.write_bytes(first + b"a note\n")
    assert "has changed" in command(f"{SMALL} --sweep n 50")[2]
    Path("grid/sweep.json").unlink()
    assert "missing or damaged" in command(f"{SMALL} --sweep n 50")[2]
    Path("grid/.linkcorr-files").unlink()
    assert "not written by linkcorr" in command(f"{SMALL} --sweep n 50")[2]
    assert csv.read_bytes() == first + b"a note\n"


def half_way():
    exec(HALF_WAY, names := {})
    return names["half_way"]


def assert_is_the_study(found, **parameters):
    expected = lc.run_study(**parameters).by_method()
    pd.testing.assert_frame_equal(found[expected.columns].reset_index(drop=True), expected)


def test_her_estimator_and_her_table_from_files(command):
    Path("helper.py").write_text(HALF_WAY)
    Path("mine.py").write_text("import helper\ndef mine(t, q): return helper.half_way(t, q)")
    Path("job.csv").write_text("A title\n;x;y;Total\nf;90;30;120\nm;45;135;180\n")
    line = "reproduce --sweep q 0.9 0.7 -p n_sim 20 --methods E3 mine.py:mine --tables job.csv"
    status, _, notes = command(f"{line} --out grid")
    assert status == 0
    assert "Read job.csv as a table of counts" in notes
    assert "Left out as totals: column 'Total'" in notes
    options = {"tables": {"job": SQUARE}, "methods": {"E3": "E3", "mine": half_way()}, "n_sim": 20}
    assert_is_the_study(results().query("design == 2"), q=0.7, **options)
    assert results()[["n", "n_cat1"]].isna().all(axis=None)


@pytest.mark.usefixtures("ran")
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(t, q) return t", "mine.py fails with SyntaxError"),
        ("raise SystemExit", "mine.py fails with SystemExit"),
        ("def g(t, q): return t", "the function of mine.py must be one of 'g'; not 'f'"),
        ("def f(t, q): return u", "at n = 50: NameError: name 'u' is not defined. This came from"),
        ("def f(t): return t", "takes 1 positional argument"),
    ],
)
def test_a_fault_in_her_file_is_told_in_one_line(command, code, message):
    Path("mine.py").write_text(code)
    status, _, error = command("reproduce --sweep n 50 --methods mine.py:f")
    assert status == 1
    assert message in error.splitlines()[-1]


def test_a_table_without_labels_is_refused(command):
    Path("bare.csv").write_text("90,30,4\n45,135,7\n8,9,10\n")
    status, _, error = command("reproduce --sweep q 0.9 --tables bare.csv")
    assert status == 1
    assert "with words as the labels of its rows and columns" in error


def test_in_a_notebook_the_workers_get_her_function_and_the_figure_is_drawn_once(tmp_path):
    sources = [
        HALF_WAY,
        "import linkcorr as lc\n"
        "swept = {'n': np.array([50, 60])}\n"
        "sweep = lc.run_sweep(swept, 'grid', methods=[half_way], q=0.8, n_sim=5)",
        "sweep.plot()",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(x) for x in sources])
    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    _, run, drawn = client.execute(env=os.environ | {"MPLBACKEND": INLINE}).cells
    assert {output.get("name") for output in run.outputs} == {"stdout"}
    assert sum("image/png" in output.get("data", {}) for output in drawn.outputs) == 1
    found = results(tmp_path / "grid").query("n == 60")
    assert_is_the_study(found, n=60, methods=[half_way()], q=0.8, n_sim=5)


def test_a_finished_sweep_is_extended_by_what_it_lacks_alone(ran):
    fixed = {"n_tab": 2, "n_sim": 20, "q": [0.9, 0.5]}
    lc.run_sweep({"n": [50, 70]}, "grid", methods=["E3"], **fixed)
    ran.clear()
    lc.run_sweep({"n": range(50, 80, 10)}, "grid", methods=["Q", "E3"], **fixed)
    assert ran == [(50, "Q"), (60, "Q", "E3"), (70, "Q")]

    ran.clear()
    swept = {"seed": [1, 12345], "n": [50, 60, 70]}
    extended = lc.run_sweep(swept, "grid", methods=["Q", "E3"], **fixed)
    assert len(ran) == 3
    lc.run_sweep(swept, "whole", methods=["Q", "E3"], **fixed)
    assert Path("grid/sweep.csv").read_bytes() == Path("whole/sweep.csv").read_bytes()
    pd.testing.assert_frame_equal(extended.to_frame(), results())


def test_a_later_sweep_may_not_drop_a_method_or_pass_another_off_as_it(ran):
    fixed = {"n_tab": 1, "n_sim": 5, "q": 0.9}
    lc.run_sweep({"n": [50]}, "grid", methods={"Q": half_way()}, **fixed)
    before = Path("grid/sweep.csv").read_bytes()
    with pytest.raises(ValueError, match="holds another sweep, with 'Q' on 'dependent'"):
        lc.run_sweep({"n": [50, 60]}, "grid", methods=["E3"], **fixed)
    with pytest.raises(ValueError, match="holds other results of 'Q'"):
        lc.run_sweep({"n": [50, 60]}, "grid", methods=["Q", "E3"], **fixed)
    assert Path("grid/sweep.csv").read_bytes() == before


def test_her_table_is_not_mixed_with_the_drawn_ones_of_its_name(ran):
    fixed = {"methods": ["Q"], "n_sim": 5}
    lc.run_sweep({"q": [0.9]}, "grid", tables={"dependent": SQUARE}, **fixed)
    with pytest.raises(ValueError, match="holds other results of 'Q' on 'dependent'"):
        lc.run_sweep({"q": [0.9, 0.8]}, "grid", **fixed)


def test_the_figure_has_no_mean_over_designs_of_which_one_has_no_value(ran):
    swept = {"n": [50, 60], "q_assumed": [1, 0.8]}  # at q = 1, a lower one leaves the measure NaN
    sweep = lc.run_sweep(swept, "grid", methods=["Q"], q=1, n_tab=1, n_sim=2)
    assert sweep.to_frame().relative_mse.isna().mean() == 0.5
    assert np.isnan(sweep.plot().axes[0].lines[0].get_ydata()).all()


def test_her_sweep_is_extended_only_while_her_function_and_table_are_the_same(ran):
    def sweep(q, step, **tables):
        methods = {"=mine": lambda table, q: table + step}
        return lc.run_sweep({"q": q}, "grid", methods=methods, tables=tables, n_sim=9).to_frame()

    sweep([0.9, 0.8], 1, NA=SQUARE)
    before = Path("grid/sweep.csv").read_bytes()
    with pytest.raises(ValueError, match=r"holds other results of .*mine.* on 'NA'"):
        sweep([0.9, 0.8, 0.7], 2, NA=SQUARE)
    with pytest.raises(ValueError, match=r"holds other results of .*mine.* on 'NA'"):
        sweep([0.9, 0.8], 1, NA=WIDE)
    assert Path("grid/sweep.csv").read_bytes() == before

    frame = sweep([0.9, 0.8, 0.7], 1, wide=WIDE, NA=SQUARE)
    assert frame.attributes.tolist() == ["wide", "NA"] * 3
    assert set(frame.method) == {"'=mine"}  # so that no spreadsheet runs it
    assert set(before.splitlines()) < set(Path("grid/sweep.csv").read_bytes().splitlines())


@pytest.mark.parametrize("version", [lc.__version__, "0.0.1"])
def test_a_sweep_of_version_1_is_extended(command, ran, data, version):
    record = shutil.copytree(data / "sweep_version_1", Path("grid")) / "sweep.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"linkcorr": version}))
    before = results()
    assert command(f"{SMALL} --sweep n 50 60 70 --sweep n_cat1 2 3")[0] == 0
    confirmed = [] if version == lc.__version__ else [50, 60]
    assert [n for n, *_ in ran] == [*confirmed, 70, 70]
    after = results()
    pd.testing.assert_frame_equal(after.loc[before.index, before.columns], before, check_exact=True)
    assert after.relative_mse_se.notna().tolist() == (after.n == 70).tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--sweep nsim 1 2", "Did you mean 'n_sim'"),
        ("--sweep n", "the sweep of n is empty"),
        ("--sweep n 50 50", "repeats a value"),
        ("--sweep n 50 --sweep n 60", "given twice"),
        ("--sweep n 50 -p n 60", "both swept and fixed"),
        ("--sweep n 300 5", "at n = 5: q must be above 1/n"),
        ("--sweep formulas published right", "formulas must be one of"),
        ("--sweep methods Q E3", "methods is not swept"),
        ("--sweep n 50 -p methods naive", "not naive"),
        ("--sweep n 50 -p out x", "no parameter 'out'"),
        ("--methods Q", "are for a sweep"),
        ("--sweep n 50 --methods Q -p methods E3", "and not both"),
        ("--sweep n 50 --methods mine.py", "needs the function too"),
        ("--sweep n 50 --methods mine.py:f", "there is no file mine.py"),
        ("--sweep q 0.9 --tables counts.csv", "counts.csv"),
        ("adaptive --sweep n 50 -p exact True", "needs whole tables"),
        ("neighbour_model --sweep G 1 --methods Q", "no parameter 'methods'"),
        ("tutorial --sweep seed 1 2", "must be one of 'thesis_study'"),
        ("adaptive thesis_study --sweep n 50", "one notebook"),
        (
            f"--sweep seed {str([*range(101)]).replace(' ', '')} "
            f"--sweep n {str([*range(50, 150)]).replace(' ', '')}",
            "at most 10,000",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_grid_is_refused_before_anything_runs(command, line, message):
    status, _, error = command(f"reproduce {line}")
    assert status == 1
    assert message in error
    assert not list(Path().iterdir())
