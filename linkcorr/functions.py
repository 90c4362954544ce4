"""The 20 functions of the thesis's ``Functions.R``, under R's names and with R's arguments.

The thesis is Eikenhout (2023), and numbers in brackets are its equations.

A dot in a name becomes an underscore, and ``lambda`` becomes ``lambda_``. ``R`` and ``S`` are
tables of each cell's row and column total. Arguments are numbers or arrays of one shape: R would
recycle a vector down the columns of a table and NumPy along its rows, so that is an error here.
Where the original gives a wrong value these give the right one; docs/coming-from-r.md lists where.
"""

from inspect import isfunction
from typing import overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from linkcorr.common import checks, limits
from linkcorr.common.checks import Array, Numbers
from linkcorr.common.r_random import RStream, as_stream
from linkcorr.tables import chain, estimators, expected_values, model, posterior, swaps

Floats = NDArray[np.float64]


class _Default(int):
    """A default that equals R's, and can still be told from the same number passed by a caller."""


_DEFAULT_RANGE = _Default(chain.THESIS_WINDOW)

_MOST_SHIFT = 0.5
"""Counts by which the default range may move a posterior mean, above the thesis's n."""

_PRIORS: dict[str, posterior.Prior] = {
    "proposed": "hypergeometric",
    "alternative1": "uniform",
    "alternative2": "binomial",
}


@overload
def lambdaExact(n: float, q: float) -> float: ...
@overload
def lambdaExact(n: ArrayLike, q: ArrayLike) -> float | Floats: ...
def lambdaExact(n: ArrayLike, q: ArrayLike) -> float | Floats:
    """The mean number of random swaps that leaves a share q of n links correct (B.35).

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.

    Returns
    -------
    float or ndarray
        The lambda of `drawC`.

    Examples
    --------
    >>> round(lambdaExact(300, 0.9), 4)
    15.807
    """
    return _result(model.swap_rate(*_linkage(n, q)))


def drawPerm(K: int, n: int, *, rng: RStream | int | None = None) -> Floats:
    """The product of K random swaps of two records (appendix B).

    Parameters
    ----------
    K, n
        The number of swaps, and of records.
    rng
        An `RStream` to draw from, or an integer, which acts as ``set.seed``.

    Returns
    -------
    ndarray
        An n x n permutation matrix, which is R's after the same ``set.seed``.

    Examples
    --------
    >>> drawPerm(1, 3, rng=1)
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 1.]])
    """
    K = checks.whole("K", K, 0, limits.DRAWS)
    n = checks.whole("n", n, 2, limits.DENSE_N)
    pairs = as_stream(rng).sample(n * (n - 1), K, replace=True) - 1
    partner = swaps.compose(n, [pairs])[0]
    matrix = np.zeros((n, n))
    matrix[partner, np.arange(n)] = 1
    return matrix


def drawC(lambda_: float, n: int, *, rng: RStream | int | None = None) -> Floats:
    """The matrix C of linkage errors: a Poisson number of random swaps (appendix B).

    Parameters
    ----------
    lambda_, n
        The mean number of swaps, as from `lambdaExact`, and the number of records.
    rng
        An `RStream` to draw from, or an integer, which acts as ``set.seed``.

    Returns
    -------
    ndarray
        An n x n permutation matrix, which is R's after the same ``set.seed``.

    Examples
    --------
    >>> drawC(2, 3, rng=1)
    array([[1., 0., 0.],
           [0., 0., 1.],
           [0., 1., 0.]])
    """
    lambda_ = checks.number("lambda_", lambda_, 0, limits.DRAWS / 2)
    n = checks.whole("n", n, 2, limits.DENSE_N)
    stream = as_stream(rng)
    return drawPerm(stream.poisson(lambda_), n, rng=stream)


