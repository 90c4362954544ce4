"""The notebooks, and the checking of their parameters before any of them runs."""

import ast
import difflib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from linkcorr.common import checks
from linkcorr.reproduction.examples import example_design
from linkcorr.studies.design import Design
from linkcorr.studies.neighbour_study import NeighbourDesign

_PACKAGE = Path(__file__).parents[1]
FOLDER = next(x for x in (_PACKAGE / "notebooks", _PACKAGE.parent / "notebooks") if x.is_dir())
"""In a wheel the notebooks are inside the package, and in a checkout beside it."""

_SET_BY_RUNNER = ("out", "compare")


@dataclass(frozen=True)
class Notebook:
    """A notebook, with a function that checks its parameters and returns them in one form."""

    name: str
    check: Callable[..., object]
    by_default: bool = True

    @property
    def path(self) -> Path:
        """Where it is stored."""
        return FOLDER / f"{self.name}.ipynb"

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """What its parameters cell declares, apart from what the runner sets."""
        cells = json.loads(self.path.read_text(encoding="utf-8"))["cells"]
        cell = next(x for x in cells if "parameters" in x["metadata"].get("tags", ()))
        lines = (x for x in ast.parse("".join(cell["source"])).body if isinstance(x, ast.Assign))
        declared = {ast.unparse(x.targets[0]): ast.literal_eval(x.value) for x in lines}
        return {name: value for name, value in declared.items() if name not in _SET_BY_RUNNER}

    def take(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Those of the parameters that it declares."""
        return {name: value for name, value in parameters.items() if name in self.defaults}

    def is_unchanged_by(self, parameters: Mapping[str, Any]) -> bool:
        """Whether the parameters, which must be valid, come to the same as its defaults."""
        return self.check(**self.defaults | self.take(parameters)) == self.check(**self.defaults)


def _validation(seed: int, n_random: int, n_sim: int, q: Sequence[float]) -> object:
    return Design(seed=seed, n_sim=n_sim, q=q), checks.whole("n_random", n_random, 0, 1000)


def _tutorial(key: str, seed: int) -> object:
    return checks.choice("key", key, ("date_of_birth", "postcode")), checks.whole("seed", seed)


NOTEBOOKS = {
    notebook.name: notebook
    for notebook in (
        Notebook("thesis_examples", example_design),
        Notebook("thesis_study", Design),
        Notebook("neighbour_model", NeighbourDesign),
        Notebook("adaptive", Design),
        Notebook("tutorial", _tutorial, by_default=False),
        Notebook("validation", _validation, by_default=False),
    )
}


def select(names: Sequence[str], parameters: Mapping[str, Any]) -> list[Notebook]:
    """The named notebooks or the default ones, if between them they declare every parameter."""
    stems = [checks.choice("a notebook", Path(name).stem, NOTEBOOKS) for name in names]
    chosen = [x for x in NOTEBOOKS.values() if (x.name in stems if stems else x.by_default)]
    declared = sorted({name for notebook in chosen for name in notebook.defaults})
    for name in parameters:
        if name not in declared:
            near = difflib.get_close_matches(name, declared, 1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise ValueError(
                f"no notebook in this run has a parameter {name!r}.{hint} "
                f"They have {', '.join(declared)}"
            )
    return chosen
