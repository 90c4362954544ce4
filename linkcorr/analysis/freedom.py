"""The degrees of freedom of a model's coefficients, from the domains on which they rest."""

import numpy as np

from linkcorr.analysis import variables
from linkcorr.analysis.estimation import Estimation
from linkcorr.analysis.formulas import ModelMatrix
from linkcorr.common.checks import Array
from linkcorr.results.domains import of_a_comparison


def of_coefficients(estimation: Estimation, matrix: ModelMatrix) -> Array:
    """A coefficient rests on the rows in which its column of the matrix is not 0.

    A term with a category in it compares those with the reference, which is what the term does not
    reach. The same term without that category, such as the intercept, holds in the reference alone.
    """
    x, _, terms = matrix
    against, within = np.full((2, x.shape[1]), np.inf)
    if estimation.data.sample is None:
        return within
    for term, coefficients in terms.items():
        for column in term:
            if variables.is_category(column.values) or column.values.nunique() <= 2:
                group = variables.groups_of(estimation.data, [column], estimation.used).codes
                is_reference = np.bincount(group, x[:, coefficients].any(axis=1)) == 0
                df = estimation.freedom(is_reference[group, None])
                against[coefficients] = np.minimum(against[coefficients], df)
                without = terms.get(term - {column}, [])
                within[without] = np.minimum(within[without], df)
    own, whole = estimation.freedom(x != 0), estimation.freedom(np.ones((len(x), 1)))
    return np.minimum(of_a_comparison(own, against, whole), within)