def var_fun(
    n: ArrayLike, q: ArrayLike, freq: ArrayLike, R: ArrayLike, S: ArrayLike
) -> float | Floats:
    """The variance of an observed count under exchangeable linkage errors (14).

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.
    freq, R, S
        The true count of each cell, and the totals of its row and of its column.

    Returns
    -------
    float or ndarray
        Var(t*) of each cell.

    Examples
    --------
    >>> round(var_fun(300, 0.8, 59, 109, 128), 4)
    6.3632
    """
    return _result(model.variance(*_cells(n, q, freq, R, S)))


@overload
def v_prag_fun(n: float, q: float) -> float: ...
@overload
def v_prag_fun(n: ArrayLike, q: ArrayLike) -> float | Floats: ...
def v_prag_fun(n: ArrayLike, q: ArrayLike) -> float | Floats:
    """The pragmatic nu (17), which needs no knowledge of the table.

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.

    Returns
    -------
    float or ndarray
        The ``v`` of `reg_est1`.

    Examples
    --------
    >>> round(v_prag_fun(300, 0.8), 4)
    0.3898
    """
    return _result(estimators.nu_pragmatic(model.attenuation(*_linkage(n, q))))


def v_opt_fun(
    n: ArrayLike, q: ArrayLike, freq: ArrayLike, R: ArrayLike, S: ArrayLike
) -> float | Floats:
    """The nu with the least mean squared error (16).

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.
    freq, R, S
        The true count of each cell, and the totals of its row and of its column.

    Returns
    -------
    float or ndarray
        The ``v`` of `reg_est_opt1`, clipped to [0, 1]; 0 where every nu gives the same estimate.

    Examples
    --------
    >>> round(v_opt_fun(300, 0.8, 59, 109, 128), 4)
    0.8871
    """
    return _result(estimators.nu_optimal(*_cells(n, q, freq, R, S)))


def reg_est1(n: int, q: float, Yg: ArrayLike, v: float, Zstar: ArrayLike) -> Floats:
    """The regularised estimate (15), with one nu for all cells.

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.
    Yg, Zstar
        The dummy matrices of the two variables, with a row for each link.
    v
        nu, from 0 for the Q approach to 1 for the unbiased estimator.

    Returns
    -------
    ndarray
        The estimated table.

    Examples
    --------
    >>> Y, Z = np.eye(2)[[0, 0, 0, 1, 1]], np.eye(2)[[0, 0, 1, 1, 1]]
    >>> reg_est1(5, 0.8, Y, 0.5, Z).round(2)
    array([[1.97, 1.03],
           [0.03, 1.97]])
    """
    a, table, expected = _cross(n, q, Yg, Zstar)
    v = checks.number("v", v, 0, 1)
    return model.rescale(table, expected, estimators.regularised_factor(a, v))


def reg_est_opt1(
    n: int, q: float, n_cat1: int, n_cat2: int, Yg: ArrayLike, v: ArrayLike, Zstar: ArrayLike
) -> Floats:
    """The regularised estimate (15), with a nu for each cell.

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.
    n_cat1, n_cat2
        The rows and the columns of the table.
    Yg, Zstar
        The dummy matrices of the two variables, with a row for each link.
    v
        A table of nu, as from `v_opt_fun`.

    Returns
    -------
    ndarray
        The estimated table.

    Examples
    --------
    >>> Y, Z = np.eye(2)[[0, 0, 0, 1, 1]], np.eye(2)[[0, 0, 1, 1, 1]]
    >>> reg_est_opt1(5, 0.8, 2, 2, Y, [[0, 0], [1, 1]], Z).round(2)
    array([[ 1.8 ,  1.2 ],
           [-0.27,  2.27]])
    """
    a, table, expected = _cross(n, q, Yg, Zstar)
    v = _per_cell("v", v, n_cat1, n_cat2, table)
    return model.rescale(table, expected, estimators.regularised_factor(a, v))


@overload
def u_prag_fun(n: float, q: float) -> float: ...
@overload
def u_prag_fun(n: ArrayLike, q: ArrayLike) -> float | Floats: ...
def u_prag_fun(n: ArrayLike, q: ArrayLike) -> float | Floats:
    """The pragmatic mu (A.34), which needs no knowledge of the table.

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.

    Returns
    -------
    float or ndarray
        The ``mu`` of `reg_est2`.

    Examples
    --------
    >>> round(u_prag_fun(300, 0.8), 4)
    0.4442
    """
    return _result(estimators.mu_pragmatic(model.attenuation(*_linkage(n, q))))


