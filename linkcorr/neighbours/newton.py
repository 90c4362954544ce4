"""The maximum of the neighbour likelihood by Newton's method, within the parameters' bounds.

EM can need tens of thousands of steps here, and Newton's method needs tens. Each curvature is
replaced by its absolute value plus a damping term, so that every short step leads uphill.
"""

import numpy as np

from linkcorr.neighbours.likelihood import Point

_STEPS = 4000
_TINY = 1e-9
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e-12, 1e12

_GOAL = 1e-9
"""The climb ends when a step promises no more than this gain in log-likelihood."""

_NEGLIGIBLE = 0.005
"""A promised gain of this size is a step of a tenth of a standard error."""


def maximise(point: Point) -> Point:
    """Climb towards a local maximum. `has_converged` tells whether it was reached."""
    damping = _FIRST_DAMPING
    for _ in range(_STEPS):
        if has_converged(point, _GOAL) or damping > _MOST_DAMPING:
            break
        trial = point.moved_by(point.solve(point.gradient, damping))
        if trial.log_likelihood > point.log_likelihood:
            point, damping = trial, max(damping / 5, _LEAST_DAMPING)
        else:
            damping *= 6
    return point


def has_converged(point: Point, gain: float = _NEGLIGIBLE) -> bool:
    """Whether a full Newton step promises less than this ``gain``, or than rounding can show."""
    rounding = 1e-15 * abs(point.log_likelihood) if np.isfinite(point.log_likelihood) else 0.0
    return bool(point.gradient @ point.solve(point.gradient, _TINY) / 2 < gain + rounding)
