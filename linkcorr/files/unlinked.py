"""A list of links may still hold rejected candidates, or the unlinked rows of an outer join.

What would be no link among a linker's pairs is refused here.
"""

import re

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.files.records import Records
from linkcorr.intake.columns import plain_name
from linkcorr.intake.flags import not_accepted, possible_flags
from linkcorr.intake.verdicts import LOG2_ODDS, PROBABILITIES

_ID_OF_ONE_FILE = re.compile(r"(unique_|rec_|record_|hist)?id_([abxylr]|left|right)|[ab]_id")
_ONE_FILE_ONLY = r"(left|right)_only|(master|using) only.*|[12]"  # _merge, of pandas and of Stata


def refuse_unlinked_rows(records: Records, unused: pd.DataFrame) -> None:
    """Refuse a list if a column shows rows to be no links. ``unused`` has their first values."""
    sure, unsure = possible_flags(unused)
    # In a linked file, a status of 0 or 1 is nearly always that of the person.
    flags = sure + [name for name in unsure if plain_name(name) not in ("status", "class")]
    for name in unused:
        if unlinked := np.count_nonzero(_no_links(records, name, is_flag=name in flags)):
            raise ValueError(
                f"by column {name!r}, {unlinked:,} rows of {records.sheet.name} are no links. "
                "Delete them, or give the pairs with --a and --b; if every row is a link, pass "
                "--no-flag"
            )


def _no_links(records: Records, name: str, *, is_flag: bool) -> Array | bool:
    plain, column = plain_name(name), records.text(name)
    if is_flag:
        records.load([name])
        return not_accepted(pd.Series(records.cells(name), name=name))
    if plain in (*PROBABILITIES, LOG2_ODDS):
        records.load([], compact=[name])
        values, even = records.fetch(records.stored(name)), 0 if plain == LOG2_ODDS else 0.5
        may_be_of_sampling = plain in ("probability", "prob") and not (values >= even).any()
        return not may_be_of_sampling and values < even
    if name == "_merge":
        records.load([name])
        return records.fetch(f"regexp_full_match(lower({column}), '{_ONE_FILE_ONLY}')")
    if _ID_OF_ONE_FILE.fullmatch(plain):
        records.load([name])
        return records.fetch(f"{column} IN ('', 'NA', 'NULL')")
    return False
