"""The survey design of one of the two files."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

from linkcorr.common import checks
from linkcorr.common.end import Side
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.lookup import file_of
from linkcorr.results.survey import Design


@dataclass(frozen=True, eq=False)
class Sample:
    """The ``file`` that is a sample, and its ``design``."""

    file: Side
    design: Design

    @classmethod
    def of(
        cls,
        pairs: Candidates,
        weights: Hashable | None,
        strata: Hashable | None,
        clusters: Hashable | None,
        sampled: Side | None,
    ) -> Self | None:
        """From the names of columns, if any is given. ``sampled`` says which file has them."""
        names = [name for name in (weights, strata, clusters) if name is not None]
        if not names:
            if sampled is not None:
                raise ValueError("sampled= goes with weights=, strata= or clusters=")
            return None
        if sampled is None:
            sampled = _file_with(pairs, names)
        file = file_of(pairs, checks.choice("sampled", sampled, ("a", "b")))
        columns = [
            None if name is None else checks.column(file, name, f"file {sampled}")
            for name in (weights, strata, clusters)
        ]
        return cls(sampled, Design.of(*columns))


def _file_with(pairs: Candidates, names: list[Hashable]) -> Side:
    in_a, in_b = (all(name in file.columns for name in names) for file in (pairs.a, pairs.b))
    if in_a and in_b:
        raise ValueError(
            f"both files have {checks.examples(names)}; say which of them is the sample, with "
            'sampled="a" or sampled="b"'
        )
    if not in_a and not in_b:
        raise ValueError(
            f"one file must have {checks.examples(names)}. File a has "
            f"{checks.examples(pairs.a.columns, 20)}, and file b has "
            f"{checks.examples(pairs.b.columns, 20)}"
        )
    return "a" if in_a else "b"
