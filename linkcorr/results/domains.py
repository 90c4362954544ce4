"""The degrees of freedom of a domain: a part of the population, such as one row of a table.

As in R's ``degf``, they are the clusters that carry weight in it, less the strata that do.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from linkcorr.common.checks import Array
from linkcorr.results.covariance import Grouping, Matrix, adder
from linkcorr.results.survey import Design


@dataclass(frozen=True, eq=False)
class Domains:
    """The number of ``records`` [cluster, domain], and the ``stratum`` of each cluster.

    Examples
    --------
    Three clusters of one stratum, and domains that reach three, two, one and none of them:

    >>> records = sparse.csr_array([[9, 4, 0, 0], [7, 1, 0, 0], [8, 0, 5, 0]])
    >>> Domains(records, stratum=np.zeros(3, dtype=int)).degrees_of_freedom()
    array([ 2.,  1., nan, inf])
    """

    records: sparse.csr_array
    stratum: Array

    @classmethod
    def of(cls, design: Design, record: Array, members: Matrix, counts: Array | float = 1) -> Self:
        """From ``members`` [row, domain]. Each row stands for some ``counts`` of its ``record``."""
        carries_weight = counts * (design.weights[record] > 0)
        to_clusters = adder(design.cluster[record], len(design.stratum), carries_weight)
        return cls(to_clusters.T.tocsr() @ sparse.csr_array(members, dtype=float), design.stratum)

    def summed(self, grouping: Grouping) -> Self:
        """Those of a merged table, if these are the cells of a table."""
        return type(self)(self.records @ grouping.matrix, self.stratum)

    def degrees_of_freedom(self) -> Array:
        """Of each domain. A cluster that probably has no record in it counts in part.

        A domain within one cluster shows no variance at all, and has NaN. An empty domain has no
        variance to estimate, so it sets no limit.
        """
        of_strata = adder(self.stratum).T.tocsr() @ self.records
        clusters, strata = (x.minimum(1).sum(axis=0) for x in (self.records, of_strata))
        df = np.where(np.round(clusters) > 1, np.round(clusters - strata), np.nan)
        return np.where(clusters > 0, df, np.inf)

    def of_cells(self, shape: tuple[int, ...]) -> Array:
        """For the totals of a table: those of the cell's row or of its column, whichever are fewer.

        The clusters with nothing in the cell tell of its total too, so it is not its own domain.
        """
        rows, cols = (self.summed(Grouping.lines(by, shape)) for by in ("row", "col"))
        return of_totals(np.minimum.outer(rows.degrees_of_freedom(), cols.degrees_of_freedom()))


def of_a_comparison(first: Array, second: Array, whole: Array | float) -> Array:
    """Of two domains: Satterthwaite's, if a variance goes as 1 / df, and at most the ``whole``'s.

    So two equal domains have the sum of theirs, and a small one against a large one about its own.

    >>> of_a_comparison(np.array([2, 2]), np.array([2, 40]), whole=50).round(1)
    array([4. , 2.2])
    """
    fewer = np.minimum(first, second)
    with np.errstate(invalid="ignore"):
        ratio = np.nan_to_num(fewer / np.maximum(first, second))
    return np.minimum(fewer * (1 + ratio) ** 2 / (1 + ratio**3), whole)


def of_totals(df: Array) -> Array:
    """Unlike a mean, the total of a domain within one cluster has a standard error."""
    return np.where(np.isnan(df), 0, df)
