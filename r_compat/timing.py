"""The time that R and linkcorr take. R is timed inside R, so rpy2 adds nothing to its side."""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

import linkcorr
from linkcorr.reproduction.examples import draw_examples
from linkcorr.studies.design import Design
from r_compat.cases import Call, calls_on
from r_compat.original import Original, set_seed
from r_compat.study_slice import Replicate, estimates, r_dummies

_BUDGET = 0.03


def _steady(seconds: Callable[[int], float]) -> float:
    """The best of three runs, each of as many calls as fill the budget, after one to warm up."""
    times = max(int(_BUDGET / max(seconds(1), 1e-5)), 1)
    return min(seconds(times) for _ in range(3))


def _time_both(original: Original, call: Call) -> tuple[float, float]:
    """The seconds of one call in R, and in linkcorr."""
    ours = timeit.Timer(partial(call.on, linkcorr))
    return (
        _steady(lambda times: original.seconds(call.function, *call.args, times=times)),
        _steady(lambda times: ours.timeit(times) / times),
    )


def time_functions(original: Original) -> pd.DataFrame:
    """Milliseconds per call on Table 5 of the thesis: n = 300, q = 0.8."""
    rows = {}
    for call in calls_on("Table 5", draw_examples().observed[0.8][0], 0.8):
        if call.function not in rows:
            rows[call.function] = _time_both(original, call)
    frame = 1000 * pd.DataFrame.from_dict(rows, "index", columns=["R, ms", "linkcorr, ms"])
    frame["R / linkcorr"] = frame["R, ms"] / frame["linkcorr, ms"]
    return frame.loc[list(linkcorr.R_NAMES)].rename_axis("function")


class _Stopwatch:
    """Stands in for the original, and adds up the time of its calls."""

    def __init__(self, original: Original) -> None:
        self.original, self.seconds = original, 0.0

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            result = getattr(self.original, name)(*args)
            # The thesis's study works out the posteriors once for each of its three priors.
            repeats = 3 if name == "rev_probabilities_fun" else 1
            self.seconds += repeats * self.original.seconds(name, *args)
            return result

        return call


def study_seconds(original: Original, n_sim: int) -> float:
    """R's time for the whole study, scaled up from ``n_sim`` replicates of table 1 at each q.

    It counts the calls to Functions.R alone, and so leaves out W_MSE and the products C Z.
    """
    design, draws, tables = Design(), _Stopwatch(original), _Stopwatch(original)
    Y, *second = r_dummies(design)
    for q, seed in design.runs:
        set_seed(seed)
        for _ in range(n_sim):
            C = draws.drawC(original.lambdaExact(design.n, q), design.n)
            for Z in second:
                estimates(tables, Replicate(q, Y, Z, C))
    return (draws.seconds + tables.seconds * design.n_tab) * design.n_sim / n_sim
