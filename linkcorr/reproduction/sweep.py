"""Running a grid of designs on all cores into one folder, which keeps whatever has finished."""

import hashlib
import io
import json
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from tqdm import tqdm

from linkcorr import __version__
from linkcorr.reproduction import folder
from linkcorr.reproduction.sweep_figure import plot_sweep
from linkcorr.reproduction.sweep_grid import Grid
from linkcorr.reproduction.sweep_studies import SWEEPABLE

CSV, FIGURE, RECORD = "sweep.csv", "sweep.png", "sweep.json"

_SECONDS_BETWEEN_SAVES = 1.0
_BAR = "sweep: {n}/{total} designs |{bar:20}| {elapsed} so far, {remaining} to go"


def run_sweep(grid: Grid, out: Path | None = None) -> Path:
    """Run the designs that ``out`` does not hold yet, draw the figure, and return the folder."""
    results = _Results(grid, out.expanduser() if out else folder.new_folder())
    try:
        _run_missing(results)
        figure = plot_sweep(grid, pd.read_csv(io.StringIO(results.csv())))
        image = io.BytesIO()
        figure.savefig(image, format="png")
        plt.close(figure)
        folder.publish(results.out, {FIGURE: image.getvalue()})
    except BaseException:
        if results.rows:
            print(
                f"{len(results.rows)} of {len(grid.points)} designs are kept in "
                f"{results.out / CSV}. The same command with --out {results.out} runs the rest.",
                file=sys.stderr,
            )
        raise
    return results.out


class _Results:
    """The finished designs of a sweep, as lines of its CSV file.

    The record beside that file says which sweep it is and holds its checksum, so that a sweep is
    continued only from its own, unchanged results.
    """

    def __init__(self, grid: Grid, out: Path) -> None:
        self.grid, self.out = grid, out
        self.header = ""
        self.rows: dict[int, list[str]] = {}
        folder.own_files(out, [CSV, FIGURE, RECORD])
        if (out / CSV).exists():
            self._load()

    def _record(self, csv: bytes) -> dict[str, str]:
        return {
            "linkcorr": __version__,
            "study": self.grid.name,
            "swept": repr(dict(self.grid.swept)),
            "fixed": repr(dict(sorted(self.grid.fixed.items()))),
            "sha256": hashlib.sha256(csv).hexdigest(),
        }

    def _load(self) -> None:
        csv = (self.out / CSV).read_bytes()
        remedy = "to keep those results, choose another --out"
        try:
            saved = dict(json.loads((self.out / RECORD).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            raise ValueError(f"{self.out / RECORD} is missing or damaged; {remedy}") from None
        for key, value in self._record(csv).items():
            if saved.get(key) == value:
                continue
            if key == "sha256":
                raise ValueError(f"{self.out / CSV} has changed since it was written; {remedy}")
            raise ValueError(f"{self.out} holds another sweep ({key}: {saved.get(key)}); {remedy}")
        self.add(csv.decode())

    def add(self, csv: str) -> None:
        """Take in the designs of a CSV text, whose first column is the design's number."""
        self.header, *lines = csv.splitlines(keepends=True)
        for line in lines:
            self.rows.setdefault(int(line.partition(",")[0]), []).append(line)

    def csv(self) -> str:
        """All the designs, in the order of the grid."""
        return self.header + "".join("".join(self.rows[number]) for number in sorted(self.rows))

    def save(self) -> None:
        """Replace the CSV file and its record, both or neither."""
        csv = self.csv().encode()
        record = json.dumps(self._record(csv), indent=2) + "\n"
        folder.publish(self.out, {CSV: csv, RECORD: record.encode()})


def _run_missing(results: _Results) -> None:
    grid = results.grid
    missing = [number for number in grid.points if number not in results.rows]
    if not missing:
        return
    bar = tqdm(total=len(grid.points), initial=len(results.rows), bar_format=_BAR, ascii=" #")
    with bar, _workers(len(missing)) as pool:
        running = _submit(pool, grid, missing)
        patience = _SECONDS_BETWEEN_SAVES
        while running:
            try:
                wait(running, timeout=patience)
            finally:  # also on Ctrl-C
                start = time.perf_counter()
                _keep_finished(running, results)
                bar.update(len(results.rows) - bar.n)
            # However long the file grows, saving takes a tenth of the time at most.
            patience = max(_SECONDS_BETWEEN_SAVES, 10 * (time.perf_counter() - start))


def _submit(pool: Executor, grid: Grid, numbers: list[int]) -> dict[Future[str], int]:
    """Hand out the designs. The workers start now, and inherit that Ctrl-C is ignored."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        return {pool.submit(_run_design, grid.name, i, grid.parameters(i)): i for i in numbers}
    finally:
        signal.signal(signal.SIGINT, handler)


def _keep_finished(running: dict[Future[str], int], results: _Results) -> None:
    """Save the designs that have finished, and only then report one that has failed."""
    done = [future for future in running if future.done()]
    succeeded = [future for future in done if future.exception() is None]
    for future in succeeded:
        results.add(future.result())
    if succeeded:
        results.save()
    for future in done:
        design = results.grid.describe(running.pop(future))
        try:
            future.result()
        except (BrokenExecutor, MemoryError):
            raise ValueError("a worker was stopped, perhaps for lack of memory") from None
        except ValueError as error:
            raise ValueError(f"at {design}: {error}") from None


def _run_design(study: str, number: int, parameters: dict[str, object]) -> str:
    frame = SWEEPABLE[study].run(**parameters)
    frame.insert(0, "design", number)
    return frame.to_csv(index=False, lineterminator="\n")


@contextmanager
def _workers(designs: int) -> Iterator[Executor]:
    """A process for each core. They end with the block, without finishing what they are at."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    others = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(min(cores, designs), context, _start_worker) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - others:
                worker.terminate()
            raise


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a stopped worker would leak
    threading.Thread(target=end_with_parent, daemon=True).start()
