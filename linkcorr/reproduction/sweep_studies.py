"""The studies that can be swept: how to check one design of each, and how to run it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, get_args

import pandas as pd

from linkcorr.common import checks
from linkcorr.studies import adaptive_study
from linkcorr.studies.design import Design
from linkcorr.studies.methods import Methods, checked_methods
from linkcorr.studies.neighbour_study import NeighbourDesign, run_neighbour_study
from linkcorr.studies.plot import SCALES, Scale
from linkcorr.studies.study import Formulas, run_study


@dataclass(frozen=True)
class Layout:
    """The columns of a study's results that make its figure.

    ``within`` is the column that varies within one design, and ``set_by`` the parameter that lists
    its values. ``one_scale`` says that the panels side by side can be compared.
    """

    value: str
    scale: Scale
    line: str
    panel: str
    within: str
    set_by: str
    one_scale: bool


@dataclass(frozen=True)
class Sweepable:
    """A study. ``check`` and ``run`` take the same parameters; ``run`` gives a tidy frame."""

    parameters: tuple[str, ...]
    check: Callable[..., object]
    run: Callable[..., pd.DataFrame]
    layout: Layout
    defaults: Mapping[str, object] = field(default_factory=dict)


def _check_tables(
    methods: Methods | None = None,
    formulas: Formulas = "published",
    exact: bool = False,
    **design: Any,
) -> None:
    Design(**design)
    if len(checked_methods(methods, exact=exact)) == 1:
        raise ValueError("methods must name one that is not naive")
    checks.choice("formulas", formulas, get_args(Formulas))


def _run_tables(**parameters: Any) -> pd.DataFrame:
    study = run_study(**parameters, progress=False)
    design, results = study.design, study.by_method()
    columns = {
        "n": design.n,
        "n_tab": design.n_tab,
        "n_sim": design.n_sim,
        "n_cat1": design.n_cat1,
        "n_cat2": design.n_cat2,
        "seed": design.seed,
        "window": design.window,
        "formulas": study.formulas,
        "exact": study.exact,
        "replicate_seed": results.q.map(dict(design.runs)),
        "q_assumed": results.q.map(design.assumed),
    }
    return pd.DataFrame(columns).join(results)


def _run_neighbours(**parameters: Any) -> pd.DataFrame:
    study = run_neighbour_study(**parameters, progress=False)
    results = study.to_frame()
    columns = {name: value for name, value in vars(study.design).items() if name != "scenarios"}
    return pd.DataFrame(columns, index=results.index).join(results)


_OF_DESIGN = tuple(x.name for x in fields(Design) if x.name != "tables")
_TABLES = Layout(
    value="relative_mse",
    scale=SCALES["relative_mse"],
    line="method",
    panel="attributes",
    within="q",
    set_by="q",
    one_scale=True,
)
_NEIGHBOURS = Layout(
    value="mse",
    scale=Scale("mean squared error", log=True),
    line="estimator",
    panel="measure",
    within="scenario",
    set_by="scenarios",
    one_scale=False,
)

SWEEPABLE = {
    "thesis_study": Sweepable(
        (*_OF_DESIGN, "formulas", "exact", "methods"), _check_tables, _run_tables, _TABLES
    ),
    "adaptive": Sweepable(
        (*_OF_DESIGN, "formulas"),
        _check_tables,
        _run_tables,
        _TABLES,
        {"methods": adaptive_study.METHODS, "n_sim": adaptive_study.N_SIM},
    ),
    "neighbour_model": Sweepable(
        tuple(x.name for x in fields(NeighbourDesign)),
        NeighbourDesign,
        _run_neighbours,
        _NEIGHBOURS,
    ),
}
"""Under the names of their notebooks."""
