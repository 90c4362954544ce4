"""The thesis's worked examples beside the computed ones."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from linkcorr.common.checks import Array
from linkcorr.reproduction.check import Check, Difference, Entry, as_text
from linkcorr.reproduction.examples import EXAMPLES, Example, Examples, example_1, figure_1_files
from linkcorr.reproduction.published import printed
from linkcorr.reproduction.study_checks import FROM_POSTERIOR_MEANS, POSTERIOR_MEANS

_CLOSE_IN_COUNTS = 0.5


def _grid(values: Array) -> pd.DataFrame:
    rows = [f"R{i + 1}" for i in range(values.shape[0])]
    cols = [f"C{j + 1}" for j in range(values.shape[1])]
    return pd.DataFrame(values, rows, cols)


def figure_1() -> Check:
    """The linked file."""
    theirs = printed("thesis_figure_1").query("file == 'linked'").drop(columns="file")
    ours = figure_1_files()["Linked file"]
    return Check(theirs.set_index("first name"), ours.set_index("first name"))


def example_1_tables() -> Check:
    """The true and the observed table."""
    theirs = printed("thesis_example_1").set_index(["table", "row"])
    ours = pd.concat({name: _grid(table) for name, table in example_1().items()})
    return Check(as_text(theirs, 0), as_text(ours, 0))


def example_tables(examples: Examples, *tables: str) -> Iterator[tuple[str, str, Check]]:
    """The number, a title and a check for each part of the numbered tables."""
    for example in EXAMPLES:
        if example.table in tables:
            part = f", {example.part}" if example.part else ""
            yield f"Table {example.table}{part}", example.title, _example(examples, example)


def _printed_table(example: Example) -> pd.DataFrame:
    cells = printed("thesis_examples").fillna({"part": ""})
    cells = cells[(cells.table == example.table) & (cells.part == example.part)]
    return _grid(cells.pivot(index="row", columns="col", values="value").to_numpy())


def _example(examples: Examples, example: Example) -> Check:
    theirs, ours = _printed_table(example), _grid(examples.table(example))
    digits = 2 if example.part else 0

    def judge(entry: Entry) -> Difference:
        distance = abs(ours.loc[entry] - theirs.loc[entry])
        if example.method in FROM_POSTERIOR_MEANS and distance < _CLOSE_IN_COUNTS:
            return Difference("close", f"Within half a count. {POSTERIOR_MEANS}", distance)
        return Difference("not reproduced", distance=distance)

    note = caveat = ""
    if example.labelled and ours.shape == theirs.shape:
        as_labelled = _grid(examples.table(example, example.labelled))
        agreeing = np.sum((as_text(as_labelled, digits) == as_text(theirs, digits)).to_numpy())
        caveat = f", but the caption says {example.labelled}"
        note = (
            f"The caption names {example.labelled}, which gives only {agreeing} of these "
            f"{theirs.size} printed numbers. The table shown is that of {example.method}."
        )
    return Check(as_text(theirs, digits), as_text(ours, digits), judge, note, caveat)


def quoted(examples: Examples) -> Check:
    """The figures quoted beside the corrected tables."""

    def text(figures: pd.DataFrame) -> pd.DataFrame:
        counts = as_text(figures[["right_when_rounded", "naive_better"]], 0)
        both = counts.join(as_text(figures[["relative_difference"]], 3))
        return both.rename(columns=lambda name: name.replace("_", " "))

    theirs = printed("thesis_quoted").set_index(["table", "part"])
    titles = {(example.table, example.part): example.title for example in EXAMPLES}
    theirs.index = pd.Index([titles[place] for place in theirs.index])
    return Check(text(theirs), text(examples.quoted()))
