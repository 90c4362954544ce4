"""Results as the contents of CSV, JSON and Excel files."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from linkcorr.common.text import for_spreadsheet
from linkcorr.neighbours.error_rates import ErrorRates
from linkcorr.results.association import IndependenceTest
from linkcorr.results.coefficients import Coefficients
from linkcorr.results.correction import Correction
from linkcorr.results.display import Table
from linkcorr.results.estimate import label_columns
from linkcorr.results.proportions import Proportions
from linkcorr.results.sensitivity import Sensitivity
from linkcorr.results.workbook import Further, contents, workbook

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def render(
    option: str,
    path: Path,
    result: Correction | Coefficients,
    level: float,
    also: Sequence[Further] = (),
) -> bytes:
    """What --out or --out-blocks asks for, in the format that the path's ending names.

    ``also`` holds what was worked out from a result. A workbook and JSON take all of that, and CSV
    takes the percentages as further columns.
    """
    ending = path.suffix.lower()
    if ending == ".xlsx":
        return workbook(result, also, level)
    if ending == ".json":
        return _json(_described(result, level, also))
    if isinstance(result, Coefficients):
        return frame_file(result._with_ratios(level), ending)
    if option == "--out-blocks":
        return frame_file(_by_block(result, level), ending)
    return frame_file(_cells_with_shares(result, level, also), ending)


def rates_file(fit: ErrorRates, level: float, path: Path) -> bytes:
    """The neighbour model's rates. JSON adds its classes and the histogram."""
    rates, ending = fit.to_frame(level).reset_index(), path.suffix.lower()
    if ending != ".json":
        return frame_file(rates, ending)
    frames = {"rates": rates, "classes": fit.classes, "histogram": fit.histogram.reset_index()}
    return _json({"fnr": fit.fnr, "fpr": fit.fpr, "ppv": fit.ppv, "level": level, **frames})


def frame_file(frame: pd.DataFrame, ending: str) -> bytes:
    """A frame without its index, as .csv, .tsv, .json or .xlsx. Its labels stay text."""
    if ending == ".json":
        return _json(frame)
    if ending == ".xlsx":
        return contents({"Results": [Table(frame, index=False)]})
    frame = frame.rename(columns=for_spreadsheet)
    for name in frame.select_dtypes(exclude=["number", "bool", "datetime"]):
        frame[name] = frame[name].map(for_spreadsheet, na_action="ignore")
    return frame.to_csv(sep=_SEPARATORS[ending], index=False).encode()


def _json(described: object) -> bytes:
    """Anything that JSON can hold. A frame within it becomes a list of its rows."""
    return (json.dumps(described, indent=1, ensure_ascii=False, default=_plain) + "\n").encode()


def _plain(value: object) -> object:
    """JSON has no NaN and no infinity, so in a frame those become null."""
    if not isinstance(value, pd.DataFrame):
        return str(value)
    known = value.notna() & ~value.isin([np.inf, -np.inf])
    return value.astype(object).where(known, None).to_dict("records")


def _cells_with_shares(result: Correction, level: float, also: Sequence[Further]) -> pd.DataFrame:
    """The cells, and for each kind of percentage its share, se, low and high."""
    frame = result.to_frame(level)
    for shares in also:
        if isinstance(shares, Proportions):
            figures, name = shares.to_frame(level), f"{shares.by}_share"
            frame[name] = figures["estimate"]
            for column in ("se", "low", "high"):
                frame[f"{name}_{column}"] = figures[column]
    return frame


def _by_block(result: Correction, level: float) -> pd.DataFrame:
    frames = [block.to_frame(level) for block in result.blocks.values()]
    cells = pd.concat(frames, ignore_index=True)
    names = result.blocks.labels.repeat(result.values.size)
    labels = pd.DataFrame(label_columns("block", names, taken=list(cells.columns)))
    return pd.concat([labels, cells], axis=1)


def _described(
    result: Correction | Coefficients, level: float, also: Sequence[Further]
) -> dict[str, object]:
    described: dict[str, object] = {
        "n": result.n,
        "q": result.q,
        "level": level,
        "remarks": result.remarks,
    }
    described["statement"] = result.statement(level)
    if isinstance(result, Coefficients):
        described |= {"title": result.title, "ratio": result.ratio, "left_out": result.left_out}
        described["terms"] = result._with_ratios(level)
        described["covariance"] = result.cov_params().to_numpy().tolist()
    else:
        described |= {"method": result.method, "weights": result.weights}
        described["cells"] = result.to_frame(level)
        if result.blocks:
            described["blocks"] = _by_block(result, level)
        if result.linked_share is not None:
            described |= {"kappa": result.kappa, "linked_share": result.linked_share.reset_index()}
    if also:
        described["results"] = [_described_further(other, level) for other in also]
    return described


def _described_further(result: Further, level: float) -> dict[str, object]:
    described: dict[str, object] = {"title": result.title, "remarks": result.remarks}
    if isinstance(result, IndependenceTest):
        return described | {"rows": result.to_frame().reset_index(names="distribution")}
    if isinstance(result, Sensitivity):
        return described | {"tipping_rate": result.tipping_rate, "rows": result.to_frame()}
    frame = result.to_frame(level)
    return described | {"rows": frame.reset_index(names="row") if result.cols is None else frame}
