"""Holding back a correction that is not much larger than the model's own error.

Where the usual links are nearly right, little is to be gained, and a fit that no label has checked
can lose more. So the table is drawn back towards theirs, as in the estimator of James and Stein: by
the variance of the model's error over the square of the correction. Only the table's shares count
in this, and its total stays as it is.
"""

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.linkage.table.errors import MarkErrors
from linkcorr.linkage.table.marks import Fit
from linkcorr.linkage.table.noise import Noise
from linkcorr.linkage.table.strata import Strata

_STRENGTH = 0.5
"""Half of their shrinkage, since the variances allow for more error than is usual."""

_MOST_HELD_BACK = 0.5


def share_held_back(strata: Strata, fit: Fit, is_link: Array) -> float:
    """Of the correction. ``is_link`` marks the usual links among the live pairs."""
    weight = strata.weight
    table, of_links = strata.table(weight * fit.shrunk), strata.table(weight * is_link)
    shares = table / table.sum()
    correction = table - of_links * table.sum() / of_links.sum()

    of_the_marks = MarkErrors(strata, fit.unshrunk, weight).of_all()
    of_the_calibration = Noise.of(np.array([strata.table(weight * move) for move in fit.moves]))
    one_group = np.zeros(len(table), dtype=np.intp)
    error = (of_the_marks + of_the_calibration).at_fixed_totals(one_group, shares)
    variance = np.maximum(error.covariance().variances(), 0)

    # Squares over the standard error add up as absolute errors do.
    scale = np.sqrt(variance + 1)
    noise, signal = np.sum(variance / scale), np.sum(correction**2 / scale)
    return float(min(_STRENGTH * noise / (signal + 1e-12), _MOST_HELD_BACK))
