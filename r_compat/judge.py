"""Deciding who is right when linkcorr and R give different answers, and why R is wrong."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from linkcorr.common.checks import Array
from r_compat import referee
from r_compat.cases import Call
from r_compat.session import RError

TOLERANCE = 1e-9
"""Relative to the larger of two values, or to `SMALL` if both are below that."""

SMALL = 1e-4
"""Some results are 0 by cancellation, and no floating-point formula gives those 9 digits."""

_OVERFLOW_N = 1000
"""Near here a product of two binomial coefficients passes the largest float."""

_SERIES_RATE = 30
"""Not far above this the first terms of R's series are so small that it stops."""

Answer = Array | Exception


@dataclass(frozen=True)
class Finding:
    """The largest difference of linkcorr from R and, where that is too large, from the referee."""

    function: str
    source: str
    difference: float
    our_error: float = np.nan
    cause: str = ""

    @property
    def agrees(self) -> bool:
        """Whether R and linkcorr give the same answer."""
        return self.difference <= TOLERANCE

    @property
    def passes(self) -> bool:
        """Whether they agree, or the referee finds linkcorr right."""
        return self.agrees or self.our_error <= TOLERANCE


def answer(call: Call, library: Any) -> Answer:
    """The result as one array, or the refusal."""
    try:
        result = call.on(library)
    except (ValueError, RError) as error:
        return error
    return _by_value(result[call.prior], call.args[0]) if call.prior else np.asarray(result, float)


def _by_value(laws: Array, n: int) -> Array:
    """Posterior laws indexed by t itself, so that padding and windows do not matter."""
    dense = np.zeros((n + 1, *laws.shape[2:]))
    for place, i, j in np.argwhere(~np.isnan(laws[:, 0])):
        dense[int(laws[place, 0, i, j]), i, j] = laws[place, 1, i, j]
    return dense


def distance(a: Answer, b: Answer) -> float:
    """The largest relative difference; infinite if one side alone refuses or gives no number."""
    if isinstance(a, Exception) or isinstance(b, Exception):
        return 0.0 if isinstance(a, ValueError) and isinstance(b, ValueError) else np.inf
    a, b = np.atleast_1d(a, b)  # R's scalars are vectors of length 1
    if a.shape != b.shape or not (np.isfinite(a).all() and np.isfinite(b).all()):
        return np.inf
    larger = np.maximum(np.abs(a), np.abs(b))
    return float(np.max(np.abs(a - b) / np.maximum(larger, SMALL)))


def judge(call: Call, ours: Answer, theirs: Answer) -> Finding:
    """Compare the answers to one call. Random matrices have no referee, and must be identical."""
    if call.seed is not None:
        return Finding(call.function, call.source, distance(ours, theirs))
    return settle(
        f"{call.function}, {call.prior}" if call.prior else call.function,
        call.source,
        ours,
        theirs,
        lambda: answer(call, referee),
        lambda right: _cause(call, theirs, right),
    )


def settle(
    function: str,
    source: str,
    ours: Answer,
    theirs: Answer,
    ask_referee: Callable[[], Answer],
    explain: Callable[[Answer], str],
) -> Finding:
    """A finding, for which the referee is asked only if the two sides differ."""
    finding = Finding(function, source, distance(ours, theirs))
    if finding.agrees:
        return finding
    right = ask_referee()
    error = distance(ours, right)
    cause = explain(right) if error <= TOLERANCE else "linkcorr is wrong"
    return Finding(function, source, finding.difference, error, cause)


def _cause(call: Call, theirs: Answer, right: Answer) -> str:
    """Which of R's known faults its answer shows the signs of."""
    if isinstance(right, Exception):
        return "R does not check q"
    if isinstance(theirs, Exception):
        if any(sign in str(theirs) for sign in ("subscript", "replace", "dim")):
            return "R sizes an array wrongly, and stops"
        return f"R stops: {theirs}"
    n = call.args[0]
    if not np.isfinite(theirs).all():
        if _has_hypergeometric_prior(call) and n > _OVERFLOW_N:
            return "R's hypergeometric prior overflows"
        return "R divides 0 by 0"
    if call.function != "rev_probabilities_fun":
        return "R's form of the formula loses digits"

    _, rate, _, R, S = call.args[:5]
    t = np.arange(n + 1).reshape(-1, 1, 1)
    if np.any((t < R + S - n) & (theirs != 0)):
        return "R's window goes below the Frechet bound"
    # A series cut short leaves most of a cell's probability on one value, and more than is right.
    their_peak, right_peak = theirs.max(axis=0), right.max(axis=0)
    if rate > _SERIES_RATE and np.any((their_peak > 0.6) & (their_peak > right_peak + 0.1)):
        return "R's fallback series stops too early"
    return "R's eigen-decomposition is ill-conditioned"


def _has_hypergeometric_prior(call: Call) -> bool:
    if call.function == "multiply_P_prob":
        return bool(call.args[-1] == "proposed")
    return call.function == "prior_fun" or call.prior == "proposed"
