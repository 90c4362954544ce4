"""The functions of a column that the weights can learn, and the fitting of them.

A category has its indicators. A number has a broken line in its normal scores, which follows heavy
tails and is the same on any scale, and an indicator of being missing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import ndtri

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.tables.crosstab import Variable

FEW_VALUES = 20
"""A column of numbers with no more values than this has their indicators too."""

_MOST_PATTERNS = 2**32
_ALTERNATIONS = 30

_KNOTS = np.linspace(-2, 2, 5)
_SCORES = np.linspace(-2, 2, 33)
"""Normal scores are rounded to these, so that like records can be counted together."""

WIDEST_PRIOR = 2.5
"""The standard deviation of a coefficient's prior is at most this."""


@dataclass(frozen=True, eq=False)
class Basis:
    """Each record's level in ``codes``, and the ``functions`` [level, function] of the levels.

    The functions are not negative, and add up to 1 at every level.
    """

    codes: Array
    functions: sparse.csr_array

    @classmethod
    def of_number(cls, values: pd.Series) -> Self:
        """A broken line in the normal scores, and an indicator of being missing."""
        known = values.notna().to_numpy()
        _, rank, ties = np.unique(
            np.asarray(values[known]), return_inverse=True, return_counts=True
        )
        scores = ndtri((np.cumsum(ties) - ties / 2) / known.sum())
        codes = np.full(len(values), len(_SCORES))
        codes[known] = np.searchsorted((_SCORES[1:] + _SCORES[:-1]) / 2, scores)[rank]
        hats = np.transpose([np.interp(_SCORES, _KNOTS, x) for x in np.eye(len(_KNOTS))])
        functions = sparse.block_diag([sparse.csr_array(hats), [[1]]], format="csr")
        return cls(narrow(codes), functions)

    @classmethod
    def of_category(cls, values: pd.Series) -> Self:
        """An indicator for each value, and one for being missing."""
        return cls.of_codes(Variable.of(values).codes)

    @classmethod
    def of_codes(cls, codes: Array) -> Self:
        """An indicator for each code that occurs."""
        occurs = np.bincount(codes) > 0
        numbers = narrow(np.cumsum(occurs) - 1)
        return cls(numbers[codes], sparse.eye_array(occurs.sum(), format="csr"))

    def __deepcopy__(self, memo: dict) -> Self:
        """It never changes, so the copy of a fit shares it."""
        return self

    def __len__(self) -> int:
        return int(self.functions.shape[1])

    @property
    def levels(self) -> int:
        """The number of values that a code can take."""
        return int(self.functions.shape[0])

    @property
    def is_category(self) -> bool:
        """Whether the functions are the indicators of the levels."""
        return len(self) == self.levels

    def __mul__(self, other: Self) -> Self:
        """The product of each of these functions with each of the other's."""
        checks.table_size(self.levels, other.levels)
        functions = sparse.kron(self.functions, other.functions, format="csr")
        return type(self)(self.codes * np.intp(other.levels) + other.codes, functions)

    def take(self, records: Array) -> Self:
        """For some of the records, in the type of code that is quickest to sum by."""
        return replace(self, codes=self.codes[records].astype(np.intp))

    def values(self, coefficients: Array) -> Array:
        """The linear predictor of each record."""
        return np.asarray((self.functions @ coefficients)[self.codes])

    def totals(self, values: Array) -> Array:
        """For each function, the sum over the records of its value times theirs."""
        return np.asarray(self._transposed @ np.bincount(self.codes, values, self.levels))

    def holds(self, other: Self) -> bool:
        """Whether each function of the other basis is a linear combination of these."""
        if not self.is_category:
            return len(other) == len(self) and np.array_equal(self.codes, other.codes)
        code_of_level = np.zeros(self.levels, dtype=other.codes.dtype)
        code_of_level[self.codes] = other.codes
        return np.array_equal(code_of_level[self.codes], other.codes)

    @cached_property
    def _transposed(self) -> sparse.sparray:
        return self.functions.T


def bases_of(values: pd.Series) -> list[Basis]:
    """The terms of a column. The last is the finest."""
    if values.dtype.kind not in "iufmM" or (distinct := values.nunique()) <= len(_KNOTS):
        return [Basis.of_category(values)]
    if distinct <= FEW_VALUES:
        return [Basis.of_number(values), Basis.of_category(values)]
    return [Basis.of_number(values)]


def narrow(codes: Array) -> Array:
    """In the least type that holds them and their number. Widen them before any arithmetic."""
    return codes.astype(np.min_scalar_type(-int(codes.max(initial=0)) - 2), copy=False)


