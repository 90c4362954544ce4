"""The 20 functions of the thesis's ``Functions.R``, under R's names and with R's arguments.

A dot in a name becomes an underscore, and ``lambda`` becomes ``lambda_``. ``R`` and ``S`` are
tables of each cell's row and column total. Arguments are numbers or arrays of one shape: R would
recycle a vector down the columns of a table and NumPy along its rows, so that is an error here.
Where the original gives a wrong value these give the right one; docs/coming-from-r.md lists where.
"""

from typing import Any

import numpy as np

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array, Numbers
from linkcorr.common.r_random import RStream, as_stream
from linkcorr.tables import chain, estimators, model, posterior, swaps

_PRIORS: dict[str, posterior.Prior] = {
    "proposed": "hypergeometric",
    "alternative1": "uniform",
    "alternative2": "binomial",
}

R_NAMES = (
    "lambdaExact",
    "drawPerm",
    "drawC",
    "var_fun",
    "v_prag_fun",
    "v_opt_fun",
    "reg_est1",
    "reg_est_opt1",
    "u_prag_fun",
    "u_opt_fun",
    "reg_est2",
    "reg_est_opt2",
    "plus_fun",
    "minus_fun",
    "equal_fun",
    "rev_probabilities_fun",
    "multiply_P_prob",
    "prior_fun",
    "alt_prior_fun",
    "expected_values_fun",
)
"""The functions of the thesis's Functions.R."""


def lambdaExact(n: Numbers, q: Numbers) -> Numbers:
    """The mean number of random swaps that leaves a share q of n links correct (B.35).

    >>> round(lambdaExact(300, 0.9), 4)
    15.807
    """
    return _result(model.swap_rate(*_linkage(n, q)))


def drawPerm(K: int, n: int, *, rng: RStream | int | None = None) -> Array:
    """The n x n matrix of K random swaps (appendix B). An integer ``rng`` acts as ``set.seed``."""
    K, n = checks.whole("K", K, 0, limits.DRAWS), checks.whole("n", n, 2, limits.DENSE_N)
    partner = swaps.compose(n, [as_stream(rng).sample(n * (n - 1), K, replace=True) - 1])[0]
    matrix = np.zeros((n, n))
    matrix[partner, np.arange(n)] = 1
    return matrix


def drawC(lambda_: float, n: int, *, rng: RStream | int | None = None) -> Array:
    """The n x n matrix C of a Poisson(lambda) number of random swaps (appendix B).

    >>> drawC(2, 3, rng=1)
    array([[1., 0., 0.],
           [0., 0., 1.],
           [0., 1., 0.]])
    """
    lambda_, stream = checks.number("lambda_", lambda_, 0, limits.DRAWS / 2), as_stream(rng)
    n = checks.whole("n", n, 2, limits.DENSE_N)
    return drawPerm(stream.poisson(lambda_), n, rng=stream)


def var_fun(n: Numbers, q: Numbers, freq: Numbers, R: Numbers, S: Numbers) -> Numbers:
    """The variance of an observed count whose true count is ``freq`` (14)."""
    return _result(model.variance(*_cells(n, q, freq, R, S)))


def v_prag_fun(n: Numbers, q: Numbers) -> Numbers:
    """The pragmatic nu (17)."""
    return _result(estimators.nu_pragmatic(model.attenuation(*_linkage(n, q))))


def v_opt_fun(n: Numbers, q: Numbers, freq: Numbers, R: Numbers, S: Numbers) -> Numbers:
    """The optimal nu (16), clipped to [0, 1]; 0 where every nu gives the same estimate."""
    return _result(estimators.nu_optimal(*_cells(n, q, freq, R, S)))


def reg_est1(n: int, q: float, Yg: Any, v: float, Zstar: Any) -> Array:
    """The regularised estimate (15) from the dummy matrices, with one nu for all cells."""
    a, table, expected = _cross(n, q, Yg, Zstar)
    v = checks.number("v", v, 0, 1)
    return model.rescale(table, expected, estimators.regularised_factor(a, v))


