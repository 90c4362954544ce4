"""How far the two records of each pair agree on a field, as the linker saw it."""

import re
from collections.abc import Collection, Hashable, Sequence

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.intake.columns import SAMPLE, Fields, as_numbers, plain_name

_GAMMA = re.compile("gamma_.+")
"""Splink's gamma_surname, and fastLink's gamma.1."""

_MOST_LEVELS = 30


def is_comparison(values: pd.Series, fields: Fields) -> bool:
    """reclin2 and recordlinkage name a comparison after its field, and give it from 0 to 1."""
    name = plain_name(values.name)
    if _GAMMA.fullmatch(name):
        return not fields.has(name)
    if name not in fields.a & fields.b:
        return False
    return _are_shares(values.head(SAMPLE)) and _are_shares(values)


def _are_shares(values: pd.Series) -> bool:
    numbers = as_numbers(values.drop_duplicates())
    return numbers is not None and not ((numbers < 0) | (numbers > 1)).any()


def find_comparisons(
    frame: pd.DataFrame,
    named: Sequence[Hashable] | None,
    used: Collection[Hashable],
    fields: Fields,
) -> list[Hashable]:
    """The columns that the user names, or else those that known linkers write."""
    if named is not None:
        return [named] if isinstance(named, str) else list(named)
    others = [(name, values) for name, values in frame.items() if name not in used]
    return [name for name, values in others if is_comparison(values, fields)]


def levels_of(values: pd.Series, rows: Array | slice = slice(None)) -> Array:
    """Codes from 0 for some rows. A similarity is cut at its tenths, and missing comes first."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    numbers = as_numbers(pd.Series(distinct))
    if numbers is not None:
        tenths = np.nan_to_num(np.floor(10 * numbers.astype(np.float32)), nan=-np.inf)
        levels, level = np.unique(tenths, return_inverse=True)
        if len(levels) <= _MOST_LEVELS:
            codes = level.astype(np.int8)[codes][rows]
            return np.asarray(pd.factorize(codes, sort=True)[0], dtype=np.int8)  # with no gaps
    raise ValueError(
        f"the comparison {values.name!r} must hold a few numbered levels, or a similarity from 0 "
        f"to 1, but has {checks.examples(distinct)}; list the columns that do with comparisons="
    )
