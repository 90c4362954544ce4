"""The thesis's tables beside the computed ones, and the cause of each difference.

A cause is given only to a difference that passes its test. Any other is reported as unexplained.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.reproduction.examples import EXAMPLES, Example, Examples, example_1, figure_1_files
from linkcorr.reproduction.published import printed
from linkcorr.reproduction.report import Check, Entry
from linkcorr.studies.study import Study
from linkcorr.tables.estimators import ESTIMATORS

STUDY_TABLES = {
    "E.11": ("dependent", "percent_naive_better"),
    "E.12": ("dependent", "total_relative_rmse"),
    "E.13": ("independent", "percent_naive_better"),
    "E.14": ("independent", "total_relative_rmse"),
}

_TIES = (
    "Within 0.35. Where t* equals E an estimator ties with naive; R's rounding noise counted some "
    "ties as losses, and none is counted here. R's posterior means add small errors of their own."
)
_EIGEN = (
    "The thesis's code gets its posterior means from an ill-conditioned eigen-decomposition, and "
    "ours from a stable series. That is the likely cause; `linkcorr validate` measures the error."
)


def _text(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    return table.map(f"{{:z.{digits}f}}".format)


def _grid(values: Array) -> pd.DataFrame:
    rows, cols = (
        [f"{c}{i + 1}" for i in range(k)] for c, k in zip("RC", values.shape, strict=True)
    )
    return pd.DataFrame(values, rows, cols)


def _uses_posterior(method: str) -> bool:
    return any(name in ESTIMATORS[method].description for name in ("posterior", "E1", "E2", "E3"))


def figure_1() -> Check:
    """The linked file."""
    theirs = printed("thesis_figure_1").query("file == 'linked'").drop(columns="file")
    ours = figure_1_files()["Linked file"]
    return Check(*(x.set_index("first name") for x in (theirs, ours)))


def example_1_tables() -> Check:
    """The true and the observed table."""
    theirs = printed("thesis_example_1").set_index(["table", "row"])
    ours = pd.concat({name: _grid(x) for name, x in example_1().items()})
    return Check(_text(theirs, 0), _text(ours, 0))


def example_tables(examples: Examples, *tables: str) -> Iterator[tuple[str, Check]]:
    """A title and a check for each part of the numbered tables."""
    for x in EXAMPLES:
        if x.table in tables:
            what = "true table" if x.q is None else f"{x.method} at q = {x.q}"
            title = f"Table {x.table}{f', {x.part}' * bool(x.part)}: {x.kind}, {what}"
            yield title, _example(examples, x)


def _example(examples: Examples, x: Example) -> Check:
    cells = printed("thesis_examples").fillna("").set_index(["table", "part"]).sort_index()
    theirs = _grid(
        cells.loc[(x.table, x.part)].set_index(["row", "col"]).value.unstack().to_numpy()
    )
    ours, digits, note = _grid(examples.table(x)), 2 * bool(x.part), ""

    def explain(entry: Entry) -> str | None:
        close = abs(ours.loc[entry] - theirs.loc[entry]) < 0.1
        return f"Within 0.1. {_EIGEN}" if close and _uses_posterior(x.method) else None

    if x.labelled and ours.shape == theirs.shape:
        agreeing = np.sum(np.abs(examples.table(x, x.labelled) - theirs.to_numpy()) <= 0.005)
        note = (
            f"The caption names {x.labelled}, which gives only {agreeing} of these {theirs.size} "
            f"printed numbers. The table shown is that of {x.method}."
        )
    caveat = f", but the caption says {x.labelled}" if note else ""
    return Check(_text(theirs, digits), _text(ours, digits), explain, note, caveat)


def quoted(examples: Examples) -> Check:
    """The figures quoted beside the corrected tables."""
    frames = printed("thesis_quoted").set_index(["table", "part"]), examples.quoted()
    theirs, ours = (
        _text(x.iloc[:, :2], 0).join(_text(x.iloc[:, 2:], 3)).rename(columns=_spaced)
        for x in frames
    )
    return Check(theirs, ours)


def _spaced(name: str) -> str:
    return name.replace("_", " ")


def cramers_v(study: Study) -> Check:
    """Section 4.1."""
    theirs = printed("thesis_cramers_v").set_index("attributes")
    return Check(_text(theirs, 4), _text(study.cramers_v(), 4))


def rows_of(frame: pd.DataFrame, table: str) -> pd.DataFrame:
    """The rows of a study's frame that make up one of the four tables."""
    attributes, measure = STUDY_TABLES[table]
    return frame[(frame.attributes == attributes) & (frame.measure == measure)]


def wide(frame: pd.DataFrame, table: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The means and the standard deviations of one of the four tables, by method and q."""
    rows = rows_of(frame, table)
    both = rows.pivot(index="method", columns="q", values=["mean", "sd"]).loc[rows.method.unique()]
    mean, sd = (both[x].rename(columns="q = {:g}".format) for x in ("mean", "sd"))
    return mean, sd


def with_sd(mean: pd.DataFrame, sd: pd.DataFrame) -> pd.DataFrame:
    """Entries as the thesis prints them."""
    return _text(mean, 2) + " (" + _text(sd, 2) + ")"


def study_table(study: Study, table: str) -> Check:
    """One of Tables E.11 to E.14."""
    theirs, ours = wide(printed("thesis_study"), table), wide(study.to_frame(), table)
    gap = np.maximum(*((a - b).abs() for a, b in zip(theirs, ours, strict=True)))
    text = with_sd(*theirs)

    def explain(entry: Entry) -> str | None:
        method, q = entry
        if STUDY_TABLES[table][1] == "percent_naive_better":
            return _TIES if gap.loc[entry] <= 0.35 else None
        if gap.loc[entry] <= 0.02 and _uses_posterior(str(method)):
            return f"Within 0.02. {_EIGEN}"
        twins = [other for other in text if other != q and text.at[method, other] == text.at[entry]]
        return f"A misprint: it repeats the entry for {twins[0]}." if twins else None

    note = f"The largest difference in a mean or standard deviation is {gap.max(axis=None):.2f}."
    return Check(text, with_sd(*ours), explain, note)
