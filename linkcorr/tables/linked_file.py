"""`correct_links`: from a file with a row for each link to its corrected table."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.results.blocks import Blocks
from linkcorr.results.correction import Correction
from linkcorr.results.survey import Design
from linkcorr.tables.accuracy import Q
from linkcorr.tables.crosstab import Missing, Names, Variable, crosstab, left_out_note
from linkcorr.tables.fitting import Settings, fit_blocks
from linkcorr.tables.own_estimator import Function
from linkcorr.tables.result import correction_of
from linkcorr.tables.weighted import WeightedLinks, correct_weighted


def correct_links(
    links: pd.DataFrame,
    rows: Names,
    cols: Names,
    q: Q,
    *,
    blocks: Names | None = None,
    weights: Hashable | None = None,
    strata: Hashable | None = None,
    clusters: Hashable | None = None,
    missing: Missing = "category",
    method: str | Function = "adaptive",
    ordered: bool | None = None,
    rake: bool = False,
) -> Correction:
    """Tabulate a linked file and correct the table, with survey weights if it has them.

    This is `correct` for those who have the links but not the linker's candidate pairs. With a
    design, a wrong link is taken to go to a random record of the population, as when a survey is
    linked to a register. The rows must then be variables of the survey.

    It does not apply where having a match is the outcome, as in a table of exposure by "linked".
    That takes the candidate pairs, and `Matches.correct` with `linkcorr.MATCHED`.

    Parameters
    ----------
    links
        A row for each link.
    rows, cols
        A column or a list of columns: those of ``rows`` from one of the two files, and those of
        ``cols`` from the other.
    q
        The probability of a correct link or an `Audit` of it; for blocks, also a mapping of these.
    blocks
        A column or a list of columns, within whose values the wrong links stay.
    weights, strata, clusters
        The columns of a survey design. A weight is the number of people that a link stands for;
        the link still counts as one observation.
    missing
        "category" keeps missing values as a category; "drop" leaves those links out.
    method, ordered, rake
        As in `correct`. With a design the method is "adaptive", "Qinv" or "naive".

    Returns
    -------
    Correction
        The table with its intervals, from which come percentages, ratios and tests.

    Examples
    --------
    >>> links = pd.DataFrame(
    ...     {"sex": [*"ffmm"] * 50, "job": [*"xxyyxyyx"] * 25, "w": [10, 30, 20, 20] * 50}
    ... )
    >>> correct_links(links, "sex", "job", q=0.9, weights="w").proportions("row").table.round(2)
    job     x     y
    sex
    f    0.64  0.36
    m    0.23  0.77
    """
    if not isinstance(links, pd.DataFrame):
        raise ValueError(f"links must be a pandas DataFrame, not {type(links).__name__}")
    settings = Settings(method, ordered, rake)
    y = Variable.of_columns(links, rows, "links", missing, ordered)
    z = Variable.of_columns(links, cols, "links", missing, ordered)
    if shared := [name for name in y.labels.names if name in z.labels.names]:
        raise ValueError(
            f"{checks.examples(shared)} is in both rows and cols, which must come from the two "
            "different files"
        )
    block = None if blocks is None else Variable.of_columns(links, blocks, "links").in_use()
    names, design = (weights, strata, clusters), None
    if any(name is not None for name in names):
        columns = [None if name is None else checks.column(links, name, "links") for name in names]
        design = Design.of(*columns)
    return correct_variables(y, z, block, q, settings, design, np.arange(len(links)))


def correct_variables(
    y: Variable,
    z: Variable,
    block: Variable | None,
    q: Q,
    settings: Settings,
    design: Design | None,
    record: Array,
) -> Correction:
    """The same from each link's categories, and its ``record`` in the design."""
    counts, left_out = crosstab(y, z, block)
    if design is None:
        result = correction_of(fit_blocks(counts, q, settings))
    else:
        used = np.flatnonzero((y.codes >= 0) & (z.codes >= 0) & (design.weights[record] > 0))
        in_block = np.zeros(len(used), dtype=np.intp) if block is None else block.codes[used]
        weighted = WeightedLinks(
            design, counts.counts.shape, record[used], in_block, y.codes[used], z.codes[used]
        )
        result = correct_weighted(weighted, counts, q, settings)
    if block is not None:
        result = replace(result, blocks=Blocks(block.labels, result.blocks.total))
    return replace(result, left_out=left_out).noting(left_out_note(left_out))