def patterns(codes: Sequence[Array], records: int) -> tuple[Array, Array]:
    """Records with the same codes share a pattern: each record's pattern, and a record of each.

    Patterns are numbered in the order in which they first occur.
    """
    pattern = np.zeros(records, dtype=np.intp)
    for own in codes:
        if pattern.max() > _MOST_PATTERNS:  # or the next product could overflow
            pattern = pd.factorize(pattern)[0]
        pattern *= int(own.max()) + 1
        pattern += own
    pattern = narrow(pd.factorize(pattern)[0])
    example = np.zeros(int(pattern.max()) + 1, dtype=np.intp)
    example[pattern] = np.arange(records)
    return pattern, example


def merged(terms: Sequence[Basis]) -> tuple[Array, list[Basis]]:
    """Each record's pattern of some terms, and the same terms for the patterns."""
    pattern, example = patterns([term.codes for term in terms], len(terms[0].codes))
    return pattern, [term.take(example) for term in terms]


def predictor(terms: Sequence[Basis], coefficients: Sequence[Array]) -> Array:
    """For each record, the sum over some terms."""
    return np.asarray(sum(x.values(beta) for x, beta in zip(terms, coefficients, strict=True)))


def canonical(sets: Sequence[Sequence[Basis]], weights: Array) -> list[list[Array]]:
    """For two sets of terms, the coefficients of the two predictors that are most correlated.

    Each predictor in turn is regressed on the other set (Breiman and Friedman 1985), with a ridge
    of one record.
    """
    designs = [sparse.hstack([x.functions[x.codes] for x in own], format="csr") for own in sets]
    crossed = [x.T @ sparse.diags_array(weights) @ x for x in designs]
    solvers = [splu(sparse.csc_array(x + sparse.eye_array(x.shape[0]))) for x in crossed]
    score, betas = np.random.default_rng(0).normal(size=len(weights)), [np.empty(0)] * 2
    for k in [0, 1] * _ALTERNATIONS:
        score = score - weights @ score / (weights.sum() + 1e-300)
        betas[k] = solvers[k].solve(designs[k].T @ (weights * score))
        betas[k] /= np.linalg.norm(betas[k]) + 1e-300
        score = designs[k] @ betas[k]
    return [
        np.split(beta, np.cumsum([len(x) for x in own[:-1]], dtype=int))
        for own, beta in zip(sets, betas, strict=True)
    ]


class Regression:
    """A regression on some ``terms``, by proportional fitting: a step for each term in turn.

    The ``factor`` of each record is the exponential of its linear predictor. Each step goes on from
    the last, so the counts may change between steps, as they do in EM.

    A term's coefficients have a normal prior around 0. Its standard deviation is estimated from
    them (MacKay 1992), between that term's ``narrowest`` and `WIDEST_PRIOR`. With no ``narrowest``
    there is no prior.
    """

    def __init__(
        self, terms: Sequence[Basis], records: int, narrowest: Sequence[float] = ()
    ) -> None:
        self.terms, self.narrowest = terms, narrowest
        self.factor = np.ones(records)
        self.coefficients = [np.zeros(len(term)) for term in terms]
        self._information = [np.zeros(len(term)) for term in terms]
        self._precision = [WIDEST_PRIOR**-2 if narrowest else 1e-20] * len(terms)

    @property
    def variances(self) -> list[Array]:
        """Of each term's coefficients, under the widest prior. So they allow for the shrinkage."""
        return [1 / (information + WIDEST_PRIOR**-2) for information in self._information]

    def poisson(self, counts: Array, expected: Array) -> Array:
        """Step towards the counts over those expected, and return the factors."""
        return self._step(counts, expected, lambda mean: (mean, mean))

    def logistic(self, yes: Array, no: Array, odds: Array | float) -> Array:
        """Step towards yes over no, relative to some odds, and return the factors."""
        trials = yes + no

        def moments(odds: Array) -> tuple[Array, Array]:
            against = 1 / (1 + odds)
            mean = trials * odds * against
            return mean, mean * against

        return self._step(yes, odds, moments)

    def _step(
        self, counts: Array, base: Array | float, moments: Callable[[Array], tuple[Array, Array]]
    ) -> Array:
        for k, term in enumerate(self.terms):
            beta, precision = self.coefficients[k], self._precision[k]
            mean, variance = moments(base * self.factor)
            information = term.totals(variance)
            newton = (term.totals(counts - mean) - precision * beta) / (information + precision)
            change = np.clip(newton, -1, 1)  # a longer step can overshoot
            beta += change
            self.factor = self.factor * np.exp(term.functions @ change).take(term.codes)
            self._information[k] = information
            if self.narrowest:
                determined = np.sum(information / (information + precision))
                sd = float(np.sqrt(beta @ beta / (determined + 1e-12)))
                self._precision[k] = min(max(sd, self.narrowest[k]), WIDEST_PRIOR) ** -2
        return self.factor
