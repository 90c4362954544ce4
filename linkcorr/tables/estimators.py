"""The estimators of the thesis (sections 3.1 to 3.3 and appendix A), and the table of them all.

To add an estimator, write one function of `Cells` and give it one entry in `ESTIMATORS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from linkcorr.common.checks import Array, Numbers
from linkcorr.tables.adaptive import adaptive
from linkcorr.tables.cells import Cells
from linkcorr.tables.model import attenuation, ratio, variance
from linkcorr.tables.posterior import PRIORS, Prior

Family = Literal["existing", "expected value", "regularised", "regularised 2", "weighted", "new"]
Rule = Callable[[Cells], Array]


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
    """The unbiased estimator (10), clipped at 0 as in the study."""
    return np.maximum(c.unbiased, 0)


def regularised_pragmatic(c: Cells) -> Array:
    """(15) with (17)."""
    return c.linear(regularised_factor(c.a, nu_pragmatic(c.a)))


def regularised_optimal(guess: Rule, c: Cells) -> Array:
    """(15) with (16), at a guess of the true table."""
    return c.linear(regularised_factor(c.a, nu_optimal(c.n, c.q, guess(c), c.r, c.s)))


def regularised_2_pragmatic(c: Cells) -> Array:
    """(A.30) with (A.34)."""
    return c.linear(regularised_2_factor(c.a, mu_pragmatic(c.a)))


def regularised_2_optimal(guess: Rule, c: Cells) -> Array:
    """(A.30) with (A.33), at a guess of the true table."""
    mu = mu_optimal(c.n, c.q, guess(c), c.r, c.s, published=c.published)
    return c.linear(regularised_2_factor(c.a, mu))


def weighted(guess: Rule, c: Cells) -> Array:
    """Naive, Q and Qinv, weighted by their inverse mean squared errors at a guess (29)."""
    t = guess(c)
    var, bias = variance(c.n, c.q, t, c.r, c.s), -(1 - c.a) * (t - c.expected)  # (14), (11)
    bias_q = (1 + c.a) * bias  # (12)
    mse_naive = bias**2 + var
    if c.published:  # what the published runs computed in place of (29)
        mse_q, mse_inverse = bias_q**2 * c.a**2 * var, (c.n - 1) * var / c.a
    else:
        mse_q, mse_inverse = bias_q**2 + c.a**2 * var, var / c.a**2
    # Multiplied through by all three errors, so that an error of 0 takes all the weight.
    w_naive, w_q, w_inverse = mse_q * mse_inverse, mse_naive * mse_inverse, mse_naive * mse_q
    moved = w_q * (q_estimate(c) - c.observed) + w_inverse * (q_inverse(c) - c.observed)
    return c.observed + ratio(moved, w_naive + w_q + w_inverse)


def expected_value(prior: Prior, c: Cells) -> Array:
    """The posterior mean (28)."""
    return c.posterior_mean(prior)


def _truth(c: Cells) -> Array:
    if c.truth is None:
        raise ValueError("an oracle needs the true table")
    return c.truth


@dataclass(frozen=True)
class Estimator:
    """An entry of `ESTIMATORS`. An oracle needs the true table, so only a study can run it."""

    family: Family
    description: str
    rule: Rule
    oracle: bool = False


_EXPECTED: dict[str, Rule] = {
    f"E{i}": partial(expected_value, prior) for i, prior in enumerate(PRIORS, 1)
}
_GUESSES: dict[str, tuple[str, Rule]] = {
    "true": ("the true table", _truth),
    "obs": ("the observed table", naive),
    **{name: (name, rule) for name, rule in _EXPECTED.items()},
}


def _optimal(
    prefix: str, family: Family, text: str, rule: Callable[[Rule, Cells], Array]
) -> dict[str, Estimator]:
    return {
        f"{prefix}_{key}": Estimator(
            family, f"{text} at {where}", partial(rule, guess), oracle=guess is _truth
        )
        for key, (where, guess) in _GUESSES.items()
    }


ESTIMATORS: dict[str, Estimator] = {
    "naive": Estimator("existing", "the observed table (8)", naive),
    "Q": Estimator("existing", "the Q approach (9)", q_estimate),
    "Qinv": Estimator("existing", "the unbiased estimator (10), clipped at 0", q_inverse),
    **{
        name: Estimator("expected value", f"posterior mean (28), {prior} prior", rule)
        for (name, rule), prior in zip(_EXPECTED.items(), PRIORS, strict=True)
    },
    "Reg_prag": Estimator("regularised", "regularised (15), pragmatic nu", regularised_pragmatic),
    **_optimal("Reg_opt", "regularised", "regularised (15), optimal nu", regularised_optimal),
    "Reg2_prag": Estimator(
        "regularised 2", "second variant (A.30), pragmatic mu", regularised_2_pragmatic
    ),
    **_optimal(
        "Reg2_opt", "regularised 2", "second variant (A.30), optimal mu", regularised_2_optimal
    ),
    **{
        f"W_MSE{name[1]}": Estimator(
            "weighted", f"weighted by MSE (29) at {name}", partial(weighted, rule)
        )
        for name, rule in _EXPECTED.items()
    },
    "adaptive": Estimator("new", "an average over models of the whole table", adaptive),
}

THESIS_METHODS = tuple(name for name, entry in ESTIMATORS.items() if entry.family != "new")
"""The 21 estimators of the study. Each looks at one cell at a time."""

USABLE_METHODS = tuple(name for name, entry in ESTIMATORS.items() if not entry.oracle)


def estimate(method: str, cells: Cells) -> Array:
    """The named estimator's estimate of every cell."""
    return ESTIMATORS[method].rule(cells)
