"""The statement of linkage quality: a paragraph for a paper.

The RECORD checklist asks for the numbers at each stage of a linkage (item 6.3), for its methods and
their evaluation (12.3), and for the selection that it caused (13.1). Each word has one meaning. The
linker proposes *candidate pairs*, the *links* are those that an uncorrected analysis takes, and the
*true matches* are estimated.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from linkcorr import __version__
from linkcorr.common import checks
from linkcorr.results.display import Summary, Table
from linkcorr.results.estimate import Estimate

CORRECTED = f"The results were corrected for linkage error with linkcorr {__version__}"

_QUOTED_NAME = re.compile(r""" \(?(['"]).*?\1\)?(?=[,.])""")
"""That of a column, in the description of a survey's design."""

_POPULATION = "The confidence intervals cover sampling and linkage error together."
_COUNTS = (
    "The confidence intervals of counts cover linkage error alone, and those of percentages and "
    "ratios cover sampling error too."
)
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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FromLinks(Estimate):
    """An estimate that is made from the links themselves: a table, or means, a model or curves.

    Parameters
    ----------
    n
        The number of links that the observed values rest on.
    left_out
        The number that were dropped for a missing value.
    describes
        What is estimated: "the true table of the linked records".
    caveat
        The summary's last line, on what the intervals leave out.
    account
        Works out what the `statement` says, at some level of confidence.
    """

    n: int
    left_out: int = 0
    describes: str = "the true matches"
    caveat: str = ""
    account: Callable[[float], Account] | None = None

    def statement(self, level: float = 0.95) -> Summary:
        """A paragraph on the linkage and its quality, for items 6.3, 12.3 and 13.1 of RECORD.

        Below it are the selection by category, and what the authors must add. ``level`` is the
        confidence of the intervals of precision and recall.
        """
        account = self._account(checks.confidence(level))
        stages = account.stages or [f"Of the links, {analysed(self.left_out, self.n)}."]
        covered = _COUNTS if self.sampling is None else _POPULATION
        design = _QUOTED_NAME.sub("", self.sampling_sentence)
        paragraph = [*account.linkage, *stages, *account.method, covered, design]
        below: list[str | Table] = [_FOR_THE_AUTHORS]
        if not account.selection:
            below.append(
                "The share of each file's records that has a link, and how the others differ, are "
                "not known here. The authors should report them too."
            )
        if account.shares is not None:
            below += ["", "The selection by category:", Table(account.shares, "{:,.3f}")]
        text = " ".join([*paragraph, *account.selection])
        return Summary.of("Statement of linkage quality", "", text, "", *below)

    def _account(self, level: float) -> Account:
        return Account() if self.account is None else self.account(level)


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
