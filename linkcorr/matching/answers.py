"""What the reviewers said of the pairs that they were shown."""

from typing import NamedTuple, Self

import numpy as np

from linkcorr.common.checks import Array


class Review(NamedTuple):
    """The places of the ``pairs`` that were shown, in rising order, and the answers for each.

    ``yes`` and ``no`` count the answers, so both are 0 for a pair that nobody could decide.
    ``notes`` are sentences that say what was read.
    """

    pairs: Array
    yes: Array
    no: Array
    notes: tuple[str, ...] = ()

    @property
    def answered(self) -> Array:
        """Whether each pair has an answer."""
        return np.asarray(self.yes + self.no > 0)

    @property
    def lead(self) -> Array:
        """Each pair's yeses less its noes, which is 0 if it is undecided."""
        return np.asarray(self.yes - self.no)

    def deciding(self, correct: bool) -> Self:
        """With one more answer for every undecided pair."""
        undecided = self.lead == 0
        if correct:
            return self._replace(yes=self.yes + undecided)
        return self._replace(no=self.no + undecided)

    @property
    def description(self) -> str:
        """What the probabilities come from."""
        correct = np.count_nonzero(self.lead > 0)
        return f"a review of {self.answered.sum():,} pairs, of which {correct:,} were correct"

    @property
    def remarks(self) -> list[str]:
        """For a summary."""
        remarks = list(self.notes)
        if repeated := np.count_nonzero(self.yes + self.no > 1):
            torn = np.count_nonzero(self.yes * self.no)
            remarks.append(
                f"Reviewers disagreed on {torn:,} of the {repeated:,} pairs that more than one "
                f"answered ({torn / repeated:.1%})."
            )
        if undecided := np.count_nonzero(self.lead == 0):
            remarks.append(
                f"Undecided: {undecided:,} of the reviewed pairs. The intervals allow for all of "
                "them being matches, or none."
            )
        return remarks
