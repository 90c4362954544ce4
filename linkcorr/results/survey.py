"""A survey's design, and the sampling covariance of a weighted table.

The variance is the usual one for clusters drawn with replacement within strata, which is also the
default of R's survey package.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.ends import End
from linkcorr.common.text import printable
from linkcorr.results.covariance import (
    Covariance,
    Matrix,
    adder,
    independent,
    scale_rows,
    shortened,
)


@dataclass(frozen=True, eq=False)
class Design:
    """How the records of one file were sampled. Build it with `Design.of`.

    ``weights`` and ``cluster`` have an entry for each record, and ``stratum`` for each cluster.
    Without clusters, each record is a cluster of its own.
    """

    weights: Array
    cluster: Array
    stratum: Array
    description: str

    @classmethod
    def of(
        cls,
        weights: pd.Series | None = None,
        strata: pd.Series | None = None,
        clusters: pd.Series | None = None,
    ) -> Self:
        """Check columns that have a value for every sampled record, whether linked or not.

        Weights default to 1. Clusters lie within strata, so their labels may start anew in each.

        >>> Design.of(pd.Series([10, 10, 30, 30], name="w"), pd.Series([*"nnss"], name="region"))
        <Design: weights 'w', 2 strata ('region')>
        """
        columns = {"weights": weights, "strata": strata, "clusters": clusters}
        given = {kind: column for kind, column in columns.items() if column is not None}
        if not given:
            raise ValueError("a design needs weights, strata or clusters")
        size = max(map(len, given.values()))
        for kind, column in given.items():
            if missing := size - column.count():
                remedy = ", or 0 if it should not count" if kind == "weights" else ""
                raise ValueError(
                    f"the column of {kind} {_name(column)} is missing for {missing:,} of the "
                    f"records; give one value for each record{remedy}"
                )

        values, words = np.ones(size), ["equal weights"]
        if weights is not None:
            words = [f"weights {_name(weights)}"]
            values = checks.amounts(f"the column of {words[0]}", weights)
            if not values.any():
                raise ValueError(f"the column of {words[0]} is 0 for every record")
        stratum = np.zeros(size, dtype=np.intp)
        if strata is not None:
            stratum = pd.factorize(strata)[0]
            words.append(f"{stratum.max() + 1:,} strata ({_name(strata)})")
        cluster = np.arange(size)
        if clusters is not None:
            cluster = pd.factorize(stratum * size + pd.factorize(clusters)[0])[0]
            within = "" if strata is None else " within them"
            words.append(f"{cluster.max() + 1:,} clusters{within} ({_name(clusters)})")

        stratum_of_cluster = np.zeros(cluster.max() + 1, dtype=np.intp)
        stratum_of_cluster[cluster] = stratum
        lonely = np.bincount(stratum_of_cluster)[stratum] == 1
        if lonely.any():
            unit = "record" if clusters is None else "cluster"
            if strata is None:
                raise ValueError(f"the sample has one {unit}, so its variance cannot be estimated")
            raise ValueError(
                f"stratum {checks.examples(strata[lonely].unique())} of {_name(strata)} has one "
                f"{unit}, so its variance cannot be estimated; merge it with a similar stratum"
            )
        return cls(values, cluster, stratum_of_cluster, ", ".join(words))

    @property
    def sentence(self) -> str:
        """How the sampling error is worked out."""
        return f"The sampling error follows the survey design: {self.description}."

    def covariance(self, contributions: sparse.sparray) -> Covariance:
        """The covariance of the column sums of a matrix [record, cell], with the weights in it."""
        of_clusters, of_strata = self.factors(contributions)
        return Covariance.of(of_clusters) - Covariance.of(of_strata)

    def factors(self, contributions: sparse.sparray) -> tuple[sparse.sparray, sparse.sparray]:
        """F and G such that the `covariance` is F'F - G'G.

        With z the total of a cluster, and Z that of its stratum of m clusters, the covariance is
        the sum over the strata of m / (m - 1) (sum of z z' - Z Z' / m).
        """
        m = np.bincount(self.stratum)
        of_clusters = adder(self.cluster).T.tocsr() @ contributions
        of_strata = adder(self.stratum).T.tocsr() @ of_clusters
        return (
            shortened(scale_rows(of_clusters, np.sqrt(m / (m - 1))[self.stratum])),
            scale_rows(of_strata, np.sqrt(1 / (m - 1))),
        )

    def __repr__(self) -> str:
        return f"<Design: {self.description}>"


def sampling_covariance(
    design: Design | None,
    values: Matrix,
    rows: End,
    probability: Array,
) -> Covariance:
    """The covariance of the true weighted totals of some values, averaged over which pairs match.

    It is the covariance of the expected totals, plus each record's own variance over its rows.
    With probabilities of 0 and 1 the second part is 0. A record with no row adds zeros, as
    records outside a domain do.

    Parameters
    ----------
    design
        That of the sampled file. None is a simple random sample.
    values
        [row, value].
    rows
        The record of each row. Unless a record has a single match, its rows are independent.
    probability
        That each row is a match.

    Examples
    --------
    >>> design = Design.of(pd.Series([10.0, 20.0, 30.0], name="w"))
    >>> rows = End(np.array([0, 1]), size=3)
    >>> sampling_covariance(design, np.eye(2), rows, np.ones(2)).variances().round()
    array([100., 400.])
    """
    if design is not None:
        values = scale_rows(values, design.weights[rows.record])
    expected = adder(rows.record, rows.size, probability).T.tocsr() @ values
    if design is None:
        totals = np.asarray(expected.sum(axis=0)) / np.sqrt(rows.size)
        of_the_expected = independent(expected) - Covariance.of(totals)
    else:
        of_the_expected = design.covariance(sparse.csr_array(expected))
    of_the_rows = independent(values, probability)
    if rows.single:
        return of_the_expected + of_the_rows - independent(expected)
    return of_the_expected + of_the_rows - independent(values, probability**2)


def _name(column: pd.Series) -> str:
    return f"'{printable(column.name)}'"
