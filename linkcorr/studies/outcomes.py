"""The distribution of each cell's observed count at one q, simulated or exact.

A thesis estimator looks at one cell at a time, so a study needs only how often each cell took each
value, and one evaluation for each such value. Its memory does not grow with the replicates.
"""

from dataclasses import dataclass, replace

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.studies.design import Design, Files
from linkcorr.studies.tasks import Advance
from linkcorr.tables.cells import Cells
from linkcorr.tables.chain import Chains
from linkcorr.tables.estimators import THESIS_METHODS, estimate
from linkcorr.tables.model import attenuation, margins, rescale, swap_rate, variance

TIE = 1e-9
"""Errors this close are equal: where t* = E the estimators differ from naive by rounding alone."""

_NEGLIGIBLE = 1e-14


@dataclass(frozen=True)
class Outcomes:
    """Values of t*, with the cell that takes each and the probability that it does."""

    cell: Array
    probability: Array
    cells: Cells

    def measures(self, *, published: bool) -> Array:
        """Bias, MSE and the chance that naive is closer, indexed [measure, method, cell]."""
        cells = replace(self.cells, published=published)
        naive_error = np.abs(cells.observed - cells.truth)
        result = []
        for method in THESIS_METHODS:
            error = estimate(method, cells) - cells.truth
            values = error, error**2, np.abs(error) > naive_error + TIE
            result.append([np.bincount(self.cell, self.probability * value) for value in values])
        return np.array(result).swapaxes(0, 1)


def outcomes(
    design: Design, files: Files, exact: bool, run: tuple[float, int], advance: Advance
) -> Outcomes:
    """The outcomes at one q: counted over the replicates of its seed, or from the chain (22)."""
    (q, seed), n = run, design.n
    _, r, s, t = (x.ravel() for x in np.broadcast_arrays(*margins(files.tables), files.tables))

    # t* is a sum of independent Bernoulli variables, so it goes further with chance < 1e-20.
    centre = rescale(t, r * s / n, attenuation(n, q))
    reach = 10 * np.sqrt(variance(n, q, t, r, s)) + 32
    chains = Chains.of(n, swap_rate(n, q), r, s, t)
    low = np.maximum(chains.low, np.floor(np.minimum(centre, t) - reach))
    high = np.minimum(chains.high, np.ceil(np.maximum(centre, t) + reach))
    widths = (high - low + 1).astype(np.intp)
    zero = widths.cumsum() - widths - low.astype(np.intp)  # where each cell's value 0 would stand

    probability = np.zeros(widths.sum())
    if exact:
        for members, group in replace(chains, low=low, high=high).groups():
            places = zero[members] + group.states.astype(np.intp)
            probability[places[group.inside]] = group.distribution()[group.inside]
            advance(len(members) / len(t))
    else:
        for batch in files.replicates(q, design.n_sim, RStream(seed)):
            places = batch + zero.reshape(files.tables.shape)
            probability += np.bincount(places.ravel("K"), minlength=len(probability))
            advance(len(batch) / design.n_sim)
        probability /= design.n_sim

    places = np.flatnonzero(probability > _NEGLIGIBLE)
    cell = np.repeat(np.arange(len(t)), widths)[places]
    observed = (places - zero[cell]).astype(float)
    cells = Cells(n, q, observed, r[cell], s[cell], truth=t[cell], window=design.window)
    cells.posterior_mean("uniform")  # the costly step, taken where an executor can spread it
    return Outcomes(cell, probability[places], cells)
