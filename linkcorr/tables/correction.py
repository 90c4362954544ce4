"""`correct`: from an observed table and q to an estimate of the true table."""

from collections.abc import Hashable, Mapping
from typing import TypeAlias

import pandas as pd
from numpy.typing import ArrayLike

from linkcorr.results.correction import Correction
from linkcorr.tables.accuracy import Q as Q
from linkcorr.tables.fitting import Settings, fit_blocks
from linkcorr.tables.labelled import Labels, Stack, stack
from linkcorr.tables.own_estimator import Function
from linkcorr.tables.result import correction_of

Counts: TypeAlias = pd.DataFrame | ArrayLike
ByBlock: TypeAlias = Mapping[str, Counts] | Mapping[int, Counts] | Mapping[Hashable, Counts]


def correct(
    table: Counts | ByBlock | Stack,
    q: Q,
    *,
    method: str | Function = "adaptive",
    ordered: bool | None = None,
    rake: bool = False,
    drop: Labels = (),
    keep: Labels = (),
) -> Correction:
    """Estimate the table that the linked records would give if every link were correct.

    The model is that of exchangeable linkage errors (Eikenhout 2023): within a block each link is
    correct with probability q, and a wrong link is equally likely to go to any other record.

    It does not apply where having a match is the outcome, as in a table of exposure by "linked".
    That takes the candidate pairs, and `Matches.correct` with `linkcorr.MATCHED`.

    Parameters
    ----------
    table
        Counts of links, without totals: an array, a DataFrame, or a mapping of blocks to these.
        A MultiIndex on either side makes a multi-way table. The rows come from one file and the
        columns from the other. Weighted totals are not counts: see `correct_links`.
    q
        The probability of a correct link or an `Audit` of it; for blocks, also a mapping of these.
    method
        "adaptive", the name of a thesis estimator such as "Qinv" or "E3", or your own
        ``f(table, q)``, which gets each block as an array of floats and returns its estimate.
    ordered
        Whether the categories have an order on both axes, which "adaptive" can use. By default,
        whether both are ordered pandas categories.
    rake
        Scale the estimate to the observed margins, which "adaptive" has already.
    drop, keep
        Labels of lines to leave out, such as totals; and of categories that only look like totals.

    Returns
    -------
    Correction
        The table with its intervals, from which come percentages, ratios and tests.

    Examples
    --------
    >>> result = correct([[300, 100], [150, 450]], q=0.9)
    >>> result.table.round()
           0      1
    0  313.0   87.0
    1  137.0  463.0
    """
    settings = Settings(method, ordered, rake)
    return correction_of(fit_blocks(stack(table, drop=drop, keep=keep), q, settings))
