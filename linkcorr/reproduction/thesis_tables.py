"""Tables about the thesis study that have no printed numbers to be compared with."""

import pandas as pd

from linkcorr.reproduction.thesis_checks import STUDY_TABLES, wide, with_sd
from linkcorr.studies.study import Study
from linkcorr.tables.estimators import ESTIMATORS, THESIS_METHODS

_KEYS = ["attributes", "measure", "method", "q"]


def method_names() -> pd.DataFrame:
    """Table E.10, with the naive estimator and the six of appendix A."""
    rows = {m: (ESTIMATORS[m].family, ESTIMATORS[m].description) for m in THESIS_METHODS}
    return pd.DataFrame.from_dict(rows, "index", columns=["family", "estimator (equation)"])


def both_formulas(study: Study, corrected: Study, table: str, prefix: str) -> pd.DataFrame:
    """The methods whose names start with ``prefix``, under the published and corrected formulas."""
    tables = {x.formulas: with_sd(*wide(x.to_frame(), table)) for x in (study, corrected)}
    stacked = pd.concat(tables, axis=1).stack(0, future_stack=True)
    return stacked[stacked.index.get_level_values(0).str.startswith(prefix)]


def monte_carlo_error(study: Study, exact: Study) -> pd.DataFrame:
    """How far the simulated means lie from the exact ones, in each of the four tables."""
    rows, frames = {}, (study.to_frame(), exact.to_frame())
    for table, (attributes, measure) in STUDY_TABLES.items():
        gap = (wide(frames[0], table)[0] - wide(frames[1], table)[0]).abs().stack()
        where = ", ".join(gap.idxmax())
        rows[table] = attributes, measure.replace("_", " "), gap.median(), gap.max(), where
    columns = ["attributes", "measure", "median distance", "largest", "where"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("table")


def all_results(study: Study, corrected: Study, exact: Study) -> pd.DataFrame:
    """The study's frame, with the corrected and the exact values as further columns."""
    frame = study.to_frame()
    for name, other in (("corrected", corrected), ("exact", exact)):
        frame = frame.merge(other.to_frame(), on=_KEYS, suffixes=("", f"_{name}"))
    numbers = {key: table for table, key in STUDY_TABLES.items()}
    tables = pd.Series([numbers[key] for key in zip(frame.attributes, frame.measure, strict=True)])
    frame.insert(0, "table", tables.mask(frame.method.str.startswith("Reg2"), ""))
    return frame
