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

_STEPS = 1000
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
        total=_STEPS,
        delay=QUIET_SECONDS,
        disable=not progress,
        bar_format=_LAYOUT,
        ascii=" #",  # every encoding has these two
        miniters=0,  # steps are uneven, so only the clock decides when to redraw
        file=progress_stream(),
    ) as bar:
        done = 0.0

        def advance(share: float) -> None:
            nonlocal done
            done += share / len(tasks)
            bar.update(round(_STEPS * done) - bar.n)

        if executor is None:
            return [function(task, advance) for task in tasks]
        results = []
        for result in executor.map(function, tasks, [_ignore] * len(tasks)):
            results.append(result)
            advance(1)
        return results


def _ignore(share: float) -> None:
    """Another process cannot report to the bar."""