def u_opt_fun(
    n: ArrayLike, q: ArrayLike, freq: ArrayLike, R: ArrayLike, S: ArrayLike
) -> float | Floats:
    """mu as (A.33) gives it. That is not the optimum, which `linkcorr.correct` uses.

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.
    freq, R, S
        The true count of each cell, and the totals of its row and of its column.

    Returns
    -------
    float or ndarray
        The ``mu`` of `reg_est_opt2`, clipped to [0, 1].

    Examples
    --------
    >>> round(u_opt_fun(300, 0.8, 59, 109, 128), 4)
    0.9958
    """
    return _result(estimators.mu_optimal(*_cells(n, q, freq, R, S), published=True))


def reg_est2(n: int, q: float, Yg: ArrayLike, mu: float, Zstar: ArrayLike) -> Floats:
    """The second regularised estimate (A.30), with one mu for all cells.

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.
    Yg, Zstar
        The dummy matrices of the two variables, with a row for each link.
    mu
        From 0 for the observed table to 1 for the unbiased estimator.

    Returns
    -------
    ndarray
        The estimated table.

    Examples
    --------
    >>> Y, Z = np.eye(2)[[0, 0, 0, 1, 1]], np.eye(2)[[0, 0, 1, 1, 1]]
    >>> reg_est2(5, 0.8, Y, 0.5, Z).round(2)
    array([[ 2.11,  0.89],
           [-0.11,  2.11]])
    """
    a, table, expected = _cross(n, q, Yg, Zstar)
    mu = checks.number("mu", mu, 0, 1)
    return model.rescale(table, expected, estimators.regularised_2_factor(a, mu))


def reg_est_opt2(
    n: int, q: float, n_cat1: int, n_cat2: int, Yg: ArrayLike, mu: ArrayLike, Zstar: ArrayLike
) -> Floats:
    """The second regularised estimate (A.30), with a mu for each cell.

    Parameters
    ----------
    n, q
        The number of links, and the probability that one is correct.
    n_cat1, n_cat2
        The rows and the columns of the table.
    Yg, Zstar
        The dummy matrices of the two variables, with a row for each link.
    mu
        A table of mu, as from `u_opt_fun`.

    Returns
    -------
    ndarray
        The estimated table.

    Examples
    --------
    >>> Y, Z = np.eye(2)[[0, 0, 0, 1, 1]], np.eye(2)[[0, 0, 1, 1, 1]]
    >>> reg_est_opt2(5, 0.8, 2, 2, Y, [[0, 0], [1, 1]], Z).round(2)
    array([[ 2.  ,  1.  ],
           [-0.27,  2.27]])
    """
    a, table, expected = _cross(n, q, Yg, Zstar)
    mu = _per_cell("mu", mu, n_cat1, n_cat2, table)
    return model.rescale(table, expected, estimators.regularised_2_factor(a, mu))


def plus_fun(n: ArrayLike, r: ArrayLike, s: ArrayLike, t_star: ArrayLike) -> float | Floats:
    """The probability that one random swap raises the cell by one (23).

    Parameters
    ----------
    n
        The number of links.
    r, s, t_star
        The totals of the cell's row and column, and its present count.

    Returns
    -------
    float or ndarray
        Pr(+ | t_star).

    Examples
    --------
    >>> round(plus_fun(300, 109, 128, 59), 4)
    0.0769
    """
    return _result(chain.step_up(*_cell(n, r=r, s=s, t_star=t_star)))


def minus_fun(n: ArrayLike, r: ArrayLike, s: ArrayLike, t_star: ArrayLike) -> float | Floats:
    """The probability that one random swap lowers the cell by one (24).

    Parameters
    ----------
    n
        The number of links.
    r, s, t_star
        The totals of the cell's row and column, and its present count.

    Returns
    -------
    float or ndarray
        Pr(- | t_star).

    Examples
    --------
    >>> round(minus_fun(300, 109, 128, 59), 4)
    0.1605
    """
    return _result(chain.step_down(*_cell(n, r=r, s=s, t_star=t_star)))


