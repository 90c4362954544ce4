"""The processes that run the designs of a sweep.

They are loky's, which unlike those of the standard library take a function that was defined in a
notebook, and do not run the user's script again as they start.
"""

import os
import signal
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager

import loky
from loky.process_executor import TerminatedWorkerError
from tqdm import tqdm

from linkcorr.common.text import for_spreadsheet
from linkcorr.reproduction.parameters import ONE_THREAD
from linkcorr.reproduction.sweep_grid import Grid, Parameters
from linkcorr.reproduction.sweep_studies import SWEEPABLE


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


def submit(pool: Executor, grid: Grid, designs: Mapping[int, Parameters]) -> dict[Future[str], int]:
    """Hand out some numbered designs. The workers start now, and inherit that Ctrl-C is ignored."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
            restore.callback(signal.signal, signal.SIGINT, handler)
        return {pool.submit(_run_design, grid.name, i, designs[i]): i for i in designs}


def _run_design(name: str, number: int, parameters: Parameters) -> str:
    """The results of one design, as CSV."""
    study = SWEEPABLE[name]
    frame = study.run(**parameters)
    frame.insert(0, "design", number)
    for labels in (study.layout.panel, study.layout.line):
        frame[labels] = frame[labels].map(str).map(for_spreadsheet)
    return frame.to_csv(index=False)


def result(future: Future[str], design: str) -> str:
    """What a worker returns. Any error, as of a user's function, is told with its design."""
    try:
        return future.result()
    except (TerminatedWorkerError, MemoryError):
        raise ValueError("a worker was stopped, perhaps for lack of memory") from None
    except Exception as error:
        cause = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
        notes = getattr(error, "__notes__", [])
        raise ValueError(". ".join([f"at {design}: {cause}", *notes])) from error
