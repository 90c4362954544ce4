"""A list of links may still hold rejected candidates, or the unlinked rows of an outer join."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from linkcorr.common.checks import Array
from linkcorr.files.records import Records
from linkcorr.intake.columns import (
    NEAR_ZERO,
    PROBABILITIES,
    answers,
    flagged,
    is_flag_name,
    plain_name,
)

_ID_OF_ONE_FILE = re.compile(r"(unique_|rec_|record_)?id[_.]([abxylr]|left|right)|[ab]_id")
_MATCH_PROBABILITIES = set(PROBABILITIES) - {"probability", "prob"}  # those may be of sampling
_ONE_FILE_ONLY = r"(left|right)_only|(master|using) only.*|[12]"  # _merge, of pandas and of Stata
_MOST_ANSWERS = 5

Test = Callable[[Records, str], Array]
"""Which of the loaded rows a column shows to be no links."""


def refuse_unlinked_rows(records: Records, unused: Sequence[str]) -> None:
    """Refuse a list in which one of the ``unused`` columns says that some rows are no links."""
    for name in unused:
        if (test := _test_for(name)) is None:
            continue
        records.load([name])
        if unlinked := np.count_nonzero(test(records, name)):
            raise ValueError(
                f"by column {name!r}, {unlinked:,} rows of {records.sheet.name} are no links. "
                "Delete them, or give the pairs with --a and --b; if every row is a link, pass "
                "--no-flag"
            )


def _test_for(name: str) -> Test | None:
    if is_flag_name(name):
        return _rejected
    if plain_name(name) in _MATCH_PROBABILITIES:
        return _improbable
    if name == "_merge":
        return _in_one_file
    if _ID_OF_ONE_FILE.fullmatch(plain_name(name)):
        return _without_id
    return None


def _rejected(records: Records, name: str) -> Array:
    cells = records.cells(name)
    _, is_answer = answers(cells)
    rejected = np.zeros(len(cells), dtype=bool)
    if len(cells.cat.categories) <= _MOST_ANSWERS:  # or else the column numbers the links
        rejected[is_answer] = ~flagged(cells[is_answer])
    return rejected


def _improbable(records: Records, name: str) -> Array:
    number = f"try_cast(replace({records.column(name)}, ',', '.') AS DOUBLE)"
    return records.fetch(f"coalesce({number} <= {NEAR_ZERO}, false)")


def _in_one_file(records: Records, name: str) -> Array:
    return records.fetch(f"regexp_full_match(lower({records.column(name)}), '{_ONE_FILE_ONLY}')")


def _without_id(records: Records, name: str) -> Array:
    return records.fetch(f"trim({records.column(name)}) IN ('', 'NA', 'NULL')")
