"""Simulated linkage errors: a Poisson number of random swaps (thesis, appendix B).

A permutation is held as the vector ``partner``: record l of the second file is linked to record
``partner[l]`` of the first. The thesis's matrix C has its ones at (partner[l], l).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream

_BATCH = 1024
_BATCH_ENTRIES = 2**23
_CACHE_ENTRIES = 2**16


def compose(n: int, swaps: Sequence[Array]) -> Array:
    """The product of each sequence of swaps, as the rows of an array.

    A swap is a position in the list of ordered pairs (0, 1), (0, 2), ..., (1, 0), (1, 2), ...
    The sequences advance together, one swap at a time.
    """
    size, lengths = len(swaps), np.array([len(sequence) for sequence in swaps])
    live = np.arange(lengths.max()) < lengths[:, None]
    pairs = np.zeros(live.shape, dtype=np.min_scalar_type(n * n))
    pairs[live] = np.concatenate(swaps)
    pairs, live = pairs.T.copy(), live.T.copy()
    first = pairs // (n - 1)
    second = pairs - first * (n - 1)
    second += (second >= first) & live  # a finished sequence swaps record 0 with itself

    partner = np.tile(np.arange(n, dtype=np.min_scalar_type(n)), size)
    start = n * np.arange(size)
    for i, j in zip(first, second, strict=True):
        i, j = start + i.astype(np.intp), start + j.astype(np.intp)
        partner[i], partner[j] = partner.take(j), partner.take(i)
    return partner.reshape(size, n)


def permutations(n: int, rate: float, size: int, rng: RStream) -> Iterator[Array]:
    """``size`` permutations of Poisson(``rate``) swaps each, in batches of bounded memory."""
    batch = int(np.clip(_BATCH_ENTRIES // max(n, rate), 1, _BATCH))
    for done in range(0, size, batch):
        yield compose(n, rng.poisson_samples(rate, n * (n - 1), min(batch, size - done)))


def tabulate(partner: Array, y: Array, z: Array, shape: tuple[int, int]) -> Array:
    """T* = Y' C Z (8) for every permutation, indexed [permutation, kind, table, row, column].

    ``y[table]`` holds the categories of the first file, and ``z[kind, table]`` those of the second.
    A record's row of Y is packed into the digits of one float, so that a single gather and a single
    matrix product count all the rows of a table at once.
    """
    (size, n), (rows, cols), (kinds, n_tab, _) = partner.shape, shape, z.shape
    bits = n.bit_length()
    digits = 53 // bits
    tables = np.empty((kinds, n_tab, rows, cols, size), dtype=np.int32)
    step = max(_CACHE_ENTRIES // n, 1)
    pieces = [partner[start : start + step].astype(np.intp) for start in range(0, size, step)]
    for table in range(n_tab):
        dummies = (z[:, table].T[:, :, None] == np.arange(cols)).reshape(n, -1).astype(float)
        for top in range(0, rows - 1, digits):
            group = np.arange(top, min(top + digits, rows - 1))
            places = bits * (group - top)
            packed = (y[table][:, None] == group) @ 2.0**places
            sums = np.concatenate([packed.take(piece, mode="wrap") @ dummies for piece in pieces])
            sums = sums.T.astype(np.int64, order="C").reshape(kinds, 1, cols, size)
            tables[:, table, group] = sums >> places[:, None, None] & (2**bits - 1)
        totals = dummies.sum(axis=0).reshape(kinds, cols, 1)
        tables[:, table, -1] = totals - tables[:, table, :-1].sum(axis=1)
    return np.moveaxis(tables, -1, 0)


def linked_tables(partner: Array, y: Array, z: Array, shape: tuple[int, int]) -> Iterator[Array]:
    """What `tabulate` gives, in batches of bounded memory."""
    kinds, n_tab, _ = z.shape
    step = max(_BATCH_ENTRIES // (kinds * n_tab * shape[0] * shape[1]), 1)
    for start in range(0, len(partner), step):
        yield tabulate(partner[start : start + step], y, z, shape)


def replicates(
    y: Array, z: Array, shape: tuple[int, int], rate: float, size: int, rng: RStream
) -> Iterator[Array]:
    """Batches of observed tables, indexed as by `tabulate`. All tables share the permutations."""
    for partner in permutations(y.shape[-1], rate, size, rng):
        yield from linked_tables(partner, y, z, shape)


def records_of(table: Array) -> tuple[Array, Array]:
    """The row and the column of each record that a table counts."""
    return np.divmod(np.repeat(np.arange(table.size), table.ravel().astype(int)), table.shape[1])


def replicates_of(table: Array, rate: float, size: int, rng: RStream) -> Array:
    """A stack of observed versions of one true table."""
    y, z = records_of(table)
    batches = replicates(y[None], z[None, None], table.shape, rate, size, rng)
    return np.concatenate(list(batches))[:, 0, 0].astype(float)
