"""The adaptive estimator beside the thesis's, on the draws of the thesis's design. New work."""

from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from linkcorr.common import plot_style as style
from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.studies.design import KINDS, Design, Files
from linkcorr.studies.study import run_study, total_relative_rmse
from linkcorr.studies.tasks import Advance, run_all
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import THESIS_METHODS, USABLE_METHODS, estimate
from linkcorr.tables.model import ratio

ADAPTIVE = ("adaptive, unordered", "adaptive, ordered")
BEST = "best usable thesis method"
MEASURES = {
    "squared_error": "summed squared error / naive's",
    "total_relative_rmse": "total relative RMSE against naive",
}

_LOOKS: dict[str, dict[str, Any]] = {
    "Q": {"color": style.BLUE, "marker": "s"},
    "Qinv": {"color": style.BLUE, "marker": "s", "linestyle": "--", "mfc": "white"},
    "E3": {"color": style.RED, "marker": "o"},
    "Reg_opt_true": {"color": style.GREEN, "marker": "^", "linestyle": "--", "mfc": "white"},
    ADAPTIVE[0]: {"color": style.BLACK, "marker": "P", "linestyle": "--", "mfc": "white", "ms": 5},
    ADAPTIVE[1]: {"color": style.BLACK, "marker": "P", "ms": 5},
}


def compare_methods(
    n_sim: int = 400, *, executor: Executor | None = None, progress: bool = True, **parameters: Any
) -> pd.DataFrame:
    """Both measures for each kind of table, method and q. The parameters are those of `Design`.

    `BEST` is the least value of any usable thesis method, with published or corrected formulas.
    """
    design = Design(n_sim=n_sim, **parameters)
    thesis = run_study(**asdict(design), executor=executor, progress=progress)
    task = partial(_adaptive_mse, design, design.draw_files())
    adaptive = np.sqrt(run_all(task, design.runs, executor, progress))
    rmse = np.concatenate([thesis.rmse, adaptive, thesis.with_formulas("corrected").rmse], axis=1)

    squares = (rmse**2).sum(axis=(-3, -2, -1))
    values = np.stack(
        [ratio(squares, squares[:, :1], 1), total_relative_rmse(rmse, rmse[:, :1]).mean(axis=-1)],
        -1,
    )
    methods = [*THESIS_METHODS, *ADAPTIVE]
    usable = [m in USABLE_METHODS and m != "naive" for m in (*methods, *THESIS_METHODS)]
    best = values[:, usable].min(axis=1, keepdims=True)
    values = np.concatenate([values[:, : len(methods)], best], axis=1)
    index = pd.MultiIndex.from_product(
        [design.q, [*methods, BEST], KINDS], names=["q", "method", "attributes"]
    )
    return pd.DataFrame(values.reshape(len(index), -1), index, list(MEASURES)).reset_index()


def _adaptive_mse(design: Design, files: Files, run: tuple[float, int], advance: Advance) -> Array:
    """Indexed [unordered or ordered, kind, table, row, column]."""
    (q, seed), truth = run, files.tables
    ranks = np.arange(design.n_cat1), np.arange(design.n_cat2)
    total = np.zeros((len(ADAPTIVE), *truth.shape))
    for batch in files.replicates(q, design.n_sim, RStream(seed)):
        for ordered, kind, table in np.ndindex(total.shape[:3]):
            stack = np.ascontiguousarray(batch[:, kind, table], dtype=float)
            fit = estimate("adaptive", Cells.of_tables(stack, q, ranks=ranks if ordered else None))
            total[ordered, kind, table] += ((fit - truth[kind, table]) ** 2).sum(axis=0)
        advance(len(batch) / design.n_sim)
    return total / design.n_sim


def overview(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """One measure for the methods that matter most, by q."""
    table = results.pivot(index=["attributes", "method"], columns="q", values=measure)
    shown = ["Q", "Qinv", "E3", BEST, "Reg_opt_true", *ADAPTIVE]
    return table.loc[pd.MultiIndex.from_product([KINDS, shown])].add_prefix("q = ")


def plot_comparison(results: pd.DataFrame) -> Figure:
    """Summed squared error relative to naive, for both kinds of table."""
    results = results.sort_values("q")
    with style.canvas(8, 3.7, 1, 2, sharey=True) as (figure, panels):
        for axes, kind in zip(panels, KINDS, strict=True):
            axes.axhline(1, color=style.GREY, linewidth=0.7)
            for method, look in _LOOKS.items():
                rows = results[(results.method == method) & (results.attributes == kind)]
                label = f"{method} (knows the truth)" if method == "Reg_opt_true" else method
                axes.plot(rows.q, rows.squared_error, label=label, **look)
            axes.set(title=f"{kind.capitalize()} tables", xlabel="probability q of a correct link")
        panels[0].set(ylim=(0, 2.8), ylabel=MEASURES["squared_error"])
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
