"""The maximum of the neighbour likelihood by Newton's method, within the parameters' bounds.

EM can need tens of thousands of steps here, and Newton's method needs tens. Each curvature is
replaced by its absolute value plus a damping term, so that every short step leads uphill.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.neighbours.likelihood import Point

_STEPS = 2000
_TINY = 1e-9
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e-12, 1e12

_GOAL = 1e-9
"""The climb ends when a step promises no more than this gain in log-likelihood."""

_NEGLIGIBLE = 0.005
"""A promised gain of this size is a step of a tenth of a standard error."""


@dataclass(frozen=True)
class _Quadratic:
    """The likelihood near a point, in the ``free`` parameters: those that no bound holds back.

    They are multiplied by ``scale``, and turned to the principal ``axes`` of the information.
    """

    free: Array
    scale: Array
    axes: Array
    slope: Array
    curvature: Array

    @classmethod
    def at(cls, point: Point) -> Self:
        records, theta = point.data.records, point.theta
        gradient = records @ point.scores
        free = np.where(gradient > 0, theta < point.upper, theta > 0)
        scale = np.sqrt(records @ point.scores[:, free] ** 2) + _TINY
        information = point.information[np.ix_(free, free)] / np.outer(scale, scale)
        curvature, axes = np.linalg.eigh(information)
        return cls(free, scale, axes, axes.T @ (gradient[free] / scale), np.abs(curvature))

    @property
    def promised_gain(self) -> float:
        return float(np.sum(self.slope**2 / (self.curvature + _TINY)) / 2)

    def step(self, damping: float) -> Array:
        step = np.zeros(len(self.free))
        step[self.free] = self.axes @ (self.slope / (self.curvature + damping)) / self.scale
        return step


def maximise(point: Point) -> Point:
    """Climb towards a local maximum. `has_converged` tells whether it was reached."""
    damping = _FIRST_DAMPING
    for _ in range(_STEPS):
        local = _Quadratic.at(point)
        if local.promised_gain < _GOAL + _rounding(point):
            break
        while damping < _MOST_DAMPING:
            trial = point.moved_to(np.clip(point.theta + local.step(damping), 0, point.upper))
            if trial.log_likelihood > point.log_likelihood:
                break
            damping *= 6
        else:  # no step, however short, gains anything
            break
        point, damping = trial, max(damping / 5, _LEAST_DAMPING)
    return point


def has_converged(point: Point) -> bool:
    """Whether a further Newton step would change nothing that matters."""
    return _Quadratic.at(point).promised_gain < _NEGLIGIBLE + _rounding(point)


def _rounding(point: Point) -> float:
    """The smallest change in the log-likelihood that floating point can show."""
    return 1e-15 * abs(point.log_likelihood) if np.isfinite(point.log_likelihood) else 0.0
