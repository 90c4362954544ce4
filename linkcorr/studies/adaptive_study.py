"""A preset of `run_study`: `adaptive` beside the thesis's estimators, on its design. New work."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.studies.design import Formulas
from linkcorr.studies.methods import BASELINE, Method
from linkcorr.studies.study import Study, run_study
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import ESTIMATORS, THESIS_METHODS, USABLE_METHODS, Estimator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

N_SIM = 400
ADAPTIVE = ("adaptive, unordered", "adaptive, ordered")
BEST = "best usable thesis method"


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
    both_formulas = pd.concat(_measures(study.with_formulas(x)) for x in get_args(Formulas))
    usable = both_formulas[both_formulas.method.isin(USABLE_METHODS)]
    best = usable.groupby(["q", "attributes"], as_index=False).min().assign(method=BEST)
    naive = best.assign(method=BASELINE, squared_error=1.0, total_relative_rmse=0.0)

    keys = {"q": study.design.q, "method": [*study.methods, BEST], "attributes": study.kinds}
    in_order = pd.MultiIndex.from_product(list(keys.values()), names=list(keys))
    everything = pd.concat([naive, _measures(study), best]).set_index(list(keys))
    return everything.loc[in_order].reset_index()


def _measures(study: Study) -> pd.DataFrame:
    frame = study.by_method().rename(columns={"relative_mse": "squared_error"})
    return frame[["q", "method", "attributes", "squared_error", "total_relative_rmse"]]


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
