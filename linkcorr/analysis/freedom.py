"""The degrees of freedom of an analysis of linked data, from the domains on which it rests."""

from collections.abc import Sequence

import numpy as np

from linkcorr.analysis import variables
from linkcorr.analysis.columns import Column
from linkcorr.analysis.variables import Analysed
from linkcorr.common.checks import Array
from linkcorr.results.covariance import Matrix, adder
from linkcorr.results.domains import Domains, of_a_comparison


def of_domains(analysed: Analysed, members: Matrix) -> Array:
    """Of each domain, given its ``members`` [used row, domain]. Without a design, infinite."""
    data, used = analysed.data, analysed.used
    if data.sample is None:
        return np.full(members.shape[1], np.inf)
    record = data.records[data.sample.file][used]
    return Domains.of(data.sample.design, record, members, data.counts[used]).degrees_of_freedom()


def of_coefficients(analysed: Analysed, x: Array, terms: Sequence[Sequence[Column]]) -> Array:
    """A coefficient rests on the rows in which its column of ``x`` is not 0.

    That of a category compares those with the reference category, on which the intercept rests.
    """
    if analysed.data.sample is None:
        return np.full(x.shape[1], np.inf)
    is_intercept, of_references = (x == 1).all(axis=0), np.full(x.shape[1], np.inf)
    for column in (column for term in terms for column in term):
        if not variables.is_category(column.values) and column.values.nunique() > 2:
            continue
        members = adder(variables.groups_of(analysed.data, [column], analysed.used).codes)
        reaches = members.T @ np.abs(x) > 0  # [category, coefficient]
        of_one_category = reaches.sum(axis=0) == 1
        is_reference = ~reaches[:, of_one_category].any(axis=1)
        df = of_domains(analysed, members @ is_reference[:, None])
        np.minimum(of_references, df, out=of_references, where=of_one_category | is_intercept)
    own, whole = of_domains(analysed, x != 0), of_domains(analysed, np.ones((len(x), 1)))
    compared = of_a_comparison(own, of_references, whole)
    return np.where(is_intercept, np.minimum(own, of_references), compared)
