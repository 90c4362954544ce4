from importlib import import_module

import pandas as pd
import pytest

from benchmarks import inputs, speed
from benchmarks.features import PARTS, Feature
from benchmarks.pages import DOCS
from benchmarks.speed import Bench, timings
from benchmarks.stopwatch import Call, Run, python

JOB, FLOOR = Call("job"), Call("floor")
FEATURE = Feature("made up", JOB, (2, 20, 200), FLOOR)


class StoppedClock:
    """The job takes the square of its size, and the floor its size."""

    def run(self, job, size):
        return Run(float(size**2), 300.0) if job == JOB else Run(float(size), 100.0)


def test_a_row_compares_with_the_usual_size_and_with_the_floor():
    row = timings([FEATURE], StoppedClock()).loc["made up"]
    assert (row["growth"], row["time / floor"], row["memory / floor"]) == (100, 20, 3)
    assert row["small"] == "4 s, 300 MB"


@pytest.mark.parametrize("name", PARTS)
def test_each_part_has_its_functions_and_its_place_in_the_page(name):
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    assert f"<!-- table: {name} -->" in page
    for feature in PARTS[name]:
        for job in (feature.job, feature.floor):
            if isinstance(job, Call):
                module, function = job.function.split(".")
                assert callable(getattr(import_module(f"benchmarks.{module}"), function))


def test_a_job_runs_once_in_a_process_of_its_own_on_saved_files(tmp_path):
    bench, job = Bench(tmp_path), Call("workloads.read_pairs", "pairs")
    assert bench.run(job, 50) is bench.run(job, 50)
    assert {path.name for path in tmp_path.glob("*/*")} == {"a.csv", "b.csv", "pairs.csv"}


def test_the_peak_is_not_that_of_the_measuring_process(tmp_path):
    ballast = b"x" * 200 * 2**20
    run, printed = python(["-c", "print('done')"], tmp_path)
    assert printed == ["done"]
    assert run.memory < len(ballast) / 2**20


def test_a_job_that_fails_is_not_timed(tmp_path):
    with pytest.raises(RuntimeError, match="failed"):
        Bench(tmp_path).run(Call("floors.read_csv_of_pairs"), 50)


@pytest.mark.parametrize("make", [inputs.scored_linkage, inputs.dense_block, inputs.long_chain])
def test_a_linkage_has_about_as_many_pairs_as_were_asked_for(make):
    assert len(make(10_000).pairs) == pytest.approx(10_000, rel=0.001)


def test_a_linkage_in_parts_has_the_shape_of_a_whole_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs.SAVE["parquet"](20_000)
    parts, whole = pd.read_parquet("pairs"), inputs.scored_linkage(40_000).pairs

    def shape(pairs):
        true = pairs.a == pairs.b
        return len(pairs), true.sum(), pairs.a.nunique(), pairs.b.nunique(), pairs.score.std()

    assert shape(parts) == pytest.approx(shape(whole), rel=0.02)
    assert not parts.duplicated(["a", "b"]).any()
    assert sorted(pd.read_parquet("b.parquet").id) == list(range(20_000))


def test_the_nation_runs_only_by_name_and_some_rows_leave_the_page_alone(monkeypatch, capsys):
    monkeypatch.setattr(speed, "Bench", lambda scratch: StoppedClock())
    monkeypatch.setattr(speed, "write_table", None)
    speed.main(["--rows", "correct"])
    assert "100 million" not in capsys.readouterr().out
    speed.main(["--rows", "correct", "--only", "nation"])
    assert "100 million" in capsys.readouterr().out
