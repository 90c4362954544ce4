"""Which ties with the naive estimator the thesis's arithmetic counted as losses.

Where the observed count t* equals E = r s / n, every linear estimator gives E as well, and ties
with naive. The thesis works its estimators out as products of n x n matrices, whose rounding
leaves them slightly off, so that some ties become losses. Here those replicates are worked again
in that way: the matrices as the thesis prints them, and each sum taken from left to right.
"""

from typing import NamedTuple

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.studies.engine import permutations
from linkcorr.studies.outcomes import TIE
from linkcorr.studies.study import Study
from linkcorr.tables.cells import Cells
from linkcorr.tables.estimators import nu_optimal
from linkcorr.tables.model import margins


class Ties(NamedTuple):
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
    estimators = design.estimators(design.n)
    _, r, s = np.broadcast_arrays(*margins(files.tables))
    whole = np.nonzero(r * s % design.n == 0)  # the cells in which t* can be E
    truth, expected = files.tables[whole], r[whole] * s[whole] / design.n

    shape = (len(design.q), len(study.methods), *files.tables.shape[:2])
    at_expected, lost = np.zeros(shape), np.zeros(shape)
    for step, (q, seed) in enumerate(design.runs):
        cells = Cells(design.n, q, expected, r[whole], s[whole])
        estimates = {name: method(cells, truth).values for name, method in estimators.items()}
        guesses = {"true": truth, "obs": expected} | {x: estimates[x] for x in ("E1", "E2", "E3")}
        nus = {name: nu_optimal(design.n, q, t, cells.r, cells.s) for name, t in guesses.items()}
        partners = np.vstack(list(permutations(design.n, q, design.n_sim, seed)))

        for cell, (kind, table, row, col) in enumerate(zip(*whole, strict=True)):
            y, z = files.y[table] == row, files.z[kind, table] == col
            linked = partners[:, z]  # where z* = C z has its ones
            linked = np.sort(linked[y[linked].sum(axis=1) == expected[cell]])
            rounded = _by_matrices(q_as_run(q), y, linked, {x: nus[x][cell] for x in nus})
            naive_error = abs(expected[cell] - truth[cell])

            for number, method in enumerate(study.methods):
                if abs(estimates[method][cell] - expected[cell]) > TIE:
                    continue
                at_expected[step, number, kind, table] += len(linked)
                if method in rounded:
                    worse = np.abs(rounded[method] - truth[cell]) > naive_error
                    lost[step, number, kind, table] += worse.sum()

    percent = 100 / (design.n_sim * design.n_cat1 * design.n_cat2)
    return Ties(percent * at_expected, percent * lost)


def _by_matrices(q: float, y: Array, linked: Array, nus: dict[str, float]) -> dict[str, Array]:
    """Each linear estimate of one cell, for each z*. A row of ``linked`` lists the ones of a z*."""
    n = len(y)

    def regularised(nu: float) -> Array:
        """(15), in the closed form that follows it in the thesis."""
        lam = ((n - 1) ** 2 - (n * q - 1) ** 2) / (n * (n - 1) * (1 - q))
        below = n - 1 - n * nu * lam * (1 - q)
        elsewhere = (1 - q) / below * (1 - nu * lam)
        return _Matrix((n * q - 1) / below + elsewhere, elsewhere).left_first(y, linked)

    error_matrix = _Matrix(q, (1 - q) / (n - 1))  # (4)
    inverse = _Matrix(1 / (n * q - 1) * (n - 1 - (1 - q)), 1 / (n * q - 1) * -(1 - q))  # (7)
    return {
        "Q": error_matrix.left_first(y, linked),
        "Qinv": inverse.right_first(y, linked),
        "Reg_prag": regularised((n * q - 1) ** 2 / ((n - 1) ** 2 + (n * q - 1) ** 2)),  # (17)
        **{f"Reg_opt_{name}": regularised(nu) for name, nu in nus.items()},
    }


class _Matrix(NamedTuple):
    """An n x n matrix M with one value on its diagonal and another elsewhere."""

    diagonal: float
    elsewhere: float

    def left_first(self, y: Array, linked: Array) -> Array:
        """(y' M) z*."""
        return _sum_in_order(self._times(np.flatnonzero(y)[None], len(y))[0][linked])

    def right_first(self, y: Array, linked: Array) -> Array:
        """y' (M z*)."""
        return _sum_in_order(self._times(linked, len(y))[:, y])

    def _times(self, ones: Array, n: int) -> Array:
        """M x for each vector x of zeros and ones. A row of ``ones`` lists the ones of an x.

        Entry i has a term for each one of x, and its rounding depends only on which term is the
        diagonal value: the k-th if i is the k-th one of x, and otherwise none.
        """
        vectors, terms = ones.shape
        sums = _sum_in_order(np.where(np.eye(terms + 1, terms), self.diagonal, self.elsewhere))
        products = np.full((vectors, n), sums[-1])
        np.put_along_axis(products, ones, sums[:-1], axis=1)
        return products


def _sum_in_order(terms: Array) -> Array:
    """Each row from left to right, as R's matrix product adds. NumPy's sum takes another order."""
    total = np.zeros(len(terms))
    for term in terms.T:
        total += term
    return total
