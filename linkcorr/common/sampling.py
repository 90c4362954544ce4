"""A systematic sample with no random start."""

import numpy as np

from linkcorr.common.checks import Array


def systematic(chance: Array) -> Array:
    """Whether each unit is drawn: where the chances so far round to one more than before."""
    drawn_so_far = np.floor(np.cumsum(chance) + 0.5)
    return np.asarray(np.diff(drawn_so_far, prepend=0) > 0)
