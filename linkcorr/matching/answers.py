"""What the reviewers said of the pairs that they were shown."""

from typing import NamedTuple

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
        return self.yes + self.no > 0
