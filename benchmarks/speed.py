"""Time and peak memory of each feature through each interface: python -m benchmarks.speed

Every measurement is one cold run in a fresh process. If LINKCORR_R_REPO names a copy of the
thesis's code, R is timed in the same run. It needs Linux or macOS.
"""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
R_REPLICATES = 2

_CORRECT = "correct links.csv --rows y --cols z --q 0.9"
_PAIRS = "pairs.csv --a a.csv --b b.csv"
_PANDAS = """import pandas, time
start = time.perf_counter()
links = pandas.read_csv("links.csv")
pandas.crosstab(links.y, links.z)
print(time.perf_counter() - start)"""


class Feature(NamedTuple):
    """A row of the report. ``job`` names a workload for the library, and is otherwise a command."""

    interface: str
    title: str
    sizes: tuple[int, int, int]
    job: str
    files: str = ""


def _notebook(name: str, parameter: str, usual: int) -> Feature:
    sizes = (usual // 10, usual, 10 * usual)
    return Feature(
        "notebook", f"{name}, by {parameter}", sizes, f"reproduce {name} -p {parameter} {{}}"
    )


FEATURES = (
    Feature("library", "thesis study, by replicates", (1000, 10_000, 100_000), "study"),
    Feature("library", "thesis study, by n", (30, 300, 3000), "study_n"),
    Feature("library", "neighbour study, by repetitions", (100, 1000, 10_000), "neighbour_study"),
    Feature("library", "adaptive comparison, by draws", (40, 400, 4000), "adaptive_study"),
    Feature("library", "5 x 5 table, adaptive, by links", (300, 10_000, 100_000), "small_table"),
    Feature("library", "5 x 5 table, E1, by links", (300, 10_000, 100_000), "small_table_E1"),
    Feature("library", "50 x 50 table, adaptive, by links", (10**5, 10**8, 10**9), "large_table"),
    Feature("library", "50 x 50 table, E1, by links", (10**5, 10**8, 10**9), "large_table_E1"),
    Feature("library", "adaptive, by cells", (25, 2500, 25_000), "cells"),
    Feature("library", "5 x 5 table, by blocks", (10, 1000, 10_000), "blocks"),
    Feature("library", "estimate_errors, by records", (5000, 10**6, 10**7), "errors"),
    Feature("library", "pairs to table, by records", (5000, 10**5, 10**6), "pairs"),
    Feature(
        "command line",
        "correct a table, by links",
        (10**5, 10**8, 10**9),
        "correct table.csv --q 0.9",
        "table",
    ),
    Feature("command line", "correct links, by links", (5000, 10**6, 10**7), _CORRECT, "links"),
    Feature(
        "command line",
        "correct pairs, by records",
        (5000, 10**5, 10**6),
        f"correct {_PAIRS} --rows y --cols z",
        "pairs",
    ),
    Feature(
        "command line",
        "errors of pairs, by records",
        (5000, 10**5, 10**6),
        f"errors {_PAIRS}",
        "pairs",
    ),
    _notebook("thesis_examples", "n", 300),
    _notebook("thesis_study", "n_sim", 10_000),
    _notebook("neighbour_model", "repetitions", 1000),
    _notebook("adaptive", "n_sim", 400),
)


class Run(NamedTuple):
    """Seconds, and megabytes at the peak of the largest process."""

    seconds: float
    memory: float

    def __str__(self) -> str:
        took = f"{1000 * self.seconds:.3g} ms" if self.seconds < 0.5 else f"{self.seconds:.3g} s"
        return f"{took}, {self.memory:.0f} MB"


def run(arguments: Sequence[object], folder: Path, *, self_timed: bool = False) -> Run:
    """Run Python in a process of its own. A self-timed one prints the seconds that count."""
    command, start = [sys.executable, *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as child:
        assert child.stdout
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed: {output.decode()}")
    seconds = float(output) if self_timed else time.perf_counter() - start
    return Run(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def measure(feature: Feature, size: int, folder: Path) -> Run:
    """One feature at one size."""
    if feature.interface == "library":
        return run(["-m", "benchmarks.workloads", feature.job, size], ROOT, self_timed=True)
    if feature.files:
        run(["-m", "benchmarks.workloads", feature.files, size, folder], ROOT)
    return run(["-m", "linkcorr", *feature.job.format(size).split()], folder)


def beside_r(study: Run) -> None:
    """The study and each function, against the original."""
    import r_compat
    from linkcorr.reproduction.report import markdown
    from r_compat import timing

    original = r_compat.load()
    seconds = timing.study_seconds(original, R_REPLICATES)
    print(
        f"- R's study takes {seconds / 3600:.1f} hours: {seconds / study.seconds:,.0f} times ours."
    )
    print(f"\n{original.stamp}\n\n{markdown(timing.time_functions(original), '{:,.3f}')}")


def main() -> None:
    """Print the report as Markdown."""
    print("| interface | feature | sizes | small | usual | ten times | ten times / usual |")
    print("| --- | --- | --- | --: | --: | --: | --: |")
    with TemporaryDirectory() as scratch:
        folder, runs = Path(scratch), {}
        for feature in FEATURES:
            runs[feature.job] = row = [measure(feature, size, folder) for size in feature.sizes]
            sizes = " / ".join(f"{size:,}" for size in feature.sizes)
            cells = [*feature[:2], sizes, *row, f"{row[2].seconds / row[1].seconds:.1f}"]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
        print()
        for line in ("--help", "reproduce"):
            print(f"- `linkcorr {line}`: {run(['-m', 'linkcorr', line], folder)}.")
        pandas = run(["-c", _PANDAS], folder, self_timed=True)
        ratio = pandas.seconds / runs[_CORRECT][2].seconds
        print(f"- pandas tabulates the ten million links in {pandas}: {ratio:.1f} times ours.")
    if os.environ.get("LINKCORR_R_REPO"):
        beside_r(runs["study"][1])


if __name__ == "__main__":
    main()
