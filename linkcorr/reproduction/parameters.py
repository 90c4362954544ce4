"""Parameters of notebooks, which a command line can only give as text."""

import ast
import difflib
from collections.abc import Iterable, Sequence
from typing import Any

R_REPO = "LINKCORR_R_REPO"
"""The variable that names the user's copy of the thesis's R code, if no parameter does."""

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
"""For processes that share the cores. Threads within each would only get in one another's way."""


def literal(value: object) -> Any:
    """The Python literal that a text spells. Any other text, and any other value, stays as it is.

    >>> literal("[0.9, 0.5]"), literal("None"), literal("corrected"), literal(300)
    ([0.9, 0.5], None, 'corrected', 300)
    """
    if not isinstance(value, str):
        return value
    try:
        return ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return value


def as_values(**parameters: object) -> dict[str, Any]:
    """A notebook's parameters. ``papermill -p q "[0.9, 0.5]"`` hands that list over as text."""
    return {name: literal(value) for name, value in parameters.items()}


def require_known(names: Iterable[str], known: Sequence[str], complaint: str) -> None:
    """Refuse the name of a parameter that does not exist."""
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(str(name), known, 1)
            hint = f" Did you mean {near[0]!r}?" if near else ""
            raise ValueError(f"{complaint} {name!r}.{hint} There are {', '.join(known) or 'none'}")
