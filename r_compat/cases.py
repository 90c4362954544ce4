"""The calls on which R and linkcorr are compared. Drawn from R's stream, they never change."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import linkcorr as lc
from linkcorr.common.checks import Array
from linkcorr.reproduction.examples import EXAMPLES, draw_examples
from linkcorr.studies.design import KINDS
from linkcorr.tables.chain import THESIS_N, THESIS_WINDOW
from linkcorr.tables.model import margins
from linkcorr.tables.swaps import records_of
from r_compat import referee

FAULTS = {
    "strong association, low q": ([[90, 30], [45, 135]], 0.5),
    "over a thousand links": ([[260, 258], [257, 260]], 0.9),
    "a cell near its lower bound": ([[2, 39], [39, 1]], 0.9),
    "equal margins": ([[20, 10], [10, 20]], 0.8),
    "an empty row": ([[5, 3, 1], [0, 0, 0], [2, 6, 7]], 0.8),
    "q = 1": ([[30, 10], [15, 45]], 1.0),
    "two links": ([[1, 0], [0, 1]], 0.8),
}
"""Tables that are known to trouble the original."""


class Call(NamedTuple):
    """One call of one function. ``source`` says which table it is about."""

    source: str
    function: str
    args: tuple[Any, ...]
    seed: int | None = None
    prior: str | None = None  # which of the three arrays of rev_probabilities_fun

    def on(self, library: Any) -> Any:
        """Make the call on linkcorr, the original or the referee."""
        options = {} if self.seed is None else {"rng": self.seed}
        return getattr(library, self.function)(*self.args, **options)


def calls(seed: int, n_random: int) -> Iterator[Call]:
    """Every function on the thesis's tables, on random ones and on `FAULTS`; then impossible q."""
    for name, table, q in _tables(seed, n_random):
        yield from calls_on(name, np.array(table, dtype=float), q)
    for q in (0.001, 90):
        yield Call(f"q = {q}", "lambdaExact", (300, q))
        yield Call(f"q = {q}", "v_prag_fun", (300, q))


def _tables(seed: int, n_random: int) -> Iterator[tuple[str, Any, float]]:
    observed = draw_examples().observed
    for example in EXAMPLES:
        if example.q is not None and example.method == "naive":
            yield (
                f"Table {example.table}",
                observed[example.q][KINDS.index(example.kind)],
                example.q,
            )
    rng = lc.RStream(seed)
    for i in range(n_random):
        rows, cols = rng.sample(5, 2, replace=True) + 1
        shares = rng.uniform(rows * cols) ** 2
        size, q = rng.uniform(low=30, high=500), round(rng.uniform(low=0.15, high=0.99), 2)
        counts = [rng.poisson(size * share) for share in shares / shares.sum()]
        yield f"random table {i + 1}", np.reshape(counts, (rows, cols)), q
    for name, (table, q) in FAULTS.items():
        yield name, table, q


def calls_on(source: str, table: Array, q: float) -> Iterator[Call]:
    """The 20 functions on one observed table. Arguments that are results come from the referee."""
    size, R, S = np.broadcast_arrays(*margins(table))
    n, shape = int(size[0, 0]), table.shape
    rate, cells = float(referee.lambdaExact(n, q)), (n, q, table, R, S)
    y, z = records_of(table)
    Y, Z = np.eye(shape[0])[y], np.eye(shape[1])[z]

    # The functions of one cell take the fullest, over the values that the thesis's window allows.
    t, r, s = (int(x.flat[table.argmax()]) for x in (table, R, S))
    values = np.arange(max(r + s - n, t - THESIS_WINDOW, 0), min(r, s, t + THESIS_WINDOW) + 1.0)
    P = 1 / (1 + np.subtract.outer(values, values + 0.5) ** 2)  # any likelihood will do
    laws = referee.rev_probabilities_fun(n, rate, table, R, S)

    arguments: dict[str, list[tuple[Any, ...]]] = {
        **{name: [(n, q)] for name in ("lambdaExact", "v_prag_fun", "u_prag_fun")},
        **{name: [cells] for name in ("var_fun", "v_opt_fun", "u_opt_fun")},
        **{name: [(n, R, S, table)] for name in ("plus_fun", "minus_fun", "equal_fun")},
        "reg_est1": [(n, q, Y, float(referee.v_prag_fun(n, q)), Z)],
        "reg_est2": [(n, q, Y, float(referee.u_prag_fun(n, q)), Z)],
        "reg_est_opt1": [(n, q, *shape, Y, referee.v_opt_fun(*cells), Z)],
        "reg_est_opt2": [(n, q, *shape, Y, referee.u_opt_fun(*cells), Z)],
        "multiply_P_prob": [(n, t, r, s, P / P.sum(axis=0), values, prior) for prior in laws],
        "prior_fun": [(n, r, s, values)],
        "alt_prior_fun": [(values[-1], t, values)],
        "expected_values_fun": [(*shape, laws["alternative1"])],
    }
    for name, each in arguments.items():
        for args in each:
            yield Call(source, name, args)
    for prior in laws:
        yield Call(
            source, "rev_probabilities_fun", (n, rate, table, R, S, THESIS_WINDOW), prior=prior
        )
    if n <= THESIS_N:  # R multiplies two n x n matrices for every swap
        yield Call(source, "drawPerm", (t % 20, n), seed=r)
        yield Call(source, "drawC", (rate, n), seed=s)