def equal_fun(n: ArrayLike, r: ArrayLike, s: ArrayLike, t_star: ArrayLike) -> float | Floats:
    """The probability that one random swap leaves the cell as it is (25).

    Parameters
    ----------
    n
        The number of links.
    r, s, t_star
        The totals of the cell's row and column, and its present count.

    Returns
    -------
    float or ndarray
        Pr(= | t_star).

    Examples
    --------
    >>> round(equal_fun(300, 109, 128, 59), 4)
    0.7626
    """
    return _result(chain.stay(*_cell(n, r=r, s=s, t_star=t_star)))


def rev_probabilities_fun(
    n: int,
    lambda_: float,
    freq: ArrayLike,
    R: ArrayLike,
    S: ArrayLike,
    range: int | None = _DEFAULT_RANGE,
) -> dict[str, Floats]:
    """Pr(t | t*): the law of each cell's true count, given the observed one (27, appendix D).

    Parameters
    ----------
    n, lambda_
        The number of links, and the mean number of swaps, as from `lambdaExact`.
    freq, R, S
        The observed table, and tables of each cell's row total and column total.
    range
        Only t within this distance of t* is considered; None considers all. The thesis's 19 suits
        its n of 300. For a larger n that default is refused if it would move a posterior mean by
        more than half a count. A range that you pass, 19 too, is always used.

    Returns
    -------
    dict of ndarray
        An array for each prior: ``alternative1`` (uniform, E1), ``proposed`` (hypergeometric, E2)
        and ``alternative2`` (binomial, E3). Each is indexed [value, 0 for t or 1 for its
        probability, row, column] and padded with NaN.

    Examples
    --------
    >>> R, S = [[120, 120], [180, 180]], [[135, 165], [135, 165]]
    >>> laws = rev_probabilities_fun(300, lambdaExact(300, 0.5), [[90, 30], [45, 135]], R, S)
    >>> expected_values_fun(2, 2, laws["alternative1"])[0].round(2)
    array([106.82,  13.18])
    """
    n = checks.whole("n", n, 2, limits.LINKS)
    lambda_ = checks.number("lambda_", lambda_, 0)
    window = None if range is None else checks.whole("range", range, 1)
    _, r, s, observed = _cell(
        n, R=checks.counts("R", R), S=checks.counts("S", S), freq=checks.counts("freq", freq)
    )
    if observed.ndim != 2:
        raise ValueError(f"freq must be a table, but has shape {observed.shape}")
    chains = chain.Chains.of(n, lambda_, r, s, observed, window)
    width = int(chains.width.max())
    length = max(_length_in_r(r, s), width)
    if length * observed.size > limits.POSTERIOR_VALUES:
        raise ValueError(
            f"freq with margins R and S needs arrays of {length * observed.size:,} probabilities, "
            f"past the limit of {limits.POSTERIOR_VALUES:,}; use correct(freq, q, method='E3')"
        )
    laws = posterior.posteriors(chains)
    if isinstance(range, _Default) and n > chain.THESIS_N:
        _check_default_range(chains, laws)

    result = {}
    for name, prior in _PRIORS.items():
        law = laws[posterior.PRIORS.index(prior)]
        array = np.full((length, 2, observed.size), np.nan)
        array[:width, 0] = np.where(chains.inside, chains.states, np.nan)
        array[:width, 1] = np.where(chains.inside, law, np.nan)
        result[name] = array.reshape(length, 2, *observed.shape)
    return result


