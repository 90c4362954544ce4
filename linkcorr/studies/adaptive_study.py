"""A preset of `run_study`: `adaptive` beside the thesis's estimators, on its design. New work."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.studies.methods import BASELINE, Method
from linkcorr.studies.study import Formulas, Study, run_study
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import ESTIMATORS, THESIS_METHODS, USABLE_METHODS, Estimator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

N_SIM = 400
ADAPTIVE = ("adaptive, unordered", "adaptive, ordered")
BEST = "best usable thesis method"
MEASURES = ("squared_error", "total_relative_rmse")


def _adaptive_in_order(cells: Cells) -> Array:
    """`adaptive`, told that the rows and the columns stand in their order."""
    rows, cols = cells.observed.shape[-2:]
    return ESTIMATORS["adaptive"](replace(cells, ranks=(np.arange(rows), np.arange(cols)))).values


METHODS: dict[str, Method] = {
    **{name: name for name in THESIS_METHODS},
    ADAPTIVE[0]: "adaptive",
    ADAPTIVE[1]: Estimator("new", "adaptive, with the order of the classes", _adaptive_in_order),
}


def compare_methods(n_sim: int = N_SIM, **parameters: Any) -> pd.DataFrame:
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
    others = study.by_method().total_relative_rmse.to_numpy()
    relative_rmse = np.zeros(study.relative_mse.shape)  # naive's is 0
    relative_rmse[:, 1:] = others.reshape(len(study.kinds), -1, len(study.design.q)).T
    return np.stack([study.relative_mse, relative_rmse], axis=-1)


def overview(results: pd.DataFrame, measure: str) -> pd.DataFrame:
    """One measure for the methods that matter most, by q."""
    table = results.pivot(index=["attributes", "method"], columns="q", values=measure)
    shown = ["Q", "Qinv", "E3", BEST, "Reg_opt_true", *ADAPTIVE]
    return table.loc[pd.MultiIndex.from_product([results.attributes.unique(), shown])].add_prefix(
        "q = "
    )


def plot_comparison(results: pd.DataFrame) -> "Figure":
    """Summed squared error relative to naive, for both kinds of table."""
    from linkcorr.studies.plot import plot_panels  # loads matplotlib

    oracle = "Reg_opt_true"
    labels = {"Q": "Q", "Qinv": "Qinv", "E3": "E3", f"{oracle} (knows the truth)": oracle}
    labels |= {name: name for name in ADAPTIVE}
    panels = {}
    for kind, rows in results.groupby("attributes", sort=False):
        curves = rows.pivot(index="q", columns="method", values="squared_error")
        title = f"{str(kind).capitalize()} tables"
        panels[title] = pd.DataFrame({label: curves[method] for label, method in labels.items()})
    return plot_panels(panels, "relative_mse", methods=labels)
