"""A study in words and tables."""

from collections.abc import Iterable, Iterator, Mapping

import pandas as pd

from linkcorr.common.text import printable
from linkcorr.results.display import Summary, Table
from linkcorr.studies.engine import Experiment
from linkcorr.studies.methods import estimators_of
from linkcorr.studies.true_tables import Files

_MEANINGS = {
    "relative_mse": "Squared error over that of the observed table; below 1 is a gain.",
    "percent_naive_better": "Percentage of estimates that the observed count beats.",
    "total_relative_rmse": "RMSE over naive's, less 1, summed over cells; below 0 is a gain.",
}
_FORMULAS = {"published": "the formulas as published", "corrected": "the corrected formulas"}


def summarise(
    experiment: Experiment,
    measure: str,
    values: Mapping[str, pd.DataFrame],
    errors: Mapping[str, pd.DataFrame],
) -> Summary:
    """The design, a table of the measure for each kind of table, and what a reader should know."""
    if experiment.design.exact:
        title = "Simulation study, with exact distributions"
    else:
        title = f"Simulation study, {_counted(experiment.design.n_sim, 'replicate')} at each q"
    parts: list[str | Table] = [_MEANINGS[measure]]
    if drawn := " and ".join(_drawn(experiment)):
        parts.append(f"In brackets, the Monte Carlo standard error from drawing {drawn}.")
    for number, kind in enumerate(values):
        text = values[kind].map("{:.3f}".format)
        if drawn:
            text += errors[kind].map(" ({:.3f})".format)
        parts += [f"{printable(kind)}: {_described(experiment.files, number)}", Table(text)]
    return Summary.of(title, *parts, *_remarks(experiment))


def _drawn(experiment: Experiment) -> Iterator[str]:
    """What the standard errors cover."""
    if not experiment.design.exact:
        yield "the linkages"
    if experiment.design.tables is None and experiment.design.n_tab > 1:
        yield "the true tables"


def _described(all_files: Iterable[Files], kind: int) -> str:
    """The number, shape and size of the tables of one kind."""
    own = [files for files in all_files if files.place[0].start <= kind < files.place[0].stop]
    tables = _counted(sum(len(files.y) for files in own), "table")
    rows = _span(files.shape[0] for files in own)
    cols = _span(files.shape[1] for files in own)
    return f"{tables} of {rows} x {cols} cells and {_span(files.n for files in own)} links"


def _remarks(experiment: Experiment) -> Iterator[str]:
    design = experiment.design
    if design.tables is None and design.n_tab == 1:
        yield "Another seed draws other true tables. To see how much that matters, raise n_tab."
    if design.q_assumed is not None:
        told = ", ".join(f"{design.assumed(q):g} for {q:g}" for q in design.q)
        yield f"The methods are told another q than the true one: {told}."

    estimators = dict(zip(experiment.methods, estimators_of(experiment.methods), strict=True))
    if oracles := [printable(label) for label, x in estimators.items() if x.oracle]:
        yield f"Given the true table, and so of no use in practice: {', '.join(oracles)}."

    if any(x.family not in ("existing", "new") for x in estimators.values()):
        formulas = _FORMULAS[design.formulas]
        yield f"The thesis's estimators have {_window(experiment)}, and {formulas}."


def _window(experiment: Experiment) -> str:
    windows = {files.n: experiment.design.window_at(files.n) for files in experiment.files}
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
