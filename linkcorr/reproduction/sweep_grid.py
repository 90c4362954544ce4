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

LABELLED = ("methods", "tables")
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
        require_known([*swept, *fixed], [*study.defaults], f"a sweep of {name} has no parameter")
        for key in swept:
            if key in LABELLED:
                raise ValueError(f"{key} is not swept, since each design runs all that are listed")
            if key in fixed:
                raise ValueError(f"{key} is both swept and fixed; leave out one")

        listed = {key: _plain(checks.several(f"the sweep of {key}", swept[key])) for key in swept}
        designs = prod(map(len, listed.values()))
        checks.whole("the number of designs in a sweep", designs, high=limits.SWEEP_DESIGNS)
        given = {key: x if key in LABELLED else _plain(x) for key, x in fixed.items()}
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

    def parameters(self, number: int, methods: Iterable[Hashable] = ()) -> Parameters:
        """All the parameters of one design, perhaps with only some of its methods."""
        parameters: dict[str, Any] = {**self.study.defaults, **self.fixed, **self.points[number]}
        if methods and "methods" in parameters:
            parameters["methods"] = {label: parameters["methods"][label] for label in methods}
        return parameters

    def describe(self, number: int) -> str:
        """One design in words."""
        return ", ".join(f"{name} = {value!r}" for name, value in self.points[number].items())

    def curves(self) -> Curves:
        """Check every design, and return the panels and lines that each of them gives."""
        for number in self.points:
            try:
                curves = self.study.check(**self.parameters(number))
            except ValueError as error:
                raise ValueError(f"at {self.describe(number)}: {error}") from None
        for key, values in self.swept.items():
            if len(self._axes[key]) < len(values):
                raise ValueError(f"the sweep of {key} repeats a value; give each once")
        return curves

    @cached_property
    def _axes(self) -> dict[str, dict[Hashable, int]]:
        """The place of each value of each parameter. One that is not swept has a single value."""
        fixed = {key: [x] for key, x in self.parameters(1).items() if key not in self.swept}
        return {
            key: {checks.several(key, x): place for place, x in enumerate(values)}
            for key, values in {**self.swept, **fixed}.items()
            if key not in LABELLED
        }

    def number_of(self, design: Parameters) -> int:
        """The number here of another grid's design. A KeyError names a value that is not here."""
        number = 0
        for key, places in self._axes.items():
            if checks.several(key, design[key]) not in places:
                raise KeyError(f"{key} = {design[key]!r}")
            number = number * len(places) + places[checks.several(key, design[key])]
        return number + 1


def _plain(value: Any) -> Any:
    """With lists for ranges and arrays, and Python's numbers for NumPy's, to be saved."""
    if isinstance(value, np.generic):
        return value.item()
    if np.iterable(value) and not isinstance(value, str | Mapping):
        return [_plain(x) for x in value]
    return value