def multiply_P_prob(
    n: int, t_obs: float, r: int, s: int, P: ArrayLike, t_star: ArrayLike, prior: str = "proposed"
) -> Floats:
    """Reverse one cell's transition probabilities by Bayes' rule (D.38).

    Parameters
    ----------
    n
        The number of links.
    t_obs, r, s
        The observed count, and the totals of its row and column.
    P
        Pr(t* | t), indexed [t*, t].
    t_star
        The values of both t and t*.
    prior
        "alternative1" (uniform), "proposed" (hypergeometric) or "alternative2" (binomial).

    Returns
    -------
    ndarray
        Pr(t | t*), indexed [t, t*]. A column is 0 where the prior rules that t* out.

    Examples
    --------
    >>> multiply_P_prob(4, 1, 1, 1, [[0.9, 0.3], [0.1, 0.7]], [0, 1]).round(2)
    array([[0.9, 0.3],
           [0.1, 0.7]])
    """
    law = _PRIORS[checks.choice("prior", prior, _PRIORS)]
    n, r, s, t = _support(n, r, s, "t_star", t_star)
    upper = t.max()
    P = checks.floats("P", P)
    t_obs = checks.number("t_obs", t_obs, 0, upper)
    if P.shape != (t.size, t.size):
        raise ValueError(f"P must be {t.size} x {t.size} to match t_star, but has shape {P.shape}")
    if not (P.min() > -1e-6 and P.max() < 1 + 1e-6):
        raise ValueError("P must hold probabilities, from 0 to 1")
    joint = P * posterior.normalise(posterior.log_prior(law, n, r, s, t_obs, upper, t))
    return joint.T / np.maximum(joint.sum(axis=1), np.finfo(float).tiny)


def prior_fun(n: int, r: int, s: int, t: ArrayLike) -> float | Floats:
    """The hypergeometric prior (19): the law of a count when links are made at random.

    Parameters
    ----------
    n
        The number of links.
    r, s, t
        The totals of the cell's row and column, and the true counts to consider.

    Returns
    -------
    float or ndarray
        The prior probabilities, scaled to sum to 1 over ``t``.

    Examples
    --------
    >>> prior_fun(4, 2, 2, [0, 1, 2]).round(3)
    array([0.167, 0.667, 0.167])
    """
    law = posterior.normalise(posterior.log_hypergeometric(*_support(n, r, s, "t", t)))
    return _result(law.reshape(np.shape(t)))


def alt_prior_fun(U: int, t_obs: float, t: ArrayLike) -> float | Floats:
    """The binomial prior (21), whose mean is the observed count.

    Parameters
    ----------
    U
        The most that the cell can hold.
    t_obs, t
        The observed count, and the true counts to consider.

    Returns
    -------
    float or ndarray
        The prior probabilities, scaled to sum to 1 over ``t``.

    Examples
    --------
    >>> alt_prior_fun(2, 1, [0, 1, 2])
    array([0.25, 0.5 , 0.25])
    """
    U = checks.whole("U", U)
    t_obs = checks.number("t_obs", t_obs, 0, U)
    values = checks.counts("t", t, U)
    log_law = posterior.log_binomial(U, t_obs, values.ravel())
    if log_law.max() == -np.inf:
        raise ValueError(f"t must include {t_obs:g}, the only value that this prior allows")
    return _result(posterior.normalise(log_law).reshape(values.shape))


def expected_values_fun(n_cat1: int, n_cat2: int, probabilities: ArrayLike) -> Floats:
    """The posterior mean of each cell (28).

    Parameters
    ----------
    n_cat1, n_cat2
        The rows and the columns of the table.
    probabilities
        One of the three arrays of `rev_probabilities_fun`.

    Returns
    -------
    ndarray
        The estimated table.

    Examples
    --------
    >>> totals = np.ones((2, 2))
    >>> laws = rev_probabilities_fun(2, lambdaExact(2, 0.8), np.eye(2), totals, totals)
    >>> expected_values_fun(2, 2, laws["alternative1"]).round(2)
    array([[0.8, 0.2],
           [0.2, 0.8]])
    """
    laws = checks.floats("probabilities", probabilities)
    if laws.ndim != 4 or laws.shape[1] != 2:
        raise ValueError(
            f"probabilities must be indexed [value, 2, row, column], but has shape {laws.shape}"
        )
    _categories(n_cat1, n_cat2, laws.shape[2:], "probabilities")
    terms = laws[:, 0] * laws[:, 1]
    terms[np.isnan(terms)] = 0
    return terms.sum(axis=0)


