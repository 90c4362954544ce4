"""A slice of the thesis study, end to end, in R and in linkcorr."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.studies.design import KINDS, Design
from linkcorr.tables import swaps
from linkcorr.tables.cells import Cells
from linkcorr.tables.chain import THESIS_WINDOW
from linkcorr.tables.estimators import thesis_estimators
from linkcorr.tables.model import margins, swap_rate
from r_compat import referee, session
from r_compat.judge import Finding, distance, settle
from r_compat.original import Original, set_seed

_PRIORS = {"E1": "alternative1", "E2": "proposed", "E3": "alternative2"}


class Replicate(NamedTuple):
    """One linked file as R has it: the dummy matrices Y and Z, and the permutation matrix."""

    q: float
    Y: Array
    Z: Array
    C: Array


def r_dummies(design: Design) -> list[Array]:
    """The dummy matrices of y, z and w for the first table, from R's own ``rnorm`` and ``cut``."""
    set_seed(design.seed)
    x, z, noise, w = (
        session.evaluate("rnorm", design.n * design.n_tab, mean, sd)[: design.n]
        for mean, sd in ((20, 10), (20, 15), (0, 4), (40, 30))
    )
    variables = (20 + 2 * x + z + noise, design.n_cat1), (z, design.n_cat2), (w, design.n_cat2)
    return [np.eye(k)[r_cut(values, k)] for values, k in variables]


def r_cut(values: Array, classes: int) -> Array:
    """R's ``cut``, with classes from 0."""
    codes = session.evaluate("function(x, k) cut(x, k, labels = FALSE)", values, classes)
    return np.asarray(codes, dtype=int) - 1


def estimates(library: Any, replicate: Replicate) -> dict[str, Array]:
    """The 18 estimates that the functions of Functions.R can give."""
    q, Y, Z, C = replicate
    n, linked = len(Y), C @ Z
    observed, shape = Y.T @ linked, (Y.shape[1], Z.shape[1])
    _, R, S = np.broadcast_arrays(*margins(observed))
    rate = float(library.lambdaExact(n, q))
    laws = library.rev_probabilities_fun(n, rate, observed, R, S, THESIS_WINDOW)
    means = {
        name: library.expected_values_fun(*shape, laws[prior]) for name, prior in _PRIORS.items()
    }
    result = {
        "naive": observed,
        "Q": library.reg_est1(n, q, Y, 0, linked),
        "Qinv": np.maximum(library.reg_est1(n, q, Y, 1, linked), 0),
        **means,
        "Reg_prag": library.reg_est1(n, q, Y, library.v_prag_fun(n, q), linked),
        "Reg2_prag": library.reg_est2(n, q, Y, library.u_prag_fun(n, q), linked),
    }
    for name, t in {"true": Y.T @ Z, "obs": observed, **means}.items():
        nu, mu = library.v_opt_fun(n, q, t, R, S), library.u_opt_fun(n, q, t, R, S)
        result[f"Reg_opt_{name}"] = library.reg_est_opt1(n, q, *shape, Y, nu, linked)
        result[f"Reg2_opt_{name}"] = library.reg_est_opt2(n, q, *shape, Y, mu, linked)
    return result


def compare_slice(original: Original, design: Design) -> Iterator[Finding]:
    """The first table of each kind: its permutations, and each estimate of each replicate."""
    files, n = design.draw_files(), design.n
    Y, *second = r_dummies(design)
    truth = files.tables[:, 0]
    estimators = thesis_estimators(window=design.window_at(n), published=True)
    yield Finding("true tables", "table 1", distance(truth, np.stack([Y.T @ Z for Z in second])))
    for q, seed in design.runs:
        set_seed(seed)
        matrices = [original.drawC(original.lambdaExact(n, q), n) for _ in range(design.n_sim)]
        ours = swaps.permutations(n, swap_rate(n, q), design.n_sim, RStream(seed))
        same = np.array_equal(np.vstack(list(ours)), [C.argmax(axis=0) for C in matrices])
        yield Finding("permutations", f"q = {q}", 0.0 if same else np.inf)

        observed = np.vstack(list(files.replicates(q, design.n_sim, RStream(seed))))[:, :, 0]
        for i, kind in np.ndindex(observed.shape[:2]):
            cells = Cells.of_tables(observed[i, kind].astype(float), q)
            fits = {name: rule(cells, truth[kind]).values for name, rule in estimators.items()}
            source = f"{KINDS[kind]}, q = {q}, replicate {i + 1}"
            yield from _compare(original, Replicate(q, Y, second[kind], matrices[i]), fits, source)


def _compare(
    original: Original, replicate: Replicate, fits: dict[str, Array], source: str
) -> list[Finding]:
    """linkcorr's estimates of one replicate beside R's. The referee is asked at most once."""
    refereed = cache(partial(estimates, referee, replicate))

    def finding(method: str, theirs: Array) -> Finding:
        if method.endswith(tuple(_PRIORS)):
            cause = "R's posterior means are inexact"
        else:
            cause = "R's form of the formula loses digits"
        return settle(
            method, source, fits[method], theirs, lambda: refereed()[method], lambda _: cause
        )

    return [finding(method, theirs) for method, theirs in estimates(original, replicate).items()]
