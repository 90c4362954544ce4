"""The library calls that are timed, and the files for the command line. No input is tuned to.

``python -m benchmarks.workloads NAME SIZE`` prints the seconds that one cold call takes.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import linkcorr as lc
from linkcorr.common.checks import Array
from linkcorr.studies.adaptive_study import compare_methods

Job = Callable[[], object]


def table(categories: int, links: int) -> Array:
    """A table with uneven margins and a strong diagonal."""
    rng = np.random.default_rng(categories)
    margin = rng.dirichlet(np.full(categories, 3))
    shares = np.outer(margin, margin) * rng.lognormal(0, 0.3, (categories, categories))
    shares += np.diag(margin) / 2
    return rng.multinomial(links, shares.ravel() / shares.sum()).reshape(shares.shape)


def counts(records: int) -> Array:
    """Neighbour counts with a long tail."""
    rng = np.random.default_rng(records)
    return (rng.random(records) < 0.9) + rng.poisson(rng.gamma(0.5, 2, records))


def linkage(records: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Pairs that agree on a key, and their two files."""
    rng = np.random.default_rng(records)
    key, wrong = rng.integers(5 * records, size=(2, records))
    state, other = rng.choice(["nsw", "vic", "qld", "wa", "sa", "tas", "act", "nt"], (2, records))
    a = pd.DataFrame({"key": key, "y": state}).rename_axis("id_a")
    key, state = (np.where(rng.random(records) < 0.9, *x) for x in ((key, wrong), (state, other)))
    b = pd.DataFrame({"key": key, "z": state}).rename_axis("id_b")
    return a.reset_index().merge(b.reset_index(), on="key")[["id_a", "id_b"]], a, b


def _correct(categories: int, links: int, method: str = "adaptive") -> Job:
    observed = table(categories, links)
    return lambda: lc.correct(observed, 0.8, method=method).to_frame()


def _blocks(blocks: int) -> Job:
    observed = {block: table(5, 100 + block % 50) for block in range(blocks)}
    return lambda: lc.correct(observed, 0.8).to_frame()


def _errors(records: int) -> Job:
    observed = counts(records)
    return lambda: lc.estimate_errors(observed).conf_int()


def _pairs(records: int) -> Job:
    files = linkage(records)
    return lambda: lc.Pairs(*files).select("all").correct("y", "z").to_frame()


LIBRARY: dict[str, Callable[[int], Job]] = {
    "study": lambda size: lambda: lc.run_study(n_sim=size, progress=False).to_frame(),
    "study_n": lambda size: lambda: lc.run_study(n=size, progress=False).to_frame(),
    "neighbour_study": lambda size: (
        lambda: lc.run_neighbour_study(repetitions=size, progress=False)
    ),
    "adaptive_study": lambda size: lambda: compare_methods(size, progress=False),
    "small_table": lambda size: _correct(5, size),
    "small_table_E1": lambda size: _correct(5, size, "E1"),
    "large_table": lambda size: _correct(50, size),
    "large_table_E1": lambda size: _correct(50, size, "E1"),
    "cells": lambda size: _correct(round(size**0.5), 10**8),
    "blocks": _blocks,
    "errors": _errors,
    "pairs": _pairs,
}


def write_files(kind: str, size: int, folder: Path) -> None:
    """Save the input of one kind of command."""
    if kind == "table":
        pd.DataFrame(table(50, size)).to_csv(folder / "table.csv")
    elif kind == "links":
        _, a, b = linkage(size)
        a.assign(z=b.z).drop(columns="key").to_csv(folder / "links.csv")
    elif kind == "pairs":
        for name, frame in zip(("pairs", "a", "b"), linkage(size), strict=True):
            frame.to_csv(folder / f"{name}.csv", index=name != "pairs")


if __name__ == "__main__":
    name, size, *folder = sys.argv[1:]
    if folder:
        write_files(name, int(size), Path(folder[0]))
    else:
        for public in dir(lc):  # imports are not part of the call
            getattr(lc, public)
        job, start = LIBRARY[name](int(size)), time.perf_counter()
        job()
        print(time.perf_counter() - start)
