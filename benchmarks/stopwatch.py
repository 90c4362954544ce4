"""The time and the peak memory of one cold run in a fresh process. It needs Linux or macOS.

``python -m benchmarks.stopwatch MODULE.FUNCTION SIZE`` prints the seconds of one call.
"""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]


class Run(NamedTuple):
    """Seconds, and megabytes at the peak of the largest process."""

    seconds: float
    memory: float

    def __str__(self) -> str:
        took = f"{1000 * self.seconds:.3g} ms" if self.seconds < 0.5 else f"{self.seconds:.3g} s"
        return f"{took}, {self.memory:,.0f} MB"


@dataclass(frozen=True)
class Call:
    """A function of this folder, such as "workloads.blocks". Only the call it returns is timed.

    ``files`` names the saved input that it reads. ``from_start`` times the whole process instead.
    """

    function: str
    files: str | None = None
    from_start: bool = False

    def run(self, size: int, folder: Path) -> Run:
        """At one size, in a folder that holds its files."""
        whole, printed = python(["-m", "benchmarks.stopwatch", self.function, str(size)], folder)
        return whole if self.from_start else Run(float(printed[-1]), whole.memory)


@dataclass(frozen=True)
class Command:
    """What follows ``linkcorr``. {size} stands for the size, and {seeds} for that many seeds."""

    line: str
    files: str | None = None

    def run(self, size: int, folder: Path) -> Run:
        """At one size, in a folder that holds its files."""
        seeds = " ".join(str(seed + 1) for seed in range(size)) if "{seeds}" in self.line else ""
        line = self.line.format(size=size, seeds=seeds)
        return python(["-m", "linkcorr", *line.split()], folder)[0]


@dataclass(frozen=True)
class RCall:
    """A function of workloads.R, on saved ``files``. Reading them is not timed."""

    function: str
    files: str

    def run(self, size: int, folder: Path) -> Run:
        """In a folder that holds its files. The R package is installed once, beside that folder."""
        library = folder.with_name("r-library")
        libraries = os.pathsep.join([str(library), os.environ.get("R_LIBS", "")])
        settings = {"R_LIBS": libraries, "RETICULATE_PYTHON": sys.executable}
        if not library.exists():
            library.mkdir()
            _launch([sys.executable, "-m", "r_compat.install_rpackage"], folder, **settings)
        script = Path(__file__).with_name("workloads.R")
        whole, printed = _launch(["Rscript", str(script), self.function], folder, **settings)
        return Run(float(printed[-1]), whole.memory)


Job = Call | Command | RCall


def python(arguments: Sequence[str], folder: Path) -> tuple[Run, list[str]]:
    """Run Python on this checkout, and return what that took and the lines that it printed."""
    return _launch([sys.executable, *arguments], folder)


def _launch(arguments: Sequence[str], folder: Path, **settings: str) -> tuple[Run, list[str]]:
    command = [sys.executable, "-m", "benchmarks.launcher", *arguments]
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | settings
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{done.stderr}")
    *printed, figures = done.stdout.splitlines()
    seconds, memory = figures.split()[-2:]
    return Run(float(seconds), float(memory)), printed


def _seconds(function: str, size: int) -> float:
    name, _, attribute = function.partition(".")
    module = import_module(f"benchmarks.{name}")
    if package := getattr(module, "lc", None):
        for public in dir(package):  # linkcorr's lazy imports are not part of the call
            getattr(package, public)
    job = getattr(module, attribute)(size)
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


if __name__ == "__main__":
    print(_seconds(sys.argv[1], int(sys.argv[2])))