def reg_est_opt1(n: int, q: float, n_cat1: int, n_cat2: int, Yg: Any, v: Any, Zstar: Any) -> Array:
    """The regularised estimate (15), with a nu for each cell."""
    a, table, expected = _cross(n, q, Yg, Zstar)
    v = _per_cell("v", v, n_cat1, n_cat2, table)
    return model.rescale(table, expected, estimators.regularised_factor(a, v))


def u_prag_fun(n: Numbers, q: Numbers) -> Numbers:
    """The pragmatic mu (A.34)."""
    return _result(estimators.mu_pragmatic(model.attenuation(*_linkage(n, q))))


def u_opt_fun(n: Numbers, q: Numbers, freq: Numbers, R: Numbers, S: Numbers) -> Numbers:
    """mu as (A.33) gives it, clipped to [0, 1]. `linkcorr.correct` uses the true optimum."""
    return _result(estimators.mu_optimal(*_cells(n, q, freq, R, S), published=True))


def reg_est2(n: int, q: float, Yg: Any, mu: float, Zstar: Any) -> Array:
    """The second regularised estimate (A.30), with one mu for all cells."""
    a, table, expected = _cross(n, q, Yg, Zstar)
    mu = checks.number("mu", mu, 0, 1)
    return model.rescale(table, expected, estimators.regularised_2_factor(a, mu))


def reg_est_opt2(n: int, q: float, n_cat1: int, n_cat2: int, Yg: Any, mu: Any, Zstar: Any) -> Array:
    """The second regularised estimate (A.30), with a mu for each cell."""
    a, table, expected = _cross(n, q, Yg, Zstar)
    mu = _per_cell("mu", mu, n_cat1, n_cat2, table)
    return model.rescale(table, expected, estimators.regularised_2_factor(a, mu))


def plus_fun(n: Numbers, r: Numbers, s: Numbers, t_star: Numbers) -> Numbers:
    """The probability that one swap raises the cell (23)."""
    return _result(chain.step_up(*_cell(n, r=r, s=s, t_star=t_star)))


def minus_fun(n: Numbers, r: Numbers, s: Numbers, t_star: Numbers) -> Numbers:
    """The probability that one swap lowers the cell (24)."""
    return _result(chain.step_down(*_cell(n, r=r, s=s, t_star=t_star)))


def equal_fun(n: Numbers, r: Numbers, s: Numbers, t_star: Numbers) -> Numbers:
    """The probability that one swap leaves the cell as it is (25)."""
    return _result(chain.stay(*_cell(n, r=r, s=s, t_star=t_star)))


def rev_probabilities_fun(
    n: int, lambda_: float, freq: Any, R: Any, S: Any, range: int | None = 19
) -> dict[str, Array]:
    """Pr(t | t*) for every cell of the observed table ``freq`` (27, appendix D).

    Returns an array for each prior: ``alternative1`` (uniform, E1), ``proposed`` (hypergeometric,
    E2) and ``alternative2`` (binomial, E3). Each is indexed [value, 0 for t or 1 for its
    probability, row, column] and padded with NaN.

    Only t within ``range`` of t* is considered, as in the thesis. That suits n of about 300;
    ``range=None`` lifts it.

    >>> R, S = [[120, 120], [180, 180]], [[135, 165], [135, 165]]
    >>> laws = rev_probabilities_fun(300, lambdaExact(300, 0.5), [[90, 30], [45, 135]], R, S)
    >>> expected_values_fun(2, 2, laws["alternative1"])[0].round(2)
    array([106.82,  13.18])
    """
    n, lambda_ = checks.whole("n", n, 2, limits.LINKS), checks.number("lambda_", lambda_, 0)
    window = None if range is None else checks.whole("range", range, 1)
    whole = {"R": checks.counts("R", R), "S": checks.counts("S", S)}
    _, r, s, observed = _cell(n, **whole, freq=checks.counts("freq", freq))
    if observed.ndim != 2:
        raise ValueError(f"freq must be a table, but has shape {observed.shape}")
    chains = chain.Chains.of(n, lambda_, r, s, observed, window)
    width = int(chains.width.max())
    length = max(int(np.unique(np.append(r, s))[-2:][0]) + 1, width)
    if length * observed.size > limits.POSTERIOR_VALUES:
        raise ValueError(
            f"freq with margins R and S needs arrays of {length * observed.size:,} probabilities, "
            f"past the limit of {limits.POSTERIOR_VALUES:,}; use correct(freq, q, method='E3')"
        )
    laws = dict(zip(posterior.PRIORS, posterior.posteriors(chains), strict=True))
    result = {name: np.full((length, 2, *observed.shape), np.nan) for name in _PRIORS}
    for name, prior in _PRIORS.items():
        values = np.where(chains.inside, [chains.states, laws[prior]], np.nan)
        result[name][:width] = values.swapaxes(0, 1).reshape(width, 2, *observed.shape)
    return result