R_NAMES = tuple(name for name, x in globals().items() if isfunction(x) and x.__module__ == __name__)
"""The functions of the thesis's Functions.R, which are those above."""


def _length_in_r(r: Array, s: Array) -> int:
    """The length that R gives its arrays: the second-largest distinct total, plus one."""
    totals = np.unique(np.append(r, s))
    return int(totals[-2] if len(totals) > 1 else totals[0]) + 1


def _check_default_range(chains: chain.Chains, laws: Array) -> None:
    """Refuse a range that the caller did not choose, if it decides the answer."""
    shift = expected_values.shift_by_window(chains, laws)
    if shift > _MOST_SHIFT:
        raise ValueError(
            f"the default range of {_DEFAULT_RANGE} suits n = {chain.THESIS_N}, and at "
            f"n = {chains.n[0]:,.0f} it would move a posterior mean by {shift:,.2f} counts; pass "
            f"range=None for no limit, or range={_DEFAULT_RANGE} to keep the thesis's"
        )


def _result(values: Numbers) -> float | Floats:
    """A float for numbers, and an array for arrays."""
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
    highest, nearest_to_chance = shares.argmax(), (sizes * shares).argmin()
    for worst in (highest, nearest_to_chance):
        checks.link_probability(shares.flat[worst], sizes.flat[worst])
    return n, q


def _cell(n: Numbers, **named: Numbers) -> tuple[Array, Array, Array, Array]:
    """n, a row total, a column total and a count within the Frechet bounds of those."""
    n = _size(n)
    arrays = {name: checks.amounts(name, value) for name, value in named.items()}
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
    """n, q, t, r and s, in the order that the formulas take them."""
    n, r, s, t = _cell(n, R=R, S=S, freq=freq)
    n, q = _linkage(n, q)
    _alike(q=q, freq=t, R=r, S=s)
    return n, q, t, r, s


def _support(n: int, r: int, s: int, name: str, t: ArrayLike) -> tuple[int, int, int, Array]:
    """One cell's n, r and s, and a vector of counts that it could hold."""
    n = checks.whole("n", n, 2, limits.LINKS)
    r, s = checks.whole("r", r, 0, n), checks.whole("s", s, 0, n)
    t = checks.counts(name, t).ravel()
    if t.min() < r + s - n or t.max() > min(r, s):
        raise _outside_bounds(name, "r", "s")
    return n, r, s, t


def _outside_bounds(t: str, r: str, s: str) -> ValueError:
    return ValueError(f"{t} must lie between max(0, {r} + {s} - n) and min({r}, {s})")


def _cross(n: int, q: float, Yg: ArrayLike, Zstar: ArrayLike) -> tuple[float, Array, Array]:
    """a, T* = Y' Z* and E."""
    n = checks.whole("n", n, 2)
    y, z = checks.amounts("Yg", Yg, 1), checks.amounts("Zstar", Zstar, 1)
    for name, dummies in (("Yg", y), ("Zstar", z)):
        if dummies.ndim != 2 or len(dummies) != n:
            raise ValueError(f"{name} must have n = {n} rows of dummies, not shape {dummies.shape}")
    a = model.attenuation(n, checks.link_probability(q, n))
    ones = np.ones(n)
    return a, y.T @ z, np.outer(ones @ y, ones @ z) / n


def _categories(n_cat1: int, n_cat2: int, shape: tuple[int, ...], source: str) -> None:
    for name, given, found in zip(("n_cat1", "n_cat2"), (n_cat1, n_cat2), shape, strict=True):
        if given != found:
            raise ValueError(f"{name} must be {found} to match {source}, not {given!r}")


def _per_cell(name: str, values: ArrayLike, n_cat1: int, n_cat2: int, table: Array) -> Array:
    _categories(n_cat1, n_cat2, table.shape, "Yg and Zstar")
    values = checks.amounts(name, values, 1)
    _alike(**{name: values, "the table": table})
    return values
