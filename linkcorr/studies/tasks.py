"""Running the independent parts of a study, here or on an executor, with a progress bar."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import TypeVar

from tqdm import tqdm

from linkcorr.common.loops import progress_stream

Task = TypeVar("Task")
Result = TypeVar("Result")
Advance = Callable[[float], object]
"""Told how much more of its task, as a share, a function has finished."""

QUIET_SECONDS = 5.0
"""A run shows its progress once it has lasted this long."""

_LAYOUT = "{desc}: {percentage:3.0f}%|{bar:20}| {elapsed} so far, {remaining} to go"


def run_all(
    function: Callable[[Task, Advance], Result],
    tasks: Sequence[Task],
    executor: Executor | None,
    progress: bool,
    label: str = "simulation study",
) -> list[Result]:
    """The results in the order of the tasks. Each task carries its own seed."""
    with tqdm(
        desc=label,
        total=len(tasks),
        delay=QUIET_SECONDS,
        disable=not progress,
        bar_format=_LAYOUT,
        ascii=" #",  # every encoding has these two
        miniters=0,  # steps are uneven, so only the clock decides when to redraw
        file=progress_stream(),
    ) as bar:

        def advance(share: float) -> None:
            bar.update(min(share, len(tasks) - bar.n))  # the shares may add up to a hair too much

        apply, report = (map, advance) if executor is None else (executor.map, _ignore)
        results = []
        for result in apply(function, tasks, [report] * len(tasks)):
            results.append(result)
            bar.update(len(results) - bar.n)
        return results


def _ignore(share: float) -> None:
    """Another process cannot report to the bar."""
