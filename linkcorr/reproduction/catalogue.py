"""The notebooks, and the checking of their parameters before any of them runs.

``python -m linkcorr.reproduction.catalogue`` declares them published, as they now stand.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from linkcorr.common import checks
from linkcorr.reproduction.changes import Changes, edits, lines_of
from linkcorr.reproduction.examples import example_design
from linkcorr.reproduction.parameters import require_known
from linkcorr.studies.design import Design
from linkcorr.studies.neighbour_study import NeighbourDesign

_PACKAGE = Path(__file__).parents[1]
FOLDER = _PACKAGE / "notebooks"
"""In a wheel the notebooks are inside the package, and in a checkout beside it."""
if not FOLDER.is_dir():
    FOLDER = _PACKAGE.parent / "notebooks"

SET_BY_RUNNER = ("out", "compare")


@dataclass(frozen=True)
class Notebook:
    """A notebook that `linkcorr reproduce` can run.

    ``design`` takes its parameters, checks them and returns them in one form. With no arguments it
    gives the published design.
    """

    name: str
    design: Callable[..., object]
    by_default: bool = True
    shows_code: bool = False

    @property
    def path(self) -> Path:
        """Where it is stored."""
        return FOLDER / f"{self.name}.ipynb"

    @property
    def checksums(self) -> Path:
        """The file with the checksums of its published lines."""
        return Path(__file__).with_name("published") / f"{self.name}.lines"

    def cells(self) -> list[dict[str, Any]]:
        """As the file now stands."""
        try:
            return list(json.loads(self.path.read_bytes())["cells"])
        except (ValueError, KeyError) as error:
            raise ValueError(f"{self.path} is damaged, and no notebook: {error}") from None

    def saved_parameters(self) -> dict[str, str]:
        """The names that its parameters cell sets, each with the code of its value."""
        tagged = [x for x in self.cells() if "parameters" in x["metadata"].get("tags", ())]
        code = "\n".join(line.text for line in lines_of(tagged))
        return dict(re.findall(r"^(\w+) *(?::.*?)?= *(.*)", code, re.MULTILINE))

    def changes(self, parameters: Mapping[str, object]) -> Changes:
        """How a run with these parameters would depart from the published one."""
        saved = self.saved_parameters()
        given = {name: x for name, x in parameters.items() if name in saved and name != "r_repo"}
        written, deleted = edits(self.checksums.read_text().split(), list(lines_of(self.cells())))
        if written or deleted:  # only running it shows what its parameters are, and checks them
            return Changes(given, written, deleted)
        try:
            return Changes({} if self.design(**given) == self.design() else given)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None

    def declare_published(self) -> None:
        """Take the notebook, as it now stands, for the published one."""
        self.checksums.write_text(" ".join(x.checksum for x in lines_of(self.cells())) + "\n")


def _validation(
    seed: int = Design.seed,
    n_random: int = 12,
    n_sim: int = 3,
    q: Sequence[float] = (0.9, 0.5, 0.1),
    posterior_q: Sequence[float] = Design.q,
) -> object:
    listed = checks.several("posterior_q", posterior_q)
    return (
        Design(seed=seed, n_sim=n_sim, q=q),
        checks.whole("n_random", n_random, 0, 1000),
        {checks.choice("posterior_q", value, Design.q) for value in listed},
    )


def _tutorial(key: str = "postcode", seed: int = 0) -> object:
    return checks.choice("key", key, ("date_of_birth", "postcode")), checks.whole("seed", seed)


NOTEBOOKS = {
    notebook.name: notebook
    for notebook in (
        Notebook("thesis_examples", example_design),
        Notebook("thesis_study", Design),
        Notebook("neighbour_model", NeighbourDesign),
        Notebook("adaptive", partial(Design, n_sim=400)),
        Notebook("tutorial", _tutorial, by_default=False, shows_code=True),
        Notebook("validation", _validation, by_default=False),
    )
}


def is_for_published(out: Path, *roots: Path) -> bool:
    """Whether a folder is that of a published report, in the checkout or under one of ``roots``."""
    names = [".", *(name for name, notebook in NOTEBOOKS.items() if not notebook.by_default)]
    folders = [root / "reports" / name for root in (FOLDER.parent, *roots) for name in names]
    return out.resolve() in [folder.resolve() for folder in folders]


def select(names: Sequence[str], parameters: Mapping[str, object]) -> list[Notebook]:
    """The named notebooks or the default ones, if between them they declare every parameter."""
    stems = [checks.choice("a notebook", Path(name).stem, NOTEBOOKS) for name in names]
    chosen = [x for x in NOTEBOOKS.values() if (x.name in stems if stems else x.by_default)]

    declared = {name for notebook in chosen for name in notebook.saved_parameters()}
    settable = sorted(declared.difference(SET_BY_RUNNER))
    require_known(parameters, settable, "no notebook in this run has a parameter")
    return chosen


if __name__ == "__main__":
    for each in NOTEBOOKS.values():
        each.declare_published()
