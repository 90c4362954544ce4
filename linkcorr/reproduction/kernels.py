"""Executing notebooks side by side with papermill, and leaving no kernel behind."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from jupyter_client.asynchronous import AsyncKernelClient
from jupyter_client.client import KernelClient
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from linkcorr.reproduction.document import Executed
from linkcorr.reproduction.parameters import ONE_THREAD

_ENVIRONMENT = ONE_THREAD | {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "LINKCORR_IN_TERMINAL": "1",  # progress bars go to standard error, and so not into the report
}

_LONGEST_SOCKET_PATH = 90


def execute_all(
    jobs: Mapping[Path, Mapping[str, object]], folder: Path, environment: Mapping[str, str]
) -> dict[Path, Executed]:
    """Run each notebook with its parameters, in ``folder``. The first failure stops the others."""
    start = time.perf_counter()
    environment = {**os.environ, **_ENVIRONMENT, **environment}
    # On the way out the kernels are killed first, which ends the threads that wait for them.
    with ThreadPoolExecutor(len(jobs)) as threads, ExitStack() as stack:
        kernels = {
            path: stack.enter_context(_kernel(folder / f"{number}", environment))
            for number, path in enumerate(jobs)
        }
        running = {
            threads.submit(_execute, path, parameters, kernels[path]): path
            for path, parameters in jobs.items()
        }
        for finished in as_completed(running):
            finished.result()
            seconds = time.perf_counter() - start
            wipe = "\r\033[K" if sys.stderr.isatty() else ""  # another notebook's progress bar
            print(f"{wipe}{running[finished].stem}: done in {seconds:.1f} s", file=sys.stderr)
    return {path: finished.result() for finished, path in running.items()}


class _ThisInterpreter(KernelManager):
    """Starts ipykernel from ``sys.executable``, whatever kernel a notebook names."""

    connected: KernelClient | None = None

    @property
    def kernel_spec(self) -> KernelSpec:
        """How to start the kernel."""
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=[*launch, "--HistoryManager.enabled=False"], language="python")

    def client(self, **options: Any) -> Any:
        """The connection that papermill uses. It is kept, because papermill does not close it."""
        self.client_factory = AsyncKernelClient
        self.connected = super().client(**options)
        return self.connected


@contextmanager
def _kernel(stem: Path, environment: Mapping[str, str]) -> Iterator[_ThisInterpreter]:
    """A running kernel, whose own files have names that start with ``stem``."""
    kernel = _ThisInterpreter(connection_file=f"{stem}.json")
    if os.name == "posix" and len(os.fsencode(stem)) < _LONGEST_SOCKET_PATH:
        # Kernels that start side by side can race for a port, which socket files cannot do.
        kernel.transport, kernel.ip = "ipc", str(stem)
    try:
        quiet = subprocess.DEVNULL
        kernel.start_kernel(cwd=stem.parent, env=environment, stdout=quiet, stderr=quiet)
        yield kernel
    finally:
        if kernel.has_kernel:
            kernel.shutdown_kernel(now=True)


def _execute(path: Path, parameters: Mapping[str, object], kernel: _ThisInterpreter) -> Executed:
    import papermill  # slow to load, so the kernels get a head start

    try:
        executed: Executed = papermill.execute_notebook(
            path,
            None,
            dict(parameters),
            kernel_name="python3",
            km=kernel,
            progress_bar=False,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        raise ValueError(f"{path.stem} failed: {error.evalue or error.ename}") from None
    except RuntimeError as error:  # the kernel has died, or did not start
        raise ValueError(f"{path.stem} failed: {error}") from None
    finally:
        if kernel.connected is not None:
            kernel.connected.stop_channels()
    return executed
