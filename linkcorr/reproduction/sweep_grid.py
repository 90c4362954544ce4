"""A grid of designs: every combination of the values of some parameters."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod

from linkcorr.common import checks, limits
from linkcorr.reproduction.sweep_studies import SWEEPABLE, Sweepable


@dataclass(frozen=True)
class Grid:
    """A study, the values of each parameter that is swept, and the parameters that are fixed.

    Every design is checked here, before any is run.

    >>> grid = Grid("thesis_study", {"n": [100, 300], "n_cat1": [3, 5]}, {"n_sim": 1000})
    >>> len(grid.points), grid.describe(2)
    (4, 'n = 100, n_cat1 = 5')
    """

    name: str
    swept: Mapping[str, Sequence[object]]
    fixed: Mapping[str, object]

    def __post_init__(self) -> None:
        checks.choice("the notebook of a sweep", self.name, SWEEPABLE)
        for name in (*self.swept, *self.fixed):
            self._check_name(name)
        for name, values in self.swept.items():
            if name in self.fixed:
                raise ValueError(f"{name} is both swept and fixed; leave out one")
            if not values:
                raise ValueError(f"the sweep of {name} has no values")
            if len(set(map(repr, values))) < len(values):
                raise ValueError(f"the sweep of {name} repeats a value; give each once")
        designs = prod(len(values) for values in self.swept.values())
        checks.whole("the number of designs in a sweep", designs, high=limits.SWEEP_DESIGNS)
        for number in self.points:
            try:
                self.study.check(**self.parameters(number))
            except ValueError as error:
                raise ValueError(f"at {self.describe(number)}: {error}") from None

    def _check_name(self, name: str) -> None:
        known = self.study.parameters
        if name not in known:
            near = difflib.get_close_matches(name, known, 1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise ValueError(
                f"a sweep of {self.name} has no parameter {name!r}.{hint} It has {', '.join(known)}"
            )
        if name == "methods" and name in self.swept:
            raise ValueError("methods is not swept: list them all, and each design runs them all")

    @property
    def study(self) -> Sweepable:
        """What is run at each point."""
        return SWEEPABLE[self.name]

    @cached_property
    def points(self) -> dict[int, dict[str, object]]:
        """The swept values of each design, which are numbered from 1. The last varies fastest."""
        combinations = enumerate(product(*self.swept.values()), 1)
        return {i: dict(zip(self.swept, values, strict=True)) for i, values in combinations}

    def parameters(self, number: int) -> dict[str, object]:
        """All that is set in one design."""
        return {**self.study.defaults, **self.fixed, **self.points[number]}

    def describe(self, number: int) -> str:
        """One design in words."""
        return ", ".join(f"{name} = {value!r}" for name, value in self.points[number].items())
