"""The processes that run the designs of a sweep.

They are loky's, which unlike those of the standard library take a function that was defined in a
notebook, and do not run the user's script again as they start.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor, wait
from contextlib import ExitStack, contextmanager

import loky
from loky.process_executor import TerminatedWorkerError
from tqdm import tqdm

from linkcorr.reproduction.parameters import ONE_THREAD
from linkcorr.reproduction.sweep_folder import as_cell
from linkcorr.reproduction.sweep_grid import Grid, Parameters
from linkcorr.reproduction.sweep_studies import SWEEPABLE

_SECONDS_BETWEEN_SAVES = 1.0


@contextmanager
def pool(designs: int) -> Iterator[Executor]:
    """A process for each core. They end with the block, without finishing what they are at."""
    workers = loky.ProcessPoolExecutor(
        min(loky.cpu_count(), designs),
        initializer=_start_worker,
        initargs=(os.getpid(),),
        env=ONE_THREAD,
    )
    try:
        yield workers
    finally:
        workers.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a stopped worker would leak
    threading.Thread(target=end_with_parent, daemon=True).start()


def run(
    pool: Executor,
    grid: Grid,
    designs: Mapping[int, Parameters],
    keep: Callable[[list[str]], object],
) -> None:
    """Run some numbered designs. About once a second, ``keep`` gets the CSV of those just done."""
    with ExitStack() as restore:  # the workers start now, and inherit that Ctrl-C is ignored
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            restore.callback(signal.signal, signal.SIGINT, handler)
        running = {
            pool.submit(_run_design, grid.name, number, grid.describe(number), parameters)
            for number, parameters in designs.items()
        }
    patience = _SECONDS_BETWEEN_SAVES
    while running:
        try:
            wait(running, timeout=patience)
        finally:  # also on Ctrl-C
            start, done = time.perf_counter(), {x for x in running if x.done()}
            if succeeded := [x.result() for x in done if x.exception() is None]:
                keep(succeeded)
        try:
            for future in done:  # a failure is raised only now, when the others are kept
                future.result()
        except TerminatedWorkerError:
            raise ValueError("a worker was stopped, perhaps for lack of memory") from None
        running -= done
        # However long the file grows, saving takes a tenth of the time at most.
        patience = max(_SECONDS_BETWEEN_SAVES, 10 * (time.perf_counter() - start))


def _run_design(name: str, number: int, in_words: str, parameters: Parameters) -> str:
    """The results as CSV. Any error, as of a user's function, is told with its design."""
    study = SWEEPABLE[name]
    try:
        frame = study.run(**parameters)
    except Exception as error:
        cause = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
        notes = getattr(error, "__notes__", [])
        raise ValueError(". ".join([f"at {in_words}: {cause}", *notes])) from error
    frame.insert(0, "design", number)
    frame[[study.panel, study.line]] = frame[[study.panel, study.line]].map(as_cell)
    return frame.to_csv(index=False)
