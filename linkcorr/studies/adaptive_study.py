"""A preset of `run_study`: `adaptive` beside the thesis's estimators, on its design. New work."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from linkcorr.common import plot_style as style
from linkcorr.common.checks import Array
from linkcorr.studies.design import KINDS
from linkcorr.studies.methods import BASELINE, Method
from linkcorr.studies.study import Formulas, Study, run_study, total_relative_rmse
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import ESTIMATORS, THESIS_METHODS, USABLE_METHODS, Estimator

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


def _adaptive_in_order(cells: Cells) -> Array:
    """`adaptive`, told that the rows and the columns stand in their order."""
    rows, cols = cells.observed.shape[-2:]
    return ESTIMATORS["adaptive"](replace(cells, ranks=(np.arange(rows), np.arange(cols)))).values


METHODS: dict[str, Method] = {
    **{name: name for name in THESIS_METHODS},
    ADAPTIVE[0]: "adaptive",
    ADAPTIVE[1]: Estimator("new", "adaptive, with the order of the classes", _adaptive_in_order),
}


def compare_methods(n_sim: int = 400, **parameters: Any) -> pd.DataFrame:
    """Both measures for each kind of table, method and q. The parameters are `run_study`'s.

    `BEST` is the least value of any usable thesis method, with published or corrected formulas.
    """
    study = run_study(methods=METHODS, n_sim=n_sim, **parameters)
    usable = [name in USABLE_METHODS and name != BASELINE for name in study.methods]
    candidates = [_measures(study.with_formulas(x))[:, usable] for x in get_args(Formulas)]
    best = np.concatenate(candidates, axis=1).min(axis=1, keepdims=True)
    values = np.concatenate([_measures(study), best], axis=1)
    index = pd.MultiIndex.from_product(
        [study.design.q, [*study.methods, BEST], study.kinds], names=["q", "method", "attributes"]
    )
    return pd.DataFrame(values.reshape(len(index), -1), index, list(MEASURES)).reset_index()


def _measures(study: Study) -> Array:
    """The `MEASURES`, indexed [q, method, kind, measure]."""
    relative_rmse = total_relative_rmse(study.rmse, study.rmse[:, :1]).mean(axis=-1)
    return np.stack([study.relative_mse, relative_rmse], axis=-1)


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
