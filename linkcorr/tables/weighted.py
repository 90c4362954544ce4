"""The exchangeable model for links that carry survey weights.

A wrong link goes to a random record of the population that the block's weights stand for, as when a
survey is linked to a register. The weighted table T* then has mean E + a (T - E), as a table of
counts has, and the unbiased estimate is again E + (T* - E) / a. Each link errs independently, so
the design's own variance formula, applied to that estimate, covers sampling and linkage together.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.results.correction import Correction
from linkcorr.results.covariance import Between, Covariance, adder
from linkcorr.results.domains import Domains
from linkcorr.results.survey import Design
from linkcorr.tables.accuracy import Q
from linkcorr.tables.fitting import BlockFit, Settings, fit_blocks
from linkcorr.tables.fixed_margins import FixedMargins
from linkcorr.tables.labelled import Stack
from linkcorr.tables.model import margins, ratio, rescale
from linkcorr.tables.result import correction_of
from linkcorr.tables.within_rows import WithinRows

_METHODS = ("adaptive", "Qinv", "naive")
_MOST_NUMBERS = 100_000_000
_DENSE = 0.1
"""A matrix with this share of its entries filled is quicker to multiply as a dense one."""


@dataclass(frozen=True, eq=False)
class WeightedLinks:
    """The links of a table: each one's record in the design, and its block, row and column."""

    design: Design
    shape: tuple[int, int, int]
    record: Array
    block: Array
    row: Array
    col: Array

    @cached_property
    def cell(self) -> Array:
        """Each link's place in the flattened stack of tables."""
        return np.ravel_multi_index((self.block, self.row, self.col), self.shape)

    def tabulate(self, power: int) -> Array:
        """The sum of that power of the weights, [block, row, column]."""
        weights = self.design.weights[self.record] ** power
        return np.bincount(self.cell, weights, np.prod(self.shape)).reshape(self.shape)

    @cached_property
    def table(self) -> Array:
        """The weighted table T* of each block."""
        return self.tabulate(1)

    @cached_property
    def shares(self) -> tuple[Array, Array]:
        """The shares rho of the rows and sigma of the columns, in each block."""
        total, r, s = margins(self.table)
        return ratio(r, total), ratio(s, total)

    @cached_property
    def unit(self) -> Array:
        """The weight that makes one effective link of each block: sum(w^2) / sum(w)."""
        squares, totals = margins(self.tabulate(2))[0], margins(self.table)[0]
        return ratio(squares, totals, 1.0)

    def of_blocks(self, places: Array) -> Self:
        """The links of some blocks. The other records stay in the design, as outside a domain."""
        new_place = np.full(self.shape[0], -1)
        new_place[places] = np.arange(len(places))
        block = new_place[self.block]
        kept = block >= 0
        shape = len(places), self.shape[1], self.shape[2]
        fields = self.record[kept], block[kept], self.row[kept], self.col[kept]
        return type(self)(self.design, shape, *fields)


def correct_weighted(links: WeightedLinks, labels: Stack, q: Q, settings: Settings) -> Correction:
    """Correct the weighted table. It is shrunk as a table of its effective counts would be."""
    if settings.method not in _METHODS:
        raise ValueError(
            f"method {settings.name!r} is for counts; with a survey design choose "
            f"{' or '.join(map(repr, _METHODS))}"
        )
    blocks, rows, cols = links.shape
    if blocks * rows * cols**2 > _MOST_NUMBERS:
        raise ValueError(
            f"a weighted table with {cols:,} columns is past the limit for this many rows "
            "and blocks; put the variable with more categories in the rows"
        )
    effective_counts = replace(labels, counts=links.table / links.unit)
    return correction_of(fit_blocks(effective_counts, q, settings), amend=partial(_weigh, links))