def multiply_P_prob(
    n: int, t_obs: float, r: int, s: int, P: Any, t_star: Any, prior: str = "proposed"
) -> Array:
    """Turn ``P[t*, t]`` = Pr(t* | t) into Pr(t | t*), indexed [t, t*] (D.38).

    ``t_star`` lists the values of both. A column is 0 where the prior rules that t* out.
    """
    law = _PRIORS[checks.choice("prior", prior, _PRIORS)]
    n, r, s, t = _support(n, r, s, "t_star", t_star)
    upper, P = t.max(), checks.floats("P", P)
    t_obs = checks.number("t_obs", t_obs, 0, upper)
    if P.shape != (t.size, t.size):
        raise ValueError(f"P must be {t.size} x {t.size} to match t_star, but has shape {P.shape}")
    if not (P.min() > -1e-6 and P.max() < 1 + 1e-6):
        raise ValueError("P must hold probabilities, from 0 to 1")
    joint = P * posterior.normalise(posterior.log_prior(law, n, r, s, t_obs, upper, t))
    return joint.T / np.maximum(joint.sum(axis=1), np.finfo(float).tiny)


def prior_fun(n: int, r: int, s: int, t: Any) -> Numbers:
    """The hypergeometric prior (19), scaled to sum to 1 over the values ``t``."""
    law = posterior.normalise(posterior.log_hypergeometric(*_support(n, r, s, "t", t)))
    return _result(law.reshape(np.shape(t)))


def alt_prior_fun(U: int, t_obs: float, t: Any) -> Numbers:
    """The binomial prior (21), scaled to sum to 1 over the values ``t``."""
    U = checks.whole("U", U)
    t_obs, values = checks.number("t_obs", t_obs, 0, U), checks.counts("t", t, U)
    log_law = posterior.log_binomial(U, t_obs, values.ravel())
    if log_law.max() == -np.inf:
        raise ValueError(f"t must include {t_obs:g}, the only value that this prior allows")
    return _result(posterior.normalise(log_law).reshape(values.shape))


def expected_values_fun(n_cat1: int, n_cat2: int, probabilities: Any) -> Array:
    """The table of posterior means (28) from one array of `rev_probabilities_fun`."""
    laws = checks.floats("probabilities", probabilities)
    if laws.ndim != 4 or laws.shape[1] != 2:
        raise ValueError(
            f"probabilities must be indexed [value, 2, row, column], but has shape {laws.shape}"
        )
    _categories(n_cat1, n_cat2, laws.shape[2:], "probabilities")
    terms = laws[:, 0] * laws[:, 1]
    terms[np.isnan(terms)] = 0
    return terms.sum(axis=0)


def _result(values: Numbers) -> Numbers:
    return values if np.ndim(values) else float(values)


