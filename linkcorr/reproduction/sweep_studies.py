"""The studies that can be swept: how to check one design of each, and how to run it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, fields
from itertools import product
from typing import Any

import pandas as pd

from linkcorr.studies import adaptive_study
from linkcorr.studies.design import Design
from linkcorr.studies.methods import Methods, checked_methods
from linkcorr.studies.neighbour_study import (
    ESTIMATORS,
    MEASURES,
    NeighbourDesign,
    run_neighbour_study,
)
from linkcorr.studies.study import run_study

Curves = list[tuple[Hashable, Hashable]]
"""The labels of each panel and line in the results of one design, in their order."""

_COLUMNS = ("n", "n_tab", "n_sim", "n_cat1", "n_cat2", "seed", "window", "formulas", "exact")


@dataclass(frozen=True)
class Layout:
    """The columns of a study's results that make its figure.

    ``within`` is the column that varies within one design, and ``set_by`` the parameter that lists
    its values. ``one_scale`` says that the panels side by side can be compared.
    """

    value: str
    line: str
    panel: str
    within: str
    set_by: str
    one_scale: bool


@dataclass(frozen=True)
class Sweepable:
    """A study. ``check`` and ``run`` take its ``defaults``, or other values for them.

    ``run`` gives a tidy frame. A user cannot change what is ``preset``.
    """

    defaults: Mapping[str, object]
    check: Callable[..., Curves]
    run: Callable[..., pd.DataFrame]
    layout: Layout
    preset: tuple[str, ...] = ()

    @property
    def parameters(self) -> list[str]:
        """Those that a user can set."""
        return [name for name in self.defaults if name not in self.preset]


def _check_tables(methods: Methods, **parameters: Any) -> Curves:
    design = Design(**parameters)
    _naive, *labels = checked_methods(methods, exact=design.exact)
    if not labels:
        raise ValueError("methods must name one that is not naive")
    return list(product(design.kinds, labels))


def _run_tables(**parameters: Any) -> pd.DataFrame:
    study = run_study(**parameters, progress=False)
    design, results = study.design, study.by_method()
    columns = {name: getattr(design, name) for name in _COLUMNS}
    columns["replicate_seed"] = results.q.map(dict(design.runs))
    columns["q_assumed"] = results.q.map(design.assumed)
    if design.tables is not None:
        columns |= dict.fromkeys(["n", "n_tab", "n_cat1", "n_cat2"])
    return pd.DataFrame(columns).join(results)


def _check_neighbours(**parameters: Any) -> Curves:
    NeighbourDesign(**parameters)
    return list(product(MEASURES, ESTIMATORS))


def _run_neighbours(**parameters: Any) -> pd.DataFrame:
    study = run_neighbour_study(**parameters, progress=False)
    results = study.to_frame()
    columns = {name: value for name, value in vars(study.design).items() if name != "scenarios"}
    return pd.DataFrame(columns, index=results.index).join(results)


_OF_TABLES: dict[str, object] = {x.name: x.default for x in fields(Design)}
_OF_TABLES["methods"] = checked_methods(None, exact=False)
_TABLES = Layout(
    value="relative_mse",
    line="method",
    panel="attributes",
    within="q",
    set_by="q",
    one_scale=True,
)
_NEIGHBOURS = Layout(
    value="mse",
    line="estimator",
    panel="measure",
    within="scenario",
    set_by="scenarios",
    one_scale=False,
)

SWEEPABLE = {
    "thesis_study": Sweepable(_OF_TABLES, _check_tables, _run_tables, _TABLES),
    "adaptive": Sweepable(
        _OF_TABLES | {"methods": adaptive_study.METHODS, "n_sim": adaptive_study.N_SIM},
        _check_tables,
        _run_tables,
        _TABLES,
        preset=("methods", "exact"),
    ),
    "neighbour_model": Sweepable(
        {x.name: x.default for x in fields(NeighbourDesign)},
        _check_neighbours,
        _run_neighbours,
        _NEIGHBOURS,
    ),
}
"""Under the names of their notebooks."""