def _weigh(
    links: WeightedLinks, result: Correction, fit: BlockFit, places: Array | None
) -> Correction:
    """From the correction of the effective counts, of the blocks at these places or of all."""
    if places is not None:
        links = links.of_blocks(places)
    a = np.ones(links.unit.shape)
    a[fit.evidence.usable] = fit.evidence.cells.a
    rho, sigma = links.shares
    expected = rho * sigma * margins(links.table)[0]
    wrong_links = Covariance.on_request(partial(_linkage_noise, links, a))
    _, rows, cols = links.shape
    domains = Domains.of(
        links.design, links.record, adder(links.row * cols + links.col, rows * cols)
    )
    return replace(
        result,
        values=(fit.estimates * links.unit).sum(axis=0),
        unshrunk=rescale(links.table, expected, 1 / a).sum(axis=0),
        observed_values=links.table.sum(axis=0),
        linkage=wrong_links + Covariance.on_request(partial(fit.evidence.beyond_swaps, links.unit)),
        sampling=Covariance.on_request(partial(_total_covariance, links, a)) - wrong_links,
        sampling_df=domains.of_cells((rows, cols)),
        domains=domains,
        sampling_sentence=links.design.sentence,
        weights=links.design.description,
        intervals=None,
        n=len(links.record),
        describes="the true weighted table of the linked records",
        caveat="Missed links are not repaired.",
    )


def _linkage_noise(links: WeightedLinks, a: Array) -> Covariance:
    """The covariance of the estimate given the sample.

    A link keeps its column with probability a, and otherwise draws one from sigma. Its row stays.
    """
    rho, sigma = links.shares
    squares = links.tabulate(2)
    at_random = squares.sum(axis=2, keepdims=True) * sigma
    noise = (1 - a) * (squares + a * at_random) / a**2
    return FixedMargins(noise, (1 - a) * rho, sigma)


def _total_covariance(links: WeightedLinks, a: Array) -> Covariance:
    """The design's covariance of the estimate, by linearisation.

    With b = 1 / a - 1, a link of weight w in row y and column z adds to the estimate

        w y (z / a - b sigma)'  -  b rho w (z - sigma)',

    where y and z are indicator vectors. The first term lies in the link's own row. The second comes
    from estimating sigma, and spreads over all the rows.
    """
    blocks, rows, cols = links.shape
    rho, sigma = links.shares
    b = 1 / a - 1
    filled, in_filled = np.unique(links.cell, return_inverse=True)
    weights = links.design.weights
    by_record = sparse.csr_array(
        (weights[links.record], (links.record, in_filled)), shape=(len(weights), len(filled))
    )

    # From each filled cell of each block to its cell of the total, and to its block's margins.
    block, row, col = np.unravel_index(filled, links.shape)
    to_cell = adder(row * cols + col, rows * cols, times=1 / a.ravel()[block])
    to_row = adder(block * rows + row, blocks * rows)
    to_col = adder(block * cols + col, blocks * cols)

    # A unit in a block's row adds -b y sigma' to the cells, and one in its column
    # -b rho (z - sigma)': that is centred first, and then spread over the rows.
    of_rows = np.repeat((-b * sigma)[:, 0], rows, axis=0)
    over_row = _in_lines(of_rows, np.tile(np.arange(rows), blocks), rows)
    z_less_sigma = (np.eye(cols) - sigma).reshape(blocks * cols, cols)
    centring = _in_lines(z_less_sigma, np.repeat(np.arange(blocks), cols), blocks)
    over_col = sparse.kron((-b * rho).reshape(blocks, rows), sparse.eye_array(cols), format="csr")

    # The design's covariance is F'F - G'G. The second term needs it for the column totals only.
    first_term, with_cols = [], np.zeros((blocks * cols, rows * cols), order="F")
    for sign, factor in zip((1, -1), links.design.factors(by_record), strict=True):
        direct, in_rows, in_cols = (factor @ to for to in (to_cell, to_row, to_col))
        first_term.append(WithinRows(direct, in_rows, over_row, rows))
        left = sign * in_cols.T.tocsr()
        if left.nnz > _DENSE * np.prod(left.shape):
            left = left.toarray(order="F")
        with_cols += left @ direct
        with_cols += (left @ in_rows) @ over_row
        with_cols += (left @ in_cols @ centring) @ (over_col / 2)
    by_block = with_cols.reshape(blocks, cols, -1)
    centred = by_block - sigma.mT * by_block.sum(axis=1, keepdims=True)
    return first_term[0] - first_term[1] + Between(over_col, centred.reshape(with_cols.shape))


def _in_lines(values: Array, line: Array, lines: int) -> sparse.csr_array:
    """Each row of ``values`` as a flattened table that is 0 outside the given line."""
    size, cols = values.shape
    where = np.repeat(np.arange(size), cols), (line[:, None] * cols + np.arange(cols)).ravel()
    matrix = sparse.csr_array((values.ravel(), where), shape=(size, lines * cols))
    matrix.eliminate_zeros()
    return matrix
