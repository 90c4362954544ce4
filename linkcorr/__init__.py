"""Correct contingency tables for record-linkage errors, and estimate those errors.

Names load on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "tables.correction": ["correct"],
    "tables.result": ["Correction"],
    "tables.accuracy": ["Audit"],
    "neighbours.error_rates": ["estimate_errors", "ErrorRates"],
    "neighbours.estimators": ["blakely_salmond", "neighbour_model", "fellegi_sunter"],
    "linkage.pairs": ["Pairs"],
    "linkage.links": ["Links"],
    "linkage.example": ["example_files"],
    "reproduction.study": ["run_study", "Study"],
    "reproduction.neighbour_study": ["run_neighbour_study"],
    "r_random": ["RStream"],
    "functions": [
        "lambdaExact",
        "drawPerm",
        "drawC",
        "var_fun",
        "v_prag_fun",
        "v_opt_fun",
        "reg_est1",
        "reg_est_opt1",
        "u_prag_fun",
        "u_opt_fun",
        "reg_est2",
        "reg_est_opt2",
        "plus_fun",
        "minus_fun",
        "equal_fun",
        "rev_probabilities_fun",
        "multiply_P_prob",
        "prior_fun",
        "alt_prior_fun",
        "expected_values_fun",
    ],
}
_HOME = {name: module for module, names in _MODULES.items() for name in names}

R_NAMES = tuple(_MODULES["functions"])
"""The functions of the thesis's Functions.R."""

__all__ = list(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'linkcorr' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"linkcorr.{_HOME[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
