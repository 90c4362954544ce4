"""Values recorded from the original, so that the tests can compare with R where there is none.

``python -m r_compat.record FILE`` writes them, from the copy that LINKCORR_R_REPO names.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from r_compat import session
from r_compat.cases import Call, calls
from r_compat.judge import Answer, answer
from r_compat.original import Original, load, set_seed
from r_compat.session import RError

SEED, N_RANDOM = 2023, 6

STREAM = {
    "uniform": "runif(20)",
    "normal": "rnorm(20)",
    "small_poisson": "rpois(200, 3.5)",
    "large_poisson": "rpois(2000, 12.5)",
    "permutation": "sample(40)",
    "with_replacement": "sample(89700, 50, replace = TRUE)",
}
"""Draws that follow one another after ``set.seed(SEED)``."""


def record(original: Original, file: Path) -> None:
    """Save R's answer to every call, its ``formals`` and a stretch of its random stream."""
    arrays: dict[str, Any] = {"stamp": original.stamp, "formals": json.dumps(original.formals)}
    for i, call in enumerate(calls(SEED, N_RANDOM)):
        result = answer(call, original)
        if isinstance(result, Exception):
            # An error is kept without the call that R quotes, which would be a piece of its code.
            arrays[f"{i} {call.function}"] = str(result).rpartition(" : ")[2]
        else:
            arrays[f"{i} {call.function}"] = result
    set_seed(SEED)
    arrays |= {name: session.evaluate(f"function() {code}") for name, code in STREAM.items()}
    np.savez_compressed(file, **arrays)


def recorded(file: Path) -> Iterator[tuple[Call, Answer]]:
    """Each call, with the answer that R gave."""
    with np.load(file) as arrays:
        for i, call in enumerate(calls(SEED, N_RANDOM)):
            value = arrays[f"{i} {call.function}"]
            yield call, RError(value.item()) if value.dtype.kind == "U" else value


if __name__ == "__main__":
    record(load(), Path(sys.argv[1]))
