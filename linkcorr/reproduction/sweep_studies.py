"""The studies that can be swept: how to check one design of each, and how to run it."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import fields
from itertools import product
from typing import Any, NamedTuple

import pandas as pd

from linkcorr.studies import adaptive_study, neighbour_study
from linkcorr.studies.design import OF_DRAWN_TABLES, Design
from linkcorr.studies.study import run_study

Curves = Iterable[tuple[Hashable, Hashable]]
"""The labels of each panel and line in the results of one design, in their order."""

_COLUMNS = ("n", "n_tab", "n_sim", "n_cat1", "n_cat2", "seed", "window", "formulas", "exact")


class Sweepable(NamedTuple):
    """A study. ``check`` and ``run`` take its ``defaults``, or other values for them.

    ``run`` gives a tidy frame, in which the other four name the columns that make its figure.
    ``within`` is the one that varies within a design.
    """

    defaults: Mapping[str, object]
    check: Callable[..., Curves]
    run: Callable[..., pd.DataFrame]
    value: str = "relative_mse"
    panel: str = "attributes"
    line: str = "method"
    within: str = "q"


def _check_tables(**parameters: Any) -> Curves:
    design = Design(**parameters)
    _naive, *labels = design.methods
    if not labels:
        raise ValueError("methods must name one that is not naive")
    return product(design.sizes, labels)


def _run_tables(**parameters: Any) -> pd.DataFrame:
    study = run_study(**parameters, progress=False)
    design, results = study.design, study.by_method()
    columns = {name: getattr(design, name) for name in _COLUMNS}
    columns["replicate_seed"] = results.q.map(dict(design.runs))
    columns["q_assumed"] = results.q.map(design.assumed)
    if design.tables is not None:
        columns |= dict.fromkeys(OF_DRAWN_TABLES)
    return pd.DataFrame(columns).join(results)


def _check_neighbours(**parameters: Any) -> Curves:
    neighbour_study.NeighbourDesign(**parameters)
    return product(neighbour_study.MEASURES, neighbour_study.ESTIMATORS)


def _run_neighbours(**parameters: Any) -> pd.DataFrame:
    study = neighbour_study.run_neighbour_study(**parameters, progress=False)
    results = study.to_frame()
    columns = {name: value for name, value in vars(study.design).items() if name != "scenarios"}
    return pd.DataFrame(columns, index=results.index).join(results)


_THESIS = {x.name: x.default for x in fields(Design)} | {"methods": Design().methods}
_ADAPTIVE = _THESIS | {"methods": adaptive_study.METHODS, "n_sim": adaptive_study.N_SIM}
_NEIGHBOURS = {x.name: x.default for x in fields(neighbour_study.NeighbourDesign)}

SWEEPABLE = {
    "thesis_study": Sweepable(_THESIS, _check_tables, _run_tables),
    "adaptive": Sweepable(_ADAPTIVE, _check_tables, _run_tables),
    "neighbour_model": Sweepable(
        _NEIGHBOURS, _check_neighbours, _run_neighbours, "mse", "measure", "estimator", "scenario"
    ),
}
"""Under the names of their notebooks."""
