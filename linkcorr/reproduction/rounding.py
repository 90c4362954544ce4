"""Which ties with the naive estimator the thesis's arithmetic counted as losses.

Where the observed count t* equals E = r s / n, every linear estimator gives E as well, and ties
with naive. The thesis works its estimators out as products of n x n matrices, whose rounding
leaves them slightly off, so that some ties become losses. Here those replicates are worked again
in that way: the matrices as the thesis prints them, and each sum taken from left to right.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream
from linkcorr.studies.design import Design
from linkcorr.studies.outcomes import TIE
from linkcorr.studies.study import Study
from linkcorr.tables import swaps
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import nu_optimal, thesis_estimators
from linkcorr.tables.model import margins, swap_rate


@dataclass(frozen=True, eq=False)
class Ties:
    """Percentages of cells and replicates, indexed [q, method, kind, table] like a `Study`.

    ``at_expected`` counts the ties at t* = E, and ``lost`` those of them that rounding tips against
    the method. None is counted as lost for a method that is not a product of matrices.
    """

    at_expected: Array
    lost: Array


def q_as_run(q: float) -> float:
    """The float that counting down from 0.9 in steps of 0.1 gives, such as 0.29999999999999993."""
    return 0.9 - 0.1 * round((0.9 - q) / 0.1)


def replay_ties(study: Study) -> Ties:
    """Draw the replicates of a study of the thesis's kind again, and work out those that tie."""
    design, files = study.design, study.design.draw_files()
    estimators = thesis_estimators(window=design.window_at(design.n), published=True)
    _, r, s = np.broadcast_arrays(*margins(files.tables))
    whole = [tuple(cell) for cell in np.argwhere(r * s % design.n == 0)]  # only there can t* be E
    members = [(files.y[table] == i, files.z[kind, table] == j) for kind, table, i, j in whole]

    shape = (len(design.q), len(study.methods), *files.tables.shape[:2])
    at_expected, lost = np.zeros(shape), np.zeros(shape)
    for step, (q, seed) in enumerate(design.runs):
        partners = np.vstack(list(_permutations(design, q, seed)))
        for cell, (y, z) in zip(whole, members, strict=True):
            truth, expected = files.tables[cell], r[cell] * s[cell] / design.n
            linked = _linked_with_count(y, z, partners, expected)
            tie = Cells(design.n, q, np.array([expected]), r[cell], s[cell])
            guesses = {"true": truth, "obs": expected}
            guesses |= {name: estimators[name](tie).values[0] for name in ("E1", "E2", "E3")}
            rounded = _by_matrices(q_as_run(q), y, linked, guesses, s[cell])

            for number, method in enumerate(study.methods):
                place = step, number, *cell[:2]
                if abs(estimators[method](tie, truth).values[0] - expected) <= TIE:
                    at_expected[place] += len(linked)
                    if method in rounded:
                        lost[place] += np.sum(abs(rounded[method] - truth) > abs(expected - truth))
    percent = 100 / (design.n_sim * design.n_cat1 * design.n_cat2)
    return Ties(percent * at_expected, percent * lost)


def _permutations(design: Design, q: float, seed: int) -> Iterator[Array]:
    return swaps.permutations(design.n, float(swap_rate(design.n, q)), design.n_sim, RStream(seed))


def _linked_with_count(y: Array, z: Array, partners: Array, count: float) -> Array:
    """z* = C z, as the rows of an array, for the replicates in which y' z* is ``count``."""
    positions = partners[:, z]
    positions = positions[y[positions].sum(axis=1) == count]
    linked = np.zeros((len(positions), len(z)), dtype=bool)
    np.put_along_axis(linked, positions, True, axis=1)
    return linked


def _sum_in_order(terms: Array) -> Array:
    """Along the last axis from left to right, as R's matrix product adds. NumPy's sum does not."""
    return np.cumsum(terms, axis=-1)[..., -1]


def _by_matrices(
    q: float, y: Array, linked: Array, guesses: dict[str, float], s: float
) -> dict[str, Array]:
    """Each linear estimate of one cell, for each row z* of ``linked``."""
    n, r = len(y), y.sum()
    identity = np.eye(n)

    def product(matrix: Array) -> Array:
        """(y' M) z* for a symmetric M."""
        return _sum_in_order(_sum_in_order(matrix[:, y]) * linked)

    def regularised(nu: float) -> Array:
        """The matrix of (15), in the closed form that follows it."""
        lam = ((n - 1) ** 2 - (n * q - 1) ** 2) / (n * (n - 1) * (1 - q))
        below = n - 1 - n * nu * lam * (1 - q)
        return (n * q - 1) / below * identity + (1 - q) / below * (1 - nu * lam)

    error_matrix = np.where(identity == 1, q, (1 - q) / (n - 1))  # (4)
    inverse = 1 / (n * q - 1) * ((n - 1) * identity - (1 - q))  # (7)
    pragmatic = (n * q - 1) ** 2 / ((n - 1) ** 2 + (n * q - 1) ** 2)  # (17)
    estimates = {
        "Q": product(error_matrix),
        "Qinv": _product_from_the_right(y, inverse, linked, int(s)),
        "Reg_prag": product(regularised(pragmatic)),
    }
    for name, guess in guesses.items():
        estimates[f"Reg_opt_{name}"] = product(regularised(float(nu_optimal(n, q, guess, r, s))))
    return estimates


def _product_from_the_right(y: Array, matrix: Array, linked: Array, ones: int) -> Array:
    """y' (M z*), where M has one value on its diagonal and another elsewhere.

    Entry i of M z* has a term for each of the ``ones`` of z*, and its rounding depends only on
    which of them is the diagonal value: the k-th if i is the k-th one of z*, and otherwise none.
    """
    terms = np.where(np.eye(ones + 1, ones) == 1, matrix[0, 0], matrix[0, 1])
    k = np.where(linked, linked.cumsum(axis=1) - 1, ones)
    return _sum_in_order(_sum_in_order(terms)[k[:, y]])
