"""From the losses of single cells to a study's three measures, and their Monte Carlo error.

The error is the jackknife's: the replicates come in batches, and each is left out in turn. So an
axis of "samples" holds all the replicates first, and then all but one batch for each batch.
"""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.studies.outcomes import LOSSES, TIE
from linkcorr.tables.model import ratio

Measure = Literal["relative_mse", "percent_naive_better", "total_relative_rmse"]
MEASURES = get_args(Measure)

_CELLS = (-2, -1)
_SQUARED, _CLOSER = LOSSES.index("squared error"), LOSSES.index("naive is closer")


def sample_means(sums: Array, sizes: Array) -> Array:
    """From sums of losses [batch, ...] over so many replicates to their means [sample, ...].

    A single batch leaves nothing when it is left out, so it shows no error: that sample is NaN.
    """
    all_batches = sums.sum(axis=0, keepdims=True)
    left = np.concatenate([all_batches, all_batches - sums])
    with np.errstate(invalid="ignore"):
        return (left.T / (sizes.sum() - np.append(0, sizes))).T


def of_tables(means: Array, naive: Array) -> Array:
    """A method's squared error and the thesis's two measures, [measure, sample, kind, table].

    Its mean losses, and naive's, are indexed [sample, loss, kind, table, row, column].
    """
    squares, naive_squares = means[:, _SQUARED], naive[:, _SQUARED]
    percent = 100 * means[:, _CLOSER].mean(axis=_CELLS)
    relative = _total_relative_rmse(np.sqrt(squares), np.sqrt(naive_squares))
    return np.stack([squares.sum(axis=_CELLS), percent, relative])


def _total_relative_rmse(rmse: Array, naive_rmse: Array) -> Array:
    """(RMSE - naive RMSE) / naive RMSE, summed over the cells that wrong links can change.

    NaN where they change none and the method does, as at q = 1 with a lower q assumed.
    """
    total = ratio(rmse - naive_rmse, naive_rmse).sum(axis=_CELLS)
    only_method_errs = ~naive_rmse.any(axis=_CELLS) & (rmse > TIE).any(axis=_CELLS)
    return np.where(only_method_errs, np.nan, total)


def statistics(terms: Array, *, replicates_drawn: bool, tables_drawn: bool) -> Array:
    """The mean over the tables of a kind, their sd and the mean's se, for each measure.

    ``terms`` is what `of_tables` gives, indexed [sample, measure, method, q, table].
    """
    terms = terms.copy()
    terms[:, 0] = _relative_terms(terms[:, 0], naive=terms[:, 0, :1])
    se = _standard_error(terms, replicates_drawn, tables_drawn)
    by_table = pd.DataFrame(terms[0].reshape(se.size, -1))  # which skips NaN, with no warning
    return np.reshape([by_table.mean(axis=1), by_table.std(axis=1), se.ravel()], (3, *se.shape))


def _relative_terms(squares: Array, naive: Array) -> Array:
    """Terms [sample, ..., table] whose mean over the tables is `relative_mse`.

    That is a ratio R of two sums, and these are its linearisation, R + (squares - R naive) / the
    mean of naive. Where naive makes no error, R is 1 if the method makes none, and else NaN.
    """
    own, naives = squares.mean(axis=-1, keepdims=True), naive.mean(axis=-1, keepdims=True)
    relative = ratio(own, naives, np.where(own < TIE**2, 1, np.nan))
    return relative + ratio(squares - relative * naive, naives)


def _standard_error(terms: Array, replicates_drawn: bool, tables_drawn: bool) -> Array:
    """Of the mean over the tables of some terms [sample, ..., table], if all were drawn afresh."""
    tables, variance = terms.shape[-1], np.zeros(terms.shape[1:-1])
    of_one_table = np.zeros(terms.shape[1:])
    if replicates_drawn:
        variance, of_one_table = _jackknife(terms.mean(axis=-1)), _jackknife(terms)
    if tables_drawn and tables > 1:
        # The tables' spread holds the noise of the replicates too, which is counted already.
        between = terms[0].var(axis=-1, ddof=1) - of_one_table.mean(axis=-1)
        variance = variance + np.maximum(between, 0) / tables
    return np.sqrt(variance)


def _jackknife(samples: Array) -> Array:
    """The variance of a statistic, from its values [sample, ...]."""
    left_out = samples[1:]
    return (len(left_out) - 1) * left_out.var(axis=0)
