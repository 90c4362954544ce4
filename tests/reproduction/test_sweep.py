"""``linkcorr reproduce --sweep``."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linkcorr as lc
from linkcorr.reproduction import sweep
from linkcorr.reproduction.sweep_figure import plot_sweep
from linkcorr.reproduction.sweep_grid import Grid
from linkcorr.reproduction.sweep_studies import SWEEPABLE

SMALL = "reproduce -p n_tab 2 -p n_sim 20 -p q [0.9,0.5] -p methods ['Q','E3'] --out grid"


@pytest.fixture(autouse=True)
def _keep_the_environment(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())


@pytest.fixture
def in_this_process(monkeypatch):
    """Spare the start of worker processes."""
    monkeypatch.setattr(sweep, "_workers", lambda designs: ThreadPoolExecutor(1))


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
    grid = Grid("thesis_study", {"n": [40, 60], "seed": [1, 2]}, {"n_sim": 5, "n_tab": 1, "q": 0.8})
    frames = [grid.study.run(**grid.parameters(i)).assign(design=i) for i in grid.points]
    frame = pd.concat(frames)
    figure = plot_sweep(grid, frame)
    assert "seed" in figure.get_suptitle()
    assert figure.axes[1].get_title("left") == "independent, q = 0.8"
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

    monkeypatch.setitem(SWEEPABLE, "thesis_study", replace(study, run=run))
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
    assert "holds another sweep" in command(f"{SMALL} --sweep n 60")[2]
    assert "holds another sweep" in command(f"{SMALL} -p seed 1 --sweep n 50")[2]
    assert csv.read_bytes() == first
    csv.write_bytes(first + b"a note\n")
    assert "has changed" in command(f"{SMALL} --sweep n 50")[2]
    Path("grid/sweep.json").unlink()
    assert "missing or damaged" in command(f"{SMALL} --sweep n 50")[2]
    Path("grid/.linkcorr-files").unlink()
    assert "not written by linkcorr" in command(f"{SMALL} --sweep n 50")[2]
    assert csv.read_bytes() == first + b"a note\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--sweep nsim 1 2", "Did you mean 'n_sim'"),
        ("--sweep n", "has no values"),
        ("--sweep n 50 50", "repeats a value"),
        ("--sweep n 50 --sweep n 60", "given twice"),
        ("--sweep n 50 -p n 60", "both swept and fixed"),
        ("--sweep n 300 5", "at n = 5: q must be above 1/n"),
        ("--sweep formulas published right", "formulas must be one of"),
        ("--sweep methods Q E3", "methods is not swept"),
        ("--sweep n 50 -p methods naive", "not naive"),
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
