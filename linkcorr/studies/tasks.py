"""Running the independent parts of a study, here or on an executor."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any, TypeVar

from tqdm import tqdm

Result = TypeVar("Result")
Advance = Callable[[float], Any]
"""Told how much more of its task, as a share, a function has finished."""

QUIET_SECONDS = 5.0
"""A run shows its progress once it has lasted this long."""


def run_all(
    function: Callable[[Any, Advance], Result],
    tasks: Sequence[Any],
    executor: Executor | None,
    progress: bool,
) -> list[Result]:
    """The results in the order of the tasks. Each task carries its own seed."""
    layout = "{percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} to go"
    with tqdm(total=1000, delay=QUIET_SECONDS, disable=not progress, bar_format=layout) as bar:
        done = 0.0

        def advance(share: float) -> None:
            nonlocal done
            done += share / len(tasks)
            bar.update(round(1000 * done) - bar.n)

        if executor is None:
            return [function(task, advance) for task in tasks]
        results = []
        for result in executor.map(function, tasks, [_ignore] * len(tasks)):
            results.append(result)
            advance(1)
        return results


def _ignore(share: float) -> None:
    """Another process cannot report to the bar."""
