"""EM on many small data sets at once. The last axis of every array runs over the data sets."""

from collections.abc import Callable

import numpy as np

from linkcorr.common.checks import Array

TOLERANCE = 1e-8
"""A fit has settled once a step moves its log-likelihood by less than this."""

ITERATIONS = 5000

TINY = 1e-300
"""Added to a probability that can underflow, before it is divided by."""

_LONGEST_LEAP = 1000

Step = Callable[[Array, Array], tuple[Array, Array]]
"""From parameters and data: the next parameters, and the log-likelihood of the given ones."""


def iterate(
    step: Step, start: Array, data: Array, advance: Callable[[float], object] | None = None
) -> Array:
    """The parameters of each data set, stepped from ``start`` until its log-likelihood settles.

    ``advance`` is told each further share of the data sets that is finished.
    """
    fitted = np.repeat(start[..., None], data.shape[-1], axis=-1)
    running = np.arange(data.shape[-1])
    parameters, previous = fitted.copy(), np.full(len(running), -np.inf)
    for _ in range(ITERATIONS):
        parameters, log_likelihood = step(parameters, data)
        moving = np.abs(log_likelihood - previous) >= TOLERANCE
        previous = log_likelihood
        if not moving.all():
            fitted[..., running[~moving]] = parameters[..., ~moving]
            running, previous = running[moving], previous[moving]
            parameters, data = parameters.compress(moving, -1), data.compress(moving, -1)
            if advance is not None:
                advance(np.count_nonzero(~moving) / fitted.shape[-1])
        if len(running) == 0:
            break
    fitted[..., running] = parameters
    if advance is not None:
        advance(len(running) / fitted.shape[-1])
    return fitted


def accelerated(step: Step, theta: Array, data: Array) -> tuple[Array, Array]:
    """A `Step` for probabilities: two plain steps and a leap along them, kept only if it gains.

    This is the squared extrapolation of Varadhan and Roland (2008).
    """
    first, log_likelihood = step(theta, data)
    second, to_beat = step(first, data)
    r, v = first - theta, second - 2 * first + theta
    length = np.sqrt((r**2).sum(axis=(0, 1)) / ((v**2).sum(axis=(0, 1)) + TINY))
    length = length.clip(1, _LONGEST_LEAP)
    leap = theta + 2 * length * r + length**2 * v
    # EM never leaves 0 or 1, so a leap goes at most three quarters of the way to either.
    third, reached = step(leap.clip(second / 4, 1 - (1 - second) / 4), data)
    return np.where(reached >= to_beat, third, second), log_likelihood
