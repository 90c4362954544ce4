"""The results of the thesis study, laid out as its Tables E.10 to E.14."""

from typing import NamedTuple

import pandas as pd

from linkcorr.reproduction.check import as_text
from linkcorr.studies.study import Study
from linkcorr.tables.estimators import ESTIMATORS, THESIS_METHODS

STUDY_TABLES = {
    "E.11": ("dependent", "percent_naive_better"),
    "E.12": ("dependent", "total_relative_rmse"),
    "E.13": ("independent", "percent_naive_better"),
    "E.14": ("independent", "total_relative_rmse"),
}
"""The kind of table and the measure that each holds."""

_KEYS = ["attributes", "measure", "method", "q"]


class Entries(NamedTuple):
    """The mean and the standard deviation over the true tables, by method and q."""

    mean: pd.DataFrame
    sd: pd.DataFrame

    @property
    def text(self) -> pd.DataFrame:
        """As the thesis prints them. A single table has no standard deviation."""
        mean = as_text(self.mean, 2)
        return mean.mask(self.sd.notna(), mean + " (" + as_text(self.sd, 2) + ")")


def column_of(q: float) -> str:
    """The heading of a column."""
    return f"q = {q:.12g}"


def rows_of(frame: pd.DataFrame, table: str) -> pd.DataFrame:
    """The rows of a study's frame that make up one of the four tables."""
    attributes, measure = STUDY_TABLES[table]
    return frame[(frame.attributes == attributes) & (frame.measure == measure)]


def entries(frame: pd.DataFrame, table: str) -> Entries:
    """One of the four tables, from a study's frame."""
    rows = rows_of(frame, table)
    both = rows.pivot(index="method", columns="q", values=["mean", "sd"]).loc[rows.method.unique()]
    return Entries(both["mean"].rename(columns=column_of), both["sd"].rename(columns=column_of))


def method_names() -> pd.DataFrame:
    """Table E.10, with the naive estimator and the six of appendix A."""
    rows = {m: (ESTIMATORS[m].family, ESTIMATORS[m].description) for m in THESIS_METHODS}
    return pd.DataFrame.from_dict(rows, "index", columns=["family", "estimator (equation)"])


def both_formulas(
    published: Study, corrected: Study, table: str, starting_with: str
) -> pd.DataFrame:
    """Some of the methods, under the published and under the corrected formulas."""
    tables = {x.design.formulas: entries(x.to_frame(), table).text for x in (published, corrected)}
    stacked = pd.concat(tables, axis=1).stack(0, future_stack=True)
    return stacked[stacked.index.get_level_values(0).str.startswith(starting_with)]


def monte_carlo_error(simulated: Study, exact: Study) -> pd.DataFrame:
    """How far the simulated means lie from the exact ones, in each of the four tables."""
    simulated_frame, exact_frame = simulated.to_frame(), exact.to_frame()
    rows = {}
    for table, (attributes, measure) in STUDY_TABLES.items():
        error = entries(simulated_frame, table).mean - entries(exact_frame, table).mean
        distance = error.abs().stack()
        rows[attributes, measure.replace("_", " ")] = {
            "median distance": distance.median(),
            "largest": distance.max(),
            "where": ", ".join(distance.idxmax()),
        }
    return pd.DataFrame.from_dict(rows, "index").rename_axis(["attributes", "measure"])


def all_results(study: Study, corrected: Study, exact: Study) -> pd.DataFrame:
    """The study's frame, with the corrected and the exact values as further columns."""
    frame = study.to_frame()
    for name, other in (("corrected", corrected), ("exact", exact)):
        frame = frame.merge(other.to_frame(), on=_KEYS, suffixes=("", f"_{name}"))
    frame.insert(0, "table", "")
    in_the_thesis = frame[~frame.method.str.startswith("Reg2")]
    for table in STUDY_TABLES:
        frame.loc[rows_of(in_the_thesis, table).index, "table"] = table
    return frame
