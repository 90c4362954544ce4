"""What a user can say of the matches that are not among the candidates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from linkcorr.common import checks
from linkcorr.common.checks import Array
from linkcorr.common.end import Side
from linkcorr.common.text import printable
from linkcorr.intake.candidates import Candidates
from linkcorr.intake.lookup import file_of
from linkcorr.linkage.table.layout import Layout, file_with
from linkcorr.linkage.table.sample import Sample
from linkcorr.linkage.table.strata import Strata, ones
from linkcorr.linkage.table.tally import Tally, pair_weights
from linkcorr.linkage.table.targets import Found, Target, Whole
from linkcorr.matching.graph import Graph
from linkcorr.tables.crosstab import Columns, Variable

Recall: TypeAlias = float | Mapping | pd.Series


@dataclass(frozen=True, eq=False)
class StatedRecall:
    """The share of the true matches that is among the candidates, for each record of a file."""

    file: Side
    recall: Array
    describes: str
    caveat: str

    @classmethod
    def of(
        cls, pairs: Candidates, layout: Layout, recall: Recall | None, by: Columns | None
    ) -> Self:
        """From one number, or from one for each category of the columns ``by``."""
        if isinstance(recall, Mapping | pd.Series) != (by is not None):
            raise ValueError(
                "a recall by group needs both a mapping, recall={category: share}, and the "
                "column with those categories, recall_by="
            )
        if recall is None:
            describes = "the table of the true matches among the candidates"
            if layout.counted is not None:
                describes = "the records with and without a true match among their candidates"
            caveat = "Matches that are not among the candidates are not repaired; see recall=."
            return cls("a", ones(len(pairs.a)), describes, caveat)
        caveat = "The matches that were missed are taken to be like those that were found"
        if not isinstance(recall, Mapping | pd.Series):
            describes = f"the table of all true matches, at a stated recall of {_share(recall):g}"
            return cls("a", np.full(len(pairs.a), _share(recall)), describes, f"{caveat}.")

        file = layout.counted or file_with(pairs, by)
        groups = Variable.of_columns(file_of(pairs, file), by, f"file {file}").in_use()
        stated = dict(recall.items())
        if absent := [label for label in groups.labels if label not in stated]:
            raise ValueError(f"recall has no value for {checks.examples(absent)} of {by!r}")
        shares = np.array([_share(stated[label]) for label in groups.labels])
        describes = f"the table of all true matches, at a stated recall by {printable(by)}"
        return cls(file, shares[groups.codes], describes, f"{caveat} in their group.")

    def target(self, strata: Strata, sample: Sample | None) -> Target:
        """The matches among the candidates, scaled up."""
        recall = self.recall[strata.graph.ends[self.file].record]
        return Found(strata, pair_weights(sample, strata.graph), recall)

    def check(self, tally: Tally) -> None:
        """Refuse a recall by which a category would have more matches than records."""
        counted = tally.layout.counted
        if counted is None or (self.recall == 1).all():
            return
        records = tally.layout.axes[counted].totals(tally.record_weights)
        if (tally.unshrunk > 1.001 * records + 1e-9).any():
            raise ValueError(
                f"the recall is too low: some category of file {counted} would have more matches "
                "than records. Give a higher one, or one for each group with recall_by="
            )


@dataclass(frozen=True, eq=False)
class CompleteFile:
    """Every record of ``file`` has a match. ``groups`` has the codes of further columns."""

    file: Side
    groups: list[Array]
    describes: str
    caveat: str

    @classmethod
    def of(
        cls,
        pairs: Candidates,
        graph: Graph,
        layout: Layout,
        sample: Sample | None,
        file: Side,
        by: Columns | None,
    ) -> Self:
        """``by`` names columns of that file on which finding the match may depend."""
        checks.choice("complete", file, ("a", "b"))
        if layout.counted is not None:
            raise ValueError("complete= says that every record has a match, so lc.MATCHED is moot")
        if not graph.ends[file].single:
            raise ValueError(f"complete= and many= both name file {file}; one record, one match")
        if sample is not None and sample.file != file:
            raise ValueError(f"complete= must name the file with the survey design, {sample.file}")
        other = graph.b if file == "a" else graph.a
        if other.single and other.size < graph.ends[file].size:
            raise ValueError(
                f"the {graph.ends[file].size:,} records of file {file} cannot all have a match "
                f"among the {other.size:,} of the other; does complete= name the right file?"
            )
        names = () if by is None else checks.several("reweight_by", by)
        columns = (checks.column(file_of(pairs, file), name, f"file {file}") for name in names)
        alike = " and ".join(["the table's own categories", *map(printable, names)])
        return cls(
            file,
            [Variable.of(column).codes for column in columns],
            f"the table of every record of file {file} with its true match",
            f"Records whose match is not among the candidates are taken to be like the others, "
            f"given {alike}.",
        )

    def target(self, strata: Strata, sample: Sample | None) -> Target:
        """The matches among the candidates, reweighted to the whole file."""
        once = np.ones(strata.graph.ends[self.file].size)
        weights = once if sample is None else sample.design.weights
        return Whole(strata, self.file, weights, once, self.groups)

    def check(self, tally: Tally) -> None:
        """Nothing in the result can contradict it."""


def _share(recall: object) -> float:
    share = checks.number("recall", recall, 0, 1)
    if share == 0:
        raise ValueError("recall must be above 0")
    return share
