"""The covariance of weighted totals over the rows: from the linkage, and from sampling.

The linkage's has four parts. Given the weights, each record chooses among its pairs. The marks have
errors, which move the weights. The calibration has its doubts, under each of which the weights are
fitted again. And a match that stands for missed ones was itself found by chance.
"""

import numpy as np
from scipy import sparse

from linkcorr.analysis.rows import Rows
from linkcorr.common.checks import Array
from linkcorr.common.ends import End, Side
from linkcorr.results import survey
from linkcorr.results.covariance import Covariance, Matrix, adder, independent, scale_rows


def of_linkage(data: Rows, values: Matrix, lines: Array | None = None) -> Covariance:
    """Of the weighted totals of some ``values`` [row, value].

    If a whole file's totals are fixed, ``lines`` has each row's category in that file. By default
    only the total of all is taken as fixed, which errs on the safe side.
    """
    if data.sample is not None:
        values = scale_rows(values, data.survey_weights)
    covariance = _given_the_calibration(data, values, lines)
    if len(moves := [move @ values for move in data.moves]):
        covariance += Covariance.of(np.array(moves))
    return covariance


def _given_the_calibration(data: Rows, values: Matrix, lines: Array | None) -> Covariance:
    scope, rivals, w = data.scope, data.model.rivals, data.fit.w
    u = values  # what each pair adds to the totals if it is a match
    if (end := data.kept) is not None:  # a match takes its record from among the unmatched
        u = values[: len(w)] - scale_rows(values[len(w) + end.record], end.shares(w))
    alone, at, choice = rivals.alone(w), rivals.contested, rivals.choice(w, scope.whole)
    factor, times, _ = data.expansion
    if scope.reweights:
        u = scale_rows(u, factor * times)
        alone += w * np.maximum(1 - 1 / factor, 0)  # a match that stands for g had the chance 1 / g

    covariance = choice.covariance(u[at]) + independent(u, alone)
    of_marks = data.mark_errors.moves(u)
    if scope.whole is not None:
        lines = np.zeros(len(w), dtype=np.intp) if lines is None else lines
        t = adder(lines, times=data.survey_weights * factor * times)
        shares = scale_rows(adder(lines).T @ scale_rows(u, w), 1 / np.maximum(w @ t, 1e-300))
        with_t, with_u = (
            sparse.csr_array(t.T @ scale_rows(x, alone) + choice.between(t[at], x[at]))
            for x in (t, u)
        )
        covariance += at_fixed_totals(with_t, with_u, shares)
        covariance += Covariance.of(scope.moves(data.model, w) @ values)
        of_marks -= data.mark_errors.moves(t) @ shares
    return covariance + Covariance.of(of_marks)


def at_fixed_totals(
    totals: sparse.csr_array, with_totals: sparse.csr_array, shares: sparse.csr_array
) -> Covariance:
    """What is added to the covariance of x if the change in some independent totals t is taken out.

    With s the variances of t, in ``totals``, and c their covariances with x, x - t shares gains
    s shares' shares - c' shares - shares' c. That is a difference of two squares.
    """
    root = np.sqrt(np.maximum(totals.diagonal(), 1e-12))
    part = scale_rows(with_totals, 1 / root)
    return Covariance.of(scale_rows(shares, root) - part) - Covariance.of(part)


def of_sampling(data: Rows, values: Matrix, shares: Array | None = None) -> Covariance:
    """Of the weighted totals of some ``values`` [row, value].

    With ``shares``, the rows of a record count so much each, and together once.
    """
    end = data.pairs.ends[side := _sampled(data)]
    rows = End(data.records[side], end.size, end.single or shares is not None)
    counts = data.counts if shares is None else data.counts * shares
    return survey.sampling_covariance(data.sample and data.sample.design, values, rows, counts)


def sampling_sentence(data: Rows) -> str:
    """How `of_sampling` is worked out."""
    if data.sample is not None:
        return data.sample.design.sentence
    each = "" if data.pairs.ends[_sampled(data)].single else "each with all its matches, and "
    return (
        f"The records of file {_sampled(data)} are taken as a simple random sample, {each}with no "
        "survey weights."
    )


def _sampled(data: Rows) -> Side:
    """The file whose records are the units. With no design, a person's episodes go together."""
    if data.sample is not None:
        return data.sample.file
    several = (side for side, end in data.pairs.ends.items() if not end.single)
    return data.scope.keep or next(several, data.pairs.side)
