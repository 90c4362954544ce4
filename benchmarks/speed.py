"""Measure time and memory, and write the tables of docs/performance.md.

features.py lists what is timed. The part "peers" times Splink, and the thesis's R code if
LINKCORR_R_REPO names a copy of it. The part "r" needs R, and "nation" runs only when it is named.
"""

import argparse
import os
import platform
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pandas as pd
import psutil

from benchmarks.features import PARTS, THESIS, Feature
from benchmarks.pages import DOCS, write_table
from benchmarks.stopwatch import Call, Job, Run, python
from linkcorr.reproduction.report import markdown

R_REPLICATES = 1


class Bench:
    """Runs each job once at each size, and saves each input once, in a scratch folder."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._runs: dict[tuple[Job, int], Run] = {}

    def run(self, job: Job, size: int) -> Run:
        """What the job takes at that size."""
        if (job, size) not in self._runs:
            self._runs[job, size] = job.run(size, self._folder(job.files, size))
        return self._runs[job, size]

    def _folder(self, files: str | None, size: int) -> Path:
        if files is None:
            return Path(mkdtemp(dir=self._scratch))
        folder = self._scratch / f"{files}-{size}"
        if not folder.exists():
            folder.mkdir()
            python(["-m", "benchmarks.inputs", files, str(size)], folder)
        return folder


def timings(features: Sequence[Feature], bench: Bench) -> pd.DataFrame:
    """A row for each feature."""
    rows = [_row(feature, bench) for feature in features]
    columns = ["sizes", "small", "usual", "ten times", "growth", "time / floor", "memory / floor"]
    titles = pd.Index([feature.title for feature in features], name="feature")
    return pd.DataFrame(rows, titles, columns).dropna(axis="columns", how="all")


def _row(feature: Feature, bench: Bench) -> dict[str, object]:
    usual = bench.run(feature.job, feature.usual)
    row: dict[str, object] = {"usual": str(usual)}
    if feature.usual > 1:
        row["sizes"] = " / ".join(f"{size:,}" for size in feature.sizes)
    if len(feature.sizes) == 3:
        small, _, large = (bench.run(feature.job, size) for size in feature.sizes)
        row["small"], row["ten times"] = str(small), str(large)
        row["growth"] = large.seconds / usual.seconds
    if feature.floor is not None:
        floor = bench.run(feature.floor, feature.usual)
        row["time / floor"] = usual.seconds / floor.seconds
        row["memory / floor"] = usual.memory / floor.memory
    return row


def beside_splink(bench: Bench) -> pd.DataFrame:
    """What it takes to score a million pairs, and to go from as many to a table."""
    runs = {
        "Splink's predict": bench.run(Call("floors.splink_predict"), 10**6),
        "linkcorr, no labels": bench.run(Call("workloads.scored_pairs"), 10**6),
    }
    table = pd.DataFrame(runs.values(), pd.Index(runs, name="a million pairs"))
    ratios = table / table.iloc[0]
    columns = {
        "run": [str(run) for run in runs.values()],
        "time / Splink's": ratios["seconds"],
        "memory / Splink's": ratios["memory"],
    }
    return pd.DataFrame(columns)


def beside_r(bench: Bench) -> pd.DataFrame:
    """The thesis study, against its original code."""
    import r_compat
    from r_compat import timing

    ours = bench.run(THESIS.job, THESIS.usual).seconds
    theirs = timing.study_seconds(r_compat.load(), R_REPLICATES)
    row = {
        "R": f"{theirs / 3600:.0f} hours",
        "linkcorr": f"{ours:.2f} s",
        "R / linkcorr": f"{round(theirs / ours, -3):,.0f}",
    }
    return pd.DataFrame(row, index=["the thesis study"])


def hardware() -> pd.DataFrame:
    """The machine, and the libraries that do the work."""
    processor, details = platform.processor(), Path("/proc/cpuinfo")
    if details.exists():
        for line in details.read_text(encoding="utf-8").splitlines():
            if line.startswith("model name"):
                processor = line.partition(":")[2].strip()
    memory = psutil.virtual_memory().total / 2**30
    libraries = [f"{name} {version(name)}" for name in ("NumPy", "SciPy", "pandas", "DuckDB")]
    facts = {
        "machine": f"{processor}, {os.cpu_count()} cores, {memory:.0f} GB, {platform.system()}",
        "software": ", ".join([f"Python {platform.python_version()}", *libraries]),
    }
    return pd.Series(facts).to_frame("measured on")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the parts that the command line names, or the usual ones."""
    parts, has_r = [*PARTS, "peers"], shutil.which("Rscript") is not None
    usual = [name for name in parts if name != "nation" and (name != "r" or has_r)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=usual, help="parts to run")
    parser.add_argument(
        "--rows", metavar="TEXT", help="run only the rows with this in their title, and print them"
    )
    parser.add_argument("--page", type=Path, default=DOCS / "performance.md", help="page to fill")
    options = parser.parse_args(arguments)
    page = options.page
    if not page.is_file():
        parser.error(f"there is no page {page}")
    if "r" in options.only and not has_r:
        parser.error("the part r needs Rscript on the PATH")
    chosen = {name: PARTS[name] for name in PARTS if name in options.only}

    with TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        if options.rows:
            rows = [row for part in chosen.values() for row in part if options.rows in row.title]
            if not rows:
                parser.error(f"no row of these parts has {options.rows!r} in its title")
            print(markdown(timings(rows, bench), "{:.1f}"))
            return
        write_table(page, "hardware", hardware())
        for name, features in chosen.items():
            write_table(page, name, timings(features, bench), "{:.1f}")
        if "peers" in options.only:
            write_table(page, "splink", beside_splink(bench))
            if os.environ.get("LINKCORR_R_REPO"):
                write_table(page, "thesis_code", beside_r(bench))


if __name__ == "__main__":
    main()
