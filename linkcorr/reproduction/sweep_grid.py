"""A grid of designs: every combination of the values of some parameters."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, Self

import numpy as np

from linkcorr.common import checks, limits
from linkcorr.reproduction.parameters import require_known
from linkcorr.reproduction.sweep_studies import SWEEPABLE, Curves, Sweepable
from linkcorr.studies.methods import checked_methods

Parameters = Mapping[str, Any]

_LABELLED = ("methods", "tables")
"""Every design runs all of these, and the results of each do not depend on the others."""


@dataclass(frozen=True)
class Grid:
    """A study, the values of each parameter that is swept, and the parameters that are fixed.

    >>> grid = Grid.of("thesis_study", {"n": [100, 300], "n_cat1": range(3, 5)}, {"n_sim": 1000})
    >>> len(grid.points), grid.describe(2)
    (4, 'n = 100, n_cat1 = 4')
    """

    name: str
    swept: Mapping[str, Sequence[object]]
    fixed: Parameters

    @classmethod
    def of(cls, name: str, swept: Mapping[str, Iterable[object]], fixed: Parameters) -> Self:
        """Check the names of a user's parameters, and put their values in plain Python."""
        study = SWEEPABLE[checks.choice("the study of a sweep", name, SWEEPABLE)]
        if not (isinstance(swept, Mapping) and swept):
            raise ValueError("swept must map parameters to their values, as in {'n': [100, 300]}")
        require_known([*swept, *fixed], study.parameters, f"a sweep of {name} has no parameter")

        listed = {key: _plain(checks.several(f"the sweep of {key}", swept[key])) for key in swept}
        for key, values in listed.items():
            if key in _LABELLED:
                raise ValueError(
                    f"{key} is not swept: list them all, and each design runs them all"
                )
            if key in fixed:
                raise ValueError(f"{key} is both swept and fixed; leave out one")
            if len({repr(x) if isinstance(x, list | dict) else x for x in values}) < len(values):
                raise ValueError(f"the sweep of {key} repeats a value; give each once")
        designs = prod(map(len, listed.values()))
        checks.whole("the number of designs in a sweep", designs, high=limits.SWEEP_DESIGNS)
        given = {key: x if key in _LABELLED else _plain(x) for key, x in fixed.items()}
        if "methods" in given:
            given["methods"] = checked_methods(given["methods"], exact=False)
        return cls(name, listed, given)

    @property
    def study(self) -> Sweepable:
        """What is run at each point."""
        return SWEEPABLE[self.name]

    @cached_property
    def points(self) -> dict[int, dict[str, object]]:
        """The swept values of each design, which are numbered from 1. The last varies fastest."""
        combinations = enumerate(product(*self.swept.values()), 1)
        return {i: dict(zip(self.swept, values, strict=True)) for i, values in combinations}

    def parameters(self, number: int) -> dict[str, Any]:
        """All the parameters of one design."""
        return {**self.study.defaults, **self.fixed, **self.points[number]}

    def with_methods(self, number: int, labels: Iterable[Hashable]) -> Parameters:
        """The same with only some of the methods, if the study has a choice of them."""
        parameters = self.parameters(number)
        if "methods" in parameters:
            parameters["methods"] = {label: parameters["methods"][label] for label in labels}
        return parameters

    def curves(self) -> Curves:
        """Check every design, and return the panels and lines that each of them gives."""
        for number in self.points:
            try:
                curves = self.study.check(**self.parameters(number))
            except ValueError as error:
                raise ValueError(f"at {self.describe(number)}: {error}") from None
        return curves

    def describe(self, number: int) -> str:
        """One design in words."""
        return _in_words(self.points[number])

    def identity(self, number: int) -> Hashable:
        """What makes a design the same one in another grid."""
        parameters = self.parameters(number)
        return tuple(checks.several(x, parameters[x]) for x in parameters if x not in _LABELLED)

    @cached_property
    def numbers(self) -> dict[Hashable, int]:
        """The number of each `identity`."""
        return {self.identity(number): number for number in self.points}

    def lacks(self, design: Parameters) -> str:
        """In words, the values of another grid's design that no design of this one has."""
        taken = {key: [x] for key, x in self.parameters(1).items()} | dict(self.swept)
        lacking = {
            key: value
            for key, value in design.items()
            if key not in _LABELLED
            and checks.several(key, value) not in [checks.several(key, x) for x in taken[key]]
        }
        return _in_words(lacking)

    @property
    def has_own_methods(self) -> bool:
        """Whether it has methods that their labels do not identify."""
        return any(label != method for label, method in self.fixed.get("methods", {}).items())

    @property
    def fixed_by_label(self) -> Parameters:
        """The fixed parameters, with the labels alone of the methods and the tables."""
        return {
            key: list(map(str, x or ())) if key in _LABELLED else x for key, x in self.fixed.items()
        }


def _plain(value: Any) -> Any:
    """With lists for ranges and arrays, and Python's numbers for NumPy's, to be saved."""
    if isinstance(value, np.generic):
        return value.item()
    if np.iterable(value) and not isinstance(value, str | Mapping):
        return [_plain(x) for x in value]
    return value


def _in_words(parameters: Parameters) -> str:
    return ", ".join(f"{name} = {value!r}" for name, value in parameters.items())
