"""From the options of `Matches.link` to a survey's design and a scope, or to a refusal."""

from collections.abc import Hashable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from linkcorr.analysis.basis import Basis
from linkcorr.analysis.columns import Files, file_with
from linkcorr.analysis.scope import Recalled, Sample, Scope, Whole
from linkcorr.common import checks
from linkcorr.common.ends import Ends, Side
from linkcorr.common.text import printable
from linkcorr.results.survey import Design
from linkcorr.tables.crosstab import Names, Variable

Recall: TypeAlias = float | Mapping | pd.Series


def sample_of(
    files: Files,
    weights: Hashable | None,
    strata: Hashable | None,
    clusters: Hashable | None,
    sampled: Side | None,
) -> Sample | None:
    """From the names of columns, if any is given. ``sampled`` says which file has them."""
    names = [name for name in (weights, strata, clusters) if name is not None]
    if not names:
        if sampled is not None:
            raise ValueError("sampled= goes with weights=, strata= or clusters=")
        return None
    having = [side for side, file in files.items() if all(x in file.columns for x in names)]
    if sampled is None and len(having) == 2:
        raise ValueError(
            f"both files have {checks.examples(names)}; say which of them is the sample, with "
            'sampled="a" or sampled="b"'
        )
    if sampled is None and not having:
        raise ValueError(
            f"one file must have {checks.examples(names)}. File a has "
            f"{checks.examples(files['a'].columns, 20)}, and file b has "
            f"{checks.examples(files['b'].columns, 20)}"
        )
    side = checks.choice("sampled", sampled or having[0], ("a", "b"))
    columns = [
        None if name is None else checks.column(files[side], name, f"file {side}")
        for name in (weights, strata, clusters)
    ]
    return Sample(side, Design.of(*columns))


def scope_of(
    files: Files,
    pairs: Ends,
    sample: Sample | None,
    *,
    keep: Side | None,
    recall: Recall | None,
    recall_by: Names | None,
    complete: Side | None,
    reweight_by: Names | None,
) -> Scope:
    """From what the user says of the unmatched records and of the matches that were missed."""
    checks.choice("keep", keep, (None, "a", "b"))
    if sample is not None and keep not in (None, sample.file):
        raise ValueError(
            f"the records of file {keep} are counted whether matched or not, so the survey design "
            f"must be of that file, and not of file {sample.file}"
        )
    if complete is not None:
        if recall is not None or recall_by is not None:
            raise ValueError("give recall= or complete=, and not both")
        if keep is not None:
            raise ValueError(
                "complete= says that every record has a match, so keep= or lc.MATCHED is moot"
            )
        return _complete(files, pairs, sample, complete, reweight_by)
    if reweight_by is not None:
        raise ValueError('reweight_by= needs complete="a" or complete="b"')
    if isinstance(recall, Mapping | pd.Series) != (recall_by is not None):
        raise ValueError(
            "a recall by group needs both a mapping, recall={category: share}, and the "
            "column with those categories, recall_by="
        )
    if recall is not None:
        return _recalled(files, keep, recall, recall_by)
    if keep is None:
        return Scope()
    return Scope(
        keep=keep, describes="the records with and without a true match among their candidates"
    )


def _recalled(files: Files, keep: Side | None, recall: Recall, by: Names | None) -> Recalled:
    caveat = "The matches that were missed are taken to be like those that were found"
    if not isinstance(recall, Mapping | pd.Series):
        describes = f"all true matches, at a stated recall of {_share(recall):g}"
        shares = np.full(len(files["a"]), _share(recall))
        return Recalled(
            keep=keep, file="a", recall=shares, describes=describes, caveat=f"{caveat}."
        )

    side = keep or file_with(files, by)
    groups = Variable.of_columns(files[side], by, f"file {side}").in_use()
    stated = dict(recall.items())
    if absent := [label for label in groups.labels if label not in stated]:
        raise ValueError(f"recall has no value for {checks.examples(absent)} of {by!r}")
    return Recalled(
        keep=keep,
        file=side,
        recall=np.array([_share(stated[label]) for label in groups.labels])[groups.codes],
        describes=f"all true matches, at a stated recall by {printable(by)}",
        caveat=f"{caveat} in their group.",
    )


def _complete(
    files: Files, pairs: Ends, sample: Sample | None, side: Side, by: Names | None
) -> Whole:
    own = pairs.ends[checks.choice("complete", side, ("a", "b"))]
    other = pairs.b if side == "a" else pairs.a
    if not own.single:
        raise ValueError(f"complete= and many= both name file {side}; one record, one match")
    if sample is not None and sample.file != side:
        raise ValueError(f"complete= must name the file with the survey design, {sample.file}")
    if other.single and other.size < own.size:
        raise ValueError(
            f"the {own.size:,} records of file {side} cannot all have a match among the "
            f"{other.size:,} of the other; does complete= name the right file?"
        )
    names = () if by is None else checks.several("reweight_by", by)
    columns = (checks.column(files[side], name, f"file {side}") for name in names)
    alike = " and ".join(["the columns in use", *map(printable, names)])
    return Whole(
        whole=side,
        times=np.ones(own.size),
        bounded=other.single,
        groups=tuple(map(Basis.of_category, columns)),
        describes=f"every record of file {side} with its true match",
        caveat="Records whose match is not among the candidates are taken to be like the others, "
        f"given {alike}.",
    )


def _share(recall: object) -> float:
    share = checks.number("recall", recall, 0, 1)
    if share == 0:
        raise ValueError("recall must be above 0")
    return share
