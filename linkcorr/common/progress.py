"""Progress bars for work that is usually quick."""

import sys
from collections.abc import Iterable, Sequence
from typing import TextIO, TypeVar

from tqdm import tqdm

T = TypeVar("T")

_PATIENCE = 2.0
"""Seconds before a bar appears."""


def steps_of(steps: Sequence[T], label: str) -> Iterable[T]:
    """The steps, with a bar that appears only if they take long, and goes when they are done."""
    return tqdm(steps, desc=label, delay=_PATIENCE, leave=False, ascii=" #", file=progress_stream())


def progress_stream() -> TextIO:
    """Standard error, except in a Jupyter kernel, where that is shown in red like an error."""
    in_kernel = type(sys.stderr).__module__.startswith("ipykernel")
    return sys.stdout if in_kernel else sys.stderr
