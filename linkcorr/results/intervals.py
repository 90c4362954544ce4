"""Normal intervals for counts and rates, whose variance changes with their value."""

import numpy as np
from scipy.special import ndtri

from linkcorr.common.checks import Array, Numbers


def score_reach(variance: Numbers, slope: Numbers, level: float) -> Array:
    """How far below and above an estimate its limits lie.

    A limit d away is accepted while d^2 <= z^2 (variance + slope d), as in Wilson's interval.
    With slope 0 this is the Wald interval.
    """
    z2 = ndtri((1 + level) / 2) ** 2
    lean = z2 * slope / 2
    half = np.sqrt(z2 * variance + lean**2)
    return np.stack([half - lean, half + lean])
