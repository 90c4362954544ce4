"""A study in words and tables."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from linkcorr.common.text import printable
from linkcorr.results.display import Summary, Table
from linkcorr.studies.design import Design

_MEANINGS = {
    "relative_mse": "Squared error over that of the observed table; below 1 is a gain.",
    "percent_naive_better": "Percentage of estimates that the observed count beats.",
    "total_relative_rmse": "RMSE over naive's, less 1, summed over cells; below 0 is a gain.",
}
_FORMULAS = {"published": "the formulas as published", "corrected": "the corrected formulas"}


def summarise(
    design: Design, measure: str, by_kind: Mapping[str, tuple[pd.DataFrame, pd.DataFrame]]
) -> Summary:
    """The design, a table of the measure for each kind of table, and what a reader should know."""
    title = f"Simulation study, {_counted(design.n_sim, 'replicate')} at each q"
    drawn = ["the linkages"]  # what the standard errors cover
    if design.exact:
        title, drawn = "Simulation study, with exact distributions", []
    if design.tables is None and design.n_tab > 1:
        drawn.append("the true tables")

    parts: list[str | Table] = [_MEANINGS[measure]]
    if sources := " and ".join(drawn):
        parts.append(f"In brackets, the Monte Carlo standard error from drawing {sources}.")
    for kind, (values, errors) in by_kind.items():
        text = values.map("{:.3f}".format)
        if drawn:
            text += errors.map(" ({:.3f})".format)
        records, rows, cols = design.sizes[kind]
        tables = f"{_counted(len(records), 'table')} of {_span(rows)} x {_span(cols)} cells"
        parts += [f"{printable(kind)}: {tables} and {_span(records)} links", Table(text)]
    return Summary.of(title, *parts, *_remarks(design))


def _remarks(design: Design) -> Iterator[str]:
    if design.tables is None and design.n_tab == 1:
        yield "Another seed draws other true tables. To see how much that matters, raise n_tab."
    if design.q_assumed is not None:
        told = ", ".join(f"{design.assumed(q):g} for {q:g}" for q in design.q)
        yield f"The methods are told another q than the true one: {told}."

    estimators = design.estimators(design.n)
    if oracles := [printable(label) for label, x in estimators.items() if x.oracle]:
        yield f"Given the true table, and so of no use in practice: {', '.join(oracles)}."

    if any(x.family not in ("existing", "new") for x in estimators.values()):
        yield f"The thesis's estimators have {_window(design)}, and {_FORMULAS[design.formulas]}."


def _window(design: Design) -> str:
    windows = {n: design.window_at(n) for sizes in design.sizes.values() for n in sizes.records}
    sizes = [n for n, window in windows.items() if window is not None]
    if not sizes:
        return "no window"
    window = f"a window of {windows[sizes[0]]}"
    return window if len(sizes) == len(windows) else f"{window} at n = {_span(sizes)} only"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _span(numbers: Iterable[int]) -> str:
    values = sorted(set(numbers))
    return f"{values[0]:,}" if len(values) == 1 else f"{values[0]:,} to {values[-1]:,}"
