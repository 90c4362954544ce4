"""Simulated linkage errors: a Poisson number of random swaps (thesis, appendix B).

A permutation is held as the vector ``partner``: record l of the second file is linked to record
``partner[l]`` of the first. The thesis's matrix C has its ones at (partner[l], l).
"""

from collections.abc import Iterator, Sequence

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.common.r_random import RStream

_BATCH = 1024
"""Permutations that are drawn together."""

_BATCH_ENTRIES = 2**23
"""The most records, swaps or cells in one batch, which bounds the memory."""

_CACHE_ENTRIES = 2**16
"""Records that are counted together. More would not fit the processor's cache."""

_EXACT_BITS = 53
"""A float holds whole numbers of this many bits exactly."""


def compose(n: int, swaps: Sequence[Array]) -> Array:
    """The product of each sequence of swaps, as the rows of an array.

    A swap is a position in the list of ordered pairs (0, 1), (0, 2), ..., (1, 0), (1, 2), ...
    The sequences advance together, one swap at a time.
    """
    partner = np.tile(np.arange(n, dtype=np.min_scalar_type(n)), len(swaps))
    row_start = n * np.arange(len(swaps))
    for first, second in zip(*_swapped_records(n, swaps), strict=True):
        i, j = row_start + first.astype(np.intp), row_start + second.astype(np.intp)
        partner[i], partner[j] = partner.take(j), partner.take(i)
    return partner.reshape(len(swaps), n)


def _swapped_records(n: int, swaps: Sequence[Array]) -> tuple[Array, Array]:
    """The two records of each swap, indexed [step, sequence].

    A sequence that has ended swaps record 0 with itself.
    """
    lengths = np.array([len(sequence) for sequence in swaps])
    running = np.arange(lengths.max()) < lengths[:, None]
    pairs = np.zeros(running.shape, dtype=np.min_scalar_type(n * n))
    pairs[running] = np.concatenate(swaps)
    pairs, running = pairs.T.copy(), running.T.copy()
    first = pairs // (n - 1)
    second = pairs - first * (n - 1)
    second += (second >= first) & running  # the list skips the pair (first, first)
    return first, second


def permutations(n: int, rate: float, size: int, rng: RStream) -> Iterator[Array]:
    """``size`` permutations of Poisson(``rate``) swaps each, in batches of bounded memory."""
    batch = int(np.clip(_BATCH_ENTRIES // max(n, rate), 1, _BATCH))
    for done in range(0, size, batch):
        yield compose(n, rng.poisson_samples(rate, n * (n - 1), min(batch, size - done)))


def tabulate(partner: Array, y: Array, z: Array, shape: tuple[int, int]) -> Array:
    """T* = Y' C Z (8) for every permutation, indexed [permutation, kind, table, row, column].

    ``y[table]`` holds the categories of the first file, and ``z[kind, table]`` those of the second.
    """
    size, n = partner.shape
    kinds, n_tab, _ = z.shape
    step = max(_CACHE_ENTRIES // n, 1)
    pieces = [partner[i : i + step].T.astype(np.intp, order="C") for i in range(0, size, step)]
    tables = np.empty((n_tab, kinds, *shape, size), dtype=np.int32)
    for table in range(n_tab):
        _fill(tables[table], pieces, y[table], z[:, table])
    return tables.transpose(4, 1, 0, 2, 3)


def _fill(counts: Array, pieces: Sequence[Array], y: Array, z: Array) -> None:
    """Count one table of each kind into ``counts[kind, row, column, permutation]``.

    Each of ``pieces`` is indexed [record, permutation]. Several columns of Y are packed as the
    digits of one float, in a base above n, so that one product with Z counts several rows at once.
    The last row and the last column follow from the margins, which no permutation changes.
    """
    kinds, rows, cols, size = counts.shape
    Y = y == np.arange(rows)[:, None]  # [row, record]
    Z = z[:, None] == np.arange(cols)[:, None]  # [kind, column, record]
    inner_Z = Z[:, :-1].reshape(-1, len(y)).astype(float)

    bits = len(y).bit_length()
    rows_at_once = _EXACT_BITS // bits
    for top in range(0, rows - 1, rows_at_once):
        group = range(top, min(top + rows_at_once, rows - 1))
        packed = 2.0 ** (bits * np.arange(len(group))) @ Y[group]
        # No index is out of range; "wrap" only spares the check.
        sums = np.hstack([inner_Z @ packed.take(piece, mode="wrap") for piece in pieces])
        digits = sums.astype(np.int64).reshape(kinds, cols - 1, size)
        for row in group:
            counts[:, row, :-1] = digits & (2**bits - 1)
            digits >>= bits

    row_totals, column_totals = Y.sum(axis=-1, keepdims=True), Z.sum(axis=-1, keepdims=True)
    counts[:, :-1, -1] = row_totals[:-1] - counts[:, :-1, :-1].sum(axis=2, dtype=np.int32)
    counts[:, -1] = column_totals - counts[:, :-1].sum(axis=1, dtype=np.int32)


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
