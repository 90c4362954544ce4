"""The statement of linkage quality: a paragraph for a paper.

The RECORD checklist asks for the numbers at each stage of a linkage (item 6.3), for its methods and
their evaluation (12.3), and for the selection that it caused (13.1). Each word has one meaning. The
linker proposes *candidate pairs*, the *links* are those that an uncorrected analysis takes, and the
*true matches* are estimated.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import pandas as pd

from linkcorr import __version__
from linkcorr.common import checks
from linkcorr.results.display import Summary, Table

CORRECTED = f"The results were corrected for linkage error with linkcorr {__version__}"

_QUOTED_NAME = re.compile(r""" \(?(['"]).*?\1\)?(?=[,.])""")
"""That of a column, in the description of a survey's design."""

_FOR_THE_AUTHORS = (
    "The paragraph serves RECORD 6.3, RECORD 12.3 and RECORD 13.1. For the authors to add, since "
    "the data do not show it: which databases were linked, whether the records are persons or "
    "institutions, the linking variables and software, and any selection that was made before the "
    "linkage."
)


class Account(NamedTuple):
    """The sentences of a statement that only the maker of a result can write.

    Parameters
    ----------
    linkage
        The files, the candidate pairs, the links, and how good those are.
    method
        What was done about the errors, and what that assumes.
    stages
        How many were left out and how many analysed, if the result's own counts do not tell it.
    selection, shares
        Which records the linkage reached, if that is known; and the same for each category.
    """

    linkage: Sequence[str] = ()
    method: Sequence[str] = (f"{CORRECTED}.",)
    stages: Sequence[str] = ()
    selection: Sequence[str] = ()
    shares: pd.DataFrame | None = None


class Stated(Protocol):
    """What a statement needs of a table or of a list of figures."""

    @property
    def n(self) -> int:
        """The links that were analysed."""

    @property
    def left_out(self) -> int:
        """Those that had a missing value."""

    def _account(self, level: float) -> Account: ...

    def _coverage(self) -> list[str]: ...


def statement(result: Stated, level: float = 0.95) -> Summary:
    """A paragraph on the linkage and its quality, for items 6.3, 12.3 and 13.1 of RECORD.

    Below it are the selection by category, and what the authors must add. ``level`` is the
    confidence of the intervals of precision and recall.
    """
    account = result._account(checks.confidence(level))
    stages = account.stages or [f"Of the links, {analysed(result.left_out, result.n)}."]
    coverage = [_QUOTED_NAME.sub("", sentence) for sentence in result._coverage()]
    paragraph = [*account.linkage, *stages, *account.method, *coverage]
    below: list[str | Table] = [_FOR_THE_AUTHORS]
    if not account.selection:
        below.append(
            "The share of each file's records that has a link, and how the others differ, are not "
            "known here. The authors should report them too."
        )
    if account.shares is not None:
        below += ["", "The selection by category:", Table(account.shares, "{:,.3f}")]
    text = " ".join([*paragraph, *account.selection])
    return Summary.of("Statement of linkage quality", "", text, "", *below)


def analysed(left_out: float, used: float) -> str:
    """The last two stages, as a clause."""
    return f"{_were(left_out)} left out for a missing value and {_were(used)} analysed"


def with_interval(share: float, low: float, high: float, level: float) -> str:
    """A percentage, and its limits unless it is taken as exact."""
    if low == high:
        return f"{share:.1%}"
    return f"{share:.1%} ({100 * level:g}% confidence interval {low:.1%} to {high:.1%})"


def _were(number: float) -> str:
    whole = round(number)
    return {0: "none was", 1: "1 was"}.get(whole, f"{whole:,} were")
