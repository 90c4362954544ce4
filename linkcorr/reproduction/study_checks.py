"""Tables E.11 to E.14 beside the computed ones. A cause counts only where code shows it at work."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from linkcorr.common.checks import Array
from linkcorr.reproduction.check import Check, Difference, Entry, as_text
from linkcorr.reproduction.published import printed
from linkcorr.reproduction.rounding import Ties, replay_ties
from linkcorr.reproduction.thesis_tables import STUDY_TABLES, Entries, column_of, entries
from linkcorr.studies.design import Design
from linkcorr.studies.study import Study

FROM_POSTERIOR_MEANS = tuple(
    f"{family}{prior}" for family in ("E", "Reg_opt_E", "W_MSE") for prior in (1, 2, 3)
)
"""The only methods that linkcorr knowingly computes in another way than the thesis's code."""

POSTERIOR_MEANS = (
    "No cause is shown here. The method uses posterior means, which the thesis's code takes from "
    "an ill-conditioned eigen-decomposition; `linkcorr validate` tries R's own in their place."
)

_CLOSE_IN_SD = 0.1
"""What is called close, as a share of the printed standard deviation. It explains nothing."""

_HALF_A_DIGIT = 0.005


def is_published(study: Study) -> bool:
    """Whether a study is the one that the thesis ran."""
    return study.design == Design()


def cramers_v(study: Study) -> Check:
    """Section 4.1."""
    theirs = printed("thesis_cramers_v").set_index("attributes")
    return Check(as_text(theirs, 4), as_text(study.cramers_v(), 4))


@dataclass(frozen=True, eq=False)
class StudyChecks:
    """A study of the thesis's tables, set against print."""

    study: Study

    @cached_property
    def ties(self) -> Ties:
        """Drawn only when a verdict needs them."""
        return replay_ties(self.study)

    @cached_property
    def tables(self) -> dict[str, Check]:
        """A check of each of the four tables."""
        ours, theirs = self.study.to_frame(), printed("thesis_study")
        checks = {}
        for table in STUDY_TABLES:
            judge = _Judge(self, table, entries(ours, table), entries(theirs, table))
            checks[table] = Check(judge.theirs.text, judge.ours.text, judge)
        return checks

    def counts(self) -> pd.DataFrame:
        """How many entries of each table have each status."""
        counts = pd.DataFrame({table: check.counts for table, check in self.tables.items()}).T
        counts.loc["all four"] = counts.sum()
        return counts.rename_axis("table")


@dataclass(frozen=True, eq=False)
class _Judge:
    """Says what is known of an entry of one table that does not match print."""

    checks: StudyChecks
    table: str
    ours: Entries
    theirs: Entries

    def __call__(self, entry: Entry) -> Difference:
        method, _ = entry
        if STUDY_TABLES[self.table][1] == "percent_naive_better" and (cause := self._ties(entry)):
            return Difference("explained", cause)
        if twin := self._repeated_column(entry):
            return Difference("explained", f"A misprint: it repeats the entry for {twin}.")

        distance = max(
            abs(self.ours.mean.loc[entry] - self.theirs.mean.loc[entry]),
            abs(self.ours.sd.loc[entry] - self.theirs.sd.loc[entry]),
        )
        if method in FROM_POSTERIOR_MEANS and distance < _CLOSE_IN_SD * self.theirs.sd.loc[entry]:
            reason = f"Within a tenth of the standard deviation. {POSTERIOR_MEANS}"
            return Difference("close", reason, distance)
        return Difference("not reproduced", distance=distance)

    def _ties(self, entry: Entry) -> str | None:
        """How ties with naive account for the printed entry, if they do."""
        study, ties, (method, column) = self.checks.study, self.checks.ties, entry
        place = (
            [column_of(q) for q in study.design.q].index(str(column)),
            study.methods.index(str(method)),
            study.kinds.index(STUDY_TABLES[self.table][0]),
        )
        none_lost = self._percent_by_table[place]
        mean, sd = self.theirs.mean.loc[entry], self.theirs.sd.loc[entry]
        as_rounded = none_lost + ties.lost[place]
        if _is_within(mean, sd, as_rounded, as_rounded):
            return (
                "Ties with naive that rounding turns into losses. With those replicates worked in "
                "the thesis's order of operations, the mean and the sd match to the printed digit."
            )
        if _is_within(mean, sd, none_lost, none_lost + ties.at_expected[place]):
            return (
                "Ties with naive. The mean and the sd lie between counting none of the ties at "
                "t* = E as a loss, and counting all."
            )
        return None

    @cached_property
    def _percent_by_table(self) -> Array:
        return self.checks.study.naive_better.mean(axis=(-2, -1))

    def _repeated_column(self, entry: Entry) -> Hashable | None:
        """The next column, if its entry is printed here too, and computed there alone."""
        method, column = entry
        theirs, ours = self.theirs.text.loc[method], self.ours.text.loc[method]
        place = theirs.index.get_loc(column)
        for other in theirs.index[max(place - 1, 0) : place + 2]:
            if theirs[column] == theirs[other] == ours[other]:
                return other
        return None


def _is_within(mean: float, sd: float, low: Array, high: Array) -> bool:
    """Whether a printed mean and sd are each possible for values between ``low`` and ``high``."""
    least_sd, greatest_sd = sd_range(low, high)
    return bool(
        low.mean() - _HALF_A_DIGIT <= mean <= high.mean() + _HALF_A_DIGIT
        and least_sd - _HALF_A_DIGIT <= sd <= greatest_sd + _HALF_A_DIGIT
    )


def sd_range(low: Array, high: Array) -> tuple[float, float]:
    """The least and the greatest standard deviation of values between ``low`` and ``high``.

    It is convex, so it is greatest at a corner. It is least with every value as near as it can
    come to one centre.

    >>> np.round(sd_range(np.array([0.0, 1, 2]), np.array([0.0, 3, 2])), 3)
    array([1.   , 1.528])
    """
    corners = np.array(list(product(*({a, b} for a, b in zip(low, high, strict=True)))))

    def squares_about(centre: float) -> float:
        return float(np.sum((np.clip(centre, low, high) - centre) ** 2))

    centre = minimize_scalar(squares_about, bounds=(low.min(), high.max()), method="bounded").x
    return np.clip(centre, low, high).std(ddof=1), corners.std(axis=1, ddof=1).max()