def _alike(**arrays: Array) -> None:
    """Refuse arrays of different shapes; numbers go with anything."""
    shapes = {name: array.shape for name, array in arrays.items() if array.ndim}
    if len(set(shapes.values())) > 1:
        found = ", ".join(f"{name} has shape {shape}" for name, shape in shapes.items())
        raise ValueError(f"arguments must be numbers or arrays of one shape, but {found}")


def _size(n: Numbers) -> Array:
    n = checks.counts("n", n, limits.LINKS)
    checks.whole("n", n.min(), 2)
    return n


def _linkage(n: Numbers, q: Numbers) -> tuple[Array, Array]:
    n, q = _size(n), checks.amounts("q", q)
    _alike(n=n, q=q)
    sizes, shares = np.broadcast_arrays(n, q)
    for worst in (shares.argmax(), (sizes * shares).argmin()):
        checks.link_probability(shares.flat[worst], sizes.flat[worst])
    return n, q


def _cell(n: Numbers, **named: Numbers) -> tuple[Array, Array, Array, Array]:
    """n, a row total, a column total and a count within the Frechet bounds of those."""
    n, arrays = _size(n), {name: checks.amounts(name, value) for name, value in named.items()}
    _alike(n=n, **arrays)
    (r_name, r), (s_name, s), (t_name, t) = arrays.items()
    for name, total in ((r_name, r), (s_name, s)):
        if (total > n).any():
            raise ValueError(f"{name} is a marginal total and cannot exceed n")
    low, high = model.frechet_bounds(n, r, s)
    if ((t < low - 1e-9 * n) | (t > high + 1e-9 * n)).any():
        raise _outside_bounds(t_name, r_name, s_name)
    return n, r, s, t


def _cells(n: Numbers, q: Numbers, freq: Numbers, R: Numbers, S: Numbers) -> tuple[Array, ...]:
    (n, r, s, t), q = _cell(n, R=R, S=S, freq=freq), _linkage(n, q)[1]
    _alike(q=q, freq=t, R=r, S=s)
    return n, q, t, r, s


def _support(n: int, r: int, s: int, name: str, t: Any) -> tuple[int, int, int, Array]:
    """One cell's n, r and s, and a vector of counts that it could hold."""
    n = checks.whole("n", n, 2, limits.LINKS)
    r, s, t = checks.whole("r", r, 0, n), checks.whole("s", s, 0, n), checks.counts(name, t).ravel()
    if t.min() < r + s - n or t.max() > min(r, s):
        raise _outside_bounds(name, "r", "s")
    return n, r, s, t


def _outside_bounds(t: str, r: str, s: str) -> ValueError:
    return ValueError(f"{t} must lie between max(0, {r} + {s} - n) and min({r}, {s})")


def _cross(n: int, q: float, Yg: Any, Zstar: Any) -> tuple[float, Array, Array]:
    """a, T* = Y' Z* and E."""
    n = checks.whole("n", n, 2)
    y, z = checks.amounts("Yg", Yg, 1), checks.amounts("Zstar", Zstar, 1)
    for name, dummies in (("Yg", y), ("Zstar", z)):
        if dummies.ndim != 2 or len(dummies) != n:
            raise ValueError(f"{name} must have n = {n} rows of dummies, not shape {dummies.shape}")
    u = np.ones(n)
    return model.attenuation(n, checks.link_probability(q, n)), y.T @ z, np.outer(u @ y, u @ z) / n


def _categories(n_cat1: int, n_cat2: int, shape: tuple[int, ...], source: str) -> None:
    for name, given, found in zip(("n_cat1", "n_cat2"), (n_cat1, n_cat2), shape, strict=True):
        if given != found:
            raise ValueError(f"{name} must be {found} to match {source}, not {given!r}")


def _per_cell(name: str, values: Any, n_cat1: int, n_cat2: int, table: Array) -> Array:
    _categories(n_cat1, n_cat2, table.shape, "Yg and Zstar")
    values = checks.amounts(name, values, 1)
    _alike(**{name: values, "the table": table})
    return values
