"""Which pairs to review next."""

import numpy as np

from linkcorr.common.checks import Array

_CHECK_ON_THE_SURE = 0.015
"""Even a pair that is surely true is drawn as often as one with this chance of being false."""

_POWER = 0.75
"""At 1 the draw would teach most about the odds of the doubtful pairs. At 1/2 it would count the
matches best, also those among crowds of unlikely pairs."""


def most_telling(
    w: Array, depth: Array, shown: Array, size: int, rng: np.random.Generator
) -> Array:
    """The places of pairs drawn by a power of w (1 - w), and evenly along the scores.

    None of those that are already ``shown`` is drawn. They come in random order.
    """
    w = np.clip(w, 1e-6, 1)
    worth = (w * (1 - w) + _CHECK_ON_THE_SURE * w) ** _POWER
    worth[shown] = 0
    chance = _inclusion_chances(worth, size)

    # A systematic sample, in order of the scores and at random among those within 1% in rank.
    band = np.floor(100 * depth).astype(np.int16)
    shuffled = rng.permutation(len(w))
    order = shuffled[np.argsort(band[shuffled], kind="stable")]
    cumulative = np.cumsum(chance[order])
    points = (np.arange(size) + rng.uniform(0.001, 0.999)) * cumulative[-1] / size
    return rng.permutation(order[np.searchsorted(cumulative, points)])


def _inclusion_chances(worth: Array, size: int) -> Array:
    """Chances in proportion to worth that sum to ``size``. What exceeds 1 goes to the others."""
    chance = np.zeros(len(worth))
    while size - chance.sum() > 1e-6:
        short = chance < 1
        chance[short] += (size - chance.sum()) * worth[short] / worth[short].sum()
        chance = np.minimum(chance, 1)
    return chance
