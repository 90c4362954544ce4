"""Results as the contents of CSV, JSON and Excel files."""

import json
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from linkcorr.results.workbook import Further

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def render(
    option: str,
    path: Path,
    result: Correction | Coefficients | ErrorRates,
    level: float,
    also: "Sequence[Further]" = (),
) -> bytes:
    """What --out or --out-blocks asks for, in the format that the path's ending names.

    ``also`` holds what was worked out from a result. A workbook and JSON take all of that, and CSV
    takes the percentages as further columns.
    """
    ending = path.suffix.lower()
    if isinstance(result, ErrorRates):
        if ending == ".json":
            return _json(_described_rates(result, level))
        return frame_file(result.to_frame(level).reset_index(), ending)
    if isinstance(result, Coefficients):
        return _model_file(result, level, also, ending)
    if option == "--out-blocks":
        return frame_file(_by_block(result, level), ending)
    if ending == ".json":
        return _json(_described_table(result, level, also))
    if ending == ".xlsx":
        from linkcorr.results.workbook import workbook

        return workbook(result, also, level)
    return frame_file(_cells_with_shares(result, level, also), ending)


def frame_file(frame: pd.DataFrame, ending: str) -> bytes:
    """A frame without its index, as .csv, .tsv, .json or .xlsx. Its labels stay text."""
    if ending == ".json":
        return _json(_records(frame))
    if ending == ".xlsx":
        from linkcorr.results.workbook import contents

        return contents({"Results": [Table(frame, index=False)]})
    frame = frame.rename(columns=for_spreadsheet)
    for name in frame.select_dtypes(exclude=["number", "bool", "datetime"]):
        frame[name] = frame[name].map(for_spreadsheet, na_action="ignore")
    return frame.to_csv(sep=_SEPARATORS[ending], index=False).encode()


def _model_file(model: Coefficients, level: float, also: "Sequence[Further]", ending: str) -> bytes:
    if ending == ".xlsx":
        from linkcorr.results.workbook import workbook

        return workbook(model, also, level)
    terms = model._with_ratios(level)
    if ending != ".json":
        return frame_file(terms, ending)
    described = {
        "title": model.title,
        "ratio": model.ratio,
        "n": model.n,
        "q": model.q,
        "left_out": model.left_out,
        "level": level,
        "remarks": model.remarks,
        "statement": str(model.statement(level)),
        "terms": _records(terms),
        "covariance": model.cov_params().to_numpy().tolist(),
    }
    if also:
        described["results"] = [_described_further(other, level) for other in also]
    return _json(described)


def _cells_with_shares(result: Correction, level: float, also: "Sequence[Further]") -> pd.DataFrame:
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


def _described_rates(result: ErrorRates, level: float) -> dict[str, object]:
    return {
        "fnr": result.fnr,
        "fpr": result.fpr,
        "ppv": result.ppv,
        "level": level,
        "rates": _records(result.to_frame(level).reset_index()),
        "classes": _records(result.classes),
        "histogram": _records(result.histogram.reset_index()),
    }


def _described_table(
    result: Correction, level: float, also: "Sequence[Further]"
) -> dict[str, object]:
    described = {
        "method": result.method,
        "n": result.n,
        "q": result.q,
        "weights": result.weights,
        "level": level,
        "remarks": result.remarks,
        "statement": str(result.statement(level)),
        "cells": _records(result.to_frame(level)),
    }
    if result.blocks:
        described["blocks"] = _records(_by_block(result, level))
    if result.linked_share is not None:
        described["kappa"] = result.kappa
        described["linked_share"] = _records(result.linked_share.reset_index())
    if also:
        described["results"] = [_described_further(other, level) for other in also]
    return described


def _described_further(result: "Further", level: float) -> dict[str, object]:
    described: dict[str, object] = {"title": result.title, "remarks": result.remarks}
    if isinstance(result, IndependenceTest):
        return described | {"rows": _records(result.to_frame().reset_index(names="distribution"))}
    if isinstance(result, Sensitivity):
        return described | {
            "tipping_rate": result.tipping_rate,
            "rows": _records(result.to_frame()),
        }
    frame = result.to_frame(level)
    if result.cols is None:
        frame = frame.reset_index(names="row")
    return described | {"rows": _records(frame)}


def _records(frame: pd.DataFrame) -> list[dict[Hashable, object]]:
    """The rows of a frame. JSON has no NaN and no infinity, so those become null."""
    known = frame.notna() & ~frame.isin([np.inf, -np.inf])
    return list(frame.astype(object).where(known, None).to_dict("records"))


def _json(described: object) -> bytes:
    return (json.dumps(described, indent=1, ensure_ascii=False, default=str) + "\n").encode()
