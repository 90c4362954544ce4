"""Running long loops: a progress bar where they are slow, and one thread for small matrices."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import TextIO, TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

T = TypeVar("T")

_PATIENCE = 2.0
"""Seconds before a bar appears."""


def steps_of(steps: Sequence[T], label: str) -> Iterable[T]:
    """The steps, with a bar that appears only if they take long, and goes when they are done."""
    return tqdm(steps, desc=label, delay=_PATIENCE, leave=False, ascii=" #", file=progress_stream())


def progress_stream() -> TextIO:
    """Standard error, except in a Jupyter kernel, where that is shown in red like an error.

    ``linkcorr reproduce`` sets the variable for its kernels, whose errors go to the terminal.
    """
    in_kernel = type(sys.stderr).__module__.startswith("ipykernel")
    return sys.stdout if in_kernel and "LINKCORR_IN_TERMINAL" not in os.environ else sys.stderr


def one_thread() -> AbstractContextManager[object]:
    """A context for a loop of many small matrix products.

    They gain nothing from more threads, and on a busy machine they take several times as long,
    since each product waits for a thread that has no core.
    """
    return threadpool_limits(1, user_api="blas")
