"""What an estimator is given."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from linkcorr.common.checks import Array, Numbers
from linkcorr.tables.chain import Chains
from linkcorr.tables.expected_values import exact_means, posterior_means
from linkcorr.tables.model import attenuation, frechet_bounds, margins, rescale, swap_rate
from linkcorr.tables.posterior import PRIORS, Prior


@dataclass(frozen=True, eq=False)
class Cells:
    """Observed counts t*, with n, q and the totals r and s that broadcast against them.

    ``ranks`` gives the order of the rows and of the columns, if they have one.
    """

    n: Numbers
    q: Numbers
    observed: Array
    r: Array
    s: Array
    ranks: tuple[Array, Array] | None = None
    _means: dict[tuple[Prior, int | None], Array] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def of_tables(cls, tables: Array, q: Numbers, ranks: tuple[Array, Array] | None = None) -> Self:
        """The cells of a table or a stack of tables."""
        n, r, s = margins(tables)
        return cls(n, q, tables, r, s, ranks)

    @cached_property
    def a(self) -> Numbers:
        """The attenuation."""
        return attenuation(self.n, self.q)

    @cached_property
    def expected(self) -> Array:
        """E, the table under independence."""
        return self.r * self.s / self.n

    @cached_property
    def unbiased(self) -> Array:
        """The unbiased estimate (10), which can be negative."""
        return self.linear(1 / self.a)

    def linear(self, k: Numbers) -> Array:
        """E + k (T* - E)."""
        return rescale(self.observed, self.expected, k)

    def feasible(self, t: Array) -> Array:
        """The nearest counts that the margins allow."""
        return np.clip(t, *frechet_bounds(self.n, self.r, self.s))

    def posterior_mean(self, prior: Prior, window: int | None = None) -> Array:
        """The posterior mean (28), worked out once for all the estimators that use it.

        ``window`` is the thesis's limit on |t - t*| (section 4.1).
        """
        if (prior, window) not in self._means:
            fields = np.broadcast_arrays(self.n, self.q, self.observed, self.r, self.s)
            n, q, observed, r, s = (x.astype(float).ravel() for x in fields)
            if window is None:
                found = {prior: posterior_means(prior, n, q, observed, r, s)}
            else:  # one likelihood serves all three priors
                chains = Chains.of(n, swap_rate(n, q), r, s, observed, window)
                found = dict(zip(PRIORS, exact_means(chains, PRIORS), strict=True))
            for name, means in found.items():
                self._means[name, window] = means.reshape(fields[0].shape)
        return self._means[prior, window]
