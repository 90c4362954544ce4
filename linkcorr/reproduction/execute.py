"""One notebook, run by papermill on this interpreter whatever kernel it names.

The runner starts this as ``python -m linkcorr.reproduction.execute SOURCE TARGET PARAMETERS``.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager


class ThisInterpreter(AsyncKernelManager):
    """Starts ipykernel from ``sys.executable``, without consulting the installed kernels."""

    def __init__(self, **options: Any) -> None:
        # Kernels that start side by side can race for a port, which socket files cannot do.
        sockets = {"transport": "ipc", "ip": f".kernel-{os.getpid()}"} if os.name == "posix" else {}
        super().__init__(**options, **sockets)

    @property
    def kernel_spec(self) -> KernelSpec:
        """How to start the kernel."""
        launch = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        return KernelSpec(argv=launch, language="python")


def main(source: str, target: str, parameters: str) -> int:
    """Execute the notebook. If a cell fails, print its error alone."""
    try:
        papermill.execute_notebook(
            Path(source),
            Path(target),
            json.loads(parameters),
            kernel_name="python3",
            kernel_manager_class=ThisInterpreter,
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stdout,  # progress bars, which the runner passes on
        )
    except papermill.PapermillExecutionError as error:
        Path(target).with_suffix(".error").write_text(error.evalue or error.ename, encoding="utf-8")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
