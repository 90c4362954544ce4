"""The estimators of the thesis (sections 3.1 to 3.3 and appendix A), and the table of them all.

To add an estimator, write one function of `Cells` and give it one entry in `ESTIMATORS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from linkcorr.common.checks import Array, Numbers
from linkcorr.tables.adaptive import adaptive
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import attenuation, ratio, variance
from linkcorr.tables.posterior import Prior

Family = Literal["existing", "expected value", "regularised", "regularised 2", "weighted", "new"]

ROUNDING = 1e-9
"""A value no further below 0 than this is 0 but for rounding, and does not count as clipped."""


class Fit(NamedTuple):
    """An estimate of each cell, and whether it was negative and has been set to 0."""

    values: Array
    clipped: Array


@dataclass(frozen=True)
class Estimator:
    """A function that estimates the true counts, with what it needs to do so.

    Attributes
    ----------
    family, description
        For lists of the methods, and for their colours in figures.
    rule
        ``rule(cells)`` gives an estimate of each cell. An oracle's is ``rule(cells, truth)``.
    needs
        "tables" if the cells must come as whole tables, in the last two axes. "cells" promises
        that each estimate depends on that cell's count and margins alone. A study then evaluates
        each count once, however often it was drawn.
    oracle
        Whether it needs the true table, so that only a study can run it.
    clip
        Whether negative estimates are set to 0.

    Examples
    --------
    >>> cells = Cells.of_tables(np.array([[9.0, 0], [0, 1]]), q=0.55)
    >>> fit = ESTIMATORS["Qinv"](cells)
    >>> fit.values.round(1)
    array([[9.9, 0. ],
           [0. , 1.9]])
    >>> fit.clipped
    array([[False,  True],
           [ True, False]])
    """

    family: Family
    description: str
    rule: Callable[..., Array]
    needs: Literal["cells", "tables"] = "tables"
    oracle: bool = False
    clip: bool = False

    def __call__(self, cells: Cells, truth: Array | None = None) -> Fit:
        """Estimate each table on its own. Only an oracle is shown ``truth``."""
        if self.oracle and truth is None:
            raise ValueError("an oracle needs the true table")
        values = self.rule(cells, truth) if self.oracle else self.rule(cells)
        if self.clip:
            return Fit(np.maximum(values, 0), values < -ROUNDING)
        return Fit(values, np.zeros(values.shape, dtype=bool))


def nu_pragmatic(a: Numbers) -> Numbers:
    """The pragmatic nu (17)."""
    return a**2 / (1 + a**2)


def mu_pragmatic(a: Numbers) -> Numbers:
    """The pragmatic mu (A.34)."""
    return a / (1 + a)


def _optimum(noise: Numbers, signal: Numbers) -> Array:
    """1 - noise / signal within [0, 1], and 0 where there is no signal."""
    return ratio(np.maximum(signal - noise, 0), signal)


def nu_optimal(n: Numbers, q: Numbers, t: Numbers, r: Numbers, s: Numbers) -> Array:
    """The nu with the least mean squared error if the true count is t (16)."""
    a = attenuation(n, q)
    return _optimum(variance(n, q, t, r, s), (1 - a**2) * (t - r * s / n) ** 2)


def mu_optimal(
    n: Numbers, q: Numbers, t: Numbers, r: Numbers, s: Numbers, *, published: bool
) -> Array:
    """The mu with the least mean squared error if the true count is t.

    As published, (A.33) has a further factor n (1 - q) and is not that minimum.
    """
    a = attenuation(n, q)
    signal = a * (1 - a) * (t - r * s / n) ** 2
    return _optimum(variance(n, q, t, r, s), signal * n * (1 - q) if published else signal)


def regularised_factor(a: Numbers, nu: Numbers) -> Numbers:
    """k of the regularised estimator (15), from Q at nu = 0 to Qinv at nu = 1."""
    return a / (nu * a**2 + (1 - nu))


def regularised_2_factor(a: Numbers, mu: Numbers) -> Numbers:
    """k of the second variant (A.30), from naive at mu = 0 to Qinv at mu = 1."""
    return 1 / (mu * a + (1 - mu))


def naive(c: Cells) -> Array:
    """The observed table (8)."""
    return c.observed


def q_estimate(c: Cells) -> Array:
    """The Q approach (9)."""
    return c.linear(c.a)


def q_inverse(c: Cells) -> Array:
    """The unbiased estimator (10)."""
    return c.unbiased


def expected_value(c: Cells, *, prior: Prior, window: int | None) -> Array:
    """The posterior mean (28)."""
    return c.posterior_mean(prior, window)


def regularised_pragmatic(c: Cells) -> Array:
    """(15) with (17)."""
    return c.linear(regularised_factor(c.a, nu_pragmatic(c.a)))


def regularised_optimal(c: Cells, t: Array) -> Array:
    """(15) with (16), if the true table is t."""
    return c.linear(regularised_factor(c.a, nu_optimal(c.n, c.q, t, c.r, c.s)))


def regularised_2_pragmatic(c: Cells) -> Array:
    """(A.30) with (A.34)."""
    return c.linear(regularised_2_factor(c.a, mu_pragmatic(c.a)))


def regularised_2_optimal(c: Cells, t: Array, *, published: bool) -> Array:
    """(A.30) with (A.33), if the true table is t."""
    mu = mu_optimal(c.n, c.q, t, c.r, c.s, published=published)
    return c.linear(regularised_2_factor(c.a, mu))


def weighted(c: Cells, t: Array, *, published: bool) -> Array:
    """Naive, Q and Qinv, weighted by their inverse mean squared errors at a true table t (29)."""
    var = variance(c.n, c.q, t, c.r, c.s)  # (14)
    bias = -(1 - c.a) * (t - c.expected)  # (11)
    bias_q = (1 + c.a) * bias  # (12)
    mse_naive = bias**2 + var
    if published:  # what the published runs computed in place of (29)
        mse_q = bias_q**2 * c.a**2 * var
        mse_inverse = (c.n - 1) * var / c.a
    else:
        mse_q = bias_q**2 + c.a**2 * var
        mse_inverse = var / c.a**2
    # Multiplied through by all three errors, so that an error of 0 takes all the weight.
    w_naive, w_q, w_inverse = mse_q * mse_inverse, mse_naive * mse_inverse, mse_naive * mse_q
    inverse = np.maximum(q_inverse(c), 0)  # clipped, as it is on its own
    moved = w_q * (q_estimate(c) - c.observed) + w_inverse * (inverse - c.observed)
    return c.observed + ratio(moved, w_naive + w_q + w_inverse)


def _plug_in(
    c: Cells, *, rule: Callable[[Cells, Array], Array], guess: Callable[[Cells], Array]
) -> Array:
    """A rule that needs the true table, with an estimate in its place."""
    return rule(c, guess(c))


def thesis_estimators(
    *, window: int | None = None, published: bool = False
) -> dict[str, Estimator]:
    """The 21 estimators of the thesis, in the order of its Table E.10.

    ``window`` is its limit on |t - t*| in the posterior means (section 4.1). ``published`` selects
    (A.33) and the weights of (29) as it computed them.
    """
    entry = partial(Estimator, needs="cells")
    E1 = partial(expected_value, prior="uniform", window=window)
    E2 = partial(expected_value, prior="hypergeometric", window=window)
    E3 = partial(expected_value, prior="binomial", window=window)
    regularised_2 = partial(regularised_2_optimal, published=published)
    by_mse = partial(weighted, published=published)

    # The rules that need the true table, each with a guess in its place.
    def nu_at(guess: Callable[[Cells], Array], name: str) -> Estimator:
        rule = partial(_plug_in, rule=regularised_optimal, guess=guess)
        return entry("regularised", f"regularised (15), optimal nu at {name}", rule)

    def mu_at(guess: Callable[[Cells], Array], name: str) -> Estimator:
        rule = partial(_plug_in, rule=regularised_2, guess=guess)
        return entry("regularised 2", f"second variant (A.30), optimal mu at {name}", rule)

    def weights_at(guess: Callable[[Cells], Array], name: str) -> Estimator:
        rule = partial(_plug_in, rule=by_mse, guess=guess)
        return entry("weighted", f"weighted by MSE (29) at {name}", rule)

    return {
        "naive": entry("existing", "the observed table (8)", naive),
        "Q": entry("existing", "the Q approach (9)", q_estimate),
        "Qinv": entry(
            "existing", "the unbiased estimator (10), clipped at 0", q_inverse, clip=True
        ),
        "E1": entry("expected value", "posterior mean (28), uniform prior", E1),
        "E2": entry("expected value", "posterior mean (28), hypergeometric prior", E2),
        "E3": entry("expected value", "posterior mean (28), binomial prior", E3),
        "Reg_prag": entry("regularised", "regularised (15), pragmatic nu", regularised_pragmatic),
        "Reg_opt_true": entry(
            "regularised",
            "regularised (15), optimal nu at the true table",
            regularised_optimal,
            oracle=True,
        ),
        "Reg_opt_obs": nu_at(naive, "the observed table"),
        "Reg_opt_E1": nu_at(E1, "E1"),
        "Reg_opt_E2": nu_at(E2, "E2"),
        "Reg_opt_E3": nu_at(E3, "E3"),
        "Reg2_prag": entry(
            "regularised 2", "second variant (A.30), pragmatic mu", regularised_2_pragmatic
        ),
        "Reg2_opt_true": entry(
            "regularised 2",
            "second variant (A.30), optimal mu at the true table",
            regularised_2,
            oracle=True,
        ),
        "Reg2_opt_obs": mu_at(naive, "the observed table"),
        "Reg2_opt_E1": mu_at(E1, "E1"),
        "Reg2_opt_E2": mu_at(E2, "E2"),
        "Reg2_opt_E3": mu_at(E3, "E3"),
        "W_MSE1": weights_at(E1, "E1"),
        "W_MSE2": weights_at(E2, "E2"),
        "W_MSE3": weights_at(E3, "E3"),
    }


ESTIMATORS: dict[str, Estimator] = {
    **thesis_estimators(),
    "adaptive": Estimator("new", "an average over models of the whole table", adaptive),
}
"""What `correct`, the command line and `run_study` offer by name."""

THESIS_METHODS = tuple(thesis_estimators())

USABLE_METHODS = tuple(name for name, entry in ESTIMATORS.items() if not entry.oracle)
